"""Runs that are kept only in memory, at other values of a version's parameters."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from socium.analysis.withholding import withheld
from socium.engine.measures import Metrics
from socium.engine.step import Course, Step
from socium.errors import SociumError
from socium.stats.keyed import Floats
from socium.study_state import restrictions
from socium.study_state.deciders import behavior_of
from socium.study_state.fits import short
from socium.study_state.pages import duration
from socium.study_state.ranges import Range
from socium.study_state.spec import with_changes
from socium.study_state.versions import Version

Progress = Callable[[str], None]


@dataclass
class Trials:
    version: Version
    ranges: list[Range]
    say: Progress
    runs: int = 0
    failures: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.version.check_whole()
        restrictions.vet(self.version)
        if self.version.llm:
            raise SociumError(
                "This takes hundreds of runs, and calls no language model. Use it on a version "
                "with behavior {kind: rule}, and then change the behaviour back. To vary a "
                "parameter under the model itself, use a sweep, which has its cost approved."
            )

    def values(self, point: Floats) -> dict[str, int | float]:
        return {
            r.path: r.value(place) for r, place in zip(self.ranges, point.tolist(), strict=True)
        }

    def snap(self, point: Floats) -> Floats:
        return np.array([r.place(r.value(p)) for r, p in zip(self.ranges, point, strict=True)])

    def at(self, point: Floats) -> Version:
        return self.version.variant(with_changes(self.version.spec, self.values(point)))

    def in_words(self, point: Floats) -> str:
        return ", ".join(f"{short(path)} {value:g}" for path, value in self.values(point).items())

    def courses(
        self, version: Version, replicates: Sequence[int], steps: int
    ) -> list[list[Metrics]]:
        """A replicate has the same draws whatever the parameters are."""
        simulation, behavior, found = version.run.simulation, behavior_of(version, None), []
        for replicate in replicates:
            course = Course.begin(simulation, replicate)
            found.append([_shown(course.advance(behavior)) for _ in range(steps)])
            self.runs += 1
            self.say(f"{self.runs:,} runs so far")
        return found

    def check_time(
        self, runs: int, steps: int, minutes: float, or_else: str = "raise `minutes`"
    ) -> None:
        """From the first few steps of one run."""
        timed, started = min(steps, 10), time.perf_counter()
        self.courses(self.version, [0], timed)
        if (seconds := (time.perf_counter() - started) * steps / timed * runs) > 60 * minutes:
            raise SociumError(
                f"That is about {runs:,} runs, which would take about {duration(seconds)}, and the "
                f"limit is {minutes:g} minutes. Use fewer agents, replicates or parameters, or "
                f"{or_else}."
            )


def _shown(step: Step) -> Metrics:
    return step.metrics | dict.fromkeys(withheld(step.scenario, step.state, step.last.actions))
