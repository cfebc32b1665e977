"""Means with 95% intervals."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]


_Z = NormalDist().inv_cdf(0.975)


class Mean(NamedTuple):
    """Bounds are None with under two independent units, and the value with none."""

    value: float | None
    low: float | None = None
    high: float | None = None


def weighted_mean(values: NDArray[Any], weights: Floats | None) -> float | None:
    """NaN values are left out, and with no other there is no mean."""
    if values.dtype.kind == "f" and not (known := ~np.isnan(values)).all():
        values, weights = values[known], None if weights is None else weights[known]
    if values.dtype == bool and weights is None and len(values):
        return np.count_nonzero(values) / len(values)
    return float(np.average(values, weights=weights)) if len(values) else None


def without_gaps(values: Floats, *beside: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Each array, without the rows whose value is NaN."""
    if not (gaps := np.isnan(values)).any():
        return values, *beside
    known = np.flatnonzero(~gaps)
    return values[known], *(own[known] for own in beside)


def distinct(clusters: NDArray[Any]) -> int:
    """How many different ones there are among small whole numbers."""
    return int(np.count_nonzero(np.bincount(clusters)))


def clustered_mean(
    values: Floats,
    weights: Floats,
    clusters: NDArray[Any],
    shared: float = 0,
    count: int | None = None,
) -> Mean:
    """A weighted mean whose interval treats each cluster, not each row, as one observation.

    This is the closed form of resampling whole clusters (the linearised, or sandwich,
    variance). Clusters are small whole numbers. NaN values are left out. `shared` is the
    variance of any noise that clusters have in common, and `count` how many have a value, if known.
    """
    values, weights, clusters = without_gaps(values, weights, clusters)
    mean, count = weighted_mean(values, weights), count or distinct(clusters)
    if mean is None or count < 2:
        return Mean(mean)
    residuals = np.bincount(clusters, weights * (values - mean)) / weights.sum()
    half = float(
        stdtrit(count - 1, 0.975) * np.sqrt((residuals**2).sum() * count / (count - 1) + shared)
    )
    return Mean(mean, mean - half, mean + half)


def paired_gaps(before: Floats, after: Floats, weights: Floats) -> Floats:
    """Values whose mean is the difference of two means, and whose spread is that difference's.

    They are `after - before` if the same rows are NaN in both. Otherwise, dropping incomplete pairs
    would compare other people than either mean describes.
    """
    gone = np.isnan(before), np.isnan(after)
    if np.array_equal(*gone) or gone[0].all() or gone[1].all():
        return after - before
    either = ~(gone[0] & gone[1])

    def linearised(values: Floats, known: NDArray[np.bool_]) -> Floats:
        mean = np.average(values[known], weights=weights[known])
        scale = weights[either].sum() / weights[known].sum()
        return np.asarray(mean + np.where(known, values - mean, 0) * scale)

    return np.where(either, linearised(after, ~gone[1]) - linearised(before, ~gone[0]), np.nan)


def replicate_mean(values: Floats) -> Mean:
    """The mean of independent values, with Student's interval."""
    return clustered_mean(values, np.ones(len(values)), np.arange(len(values)))


def is_yes_or_no(values: Floats) -> bool:
    """Whether both 0 and 1 occur, and nothing else."""
    return set(values.ravel().tolist()) == {0, 1}


def share_of_runs(happened: Floats) -> Mean:
    """Wilson's interval, since Student's is too narrow near none or all."""
    count, share = len(happened), float(happened.mean())
    middle = (share * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * (count * share * (1 - share) + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return Mean(share, middle - half, middle + half)


def change_in_share_of_runs(a: Floats, b: Floats) -> Mean:
    """Agresti and Min's interval for pairs, which adds half a pair of each kind."""
    count, up, down = len(a) + 2, float((b > a).sum()) + 0.5, float((b < a).sum()) + 0.5
    middle, half = (up - down) / count, _Z * (up + down - (up - down) ** 2 / count) ** 0.5 / count
    return Mean(float((b - a).mean()), max(middle - half, -1), min(middle + half, 1))


def pairing_gain(a: Floats, b: Floats) -> float | None:
    """How many times the replicates that independent seeds would need for as narrow an interval."""
    both = ~np.isnan(b - a)
    if both.sum() < 3 or not np.ptp((b - a)[both]):
        return None
    return float((a[both].var() + b[both].var()) / (b - a)[both].var())


def correlation(a: Floats, b: Floats) -> Mean:
    """Pearson's, with Fisher's interval from four pairs on."""
    if not (np.ptp(a) and np.ptp(b)):
        return Mean(None)
    value = float(np.corrcoef(a, b)[0, 1])
    if len(a) < 4 or abs(value) >= 1:
        return Mean(value)
    half = _Z / (len(a) - 3) ** 0.5
    return Mean(value, *np.tanh(np.arctanh(value) + np.array([-half, half])).tolist())
