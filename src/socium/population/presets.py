"""Reading well-known surveys as they are published, with the fields that `us-adults` needs."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml

from socium.errors import SociumError, listed, suggest
from socium.population.field_reading import FieldReading
from socium.population.fields import PoolField
from socium.population.recoding import Recode
from socium.schema import Section
from socium.tables.columns import categorical
from socium.tables.labels import MISSING
from socium.tables.sheet import Sheet


class Rule(Recode):
    """`of` lists patterns of a column's name. To subtract from 0 means from the survey's year."""


class Preset(Section):
    """Columns are named by patterns, of which the first that is in the file counts."""

    origin: str
    licence: str
    synthetic: bool = False
    needs: list[str]
    ids: list[list[str]]
    weights: list[str] = []
    texts: str = "$^"
    drop: str = "$^"
    missing: list[str] = []
    missing_labels: str = "$^"
    ended: dict[str, str] = {}
    """For a pattern of a column, the month in which collection ended."""
    fields: dict[str, list[Rule]]
    """A person's value is from the first rule that gives one."""


@cache
def presets() -> dict[str, Preset]:
    written: dict[str, Any] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    return {name: Preset(**own) for name, own in written.items() if name != "shared"}


def preset_named(name: str) -> Preset:
    if name not in presets():
        raise SociumError(f"There is no preset {name!r}. {suggest(name, presets())}")
    return presets()[name]


def matching(sheet: Sheet, pattern: str) -> list[str]:
    whole = re.compile(pattern, re.IGNORECASE)
    return [column for column in sheet.columns if whole.fullmatch(column)]


def first_of(sheet: Sheet, patterns: Sequence[str]) -> str | None:
    return next((column for pattern in patterns for column in matching(sheet, pattern)), None)


def check_fits(preset: Preset, name: str, sheet: Sheet) -> None:
    if lacking := [pattern for pattern in preset.needs if not matching(sheet, pattern)]:
        raise SociumError(
            f"{sheet.name} is not laid out as the preset {name} expects: it has no column "
            f"{listed(p.replace('|', ' or ') for p in lacking)}. Import it without a preset, and "
            "then recode it."
        )


def month_ended(preset: Preset, sheet: Sheet) -> str | None:
    for pattern, month in preset.ended.items():
        for column in matching(sheet, pattern)[-1:]:
            found = re.fullmatch(pattern, column, re.IGNORECASE)
            years = (cell[:4] for cell in sheet.counts(column) if re.match(r"(19|20)\d\d", cell))
            return month.format(*(found.groups() if found else ()), latest=max(years, default=""))
    return None


def harmonised(
    preset: Preset, sheet: Sheet, collected: str | None, notes: list[str]
) -> list[FieldReading]:
    found = []
    for name, rules in preset.fields.items():
        usable = [(r, column) for r in rules if (column := first_of(sheet, str(r.of).split()))]
        dated = [
            (_dated(rule, collected), column)
            for rule, column in usable[: 1 if name.startswith("age") else None]
        ]
        if dated:
            found.append(_reading(name, dated))
        else:
            notes.append(f"{sheet.name} has no column to give {name}.")
    return found


def _dated(rule: Rule, collected: str | None) -> Rule:
    if rule.subtract_from != 0:
        return rule
    if not collected:
        raise SociumError("Ages need the survey's year. Give `collected`: the month, as YYYY-MM.")
    return rule.model_copy(update={"subtract_from": float(collected[:4])})


def _reading(name: str, rules: Sequence[tuple[Rule, str]]) -> FieldReading:
    levels = list(
        dict.fromkeys(level for rule, _ in reversed(rules) for level in rule.new_levels())
    )
    coders = [(rule.coder(levels), column) for rule, column in rules if not rule.gives_numbers]

    def convert(part: dict[str, pa.Array]) -> pa.Array:
        if not coders:
            return rules[0][0].numbers(part[rules[0][1]]).cast(pa.int64(), safe=False)
        codes = np.full(len(part[rules[0][1]]), -1)
        for coder, column in coders:
            given = ~np.asarray(pc.is_in(part[column], pa.array(sorted(MISSING))))
            codes = np.where((codes < 0) & given, coder(part[column]), codes)
        return categorical(codes, levels)

    field = PoolField(
        name=name,
        kind="category" if coders else "number",
        levels=levels,
        source="recoded",
        method=" ".join(rule.in_words(column) for rule, column in rules),
    )
    return FieldReading(field, [column for _, column in rules], convert)
