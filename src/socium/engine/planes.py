"""Continuous space. Points and vectors are complex numbers: east is real, and north imaginary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.stats.keyed import Floats
from socium.tables.columns import Codes

Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Pairs:
    """Agents who are near each other. Each pair is there both ways round."""

    agents: int
    own: Codes
    other: Codes
    offset: Points
    """From `own` to `other`."""

    def totals(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each agent, the sum of its pairs' values."""
        if values.dtype.kind == "c":
            return np.asarray(self.totals(values.real) + 1j * self.totals(values.imag))
        return np.bincount(self.own, values, self.agents).astype(float)

    def counts(self) -> Codes:
        return np.bincount(self.own, minlength=self.agents)


@dataclass(frozen=True)
class Plane:
    width: float
    height: float
    wraps: bool = False

    def inside(self, points: Points) -> Points:
        """Wrapped around, or stopped at the walls."""
        sides = ((points.real, self.width), (points.imag, self.height))
        # A tiny negative number wraps to the side itself, so it is wrapped twice.
        x, y = (at % side % side if self.wraps else at.clip(0, side) for at, side in sides)
        return np.asarray(x + 1j * y)

    def pairs(self, points: Points, ids: Codes, reach: float) -> Pairs:
        """Found in the order of ids, so that the order of rows cannot alter a sum's last digit."""
        from scipy.spatial import KDTree

        order = np.argsort(ids, kind="stable")
        box = (self.width, self.height) if self.wraps else None
        tree = KDTree(
            points[order].view(float).reshape(-1, 2),
            boxsize=box,
            balanced_tree=False,
            compact_nodes=False,
        )
        one, two = order[tree.query_pairs(reach, output_type="ndarray").T]
        offset = points[two] - points[one]
        if self.wraps:
            offset.real -= self.width * np.round(offset.real / self.width)
            offset.imag -= self.height * np.round(offset.imag / self.height)
        return Pairs(len(ids), np.append(one, two), np.append(two, one), np.append(offset, -offset))


def bearing(vectors: Points) -> Floats:
    """In degrees, clockwise from north."""
    degrees = np.degrees(np.arctan2(vectors.real, vectors.imag))
    return np.asarray(degrees + 360 * (degrees < 0))


def towards(bearings: Floats) -> Points:
    """Vectors of length 1."""
    return np.asarray(np.sin(angle := np.radians(bearings)) + 1j * np.cos(angle))


def capped(vectors: Points, most: float) -> Points:
    return np.asarray(vectors * (most / np.maximum(np.abs(vectors), most)))
