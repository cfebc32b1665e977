"""A run's measures at each step, with intervals that say what they cover."""

from collections.abc import Sequence

import numpy as np

from socium.engine.run import Run
from socium.schema import Record
from socium.stats.intervals import Floats, Mean, clustered_mean, replicate_mean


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


class Trajectories(Record):
    points: list[Point]
    interval: str


def interval_in_words(run: Run, replicates: int) -> str:
    if not run.simulation.scenario.interacting:
        return (
            "95% intervals treat all the clones of one respondent as one person. They cover who "
            "was surveyed and the agents' random draws, and say nothing of whether the model "
            "answers as people do."
        )
    if replicates < 2:
        return (
            "There is no interval: agents interact, so a run is a single observation. "
            "Set run.replicates to 2 or more."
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


def replicate_means(run: Run, by_replicate: Sequence[Floats]) -> Floats:
    weights, means = run.simulation.roster.weights, []
    for values in by_replicate:
        known = ~np.isnan(values)
        means.append(np.average(values[known], weights=weights[known]) if known.any() else np.nan)
    return np.array(means)


def population_mean(run: Run, by_replicate: Sequence[Floats]) -> Mean:
    """The unit of evidence is the replicate if agents interact, and else the source person."""
    if run.simulation.scenario.interacting:
        return replicate_mean(replicate_means(run, by_replicate))
    roster, copies = run.simulation.roster, len(by_replicate)
    weights, people = np.tile(roster.weights, copies), np.tile(roster.people, copies)
    return clustered_mean(np.concatenate(by_replicate), weights, people)


def trajectories(run: Run) -> Trajectories:
    replicates = run.simulation.replicates
    points = [
        Point(measure=name, step=step, **population_mean(run, values)._asdict())
        for step in range(run.simulation.steps)
        for name, values in outcomes(run, replicates, step).items()
    ]
    return Trajectories(points=points, interval=interval_in_words(run, replicates))
