"""Iterative proportional fitting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

Bounds = tuple[Floats | float, Floats | float]

TOLERANCE = 1e-9
MOST_SWEEPS, PATIENCE = 5000, 100


class Fitted(NamedTuple):
    weights: Floats
    sweeps: int
    converged: bool


def fit_margins(
    start: Floats,
    margins: Sequence[tuple[Codes, Floats]],
    bounds: Bounds | None = None,
) -> Fitted:
    """Scale `start` until each margin's sums meet its targets.

    A margin is each row's level and each level's target. Convergence is judged on what the
    final weights miss, not on how little they still move, since a stalled fit also stops moving.
    With `bounds`, the scaled weights are cut off there (Deville and Särndal's truncated raking).
    """
    scaled, earlier = start.astype(np.float64), np.inf

    for sweep in range(1, MOST_SWEEPS + 1):
        for codes, targets in margins:
            scaled = (
                _scaled_within(scaled, codes, targets, bounds)
                if bounds
                else scaled * _ratios(scaled, codes, targets)[codes]
            )
        found = np.clip(scaled, *bounds) if bounds else scaled
        miss = max(
            (np.abs(np.bincount(codes, found, len(t)) - t) / np.where(t > 0, t, 1)).max()
            for codes, t in margins
        )
        if miss <= TOLERANCE:
            return Fitted(found, sweep, True)
        if not sweep % PATIENCE:
            if miss > 0.999 * earlier:
                break
            earlier = miss
    return Fitted(found, sweep, False)


def _ratios(weights: Floats, codes: Codes, targets: Floats) -> Floats:
    sums = np.bincount(codes, weights, len(targets))
    return np.asarray(np.divide(targets, sums, out=np.zeros(len(sums)), where=sums > 0))


def _scaled_within(scaled: Floats, codes: Codes, targets: Floats, bounds: Bounds) -> Floats:
    """Weights at a bound do not follow, so each level takes a longer step if that lands nearer."""

    def miss(factors: Floats) -> Floats:
        sums = np.bincount(codes, np.clip(scaled * factors[codes], *bounds), len(targets))
        return np.asarray(np.abs(sums - targets))

    weights = np.clip(scaled, *bounds)
    plain = _ratios(weights, codes, targets)
    free, total = (
        np.bincount(codes, w, len(targets)) for w in (weights * (weights == scaled), weights)
    )
    bold = np.clip(1 + (plain - 1) * total / np.maximum(free, 1e-6 * total + 1e-300), 0.5, 2)
    factors = np.where(miss(bold) <= miss(plain), bold, plain)
    return np.asarray(np.minimum(scaled * factors[codes], 1e200))


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size: how many equal weights would be as precise."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
