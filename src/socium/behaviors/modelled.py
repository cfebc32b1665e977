"""A language model decides, and the study's fallback where the model's replies failed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from socium.behaviors.asking import Asking, Audience, Outcome, Replies
from socium.behaviors.contexts import contexts
from socium.behaviors.failures import FailureLimit
from socium.behaviors.llm import LlmSpec
from socium.behaviors.prompts import Writer
from socium.behaviors.rule import RuleBehavior
from socium.behaviors.sampling import Sampling
from socium.behaviors.weighing import Weighing
from socium.behaviors.wording import Wording
from socium.engine.behavior import SOURCES, Behavior, Decisions, Observation, Trace
from socium.engine.draws import Draws
from socium.engine.items import Choice, Item, parts
from socium.engine.scenario import Scenario
from socium.llm.models import ModelPin
from socium.llm.requests import Asker, Request

MISSING = SOURCES.index("missing")


class LlmBehavior(Behavior):
    def __init__(
        self, spec: LlmSpec, wording: Wording, models: Mapping[str, ModelPin], asker: Asker
    ) -> None:
        self.spec, self.wording, self.models, self.asker = spec, wording, models, asker
        self.history = spec.history

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        spec, items = self.spec, scenario.items()
        everyone = Audience(seen.ids, *contexts(scenario, seen, draws.step, spec, self.wording))
        decisions = Decisions({}, np.zeros(len(seen.ids), np.uint8))
        for item, (asking, outcome) in zip(
            items, self._ask(spec, [(item, everyone) for item in items], draws), strict=True
        ):
            decisions.actions.update(outcome.actions)
            decisions.traces[item.name] = Trace(
                outcome.situations,
                seen.ids,
                asking.of_agent,
                outcome.status,
                source=np.where(outcome.status == 0, 0, MISSING),
                fallback=np.full(len(outcome.status), -1),
            )
        if failed := [item for item in items if decisions.traces[item.name].status.any()]:
            if other := spec.stand_in():
                self._ask_instead(other, failed, everyone, draws, decisions)
            elif spec.fallback:
                _follow(RuleBehavior().decide(scenario, seen, draws).actions, failed, decisions)
        for trace in decisions.traces.values():
            decisions.sources[:] |= (1 << trace.source).astype(np.uint8)
        return decisions

    def _ask(
        self, spec: LlmSpec, asked: Sequence[tuple[Item, Audience]], draws: Draws
    ) -> list[tuple[Asking, Outcome]]:
        writer = Writer(self.wording, self.models[spec.model])
        askings: list[Asking] = [
            Weighing(spec, writer, audience, draws, item)
            if isinstance(item, Choice) and spec.way(item, writer.model) in ("logprobs", "stated")
            else Sampling(spec, writer, audience, draws, item)
            for item, audience in asked
        ]
        requests = [request for a in askings for row in a.requests for request in row]
        # A fallback is asked only for what has already been counted against the limit.
        limit = FailureLimit(askings, spec.max_failures, draws.step) if spec is self.spec else None
        replies = self.asker.ask(spec.model, requests, draws.step, spec.retries, limit)

        def embed(texts: Sequence[Request]) -> Replies:
            return self.asker.ask(spec.embedding, texts, draws.step)

        return [(asking, asking.decide(replies, embed)) for asking in askings]

    def _ask_instead(
        self,
        spec: LlmSpec,
        items: Sequence[Item],
        everyone: Audience,
        draws: Draws,
        decisions: Decisions,
    ) -> None:
        left = [np.flatnonzero(decisions.traces[item.name].status) for item in items]
        asked = []
        for item, agents in zip(items, left, strict=True):
            used, of_agent = np.unique(everyone.of_agent[agents], return_inverse=True)
            theirs = [everyone.contexts[index] for index in used]
            asked.append((item, Audience(everyone.ids[agents], theirs, of_agent)))
        for item, agents, (asking, outcome) in zip(
            items, left, self._ask(spec, asked, draws), strict=True
        ):
            trace = decisions.traces[item.name]
            for name, values in outcome.actions.items():
                decisions.actions[name][agents] = values
            trace.source[agents[outcome.status == 0]] = SOURCES.index("fallback:llm")
            trace.fallback[agents] = len(trace.situations) + asking.of_agent
            situations = trace.situations + outcome.situations
            decisions.traces[item.name] = replace(trace, situations=situations)


def _follow(ruled: Mapping[str, Any], items: Sequence[Item], decisions: Decisions) -> None:
    for item in items:
        trace = decisions.traces[item.name]
        failed = trace.status != 0
        for part in parts(item):
            decisions.actions[part.name][failed] = ruled[part.name][failed]
        trace.source[failed] = SOURCES.index("fallback:rule")
