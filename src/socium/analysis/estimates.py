"""A run's measures at each step, with intervals that say what they cover."""

from collections.abc import Iterator, Sequence

import numpy as np

from socium.analysis.samples import sampled_traces, shared_variance
from socium.analysis.withholding import stored_metrics, stored_series, withheld
from socium.engine.measures import Measure, endpoints
from socium.engine.run import Run
from socium.population.roster import Roster
from socium.schema import Record
from socium.stats.intervals import (
    Floats,
    Mean,
    clustered_mean,
    distinct,
    is_yes_or_no,
    replicate_mean,
    share_of_runs,
    weighted_mean,
    without_gaps,
)
from socium.tables.columns import Codes

FEWEST_PEOPLE = 30
ROUNDING = 1e-12
"""Sums that are equal on paper may differ by this much of their size."""


class Estimate(Record):
    """A value with its 95% interval. None stands for what cannot be computed."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, mean: Mean) -> "Estimate":
        return cls(**mean._asdict())


class Point(Estimate):
    measure: str
    step: int
    share: bool = True
    """Whether it is a share from 0 to 1, or else a mean in the measure's own unit."""


class Trajectories(Record):
    points: list[Point]
    endpoints: list[Point]
    """The figures that sum up a whole run, such as a peak."""
    interval: str


def interval_in_words(interacting: bool, replicates: int) -> str:
    if not interacting:
        return (
            "95% intervals count each respondent once, however many agents they stand behind, and "
            f"need {FEWEST_PEOPLE} respondents. They cover who was surveyed, random draws and "
            "sampled replies, and say nothing of whether the model answers as people do."
        )
    if replicates < 2:
        return (
            "There is no interval: agents interact, so a run is a single observation. "
            "Set run.replicates to 2 or more in the control, and make any branch again from that."
        )
    return (
        f"95% intervals are over {replicates} replicates. They cover the simulation's own noise, "
        "and are not uncertainty about real people."
    )


def outcomes(run: Run, replicates: int, step: int) -> dict[str, list[Floats]]:
    """Where agents do not interact: for each measure, each replicate's value for each agent."""
    scenario = run.simulation.scenario_at(step)
    found: dict[str, list[Floats]] = {}
    for state, actions in (run.after(r, step) for r in range(replicates)):
        hidden = withheld(scenario, state, actions)
        for name, values in scenario.outcomes(state, actions).items():
            own = np.full(len(state), np.nan) if name in hidden else np.asarray(values, float)
            found.setdefault(name, []).append(own)
    return found


def endpoint_values(run: Run) -> dict[str, Floats]:
    """For each endpoint, each replicate's value."""
    simulation = run.simulation
    ends = endpoints(simulation.scenario_at(0).measures())
    series = (stored_series(run, r, simulation.steps) for r in range(simulation.replicates))
    found = np.array([[end.of(steps) for end in ends] for steps in series])
    return {end.name: values for end, values in zip(ends, found.T, strict=True)}


def over_replicates(values: Floats, exact: bool = False) -> Mean:
    """Equal values give no hint of how far off the next might be, unless they had to be equal."""
    mean, known = replicate_mean(values), values[~np.isnan(values)]
    differ = len(known) and np.ptp(known) > ROUNDING * max(1, np.abs(known).max())
    return mean if exact or differ else Mean(mean.value)


def _level(values: Floats, share: bool) -> Mean:
    return share_of_runs(values) if share and is_yes_or_no(values) else over_replicates(values)


def share_of_people(
    values: Floats,
    weights: Floats,
    people: Codes,
    lowest: float | None = 0,
    exact: bool = False,
    shared: float = 0,
    count: int | None = None,
) -> Mean:
    """Over source people: a share, with `lowest` -1 a difference of shares, or with None any mean.

    `exact` says that the values could not have come out otherwise. `count` is how many people
    have one, if known.
    """
    values, weights, people = without_gaps(values, weights, people)
    if exact or not len(values):
        return Mean(*[weighted_mean(values, weights)] * 3)
    count = count or distinct(people)
    mean = clustered_mean(values, weights, people, shared, count)
    if mean.low is None or mean.high is None or count < FEWEST_PEOPLE:
        return Mean(mean.value)
    if lowest is None:  # Equal numbers give no hint of how far off another might be.
        return mean if mean.low < mean.high else Mean(mean.value)
    # If all n people agree, up to about 3 in n of others still might not (the rule of three).
    slack = 3 / count if values.min() == values.max() else 0
    return Mean(mean.value, max(mean.low - slack, lowest), min(mean.high + slack, 1))


def measured(roster: Roster, by_replicate: Sequence[Floats]) -> tuple[Floats, Floats, Codes]:
    """All replicates' values, each with its agent's weight and source person."""
    if (copies := len(by_replicate)) == 1:
        return by_replicate[0], roster.weights, roster.people
    return (
        np.concatenate(by_replicate),
        np.tile(roster.weights, copies),
        np.tile(roster.people, copies),
    )


def people_with(values: Floats, people: Codes) -> int:
    """How many source people have a value."""
    return distinct(without_gaps(values, people)[1])


def trajectories(run: Run) -> Trajectories:
    """The unit of evidence is the replicate if agents interact, and else the source person."""
    simulation, scenario = run.simulation, run.simulation.scenario_at(0)
    last, measures = simulation.steps - 1, scenario.measures()
    if scenario.interacting:
        points, values = list(_over_replicates(run, measures)), endpoint_values(run)
        ends = [
            _point(e.name, last, e.share, _level(values[e.name], e.share))
            for e in endpoints(measures)
        ]
    else:
        points = list(_over_people(run, measures))
        ends = [point for point in points if point.step == last]
    interval = interval_in_words(scenario.interacting, simulation.replicates)
    return Trajectories(points=points, endpoints=ends, interval=interval)


def _over_replicates(run: Run, measures: Sequence[Measure]) -> Iterator[Point]:
    for step in range(run.simulation.steps):
        found = [stored_metrics(run, r, step) for r in range(run.simulation.replicates)]
        for measure in measures:
            values = np.array([metrics[measure.name] for metrics in found], float)
            yield _point(measure.name, step, measure.share, _level(values, measure.share))


def _over_people(run: Run, measures: Sequence[Measure]) -> Iterator[Point]:
    roster, replicates = run.simulation.roster, run.simulation.replicates
    for step in range(run.simulation.steps):
        sampled, found = sampled_traces(run, replicates, step), outcomes(run, replicates, step)
        for measure in measures:
            values, lowest = found[measure.name], 0 if measure.share else None
            shared = shared_variance(values, roster.weights, sampled.get(measure.name, []))
            mean = share_of_people(*measured(roster, values), lowest, shared=shared)
            yield _point(measure.name, step, measure.share, mean)


def _point(name: str, step: int, share: bool, mean: Mean) -> Point:
    return Point(measure=name, step=step, share=share, **mean._asdict())
