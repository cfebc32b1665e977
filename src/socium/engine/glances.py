"""A run's steps for measures that read few of their columns. The others are never decoded."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from socium.engine.items import Actions, column_names, parts
from socium.engine.lazy import lazily
from socium.engine.run import Run
from socium.engine.state import State
from socium.tables.parquet import Data, from_parquet

Glance = tuple[State, Actions]
AHEAD = 4


def glances(replicate: int, places: Iterable[tuple[Run, int]]) -> Iterator[Glance]:
    """What `Run.after` gives for each run and step. The next files are checked meanwhile."""
    with ThreadPoolExecutor(1) as thread:
        opening = ((r, s, thread.submit(r.panel.open_rows, replicate, s)) for r, s in places)
        coming = deque(islice(opening, AHEAD))
        while coming:
            run, step, data = coming.popleft()
            coming.extend(islice(opening, 1))
            yield _glance(run, replicate, step, data.result())


def glance_before(run: Run, replicate: int, step: int) -> State:
    """What `Run.state_before` gives."""
    if not step:
        return run.state_before(replicate, step)
    data = run.panel.open_rows(replicate, step - 1)
    return _glance(run, replicate, step - 1, data)[0].survivors()


def _glance(run: Run, replicate: int, step: int, data: Data) -> Glance:
    state = run.panel.lazy_state(replicate, step, data)
    known = {part.name: part for part in parts(*run.simulation.scenario_at(step).items())}
    actions = lazily(known, lambda n: known[n].taken(from_parquet(data, column_names(known[n]))))
    if run.own_code:  # It was promised dicts.
        state, actions = replace(state, agents=dict(state.agents)), dict(actions)
    return run.simulation.placed(state, replicate), actions
