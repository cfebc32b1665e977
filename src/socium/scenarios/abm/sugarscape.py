"""Epstein and Axtell's Sugarscape: foragers who gather, eat and starve on two hills of sugar."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.grids import Grid, allot, claim
from socium.engine.items import Actions, Choice, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Columns, Mask, State
from socium.scenarios.abm.classic import COMPASS, LEVELS, Classic, level
from socium.schema import Section
from socium.stats.keyed import Floats
from socium.stats.scores import gini

WAYS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
GO = Choice("go", "Where do you go?", ("Stay", *(way.title() for way in WAYS)))
HILLS_APART = 50
"""A larger world repeats the two hills about this often, so that life in it is the same."""


class SugarscapeParams(Section):
    """Foragers stay, or go to the richest free cell that they see in one of four directions."""

    density: float = Field(0.08, ge=0.005, le=0.5, description="Foragers for each cell, at first.")
    capacity: int = Field(4, ge=1, le=100, description="The sugar on a hilltop.")
    regrowth: int = Field(1, ge=0, le=100, description="For each cell and step.")
    vision: int = Field(6, ge=1, le=20, description="Each sees from 1 to this many cells.")
    metabolism: int = Field(4, ge=1, le=100, description="Each eats from 1 to this much a step.")
    replacement: bool = Field(
        False,
        description="Whether foragers die at 60 to 100 steps, and newcomers replace the dead.",
    )


class Sugarscape(Classic[SugarscapeParams]):
    Params = SugarscapeParams
    changeable = ("regrowth",)
    sentences = {
        **COMPASS,
        **LEVELS,
        "store": "You live by gathering sugar. Your store is $wealth, your need at each step is "
        "$metabolism, and you starve if it runs out. The sugar where you stand is $here.",
        "way": "To the $way, the best free spot's sugar is $sugar and its distance is $far.",
        "blocked": "To the $way, there is no free spot.",
        "rule": "Go where there is most sugar. Of equally rich spots, take the nearest.",
    }

    @property
    def grid(self) -> Grid:
        return Grid.holding(self.size, self.params.density, self.params.vision)

    def items(self) -> list[Item]:
        return [GO]

    def measures(self) -> list[Measure]:
        return [
            Measure("gini", "Inequality of wealth (Gini)"),
            Measure("survivors", "Number of living foragers"),
            Measure("wealth", "Mean wealth of the living"),
            Measure("metabolism", "Mean metabolism of the living", over=(), headline=False),
        ]

    def setup(self, draws: Draws) -> State:
        land = _land(self.grid.side, self.params.capacity)
        return State(self._born(np.arange(self.grid.cells), draws), {"sugar": land})

    def observe(self, state: State, draws: Draws) -> View:
        here = state.world["sugar"][self.grid.of(state)]
        own = {"wealth": state["wealth"], "metabolism": state["metabolism"], "here": here}
        return own | self._look(state)

    def describe(self, view: View, say: Say) -> list[str]:
        return _lines(view, view, say)

    def narrate(self, view: View, say: Say) -> list[str]:
        params = self.params
        most = dict.fromkeys(["here", *WAYS], params.capacity) | {"metabolism": params.metabolism}
        most |= {f"{way}_far": params.vision for way in WAYS} | {"wealth": 10 * view["metabolism"]}
        return _lines(view, {name: level(view[name] / top, say) for name, top in most.items()}, say)

    def rule(self, view: View, draws: Draws) -> Actions:
        # Sugar counts before distance, and distance before luck.
        worth = [100 * view[w] - view[f"{w}_far"] + draws.uniform("tie", item=w) for w in WAYS]
        return {"go": np.argmax([100 * view["here"], *worth], axis=0)}

    def explain(self, view: View, say: Say) -> str:
        return say("rule")

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        grid, seen, cells = self.grid, self._look(state), self.grid.of(state)
        wanted = cells.copy()
        for option, (way, (right, up)) in enumerate(WAYS.items(), 1):
            far = seen[f"{way}_far"][going := actions["go"] == option]
            wanted[going] = grid.shifted(cells[going], right * far, up * far)
        cells = np.where(claim(wanted, draws), wanted, cells)
        sugar = state.world["sugar"].copy()
        gathered, sugar[cells] = sugar[cells], 0
        wealth, left = state["wealth"] + gathered - state["metabolism"], state["lifespan"] - 1
        alive = (wealth > 0) & ((left > 0) | (not self.params.replacement))
        own = {"wealth": wealth, "gathered": gathered, "lifespan": left.clip(0), "alive": alive}
        grown = np.minimum(sugar + self.params.regrowth, _land(grid.side, self.params.capacity))
        state = state.updated(**grid.columns(cells), **own).with_world(sugar=grown)
        return self.immigrate(state, ~alive, draws) if self.params.replacement else state

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        alive = state["alive"]
        means = {name: np.where(alive, state[name], np.nan) for name in ("wealth", "metabolism")}
        return {"gini": gini(state["wealth"][alive]), "survivors": alive.sum()} | means

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        return state["gathered"].astype(float)

    @operation
    def grant(
        self,
        state: State,
        chosen: Mask,
        draws: Draws,
        *,
        sugar: Annotated[int, Field(ge=-(10**6), le=10**6)],
    ) -> State:
        """Add to the chosen foragers' wealth, or take from it."""
        return state.updated(wealth=state["wealth"] + sugar * chosen)

    @operation
    def immigrate(self, state: State, chosen: Mask, draws: Draws) -> State:
        """Bring in one newcomer for each chosen forager, on a random free cell."""
        free = np.flatnonzero(~self.grid.marked(self.grid.of(state)[state["alive"]]))
        return state.with_arrivals(chosen, lambda ids: self._born(free, draws.among(ids)))

    def _born(self, free: NDArray[Any], draws: Draws) -> Columns:
        return self.grid.columns(allot(free, draws)) | {
            "vision": draws.integers("vision", 1, self.params.vision),
            "metabolism": draws.integers("metabolism", 1, self.params.metabolism),
            "wealth": draws.integers("wealth", 5, 25),
            "gathered": np.zeros(len(draws.ids), int),
            "lifespan": draws.integers("lifespan", 60, 100),
            "alive": np.ones(len(draws.ids), bool),
        }

    def _look(self, state: State) -> Columns:
        """In each direction, the richest free cell's sugar and distance, or -1 and 0."""
        grid, cells, seen = self.grid, self.grid.of(state), Columns()
        offer = np.where(grid.marked(cells), -1, state.world["sugar"])
        for way, (right, up) in WAYS.items():
            best, at = np.full(len(state), -1), np.zeros(len(state), int)
            for far in range(1, self.params.vision + 1):
                sugar = offer[grid.shifted(cells, right * far, up * far)]
                better = (sugar > best) & (state["vision"] >= far)
                best[better], at[better] = sugar[better], far
            seen |= {way: best, f"{way}_far": at}
        return seen


@lru_cache(1)
def _land(side: int, capacity: int) -> NDArray[np.int64]:
    y, x = np.indices((side, side)).reshape(2, -1) / side * max(1, round(side / HILLS_APART))
    off = [np.hypot((x - at + 0.5) % 1 - 0.5, (y - at + 0.5) % 1 - 0.5) for at in (0.3, 0.7)]
    return np.asarray(np.ceil(capacity * (1 - np.min(off, axis=0) / 0.4)).clip(0), np.int64)


def _lines(view: View, words: View, say: Say) -> list[str]:
    return [say("store", **words)] + [
        say(
            "way" if view[f"{w}_far"] else "blocked",
            way=say(w),
            sugar=words[w],
            far=words[f"{w}_far"],
        )
        for w in WAYS
    ]
