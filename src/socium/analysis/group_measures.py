"""Each group's measures in two runs of interacting agents, step by step."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from socium.analysis import withholding
from socium.analysis.subgroups import EVERYONE, Member, Subgroups
from socium.engine.glances import Glances
from socium.engine.items import Actions
from socium.engine.measures import Metrics
from socium.engine.state import State, subgroup

THREADED_FROM, MOST_THREADS = 100_000, 4
ByGroup = dict[str, tuple[Metrics, ...]]


def measured(
    subgroups: Subgroups, replicate: int, steps: range, differing: set[str]
) -> list[ByGroup]:
    """For `steps`, which go on to the end. It adds to `differing` the groups in which some agent
    fares differently at any step, which may be an earlier one.

    It holds a few steps' rows at a time, and reads none unless there are subgroups.
    """
    runs, members = (subgroups.a, subgroups.b), subgroups.of(replicate)

    def compare(step: int, arms: list[Glances]) -> None:
        if len({run.panel.record(replicate, step).digest for run in runs}) == 1:
            return
        differing.add(EVERYONE)
        if alike := [group for group in members if group not in differing]:
            looks = [arm.look() for arm in arms or (Glances(run, replicate, step) for run in runs)]
            for group in alike:
                if not fare_alike(*(subgroup(s, a, members[group](s.ids)) for s, a in looks)):
                    differing.add(group)

    def at(step: int) -> ByGroup:
        apart = runs[: 1 if subgroups.share_files(step) else 2] if members else ()
        compare(step, arms := [Glances(run, replicate, step) for run in apart])
        sides = [_of_groups(arm, members) for arm in arms]
        everyone = tuple(withholding.stored_metrics(run, replicate, step) for run in runs)
        return {EVERYONE: everyone} | {own: (sides[0][own], sides[-1][own]) for own in members}

    is_large = members and len(subgroups.b.simulation.roster) >= THREADED_FROM
    if is_large and steps[1:] and not any(run.own_code for run in runs):
        # Hashing, decoding and arithmetic all free the interpreter.
        with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads:
            found = [*threads.map(at, steps)]
    else:
        found = [*map(at, steps)]
    for step in reversed(range(steps.start)):
        compare(step, [])
    return found


def _of_groups(arm: Glances, members: dict[str, Member]) -> dict[str, Metrics]:
    state, actions = arm.look()
    return {
        group: withholding.measure(arm.scenario, *subgroup(state, actions, member(state.ids)))
        for group, member in members.items()
    }


def fare_alike(a: tuple[State, Actions], b: tuple[State, Actions]) -> bool:
    """It reads no column after the first that differs."""
    pairs = ({"": a[0].ids}, {"": b[0].ids}), (a[0].agents, b[0].agents), (a[1], b[1])
    return all(x.keys() == y.keys() for x, y in pairs) and all(
        np.array_equal(x[name], y[name], equal_nan=x[name].dtype.kind == "f")
        for x, y in pairs
        for name in x
    )
