"""Turning a part of a column from cells into values, once it is known how the whole is written."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from socium.tables import numerals
from socium.tables.cells import BadValue
from socium.tables.labels import is_missing

_CODE = re.compile(r"0[0-9]+")
_INTEGER = re.compile(r"-?[0-9]+")
_PLAIN = r"^(-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?)?$"
# As an answer, "None" means zero as often as it means missing.
_ANSWERS = {"none", "missing"}


@dataclass(frozen=True)
class Conversion:
    convert: Callable[[pa.Array], pa.Array]
    type: pa.DataType
    values: pa.Array | None = None
    """All that it can give, if they are few."""

    def __call__(self, cells: pa.Array) -> pa.Array:
        return self.convert(cells)


def lookup(cells: Sequence[str], values: pa.Array) -> Conversion:
    keys = pa.array(cells, pa.string())
    return Conversion(lambda part: values.take(pc.index_in(part, keys)), values.type, values)


def text(missing: Sequence[str]) -> Conversion:
    marks = pa.array(missing, pa.string())
    return Conversion(lambda part: pc.if_else(pc.is_in(part, marks), None, part), pa.string())


def floats(mark: str, kind: pa.DataType = pa.float64()) -> Conversion:  # noqa: B008
    def convert(part: pa.Array) -> pa.Array:
        if mark != "." or not pc.all(pc.match_substring_regex(part, _PLAIN)).as_py():
            cells = pc.unique(part).to_pylist()
            part = lookup(cells, pa.array([numerals.spelt(c, mark) for c in cells], pa.string()))(
                part
            )
        return text([""])(part).cast(kind)

    return Conversion(convert, kind)


def numbers(cells: Sequence[str], mark: str, is_open: bool) -> Conversion | None:
    """Whole numbers as int64, others as float64, and None if an integer is too long to keep."""
    texts = [numerals.spelt(cell, mark) for cell in cells]
    integers = [text for text in texts if text and _INTEGER.fullmatch(text)]
    # Of an open column only the shapes are known, so any 19 digits may be too many.
    if any(not abs(int(text)) < (10**18 if is_open else 2**63) for text in integers):
        return None
    if is_open:
        return floats(mark, pa.int64() if len(integers) == sum(map(bool, texts)) else pa.float64())
    values = [None if text is None else _number(text) for text in texts]
    if any(isinstance(value, float) for value in values):
        return lookup(cells, pa.array([v if v is None else float(v) for v in values], pa.float64()))
    return lookup(cells, pa.array(values, pa.int64()))


def are_numbers(counts: Mapping[str, int]) -> bool:
    """Whether all are, but for a few strays. Codes with leading zeros are not."""
    if any(map(_CODE.fullmatch, counts)):
        return False
    given = {cell: count for cell, count in counts.items() if not _is_gap(cell)}
    found = sum(count for cell, count in given.items() if numerals.parse(cell))
    return bool(found) and sum(given.values()) - found <= max(1, found // 4)


def check_no_stray(counts: Mapping[str, int]) -> None:
    for cell in counts:
        if not _is_gap(cell) and not numerals.parse(cell):
            raise BadValue(cell, "is not a number. Correct it if the column holds numbers.")


def _is_gap(cell: str) -> bool:
    return is_missing(cell) and cell.casefold() not in _ANSWERS


def _number(text: str) -> float:
    if _INTEGER.fullmatch(text):
        return int(text)
    # pandas writes whole numbers as 1.0 once their column has a gap.
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
