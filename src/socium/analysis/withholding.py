"""Leaving out the measures that rest on too few people of a restricted pool.

This is done as results are read. What is stored is whole, so a restriction can come after the run,
and can be lifted.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from socium.engine.items import Actions
from socium.engine.measures import Metrics
from socium.engine.run import Run
from socium.engine.scenario import Scenario
from socium.engine.state import Mask, State
from socium.errors import Withheld
from socium.population.roster import Roster
from socium.stats.intervals import Floats

K = TypeVar("K")


def withheld(scenario: Scenario[Any], state: State, actions: Actions) -> set[str]:
    """The names of such measures, among these agents."""
    roster = scenario.roster
    if not roster.min_cell:
        return set()
    if roster.count(state.ids) < roster.min_cell:
        return {measure.name for measure in scenario.measures()}

    def is_small(mask: Mask) -> bool:
        return 0 < roster.count(state.ids[mask]) < roster.min_cell

    return {
        name
        for name, values in scenario.outcomes(state, actions).items()
        if np.ndim(values) and is_small(~np.isnan(np.asarray(values, float)))
    } | {name for name, mask in scenario._picked(state) if is_small(mask)}


def measure(scenario: Scenario[Any], state: State, actions: Actions) -> Metrics:
    return scenario.metrics(state, actions) | dict.fromkeys(withheld(scenario, state, actions))


def stored_metrics(run: Run, replicate: int, step: int) -> Metrics:
    stored = run.panel.record(replicate, step).metrics
    if not run.simulation.roster.min_cell:
        return stored
    scenario = run.simulation.scenario_at(step)
    return stored | dict.fromkeys(withheld(scenario, *run.after(replicate, step)))


def stored_series(run: Run, replicate: int, steps: int) -> list[Metrics]:
    return [stored_metrics(run, replicate, step) for step in range(steps)]


def too_few(
    roster: Roster, by_replicate: Sequence[Floats], groups: Mapping[K, Sequence[Mask]]
) -> set[K]:
    """The groups in which some replicate has too few people with a value."""
    hidden = set[K]()
    for replicate, values in enumerate(by_replicate if roster.min_cell else ()):
        known = {name: masks[replicate] & ~np.isnan(values) for name, masks in groups.items()}
        shown = roster.shown(known)
        hidden |= {name for name, mask in known.items() if mask.any() and name not in shown}
    return hidden


def split_up(
    roster: Roster, by_replicate: Sequence[Floats], groups: Mapping[K, Sequence[Mask]]
) -> dict[K, list[Floats]]:
    """A measure's values within each group that can be shown, and NaN elsewhere."""
    hidden = too_few(roster, by_replicate, groups)
    return {
        name: [
            np.where(mask & (name not in hidden), values, np.nan)
            for mask, values in zip(masks, by_replicate, strict=True)
        ]
        for name, masks in groups.items()
    }


def no_group(roster: Roster, by: str) -> Withheld:
    return Withheld(
        f"The pool is restricted to groups of {roster.min_cell:,} people or more, and by {by} "
        "none can be shown. Use a field with fewer, larger levels."
    )
