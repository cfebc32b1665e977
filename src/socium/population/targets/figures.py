"""The figures of a targets file, each with the labels that say whom it counts."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from socium.errors import SociumError
from socium.population.levels import spelling
from socium.tables.sheet import Sheet

# As the US Census Bureau, Eurostat, Destatis, the ONS and Statistics Canada write them.
SUPPRESSED = (
    r"(?i:[(\[]?[dsnxcuf][)\]]?|\*+|\.+|…|:|: ?[cu]|/|[<≤] ?\d+|suppressed|n/?a|\(na\)|null)"
    r"|-(?:6{9}|8{9}|9{9}|2{9}|3{9}|5{9})"
)
ZERO = "[-\N{EN DASH}\N{EM DASH}]|" + r"[(\[]?[Zz][)\]]?"
NO_COUNT = re.compile(
    r"margin of error|\bmoe\b|annotation|percent|%|\bse\b|std|median|\bcv\b", re.IGNORECASE
)
_TOTAL = re.compile(
    r"(grand )?totals?( population| persons)?|all( ages| persons| people| races)?|both sexes|sum"
    r"|(ins)?gesamt|zusammen|summe|united states|u\.?s\.?a?|deutschland|全国|合计|总计"
)


@dataclass(frozen=True)
class Figure:
    labels: dict[str, str]
    """By field. A column that is only summed over has its name in brackets."""
    value: float
    """NaN if it is suppressed."""
    row: int
    most: float = math.inf
    """What its mark allows, as `<5` does."""
    variables: tuple[str, ...] = ()
    """Those that a long file names. It is then a target even if a finer margin implies it."""


class Value(NamedTuple):
    number: float
    most: float


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(spelling(label)))


def is_mark(cell: str) -> bool:
    return bool(re.fullmatch(f"{SUPPRESSED}|{ZERO}", cell))


def summed_over(column: str) -> str:
    return f"({column})"


def values(sheet: Sheet, column: str, notes: list[str]) -> list[Value | None]:
    """NaN for a suppressed cell, and None for an empty one."""
    cells = sheet.text(column)
    sheet.blank(column, f"{SUPPRESSED}|{ZERO}")
    zeros = {cell for cell in cells if cell and re.fullmatch(ZERO, cell)}
    notes += [f"{sheet.name}: read {cell!r} as 0." for cell in sorted(zeros)]

    def value(cell: str, number: float) -> Value:
        most = float(cell[1:]) if cell[0] in "<≤" else math.inf
        return Value(0.0 if cell in zeros else number, most)

    found = zip(cells, sheet.numbers(column).tolist(), strict=True)
    return [value(cell, number) if cell else None for cell, number in found]


def checked(sheet: Sheet, row: int, labels: dict[str, str | None], value: Value | None) -> Figure:
    # A row of totals often says so only once.
    total = next((label for label in labels.values() if label and is_total(label)), None)
    filled = {field: label or total or "" for field, label in labels.items()}
    if value is None or not all(filled.values()) or value.number < 0:
        raise SociumError(
            f"{sheet.where(row)} has an empty cell or a negative figure. "
            "Fill in every cell, with 0 where there should be nobody."
        )
    return Figure(filled, value.number, row, value.most)
