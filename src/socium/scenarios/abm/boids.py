"""Reynolds's flock: birds that keep apart, fly alike and stay together."""

import math

import numpy as np
from pydantic import Field

from socium.engine.draws import Draws
from socium.engine.items import Actions, Item, Number
from socium.engine.measures import Measure
from socium.engine.planes import Plane, Points, bearing, capped, towards
from socium.engine.scenario import Outcomes, Say, View, operation
from socium.engine.state import Mask, State
from socium.scenarios.abm.classic import COMPASS, HEADING, LEVELS, Classic, compass, level
from socium.scenarios.abm.motion import motion, place, velocity, wanted_velocity
from socium.schema import Section
from socium.stats.keyed import Floats


class BoidsParams(Section):
    """Birds on a torus choose a heading and a speed, seeing only those nearby."""

    area: float = Field(12_000, ge=100, le=1e9, description="Of sky for each bird; sides are 4:3.")
    sight: float = Field(50, gt=0, le=1000, description="How far a bird sees.")
    too_close: float = Field(25, ge=0, le=1000, description="The distance that it tries to keep.")
    top_speed: float = Field(6, gt=0, le=1000)
    force: float = Field(0.5, gt=0, le=1000, description="The most that each urge steers.")
    separation: float = Field(1.5, ge=0, le=100, description="The weight of keeping apart.")
    alignment: float = Field(1, ge=0, le=100, description="The weight of flying alike.")
    cohesion: float = Field(1, ge=0, le=100, description="The weight of staying together.")


class Boids(Classic[BoidsParams]):
    Params = BoidsParams
    changeable = ("sight", "too_close", "force", "separation", "alignment", "cohesion")
    rule_only = ("force", "separation", "alignment", "cohesion")
    sentences = {
        **COMPASS,
        **LEVELS,
        "flight": "You are a bird in flight. Your heading is $heading, and your speed is $speed.",
        "alone": "You see no other bird.",
        "flock": "Birds in sight: $seen. Their heading is $course, and their direction from you "
        "is $centre.",
        "crowd": "Birds very close to you: $close. Their direction from you is $crowd.",
        "rule": "Turn slightly away from birds that are very close, towards the heading of those "
        "in sight, and towards where they are, weighing these $weights. With none, fly on.",
    }

    @property
    def sky(self) -> Plane:
        width = math.sqrt(self.size * self.params.area * 4 / 3)
        return Plane(width, width * 3 / 4, wraps=True)

    def items(self) -> list[Item]:
        top = self.params.top_speed
        return [HEADING, Number("speed", "How fast do you go next?", 0, top, within=top / 5)]

    def measures(self) -> list[Measure]:
        return [Measure("polarisation", "Polarisation (1 if all fly one way)")]

    def setup(self, draws: Draws) -> State:
        at = self.sky.width * draws.uniform("x") + 1j * self.sky.height * draws.uniform("y")
        return State(motion(at, self.params.top_speed * towards(360 * draws.uniform("heading"))))

    def observe(self, state: State, draws: Draws) -> View:
        flying, near = velocity(state), self.sky.pairs(place(state), state.ids, self.params.sight)
        distance = np.maximum(np.abs(near.offset), 1e-9)
        close = distance < self.params.too_close
        return {
            "heading": bearing(flying),
            "speed": np.abs(flying),
            "seen": near.counts(),
            "course": bearing(near.totals(flying[near.other])),
            "centre": bearing(near.totals(near.offset)),
            "close": near.totals(close).astype(int),
            "crowd": bearing(near.totals(close * near.offset / distance**2)),
        }

    def describe(self, view: View, say: Say) -> list[str]:
        angles = {name: f"{round(view[name]) % 360}°" for name in _ANGLES}
        return _lines(view | angles | {"speed": f"{view['speed']:.1f}"}, say)

    def narrate(self, view: View, say: Say) -> list[str]:
        angles = {name: compass(view[name], say) for name in _ANGLES}
        speed = level(view["speed"] / self.params.top_speed, say)
        return _lines(view | angles | {"speed": speed}, say)

    def rule(self, view: View, draws: Draws) -> Actions:
        params, flying = self.params, view["speed"] * towards(view["heading"])
        steered = flying.copy()
        for weight, way, among, sign in (
            (params.separation, "crowd", "close", -1),
            (params.alignment, "course", "seen", 1),
            (params.cohesion, "centre", "seen", 1),
        ):
            urged = np.flatnonzero(view[among])
            desired = sign * params.top_speed * towards(view[way][urged])
            steered[urged] += weight * capped(desired - flying[urged], params.force)
        return {"heading": bearing(steered), "speed": np.minimum(np.abs(steered), params.top_speed)}

    def explain(self, view: View, say: Say) -> str:
        params = self.params
        return say(
            "rule", weights=f"{params.separation:g}:{params.alignment:g}:{params.cohesion:g}"
        )

    def apply(self, state: State, actions: Actions, draws: Draws) -> State:
        flying = wanted_velocity(state, actions)
        return state.updated(**motion(self.sky.inside(place(state) + flying), flying))

    def outcomes(self, state: State, actions: Actions) -> Outcomes:
        return {"polarisation": abs(_unit(velocity(state)).mean())}

    def reward(self, state: State, actions: Actions, draws: Draws) -> Floats:
        """Flying as those in sight do, less being crowded."""
        view = self.observe(state, draws)
        alike = np.cos(np.radians(view["heading"] - view["course"])) * (view["seen"] > 0)
        return np.asarray(
            alike * view["speed"] / self.params.top_speed - 0.25 * (view["close"] > 0)
        )

    @operation
    def startle(self, state: State, chosen: Mask, draws: Draws) -> State:
        """Send the chosen birds off in random directions."""
        away = self.params.top_speed * towards(360 * draws.uniform("startle"))
        return state.updated(**motion(place(state), np.where(chosen, away, velocity(state))))


_ANGLES = ("heading", "course", "centre", "crowd")


def _lines(view: View, say: Say) -> list[str]:
    said = ["flight", "flock" if view["seen"] else "alone", *["crowd"] * bool(view["close"])]
    return [say(name, **view) for name in said]


def _unit(vectors: Points) -> Points:
    return np.asarray(vectors / np.maximum(np.abs(vectors), 1e-300))
