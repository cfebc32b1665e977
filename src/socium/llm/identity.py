"""Telling one set of weights from another, when a server gives both the same name."""

import math

from socium.home.config import Abilities, ModelEntry
from socium.llm.requests import LETTERS, Generate, Reply, Request, Score
from socium.llm.shapes import Words
from socium.schema import Record

# It has no right answer, so its chances are spread out and peculiar to the weights.
_CANARY = f"Think of one letter from A to {LETTERS[-1]}, at random. Answer with that letter alone."
# Rounding in 16 bits moves them by a few hundredths.
MOST_DISTANCE, MOST_COVERAGE_RATIO = 0.1, 2


def canary(entry: ModelEntry, abilities: Abilities) -> list[Request]:
    """What each server is asked before it may answer. The other backends name weights exactly."""
    if entry.backend not in ("vllm", "openai") or entry.weights:
        return []
    # Without logprobs, all that it can show is the full name that the server puts on replies.
    return [Score(_CANARY, len(LETTERS)) if abilities.logprobs else ping(abilities)]


def ping(abilities: Abilities) -> Request:
    return Generate(_CANARY, Words(1), "canary", 1, 16 + abilities.thinking)


class Identity(Record):
    name: str
    chances: list[float] | None = None
    """Its answer to the canary, if it gives logprobs."""
    coverage: float | None = None

    @classmethod
    def of(cls, described: str, weights: str | None, reply: Reply | None) -> "Identity":
        if weights or not reply:
            return cls(name=f"{described}, weights {weights}" if weights else described)
        own = reply.model and reply.model not in described
        name = f"{described}, answering as {reply.model}" if own else described
        return cls(name=name, chances=reply.value, coverage=reply.coverage)

    def matches(self, other: "Identity") -> bool:
        if self.name != other.name or (self.chances is None) != (other.chances is None):
            return False
        if not (self.chances and other.chances and self.coverage and other.coverage):
            return True
        distance = sum(abs(a - b) for a, b in zip(self.chances, other.chances, strict=True)) / 2
        apart = abs(math.log(self.coverage / other.coverage))
        return distance <= MOST_DISTANCE and apart <= math.log(MOST_COVERAGE_RATIO)

    def set_against(self, earlier: "Identity") -> str:
        """This one in words that show how it differs."""
        if self.name == earlier.name:
            return "other weights of the same name, which answer a fixed question differently"
        return self.name
