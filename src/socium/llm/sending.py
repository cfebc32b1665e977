"""Keeping a model's servers busy, within the allowance.

Threads only wait for servers. Every decision and every write is made in the caller's thread.
"""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from socium.errors import Paused, SociumError
from socium.home.allowances import Allowance, AllowanceSpent, Usage
from socium.home.config import ModelEntry
from socium.llm.backends.base import Backend, Fault
from socium.llm.identity import Identity, canary
from socium.llm.replicas import Replica
from socium.llm.requests import Reply, Request
from socium.llm.tariff import Tariff
from socium.llm.tries import RESUME, Tries

TICK = 0.2


@dataclass(eq=False)
class _Flight:
    replica: Replica
    batch: list[Request]
    seeds: list[int]
    step: int
    debited: Usage
    is_check: bool = False
    sent_at: float = 0
    name: str = ""
    was_sent: bool = False
    replies: list[Reply] = field(default_factory=list)
    error: Exception | None = None

    def fly(self) -> None:
        self.sent_at = time.monotonic()
        try:
            if self.is_check:
                self.name = self.replica.backend.describe()
            if self.batch:
                self.was_sent = True
                self.replies = self.replica.backend.send(self.batch, self.seeds)
        except Exception as error:  # It is raised again in the caller's thread.
            self.error = error


