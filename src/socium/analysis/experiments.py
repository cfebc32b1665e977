"""The effects of what a survey assigned at random: its factors, and its vignettes' attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from socium.analysis.estimates import Point, measured, people_with, share_of_people
from socium.analysis.samples import shared_variance
from socium.engine.behavior import Trace
from socium.engine.run import Run
from socium.engine.state import Mask
from socium.scenarios.survey.designs import Design, designs
from socium.scenarios.survey.scenario import Survey
from socium.stats.intervals import Floats, paired_gaps, weighted_mean
from socium.tables.columns import Codes


class Contrast(Point):
    """One level (b) minus its factor's first (a), averaged over all other factors."""

    label: str
    factor: str
    level: str
    against: str
    a: float
    b: float
    units: int = Field(0, exclude=True)
    """How many people its interval rests on."""


@dataclass(frozen=True)
class _Look:
    """One value for each agent: of one replicate, task and profile."""

    values: Floats
    levels: Codes
    trace: Trace | None

    def at(self, level: int) -> Floats:
        return np.where(self.levels == level, self.values, np.nan)


def contrasts(run: Run) -> list[Contrast]:
    """At the last step. For a conjoint, these are average marginal component effects."""
    step = run.simulation.steps - 1
    if not isinstance(survey := run.simulation.scenario_at(step), Survey):
        return []
    if not (planned := list(designs(survey.params))):
        return []
    stored = [run.after(r, step) for r in range(run.simulation.replicates)]
    traces = [run.panel.traces(r, step) for r in range(run.simulation.replicates)]
    found = list[Contrast]()
    for design in planned:
        looks = [
            _Look(np.asarray(work(actions), float), state[column], traced.get(item))
            for (state, actions), traced in zip(stored, traces, strict=True)
            for item, column, work in design.looks
        ]
        found += _of_design(run, step, design, looks)
    return found


def _of_design(run: Run, step: int, design: Design, looks: Sequence[_Look]) -> Iterator[Contrast]:
    roster, measure = run.simulation.roster, design.measure

    def side(level: int) -> tuple[Floats, Floats, Codes, float]:
        own = [look.at(level) for look in looks]
        sampled = [look.trace for look in looks if look.trace and look.trace.situations[0].samples]
        noise = shared_variance(own, roster.weights, sampled * (len(sampled) == len(looks)))
        return *measured(roster, own), noise

    def seen_by(level: int) -> Mask:
        return np.asarray(np.any([~np.isnan(look.at(level)) for look in looks], axis=0))

    shown = roster.shown({level: seen_by(level) for level in range(len(design.levels))})
    first, weights, people, first_noise = side(0)
    if 0 not in shown or (a := weighted_mean(first, weights)) is None:
        return
    for level, name in enumerate(design.levels[1:], start=1):
        values, _, _, noise = side(level)
        if level in shown and (b := weighted_mean(values, weights)) is not None:
            gaps, lowest = paired_gaps(first, values, weights), -1 if measure.share else None
            yield Contrast(
                **share_of_people(
                    gaps, weights, people, lowest, shared=first_noise + noise
                )._asdict(),
                measure=measure.name,
                step=step,
                share=measure.share,
                label=measure.label,
                factor=design.factor,
                level=name,
                against=design.levels[0],
                a=a,
                b=b,
                units=people_with(gaps, people),
            )
