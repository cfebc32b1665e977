"""Helbing and Molnár's crowd: walkers who head for the one exit, and keep clear of each other."""

import math

import numpy as np
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.items import Actions, Item, Number
from socium.engine.measures import Measure
from socium.engine.planes import Plane, bearing, towards
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Mask, State
from socium.scenarios.abm.classic import COMPASS, HEADING, LEVELS, Classic, compass, level
from socium.scenarios.abm.motion import motion, place, velocity, wanted_velocity
from socium.schema import Section
from socium.stats.keyed import Floats

REACH, RANGE = 2, 0.4
"""In metres: how far off another walker is felt, and the distance over which that fades by e."""


class SocialForceParams(Section):
    """Walkers leave a square room by an exit in the middle of its east wall. Metres and seconds."""

    area: float = Field(15, ge=0.5, le=1e6, description="Of floor for each walker.")
    seconds: float = Field(0.1, gt=0, le=2, description="The length of a step.")
    exit_width: float = Field(2, ge=0, le=1000, description="Within half of it, a walker is out.")
    pace: float = Field(1.34, gt=0, le=10, description="The mean desired speed.")
    pace_spread: float = Field(0.26, ge=0, le=10, description="Its standard deviation.")
    top_speed: float = Field(2, gt=0, le=10)
    relaxation: float = Field(0.5, gt=0, le=100, description="The time taken to get up to speed.")
    radius: float = Field(0.3, gt=0, le=1, description="Of a body.")
    repulsion: float = Field(2, ge=0, le=100, description="The push between two who touch.")


class SocialForce(Classic[SocialForceParams]):
    Params = SocialForceParams
    changeable = ("exit_width", "relaxation", "repulsion")
    rule_only = ("relaxation", "repulsion")
    sentences = {
        **COMPASS,
        **LEVELS,
        "room": "You are in a hall that everyone has been asked to leave. The exit's direction "
        "from you is $exit, and its distance is $distance. Your heading is $heading and your "
        "speed is $speed. Your usual walking speed is $pace.",
        "alone": "No one is near you.",
        "crowd": "People near you: $near. Their direction from you is $crowd, and how hard they "
        "press on you is $press.",
        "rule": "Gradually turn towards the exit and take up your usual speed, while veering away "
        "from people near you, the more so the harder they press.",
    }

    @property
    def room(self) -> Plane:
        return Plane(side := math.sqrt(self.size * self.params.area), side)

    @property
    def exit(self) -> complex:
        return complex(self.room.width, self.room.height / 2)

    def items(self) -> list[Item]:
        top = self.params.top_speed
        return [HEADING, Number("speed", "How fast do you go next?", 0, top, within=top / 5)]

    def measures(self) -> list[Measure]:
        return [
            Measure("evacuated", "Share of walkers who are out", share=True),
            Measure("time", "Mean time spent inside (seconds)"),
        ]

    def setup(self, draws: Draws) -> State:
        params, at = self.params, self.room.width * (draws.uniform("x") + 1j * draws.uniform("y"))
        pace = np.clip(
            params.pace + params.pace_spread * draws.normal("pace"), 0.1, params.top_speed
        )
        own = {"pace": pace, "out": np.zeros(self.size, bool), "time": np.zeros(self.size)}
        return State(motion(at.astype(complex), np.zeros(self.size, complex)) | own)

    def acting(self, state: State, draws: Draws) -> Mask:
        return ~state["out"]

    def observe(self, state: State, draws: Draws) -> View:
        at, inside, walking = place(state), ~state["out"], velocity(state)
        pairs = self.room.pairs(at[inside], state.ids[inside], REACH)
        distance = np.maximum(np.abs(pairs.offset), 1e-9)
        felt = np.exp((2 * self.params.radius - distance) / RANGE)
        crowd, near = np.zeros(len(state), complex), np.zeros(len(state), int)
        crowd[inside], near[inside] = pairs.totals(felt * pairs.offset / distance), pairs.counts()
        return {
            "heading": bearing(walking),
            "speed": np.abs(walking),
            "pace": state["pace"],
            "exit": bearing(self.exit - at),
            "distance": np.abs(self.exit - at),
            "near": near,
            "crowd": bearing(crowd),
            "press": np.abs(crowd),
        }

    def describe(self, view: View, say: Say) -> list[str]:
        angles = {name: f"{round(view[name]) % 360}°" for name in _ANGLES}
        units = {"speed": " m/s", "pace": " m/s", "distance": " m", "press": ""}
        return _lines(view | angles | {n: f"{view[n]:.1f}{unit}" for n, unit in units.items()}, say)

    def narrate(self, view: View, say: Say) -> list[str]:
        angles, top = {name: compass(view[name], say) for name in _ANGLES}, self.params.top_speed
        most = {"speed": top, "pace": top, "distance": self.room.width, "press": 1}
        return _lines(view | angles | {n: level(view[n] / m, say) for n, m in most.items()}, say)

    def rule(self, view: View, draws: Draws) -> Actions:
        # The forces are held fixed over a step, and the velocity then follows them exactly.
        params, walking = self.params, view["speed"] * towards(view["heading"])
        push = -params.repulsion * view["press"] * towards(view["crowd"])
        goal = view["pace"] * towards(view["exit"]) + params.relaxation * push
        walking = goal + (walking - goal) * math.exp(-params.seconds / params.relaxation)
        return {"heading": bearing(walking), "speed": np.minimum(np.abs(walking), params.top_speed)}

    def explain(self, view: View, say: Say) -> str:
        return say("rule")

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        inside, seconds = ~state["out"], self.params.seconds
        walking = wanted_velocity(state, actions) * inside
        at = self.room.inside(place(state) + seconds * walking)
        out = state["out"] | (np.abs(self.exit - at) < self.params.exit_width / 2)
        return state.updated(**motion(at, walking), out=out, time=state["time"] + seconds * inside)

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        return {"evacuated": state["out"], "time": state["time"]}

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        """The speed towards the exit, less being pressed. To be out is better than any speed."""
        view = self.observe(state, draws)
        onward = view["speed"] * np.cos(np.radians(view["heading"] - view["exit"])) - view["press"]
        return np.where(state["out"], self.params.top_speed, onward)

    @operation
    def hurry(self, state: State, chosen: Mask, draws: Draws, *, factor: float = 1.5) -> State:
        """Multiply the chosen walkers' desired speed."""
        pace = np.clip(state["pace"] * factor, 0, self.params.top_speed)
        return state.updated(pace=np.where(chosen, pace, state["pace"]))


_ANGLES = ("heading", "exit", "crowd")


def _lines(view: View, say: Say) -> list[str]:
    return [say("room", **view), say("crowd" if view["near"] else "alone", **view)]
