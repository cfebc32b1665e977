"""A long course that jumps from step to step is drawn as a moving mean, or it would be a blur."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from socium.analysis.estimates import Estimate, Point

WINDOW, FEWEST_STEPS = 25, 200
P = TypeVar("P", bound=Point)


def is_jagged(course: Sequence[Point]) -> bool:
    """Whether a step says little of the next: their correlation is under a half."""
    values = np.array([point.value for point in course], float)
    return len(values) >= FEWEST_STEPS and bool(np.diff(values).var() > values.var())


def smoothed(course: Sequence[P]) -> list[P]:
    """Over earlier steps alone, so that no effect shows before its cause.

    The mean of some intervals is at least as wide as the interval of their mean.
    """

    centres = np.array([point.value for point in course], float)

    def means(side: str) -> list[float | None]:
        values = np.array([getattr(point, side) for point in course], float)
        if not np.isnan(values).all():  # Replicates that agree at one step leave it no interval.
            values = np.where(np.isnan(values), centres, values)
        sums = np.convolve(values, np.ones(WINDOW))[: len(values)]
        found = sums / np.arange(1, len(values) + 1).clip(max=WINDOW)
        return [None if np.isnan(own) else own for own in found.tolist()]

    sides = {side: means(side) for side in Estimate.model_fields}
    return [
        point.model_copy(update={side: own[n] for side, own in sides.items()})
        for n, point in enumerate(course)
    ]
