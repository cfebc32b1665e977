"""Iterative proportional fitting, and sampling in proportion to the weights it gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

TOLERANCE = 1e-9
MOST_SWEEPS = 2000


class Fitted(NamedTuple):
    weights: Floats
    sweeps: int
    converged: bool


def fit_margins(start: Floats, margins: Sequence[tuple[Codes, Floats]]) -> Fitted:
    """Scale `start` until each margin's sums meet its targets.

    A margin is each row's level and each level's target. Convergence is judged on what the
    final weights miss, not on how little they still move, since a stalled fit also stops moving.
    """
    weights = start.astype(np.float64)
    for sweep in range(1, MOST_SWEEPS + 1):
        for codes, targets in margins:
            sums = np.bincount(codes, weights, len(targets))
            weights *= np.divide(targets, sums, out=np.zeros(len(sums)), where=sums > 0)[codes]
        if all(
            np.allclose(np.bincount(codes, weights, len(targets)), targets, TOLERANCE, 0)
            for codes, targets in margins
        ):
            return Fitted(weights, sweep, True)
    return Fitted(weights, MOST_SWEEPS, False)


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size: how many equal weights would be as precise."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def systematic_sample(weights: Floats, size: int, offset: float) -> Codes:
    """Rows at evenly spaced points along the cumulated weights; `offset` is uniform in (0, 1).

    Any run of neighbouring rows is drawn within one of its expected count.
    """
    edges = np.cumsum(weights)
    points = (np.arange(size) + offset) / size * edges[-1]
    rows = np.searchsorted(edges, points, side="right")
    return np.asarray(np.minimum(rows, np.flatnonzero(weights)[-1]))
