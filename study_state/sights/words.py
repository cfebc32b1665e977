"""What agents saw in a round, as its scenario words it."""

from dataclasses import replace
from typing import Any, NamedTuple

from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import Lines, Worded, seeing
from socium.behaviors.turns import Interviewing
from socium.engine.behavior import Observation
from socium.engine.items import Actions
from socium.engine.scenario import Scenario
from socium.study_state.versions import Version


class Sighting(NamedTuple):
    """Of one agent, in a round in which it acted."""

    round: int
    seen: list[str]
    heard: list[str]


def worded(
    version: Version, scenario: Scenario[Any], seen: Observation, actions: Actions | None = None
) -> Worded[Lines]:
    """`actions` hold what an embedding model decided of it, such as the order of a feed."""
    spec = version.llm or LlmSpec()
    wording = version.wording if version.llm else spec.wording(type(scenario))
    if actions and isinstance(scenario, Interviewing):
        seen = replace(seen, view=scenario.shown(seen.view, actions))
    return seeing(scenario, seen, spec, wording, rule=False)
