"""Raking targets: how many people there should be of each kind."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from socium import examples
from socium.errors import SociumError, listed, suggest
from socium.home.folder import Home
from socium.schema import Record, digest
from socium.tables.columns import fold
from socium.tables.reading import read_table
from socium.tables.sheet import Sheet

Cell = tuple[str, ...]


class TargetsInfo(Record):
    name: str
    origin: str
    collected: str | None = None
    digest: str = ""
    """Of the figures, so that a corrected file can be told from the old one."""


BUILT_IN = {
    "us-adults": TargetsInfo(
        name="us-adults",
        origin="US Census Bureau, 2020 American Community Survey (through IPUMS USA): adults of "
        "each state by age_group, sex, race and education",
        collected="2020-12",
    ),
}


@dataclass(frozen=True)
class Margin:
    fields: tuple[str, ...]
    cells: dict[Cell, float]

    def in_words(self, cell: Cell) -> str:
        return ", ".join(f"{f} {level}" for f, level in zip(self.fields, cell, strict=True))

    def totals(self, leading: int) -> dict[Cell, float]:
        """The sum for each combination of the first `leading` fields."""
        totals: dict[Cell, float] = defaultdict(float)
        for cell, target in self.cells.items():
            totals[cell[:leading]] += target
        return totals

    def scaled_to(self, totals: dict[Cell, float], leading: int) -> "Margin":
        own = self.totals(leading)
        cells = {
            cell: target and target * totals[cell[:leading]] / own[cell[:leading]]
            for cell, target in self.cells.items()
        }
        return replace(self, cells=cells)


@dataclass(frozen=True)
class Targets:
    info: TargetsInfo
    within: tuple[str, ...]
    """Fields, such as the state, that lead every margin."""
    margins: list[Margin]
    notes: list[str]

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(field for margin in self.margins for field in margin.fields))


def read_targets(home: Home, name: str, fields: Iterable[str], rescale: bool = False) -> Targets:
    """Built-in targets or a file, with variables spelt as in `fields`, the pool's."""
    path = examples.data_file(f"{name}.csv") if name in BUILT_IN else home.locate(name)
    if not Path(name).suffix and not path.exists():
        raise SociumError(f"{name!r} is no file, and the built-in targets are {listed(BUILT_IN)}.")
    sheet = read_table(path, expected=("variable", "level", "target", "count"))
    try:
        within, margins, notes = _margins(sheet, {_plain(field): field for field in fields})
    except SociumError as error:
        if name not in BUILT_IN:
            raise
        raise SociumError(
            f"{name} needs a pool with state, age_group, sex, race and education, worded as in the "
            "sample ces2016. Add those columns to the pool's file, or write a targets file in the "
            "pool's own terms."
        ) from error
    info = BUILT_IN.get(name) or TargetsInfo(name=sheet.name, origin="a file")
    figures = digest([(margin.fields, list(margin.cells.items())) for margin in margins])
    info = info.model_copy(update={"digest": figures[:12]})
    return _balanced(Targets(info, within, margins, [*sheet.notes, *notes]), rescale)


def _margins(sheet: Sheet, spelling: dict[str, str]) -> tuple[Cell, list[Margin], list[str]]:
    def field(name: str) -> str:
        if _plain(name) not in spelling:
            hint = suggest(name, spelling.values())
            raise SociumError(f"{sheet.name}: the pool has no field {name!r}. {hint}")
        return spelling[_plain(name)]

    long = bool(sheet.find("variable"))
    if not long and not (sheet.find("count") and len(sheet.columns) > 1):
        raise SociumError(
            f"{sheet.name} has the columns {listed(sheet.columns)}. Targets need either variable, "
            "level and target, or one column for each field and a count."
        )
    own = [sheet.column(name) for name in (("variable", "level", "target") if long else ("count",))]
    others = [column for column in sheet.columns if column not in own]
    known = [column for column in others if _plain(column) in spelling]
    labels = [sheet.labels(column) for column in (*known, *own[:-1])]
    notes = []
    # A column that the pool lacks is only a remark if the rows can be told apart without it.
    if known != others and len(set(zip(*labels, strict=True))) == len(sheet):
        remarks = listed(column for column in others if column not in known)
        notes.append(
            f"{sheet.name}: columns that are no field of the pool were ignored: {remarks}."
        )
        others = known
    leading = tuple(map(field, others))

    margins: dict[Cell, Margin] = {}
    for row, target in enumerate(sheet.numbers(own[-1]).tolist()):
        cell = tuple(column[row] or "" for column in labels)
        if not all(cell) or not 0 <= target < math.inf:
            raise SociumError(
                f"{sheet.where(row)} has an empty cell or a negative {own[-1]}. "
                "Fill in every cell, with 0 where there should be nobody."
            )
        names, cell = (
            ((*leading, field(cell[-2])), (*cell[:-2], cell[-1])) if long else (leading, cell)
        )
        margin = margins.setdefault(names, Margin(names, {}))
        if cell in margin.cells:
            raise SociumError(f"{sheet.where(row)} repeats {margin.in_words(cell)}. Keep one row.")
        margin.cells[cell] = target
    if not any(any(margin.cells.values()) for margin in margins.values()):
        raise SociumError(f"{sheet.name} has no target above 0.")
    return (leading if long else ()), list(margins.values()), notes


def _balanced(targets: Targets, rescale: bool) -> Targets:
    """No weights can meet margins whose totals differ."""
    leading, first = len(targets.within), targets.margins[0]
    totals, notes = first.totals(leading), list(targets.notes)
    for margin in targets.margins[1:]:
        own = margin.totals(leading)
        for group in sorted({*totals, *own}):
            ours, theirs = own.get(group, 0), totals.get(group, 0)
            if math.isclose(ours, theirs, rel_tol=1e-6):
                continue
            place = f" in {', '.join(group)}" if group else ""
            problem = (
                f"The targets for {margin.fields[-1]} total {ours:,.10g}{place}, "
                f"and those for {first.fields[-1]} total {theirs:,.10g}."
            )
            if not (ours and theirs):
                raise SociumError(f"{problem} Give every variable its targets there.")
            if not rescale:
                raise SociumError(
                    f"{problem} Look for a missing level or a total row, or set rescale to scale "
                    f"every variable to the totals of {first.fields[-1]}."
                )
            notes.append(f"{problem} All of {margin.fields[-1]} was rescaled to match.")
            break
    if len(totals) > 1 and math.isclose(min(totals.values()), max(totals.values()), rel_tol=0.02):
        notes.append(
            f"Every {' and '.join(targets.within)} has about the same total, so all weigh the "
            "same. If they differ in size, give counts instead of shares."
        )
    margins = [margin.scaled_to(totals, leading) for margin in targets.margins]
    return replace(targets, margins=margins, notes=notes)


def _plain(name: str) -> str:
    return fold(name.replace("_", " ").replace("-", " "))
