"""Nagel and Schreckenberg's traffic: cars on a one-lane ring road."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.grids import allot
from socium.engine.items import Actions, Choice, Item
from socium.engine.measures import Measure
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Columns, Mask, State
from socium.scenarios.abm.classic import LEVELS, Classic, level
from socium.schema import Section
from socium.stats.keyed import Floats


class NaschParams(Section):
    """Cars on a ring road choose their speed. None can pass or hit the one ahead."""

    density: float = Field(0.25, ge=0.001, le=1, description="The share of cells with a car.")
    top_speed: int = Field(5, ge=1, le=15, description="In cells per step.")
    limit: int = Field(15, ge=0, le=15, description="An enforced limit, if below the top speed.")
    dawdle: float = Field(0.2, ge=0, le=1, description="The rule's chance of slowing by one.")


class Nasch(Classic[NaschParams]):
    Params = NaschParams
    changeable = ("limit", "dawdle")
    rule_only = ("dawdle",)
    sentences = {
        **LEVELS,
        "road": "You drive on a one-lane ring road, at $speed cells per step. The highest speed "
        "allowed is $limit. Of the $sight cells that you can see ahead, the first $gap are free.",
        "road_story": "You drive on a one-lane ring road, where the highest speed allowed is "
        "$limit. Your speed is $speed, and your distance from the car ahead is $gap.",
        "rule": "Speed up by 1, but to no more than the highest speed allowed or the number of "
        "free cells. Then, $percent% of the time, slow down by 1.",
    }

    @property
    def length(self) -> int:
        return round(self.size / self.params.density)

    @property
    def limit(self) -> int:
        return min(self.params.top_speed, self.params.limit)

    @property
    def sight(self) -> int:
        return 2 * self.params.top_speed

    def items(self) -> list[Item]:
        speeds = tuple(map(str, range(self.params.top_speed + 1)))
        return [Choice("drive", "At what speed do you drive next?", speeds, ordered=True)]

    def measures(self) -> list[Measure]:
        return [
            Measure("speed", "Mean speed (cells per step)", over=("settled",)),
            Measure("flow", "Flow (cars per step)", over=("settled",)),
            Measure(
                "stopped", "Share of cars that stand still", share=True, over=(), headline=False
            ),
        ]

    def setup(self, draws: Draws) -> State:
        return State(self._placed(allot(np.arange(self.length), draws), np.zeros(self.size, int)))

    def observe(self, state: State, draws: Draws) -> View:
        gap = np.minimum(state["gap"], self.sight)
        return {"speed": state["speed"], "gap": gap, "limit": self.limit}

    def describe(self, view: View, say: Say) -> list[str]:
        return [say("road", **view, sight=self.sight)]

    def narrate(self, view: View, say: Say) -> list[str]:
        speed, gap = view["speed"] / self.params.top_speed, view["gap"] / self.sight
        return [
            say("road_story", limit=view["limit"], speed=level(speed, say), gap=level(gap, say))
        ]

    def rule(self, view: View, draws: Draws) -> Actions:
        safe = np.minimum(np.minimum(view["speed"] + 1, view["limit"]), view["gap"])
        return {"drive": np.maximum(safe - (draws.uniform("dawdle") < self.params.dawdle), 0)}

    def explain(self, view: View, say: Say) -> str:
        return say("rule", percent=f"{100 * self.params.dawdle:.4g}")

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        wanted = np.where(actions["drive"] < 0, state["speed"], actions["drive"])
        speed = np.minimum(np.minimum(wanted, self.limit), state["gap"])
        return state.updated(**self._placed((state["position"] + speed) % self.length, speed))

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        speed = state["speed"]
        return {"speed": speed, "flow": speed * self.size / self.length, "stopped": speed == 0}

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        """The way made, less any speed that had to be braked away."""
        return np.asarray(2.0 * state["speed"] - np.maximum(actions["drive"], state["speed"]))

    @operation
    def stall(self, state: State, chosen: Mask, draws: Draws) -> State:
        """Hold the chosen cars still for this step."""
        return state.updated(speed=state["speed"] * ~chosen, gap=state["gap"] * ~chosen)

    def _placed(self, position: NDArray[Any], speed: NDArray[Any]) -> Columns:
        queue, gap = np.argsort(position), np.empty_like(position)
        gap[queue] = (np.roll(position[queue], -1) - position[queue] - 1) % self.length
        return {"position": position, "speed": speed, "gap": gap}
