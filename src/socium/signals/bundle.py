"""The signals frozen for a version: exactly what each step may see."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from socium.schema import Record
from socium.signals import periods
from socium.signals.provider import GRADES, Grade
from socium.signals.reading import Reading

_CURRENCIES = ("$", "£", "€", "¥")


class Signal(Record):
    source: str
    name: str
    label: str
    unit: str = ""
    decimals: int | None = None
    values: list[Reading]

    def amount(self, reading: Reading) -> str:
        if isinstance(value := reading.value, str):
            return value + self.unit
        # Adding 0 turns a negative zero into a plain one.
        exact = self.decimals is None
        size = (
            reading.in_words() if exact else f"{round(value, self.decimals) + 0:.{self.decimals}f}"
        )
        if self.unit in _CURRENCIES:
            return "-" * size.startswith("-") + self.unit + size.removeprefix("-")
        return size + self.unit

    def in_words(self) -> str:
        figures = [f"{self.amount(r)} ({periods.in_words(r.period)})" for r in self.values]
        return f"{self.label}: {', '.join(figures) or 'not yet published'}."


class Headline(Record):
    source: str
    id: str
    period: str
    published_at: str
    text: str
    url: str = ""

    def in_words(self) -> str:
        return f"In the news ({periods.in_words(self.period)}): {self.text}"


class Digest(Record):
    facts: list[Signal] = []
    signals: list[Signal] = []
    news: list[Headline] = []
    """The most relevant first."""

    def latest(self) -> dict[str, Any]:
        return {s.name: s.values[-1].value for s in (*self.facts, *self.signals) if s.values}

    def lines(self) -> list[str]:
        facts = [f"{fact.label}: {fact.amount(fact.values[-1])}." for fact in self.facts]
        return [*facts, *(s.in_words() for s in self.signals), *(h.in_words() for h in self.news)]


class Citation(Record):
    name: str
    grade: Grade
    origins: list[str]
    sha256: str
    """Of all that one step is shown of this source."""


class Briefing(Digest):
    """What one step may see."""

    day: date | None = None
    personal: dict[str, dict[str, Digest]] = {}
    """By persona field and level, what only those agents see."""
    sources: list[Citation] = []

    def for_agent(self, persona: Mapping[str, str | None]) -> "Briefing":
        own = [levels.get(persona[field] or "") for field, levels in self.personal.items()]
        parts = [self, *filter(None, own)]
        news: dict[str, Headline] = {}
        # An agent's own come first, since the last are left out if the prompt is too long.
        for headline in (headline for part in (*parts[1:], self) for headline in part.news):
            news.setdefault(headline.text, headline)
        return Briefing(
            day=self.day,
            facts=[fact for part in parts for fact in part.facts],
            signals=[signal for part in parts for signal in part.signals],
            news=list(news.values()),
        )

    def digests(self) -> Iterator[tuple[str, Digest]]:
        """Each with its audience in words, which is empty for all agents."""
        yield "", self
        for field, levels in self.personal.items():
            yield from ((f"{field}: {level}", own) for level, own in levels.items())

    def in_words(self) -> list[str]:
        """What all agents see."""
        today = [f"Today is {periods.day_in_words(self.day)}."] if self.day else []
        return today + self.lines()


class Credit(Record):
    name: str
    grade: Grade
    origin: str

    def in_words(self) -> str:
        return (
            f"Source {self.name}, graded {self.grade}"
            + f": {self.origin}" * bool(self.origin)
            + "."
        )


class Bundle(Record):
    steps: list[Briefing] = []
    """Empty for a study without dates. Facts stand in the first, and hold for all."""

    def at(self, step: int) -> Briefing:
        if not self.steps:
            return Briefing()
        briefing, personal = self.steps[step], dict(self.steps[step].personal)
        for field, levels in self.steps[0].personal.items() if step else ():
            if facts := {level: own.facts for level, own in levels.items() if own.facts}:
                now = personal.get(field, {})
                personal[field] = now | {
                    level: now.get(level, Digest()).model_copy(update={"facts": own})
                    for level, own in facts.items()
                }
        return briefing.model_copy(update={"personal": personal})

    def only(self, levels: Mapping[str, set[str]]) -> "Bundle":
        """With what all agents see, and what those of some levels of each field do."""

        def narrowed(briefing: Briefing) -> Briefing:
            personal = {
                field: {level: own for level, own in each.items() if level in levels.get(field, ())}
                for field, each in briefing.personal.items()
            }
            return briefing.model_copy(update={"personal": personal})

        return Bundle(steps=[*map(narrowed, self.steps)])

    @property
    def sources(self) -> list[Credit]:
        cited: dict[str, list[Citation]] = {}
        for citation in (citation for briefing in self.steps for citation in briefing.sources):
            cited.setdefault(citation.name, []).append(citation)
        return [
            Credit(
                name=name,
                grade=min((own.grade for own in steps), key=GRADES.index),
                origin="; ".join(dict.fromkeys(origin for own in steps for origin in own.origins)),
            )
            for name, steps in cited.items()
        ]


def is_made_up(origin: str) -> bool:
    """Whether a source's own account of its origin says so."""
    return "made-up" in origin.lower().replace(" ", "-")
