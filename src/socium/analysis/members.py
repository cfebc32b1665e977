"""A group's own values, taken out once, so that its figures need no pass over everyone else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.analysis.estimates import people_with
from socium.engine.state import Mask
from socium.population.roster import Roster
from socium.stats.intervals import Floats, distinct, paired_gaps, weighted_mean
from socium.tables.columns import Codes


class Members:
    """Each list here has an entry for each replicate."""

    def __init__(self, roster: Roster, masks: Sequence[Mask | None]) -> None:
        """None stands for everyone."""
        self.roster = roster
        self.places = [slice(None) if mask is None else np.flatnonzero(mask) for mask in masks]
        self.weights = [roster.weights[own] for own in self.places]
        self.pooled_weights = _pooled(self.weights)
        self.pooled_people = _pooled([roster.people[own] for own in self.places])
        self._people = distinct(self.pooled_people)

    def people_with(self, pooled: Floats) -> int:
        return people_with(pooled, self.pooled_people) if np.isnan(pooled).any() else self._people

    def values(self, everyones: Sequence[Floats], hidden: bool = False) -> "Values":
        found = [values[own] for values, own in zip(everyones, self.places, strict=True)]
        return Values(self, [np.full(len(own), np.nan) for own in found] if hidden else found)


@dataclass(frozen=True)
class Values:
    members: Members
    by_replicate: list[Floats]

    def means(self) -> Floats:
        return np.array([*map(weighted_mean, self.by_replicate, self.members.weights)], float)

    def equals(self, other: "Values") -> bool:
        pairs = zip(self.by_replicate, other.by_replicate, strict=True)
        if other is self:
            return True
        return not any(differ(x, y).any() for x, y in pairs)

    def people(self) -> int:
        return self.members.people_with(_pooled(self.by_replicate))

    def gaps_to(self, other: "Values") -> tuple[Floats, Floats, Codes]:
        """All replicates' paired differences, each with its agent's weight and source person."""
        gaps = map(paired_gaps, self.by_replicate, other.by_replicate, self.members.weights)
        return _pooled([*gaps]), self.members.pooled_weights, self.members.pooled_people

    def among_everyone(self) -> list[Floats]:
        """With NaN for the others."""
        found = [np.full(len(self.members.roster), np.nan) for _ in self.by_replicate]
        for whole, places, own in zip(found, self.members.places, self.by_replicate, strict=True):
            whole[places] = own
        return found


def differ(x: NDArray[Any], y: NDArray[Any]) -> Mask:
    """For each agent. Two missing values are alike."""
    if x.shape != y.shape:
        return np.ones(len(x), bool)
    found: Mask = (x != y) & ((x == x) | (y == y)) if x.dtype.kind == "f" else x != y
    return np.asarray(found.any(axis=1)) if found.ndim > 1 else found


def _pooled(by_replicate: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return by_replicate[0] if len(by_replicate) == 1 else np.concatenate(by_replicate)
