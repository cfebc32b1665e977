"""A language model decides, asked once per distinct situation rather than once per agent.

The model gives each option a chance, and each agent takes its own keyed draw from those. An
agent whom an intervention does not touch has the same prompt, so the same chances and draw.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from socium.behaviors.prompts import DEFAULT_TEMPLATE, checked_template, option_orders, write_prompt
from socium.engine.behavior import Behavior, Decisions, Observation, Situation, Trace
from socium.engine.draws import Draws
from socium.engine.scenario import Choice, Scenario
from socium.errors import SociumError, suggest
from socium.llm.models import DEFAULT_ALIAS
from socium.llm.requests import Answer, Asker, Request
from socium.population.roster import OWN_COLUMNS
from socium.schema import Section
from socium.tables.columns import Codes, column, distinct_rows, encode

Context = tuple[dict[str, str], list[str]]
"""A persona's fields, and the sentences of its situation."""


class LlmSpec(Section):
    """A language model gives each option a chance, and each agent draws from those."""

    kind: Literal["llm"] = "llm"
    model: str = Field(DEFAULT_ALIAS, description="An alias from the person's config.")
    persona: list[str] = Field([], description="The pool fields that the model is told.")
    memory: int = Field(8, ge=0, description="For how many further steps a message is recalled.")
    template: Annotated[str, AfterValidator(checked_template)] = DEFAULT_TEMPLATE

    def check(self, scenario: Scenario[Any]) -> None:
        fields = [name for name in scenario.roster.table.column_names if name not in OWN_COLUMNS]
        for name in self.persona:
            if name not in fields:
                hint = suggest(name, fields) if fields else "Draw the population from a pool."
                raise SociumError(f"behavior.persona: agents have no field {name!r}. {hint}")
        for choice in scenario.choices():
            if choice.actual in self.persona:
                raise SociumError(
                    f"behavior.persona: {choice.actual!r} holds the real answers to "
                    f"{choice.name!r}, so the model would be scored on what it was told. Remove it."
                )

    def build(self, asker: Asker) -> Behavior:
        return LlmBehavior(self, asker)


class LlmBehavior:
    def __init__(self, spec: LlmSpec, asker: Asker) -> None:
        self._spec = spec
        self._asker = asker

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        contexts, of_agent = self._contexts(scenario, seen, draws.step)
        choices = scenario.choices()
        asked = {c.name: [self._requests(context, c) for context in contexts] for c in choices}
        requests = list(dict.fromkeys(r for rows in asked.values() for row in rows for r in row))
        answers = dict(zip(requests, self._asker.ask(requests, draws.step), strict=True))

        actions, traces = {}, {}
        for choice in choices:
            found = [
                _situation(choice, row, [answers[r] for r in row]) for row in asked[choice.name]
            ]
            chances = np.array([situation.chances for situation in found])[of_agent]
            actions[choice.name] = draws.choose(
                choice.name, scenario.roster.ids, choice.options, chances, choice.ordered
            )
            traces[choice.name] = Trace(found, of_agent)
        return Decisions(actions, source="llm", traces=traces)

    def _contexts(
        self, scenario: Scenario[Any], seen: Observation, step: int
    ) -> tuple[list[Context], Codes]:
        """Each distinct context in words, and which one each agent is in."""
        persona = {name: encode(column(scenario.roster.table, name)) for name in self._spec.persona}
        recalled = [m for m in seen.messages if step - m.last_sent <= self._spec.memory]
        apart = [
            *(c for c, _ in persona.values()),
            *seen.view.values(),
            *(m.reached for m in recalled),
        ]
        first, of_agent = distinct_rows(apart, len(scenario.roster))
        briefing = seen.briefing.in_words()

        def context(agent: int) -> Context:
            traits = {f: levels[c[agent]] for f, (c, levels) in persona.items() if c[agent] >= 0}
            view = scenario.describe({name: v[agent].item() for name, v in seen.view.items()})
            news = [f"You have heard: {m.text}" for m in recalled if m.reached[agent]]
            return traits, [*briefing, *view, *news]

        return [context(agent) for agent in first], of_agent

    def _requests(self, context: Context, choice: Choice) -> list[Request]:
        return [
            Request(write_prompt(self._spec.template, *context, choice, order), len(order))
            for order in option_orders(choice)
        ]


def _situation(choice: Choice, requests: Sequence[Request], answers: Sequence[Answer]) -> Situation:
    by_order = np.empty((len(answers), len(choice.options)))
    for row, order, answer in zip(by_order, option_orders(choice), answers, strict=True):
        row[order] = answer.chances
    return Situation(
        prompt=requests[0].prompt,
        requests=[request.key for request in requests],
        chances=by_order.mean(axis=0).tolist(),
        order_gap=float(np.abs(by_order[:, None] - by_order).sum(axis=2).max() / 2),
        coverage=sum(answer.coverage for answer in answers) / len(answers),
    )
