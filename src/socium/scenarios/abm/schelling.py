"""Schelling's model of segregation: two groups on a torus, each mildly preferring its own."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.items import Actions, Choice, Item
from socium.engine.scenario import Columns, Measure, Ruled, Say, Scenario, State
from socium.schema import Section
from socium.stats.keyed import Floats

DECISION = Choice("decision", "Do you stay in your home, or move elsewhere?", ("Stay", "Move"))
MOVE = DECISION.options.index("Move")
STREET = (
    "You live in a town of two groups. Of the eight homes around yours, $alike belong to your "
    "group, $others belong to the other group, and $empty are empty."
)


class SchellingParams(Section):
    """Households of two groups move when too few of their eight neighbours are like them."""

    threshold: float = Field(0.4, ge=0, le=1, description="The least share of like neighbours.")
    density: float = Field(0.9, ge=0.05, le=1, description="The most cells that are occupied.")
    minority: float = Field(0.5, ge=0, le=0.5, description="The smaller group's share.")


class Schelling(Scenario[SchellingParams], Ruled):
    Params = SchellingParams
    interacting = True
    changeable = ("threshold",)

    @property
    def side(self) -> int:
        return max(3, math.ceil(math.sqrt(round(len(self.roster) / self.params.density, 6))))

    def items(self) -> list[Item]:
        return [DECISION]

    def measures(self) -> list[Measure]:
        return [
            Measure("like_share", "Share of neighbours from one's own group"),
            Measure("content", "Share of households that are content"),
            Measure("moved", "Share of households that moved", headline=False),
        ]

    def setup(self, draws: Draws) -> State:
        ids = self.roster.ids
        rank = np.argsort(np.argsort(draws.uniform("group", ids)))
        group = (rank < round(self.params.minority * len(ids))).astype(np.int8)
        return self._settled(group, _allot(draws, ids, np.arange(self.side**2)))

    def observe(self, state: State) -> Columns:
        return {name: state.agents[name] for name in ("alike", "neighbours")}

    def describe(self, view: Mapping[str, Any], say: Say) -> list[str]:
        alike, others = view["alike"], view["neighbours"] - view["alike"]
        return [say(STREET, alike=alike, others=others, empty=8 - alike - others)]

    def rule(self, view: Columns, draws: Draws) -> Actions:
        return {"decision": (~self._content(view["alike"], view["neighbours"])).astype(np.int64)}

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        # Movers all leave at once, so the homes that they vacate are on offer too.
        moving = actions["decision"] == MOVE
        cell = state.agents["y"].astype(np.int64) * self.side + state.agents["x"]
        free = np.ones(self.side**2, bool)
        free[cell[~moving]] = False
        cell[moving] = _allot(draws, self.roster.ids[moving], np.flatnonzero(free))
        return self._settled(state.agents["group"], cell)

    def outcomes(self, panel: pa.Table) -> dict[str, Floats]:
        alike, neighbours = panel["alike"].to_numpy(), panel["neighbours"].to_numpy()
        return {
            "like_share": alike / np.where(neighbours > 0, neighbours, np.nan),
            "content": panel["content"].to_numpy().astype(float),
            "moved": (DECISION.taken(panel) == MOVE).astype(float),
        }

    def _content(self, alike: NDArray[Any], neighbours: NDArray[Any]) -> NDArray[np.bool_]:
        # The margin keeps 3 of 5 at a threshold of 0.6 from failing through rounding.
        return np.asarray(alike >= self.params.threshold * neighbours - 1e-9)

    def _settled(self, group: NDArray[Any], cell: NDArray[Any]) -> State:
        y, x = np.divmod(cell.astype(np.int32), self.side)
        homes = np.zeros((2, self.side, self.side), np.int8)
        homes[group, y, x] = 1
        band = homes + np.roll(homes, 1, axis=1) + np.roll(homes, -1, axis=1)
        around = band + np.roll(band, 1, axis=2) + np.roll(band, -1, axis=2) - homes
        alike, neighbours = around[group, y, x], (around[0] + around[1])[y, x]
        place = {"group": group, "x": x, "y": y, "alike": alike, "neighbours": neighbours}
        return State(place | {"content": self._content(alike, neighbours)})


def _allot(draws: Draws, ids: NDArray[Any], cells: NDArray[Any]) -> NDArray[Any]:
    """A different random cell for each agent, whatever order the agents come in."""
    allotted = np.empty(len(ids), np.int64)
    shuffled = cells[np.argsort(draws.uniform("cell", cells))]
    allotted[np.argsort(draws.uniform("turn", ids))] = shuffled[: len(ids)]
    return allotted
