"""Controlled rounding: whole counts for cells, such that sums over groups of cells are kept too."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from socium.stats import keyed
from socium.stats.cube import WHOLE, flown
from socium.stats.raking import Codes, Floats

# With more cells than this, the few moves that mend the sums hardly touch any one of them.
MOST_FLOWN = 20_000
# How far an agent may move among the sorted cells, and how strongly it seeks a better place.
_REACH, _PULL = 1500, 8.0
_MOST_MOVES, _PATIENCE = 50_000, 600


def rounded(
    expected: Floats, groupings: Sequence[tuple[Codes, float]], blocks: Codes, key: keyed.Key
) -> Codes:
    """Each cell's count, rounded up or down. So is each group's sum, wherever that can be found.

    A grouping is each cell's group, and how much its sums matter. Cells come sorted, with those of
    a block together. A block's total must be whole, and is kept exactly.
    """
    counts = np.floor(expected + WHOLE).astype(np.int64)
    if not len(free := np.flatnonzero(expected - counts > WHOLE)):
        return counts
    rest, blocks = (expected - counts)[free], blocks[free]
    # Scaled, since what was taken for whole must not add up to a missing agent.
    owed = np.rint(np.bincount(blocks, rest))
    rest = np.minimum(rest * owed[blocks] / np.bincount(blocks, rest)[blocks], 1)
    # A group of one cell is within its bounds already.
    wide = [(g[free], weight) for g, weight in groupings if np.bincount(g[free]).max() > 1]
    moves = _Moves(rest, [(blocks, 1.0), *wide], blocks)
    near = flown(rest, moves.groups, key) if wide and len(free) <= MOST_FLOWN else rest
    # What is left is rounded systematically. Up to here, every expected count is exact.
    offset = np.clip(keyed.uniform([*key, "offset"], np.arange(1)), 1e-3, 1 - 1e-3)
    counts[free] += moves.settled(np.diff(np.floor(np.cumsum(near) + offset), prepend=0) > 0, key)
    return counts


class _Moves:
    """Lifts one agent at a time and sets it down in a cell that mends more sums than it breaks.

    A cell is picked in proportion to its remainder, which keeps its chance near that remainder.
    """

    def __init__(
        self,
        rest: Floats,
        groupings: Sequence[tuple[Codes, float]],
        blocks: Codes,
    ) -> None:
        sizes = [int(groups.max()) + 1 for groups, _ in groupings]
        starts = np.cumsum([0, *sizes[:-1]])
        self.groups = np.array([g + s for (g, _), s in zip(groupings, starts, strict=True)])
        self._weight = np.repeat([weight for _, weight in groupings], sizes)
        self._rest, self._blocks = np.minimum(rest, 1 - WHOLE), blocks
        flat, total = self.groups.ravel(), sum(sizes)
        wanted = np.bincount(flat, np.tile(rest, len(sizes)), total)
        self._low, self._high = np.floor(wanted + 1e-3), np.ceil(wanted - 1e-3)
        self._members = np.argsort(flat, kind="stable") % len(rest)
        self._ends = np.append(0, np.cumsum(np.bincount(flat, minlength=total)))

    def settled(self, up: NDArray[np.bool_], key: keyed.Key) -> NDArray[np.bool_]:
        self._up = up
        self._sums = np.bincount(self.groups[:, up].ravel(), minlength=len(self._low))
        best, least, found_at = self._up, np.inf, 0
        for move in range(_MOST_MOVES):
            excess = self._excess(self._sums)
            if (cost := excess.sum()) < least:
                best, least, found_at = self._up.copy(), cost, move
            if not least or move - found_at > _PATIENCE:
                break
            luck = keyed.uniform([*key, move], np.arange(4))
            self._move(_pick(excess, luck[0]), luck[1:])
        return best

    def _move(self, group: int, luck: Floats) -> None:
        cells = self._members[self._ends[group] : self._ends[group + 1]]
        if self._sums[group] < self._low[group]:  # Its new agent comes from somewhere near.
            near = self._around(cells[_pick(self._rest[cells] * ~self._up[cells], luck[0])])
            cells = np.arange(near.start, near.stop)
        if not len(cells := cells[self._up[cells]]):
            return
        self._turn(lifted := cells[_pick(1 - self._rest[cells], luck[1])], -1)
        near = self._around(lifted)
        change = (self._excess(self._sums + 1) - self._excess(self._sums))[self.groups[:, near]]
        cost = np.where(self._up[near], np.inf, change.sum(axis=0))
        odds = self._rest[near] / (1 - self._rest[near])
        self._turn(near.start + _pick(odds * np.exp(-_PULL * (cost - cost.min())), luck[2]), 1)

    def _around(self, cell: int) -> slice:
        first, last = np.searchsorted(self._blocks, [self._blocks[cell], self._blocks[cell] + 1])
        return slice(int(max(first, cell - _REACH)), int(min(last, cell + _REACH)))

    def _turn(self, cell: int, sign: int) -> None:
        self._up[cell] = sign > 0
        self._sums[self.groups[:, cell]] += sign

    def _excess(self, sums: Codes) -> Floats:
        outside = np.maximum(np.maximum(self._low - sums, sums - self._high), 0)
        return np.asarray(self._weight * outside)


def _pick(weights: Floats, luck: float) -> int:
    edges = np.cumsum(weights)
    return int(np.searchsorted(edges, luck * edges[-1]))


def apportioned(shares: Floats, total: int, least: int = 0) -> Codes:
    """By largest remainders, after raising the smallest to `least`."""
    raised = np.zeros(len(shares), bool)
    while True:
        free = np.where(raised, 0, shares)
        quota = np.where(raised, least, (total - least * raised.sum()) * free / (free.sum() or 1))
        if not (under := quota < least - WHOLE).any():
            break
        raised |= under
    counts = np.floor(quota + WHOLE).astype(np.int64)
    counts[np.argsort(counts - quota, kind="stable")[: total - counts.sum()]] += 1
    return counts
