"""One agent's life in a version: who they are, and what they saw, were asked and did."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import seeing
from socium.engine.items import Part, Several, parts
from socium.engine.run import others_act
from socium.engine.step import Sight
from socium.errors import SociumError
from socium.home.folder import Home
from socium.population.fields import ID, WEIGHT
from socium.population.privacy import check_open
from socium.signals.bundle import Briefing
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version
from socium.tables.columns import as_text
from socium.workflows import tracing
from socium.workflows.dashboard.kept import Held

MOST_EXCHANGES, MOST_MESSAGES, STEPS_HELD = 6, 40, 10
_latest = Held[list["Arm"]]()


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


class Arm:
    """One replicate of a version. It holds the steps last read, so that the next agent is quick."""

    def __init__(self, home: Home, ref: str, replicate: int) -> None:
        (self.node, self.version), self._replicate = Tree(home).open(ref), replicate
        check_open(self.version.min_cell, "one agent's life", "see the results")
        tracing.check_replicate(self.node.ref, self.version, replicate)
        self.version.panel.hold(STEPS_HELD + 4)  # With the other files of the step that is open.
        self._sights = lru_cache(1)(partial(_sights, self.version, replicate))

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

    def moment(self, agent: int, step: int) -> Moment:
        if step >= self.version.panel.stored_steps(self._replicate):
            return Moment([], [], ["This step is not stored."])
        place, turns, notes = (self._replicate, step, agent), list[Turn](), list[str]()
        rounds = self.version.panel.rounds(*place)
        try:
            for sight in (own for own in self._sights(step) if agent in own.seen.ids):
                if not (row := rounds.get(sight.draws.round)):
                    raise others_act(step)
                turns.append(self._turn(sight, agent, row))
        except SociumError as error:
            notes.append(f"What it saw cannot be shown. {error}")
        items = {own.name: own for own in self.version.run.simulation.scenario_at(step).items()}
        decisions = tracing.decisions_of(self.version, place, items, MOST_EXCHANGES)
        return Moment(turns, decisions, notes or ["It had no decision to make."] * (not turns))

    def _turn(self, sight: Sight, agent: int, row: pa.Table) -> Turn:
        scenario, spec = sight.scenario, self.version.llm or LlmSpec()
        wording = self.version.wording if self.version.llm else spec.wording(type(scenario))
        seen, briefing = sight.seen.among(sight.seen.ids == agent), sight.seen.briefing
        if briefing.personal:
            who = self.persona(agent).fields
            briefing = briefing.for_agent({name: as_text(who[name]) for name in briefing.personal})
        heard = [m.text for m in (*seen.messages, *seen.told()) if m.to is None or agent in m.to]
        if (left_out := len(heard) - MOST_MESSAGES) > 0:
            heard = [f"({left_out:,} earlier messages are not shown.)", *heard[left_out:]]
        did = [
            (part.question, answer)
            for part in parts(*scenario.items())
            if (answer := _answer(part, part.taken(row)))
        ]
        lines = list(seeing(scenario, seen, spec, wording, rule=False)[0])
        return Turn(sight.draws.round, briefing, lines, heard, did)


def arms(home: Home, node: Node, replicate: int) -> list[Arm]:
    """For a branch its parent, and then itself. People's own words are held only in memory."""

    def opened() -> list[Arm]:
        own = Arm(home, node.ref, replicate)
        return [own] if node.fork is None else [Arm(home, node.parent_ref, replicate), own]

    names = Tree(home).find(node.parent_ref).names if node.parent else []
    return _latest.get(home, [node.ref, node.key, node.names, names, replicate], opened)


def _sights(version: Version, replicate: int, step: int) -> list[Sight]:
    return list(version.run.sights(replicate, step))


def _answer(part: Part, given: NDArray[Any]) -> str:
    if isinstance(part, Several):
        picked = np.flatnonzero(given[0] > 0)
        return ", ".join(part.options[n] for n in picked[np.argsort(given[0][picked])])
    value = part.columns(given)[part.name][0].as_py()
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
