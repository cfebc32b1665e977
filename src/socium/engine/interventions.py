"""Scheduled changes to a run."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from socium.engine.draws import Draws
from socium.engine.groups import matching
from socium.engine.scenario import Scenario
from socium.engine.state import State
from socium.schema import Section
from socium.signals.bundle import Briefing, Bundle, Signal
from socium.signals.periods import span
from socium.tables import filters
from socium.tables.columns import Codes, as_text


class Intervention(Section):
    at: int = Field(ge=0, description="The first step that it affects.")
    until: int | None = Field(
        None,
        description="The last step. Without it a setting or a signal stays, and a message or an "
        "operation happens once.",
    )
    set: dict[str, Any] = Field({}, description="New values for the scenario's parameters.")
    signals: dict[str, float] = Field({}, description="Figures that replace a series' own.")
    broadcast: str | None = Field(None, min_length=1, max_length=10_000, description="News.")
    message: str | None = Field(
        None, min_length=1, max_length=10_000, description="Told to each in private."
    )
    do: str | None = Field(None, description="One of the scenario's operations.")
    args: dict[str, Any] = Field({}, description="The operation's arguments.")
    to: filters.Filter = Field(
        {}, description="Who is told or acted on, by persona or by state at step `at`."
    )
    share: float = Field(1, gt=0, le=1, description="The chance that each of them is.")
    count: int | None = Field(None, ge=1, description="Or how many of them are, at random.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if not (self.is_aimed or self.is_for_all):
            raise ValueError(
                "an intervention needs something to set or to broadcast, a message, signals, or "
                "an operation to do."
            )
        if self.is_selective and not self.is_aimed:
            raise ValueError(
                "to, share and count choose who is told or acted on; a setting or a signal is for "
                "all."
            )
        if self.args and not self.do:
            raise ValueError("args belong to an operation. Name it with do.")
        if self.count and self.share < 1:
            raise ValueError("give either share or count.")
        if self.until is not None and self.until < self.at:
            raise ValueError(f"until ({self.until}) comes before at ({self.at}).")
        return self

    @property
    def texts(self) -> list[str]:
        return [text for text in (self.broadcast, self.message) if text]

    @property
    def is_aimed(self) -> bool:
        """Whether it has an audience."""
        return bool(self.texts or self.do)

    @property
    def is_selective(self) -> bool:
        return bool(self.to or self.share < 1 or self.count)

    @property
    def is_for_all(self) -> bool:
        return bool(self.set or self.signals)

    @property
    def last_fired(self) -> int:
        """The last step at which it is told or done."""
        return self.at if self.until is None else self.until

    def holds_at(self, step: int) -> bool:
        return self.at <= step and (self.until is None or step <= self.until)

    def in_words(self) -> str:
        who = f"agents whose {filters.in_words(self.to)}" if self.to else "all agents"
        if self.count or self.share < 1:
            who = f"a random {self.count or f'{100 * self.share:g}%'} of {who}"
        parts = [f"set {' and '.join(_set(name, value))}" for name, value in self.set.items()]
        parts += [f"show {name} as {value:g}" for name, value in self.signals.items()]
        if self.do == "change":  # That of a custom model, whose arguments are expressions.
            values = " and ".join(f"{name} to {value}" for name, value in self.args.items())
            parts.append(f"change {values} for {who}")
        elif self.do:
            args = ", ".join(f"{name} {value}" for name, value in self.args.items())
            parts.append(f"apply {self.do}{f' ({args})' * bool(args)} to {who}")
        parts += [f'tell {who}: "{self.broadcast}"'] * bool(self.broadcast)
        parts += [f'tell {who} in private: "{self.message}"'] * bool(self.message)
        when = f"At step {self.at}" if self.until is None else f"In steps {self.at}-{self.until}"
        if self.until is None and len(parts) == len(self.set) + len(self.signals):
            when = f"From step {self.at} on"
        return f"{when}, {', and '.join(parts)}"


def _set(path: str, value: object) -> list[str]:
    if isinstance(value, dict) and value:
        return [said for name, own in value.items() for said in _set(f"{path}.{name}", own)]
    return [f"{path} to {as_text(value) if isinstance(value, bool) else value}"]


def in_order(schedule: Sequence[Intervention]) -> list[tuple[int, Intervention]]:
    """By their first step, each with its place in the schedule. The latest to start wins."""
    return sorted(enumerate(schedule), key=lambda pair: pair[1].at)


def settings_at(schedule: Sequence[Intervention], step: int) -> dict[str, Any]:
    """The parameters that are overridden at a step."""
    changes = (change.set for _, change in in_order(schedule) if change.holds_at(step))
    return {name: value for settings in changes for name, value in settings.items()}


def briefing_at(schedule: Sequence[Intervention], bundle: Bundle, step: int) -> Briefing:
    """A replaced series shows the new figure for each period that has been its latest since."""
    briefing = bundle.at(max(step, 0))
    for _, change in in_order(schedule):
        if change.signals and change.holds_at(step):
            pairs = zip(briefing.signals, bundle.at(change.at).signals, strict=True)
            signals = [_replaced(now, then, change.signals.get(now.name)) for now, then in pairs]
            briefing = briefing.model_copy(update={"signals": signals})
    return briefing


def audience(
    schedule: Sequence[Intervention],
    index: int,
    scenario: Scenario[Any],
    before: State,
    draws: Draws,
) -> Codes:
    """The ids that an intervention reaches, given the state just before its first step.

    The key leaves out what is said or done, so that sibling branches try it on the same agents.
    """
    change = schedule[index]
    rank = sum(other.at == change.at and other.is_aimed for other in schedule[:index])
    ids = before.ids[matching(scenario, before, change.to)]
    if not change.count and change.share == 1:
        return ids
    luck = Draws(draws.seed, draws.replicate, change.at).uniform("audience", ids, item=str(rank))
    return ids[np.argsort(luck)[: change.count] if change.count else luck < change.share]


def _replaced(now: Signal, then: Signal, value: float | None) -> Signal:
    if value is None:
        return now
    since = span(then.values[-1].period).start
    values = [
        r if span(r.period).start < since else r.model_copy(update={"value": value})
        for r in now.values
    ]
    return now.model_copy(update={"values": values})
