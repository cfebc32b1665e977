"""The agents and the world at one moment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.engine.lazy import rows_of
from socium.engine.networks import Network
from socium.errors import SociumError
from socium.tables.columns import Codes

Columns = dict[str, NDArray[Any]]
Mask = NDArray[np.bool_]

ALIVE = "alive"
_ARRIVED = "arrivals"


@dataclass(frozen=True, eq=False)
class State:
    """`agents` has one entry per agent in each array, in no promised order; `world` has the rest.

    If there is a column `alive`, an agent for whom it is false has its last row at that step.
    The engine fills in the other fields.
    """

    agents: Columns = field(default_factory=dict)
    world: dict[str, NDArray[Any]] = field(default_factory=dict)
    ids: Codes = field(default_factory=lambda: np.zeros(0, np.int64))
    founders: int = 0
    """How many agents there were at the start."""
    network: Network | None = None
    part_of: tuple["State", Columns, Mask] | None = field(default=None, repr=False)
    """For a subgroup: everyone, what they did, and which of them it holds."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.agents[name]

    def updated(self, **columns: NDArray[Any]) -> "State":
        return replace(self, agents=self.agents | columns)

    def with_world(self, **arrays: Any) -> "State":
        return replace(self, world=self.world | {n: np.asarray(a) for n, a in arrays.items()})

    def among(self, chosen: Mask) -> "State":
        places = np.flatnonzero(chosen)  # Several times as quick as the mask, for each column.
        return replace(self, agents=rows_of(self.agents, places), ids=self.ids.take(places))

    def survivors(self) -> "State":
        alive = self.agents.get(ALIVE)
        return self if alive is None or alive.all() else self.among(alive)

    def with_arrivals(self, like: Mask, own: Callable[[Codes], Mapping[str, Any]]) -> "State":
        """One newcomer for each agent in `like`, with its persona and, but for `own(ids)`, state.

        The n-th newcomer with founder i's persona has the id i + n * founders, so that ids agree
        between two arms wherever their histories do.
        """
        if not len(models := np.flatnonzero(like)):
            return self
        models = models[np.lexsort((self.ids[models], self.ids[models] % self.founders))]
        founder = self.ids[models] % self.founders
        before = self.world.get(_ARRIVED, np.zeros(self.founders, np.int64))
        turn = np.arange(len(founder)) - np.searchsorted(founder, founder)
        ids = founder + self.founders * (before[founder] + turn + 1)
        fresh = {ALIVE: True} | dict(own(ids))
        agents = {
            name: np.append(values, np.broadcast_to(fresh.get(name, values[models]), len(ids)))
            for name, values in self.agents.items()
        }
        grown = replace(self, agents=agents, ids=np.append(self.ids, ids))
        return grown.with_world(arrivals=before + np.bincount(founder, minlength=self.founders))

    def totals(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each agent, the sum of `values` over its neighbours in the network."""
        if self.network is None:
            raise SociumError("This scenario has no parameter `network`, so no one has neighbours.")
        return self.network.totals(values, self.ids)


class Selection:
    """Some of the agents of any state that has these ids."""

    def __init__(self, ids: Codes, chosen: Mask) -> None:
        self._chosen, self._places = chosen, np.flatnonzero(chosen)
        self._ids = _fixed(ids.take(self._places))

    def of(self, state: State, actions: Columns) -> tuple[State, Columns]:
        """What a measure of them is worked out from."""
        part_of = state, actions, self._chosen
        if state.part_of:
            whole, everyones, within = state.part_of
            (members := np.zeros(len(whole), bool))[within] = self._chosen
            part_of = whole, everyones, members
        agents = rows_of(state.agents, self._places)
        some = replace(state, agents=agents, ids=self._ids, part_of=part_of)
        return some, rows_of(actions, self._places)


def subgroup(state: State, actions: Columns, chosen: Mask) -> tuple[State, Columns]:
    return Selection(state.ids, chosen).of(state, actions)


def followed_by(before: State, after: Any, source: str) -> State:
    """What a scenario gave back, with the engine's fields, if its columns still fit the panel."""
    if not isinstance(after, State):
        raise SociumError(f"The scenario's {source} gave {type(after).__name__}. Return a State.")
    ids, agents = after.ids if after.founders else before.ids, {}
    if source != "setup" and (odd := sorted(before.agents.keys() ^ after.agents.keys())):
        raise SociumError(
            f"The scenario's {source} added or dropped the column {odd[0]!r}. Make every column in "
            "setup, and change them with state.updated(...)."
        )
    if len(ids) < len(before):
        raise SociumError(
            f"The scenario's {source} dropped agents. Set a column `alive` to false instead."
        )
    for name in before.agents or after.agents:
        values = np.asarray(after.agents[name])
        kept = before.agents.get(name, values).dtype
        if values.shape != ids.shape or values.dtype.kind not in "biuf":
            raise SociumError(
                f"The scenario's {source} gave {name!r} as {values.dtype} of shape {values.shape}. "
                f"A column holds one number or truth value for each of the {len(ids):,} agents."
            )
        if not np.can_cast(values.dtype, kept):
            raise SociumError(
                f"The scenario's {source} made {name!r} {values.dtype}, and setup made it {kept}. "
                "Give it one type in both."
            )
        agents[name] = _fixed(values.astype(kept, copy=False))
    if ALIVE in agents and agents[ALIVE].dtype != bool:
        raise SociumError("The column `alive` must hold truth values.")
    world = {name: _fixed(np.asarray(values)) for name, values in after.world.items()}
    if odd := [name for name, values in world.items() if values.dtype == object]:
        raise SociumError(f"The world's {odd[0]!r} must be an array of numbers or of text.")
    return State(agents, world, ids, before.founders, before.network)


def _fixed(values: NDArray[Any]) -> NDArray[Any]:
    """Memories and steps that are not yet written hold on to earlier states."""
    (view := values.view()).flags.writeable = False
    return view
