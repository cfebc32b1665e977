"""The ways in which agents can decide."""

from socium.behaviors.llm import LlmSpec
from socium.behaviors.rule import RuleSpec

BehaviorSpec = RuleSpec | LlmSpec
BEHAVIORS: dict[str, type[BehaviorSpec]] = {"rule": RuleSpec, "llm": LlmSpec}
