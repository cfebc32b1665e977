"""Getting written replies: several for each situation, or one for each agent."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from socium.behaviors.asking import Asking, Audience, Embed, Outcome, Replies
from socium.behaviors.llm import LlmSpec
from socium.behaviors.prompts import Writer
from socium.behaviors.questions import Order, Question, finished, meant, orders_of, question
from socium.engine.behavior import Situation
from socium.engine.draws import Draws
from socium.engine.items import Choice, Item, parts
from socium.llm.requests import STATUSES, Rate, Reply
from socium.llm.shapes import Words
from socium.stats.scores import largest_gap

REACTION_WORDS = 50
# With fewer replies in each order, the gap between orders is mostly noise.
LEAST_FOR_GAP = 100
Orders = tuple[Order, ...]


class Sampling(Asking):
    """An agent takes one of its situation's replies, so a failed one is its share of the misses."""

    all_or_none = False

    def __init__(
        self, spec: LlmSpec, writer: Writer, audience: Audience, draws: Draws, item: Item
    ) -> None:
        super().__init__(spec, writer, audience, draws, item.name)
        self._item, self._way = item, spec.way(item, writer.model)
        self._orders: list[list[Orders]] = []
        if self._way == "generate":
            now = f"{draws.seed} {draws.replicate} {draws.step} {draws.round} {item.name}"
            plans = [(c, f"{now} agent {i}") for c, i in zip(self.of_agent, self._ids, strict=True)]
            self.of_agent, count = np.arange(len(plans)), 1
        else:
            plans = [(n, self._shared_draw(c)) for n, c in enumerate(audience.contexts)]
            count = spec.samples
        possible, ask = orders_of(item, spec.orders), cache(self._question)

        @cache
        def write(context: int, shown: tuple[Orders, ...]) -> tuple[list[str], int]:
            questions = [ask(orders) for orders in shown]
            longest = max(map(self._most_tokens, questions))
            return writer.prompts(audience.contexts[context], questions, longest)

        for context, draw in plans:
            shown = tuple(_spread(possible, draw, count))
            prompts, trimmed = write(context, shown)
            self._orders.append(list(shown))
            self._trimmed.append(trimmed)
            self.requests.append(
                [
                    self._generate(prompt, ask(orders), f"{draw} {n}")
                    for n, (prompt, orders) in enumerate(zip(prompts, shown, strict=True))
                ]
            )

    def decide(self, replies: Replies, embed: Embed) -> Outcome:
        found = [[replies[request.key] for request in row] for row in self.requests]
        ratings: list[list[str]] = [[] for _ in found]
        if self._way == "similarity":
            found, ratings = self._rated(found, embed)
        values = [
            self._values(row, orders) for row, orders in zip(found, self._orders, strict=True)
        ]
        status = np.sort([[STATUSES.index(reply.status) for reply in row] for row in found])
        luck = self._draws.uniform("failure", self._ids, self._item.name)
        status = status[self.of_agent, (luck * status.shape[1]).astype(np.int64)]
        if isinstance(self._item, Choice):
            return self._chosen(self._item, values, status, ratings)
        # In order of value, so that a shift upward moves nobody down.
        ranked = [sorted(value for _, value in row) for row in values]
        flat, good = [value for row in ranked for value in row], status == 0
        starts = np.cumsum([0, *map(len, ranked)])
        luck = self._draws.uniform("sample", self._ids, self._item.name)
        taken = (luck * np.diff(starts)[self.of_agent]).astype(np.int64)
        actions = {}
        for index, part in enumerate(parts(self._item)):
            actions[part.name] = column = part.missing(len(taken))
            if flat:
                held = np.array([value[index] for value in flat], column.dtype)
                column[good] = held[(starts[self.of_agent] + taken)[good]]
        return Outcome(actions, status, [self._situation(n) for n in range(len(found))])

    def _situation(self, index: int, **found: Any) -> Situation:
        shared = 0 if self._way == "generate" else self._spec.samples
        return super()._situation(index, samples=shared, **found)

    def _question(self, orders: Orders) -> Question:
        wording = self._writer.wording
        asked = question(wording, self._item, orders)
        if self._way == "similarity":
            asked = Question(asked.text, "", wording.phrase("react"), Words(REACTION_WORDS))
        return finished(wording, asked, self._spec.reasoning)

    def _rated(
        self, found: list[list[Reply]], embed: Embed
    ) -> tuple[list[list[Reply]], list[list[str]]]:
        """Each good text's place on the scale, in place of the text."""
        assert isinstance(self._item, Choice)
        anchors = tuple(map(self._writer.wording.term, self._item.anchors))
        rows = [
            [Rate(self._answer(r), anchors) if r.status == "ok" else r for r in row]
            for row in found
        ]
        rated = embed([rate for row in rows for rate in row if isinstance(rate, Rate)])
        return (
            [[rated[r.key] if isinstance(r, Rate) else r for r in row] for row in rows],
            [[rate.key for rate in row if isinstance(rate, Rate)] for row in rows],
        )

    def _values(self, row: Sequence[Reply], shown: Sequence[Orders]) -> list[tuple[Orders, Any]]:
        good = [(o, reply) for o, reply in zip(shown, row, strict=True) if reply.status == "ok"]
        if self._way == "similarity":
            return [((), reply.value) for _, reply in good]
        return [(orders, meant(self._item, orders, self._answer(reply))) for orders, reply in good]

    def _chosen(
        self,
        choice: Choice,
        values: list[list[tuple[Orders, Any]]],
        status: Any,
        ratings: list[list[str]],
    ) -> Outcome:
        count = len(choice.options)
        chances, by_order = np.zeros((len(values), count)), dict[Orders, Any]()
        for shares, row in zip(chances, values, strict=True):
            for orders, value in row:
                if self._way == "similarity":
                    shares += np.divide(value, len(row))
                else:
                    shares[value[0]] += 1 / len(row)
                    by_order.setdefault(orders, np.zeros(count))[value[0]] += 1
        counts, gap = np.array(list(by_order.values())), None
        if len(counts) > 1 and counts.sum(axis=1).min() >= LEAST_FOR_GAP:
            gap = largest_gap(counts / counts.sum(axis=1, keepdims=True))
        situations = [self._situation(n, ratings=ratings[n]) for n in range(len(values))]
        return Outcome(
            self._drawn(choice, chances, status),
            status,
            [
                replace(situation, chances=shares.tolist(), order_gap=gap) if row else situation
                for situation, shares, row in zip(situations, chances, values, strict=True)
            ],
        )


def _spread(possible: Sequence[Sequence[Order]], draw: str, count: int) -> list[Orders]:
    """For each of `count` replies, an order for each part: evenly spaced, from a keyed start."""
    starts = [
        int.from_bytes(hashlib.sha256(f"{n} {draw}".encode()).digest()[:6])
        for n in range(len(possible))
    ]
    return [
        tuple(
            orders[(start + reply * len(orders) // count) % len(orders)]
            for start, orders in zip(starts, possible, strict=True)
        )
        for reply in range(count)
    ]
