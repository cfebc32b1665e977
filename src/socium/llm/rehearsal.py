"""Noting what a run would ask, without calling a model."""

import heapq
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from pydantic_core import to_json

from socium.home.allowances import Usage
from socium.llm.requests import Generate, OnFailure, Rate, Reply, Request, Score
from socium.llm.tariff import Tariff
from socium.llm.tokens import fewest_tokens

SAMPLE = 40


@dataclass
class Tally:
    """One try of each distinct request to one alias."""

    low: Usage = field(default_factory=Usage)
    high: Usage = field(default_factory=Usage)
    longest: Request | None = None
    wordiest: Request | None = None
    """The one whose reply may be longest."""
    sample: list[Request] = field(default_factory=list)
    """Keys end in a hash, so the requests with the smallest are a random sample."""

    def add(self, requests: Sequence[Request], tariff: Tariff) -> None:
        read = sum(fewest_tokens(request.prompt) for request in requests)
        written = sum(_shortest_reply(request) for request in requests)
        self.low += tariff.cheapest(len(requests), read, written)
        self.high += tariff.presumed(requests)
        known = [self.longest] if self.longest else []
        self.longest = max([*known, *requests], key=lambda r: len(r.prompt), default=None)
        known = [self.wordiest] if self.wordiest else []
        self.wordiest = max([*known, *requests], key=lambda r: r.most_out, default=None)
        self.sample = heapq.nsmallest(SAMPLE, [*self.sample, *requests], key=lambda r: r.key[-16:])


class Rehearsal:
    """Gives every request a made-up reply, and tallies those that are not `inherited`."""

    def __init__(self, tariffs: Mapping[str, Tariff], inherited: Set[str] = frozenset()) -> None:
        self.asked: set[str] = set()
        self.whole = {alias: Tally() for alias in tariffs}
        self.new = {alias: Tally() for alias in tariffs} if inherited else self.whole
        self._tariffs, self._inherited = tariffs, inherited

    def ask(
        self,
        alias: str,
        requests: Sequence[Request],
        step: int,
        retries: int = 0,
        on_failure: OnFailure | None = None,
    ) -> dict[str, Reply]:
        wanted = {request.key: request for request in requests}
        fresh = [request for key, request in wanted.items() if key not in self.asked]
        self.asked.update(wanted)
        if self._tariffs:
            self.whole[alias].add(fresh, self._tariffs[alias])
        if self._tariffs and self._inherited:
            own = [request for request in fresh if request.key not in self._inherited]
            self.new[alias].add(own, self._tariffs[alias])
        return {key: _made_up(request) for key, request in wanted.items()}


def _made_up(request: Request) -> Reply:
    if isinstance(request, Generate):
        value = request.shape.check(request.shape.example(int(request.key[-8:], 16) / 16**8))
        # Real texts all differ, so whatever is asked about them is asked once for each.
        return Reply(value=value + request.key if isinstance(value, str) else value)
    assert isinstance(request, Score | Rate)
    count = request.options if isinstance(request, Score) else len(request.anchors)
    return Reply(value=[1 / count] * count, coverage=1)


def _shortest_reply(request: Request) -> int:
    if isinstance(request, Generate) and request.shape.is_object:
        return len(to_json(request.shape.schema()["required"])) // 8
    return int(not isinstance(request, Rate))
