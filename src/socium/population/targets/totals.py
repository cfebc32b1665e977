"""Telling a file's totals from its targets, and using them for the cells that it suppresses."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from socium.errors import SociumError, listed
from socium.population.levels import Vocabulary, spelling
from socium.population.margins import Cell, Margin
from socium.population.spec import TargetsFile
from socium.population.targets.figures import Figure, is_total
from socium.tables.sheet import Sheet

Weigh = Callable[[Margin, Sequence[Cell]], Sequence[float]]
"""How much of the pool is in each of some cells."""
_ROUNDING, _TRUSTED = 0.005, 0.02
_PLACE = re.compile("state|region|province|country|county|area|land|district", re.IGNORECASE)


class _Group(NamedTuple):
    fields: frozenset[str]
    variables: frozenset[str]
    is_target: bool


def margins_in(
    sheet: Sheet,
    figures: Sequence[Figure],
    file: TargetsFile,
    words: Vocabulary,
    weigh: Weigh,
    notes: list[str],
) -> list[Margin]:
    """In the file's own labels, with a figure in every cell."""
    summing = _total_labels(figures, file, words)
    groups, bounds = dict[_Group, Margin](), dict[tuple[_Group, Cell], float]()
    for figure in figures:
        labels = {f: label for f, label in figure.labels.items() if (f, label) not in summing}
        is_target = bool(figure.variables) and len(labels) == len(figure.labels)
        group = _Group(frozenset(labels), frozenset(figure.variables), is_target)
        margin = groups.setdefault(group, Margin(tuple(labels), {}))
        if (cell := tuple(labels[f] for f in margin.fields)) not in margin.cells:
            margin.cells[cell], bounds[group, cell] = figure.value, figure.most
        elif is_target or not any(group.fields < {*other.labels} for other in figures):
            where = margin.in_words(cell) or "the total"
            raise SociumError(f"{sheet.where(figure.row)} repeats {where}. Keep one row.")
    # A variable's own total comes before that of the whole table, and a finer before a coarser.
    coarser = [g for g in groups if not g.is_target and any(g.fields < h.fields for h in groups)]
    coarser.sort(key=lambda group: (not group.variables, -len(group.fields)))
    margins = {g: margin for g, margin in groups.items() if g not in coarser and g.fields}
    if coarser:
        said = listed(sorted({label for _, label in summing}), 4) or "the coarser figures"
        notes.append(f"{sheet.name}: took {said} as totals, and not as targets.")
    for group, margin in margins.items():
        totals = [groups[other] for other in coarser if other.variables <= group.fields]
        _fill(sheet.name, margin, [*totals, *margins.values()], file, weigh, notes)
        notes += _disagreement(sheet.name, margin, totals)
        for cell in (c for c, value in margin.cells.items() if value > bounds[group, c]):
            raise SociumError(
                f"{sheet.name} marks ({margin.in_words(cell)}) as under {bounds[group, cell]:g}, "
                f"but it would get {margin.cells[cell]:,.6g}. Write a figure there."
            )
    return list(margins.values())


def _total_labels(
    figures: Sequence[Figure], file: TargetsFile, words: Vocabulary
) -> set[tuple[str, str]]:
    """By their wording, or for a place, by being as large as all the others together."""
    merged = {
        (f, spelling(x)): new
        for f, own in file.levels.items()
        for new, old in own.items()
        for x in old
    }
    sums = defaultdict[str, dict[str, float]](lambda: defaultdict(float))
    for figure in figures:
        for field, label in figure.labels.items():
            sums[field][label] += 0 if math.isnan(figure.value) else figure.value
    found = set()
    for field, own in sums.items():
        half, unknown = sum(own.values()) / 2, [x for x in own if not words.level(field, x)]
        named = {x for x in unknown if is_total(merged.get((field, spelling(x)), x))}
        alone = not named and len(unknown) == 1 and len(own) > 3 and _PLACE.search(field)
        named |= {x for x in unknown if alone and math.isclose(own[x], half, rel_tol=_ROUNDING)}
        found |= {(field, label) for label in named}
    return found


def _fill(
    name: str,
    margin: Margin,
    others: Sequence[Margin],
    file: TargetsFile,
    weigh: Weigh,
    notes: list[str],
) -> None:
    hidden = [cell for cell, value in margin.cells.items() if math.isnan(value)]
    # A total that hides a single cell gives it exactly, so those come first.
    for alone in (True, True, False) if hidden else ():
        for other in (other for other in others if other is not margin):
            totals = other.summed_to([f for f in other.fields if f in margin.fields])
            if _holds(totals, margin):
                _share_out(margin, totals, alone, weigh)
    left = [cell for cell in hidden if math.isnan(margin.cells[cell])]
    if left and file.suppressed is None:
        raise SociumError(
            f"{name} suppresses ({margin.in_words(left[0])}), and has no total that holds it. Add "
            "the total, or give such cells a count: {file: ..., suppressed: 0}."
        )
    margin.cells.update(dict.fromkeys(left, file.suppressed or 0))
    if found := [f"({margin.in_words(cell)})" for cell in hidden if cell not in left]:
        notes.append(
            f"{name}: suppressed cells get what is left of their total, shared as in the pool: "
            f"{listed(found, 5)}."
        )
    if left:
        notes.append(f"{name}: suppressed cells set to {file.suppressed:g}: {len(left):,}.")


def _holds(totals: Margin, margin: Margin) -> bool:
    """Whether they are its totals, as far as the groups with nothing suppressed can tell."""
    sums = margin.summed_to(totals.fields).cells.items()
    return not any(abs(totals.cells.get(group, n) - n) > _TRUSTED * n for group, n in sums)


def _share_out(margin: Margin, totals: Margin, alone: bool, weigh: Weigh) -> None:
    hidden, known = defaultdict[Cell, list[Cell]](list), defaultdict[Cell, float](float)
    for cell, value in margin.cells.items():
        if math.isnan(value):
            hidden[margin.part(cell, totals.fields)].append(cell)
        else:
            known[margin.part(cell, totals.fields)] += value
    for group, cells in hidden.items():
        total = totals.cells.get(group, math.nan)
        if not math.isnan(total) and (len(cells) == 1 or not alone):
            shares = [1.0] if len(cells) == 1 else weigh(margin, cells)
            shares = shares if sum(shares) else [1.0] * len(cells)
            for cell, share in zip(cells, shares, strict=True):
                margin.cells[cell] = max(total - known[group], 0) * share / sum(shares)


def _disagreement(name: str, margin: Margin, totals: Sequence[Margin]) -> list[str]:
    gaps = [
        (abs(own - stated) / max(own, stated), total.in_words(cell) or "everyone", stated, own)
        for total in totals
        if set(total.fields) < set(margin.fields)
        for cell, own in margin.summed_to(total.fields).cells.items()
        if abs(own - (stated := total.cells.get(cell, own))) > 1e-6 * own
    ]
    return [
        f"{name}: the total for {where} is {stated:,.10g}, but its parts by {margin.fields[-1]} "
        f"add up to {own:,.10g}. The parts are used.{' Is one missing?' * (gap > _ROUNDING)}"
        for gap, where, stated, own in sorted(gaps)[-1:]
    ]
