"""Telling a file's totals from its targets, and using them for the cells that it suppresses."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from socium.errors import SociumError, listed
from socium.population.levels import Vocabulary, spelling
from socium.population.margins import Cell, Margin
from socium.population.spec import TargetsFile
from socium.population.targets.figures import Figure, is_total
from socium.tables.sheet import Sheet

Weigh = Callable[[Margin, Sequence[Cell]], Sequence[float]]
"""How much of the pool is in each of some cells."""
_ROUNDING = 0.005


def margins_in(
    sheet: Sheet,
    figures: Sequence[Figure],
    file: TargetsFile,
    words: Vocabulary,
    weigh: Weigh,
    notes: list[str],
) -> list[Margin]:
    """In the file's own labels, with a figure in every cell."""
    summing, seen = _total_labels(figures, file, words), set()
    groups: dict[tuple[frozenset[str], bool], Margin] = {}
    for figure in figures:
        labels = {f: label for f, label in figure.labels.items() if (f, label) not in summing}
        declared = figure.declared and len(labels) == len(figure.labels)
        margin = groups.setdefault((frozenset(labels), declared), Margin(tuple(labels), {}))
        cell, written = tuple(labels[f] for f in margin.fields), frozenset(labels.items())
        if written in seen and (declared or not any(set(labels) < set(f.labels) for f in figures)):
            raise SociumError(
                f"{sheet.where(figure.row)} repeats {margin.in_words(cell) or 'the total'}. Keep "
                "one row."
            )
        seen |= {written} if declared or not figure.declared else set()
        margin.cells.setdefault(cell, figure.value)
    coarser = {key for key in groups if not key[1] and any(key[0] < other for other, _ in groups)}
    margins = [m for key, m in groups.items() if key not in coarser and m.fields]
    totals = sorted((groups[key] for key in groups if key in coarser), key=lambda m: -len(m.fields))
    if totals:
        said = listed(sorted({label for _, label in summing}), 4) or "the coarser figures"
        notes.append(f"{sheet.name}: took {said} as totals, and not as targets.")
    for margin in margins:
        _fill(sheet.name, margin, [*totals, *margins], file, weigh, notes)
        notes += _disagreement(sheet.name, margin, totals)
    return margins


def _total_labels(
    figures: Sequence[Figure], file: TargetsFile, words: Vocabulary
) -> set[tuple[str, str]]:
    """By their wording, or by being as large as all the others together, as a country is."""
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
        alone = not named and len(unknown) == 1 and len(own) > 3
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
    notes += [f"{name}: suppressed cells set to {file.suppressed or 0:g}: {len(left):,}."] * bool(
        left
    )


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
