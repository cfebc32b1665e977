"""What agents know at a step, grouped so that each distinct context is worded once."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, pairwise
from typing import Any

from socium.behaviors.llm import LlmSpec
from socium.behaviors.perception import Cuttable, Lines, Worded, hearing, recalling, seeing
from socium.behaviors.wording import Wording
from socium.engine.behavior import Observation
from socium.engine.scenario import Scenario
from socium.memories.story import Story
from socium.population.roster import Roster
from socium.signals import periods
from socium.signals.bundle import Briefing, Headline
from socium.tables.columns import Codes, distinct_rows, encode


@dataclass
class Context:
    persona: str
    view: list[str]
    briefing: Briefing
    history: list[str]
    """Its own earlier rounds, oldest first."""
    memories: list[str]
    """Messages from earlier steps, oldest first."""
    news: list[str]
    """Messages sent at this step."""
    story: Story | None = None
    life: Sequence[str] = ()
    """What is told of its story, once the question is known."""
    template: str = "template"
    kept: int = 0
    """How many of the last lines of its history are never trimmed."""
    _worded: dict[int, str] = field(default_factory=dict)

    @property
    def trimmable(self) -> int:
        return sum(self._parts)

    def situation(self, wording: Wording, trimmed: int) -> str:
        """Without the first `trimmed` of its parts."""
        if trimmed not in self._worded:
            self._worded[trimmed] = "\n".join(self._lines(wording, trimmed))
        return self._worded[trimmed]

    @property
    def _parts(self) -> tuple[int, ...]:
        """In the order that they go: older figures, headlines, history, memories, ends of posts."""
        return (
            sum(len(signal.values[:-1]) for signal in self.briefing.signals),
            len(self.briefing.news),
            len(self.history) - self.kept,
            len(self.memories),
            sum(isinstance(line, Cuttable) for line in self.view),
        )

    def _lines(self, wording: Wording, trimmed: int) -> list[str]:
        gone = [min(trimmed, upto) for upto in accumulate(self._parts, initial=0)]
        figures, headlines, rounds, memories, posts = (b - a for a, b in pairwise(gone))
        signals, news = self.briefing.signals, self.briefing.news
        older = sorted(
            (age, -index) for index, s in enumerate(signals) for age in range(1, len(s.values))
        )
        cut = [-index for _, index in older[::-1][:figures]]
        lines = _briefing(wording, self.briefing, [cut.count(n) for n in range(len(signals))])
        lines += [
            wording.phrase("headline", **_period(own.period), text=own.text)
            for own in sorted(news[: len(news) - headlines], key=_start)
        ]
        if history := self.history[rounds:]:
            lines += [*history, wording.phrase("now")]
        view = _cut_from_the_end(self.view, posts)
        return [*self.life, *lines, *view, *self.memories[memories:], *self.news]


def _start(headline: Headline) -> datetime:
    return periods.span(headline.period).start


def _cut_from_the_end(view: Sequence[str], count: int) -> list[str]:
    shorter = [(n, line.short) for n, line in enumerate(view) if isinstance(line, Cuttable)]
    cut = dict(shorter[len(shorter) - count :])
    return [cut.get(n, line) for n, line in enumerate(view)]


def contexts(
    scenario: Scenario[Any],
    seen: Observation,
    step: int,
    spec: LlmSpec,
    wording: Wording,
    stories: Worded[Story] | None = None,
    view: Worded[Lines] | None = None,
) -> tuple[list[Context], Codes]:
    """Each distinct context, and which one each agent is in. `view` replaces the scenario's."""
    ids = seen.ids
    traits = _traits(scenario.roster, ids, spec, wording)
    view = view or seeing(scenario, seen, spec, wording, spec.tell_rule)
    older = sorted((m for m in seen.messages if 0 < m.age <= spec.memory), key=lambda m: -m.age)
    memories = hearing(older, ids, wording)
    news = hearing([*(m for m in seen.messages if not m.age), *seen.told()], ids, wording)
    rounds = [
        recalling(past, ago, ids, spec, wording)
        for past in seen.memory
        if spec.history and (ago := step - past.draws.step) <= spec.history
    ]
    briefed = _briefed(scenario, seen)
    known: list[Worded[Any]] = [*traits, view, memories, news, *rounds, briefed]
    known += [stories] if stories else []
    first, of_agent = distinct_rows([worded.of_agent for worded in known], len(ids))

    def context(agent: int) -> Context:
        return Context(
            persona="\n".join(filter(None, (own[agent] for own in traits))),
            view=list(view[agent]),
            briefing=briefed[agent].briefing,
            history=[past[agent] for past in rounds if past[agent]],
            memories=list(memories[agent]),
            news=list(news[agent]),
            story=stories[agent] if stories and stories[agent].lines else None,
        )

    return [context(agent) for agent in first], of_agent


def personas(roster: Roster, ids: Codes, spec: LlmSpec, wording: Wording) -> list[str]:
    traits = _traits(roster, ids, spec, wording)
    return ["\n".join(filter(None, (own[agent] for own in traits))) for agent in range(len(ids))]


def _traits(roster: Roster, ids: Codes, spec: LlmSpec, wording: Wording) -> list[Worded[str]]:
    persona = {name: encode(roster.column(name)) for name in spec.persona}
    return [
        Worded([*(trait(wording, name, level) for level in levels), ""], codes[roster.places(ids)])
        for name, (codes, levels) in persona.items()
    ]


@dataclass(frozen=True)
class _Briefed:
    """Equal if they read alike."""

    lines: tuple[str, ...]
    briefing: Briefing = field(compare=False)


def _briefed(scenario: Scenario[Any], seen: Observation) -> Worded[_Briefed]:
    places, roster = scenario.roster.places(seen.ids), scenario.roster
    fields = {name: encode(roster.field(name)) for name in seen.briefing.personal}

    def brief(agent: int) -> _Briefed:
        own = {
            name: [*levels, None][codes[places[agent]]] for name, (codes, levels) in fields.items()
        }
        briefing = seen.briefing.for_agent(own)
        return _Briefed(tuple(briefing.lines()), briefing)

    return Worded.of([codes[places] for codes, _ in fields.values()], len(places), brief)


def _period(period: str) -> dict[str, str]:
    return {"period": period, "period_name": periods.in_words(period)}


def trait(wording: Wording, name: str, level: str) -> str:
    heading = wording.glossary.get(name) or (name[:1].upper() + name[1:]).replace("_", " ")
    return wording.phrase("trait", field=heading, value=wording.term(level).rstrip(".。"))


def _briefing(wording: Wording, briefing: Briefing, cuts: Sequence[int]) -> list[str]:
    lines = []
    if day := briefing.day:
        month = wording.term(calendar.month_name[day.month])
        when = {"day": day.day, "month": day.month, "month_name": month, "year": day.year}
        lines.append(wording.phrase("today", **when))
    for fact in briefing.facts:
        label, value = wording.term(fact.label), wording.term(fact.amount(fact.values[-1]))
        lines.append(wording.phrase("signal", label=label, figures=value))
    for signal, cut in zip(briefing.signals, cuts, strict=True):
        figures = [
            wording.phrase("figure", value=signal.amount(reading), **_period(reading.period))
            for reading in signal.values[cut:]
        ]
        shown = ", ".join(figures) or wording.phrase("unpublished")
        lines.append(wording.phrase("signal", label=wording.term(signal.label), figures=shown))
    return lines
