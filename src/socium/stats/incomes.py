"""Incomes that are log-normal for most people, and Pareto for the richest."""

import numpy as np
from scipy.special import ndtr, ndtri

from socium.stats.raking import Floats


def incomes(weights: Floats, mean: float, spread: float, top: float, alpha: float) -> Floats:
    """For people in order from the poorest, the mean of each one's slice of the distribution.

    So their weighted mean is `mean` exactly. `spread` is the log-normal's standard deviation over
    its mean. The Pareto tail has the share `top`, and starts where the log-normal leaves off.
    """
    sigma = np.sqrt(np.log1p(spread**2))
    edges = np.append(0, np.cumsum(weights))
    edges /= edges[-1]
    # All income below each edge, for a log-normal whose median is 1.
    below = np.exp(sigma**2 / 2) * ndtr(ndtri(np.minimum(edges, 1 - top)) - sigma)
    if top:
        tail = top * np.exp(sigma * ndtri(1 - top)) * alpha / (alpha - 1)
        below += tail * (1 - np.minimum((1 - edges) / top, 1) ** (1 - 1 / alpha))
    return np.asarray(np.diff(below) / np.diff(edges) * mean / below[-1])
