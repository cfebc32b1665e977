"""Scores of chances against real answers, and of how far distributions differ."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]


def brier(chances: Floats, actual: Codes) -> Floats:
    """Each row's squared error, halved so that 0 is perfect and 1 is certain and wrong."""
    return np.asarray(((chances - np.eye(chances.shape[1])[actual]) ** 2).sum(axis=1) / 2)


def shares_among_others(
    actual: Codes, options: int, weights: Floats, cells: Codes, people: Codes
) -> Floats:
    """For each row, the answers of the other people in its cell, as shares.

    Leaving a person's own rows out keeps this baseline from seeing the answer it is scored on.
    One average person's worth of even shares is added, so that a lone person gets a guess.
    """
    answers = np.eye(options)[actual] * weights[:, None]
    in_cell = np.zeros((int(cells.max()) + 1, options))
    np.add.at(in_cell, cells, answers)
    pair = np.unique(cells * (int(people.max()) + 1) + people, return_inverse=True)[1]
    own = np.zeros((int(pair.max()) + 1, options))
    np.add.at(own, pair, answers)
    others = in_cell[cells] - own[pair] + weights.sum() / len(own) / options
    return np.asarray(others / others.sum(axis=1, keepdims=True))


def largest_gap(distributions: Floats) -> float:
    """The largest total variation distance between two rows."""
    return float(np.abs(distributions[:, None] - distributions).sum(axis=2).max() / 2)


def gini(amounts: NDArray[np.number]) -> float | None:
    """0 if all have the same, and nearly 1 if one has everything. None if there is nothing."""
    ranked, count = np.sort(amounts).astype(float), len(amounts)
    if (total := ranked.sum()) <= 0:
        return None
    return float((2 * np.arange(count) - count + 1) @ ranked / (count * total))
