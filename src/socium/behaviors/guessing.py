"""Random actions: where training starts, and what a check of a scenario throws at it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from socium.behaviors.learned import levels
from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.items import Number, Part, Several, Text, parts
from socium.engine.scenario import Scenario


class Guessing(Behavior):
    def __init__(self, missing: float = 0) -> None:
        self._missing = missing

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        actions = {}
        for part in parts(*scenario.items()):
            actions[part.name] = values = part.missing(len(seen.ids))
            made = draws.uniform("guess at all", item=part.name) >= self._missing
            offered = _offered(part)
            values[made] = offered[draws.integers(f"guess {part.name}", 0, len(offered) - 1)[made]]
        return Decisions.by("learned", scenario.items(), actions, len(seen.ids))


def _offered(part: Part) -> NDArray[Any]:
    if isinstance(part, Text):
        return np.array(["Yes.", "I would rather not say."], object)
    if isinstance(part, Several) and part.ranked:
        places = np.arange(1, len(part.options) + 1)
        return np.array([np.roll(places * (places <= part.most), n) for n in places])
    if isinstance(part, Several):
        first = np.arange(len(part.options)) < part.least
        return np.array([first, first[::-1], np.arange(len(first)) < part.most])
    if isinstance(part, Number) and (part.low is None or part.high is None):
        return np.asarray(np.clip(np.arange(-10.0, 11), part.low, part.high))
    return levels(part)
