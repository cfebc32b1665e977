"""What is asked of a model, and what comes back."""

import hashlib
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, get_args

import msgspec

from socium.llm.shapes import ALPHABET, Shape

# Hosted servers give no more than 20 logprobs, and some models have no token for later letters.
LETTERS = ALPHABET[:20]

Status = Literal["ok", "invalid", "refused", "truncated", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(eq=False)
class Request(ABC):
    """Requests with the same key are the same request, and are paid for once."""

    prompt: str
    key: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # Keys start alike for one persona, so that its replies share a page of a store's index.
        opening = zlib.crc32(self.prompt.partition("\n\n")[0].encode()) & 0xFFFF
        whole = hashlib.sha256(f"{self.settings()}\n{self.prompt}".encode()).hexdigest()
        self.key = f"{opening:04x}{whole[:28]}"

    @abstractmethod
    def settings(self) -> str:
        """All that identifies it besides the prompt, on one line. Stored answers rely on this."""

    @property
    def most_out(self) -> int:
        """The most tokens that its reply can have."""
        return 1


@dataclass(eq=False)
class Score(Request):
    """The chance that a reply starts with each of the first `options` letters."""

    options: int

    def settings(self) -> str:
        return f"score {self.options}"


@dataclass(eq=False)
class Generate(Request):
    shape: Shape
    draw: str
    """Sets apart replies to one prompt, and seeds them alike in a branch and its parent."""
    temperature: float
    max_tokens: int

    def settings(self) -> str:
        return json.dumps(
            ["generate", repr(self.shape), self.draw, float(self.temperature), self.max_tokens]
        )

    @property
    def most_out(self) -> int:
        return self.max_tokens

    def seed(self, bad_replies: int) -> int:
        """A bad reply changes the seed, or a deterministic server would only repeat it."""
        hashed = hashlib.sha256(f"{bad_replies} {self.draw}".encode()).digest()
        return int.from_bytes(hashed[:4]) >> 1


@dataclass(eq=False)
class Rate(Request):
    """How near the text in `prompt` is to each of some statements, as chances."""

    anchors: tuple[str, ...]

    def settings(self) -> str:
        return json.dumps(["rate", self.anchors])


class Reply(msgspec.Struct, omit_defaults=True):
    """Not a Record, because millions are made, stored and read, and this is far faster."""

    status: Status = "ok"
    text: str = ""
    """As the model wrote it. For a score, its likeliest first token."""
    value: Any = None
    """Chances that sum to 1, or what the text means under its shape."""
    coverage: float | None = None
    """How much of the model's probability fell on any of the letters."""
    problem: str = ""
    model: str = ""
    """As the server names it in this reply."""
    tokens_in: int | None = None
    tokens_out: int | None = None
    """Hidden reasoning included. None if the server gave no count."""
    tokens_cached: int = 0
    """The part of the input that the provider read from its own cache."""
    tokens_stored: int = 0
    """The part that it wrote there."""


OnFailure = Callable[[Request, Reply, bool], None]
"""Hears of each request that ends badly, and whether that is news. It may raise to stop the run."""


class Asker(Protocol):
    def ask(
        self,
        alias: str,
        requests: Sequence[Request],
        step: int,
        retries: int = 0,
        on_failure: OnFailure | None = None,
    ) -> dict[str, Reply]:
        """A reply under each request's key. Once this returns, failures too are final."""
