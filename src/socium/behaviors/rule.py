"""Agents follow their scenario's own rule."""

from typing import Any, Literal

from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.scenario import Scenario
from socium.errors import SociumError
from socium.schema import Section


class RuleSpec(Section):
    """Agents follow the scenario's own rule. No model is called."""

    kind: Literal["rule"] = "rule"

    def check(self, scenario: Scenario[Any]) -> None:
        if not scenario.has("rule"):
            raise SociumError(
                "behavior: this scenario has no rule of its own. Give it a language model: "
                "behavior: {kind: llm, model: embedded, persona: [...]}."
            )

    def in_words(self) -> str:
        return "the scenario's own rule"


class RuleBehavior(Behavior):
    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        return Decisions.by(
            "rule", scenario.items(), scenario.rule(seen.view, draws), len(seen.ids)
        )
