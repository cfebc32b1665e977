"""Words that reach agents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from socium.tables.columns import Codes, places_in


@dataclass(frozen=True, eq=False)
class Message:
    text: str
    to: Codes | None = None
    """The ids of those who get it, or None for everyone."""
    private: bool = False
    """Whether each is told alone, rather than hearing it as news."""
    age: int = 0
    """How many steps ago it was last sent."""


def deliveries(reached: Sequence[Codes], ids: Codes) -> tuple[Codes, Codes]:
    """From whom each message reached: the messages' numbers agent by agent, and where each begins.

    The agent at place n has those from `starts[n]` up to `starts[n + 1]`.
    """
    which = np.arange(len(reached)).repeat([len(to) for to in reached])
    places = places_in(ids, np.concatenate([ids[:0], *reached]))
    order = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]
    return which[order], np.append(0, np.bincount(places[order], minlength=len(ids)).cumsum())