class Sender:
    def __init__(
        self, entry: ModelEntry, backends: Sequence[Backend], allowance: Allowance
    ) -> None:
        self._entry, self._allowance = entry, allowance
        self._replicas = [Replica(backend, entry.timeout) for backend in backends]
        self._tariff = Tariff(entry, backends[0].abilities)
        self._flights: set[_Flight] = set()
        self._landed: queue.SimpleQueue[_Flight] = queue.SimpleQueue()
        self._boarding: queue.SimpleQueue[_Flight | None] = queue.SimpleQueue()
        self._threads = 0
        self._identity: Identity | None = None
        self._reported = ""

    def identify(self, step: int, pulse: Callable[[], None]) -> Identity:
        """Which weights answer. Every replica that is up must have the same."""
        nothing = Tries([], 0, {}, enforced=False)
        while not self._identity:
            self._turn(nothing, step, pulse)
            while self._flights:
                self._land(nothing, pulse)
        return self._identity

    def send(self, tries: Tries, step: int, pulse: Callable[[], None]) -> None:
        """Until nothing waits. `pulse` stores what was heard, and may raise to stop."""
        for replica in [replica for replica in self._replicas if replica.verified][:1]:
            with suppress(Fault):  # The server then refuses a long prompt itself.
                replica.backend.prepare(list(tries.waiting))
        try:
            while tries.waiting or self._in_flight():
                self._turn(tries, step, pulse)
        except SociumError:
            # What is in flight is paid for, so it is waited for and kept.
            while self._in_flight():
                with suppress(SociumError):
                    self._land(tries, pulse)
            raise

    def close(self) -> None:
        for _ in range(self._threads):
            self._boarding.put(None)

    def _in_flight(self) -> bool:
        return any(replica.flying for replica in self._replicas)

    def _turn(self, tries: Tries, step: int, pulse: Callable[[], None]) -> None:
        if not self._flights and all(replica.is_out for replica in self._replicas):
            raise self._outage()
        if tries.waiting or not self._identity:
            self._launch(tries, step)

        def refill_and_pulse() -> None:
            """Servers get more work first, so that they are not idle while replies are stored."""
            try:
                if tries.waiting and self._threads:
                    self._launch(tries, step)
            finally:
                pulse()

        self._land(tries, refill_and_pulse)

    def _launch(self, tries: Tries, step: int) -> None:
        left, taken, flights = self._allowance.left(), Usage(), list[_Flight]()
        refused: list[Request] = []
        for replica in (replica for replica in self._replicas if replica.wants_check):
            batch = canary(self._entry, replica.backend.abilities)
            if self._tariff.affordable(batch, left, taken) < len(batch):
                refused = batch
                break
            flights.append(_Flight(replica, batch, [0], step, self._tariff.bound(batch), True))
            taken += flights[-1].debited
        booked = {replica: replica.flying for replica in self._replicas}
        while tries.waiting and (offer := self._next_batch(tries)):
            replica, batch = offer
            if left.passed_by(taken + (bound := self._tariff.bound(batch))):
                refused, batch = batch[:1], batch[: self._tariff.affordable(batch, left, taken)]
                if not batch:
                    break
                bound = self._tariff.bound(batch)
            flights.append(
                _Flight(replica, tries.take(len(batch)), tries.seeds(batch), step, bound)
            )
            replica.flying += len(batch)
            taken += bound
        if not flights:
            if refused and not self._flights:  # Nothing in flight can give any back.
                raise AllowanceSpent(left, self._tariff.bound(refused))
            return
        try:
            self._allowance.debit(step, taken)
        except AllowanceSpent:  # The person withdrew it this very moment.
            for replica, flying in booked.items():
                replica.flying = flying
            raise
        for flight in flights:
            self._start(flight)

    def _next_batch(self, tries: Tries) -> tuple[Replica, list[Request]] | None:
        for replica in sorted(self._replicas, key=lambda replica: replica.flying):
            if not replica.verified:
                continue
            size = replica.backend.batch_size(tries.waiting[0])
            if room := replica.offer(size, len(tries.waiting)):
                return replica, tries.peek(room)
        return None

    def _start(self, flight: _Flight) -> None:
        self._flights.add(flight)
        flight.replica.checking |= flight.is_check
        if flight.replica.backend.window is None:
            flight.fly()
            self._landed.put(flight)
            return
        self._boarding.put(flight)
        if self._threads < len(self._flights):
            self._threads += 1
            # A daemon, so that Ctrl-C need not wait for a server.
            threading.Thread(target=self._carry, daemon=True).start()

    def _carry(self) -> None:
        while flight := self._boarding.get():
            flight.fly()
            self._landed.put(flight)

    def _land(self, tries: Tries, pulse: Callable[[], None]) -> None:
        now, landed = time.monotonic(), []
        waits = [r.ready_at - now for r in self._replicas if r.ready_at > now]
        with suppress(queue.Empty):
            landed.append(self._landed.get(timeout=min([TICK, *waits])))
            while True:
                landed.append(self._landed.get_nowait())
        corrections, stop = dict[int, Usage](), None
        for flight in landed:
            self._flights.remove(flight)
            change = self._used(flight) - flight.debited
            corrections[flight.step] = corrections.get(flight.step, Usage()) + change
            try:
                self._hear(flight, tries)
            except SociumError as error:
                stop = stop or error
        for step, change in corrections.items():
            self._allowance.correct(step, change)
        pulse()
        if stop:
            raise stop

    def _used(self, flight: _Flight) -> Usage:
        if flight.error is None:
            return self._tariff.bill(flight.batch, flight.replies)
        billed = flight.was_sent and isinstance(flight.error, Fault) and flight.error.billed
        return self._tariff.presumed(flight.batch) if billed else Usage()

    def _hear(self, flight: _Flight, tries: Tries) -> None:
        replica = flight.replica
        if flight.is_check:
            replica.checking = False
        else:
            replica.flying -= len(flight.batch)
        if isinstance(flight.error, Fault):
            replica.failed(flight.error, flight.sent_at)
            tries.fault([] if flight.is_check else flight.batch, flight.error)
        elif flight.error:
            raise flight.error
        elif flight.is_check:
            replica.succeeded(0, flight.sent_at)
            self._verify(flight)
        else:
            replica.succeeded(len(flight.batch), flight.sent_at)
            self._check_name(flight)
            for request, reply in zip(flight.batch, flight.replies, strict=True):
                tries.hear(request, reply)

    def _verify(self, flight: _Flight) -> None:
        found = Identity.of(flight.name, self._entry.weights, next(iter(flight.replies), None))
        self._identity = self._identity or found
        if not found.matches(self._identity):
            raise SociumError(
                f"{flight.replica.backend.address} has {found.set_against(self._identity)}, but "
                f"this run's answers come from {self._identity.name}. Give every replica the same "
                "model, then run again."
            )
        self._check_name(flight)
        flight.replica.verified = True

    def _check_name(self, flight: _Flight) -> None:
        named = flight.replies[0].model if flight.replies and not self._entry.weights else ""
        self._reported = self._reported or named
        if named and named != self._reported:
            raise SociumError(
                f"{flight.replica.backend.address} began to answer as {named} in place of "
                f"{self._reported}. Register the model under a name that means one of them."
            )

    def _outage(self) -> Paused:
        faults = " ".join(dict.fromkeys(str(replica.fault) for replica in self._replicas))
        wait = min(replica.ready_at for replica in self._replicas) - time.monotonic()
        asked = f" It asks for {wait / 60:,.0f} minutes of rest." if wait > 60 else ""
        return Paused(f"{faults}{asked} The run is paused. {RESUME}")
