"""The whole language: importing this fills the table of functions."""

import inspect

from socium.expressions import arithmetic, chances, crowds, hearsay, queues, recall
from socium.expressions.functions import FUNCTIONS

__all__ = ["FUNCTIONS", "reference"]

_TOPICS = {
    "own values": arithmetic,
    "over others": crowds,
    "queues": queues,
    "the past": recall,
    "draws": chances,
    "words": hearsay,
}


def reference() -> dict[str, dict[str, str]]:
    """By topic, how each function is called and what it gives."""
    return {
        topic: {
            own.usage: " ".join((inspect.getdoc(own.build) or "").split())
            for own in FUNCTIONS.values()
            if own.build.__module__ == module.__name__
        }
        for topic, module in _TOPICS.items()
    }
