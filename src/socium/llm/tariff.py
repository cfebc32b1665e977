"""What requests to one model can cost at most, and what their replies did cost."""

import json
from bisect import bisect_left
from collections.abc import Sequence

from socium.home.allowances import Cap, Usage
from socium.home.config import Abilities, ModelEntry, Prices
from socium.llm.backends.base import Fault
from socium.llm.requests import Generate, Rate, Reply, Request
from socium.llm.tokens import most_tokens

# Anthropic's prices for writing to and reading from its prompt cache, and for Message Batches.
_STORED, _CACHED, _BATCHED = 1.25, 0.1, 0.5


class Tariff:
    def __init__(self, entry: ModelEntry, abilities: Abilities) -> None:
        prices = entry.prices or Prices(input=0, output=0)
        anthropic, scale = entry.backend == "anthropic", (_BATCHED if entry.batches else 1) / 1e6
        cached = prices.input * (_CACHED if anthropic else 1)
        self.priced = entry.prices is not None
        self._input, self._output = prices.input * scale, prices.output * scale
        self._cached = (cached if prices.cached is None else prices.cached) * scale
        self._stored = self._input * (_STORED if anthropic else 1)
        self.overhead = abilities.overhead
        self._bills_schema = entry.backend in ("openai", "anthropic")

    def read(self, request: Request) -> str:
        """All the text that a request has the model read."""
        if self._bills_schema and isinstance(request, Generate):
            return request.prompt + json.dumps(request.shape.object_schema())
        if isinstance(request, Rate):
            return request.prompt + "".join(request.anchors)
        return request.prompt

    def bound(self, requests: Sequence[Request]) -> Usage:
        """No token is shorter than a byte, and no reply longer than it is allowed to be."""
        read = sum(len(self.read(request).encode()) for request in requests)
        written = sum(request.most_out for request in requests)
        return self.dearest(len(requests), read + self.overhead * len(requests), written)

    def affordable(self, requests: Sequence[Request], left: Cap, taken: Usage) -> int:
        """How many of the first requests fit in what is left, on top of what is `taken`."""

        def too_many(count: int) -> bool:
            return bool(left.passed_by(taken + self.bound(requests[:count])))

        if not too_many(len(requests)):
            return len(requests)
        return bisect_left(range(1, len(requests)), True, key=too_many)

    def presumed(self, requests: Sequence[Request]) -> Usage:
        """What requests are taken to have used when no count came back."""
        read = sum(most_tokens(self.read(request)) + self.overhead for request in requests)
        return self.dearest(len(requests), read, sum(request.most_out for request in requests))

    def wasted(self, requests: Sequence[Request], error: Exception) -> Usage:
        """What sent requests cost when they ended in an error."""
        return self.presumed(requests) if isinstance(error, Fault) and error.billed else Usage()

    def dearest(self, calls: int, read: int, written: int) -> Usage:
        cost = read * max(self._stored, self._cached) + written * self._output
        return Usage(calls, read, written, cost)

    def cheapest(self, calls: int, read: int, written: int) -> Usage:
        cost = read * min(self._input, self._cached) + written * self._output
        return Usage(calls, read, written, cost)

    def bill(self, requests: Sequence[Request], replies: Sequence[Reply]) -> Usage:
        pairs = zip(requests, replies, strict=True)
        uncounted = [request for request, reply in pairs if reply.tokens_in is None]
        return self.counted(replies) + self.presumed(uncounted)

    def counted(self, replies: Sequence[Reply]) -> Usage:
        calls = read = written = cached = stored = 0
        for reply in replies:
            calls += reply.tokens_in is not None
            read += reply.tokens_in or 0
            written += reply.tokens_out or 0
            cached += reply.tokens_cached
            stored += reply.tokens_stored
        cost = (read - cached - stored) * self._input + written * self._output
        return Usage(calls, read, written, cost + cached * self._cached + stored * self._stored)
