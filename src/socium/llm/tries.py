"""The requests that still need a reply, and when each is tried again or given up."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from socium.errors import Paused, SociumError
from socium.llm.backends.base import Fault
from socium.llm.requests import Generate, Reply, Request, Status
from socium.llm.shapes import Invalid, Malformed

# A server that fails three times running gets no more requests until it passes a check. So a
# request that meets more faults than that has met them on a server that was well.
MOST_FAULTS, MOST_BUSY = 5, 20
ALONE_AFTER = 2
# Below this, the model meant to say something else, such as a refusal.
LEAST_COVERAGE = 0.05
# Below this, it is an answer, but one that people are warned about.
LOW_COVERAGE = 0.5
_FILTERED = re.compile(r"content[ _](filter|policy|management)|invalid_prompt|flagged")


def judge(request: Request, reply: Reply) -> Invalid | None:
    """Read a reply's value, or mark it invalid. For a written one, also return what was wrong."""
    if reply.status == "ok" and isinstance(request, Generate):
        try:
            reply.value = request.shape.read(reply.text)
        except Invalid as error:
            reply.status, reply.problem = "invalid", str(error)
            return error
    elif reply.coverage is not None and reply.coverage < LEAST_COVERAGE:
        reply.status, reply.value = "invalid", None
        reply.problem = f"Only {reply.coverage:.1%} of its probability is on the option letters."
    return None


def paused(reason: object) -> Paused:
    return Paused(f"{reason} The run is paused. Nothing is lost: run again to resume.")


@dataclass
class Harvest:
    good: list[tuple[Request, Reply]] = field(default_factory=list)
    retried: list[tuple[Request, Reply]] = field(default_factory=list)
    failed: list[tuple[Request, Reply]] = field(default_factory=list)


class Tries:
    def __init__(
        self, requests: Iterable[Request], retries: int, earlier: Mapping[str, int], enforced: bool
    ) -> None:
        """`earlier` counts bad replies before a pause. `enforced`: the server applies schemas."""
        # Sorted prompts share prefixes with their neighbours, which every backend rewards.
        self.waiting = deque(sorted(requests, key=lambda r: (type(r).__name__, r.prompt)))
        self._retries, self._enforced = retries, enforced
        self._reseeded = Counter(earlier)
        self._bad = Counter[str]()
        self._faults, self._busy = Counter[str](), Counter[str]()
        self._harvest = Harvest()

    def peek(self, most: int) -> list[Request]:
        """The next requests that can go together.

        One that has broken its batch goes alone, so that it cannot take others with it again.
        """
        batch: list[Request] = []
        for request in self.waiting:
            alone = bool(self._faults) and self._faults[request.key] >= ALONE_AFTER
            if len(batch) == most or (batch and (alone or type(request) is not type(batch[0]))):
                break
            batch.append(request)
            if alone:
                break
        return batch

    def take(self, count: int) -> list[Request]:
        return [self.waiting.popleft() for _ in range(count)]

    def seeds(self, batch: Sequence[Request]) -> list[int]:
        return [r.seed(self._reseeded[r.key]) if isinstance(r, Generate) else 0 for r in batch]

    def hear(self, request: Request, reply: Reply) -> None:
        servers_fault = isinstance(judge(request, reply), Malformed) and self._enforced
        if reply.status == "ok":
            self._harvest.good.append((request, reply))
            return
        self._bad[request.key] += 1
        # What the model could not have written says nothing of its seed, which therefore stays.
        self._reseeded[request.key] += not servers_fault
        # Probabilities would only come out the same again.
        if self._bad[request.key] > self._retries or not isinstance(request, Generate):
            self._harvest.failed.append((request, reply))
        else:
            self._harvest.retried.append((request, reply))
            self.waiting.appendleft(request)

    def fault(self, batch: Sequence[Request], fault: Fault) -> None:
        for request in reversed(batch):
            self._faults[request.key] += fault.billed
            self._busy[request.key] += fault.kind == "busy"
            if self._busy[request.key] == MOST_BUSY:
                raise paused(fault)
            if self._faults[request.key] < MOST_FAULTS:
                self.waiting.appendleft(request)
            else:
                self._harvest.failed.append((request, Reply("failed", problem=str(fault))))

    def rejected(self, batch: Sequence[Request], error: SociumError) -> None:
        """Only a request that was turned down on its own is known to be the cause."""
        if len(batch) > 1:
            for request in reversed(batch):
                self._faults[request.key] = max(self._faults[request.key], ALONE_AFTER)
                self.waiting.appendleft(request)
            return
        status: Status = "refused" if _FILTERED.search(str(error)) else "failed"
        reply = Reply(status, problem=str(error), tokens_in=0, tokens_out=0)
        self._harvest.failed.append((batch[0], reply))

    def harvest(self) -> Harvest:
        """What has been heard since the last harvest."""
        found, self._harvest = self._harvest, Harvest()
        return found
