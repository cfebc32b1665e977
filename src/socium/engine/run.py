"""Carrying a run to its end from wherever it stands."""

from collections.abc import Callable
from dataclasses import dataclass

from socium.engine.behavior import Behavior
from socium.engine.panel import Panel, maker
from socium.engine.scenario import State
from socium.engine.step import Simulation, take_steps
from socium.errors import SociumError


@dataclass(frozen=True)
class Run:
    simulation: Simulation
    panel: Panel
    parent: "Run | None" = None
    """The run that this one branches from."""

    def complete(self, behavior: Behavior, after_step: Callable[[], None]) -> None:
        made_by = maker(self.simulation.scenario.revision)
        for replicate in range(self.simulation.replicates):
            start = self.panel.next_step(replicate)
            if start == self.simulation.steps:
                continue
            if start > self.panel.fork:
                self._check_reproduces(behavior, replicate, start - 1, made_by)
            elif self.parent:
                self.parent._check_reproduces(behavior, replicate, start, made_by)
            state = self._state_before(replicate, start)
            for step in take_steps(self.simulation, behavior, replicate, start, state):
                self.panel.commit(step, made_by)
                after_step()

    def _state_before(self, replicate: int, step: int) -> State:
        return self.panel.state(replicate, step - 1) if step else self.simulation.setup(replicate)

    def _check_reproduces(self, behavior: Behavior, replicate: int, step: int, now: str) -> None:
        """Before building on steps that other code or hardware made, redo one of them."""
        stored = self.panel.record(replicate, step)
        if stored.made_by == now:
            return
        state = self._state_before(replicate, step)
        again = next(take_steps(self.simulation, behavior, replicate, step, state))
        if again.digest() != stored.digest:
            raise SociumError(
                f"Step {step} was made with {stored.made_by}, and comes out differently with "
                f"{now}. Going on would pass that difference off as an effect. Make a fresh "
                "control run: create the study under a new name, run it, and branch from that."
            )
