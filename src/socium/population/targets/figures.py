"""The figures of a targets file, each with the labels that say whom it counts."""

import math
import re
from dataclasses import dataclass

from socium.errors import SociumError, listed
from socium.population.levels import spelling
from socium.tables.sheet import Sheet

# As the US Census Bureau, Eurostat, Destatis, the ONS and Statistics Canada write them.
SUPPRESSED = (
    r"(?i:[(\[]?[dsnxcuf][)\]]?|\*+|\.+|…|:|: ?[cu]|/|[<≤] ?\d+|suppressed|n/?a|\(na\)|null)"
    r"|-(?:6{9}|8{9}|9{9}|2{9}|3{9}|5{9})"
)
ZERO = "[-\N{EN DASH}\N{EM DASH}]|" + r"[(\[]?[Zz][)\]]?"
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
    declared: bool = False
    """Whether the file calls it a target, so that it is one even if a finer margin implies it."""


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(spelling(label)))


def is_mark(cell: str) -> bool:
    return bool(re.fullmatch(f"{SUPPRESSED}|{ZERO}", cell))


def values(sheet: Sheet, column: str, notes: list[str]) -> list[float | None]:
    """NaN for a suppressed cell, and None for an empty one."""
    cells = sheet.text(column)
    sheet.blank(column, f"{SUPPRESSED}|{ZERO}")
    zeros = {cell for cell in cells if cell and re.fullmatch(ZERO, cell)}
    if (
        zeros
        and (note := f"{sheet.name}: read {listed(map(repr, sorted(zeros)))} as 0.") not in notes
    ):
        notes.append(note)
    found = zip(cells, sheet.numbers(column).tolist(), strict=True)
    return [None if not cell else 0.0 if cell in zeros else number for cell, number in found]


def checked(sheet: Sheet, row: int, labels: dict[str, str | None], value: float | None) -> Figure:
    if value is None or not all(labels.values()) or value < 0 or math.isinf(value):
        raise SociumError(
            f"{sheet.where(row)} has an empty cell or a negative figure. "
            "Fill in every cell, with 0 where there should be nobody."
        )
    return Figure({field: str(label) for field, label in labels.items()}, value, row)
