"""How alike two sets of runs are. Each has a row for each run and a column for each endpoint."""

import numpy as np

from socium.stats.intervals import Floats

PERMUTATIONS = 9999


def consistency(runs: Floats, reference: Floats) -> Floats:
    """For each run, 1 minus its root-mean-square relative deviation from the reference's mean.

    This is SocioVerse2's score. It has no floor, and is best for runs that never vary.
    """
    if not runs.shape[1]:
        return np.full(len(runs), np.nan)
    mean = np.nanmean(reference, axis=0)
    # An endpoint that a run leaves undefined, such as the wealth of no survivor, counts as 0.
    return np.asarray(1 - np.sqrt((((np.nan_to_num(runs) - mean) / mean) ** 2).mean(axis=1)))


def energy_test(runs: Floats, reference: Floats) -> float | None:
    """The p-value of Székely and Rizzo's energy distance, by permutation, on standard scores."""
    from scipy.spatial.distance import cdist
    from scipy.stats import permutation_test

    if min(len(runs), len(reference)) < 2:
        return None
    pooled = np.nan_to_num(np.concatenate([runs, reference]))
    varying = pooled[:, np.ptp(pooled, axis=0) > 0]
    if not varying.shape[1]:
        return 1.0
    apart = cdist(scores := varying / varying.std(axis=0), scores)

    def between(x: np.ndarray, y: np.ndarray) -> Floats:
        return np.asarray(
            apart[x.astype(int)[..., None], y.astype(int)[..., None, :]].mean(axis=(-1, -2))
        )

    found = permutation_test(
        np.split(np.arange(len(pooled)), [len(runs)]),
        lambda x, y, axis: 2 * between(x, y) - between(x, x) - between(y, y),
        vectorized=True,
        n_resamples=PERMUTATIONS,
        batch=500,
        alternative="greater",
        rng=0,
    )
    return float(found.pvalue)
