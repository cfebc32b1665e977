"""A behaviour turns what agents observe into actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.engine.draws import Draws
from socium.engine.items import Actions, Item, checked, parts, taken
from socium.engine.messages import Message
from socium.engine.scenario import Scenario, View
from socium.engine.state import Mask
from socium.signals.bundle import Briefing
from socium.tables.columns import Codes, categorical, column, encode

SOURCES = (
    "llm",
    "fallback:rule",
    "fallback:llm",
    "missing",
    "rule",
    "learned",
    "python",
    "grounded",
)
"""Who decided. Reusing a stored answer does not change it."""
MOST_HISTORY = 100


@dataclass(frozen=True, eq=False)
class Observation:
    """Physical: `view`, each agent's own or the same for all. Informational: the rest."""

    ids: Codes
    view: View
    briefing: Briefing
    messages: list[Message]
    """From interventions, oldest first."""
    told: Callable[[], list[Message]]
    """From the scenario. Only a behaviour that reads words pays for them."""
    memory: Sequence["Round"] = ()

    def among(self, chosen: Mask) -> "Observation":
        view = {name: v[chosen] if np.ndim(v) else v for name, v in self.view.items()}
        return replace(self, ids=self.ids[chosen], view=view)


@dataclass(frozen=True)
class Situation:
    """What a model was asked about one item, for all the agents who share its replies."""

    model: str
    prompt: str
    """The first of its prompts."""
    requests: list[str]
    """The keys of the stored replies, one for each order of the options or each sample."""
    trimmed: int
    """How many memories, figures and ends of posts were left out to fit the context."""
    samples: int = 0
    """How many replies its agents share, if they were sampled."""
    ratings: list[str] = field(default_factory=list)
    """The keys of the stored similarities, if replies were placed on a scale."""
    chances: list[float] | None = None
    order_gap: float | None = None
    """The largest total variation distance between two orders of the options."""
    coverage: float | None = None
    """The probability that fell on the options."""
    unblended: list[float] | None = None
    """The model's own chances, if `chances` blends them with a prior."""
    weight: float | None = None
    """The model's part in that blend."""
    agent: int | None = None
    """For a reflection, which no decision leads to: whose it is."""


@dataclass(frozen=True)
class Trace:
    """For each agent asked, positions in `situations`, in a reply's statuses, and in SOURCES."""

    situations: list[Situation]
    ids: Codes
    of_agent: Codes
    status: Codes
    """Of the study's own model, whatever a fallback then did."""
    source: Codes
    fallback: Codes
    """The situation that a fallback model was asked about, or -1."""

    def among(self, chosen: Mask) -> "Trace":
        arrays = {name: v[chosen] for name, v in vars(self).items() if name != "situations"}
        return Trace(self.situations, **arrays)

    @classmethod
    def merged(cls, turns: Sequence[tuple[Codes, "Trace"]]) -> "Trace":
        """One item's traces as one. Each comes with its agents' places, which give the order."""
        if len(turns) == 1:
            return turns[0][1]
        situations, shifted = list[Situation](), []
        for _, own in turns:
            start = len(situations)
            fallback = np.where(own.fallback < 0, -1, own.fallback + start)
            shifted.append((own.ids, own.of_agent + start, own.status, own.source, fallback))
            situations += own.situations
        order = np.concatenate([agents for agents, _ in turns]).argsort()
        return cls(situations, *(np.concatenate(own)[order] for own in zip(*shifted, strict=True)))


@dataclass(frozen=True)
class Decisions:
    actions: Actions
    sources: NDArray[np.uint8]
    """For each agent, one bit for each of SOURCES that decided any of its items."""
    traces: dict[str, Trace] = field(default_factory=dict)
    """Empty unless a model was asked."""

    @classmethod
    def by(cls, source: str, items: Sequence[Item], actions: Any, agents: int) -> "Decisions":
        """Refuses actions that lie outside the action space."""
        return cls(checked(items, actions, agents), np.full(agents, bit(source), np.uint8))

    @classmethod
    def stored(cls, items: Sequence[Item], rows: pa.Table) -> "Decisions":
        """The inverse of `columns`."""
        codes, labels = encode(column(rows, "source"))
        bits = [sum(map(bit, label.split("+"))) for label in labels]
        return cls(taken(items, rows), np.array([*bits, 0], np.uint8)[codes])

    @classmethod
    def joined(
        cls, items: Sequence[Item], agents: int, made: Sequence[tuple[Any, "Decisions"]]
    ) -> "Decisions":
        """From those of some agents, each at their places. The other agents do nothing."""
        actions = {part.name: part.missing(agents) for part in parts(*items)}
        whole = cls(actions, np.zeros(agents, np.uint8))
        for places, some in made:
            for name, values in actions.items():
                values[places] = some.actions[name]
            whole.sources[places] = some.sources
            whole.traces.update(some.traces)
        return whole

    def columns(self, items: Sequence[Item]) -> dict[str, pa.Array]:
        """With `source`, such as `llm+missing` if an agent's items had different ones."""
        changes = self.sources[1:][self.sources[1:] != self.sources[:-1]]
        mixes = np.setdiff1d(np.append(changes, self.sources[:1]), [0])
        codes = np.full(2 ** len(SOURCES), -1, np.int8)
        codes[mixes] = range(len(mixes))
        labels = ["+".join(source for source in SOURCES if mix & bit(source)) for mix in mixes]
        return {
            name: values
            for part in parts(*items)
            for name, values in part.columns(self.actions[part.name]).items()
        } | {"source": categorical(codes.take(self.sources), labels)}


@dataclass(frozen=True)
class Round:
    """What the agents who acted saw and did."""

    scenario: Scenario[Any]
    seen: Observation
    decisions: Decisions
    draws: Draws


class Behavior(ABC):
    history: int = 0
    """How many earlier steps it wants in `seen.memory`."""

    @abstractmethod
    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions: ...


def bit(source: str) -> int:
    return 1 << SOURCES.index(source)
