"""Answers, levels and persona fields within a question's words."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from socium.behaviors.perception import Worded

# Any other brace is text, and so is a name in two.
_PIPE = re.compile(r"\{(\{[A-Za-z][\w.]*\})\}|\{([A-Za-z][\w.]*)\}")


def piped(text: str) -> list[str]:
    return [*dict.fromkeys(found[2] for found in _PIPE.finditer(text) if found[2])]


def filled(
    text: str, agents: NDArray[np.int64], source: Callable[[str], Worded[str]]
) -> Worded[str]:
    """For each of some agents, by their places in the sources."""
    sources = {name: source(name) for name in piped(text)}

    def word(place: int) -> str:
        return _PIPE.sub(lambda found: found[1] or sources[found[2]][agents[place]], text)

    return Worded.of([own.of_agent[agents] for own in sources.values()], len(agents), word)
