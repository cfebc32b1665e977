"""Agents follow their scenario's own rule."""

from collections.abc import Mapping
from typing import Any, Literal

from socium.engine.behavior import Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.scenario import Ruled, Scenario
from socium.errors import SociumError
from socium.llm.models import ModelPin
from socium.schema import Section


class RuleSpec(Section):
    """Agents follow the scenario's own rule. No model is called."""

    kind: Literal["rule"] = "rule"

    def check(self, scenario: Scenario[Any], models: Mapping[str, ModelPin]) -> None:
        if not isinstance(scenario, Ruled):
            raise SociumError(
                "behavior: this scenario has no rule of its own. Give it a language model: "
                "behavior: {kind: llm, model: embedded, persona: [...]}."
            )


class RuleBehavior:
    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        assert isinstance(scenario, Ruled)
        return Decisions(scenario.rule(seen.view, draws))
