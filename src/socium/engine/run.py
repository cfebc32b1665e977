"""Carrying a run to its end from wherever it stands, and going over it again."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.interventions import audience
from socium.engine.items import Actions, column_names, taken
from socium.engine.panel import Panel, maker
from socium.engine.scenario import Scenario
from socium.engine.simulation import Simulation
from socium.engine.state import State
from socium.engine.step import Course, Sight, Step, Watch
from socium.engine.writer import Writer
from socium.errors import SociumError
from socium.tables.columns import Codes, places_in


@dataclass(frozen=True)
class Run:
    simulation: Simulation
    panel: Panel
    parent: "Run | None" = None
    """The run that this one branches from."""
    own_code: bool = False
    """A researcher's code may hold luck of its own, which would pass for an effect."""
    reads_start: bool = False
    """Whether a stored start may stand in for the set-up. Whatever checks a run must redo that."""

    @property
    def made_by(self) -> str:
        return maker(self.simulation.scenario.revision)

    def complete(
        self, behavior: Behavior, after_step: Callable[[], None], watch: Watch | None = None
    ) -> None:
        for replicate in self.unfinished():
            course = self.resumed(behavior, replicate)
            with closing(Writer(self.panel, self.made_by, after_step)) as writer:
                while course.number < self.simulation.steps:
                    writer.add(course.advance(behavior, watch))
                writer.wait()

    def unfinished(self) -> list[int]:
        replicates = range(self.simulation.replicates)
        return [own for own in replicates if self.panel.next_step(own) < self.simulation.steps]

    def resumed(self, behavior: Behavior, replicate: int) -> Course:
        """A replicate as it stands, once it is known to be safe to build on."""
        if (start := self.panel.next_step(replicate)) > self.panel.fork:
            self._check_reproduces(behavior, replicate, start - 1)
        elif self.parent:
            shared = min(start, self.parent.simulation.steps - 1)
            self.parent._check_reproduces(behavior, replicate, shared)
        return self.course(replicate, start, behavior.history)

    def course(self, replicate: int, start: int, history: int = 0) -> Course:
        """A replicate as it stood before a step. Replaying the steps before it gives its memory."""
        first = max(0, start - history)
        audiences = {
            index: self.audience(replicate, index)
            for index, change in enumerate(self.simulation.interventions)
            if change.is_selective and change.at < first
        }
        state = self.state_before(replicate, first)
        course = Course(self.simulation, replicate, state, first, audiences)
        for step in range(first, start):
            course.advance(_Replay(self.panel, history))
            course.state = self.state_before(replicate, step + 1)
        return course

    def replay(self, replicate: int, watch: Watch | None = None) -> Iterator[Step]:
        """The stored steps again, from their stored actions alone."""
        course = Course.begin(self.simulation, replicate)
        for _ in range(self.panel.next_step(replicate)):
            yield course.advance(_Replay(self.panel), watch)

    def redo(self, replicate: int, step: int) -> Step:
        """One stored step again, from the state before it and its stored actions."""
        return self.course(replicate, step).advance(_Replay(self.panel))

    def sights(self, replicate: int, step: int) -> Iterator[Sight]:
        """What agents saw in each round of a stored step. It is not stored itself."""
        return replace(self, reads_start=True).course(replicate, step).look(_Replay(self.panel))

    def state_before(self, replicate: int, step: int) -> State:
        reads_little = self.reads_start and self.simulation.scenario._sees_own_state
        if reads_little and not self.own_code and (lazy := self.panel.lazy_before(replicate, step)):
            stored = lazy
        elif step:
            stored = self.panel.state(replicate, step - 1)
        elif self.reads_start and (start := self.panel.start(replicate)):
            stored = start
        else:
            return self.simulation.setup(replicate).survivors()
        return self.simulation.placed(stored, replicate).survivors()

    def after(self, replicate: int, step: int) -> tuple[State, Actions]:
        """What a stored step's measures are computed from."""
        items = self.simulation.scenario_at(step).items()
        rows = self.panel.state_rows(replicate, step, column_names(*items))
        state = self.panel.state(replicate, step, rows)
        return self.simulation.placed(state, replicate), taken(items, rows)

    def audience(self, replicate: int, index: int) -> Codes:
        simulation = self.simulation
        at = simulation.interventions[index].at
        before, draws = self.state_before(replicate, at), Draws(simulation.seed, replicate, at)
        return audience(simulation.interventions, index, simulation.scenario_at(at), before, draws)

    def _check_reproduces(self, behavior: Behavior, replicate: int, step: int) -> None:
        """Before building on steps that other code or hardware made, redo one of them."""
        stored, now = self.panel.record(replicate, step), self.made_by
        if stored.made_by == now and not self.own_code:
            return
        again = self.course(replicate, step, behavior.history).advance(behavior)
        if again.digest() != stored.digest and stored.made_by == now:
            raise SociumError(
                f"Step {step} comes out differently in this process than when it was stored, so "
                "the study's own code is not deterministic. `socium check` shows how."
            )
        if again.digest() != stored.digest:
            raise SociumError(
                f"Step {step} was made with {stored.made_by}, and comes out differently with "
                f"{now}. Going on would pass that difference off as an effect. Make a fresh "
                "control run: create a new study from its spec, run it, and branch from that."
            )


class _Replay(Behavior):
    def __init__(self, panel: Panel, history: int = 0) -> None:
        self.history = history
        self._rounds = lru_cache(1)(panel.rounds)

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        rows = self._rounds(draws.replicate, draws.step).get(draws.round)
        if not rows or (places := places_in(rows["agent_id"].to_numpy(), seen.ids)).min() < 0:
            raise others_act(draws.step)
        return Decisions.stored(scenario.items(), rows.take(places))


def others_act(step: int) -> SociumError:
    return SociumError(
        f"Step {step} cannot be replayed: other agents act now than did then. The scenario's code "
        "or the platform has changed since."
    )
