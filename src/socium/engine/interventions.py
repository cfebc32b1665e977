"""Scheduled changes to a run. What is in force at a step depends on the schedule alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from socium.engine.draws import Draws
from socium.population.roster import Roster
from socium.schema import Section
from socium.tables import filters


class Intervention(Section):
    at: int = Field(ge=0, description="The first step that it affects.")
    until: int | None = Field(
        None,
        description="The last step. Without it a setting stays, and a broadcast is sent once.",
    )
    set: dict[str, Any] = Field({}, description="New values for the scenario's parameters.")
    broadcast: str | None = Field(None, min_length=1, max_length=10_000)
    to: filters.Filter = Field({}, description="Who hears the broadcast; everyone if empty.")
    share: float = Field(1, gt=0, le=1, description="The chance that each of them does.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if not self.set and self.broadcast is None:
            raise ValueError("an intervention needs something to set or to broadcast.")
        if self.broadcast is None and (self.to or self.share < 1):
            raise ValueError("to and share choose who hears a broadcast; a setting is for all.")
        if self.until is not None and self.until < self.at:
            raise ValueError(f"until ({self.until}) comes before at ({self.at}).")
        return self

    def in_words(self) -> str:
        parts = [f"set {name} to {value}" for name, value in self.set.items()]
        if self.broadcast is not None:
            who = f"agents whose {filters.in_words(self.to)}" if self.to else "all agents"
            some = f"a random {100 * self.share:g}% of " if self.share < 1 else ""
            parts.append(f'tell {some}{who}: "{self.broadcast}"')
        when = f"At step {self.at}" if self.until is None else f"In steps {self.at}-{self.until}"
        return f"{when}, {', and '.join(parts)}"


@dataclass(frozen=True)
class Message:
    text: str
    last_sent: int
    reached: NDArray[np.bool_]


def settings_at(schedule: Sequence[Intervention], step: int) -> dict[str, Any]:
    """The parameters that are overridden at a step. The latest to start wins."""
    settings: dict[str, Any] = {}
    for change in sorted(schedule, key=lambda change: change.at):
        if change.at <= step and (change.until is None or step <= change.until):
            settings |= change.set
    return settings


def messages_by(schedule: Sequence[Intervention], roster: Roster, now: Draws) -> list[Message]:
    """Every broadcast sent up to a step, oldest first."""
    return [
        Message(
            change.broadcast,
            last_sent=min(now.step, change.at if change.until is None else change.until),
            reached=audience(schedule, index, roster, now.seed, now.replicate),
        )
        for index, change in sorted(enumerate(schedule), key=lambda pair: pair[1].at)
        if change.broadcast is not None and change.at <= now.step
    ]


def audience(
    schedule: Sequence[Intervention], index: int, roster: Roster, seed: int, replicate: int
) -> NDArray[np.bool_]:
    """Who hears one broadcast.

    The key leaves out the text, so that sibling branches test their messages on the same agents.
    """
    change = schedule[index]
    rank = sum(other.at == change.at and other.broadcast is not None for other in schedule[:index])
    luck = Draws(seed, replicate, change.at).uniform("audience", roster.ids, item=str(rank))
    return filters.matches(roster.table, change.to) & (luck < change.share)
