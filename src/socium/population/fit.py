"""Target against achieved: how well a weighted pool or a draw matches its margins."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from socium.population.candidates import Candidates
from socium.population.targets import Margin, Targets
from socium.schema import Record


class FitRow(Record):
    """Shares of the whole population."""

    variable: str
    level: str
    target: float
    pool: float
    achieved: float


class Fit(Record):
    rows: list[FitRow] = []
    worst_cell: str = ""
    """Where target and achieved differ most, among cells such as a state's age group."""
    worst_gap: float = 0


def fit_to_targets(targets: Targets, pool: Candidates, achieved: Candidates) -> Fit:
    rows = [
        row
        for field in targets.fields
        for row in _rows(field, _target(targets, field), pool, achieved)
    ]
    gap, cell = max(_worst(margin, achieved) for margin in targets.margins)
    return Fit(rows=rows, worst_cell=cell, worst_gap=gap)


def fit_to_weights(wanted: Candidates, pool: Candidates, achieved: Candidates) -> Fit:
    """For a draw whose targets are whatever the weights of the eligible people imply."""
    rows = [
        row
        for field, levels in wanted.levels.items()
        for row in _rows(
            field, dict(zip(levels, _shares(wanted, field), strict=True)), pool, achieved
        )
        if row.target
    ]
    if not rows:
        return Fit()
    gap, cell = max((abs(r.achieved - r.target), f"{r.variable} {r.level}") for r in rows)
    return Fit(rows=rows, worst_cell=cell, worst_gap=gap)


def _target(targets: Targets, field: str) -> dict[str, float]:
    margin = next(margin for margin in targets.margins if field in margin.fields)
    shares: dict[str, float] = defaultdict(float)
    total = sum(margin.cells.values())
    for cell, target in margin.cells.items():
        shares[cell[margin.fields.index(field)]] += target / total
    return shares


def _rows(
    field: str, target: dict[str, float], pool: Candidates, achieved: Candidates
) -> list[FitRow]:
    before, after = _shares(pool, field), _shares(achieved, field)
    coded = sorted((pool.code(field, level), level) for level in target)
    return [
        FitRow(
            variable=field,
            level=pool.levels[field][code] if code >= 0 else level,
            target=target[level],
            pool=before[code] if code >= 0 else 0,
            achieved=after[code] if code >= 0 else 0,
        )
        for code, level in coded
    ]


def _shares(people: Candidates, field: str) -> Sequence[float]:
    sums = np.bincount(people.codes[field] + 1, people.weights, len(people.levels[field]) + 1)
    return list(sums[1:] / (sums.sum() or 1))


def _worst(margin: Margin, achieved: Candidates) -> tuple[float, str]:
    wanted = np.array(list(margin.cells.values()))
    got = np.bincount(achieved.cells(margin) + 1, achieved.weights, len(wanted) + 1)
    gaps = np.abs(got[1:] / got.sum() - wanted / wanted.sum())
    return float(gaps.max()), margin.in_words(list(margin.cells)[int(gaps.argmax())])
