"""Schelling's model of segregation: two groups on a torus, each mildly preferring its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.grids import Grid, allot
from socium.engine.items import Actions, Choice, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Columns, Mask, State
from socium.scenarios.abm.classic import LEVELS, SHARES, Classic, level, share_of
from socium.schema import Section
from socium.stats.keyed import Floats

DECISION = Choice("decision", "Do you stay in your home, or move elsewhere?", ("Stay", "Move"))
MOVE = DECISION.options.index("Move")
MOST_PATIENCE = 100


class SchellingParams(Section):
    """Households of two groups move when too few of their eight neighbours are like them."""

    threshold: float = Field(0.4, ge=0, le=1, description="The least share of like neighbours.")
    density: float = Field(0.9, ge=0.05, le=1, description="The most cells that are occupied.")
    minority: float = Field(0.5, ge=0, le=0.5, description="The smaller group's share.")
    moving_cost: float = Field(
        0, ge=0, le=1, description="How far below the threshold is still not worth a move."
    )
    patience: int = Field(0, ge=0, le=MOST_PATIENCE, description="Steps of discontent borne first.")


class Schelling(Classic[SchellingParams]):
    Params = SchellingParams
    changeable = ("threshold", "moving_cost", "patience")
    rule_only = ("threshold",)
    _sees_own_state = True
    sentences = {
        **SHARES,
        **LEVELS,
        "street": "You live in a town of two groups. Of the eight homes around yours, $alike "
        "belong to your group, $others belong to the other group, and $empty are empty.",
        "street_story": "You live in a town of two groups. Walking down your street, you see that "
        "$alike of your neighbours belong to your group.",
        "alone_story": "You live in a town of two groups. The homes around yours stand empty.",
        "cost": "On a scale from 0 to 1, the cost of moving is $cost.",
        "cost_story": "The cost and trouble of moving would be $cost.",
        "waited": "Steps for which you have felt out of place here: $waited. You tend to put up "
        "with things for $patience.",
        "rule": "Move only if under $percent% of your neighbours belong to your group.",
        "rule_patience": "Even then, stay until you have felt out of place for over $patience "
        "steps.",
    }

    @property
    def grid(self) -> Grid:
        return Grid.holding(self.size, self.params.density)

    def items(self) -> list[Item]:
        return [DECISION]

    def measures(self) -> list[Measure]:
        return [
            Measure("like_share", "Share of neighbours from one's own group", share=True),
            Measure("content", "Share of households that are content", share=True),
            Measure("moved", "Share of households that moved", share=True, over=(), headline=False),
        ]

    def setup(self, draws: Draws) -> State:
        group = (draws.ranks("group") < round(self.params.minority * self.size)).astype(np.int8)
        cells = allot(np.arange(self.grid.cells, dtype=np.int32), draws)
        return State({"group": group} | self._settled(group, cells, np.zeros(self.size, np.int8)))

    def observe(self, state: State, draws: Draws) -> View:
        waited = np.minimum(state["waited"], self.params.patience + 1)
        return {"alike": state["alike"], "neighbours": state["neighbours"], "waited": waited}

    def describe(self, view: View, say: Say) -> list[str]:
        alike, others = view["alike"], view["neighbours"] - view["alike"]
        street = say("street", alike=alike, others=others, empty=8 - alike - others)
        return [street, *self._frictions(view, say, say("cost", cost=self.params.moving_cost))]

    def narrate(self, view: View, say: Say) -> list[str]:
        alike = share_of(view["alike"], view["neighbours"], say)
        street = say("street_story" if view["neighbours"] else "alone_story", alike=alike)
        cost = say("cost_story", cost=level(self.params.moving_cost, say))
        return [street, *self._frictions(view, say, cost)]

    def rule(self, view: View, draws: Draws) -> Actions:
        params = self.params
        leaving = ~_enough(view["alike"], view["neighbours"], params.threshold - params.moving_cost)
        return {
            "decision": leaving & (view["waited"] > params.patience) if params.patience else leaving
        }

    def explain(self, view: View, say: Say) -> str:
        percent = f"{100 * max(0, self.params.threshold - self.params.moving_cost):.4g}"
        patient = [say("rule_patience", patience=self.params.patience)] * bool(self.params.patience)
        return " ".join([say("rule", percent=percent), *patient])

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        return self._moved(state, actions["decision"] == MOVE, draws)

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        with np.errstate(invalid="ignore"):
            like_share = state["alike"] / state["neighbours"]
        moved = actions["decision"] == MOVE
        return {"like_share": like_share, "content": state["content"], "moved": moved}

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        # A move always costs a little, or the content would move as gladly as stay.
        cost = max(self.params.moving_cost, 0.05)
        return np.asarray(state["content"] - cost * (actions["decision"] == MOVE))

    @operation
    def relocate(self, state: State, chosen: Mask, draws: Draws) -> State:
        """Move the chosen households to random free homes."""
        # No time passes, so whoever stays has waited no longer than before.
        return self._moved(state.updated(waited=(state["waited"] - 1).clip(0)), chosen, draws)

    def _frictions(self, view: View, say: Say, cost: str) -> list[str]:
        waited = say("waited", waited=view["waited"], patience=self.params.patience)
        return [cost] * bool(self.params.moving_cost) + [waited] * bool(self.params.patience)

    def _moved(self, state: State, moving: Mask, draws: Draws) -> State:
        # Movers all leave at once, so the homes that they vacate are on offer too.
        cells, waited = self.grid.of(state), state["waited"].copy()
        if len(movers := np.flatnonzero(moving)):
            taken = self.grid.marked(cells)
            taken[cells[movers]], waited[movers] = False, 0
            cells[movers] = allot(np.flatnonzero(~taken), draws.among(state.ids[movers]))
        return state.updated(**self._settled(state["group"], cells, waited))

    def _settled(self, group: NDArray[Any], cells: NDArray[Any], waited: NDArray[Any]) -> Columns:
        # One sum counts both groups: the first in the low four bits, and the second in the high.
        homes = np.zeros(self.grid.cells, np.uint8)
        homes[cells] = 1 + 15 * group
        around = self.grid.around(homes).take(cells)
        first, second = (around & 15).view(np.int8), (around >> 4).view(np.int8)
        alike, neighbours = first + group * (second - first), first + second
        content = _enough(alike, neighbours, self.params.threshold)
        waited = (np.minimum(waited, MOST_PATIENCE) + 1) * ~content
        counts = {"alike": alike, "neighbours": neighbours, "content": content, "waited": waited}
        return self.grid.columns(cells) | counts


def _enough(alike: NDArray[Any], neighbours: NDArray[Any], share: float) -> Mask:
    # The margin keeps 3 of 5 at a threshold of 0.6 from failing through rounding.
    return np.asarray(alike >= np.float32(share) * neighbours - np.float32(1e-5))
