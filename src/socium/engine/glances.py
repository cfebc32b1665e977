"""A run's steps for measures that read few of their columns. The others are never decoded."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from socium.engine.items import Actions, column_names, parts
from socium.engine.lazy import lazily
from socium.engine.run import Run
from socium.engine.state import State
from socium.tables.parquet import from_parquet


class Glances:
    """At one step. Its file is checked once, and each look frees its columns when it is let go."""

    def __init__(self, run: Run, replicate: int, step: int) -> None:
        self._run, self._place = run, (replicate, step)
        self._data = run.panel.open_rows(replicate, step)
        self.scenario = run.simulation.scenario_at(step)

    def look(self) -> tuple[State, Actions]:
        """What `Run.after` gives."""
        run, known = self._run, {part.name: part for part in parts(*self.scenario.items())}

        def taken(name: str) -> NDArray[Any]:
            return known[name].taken(from_parquet(self._data, column_names(known[name])))

        state, actions = run.panel.lazy_state(*self._place, self._data), lazily(known, taken)
        if run.own_code:  # It was promised dicts.
            state = replace(state, agents=dict(state.agents), world=dict(state.world))
            actions = dict(actions)
        return run.simulation.placed(state, self._place[0]), actions


def glance_before(run: Run, replicate: int, step: int) -> State:
    """What `Run.state_before` gives."""
    if not step:
        return run.state_before(replicate, step)
    return Glances(run, replicate, step - 1).look()[0].survivors()
