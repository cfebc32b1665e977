"""Each group's measures in two runs of interacting agents, step by step."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from socium.analysis import withholding
from socium.analysis.members import differ
from socium.analysis.subgroups import EVERYONE, Member, Subgroups
from socium.engine.glances import Glance, glance
from socium.engine.measures import Metrics
from socium.engine.scenario import Scenario
from socium.engine.state import Selection, subgroup
from socium.tables.columns import Codes

THREADED_FROM, MOST_THREADS = 100_000, 4
ByGroup = dict[str, tuple[Metrics, ...]]


def measured(
    subgroups: Subgroups, replicate: int, steps: range, differing: set[str]
) -> list[ByGroup]:
    """For a run's last `steps`. It reads no rows unless there are subgroups.

    It adds to `differing` the groups in which some agent fares differently, even before those.
    """
    runs, members = (subgroups.a, subgroups.b), subgroups.of(replicate)
    groups = _Groups(members)

    def compare(step: int, arms: list[Glance]) -> None:
        if len({run.panel.record(replicate, step).digest for run in runs}) == 1:
            return
        differing.add(EVERYONE)
        if alike := {group: own for group, own in members.items() if group not in differing}:
            differing.update(unlike(alike, *arms or (glance(r, replicate, step) for r in runs)))

    def at(step: int) -> ByGroup:
        apart = runs[: 1 if subgroups.share_files(step) else 2] if members else ()
        compare(step, arms := [glance(run, replicate, step) for run in apart])
        # Each arm's columns are let go once it is measured.
        sides = [groups.measure(r.simulation.scenario_at(step), arms.pop(0)) for r in apart]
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


def unlike(members: dict[str, Member], a: Glance, b: Glance) -> set[str]:
    """The groups in which some agent fares differently. It stops reading once that is all."""
    (first, second), columns = (a[0], b[0]), ((a[0].agents, b[0].agents), (a[1], b[1]))
    if any(x.keys() != y.keys() for x, y in columns):
        return set(members)
    if not np.array_equal(first.ids, second.ids):  # Some came or went, so rows do not line up.
        some = {
            g: [subgroup(*arm, own(arm[0].ids)) for arm in (a, b)] for g, own in members.items()
        }
        return {
            group
            for group, (x, y) in some.items()
            if not np.array_equal(x[0].ids, y[0].ids) or unlike({group: members[group]}, x, y)
        }
    found = set[str]()
    for changed in (differ(x[name], y[name]) for x, y in columns for name in x):
        ids = first.ids[changed]
        found |= {g for g, member in members.items() if g not in found and member(ids).any()}
        if len(found) == len(members):
            break
    return found


class _Groups:
    """Where each one's agents are. That is found again only if agents have come or gone."""

    def __init__(self, members: dict[str, Member]) -> None:
        self._members = members
        self._latest: tuple[Codes, dict[str, Selection]] | None = None

    def measure(self, scenario: Scenario[Any], arm: Glance) -> dict[str, Metrics]:
        ids, latest = arm[0].ids, self._latest
        if not (latest and np.array_equal(latest[0], ids)):
            found = {group: Selection(ids, member(ids)) for group, member in self._members.items()}
            latest = self._latest = ids, found
        return {g: withholding.measure(scenario, *own.of(*arm)) for g, own in latest[1].items()}
