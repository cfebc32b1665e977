"""The observed figures as one vector, split into those to fit and those to hold out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from socium.engine.measures import Endpoint, Metrics
from socium.errors import SociumError
from socium.stats.keyed import Floats
from socium.tables.columns import Codes
from socium.workflows.calibration.observed import Series

FEWEST_TO_SPLIT = 4


@dataclass(frozen=True)
class Aim:
    name: str
    value: float
    step: int | None = None
    end: Endpoint | None = None
    """For a target, which has no step."""
    error: float = 0

    def of(self, course: Sequence[Metrics]) -> float | None:
        return self.end.of(course) if self.end else course[self.step or 0][self.name]


@dataclass(frozen=True)
class Aims:
    fitted: list[Aim]
    held_out: list[Aim]

    @classmethod
    def split(cls, series: list[Series], targets: list[Aim], hold_out: int | None) -> "Aims":
        """`hold_out` counts observed steps from the end. By default it is a quarter of them."""
        steps = sorted({step for own in series for step in own.values})
        if hold_out is None:
            hold_out = len(steps) // FEWEST_TO_SPLIT
        if hold_out and hold_out >= len(steps):
            raise SociumError(
                f"hold_out counts observed steps, and there are {len(steps)}. Leave some to fit."
            )
        first = steps[-hold_out] if hold_out else np.inf
        every = [Aim(own.measure.name, v, n) for own in series for n, v in own.values.items()]
        return cls(
            [aim for aim in every if (aim.step or 0) < first] + targets,
            [aim for aim in every if (aim.step or 0) >= first],
        )

    @cached_property
    def series(self) -> Codes:
        """For each fitted figure, the number of its series. A target is one by itself."""
        keys = [f"{aim.name} {aim.step is None}" for aim in self.fitted]
        return np.unique(keys, return_inverse=True)[1]

    @cached_property
    def scale(self) -> Floats:
        """Each series counts alike, by its own spread, and so does each target, by its size."""
        found = np.ones(len(self.fitted))
        for own in (np.flatnonzero(self.series == number) for number in np.unique(self.series)):
            values = np.array([self.fitted[index].value for index in own])
            size = values.std() if np.ptp(values) else abs(values[0]) or 1
            found[own] = size * np.sqrt(len(own))
        return found

    def steps_needed(self, steps: int) -> int:
        return max(steps if aim.step is None else aim.step + 1 for aim in self.fitted)


def figures(aims: Sequence[Aim], courses: Sequence[Sequence[Metrics]]) -> Floats:
    """A row for each course, with NaN where a figure is undefined."""
    return np.array([[aim.of(course) for aim in aims] for course in courses], float)
