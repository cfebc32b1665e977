"""Picking rows in proportion to their weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.stats import keyed
from socium.stats.raking import Codes, Floats

Groups = NDArray[Any]
_BLOCK = 2**16


def within_groups(
    group: Groups, weights: Floats, counts: Codes, replace: bool, key: keyed.Key
) -> Codes:
    """`counts` rows of each group, systematically in a random order.

    So each row comes within one of its expected count. Without `replace`, a row whose weight calls
    for more than one is taken once, and others of its group make up for it.
    """
    rows = _shuffled(np.flatnonzero((weights > 0) & (counts > 0)[group]), group, key)
    sure = rows[:0]
    while True:
        own, chances = group[rows], weights[rows]
        totals = np.bincount(own, chances, len(counts))
        chances *= (counts / np.where(totals > 0, totals, 1))[own]
        if replace or not (certain := chances > 1 - 1e-7).any():
            break
        counts = counts - np.bincount(own[certain], minlength=len(counts))
        sure, rows = np.append(sure, rows[certain]), rows[~certain]
    of_point = np.repeat(np.arange(len(counts)), counts)
    points = np.arange(len(of_point)) + keyed.uniform([*key, "start"], of_point)
    return np.append(sure, rows[_within(own, np.cumsum(chances, out=chances), points, of_point)])


def independently(weights: Floats, size: int, replace: bool, key: keyed.Key) -> Codes:
    """Each pick on its own. Without `replace`, among the rows that are left."""
    rows = np.flatnonzero(weights > 0)
    if not replace:
        waits = -np.log(keyed.uniform(key, rows)) / weights[rows]
        return rows[np.sort(np.argpartition(waits, size - 1)[:size])]
    edges = np.cumsum(weights[rows])
    return np.asarray(rows[np.searchsorted(edges, keyed.uniform(key, np.arange(size)) * edges[-1])])


def one_from(group: Groups, weights: Floats, wanted: Groups, luck: Floats) -> Codes:
    """For each of the `wanted` groups, all of which have weight, one of its rows."""
    rows = np.argsort(group, kind="stable")
    own = group[rows]
    totals = np.bincount(own, weights[rows])
    edges = np.cumsum(weights[rows] / totals[own])
    return rows[_within(own, edges, (np.cumsum(totals > 0) - 1)[wanted] + luck, wanted)]


def _within(sorted_groups: Groups, edges: Floats, points: Floats, groups: Groups) -> Codes:
    """The row at each point, which rounding must not push into the next group."""
    ends = np.append(0, np.cumsum(np.bincount(sorted_groups)))
    return np.asarray(np.clip(np.searchsorted(edges, points), ends[groups], ends[groups + 1] - 1))


def _shuffled(rows: Codes, group: Groups, key: keyed.Key) -> Codes:
    """By group, and at random within each. Sorting one packed number is many times faster."""
    row_bits = len(group).bit_length()
    luck_bits = min(32, 63 - row_bits - int(group.max()).bit_length())
    for start in range(0, len(rows), _BLOCK):  # In blocks that stay in the processor's cache.
        own = rows[start : start + _BLOCK]
        luck = (keyed.uniform([*key, "order"], own) * 2**luck_bits).astype(np.int64)
        own |= (group[own].astype(np.int64) << luck_bits | luck) << row_bits
    rows.sort()
    rows &= 2**row_bits - 1
    return rows
