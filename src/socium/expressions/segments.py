"""Figures over many sets of values at once. Each value comes with the number of its set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.stats.keyed import Floats
from socium.tables.columns import Codes


def counts(sets: Codes, size: int) -> Floats:
    return np.bincount(sets, minlength=size).astype(float)


def sums(values: Floats, sets: Codes, size: int) -> Floats:
    return np.bincount(sets, values, size).astype(float)


def ratio(above: Any, below: Any) -> Any:
    return above / np.where(below == 0, np.nan, below)


def deviations(values: Floats, sets: Codes, size: int) -> Floats:
    number = counts(sets, size)
    apart = values - ratio(sums(values, sets, size), number)[sets]
    return np.asarray(np.sqrt(ratio(sums(apart**2, sets, size), number)))


def extremes(values: Floats, sets: Codes, size: int, work: np.ufunc) -> Floats:
    work.at(found := np.full(size, np.nan), sets, values)
    return found


def quantiles(values: Floats, sets: Codes, size: int, share: float) -> Floats:
    """Between neighbouring values it goes in a straight line, as NumPy's does."""
    if not (len(values) and 0 <= share <= 1):
        return np.full(size, np.nan)
    ordered, number = values[np.lexsort((values, sets))], counts(sets, size)
    within = share * (number - 1)
    low, high = (
        ordered.take((number.cumsum() - number + whole(within)).astype(int), mode="clip")
        for whole in (np.floor, np.ceil)
    )
    return np.where(number > 0, low + (high - low) * (within % 1), np.nan)


def ginis(values: Floats, sets: Codes, size: int) -> Floats:
    order, number = np.lexsort((values, sets)), counts(sets, size)
    values, sets = values[order], sets[order]
    weights = 2 * places(sets) + 1 - number[sets]
    return np.asarray(ratio(sums(weights * values, sets, size), number * sums(values, sets, size)))


def commonest(codes: NDArray[Any], sets: Codes, size: int) -> Codes:
    """A tie goes to the first code. A set with none gets -1."""
    width = int(codes.max(initial=0)) + 1
    pairs, number = np.unique(sets * width + codes, return_counts=True)
    owners, found = pairs // width, np.full(size, -1)
    order = np.lexsort((-number, owners))
    best = order[places(owners[order]) == 0]
    found[owners[best]] = pairs[best] % width
    return found


def places(sets: Codes) -> Codes:
    """Each value's place in its set, from 0, where the sets are in order."""
    return np.asarray(np.arange(len(sets)) - np.searchsorted(sets, sets))


def earlier_sums(values: Floats, sets: Codes) -> Floats:
    """For each value, the sum of those before it in its set, where the sets are in order."""
    earlier = np.append(0, values.cumsum())[:-1]
    return np.asarray(earlier - earlier[np.searchsorted(sets, sets)])
