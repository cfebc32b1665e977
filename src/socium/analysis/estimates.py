"""A run's measures at each step, with intervals that say what they cover."""

from collections.abc import Sequence

import numpy as np

from socium.analysis.samples import sampled_traces, shared_variance
from socium.engine.run import Run
from socium.schema import Record
from socium.stats.intervals import Floats, Mean, clustered_mean, replicate_mean, weighted_mean
from socium.tables.columns import Codes

FEWEST_PEOPLE = 30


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
    interval: str


def interval_in_words(run: Run, replicates: int) -> str:
    if not run.simulation.scenario.interacting:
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
    """For each measure, each replicate's value for each agent."""
    scenario = run.simulation.scenario_at(step)
    found = [scenario.outcomes(run.panel.rows(r, step)) for r in range(replicates)]
    return {name: [values[name] for values in found] for name in found[0]}


def share_names(run: Run) -> set[str]:
    return {m.name for m in run.simulation.scenario_at(0).measures() if m.share}


def replicate_means(run: Run, by_replicate: Sequence[Floats]) -> Floats:
    weights = run.simulation.roster.weights
    return np.array([weighted_mean(values, weights) for values in by_replicate], float)


def share_of_people(
    values: Floats,
    weights: Floats,
    people: Codes,
    lowest: float | None = 0,
    exact: bool = False,
    shared: float = 0,
) -> Mean:
    """Over source people: a share, with `lowest` -1 a difference of shares, or with None any mean.

    `exact` says that the values could not have come out otherwise.
    """
    mean = clustered_mean(values, weights, people, shared)
    count = np.count_nonzero(np.bincount(people[~np.isnan(values)]))
    if mean.value is None or exact:
        return Mean(mean.value, mean.value, mean.value)
    if mean.low is None or mean.high is None or count < FEWEST_PEOPLE:
        return Mean(mean.value)
    if lowest is None:  # Equal numbers give no hint of how far off another might be.
        return mean if mean.low < mean.high else Mean(mean.value)
    # If all n people agree, up to about 3 in n of others still might not (the rule of three).
    slack = 3 / count if np.nanmin(values) == np.nanmax(values) else 0
    return Mean(mean.value, max(mean.low - slack, lowest), min(mean.high + slack, 1))


def population_mean(
    run: Run,
    by_replicate: Sequence[Floats],
    lowest: float | None = 0,
    exact: bool = False,
    shared: float = 0,
) -> Mean:
    """The unit of evidence is the replicate if agents interact, and else the source person."""
    if run.simulation.scenario.interacting:
        return replicate_mean(replicate_means(run, by_replicate))
    roster, copies = run.simulation.roster, len(by_replicate)
    weights, people = np.tile(roster.weights, copies), np.tile(roster.people, copies)
    return share_of_people(np.concatenate(by_replicate), weights, people, lowest, exact, shared)


def trajectories(run: Run) -> Trajectories:
    replicates, shares = run.simulation.replicates, share_names(run)
    points = []
    for step in range(run.simulation.steps):
        sampled = sampled_traces(run, replicates, step)
        for name, values in outcomes(run, replicates, step).items():
            shared = shared_variance(values, run.simulation.roster.weights, sampled.get(name, []))
            mean = population_mean(run, values, 0 if name in shares else None, shared=shared)
            points.append(Point(measure=name, step=step, share=name in shares, **mean._asdict()))
    return Trajectories(points=points, interval=interval_in_words(run, replicates))
