"""One agent's life in a version: who they are, and what they saw, were asked and did."""

import threading
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.engine.items import Part, Several, parts, taken
from socium.engine.run import others_act
from socium.engine.step import Sight
from socium.errors import SociumError
from socium.home.folder import Home
from socium.population.fields import ID, WEIGHT
from socium.population.privacy import check_open
from socium.signals.bundle import Briefing
from socium.study_state.sights import files
from socium.study_state.sights.keeping import is_slow_to_replay
from socium.study_state.sights.words import Sighting, worded
from socium.study_state.tree import Node, Tree
from socium.tables.columns import as_text
from socium.workflows import tracing
from socium.workflows.dashboard.kept import Held

MOST_EXCHANGES, MOST_MESSAGES, STEPS_SHOWN = 6, 40, 10
MANY_AGENTS = 100_000
MOST_HELD = 4_000_000
"""Agents times rounds, of a step whose sights stay in memory."""
_replaying = threading.Lock()  # A large step takes gigabytes.
_latest = Held[list["Arm"]]()
Rounds = dict[int, pa.Table]
"""One agent's row in each."""


@dataclass(frozen=True)
class Persona:
    person: str | None
    weight: float
    synthetic: bool
    fields: dict[str, Any]
    told: list[str]
    """The fields that a model or a prior goes by."""


@dataclass(frozen=True)
class Turn:
    """A round in which the agent acted."""

    round: int
    known: Briefing
    seen: list[str]
    heard: list[str]
    did: list[tuple[str, str]]
    """Each question that it answered, with the answer."""


@dataclass(frozen=True)
class Moment:
    turns: list[Turn]
    decisions: list[tracing.Decision]
    notes: list[str]
    is_whole: bool = True
    """False if what it saw was not kept, and its step has still to be replayed."""


class Arm:
    """One replicate of a version. It holds the step last replayed, for the next agent."""

    def __init__(self, home: Home, ref: str, replicate: int) -> None:
        (self.node, self.version), self._replicate = Tree(home).open(ref), replicate
        check_open(self.version.min_cell, "one agent's life", "see the results")
        tracing.check_replicate(self.node.ref, self.version, replicate)
        self._is_large = self.version.panel.skims = self.version.whole_draw.size >= MANY_AGENTS
        self._sights: dict[int, list[Sight]] = {}
        self._last: dict[tuple[int, int], list[Sighting]] = {}

    def check_stored(self, step: int) -> None:
        tracing.check_step(self.node.ref, self.version, step, self._replicate)

    def persona(self, agent: int) -> Persona:
        """A newcomer has that of a founder."""
        (roster := self.version.roster).check_whole()
        row = roster.row(agent)
        fields = {name: row[name] for name in roster.fields}
        return Persona(row[ID], row[WEIGHT], row["synthetic"], fields, self.version.known_fields)

    def rows(self, agent: int, steps: range) -> dict[int, dict[str, Any]]:
        """Its state, actions and who decided, at each of these steps that is stored and has it."""
        stored = self.version.panel.stored_steps(self._replicate)
        return {
            step: {name: value for name, value in row.items() if name != "agent_id"}
            for step in range(steps.start, min(steps.stop, stored))
            for row in self.version.panel.rows(self._replicate, step, agent).to_pylist()
        }

    def moment(self, agent: int, step: int, waits: bool = True) -> Moment:
        """Unless it `waits`, it leaves out what would take a long replay."""
        if step >= self.version.panel.stored_steps(self._replicate):
            return Moment([], [], ["This step is not stored."])
        items = {own.name: own for own in self.version.run.simulation.scenario_at(step).items()}
        place = self._replicate, step, agent
        decisions = tracing.decisions_of(self.version, place, items, MOST_EXCHANGES)
        is_held = step in self._sights or (agent, step) in self._last
        try:
            rounds = self.version.panel.rounds(self._replicate, step, agent)
            if (found := self._kept(agent, step)) is None:
                is_slow = self._is_large and not is_held
                if is_slow and not waits and is_slow_to_replay(self.version):
                    return Moment([], decisions, [], is_whole=False)
                with _replaying if is_slow else nullcontext():
                    if (found := self._last.get((agent, step))) is None:
                        self._last = {(agent, step): (found := self._replayed(agent, step, rounds))}
            turns = self._turns(agent, step, rounds, found)
        except SociumError as error:
            return Moment([], decisions, [f"What it saw cannot be shown. {error}"])
        return Moment(turns, decisions, ["It had no decision to make."] * (not turns))

    def _kept(self, agent: int, step: int) -> list[Sighting] | None:
        try:
            return files.sightings(self.version, self._replicate, step, agent)
        except Exception:
            # A researcher's `describe` may lean on what its `observe` left behind.
            if self.version.run.own_code:
                return None
            raise

    def _replayed(self, agent: int, step: int, rounds: Rounds) -> list[Sighting]:
        found = []
        for scenario, seen, _, draws in self._sights.get(step) or self._replay(step):
            if agent in seen.ids:
                if not (row := rounds.get(draws.round)):
                    raise others_act(step)
                own, actions = seen.among(seen.ids == agent), taken(scenario.items(), row)
                heard = [
                    m.text for m in (*own.messages, *own.told()) if m.to is None or agent in m.to
                ]
                lines = worded(self.version, scenario, own, actions)[0]
                found.append(Sighting(draws.round, [*lines], heard))
        return found

    def _replay(self, step: int) -> Iterator[Sight]:
        run, self._sights = self.version.run, {}
        sights = run.sights(self._replicate, step)
        if run.simulation.scenario_at(step).rounds() * self.version.whole_draw.size > MOST_HELD:
            return sights
        self._sights = {step: (held := list(sights))}
        return iter(held)

    def _turns(
        self, agent: int, step: int, rounds: Rounds, sightings: list[Sighting]
    ) -> list[Turn]:
        if not sightings:
            return []
        scenario, turns = self.version.run.simulation.scenario_at(step), []
        briefing = scenario._for_agents(scenario._briefing)
        if briefing.personal:
            who = self.persona(agent).fields
            briefing = briefing.for_agent({name: as_text(who[name]) for name in briefing.personal})
        for number, lines, heard in sightings:
            if not (row := rounds.get(number)):
                raise others_act(step)
            if (left_out := len(heard) - MOST_MESSAGES) > 0:
                heard = [f"({left_out:,} earlier messages are not shown.)", *heard[left_out:]]
            did = [
                (part.question, answer)
                for part in parts(*scenario.items())
                if (answer := _answer(part, part.taken(row)))
            ]
            turns.append(Turn(number, briefing, lines, heard, did))
        return turns


def arms(home: Home, node: Node, replicate: int) -> list[Arm]:
    """For a branch its parent, and then itself. People's own words are held only in memory."""

    def opened() -> list[Arm]:
        own = Arm(home, node.ref, replicate)
        return [own] if node.fork is None else [Arm(home, node.parent_ref, replicate), own]

    names = Tree(home).find(node.parent_ref).names if node.parent else []
    return _latest.get(home, [node.ref, node.key, node.names, names, replicate], opened)


def _answer(part: Part, given: NDArray[Any]) -> str:
    if isinstance(part, Several):
        picked = np.flatnonzero(given[0] > 0)
        return ", ".join(part.options[n] for n in picked[np.argsort(given[0][picked])])
    value = part.columns(given)[part.name][0].as_py()
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
