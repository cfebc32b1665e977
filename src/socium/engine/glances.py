"""A run's steps for measures that read few of their columns. The others are never decoded."""

from dataclasses import replace

from socium.engine.items import Actions, column_names, parts
from socium.engine.lazy import lazily
from socium.engine.run import Run
from socium.engine.state import State
from socium.tables.parquet import from_parquet

Glance = tuple[State, Actions]


def glance(run: Run, replicate: int, step: int) -> Glance:
    """What `Run.after` gives."""
    state = run.panel.lazy_state(replicate, step, data := run.panel.open(replicate, step))
    known = {part.name: part for part in parts(*run.simulation.scenario_at(step).items())}
    actions = lazily(known, lambda n: known[n].taken(from_parquet(data, column_names(known[n]))))
    if run.own_code:  # It was promised dicts.
        state = replace(state, agents=dict(state.agents), world=dict(state.world))
        actions = dict(actions)
    return run.simulation.placed(state, replicate), actions


def glance_before(run: Run, replicate: int, step: int) -> State:
    """What `Run.state_before` gives."""
    if not step:
        return run.state_before(replicate, step)
    return glance(run, replicate, step - 1)[0].survivors()
