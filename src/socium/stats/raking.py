"""Iterative proportional fitting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

TOLERANCE = 1e-9
MOST_SWEEPS, PATIENCE = 5000, 100


class Fitted(NamedTuple):
    weights: Floats
    sweeps: int
    converged: bool


def fit_margins(
    start: Floats,
    margins: Sequence[tuple[Codes, Floats]],
    bounds: tuple[Floats | float, Floats | float] | None = None,
) -> Fitted:
    """Scale `start` until each margin's sums meet its targets.

    A margin is each row's level and each level's target. Convergence is judged on what the
    final weights miss, not on how little they still move, since a stalled fit also stops moving.
    With `bounds`, the scaled weights are cut off there (Deville and Särndal's truncated raking).
    """
    scaled, earlier = start.astype(np.float64), np.inf

    def weights() -> Floats:
        return np.clip(scaled, *bounds) if bounds else scaled

    for sweep in range(1, MOST_SWEEPS + 1):
        for codes, targets in margins:
            sums = np.bincount(codes, weights(), len(targets))
            with np.errstate(over="ignore"):  # A weight at its bound may be pushed without end.
                scaled *= np.divide(targets, sums, out=np.zeros(len(sums)), where=sums > 0)[codes]
        found = weights()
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


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size: how many equal weights would be as precise."""
    return float(weights.sum() ** 2 / np.square(weights).sum())
