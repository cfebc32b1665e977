"""A behaviour turns what agents observe into actions."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from socium.engine.draws import Draws
from socium.engine.interventions import Message
from socium.engine.items import Actions
from socium.engine.scenario import Columns, Scenario
from socium.signals.bundle import Briefing
from socium.tables.columns import Codes, categorical

SOURCES = ("llm", "fallback:rule", "fallback:llm", "missing")
"""Who decided, where a model was asked. Reusing a stored answer does not change it."""


@dataclass(frozen=True)
class Observation:
    view: Columns
    briefing: Briefing
    messages: list[Message]


@dataclass(frozen=True)
class Situation:
    """What a model was asked about one item, for all the agents who share its replies."""

    model: str
    prompt: str
    """The first of its prompts."""
    requests: list[str]
    """The keys of the stored replies, one for each order of the options or each sample."""
    trimmed: int
    """How many messages and figures were left out to fit the context."""
    samples: int = 0
    """How many replies its agents share, if they were sampled."""
    ratings: list[str] = field(default_factory=list)
    """The keys of the stored similarities, if replies were placed on a scale."""
    chances: list[float] | None = None
    order_gap: float | None = None
    """The largest total variation distance between two orders of the options."""
    coverage: float | None = None
    """The probability that fell on the options."""


@dataclass(frozen=True)
class Trace:
    """For each agent, positions in `situations`, in the statuses of a reply, and in SOURCES."""

    situations: list[Situation]
    of_agent: Codes
    status: Codes
    """Of the study's own model, whatever a fallback then did."""
    source: Codes
    fallback: Codes
    """The situation that a fallback model was asked about, or -1."""


@dataclass(frozen=True)
class Decisions:
    actions: Actions
    traces: dict[str, Trace] = field(default_factory=dict)
    """Empty if a rule decided."""

    def sources(self, agents: int) -> pa.Array:
        """Each agent's label, such as `llm+missing` if its items had different sources."""
        if not self.traces:
            return categorical(np.zeros(agents, np.int8), ["rule"])
        mixes = np.bitwise_or.reduce([1 << trace.source for trace in self.traces.values()])
        found, codes = np.unique(mixes, return_inverse=True)
        labels = ["+".join(s for bit, s in enumerate(SOURCES) if mix >> bit & 1) for mix in found]
        return categorical(codes, labels)


class Behavior(Protocol):
    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions: ...
