"""What agents know at a step, grouped so that each distinct context is worded once."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from socium.behaviors.wording import Wording
from socium.engine.behavior import Observation
from socium.engine.scenario import Scenario
from socium.signals import moments
from socium.signals.bundle import Briefing
from socium.tables.columns import Codes, column, distinct_rows, encode


@dataclass
class Context:
    persona: str
    view: list[str]
    briefing: Briefing
    memories: list[str]
    """Messages from earlier steps, oldest first."""
    news: list[str]
    """Messages sent at this step."""
    _worded: dict[int, str] = field(default_factory=dict)

    @property
    def trimmable(self) -> int:
        return len(self.memories) + sum(len(s.values[:-1]) for s in self.briefing.signals)

    def situation(self, wording: Wording, trimmed: int) -> str:
        """Without its `trimmed` least recent parts: signals' older figures, then memories."""
        if trimmed not in self._worded:
            signals = self.briefing.signals
            older = sorted(
                (age, -index) for index, s in enumerate(signals) for age in range(1, len(s.values))
            )
            cut = [-index for _, index in older[::-1][:trimmed]]
            lines = _briefing(wording, self.briefing, [cut.count(n) for n in range(len(signals))])
            messages = self.memories[trimmed - len(cut) :] + self.news
            lines += self.view + [wording.phrase("heard", message=text) for text in messages]
            self._worded[trimmed] = "\n".join(lines)
        return self._worded[trimmed]


def contexts(
    scenario: Scenario[Any],
    seen: Observation,
    step: int,
    fields: Sequence[str],
    memory: int,
    wording: Wording,
) -> tuple[list[Context], Codes]:
    """Each distinct context, and which one each agent is in."""
    persona = {name: encode(column(scenario.roster.table, name)) for name in fields}
    recalled = sorted(
        (m for m in seen.messages if step - m.last_sent <= memory), key=lambda m: m.last_sent
    )
    apart = [*(c for c, _ in persona.values()), *seen.view.values(), *(m.reached for m in recalled)]
    first, of_agent = distinct_rows(apart, len(scenario.roster))
    traits = {
        name: (codes, [_trait(wording, name, level) for level in levels])
        for name, (codes, levels) in persona.items()
    }

    def context(agent: int) -> Context:
        view = {name: values[agent].item() for name, values in seen.view.items()}
        heard = [message for message in recalled if message.reached[agent]]
        return Context(
            persona="\n".join(lines[c[agent]] for c, lines in traits.values() if c[agent] >= 0),
            view=scenario.describe(view, wording.say),
            briefing=seen.briefing,
            memories=[message.text for message in heard if message.last_sent < step],
            news=[message.text for message in heard if message.last_sent == step],
        )

    return [context(agent) for agent in first], of_agent


def _trait(wording: Wording, name: str, level: str) -> str:
    heading = wording.glossary.get(name) or (name[:1].upper() + name[1:]).replace("_", " ")
    return wording.phrase("trait", field=heading, value=wording.term(level).rstrip(".。"))


def _briefing(wording: Wording, briefing: Briefing, cuts: Sequence[int]) -> list[str]:
    lines = []
    if day := briefing.day:
        month = wording.term(calendar.month_name[day.month])
        when = {"day": day.day, "month": day.month, "month_name": month, "year": day.year}
        lines.append(wording.phrase("today", **when))
    for signal, cut in zip(briefing.signals, cuts, strict=True):
        figures = [
            wording.phrase(
                "figure",
                value=signal.amount(reading),
                period=reading.period,
                period_name=moments.period_in_words(reading.period),
            )
            for reading in signal.values[cut:]
        ]
        shown = ", ".join(figures) or wording.phrase("unpublished")
        lines.append(wording.phrase("signal", label=wording.term(signal.label), figures=shown))
    return lines
