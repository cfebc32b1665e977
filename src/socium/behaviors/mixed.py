"""Several behaviours in one population."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from socium.behaviors.kinds import MixSpec
from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import SETUP, Draws
from socium.engine.groups import matching
from socium.engine.scenario import Scenario
from socium.engine.simulation import Simulation
from socium.errors import SociumError
from socium.tables.columns import Codes


class MixedBehavior(Behavior):
    def __init__(self, spec: MixSpec, simulation: Simulation, parts: Sequence[Behavior]) -> None:
        self.history = max(part.history for part in parts)
        self._parts, self._members = parts, lru_cache(1)(partial(members, spec, simulation))

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        part_of = self._members(draws.replicate)[seen.ids % scenario.size]
        made = [
            (own, part.decide(scenario, seen.among(own), draws.among(seen.ids[own])))
            for index, part in enumerate(self._parts)
            if (own := part_of == index).any()
        ]
        return Decisions.joined(scenario.items(), len(seen.ids), made)


def members(spec: MixSpec, simulation: Simulation, replicate: int) -> Codes:
    """Each founder's part, by id. One queue serves every share, so a larger only adds agents."""
    state, scenario = simulation.setup(replicate), simulation.scenario_at(SETUP)
    queue = np.argsort(Draws(simulation.seed, replicate, SETUP).uniform("mix", state.ids))
    part_of = np.full(len(state), rest := len(spec.parts))
    for index, part in enumerate(spec.parts):
        eligible = state.ids[queue][matching(scenario, state, part.where)[queue]]
        free, wanted = eligible[part_of[eligible] == rest], round(part.share * len(eligible))
        if part.share < 1 and wanted > len(free) + index:  # Each earlier share may round up.
            raise SociumError(
                f"behavior.parts.{index} wants {wanted:,} agents, and earlier parts leave only "
                f"{len(free):,} of those who match. Lower a share."
            )
        part_of[free[:wanted]] = index
    return part_of
