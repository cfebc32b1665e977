"""The flight of Deville and Tillé's cube method.

It walks fractions to 0 or 1 at random, and keeps each one's expectation and every group's sum.
"""

import numpy as np
from numpy.typing import NDArray

from socium.stats import keyed
from socium.stats.raking import Codes, Floats

WHOLE = 1e-6
_CHUNK = 96


def flown(fractions: Floats, groups: Codes, key: keyed.Key) -> Floats:
    """`groups` has a row for each grouping, with numbers that no two groupings share.

    In the end, a sum may go to a whole number beside it. Few fractions are left.
    """
    found, passes = fractions.copy(), 0
    while len(left := np.flatnonzero((found > WHOLE) & (found < 1 - WHOLE))):
        # Neighbours share most of their groups, so a few of them at a time have room to move.
        chunks = np.array_split(left, -(-len(left) // _CHUNK))
        is_last, passes = len(chunks) == 1, passes + 1
        for number, own in enumerate(chunks):
            members = (groups[:, own] == np.unique(groups[:, own])[:, None, None]).any(axis=1)
            found[own] = _walked(found[own], members, [*key, passes, number])
        if is_last:
            return _loosened(found, groups, [*key, "last"])
        if np.count_nonzero((found > WHOLE) & (found < 1 - WHOLE)) > 0.8 * len(left):
            break
    return found


def _loosened(fractions: Floats, groups: Codes, key: keyed.Key) -> Floats:
    """Each group gets a spare member, who makes its sum whole."""
    if not len(own := np.flatnonzero((fractions > WHOLE) & (fractions < 1 - WHOLE))):
        return fractions
    members = (groups[:, own] == np.unique(groups[:, own])[:, None, None]).any(axis=1)
    spares = -(members * fractions[own]).sum(axis=1) % 1
    is_needed = (spares > WHOLE) & (spares < 1 - WHOLE)
    members = np.hstack([members, np.eye(len(members), dtype=bool)[:, is_needed]])
    fractions[own] = _walked(np.append(fractions[own], spares[is_needed]), members, key)[: len(own)]
    return fractions


def _walked(fractions: Floats, members: NDArray[np.bool_], key: keyed.Key) -> Floats:
    """By elimination and not by LAPACK, whose answer would differ between machines."""
    ways = np.eye(len(fractions))
    for row in members:
        ways = _without(ways, ways[:, row].sum(axis=1))
    for luck in keyed.uniform(key, np.arange(len(ways))):
        if not len(ways):
            break
        moving = np.flatnonzero(np.abs(ways[0]) > 1e-9)
        way, now = ways[0, moving], fractions[moving]
        ahead, back = ((way > 0) - now) / way, (now - (way < 0)) / way
        up, down = ahead.argmin(), back.argmin()
        goes_up = luck * (ahead[up] + back[down]) < back[down]
        fractions[moving] = now + way * (ahead[up] if goes_up else -back[down])
        ways = _without(ways, ways[:, moving[up if goes_up else down]])
    return np.clip(fractions, 0, 1)


def _without(ways: Floats, effects: Floats) -> Floats:
    """The combinations of `ways` that have no effect."""
    if not len(ways) or abs(effects[pivot := np.abs(effects).argmax()]) < 1e-9:
        return ways
    ways = np.asarray(ways - (effects / effects[pivot])[:, None] * ways[pivot])
    ways[pivot] = ways[-1]
    return ways[:-1]
