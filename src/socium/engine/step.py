"""The one step function, which serves live runs, rehearsals, branches and resumes."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import SETUP, Draws
from socium.engine.interventions import Intervention, messages_by, settings_at
from socium.engine.items import parts
from socium.engine.scenario import Scenario, State
from socium.population.roster import Roster
from socium.schema import Section, parse
from socium.signals.bundle import Bundle
from socium.stats.intervals import weighted_mean


@dataclass(frozen=True)
class Simulation:
    """Everything that a run reads, apart from its behaviour."""

    scenario: type[Scenario[Any]]
    params: Section
    roster: Roster
    bundle: Bundle
    interventions: Sequence[Intervention]
    seed: int
    steps: int
    replicates: int

    def scenario_at(self, step: int) -> Scenario[Any]:
        return self.scenario(self.params_with(settings_at(self.interventions, step)), self.roster)

    def params_with(self, settings: dict[str, Any]) -> Section:
        if not settings:
            return self.params
        return parse(type(self.params), self.params.model_dump() | settings, "set")

    def setup(self, replicate: int) -> State:
        return self.scenario_at(SETUP).setup(Draws(self.seed, replicate, SETUP))


@dataclass(frozen=True)
class Step:
    """Decisions, and the state that they led to."""

    replicate: int
    number: int
    state: State
    decisions: Decisions
    rows: pa.Table
    metrics: dict[str, float | None]

    def digest(self) -> str:
        """A hash of values, not of files, so that it does not depend on how they are stored."""
        hashed = hashlib.sha256()
        for part in (self.state.agents, self.state.world, self.decisions.actions):
            for name, values in sorted(part.items()):
                hashed.update(f"{name} {values.dtype.str} {values.shape}".encode())
                is_text = values.dtype == object
                hashed.update(json.dumps(values.tolist()).encode() if is_text else values.tobytes())
        return hashed.hexdigest()


def take_steps(
    simulation: Simulation, behavior: Behavior, replicate: int, start: int, state: State
) -> Iterator[Step]:
    """The steps from `start` to the end, given the state just before `start`."""
    for number in range(start, simulation.steps):
        step = _take_step(simulation, behavior, Draws(simulation.seed, replicate, number), state)
        state = step.state
        yield step


def _take_step(simulation: Simulation, behavior: Behavior, draws: Draws, state: State) -> Step:
    roster, scenario = simulation.roster, simulation.scenario_at(draws.step)
    seen = Observation(
        view=scenario.observe(state),
        briefing=simulation.bundle.at(draws.step),
        messages=messages_by(simulation.interventions, roster, draws),
    )
    decisions = behavior.decide(scenario, seen, draws)
    state = scenario.apply(state, decisions.actions, draws)

    actions = {
        name: values
        for part in parts(*scenario.items())
        for name, values in part.columns(decisions.actions[part.name]).items()
    }
    source = decisions.sources(len(roster))
    rows = pa.table({"agent_id": roster.ids, **state.agents, **actions, "source": source})
    metrics = {
        name: weighted_mean(v, roster.weights) for name, v in scenario.outcomes(rows).items()
    }
    return Step(draws.replicate, draws.step, state, decisions, rows, metrics)
