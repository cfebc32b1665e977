"""The one step function, which serves live runs, rehearsals, branches, resumes and replay."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from socium.engine.behavior import Behavior, Decisions, Observation, Round
from socium.engine.draws import Draws
from socium.engine.groups import state_columns
from socium.engine.interventions import audience, in_order
from socium.engine.measures import Metrics
from socium.engine.messages import Message
from socium.engine.scenario import Scenario, View
from socium.engine.simulation import Simulation
from socium.engine.state import ALIVE, Mask, State, followed_by
from socium.errors import SociumError
from socium.schema import parse
from socium.tables.columns import Codes

Watch = Callable[[Round, State, Decisions], None]
"""Hears of each round: those who acted, the state that followed, and everyone's actions."""


class Sight(NamedTuple):
    """A round before anyone has decided."""

    scenario: Scenario[Any]
    seen: Observation
    """By those who act."""
    acting: Mask | None
    draws: Draws


@dataclass(frozen=True)
class Step:
    """Decisions, and the state that they led to."""

    replicate: int
    number: int
    scenario: Scenario[Any]
    state: State
    rounds: list[tuple[Codes, Decisions]]
    """For each round, the agents who acted and what they did."""
    last: Decisions
    """Of the last round, for every agent."""
    metrics: Metrics
    start: State | None = None
    """For the first step, the state as it was set up."""

    @property
    def rows(self) -> pa.Table:
        own = state_columns(self.scenario, self.state) | self.last.columns(self.scenario.items())
        return pa.table({"agent_id": self.state.ids, **own})

    @property
    def asked_model(self) -> bool:
        return any(decisions.traces for _, decisions in self.rounds)

    def digest(self) -> str:
        """A hash of values, not of files, so that it does not depend on how they are stored."""
        hashed, state = hashlib.sha256(), self.state
        actions = (decisions.actions for _, decisions in self.rounds)
        for part in ({"ids": state.ids}, state.agents, state.world, *actions):
            for name, values in sorted(part.items()):
                hashed.update(f"{name} {values.dtype.str} {values.shape}".encode())
                if values.dtype == object:
                    hashed.update(json.dumps(values.tolist()).encode())
                else:
                    hashed.update(np.ascontiguousarray(values).view(np.uint8).data)
        return hashed.hexdigest()


@dataclass
class Course:
    """One replicate as it goes along. All that it holds can be rebuilt from the panel."""

    simulation: Simulation
    replicate: int
    state: State
    number: int = 0
    """Of the next step."""
    audiences: dict[int, Codes] = field(default_factory=dict)
    """For each selective intervention that has begun, by its place in the schedule."""
    memory: list[Round] = field(default_factory=list)

    @classmethod
    def begin(cls, simulation: Simulation, replicate: int) -> "Course":
        return cls(simulation, replicate, simulation.setup(replicate))

    def advance(self, behavior: Behavior, watch: Watch | None = None) -> Step:
        number, scenario, rounds = self.number, self.simulation.scenario_at(self.number), []
        start = None if number else self.state
        self.memory = [past for past in self.memory if past.draws.step >= number - behavior.history]
        for sight in self._sights(scenario):
            played, everyone = self._play(sight, behavior)
            rounds.append((played.seen.ids, played.decisions))
            self.memory += [played] * bool(behavior.history)
            if watch:
                watch(played, self.state, everyone)
        self.number += 1
        metrics = scenario.metrics(self.state, everyone.actions)
        return Step(self.replicate, number, scenario, self.state, rounds, everyone, metrics, start)

    def look(self, behavior: Behavior) -> Iterator[Sight]:
        """The next step's rounds. The last is not played, so the course cannot go on afterwards."""
        scenario = self.simulation.scenario_at(self.number)
        for sight in self._sights(scenario):
            yield sight
            if sight.draws.round < scenario.rounds() - 1:
                self._play(sight, behavior)

    def _sights(self, scenario: Scenario[Any]) -> Iterator[Sight]:
        """Each round is seen from the state that playing the one before has left."""
        now = Draws(self.simulation.seed, self.replicate, self.number)
        self.state = self.state.survivors()
        scenario._messages = messages = self._intervene(scenario, now)
        briefing = scenario._for_agents(scenario._briefing)
        for index in range(scenario.rounds()):
            before, draws = self.state, replace(now, round=index, ids=self.state.ids)
            acting = _mask(scenario.acting(before, draws), len(before))
            if (alive := before.agents.get(ALIVE)) is not None:
                acting = alive if acting is None else alive & acting
            told = cache(partial(scenario.tell, before, draws))
            view = _view(scenario.observe(before, draws), len(before))
            seen = Observation(before.ids, view, briefing, [*messages], told)
            yield Sight(scenario, seen if acting is None else seen.among(acting), acting, draws)

    def _intervene(self, scenario: Scenario[Any], now: Draws) -> list[Message]:
        """Carries out operations, and gives every message sent so far."""
        schedule, messages = self.simulation.interventions, list[Message]()
        begun = [(index, change) for index, change in in_order(schedule) if change.at <= now.step]
        for index, change in begun:
            if change.is_selective and change.at == now.step:
                self.audiences[index] = audience(schedule, index, scenario, self.state, now)
        # Each operation draws under a round of its own, below those in which agents act.
        rounds = {index: -n for n, index in enumerate((i for i, c in begun if c.do), start=1)}
        for index, change in begun:
            to, age = self.audiences.get(index), max(0, now.step - change.last_fired)
            if change.do and not age:
                ids = self.state.ids
                chosen = np.ones(len(ids), bool) if to is None else np.isin(ids, to)
                args = parse(scenario.operations()[change.do], change.args, "args")
                done = getattr(scenario, change.do)(
                    self.state, chosen, replace(now, round=rounds[index], ids=ids), **dict(args)
                )
                self.state = followed_by(self.state, done, change.do)
            for text, private in ((change.broadcast, False), (change.message, True)):
                messages += [Message(text, to, private, age)] if text else []
        return messages

    def _play(self, sight: Sight, behavior: Behavior) -> tuple[Round, Decisions]:
        scenario, seen, acting, draws = sight
        before, items = self.state, scenario.items()
        theirs = draws.among(seen.ids)
        if len(seen.ids):
            decided = behavior.decide(scenario, replace(seen, memory=tuple(self.memory)), theirs)
            decided = replace(decided, actions=scenario._admitted(decided.actions, theirs))
        else:
            decided = Decisions.joined(items, 0, [])
        everyone = decided
        if acting is not None:
            everyone = Decisions.joined(items, len(before), [(acting, decided)])
        self.state = followed_by(before, scenario.apply(before, everyone.actions, draws), "apply")
        if len(self.state) > len(before):
            everyone = Decisions.joined(items, len(self.state), [(slice(len(before)), everyone)])
        return Round(scenario, seen, decided, theirs), everyone


def _mask(acting: Any, agents: int) -> Mask | None:
    if acting is None:
        return None
    if (mask := np.asarray(acting)).dtype != bool or mask.shape != (agents,):
        raise SociumError("The scenario's acting must give a truth value for each agent, or None.")
    return mask


def _view(seen: Any, agents: int) -> View:
    if not isinstance(seen, dict):
        raise SociumError(f"The scenario's observe gave {type(seen).__name__}. Return a dict.")
    for name, values in seen.items():
        if np.ndim(values) and not (isinstance(values, np.ndarray) and values.shape == (agents,)):
            raise SociumError(
                f"The scenario's observe gave {name!r} of shape {np.shape(values)}. Give an array "
                f"with one value for each of the {agents:,} agents, or a single value for all."
            )
    return seen
