"""Targets with a row for each figure, and the columns variable, level and target."""

import re
from dataclasses import replace

from socium.errors import SociumError, listed, suggest
from socium.population.levels import Vocabulary
from socium.population.spec import TargetsFile
from socium.population.targets.figures import (
    NO_COUNT,
    Figure,
    checked,
    is_total,
    summed_over,
    values,
)
from socium.tables.sheet import Sheet

_REMARK = re.compile("remark|note|source|comment", re.IGNORECASE)
_CROSS = re.compile(r"\s+x\s+|\s*[*\N{MULTIPLICATION SIGN}]\s*")


def read_long(
    sheet: Sheet, file: TargetsFile, words: Vocabulary, notes: list[str]
) -> tuple[list[Figure], list[str]]:
    """Its figures, and the fields within which its margins hold."""

    def field(name: str) -> str:
        if file.fields.get(name, name) is None:
            return summed_over(name)
        if not (found := words.field(file.fields.get(name) or name)):
            raise SociumError(
                f"{sheet.name}: the pool has no field {name!r}. {suggest(name, words.fields)}"
            )
        return found

    counted = file.count or (
        "count" if sheet.find("count") and not sheet.find("target") else "target"
    )
    own = [sheet.column(name) for name in ("variable", "level", counted)]
    others = [column for column in sheet.columns if column not in own]
    known = [c for c in others if c in file.fields or words.field(c)]
    known = [c for c in known if not (words.is_free and (_REMARK.search(c) or NO_COUNT.search(c)))]
    labels = {column: sheet.labels(column) for column in (*known, *own[:2])}
    # A column that the pool lacks is only a remark if the rows can be told apart without it.
    if known != others and len(set(zip(*labels.values(), strict=True))) == len(sheet):
        remarks = listed(column for column in others if column not in known)
        notes.append(f"{sheet.name}: columns that are no field were ignored: {remarks}.")
        others = known
    within = {field(column): sheet.labels(column) for column in others}
    figures = []
    for row, value in enumerate(values(sheet, own[2], notes)):
        cell = {name: column[row] for name, column in within.items()}
        variable, level = (labels[column][row] or "" for column in own[:2])
        if not is_total(variable) or variable in words.fields:
            names = [variable] if variable in words.fields else _CROSS.split(variable)
            levels = _CROSS.split(level) if len(names) > 1 else [level]
            if len(levels) != len(names) and not is_total(level):
                raise SociumError(
                    f"{sheet.where(row)} needs a level for each of {listed(names)}, joined by an x."
                )
            cell |= {name and field(name): own for name, own in zip(names, levels, strict=False)}
        figure = checked(sheet, row, cell if variable else {"": None}, value)
        figures.append(replace(figure, variables=tuple(cell)[len(within) :]))
    return figures, list(within)
