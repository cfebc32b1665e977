"""A behaviour turns what agents observe into actions."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from socium.engine.draws import Draws
from socium.engine.interventions import Message
from socium.engine.scenario import Actions, Columns, Scenario
from socium.signals.bundle import Briefing
from socium.tables.columns import Codes


@dataclass(frozen=True)
class Observation:
    view: Columns
    briefing: Briefing
    messages: list[Message]


@dataclass(frozen=True)
class Situation:
    """What a model said about one choice, for all the agents who share a prompt."""

    prompt: str
    """With the options in the study's own order."""
    requests: list[str]
    """The keys of the stored answers, one for each order of the options."""
    chances: list[float]
    order_gap: float
    """The largest total variation distance between two orders of the options."""
    coverage: float


@dataclass(frozen=True)
class Trace:
    situations: list[Situation]
    of_agent: Codes


@dataclass(frozen=True)
class Decisions:
    actions: Actions
    source: str
    """Who decided, such as "rule" or "llm". Reusing a stored answer does not change it."""
    traces: dict[str, Trace] = field(default_factory=dict)


class Behavior(Protocol):
    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions: ...
