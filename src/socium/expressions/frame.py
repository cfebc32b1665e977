"""The moment in a run at which expressions are worked out."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from socium.engine.draws import Draws
from socium.engine.items import Actions
from socium.engine.networks import Links
from socium.engine.scenario import Scenario
from socium.engine.state import Mask, State
from socium.tables.columns import Codes


@dataclass(frozen=True, eq=False)
class Frame:
    scenario: Scenario[Any]
    parameters: Mapping[str, float]
    state: State
    draws: Draws
    actions: Actions = field(default_factory=dict)
    opening: "Frame | None" = None
    """The frame in which agents decided, once updates have moved on from it."""
    pairs: Links | None = None
    """Inside a figure over others: each other, and the agent who looks at it."""
    subgroup: Mask | None = None
    """Those whom a measure is about, if not everyone."""
    has_ended: bool = False
    """Whether the state's past holds this step already."""
    _kept: dict[str, tuple[Collection[str], Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.state)

    def kept(self, name: str, reads: Collection[str], work: Callable[[], Any]) -> Any:
        """Worked out once, until something that it reads changes."""
        if name not in self._kept:
            self._kept[name] = reads, work()
        return self._kept[name][1]

    def after(self, changed: Collection[str], **parts: Any) -> "Frame":
        valid = {n: own for n, own in self._kept.items() if not any(c in own[0] for c in changed)}
        return replace(self, _kept=valid, **parts)

    @cached_property
    def by_id(self) -> Codes | slice:
        """The order in which to add up, so that the order of rows cannot alter a last digit."""
        ids = self.state.ids
        return slice(None) if (ids[:-1] < ids[1:]).all() else np.argsort(ids)
