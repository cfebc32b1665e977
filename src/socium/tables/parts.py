"""What every format is read into: parts of a table, with each cell as cleaned text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from socium.tables.cells import clean

PART_CELLS, PART_CHARACTERS = 2**20, 2**24
_UNCLEAN = r'[^ -~]|^ | $|^="'


@dataclass(frozen=True)
class Part:
    columns: list[pa.Array]
    """An empty cell is "", never null."""
    places: NDArray[np.int64]
    """Each row's line or row in its file, from 1."""


@dataclass(frozen=True)
class Described:
    """What a file itself says about a column."""

    description: str = ""
    values: dict[str, str] = field(default_factory=dict)


@dataclass
class Source:
    """One opened file. Notes are complete once `parts` has been read to its end."""

    name: str
    titles: list[str]
    parts: Iterator[Part]
    unit: str = "row"
    usual_mark: str = "."
    """The decimal mark that goes with the format, if any."""
    stored_numbers: set[str] = field(default_factory=set)
    """Columns whose point is beyond doubt."""
    described: dict[str, Described] = field(default_factory=dict)


def rows_per_part(width: int) -> int:
    return max(500, PART_CELLS // max(width, 1))


def numbered(columns: list[pa.Array], before: int) -> Part:
    return Part(columns, np.arange(before + 1, before + 1 + len(columns[0])))


def as_cells(values: pa.Array) -> pa.Array:
    """Typed values, written as a text file would have them."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return as_cells(values.dictionary).take(values.indices).fill_null("")
    if pa.types.is_timestamp(kind):
        return _moments(values)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return _numbers(values.cast(pa.float32()) if pa.types.is_float16(kind) else values)
    texts = values.cast(pa.string()).fill_null("")
    if not pc.any(unclean := pc.match_substring_regex(texts, _UNCLEAN)).as_py():
        return texts
    cleaned = pa.array([clean(text) for text in texts.filter(unclean).to_pylist()], pa.string())
    return pc.replace_with_mask(texts, unclean, cleaned)


def _numbers(values: pa.Array) -> pa.Array:
    numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53)
    texts = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
    if not (whole | np.isnan(numbers)).all():
        texts = pc.if_else(whole, texts, values.cast(pa.string()))
    return pc.if_else(np.isnan(numbers), "", texts)


def _moments(values: pa.Array) -> pa.Array:
    kind = values.type
    seconds = pc.floor_temporal(values.cast(pa.timestamp(kind.unit)), unit="second")
    moments = seconds.cast(pa.timestamp("s", kind.tz)).to_pylist()
    texts = [moment.isoformat() if moment else "" for moment in moments]
    # pandas has no date type, and stores a column of days as midnights.
    if all(text.endswith("T00:00:00") for text in texts if text):
        texts = [text[:10] for text in texts]
    return pa.array(texts, pa.string())
