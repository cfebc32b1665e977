"""What differs between two runs, paired agent by agent wherever they share their agents."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from socium.analysis.estimates import (
    Point,
    interval_in_words,
    outcomes,
    population_mean,
    replicate_means,
    share_names,
)
from socium.analysis.samples import difference_variance, sampled_traces
from socium.engine.interventions import audience
from socium.engine.run import Run
from socium.engine.step import Simulation
from socium.errors import SociumError
from socium.schema import Record
from socium.stats.intervals import Floats, Mean, paired_gaps, replicate_mean

EVERYONE, REACHED, NOT_REACHED = "everyone", "reached", "not reached"
Masks = list[NDArray[np.bool_]]


class Effect(Point):
    """The second run's mean, `b`, minus the first's, `a`."""

    group: str
    a: float | None
    b: float | None


class Group(Record):
    name: str
    agents: int
    """In the first replicate."""
    identical: bool
    """Whether each of these agents has the same outcomes in both runs at every step."""


class Effects(Record):
    effects: list[Effect]
    groups: list[Group]
    interval: str


def paired_effects(a: Run, b: Run, related: bool) -> Effects:
    """`related` runs are branches of one, so only their interventions can set them apart."""
    first_difference = min(
        (own.interventions[i].at for own, i in _unshared(a, b)), default=math.inf
    )
    replicates = min(a.simulation.replicates, b.simulation.replicates)
    paired = a.simulation.roster.table.equals(b.simulation.roster.table)
    groups = _groups(a, b, replicates) if paired else {}
    identical = dict.fromkeys([EVERYONE, *groups], paired)
    effects, shares = [], share_names(b)
    for step in range(min(a.simulation.steps, b.simulation.steps)):
        first, second = outcomes(a, replicates, step), outcomes(b, replicates, step)
        if not (shared := [name for name in first if name in second]):
            raise SociumError("These versions have no measure in common, so nothing to compare.")
        sampled = sampled_traces(a, replicates, step), sampled_traces(b, replicates, step)
        for name in shared:
            for group in identical:
                x, y = (_within(side[name], groups.get(group)) for side in (first, second))
                identical[group] &= paired and np.array_equal(x, y, equal_nan=True)
                exact = related and (step < first_difference or group == NOT_REACHED)
                weights = a.simulation.roster.weights
                noise = difference_variance(name, weights, (x, y), sampled) if paired else 0
                effects.append(
                    Effect(
                        measure=name,
                        step=step,
                        share=name in shares,
                        group=group,
                        a=replicate_mean(replicate_means(a, x)).value,
                        b=replicate_mean(replicate_means(b, y)).value,
                        **_difference(a, b, x, y, paired, exact, name in shares, noise)._asdict(),
                    )
                )
    sizes = {name: int(masks[0].sum()) for name, masks in groups.items()}
    interval = interval_in_words(a, replicates)
    if not paired and not a.simulation.scenario.interacting:
        interval = "There is no interval: the versions have different agents, who cannot be paired."
    return Effects(
        effects=effects,
        groups=[
            Group(name=name, agents=sizes.get(name, len(b.simulation.roster)), identical=same)
            for name, same in identical.items()
        ],
        interval=interval,
    )


def _difference(
    a: Run,
    b: Run,
    x: list[Floats],
    y: list[Floats],
    paired: bool,
    exact: bool,
    share: bool,
    noise: float,
) -> Mean:
    if paired and not a.simulation.scenario.interacting:
        weights = a.simulation.roster.weights
        gaps = [paired_gaps(before, after, weights) for before, after in zip(x, y, strict=True)]
        exact = exact and not np.nansum(np.abs(gaps))
        return population_mean(a, gaps, -1 if share else None, exact, noise)
    mean = replicate_mean(replicate_means(b, y) - replicate_means(a, x))
    return mean if a.simulation.scenario.interacting else Mean(mean.value)


def _unshared(a: Run, b: Run) -> list[tuple[Simulation, int]]:
    """The interventions that only one of the runs has, by their place in its schedule."""
    return [
        (own, index)
        for own, other in ((a.simulation, b.simulation), (b.simulation, a.simulation))
        for index, change in enumerate(own.interventions)
        if change not in other.interventions[index : index + 1]
    ]


def _groups(a: Run, b: Run, replicates: int) -> dict[str, Masks]:
    """Who heard a broadcast that only one of the runs has, and who did not."""
    reached = [np.zeros(len(a.simulation.roster), bool) for _ in range(replicates)]
    for own, index in _unshared(a, b):
        if own.interventions[index].set:  # A setting touches everyone.
            return {}
        for replicate, mask in enumerate(reached):
            mask |= audience(own.interventions, index, own.roster, own.seed, replicate)
    if np.all(reached) or not np.any(reached):
        return {}
    return {REACHED: reached, NOT_REACHED: [~mask for mask in reached]}


def _within(by_replicate: Sequence[Floats], masks: Masks | None) -> list[Floats]:
    if masks is None:
        return list(by_replicate)
    return [np.where(mask, v, np.nan) for v, mask in zip(by_replicate, masks, strict=True)]
