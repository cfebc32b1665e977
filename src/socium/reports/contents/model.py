"""A version's scenario in words, from its class alone, whatever its kind."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import Any

from pydantic import BaseModel

from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import view_of
from socium.engine.draws import Draws
from socium.engine.scenario import View
from socium.engine.state import State
from socium.errors import Withheld
from socium.reports.formats.blocks import counted
from socium.scenarios.abm.classic import Classic
from socium.scenarios.custom.scenario import Custom
from socium.signals import periods
from socium.study_state.accounts import AGENTS_SAMPLED, RULES_SHOWN, design_in_words
from socium.study_state.tree import Node
from socium.study_state.versions import Version


class Model:
    def __init__(self, node: Node, version: Version) -> None:
        self.node, self.version, self.spec = node, version, version.spec
        self.scenario = version.run.simulation.scenario_at(0)
        self.outline = self.scenario.outline if isinstance(self.scenario, Custom) else None
        self.say = LlmSpec().wording(version.scenario).say

    @property
    def name(self) -> str:
        if file := self.spec.scenario_file():
            return f"the scenario in {self.version.code(file).name}"
        return "a custom model" if self.outline else f"the scenario {self.spec.scenario['kind']}"

    def about(self) -> list[str]:
        """What its author says of it."""
        if self.outline:
            return [self.outline.model.about] * bool(self.outline.model.about)
        own = self.version.scenario
        # The module of a larger scenario is about one part of its code.
        is_whole = issubclass(own, Classic) or self.spec.scenario_file()
        parts = [sys.modules[own.__module__], own, own.Params] if is_whole else [own.Params, own]
        return [*filter(None, (doc_of(part) for part in parts if _is_authors(part)))]

    def extent(self) -> str:
        run, data, rounds = self.spec.run, self.spec.data, self.scenario.rounds()
        said = counted(run.steps, "step") + f" of {rounds:,} rounds each" * (rounds > 1)
        if not data.start:
            return said
        first, last = (periods.day_in_words(data.day(step)) for step in (0, run.steps - 1))
        return said + (
            f", one each {data.step} from {first} to {last}"
            if run.steps > 1
            else f", dated {first}"
        )

    @property
    def interventions(self) -> list[str]:
        return self._design[0]

    @property
    def account(self) -> list[str]:
        """What agents are asked, and whatever else the scenario says of itself."""
        return [line for line in self._design[1] if not line.startswith("The model, in its author")]

    def parameters(self) -> dict[str, tuple[Any, str]]:
        """Each one's value and meaning, by its path in the spec."""
        if self.outline:
            values, meanings = self.spec.scenario["parameters"], self.outline.model.meanings
            return {
                self.spec.parameter_path(n): (v, meanings.get(n, "")) for n, v in values.items()
            }
        return dict(settings(self.version.run.simulation.params, "scenario"))

    @cached_property
    def start(self) -> State | None:
        """Of the first replicate. None where an archive left out what it needs."""
        with suppress(Withheld):
            return self.version.design.start()
        return None

    @cached_property
    def seen(self) -> View | None:
        if (start := self.start) is not None:
            with suppress(Withheld):
                return self.scenario.observe(start, Draws(self.spec.run.seed, 0, 0, ids=start.ids))
        return None

    def rule(self) -> str:
        """As put to some agents at the start. A custom model's account has its own."""
        if self.outline or not self.scenario.has("explain") or self.seen is None:
            return ""
        agents = range(min(len(self.start or ()), AGENTS_SAMPLED))
        said = (self.scenario.explain(view_of(self.seen, agent), self.say) for agent in agents)
        rules = [f'"{own}"' for own in dict.fromkeys(said) if own][:RULES_SHOWN]
        lead = "Depending on the agent, the rule is" if rules[1:] else "The rule is"
        return f"{lead}: {' or '.join(rules)}" * bool(rules)

    @cached_property
    def _design(self) -> tuple[list[str], list[str]]:
        """What the checkpoint says before and after its line on the scenario and the run."""
        opening = bool(self.spec.question) + (self.node.fork is not None)
        lines = design_in_words(self.node, self.version)[opening:]
        before = [
            *takewhile(lambda own: not own.startswith(("Scenario ", "A custom model")), lines)
        ]
        return before, lines[len(before) + 1 :]


def settings(section: BaseModel, path: str) -> Iterator[tuple[str, tuple[Any, str]]]:
    """Those that have a value, each with its description."""
    for name, value in section.model_dump(mode="json").items():
        if isinstance(own := getattr(section, name, None), BaseModel) and isinstance(
            value, Mapping
        ):
            yield from settings(own, f"{path}.{name}")
        elif value not in (None, [], {}, "") and name in type(section).model_fields:
            yield f"{path}.{name}", (value, type(section).model_fields[name].description or "")


def doc_of(thing: object) -> str:
    """Its own, and never one that it inherits."""
    return " ".join((thing.__doc__ or "").split())


def _is_authors(thing: object) -> bool:
    return not (inspect.isclass(thing) and thing.__module__ == "socium.schema")
