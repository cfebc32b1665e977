"""The requests that still need a reply, and when each is tried again or given up."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from socium.errors import Paused
from socium.llm.backends.base import Fault
from socium.llm.requests import Generate, Reply, Request
from socium.llm.shapes import Invalid, Malformed

# How often one request may meet each kind of fault.
MOST_FAULTS = {"broken": 5, "lost": 6, "busy": 20, "unreachable": 20}
ALONE_AFTER = 2
RESUME = "Nothing is lost: run again to resume."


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
        self._faults = Counter[tuple[str, str]]()
        self._harvest = Harvest()

    def peek(self, most: int) -> list[Request]:
        """The next requests that can go together.

        One that has broken its batch goes alone, so that it cannot take others with it again.
        """
        batch: list[Request] = []
        for request in self.waiting:
            alone = bool(self._faults) and self._faults[request.key, "broken"] >= ALONE_AFTER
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
        servers_fault = False
        if reply.status == "ok" and isinstance(request, Generate):
            try:
                reply.value = request.shape.read(reply.text)
            except Invalid as error:
                reply.status, reply.problem = "invalid", str(error)
                servers_fault = self._enforced and isinstance(error, Malformed)
        if reply.status == "ok":
            self._harvest.good.append((request, reply))
            return
        self._bad[request.key] += 1
        # What the model could not have written says nothing of its seed, which therefore stays.
        self._reseeded[request.key] += not servers_fault
        if self._bad[request.key] > self._retries:
            self._harvest.failed.append((request, reply))
        else:
            self._harvest.retried.append((request, reply))
            self.waiting.appendleft(request)

    def fault(self, batch: Sequence[Request], fault: Fault) -> None:
        for request in reversed(batch):
            self._faults[request.key, fault.kind] += 1
            if self._faults[request.key, fault.kind] < MOST_FAULTS[fault.kind]:
                self.waiting.appendleft(request)
            elif fault.kind == "broken":
                self._harvest.failed.append((request, Reply("failed", problem=str(fault))))
            else:  # It says nothing about the request, so it is never recorded as its answer.
                raise Paused(f"{fault} The run is paused. {RESUME}")

    def harvest(self) -> Harvest:
        """What has been heard since the last harvest."""
        found, self._harvest = self._harvest, Harvest()
        return found
