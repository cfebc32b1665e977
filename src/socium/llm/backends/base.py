"""What a backend must do, and the ways in which it can fail."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from socium.errors import SociumError, suggest
from socium.home.config import Abilities
from socium.llm.requests import LETTERS, Reply, Request

Pay = Callable[[Request, "Backend"], Reply]
"""Sends one request for a check that the person asked for, and accounts for it."""


class Fault(SociumError):
    """A failure that may pass if the request is sent again.

    unreachable, busy: the server never took the request, so it cost nothing.
    lost: it was sent, and no reply came. broken: the reply was an error or cannot be read.
    """

    def __init__(
        self,
        kind: Literal["unreachable", "busy", "lost", "broken"],
        message: str,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after

    @property
    def billed(self) -> bool:
        return self.kind in ("lost", "broken")


class Rejected(SociumError):
    """The server understood the request and will not take it as it is."""


class Backend(ABC):
    """One server, or this process. `send` is called from many threads, unless `window` is None."""

    address: str
    window: int | None
    """The most requests in flight."""
    abilities: Abilities

    @abstractmethod
    def describe(self) -> str:
        """Name the weights now behind the model's name, without a model call."""

    @abstractmethod
    def probe(self, pay: Pay) -> Abilities:
        """Find out what the model can do."""

    @abstractmethod
    def send(self, requests: Sequence[Request], seeds: Sequence[int]) -> list[Reply]:
        """One reply for each request. Written replies are not yet read."""

    def prepare(self, requests: Sequence[Request]) -> None:  # noqa: B027
        """See a step's requests before any is paid for, and refuse those that cannot be sent."""

    def batch_size(self, request: Request) -> int:
        """How many requests of this one's class can go in one `send`."""
        return 1

    def close(self) -> None:  # noqa: B027
        """Let go of connections."""


def not_served(address: str, model: str, served: Iterable[str]) -> SociumError:
    return SociumError(f"{address} does not serve {model!r}. {suggest(model, served)}")


def letter_tokens(tokenize: Callable[[str], Sequence[int]]) -> list[list[int]]:
    """For each letter, the single tokens that spell it, with or without a leading space."""
    spellings = [(tokenize(letter), tokenize(" " + letter)) for letter in LETTERS]
    return [sorted({tokens[0] for tokens in pair if len(tokens) == 1}) for pair in spellings]


def check_letters(letters: Sequence[Sequence[int]], options: int) -> None:
    for letter, tokens in zip(LETTERS[:options], letters, strict=False):
        if not tokens:
            raise SociumError(
                f"This model has no single token for the option letter {letter}. "
                "Use fewer options, another model, or behavior.ask=sample."
            )


def check_length(model: str, tokens: int, request: Request, context: int | None) -> None:
    if context is not None and tokens + request.most_out > context:
        raise SociumError(
            f"A prompt has {tokens:,} tokens and its reply up to {request.most_out:,}, but {model} "
            f"holds at most {context:,}. Shorten the persona, question or messages, or register "
            "the model with a smaller --context so that more is trimmed."
        )


def masses(logprobs: Mapping[int, float], letters: Sequence[Sequence[int]]) -> list[float]:
    return [sum([math.exp(logprobs[token]) for token in letter]) for letter in letters]


def scored(found: Sequence[float], reply: Reply) -> Reply:
    """Give a reply the chances that follow from the probability found on each letter."""
    total = sum(found)
    if not 0 <= total < 1.01:  # NaN fails this too.
        raise Fault("broken", f"The model's probabilities for the options sum to {total}.")
    if total == 0:
        reply.status, reply.problem = "invalid", "It gives no option's letter any chance."
    else:
        reply.value, reply.coverage = [mass / total for mass in found], total
    return reply
