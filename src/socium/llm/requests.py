"""What is asked of a model, what comes back, and what a backend must do."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Protocol

from socium.errors import SociumError
from socium.schema import Record, digest

LETTERS = ascii_uppercase


@dataclass(frozen=True)
class Request:
    """A prompt whose reply should be one of the first `options` letters."""

    prompt: str
    options: int

    @cached_property
    def key(self) -> str:
        return digest(["letter logprobs", self.prompt, self.options])[:32]


class Answer(Record):
    chances: list[float]
    """Of each letter, summing to 1."""
    coverage: float
    """How much of the model's probability fell on any of the letters."""
    tokens: int


class Asker(Protocol):
    def ask(self, requests: Sequence[Request], step: int) -> list[Answer]: ...


class Backend(Protocol):
    batch_size: int
    address: str
    """Two servers can give one name to different weights, so the cache keeps them apart."""

    def fingerprint(self) -> str:
        """Names the weights now behind the model's name, without making a model call."""

    def score(self, requests: Sequence[Request]) -> list[Answer]: ...

    def close(self) -> None: ...


class Unavailable(SociumError):
    """A failure that may pass if the request is sent again."""


def letter_tokens(letter: str, tokenize: Callable[[str], Sequence[int]]) -> list[int]:
    """The single tokens that spell a letter, with or without a leading space."""
    spellings = [tokenize(letter), tokenize(" " + letter)]
    tokens = sorted({spelling[0] for spelling in spellings if len(spelling) == 1})
    if not tokens:
        raise SociumError(
            f"This model has no single token for the option letter {letter}. "
            f"Use at most {LETTERS.index(letter)} options, or another model."
        )
    return tokens


def read_answer(
    logprobs: Mapping[int, float], letters: Sequence[Sequence[int]], tokens: int
) -> Answer:
    masses = [sum(math.exp(logprobs[token]) for token in letter) for letter in letters]
    total = sum(masses)
    if not 0 < total < 1.01:  # NaN fails this too.
        raise Unavailable(f"The model's probabilities for the options sum to {total}.")
    return Answer(chances=[mass / total for mass in masses], coverage=total, tokens=tokens)
