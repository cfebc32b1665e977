"""Requests on their way to a server, and the threads that wait for them."""

import queue
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from socium.home.allowances import Usage
from socium.llm.replicas import Replica
from socium.llm.requests import Reply, Request


@dataclass(eq=False)
class Flight:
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


class Flights:
    def __init__(self) -> None:
        self._count = self._threads = 0
        self._boarding: queue.SimpleQueue[Flight | None] = queue.SimpleQueue()
        self._landed: queue.SimpleQueue[Flight] = queue.SimpleQueue()

    def __len__(self) -> int:
        return self._count

    def start(self, flight: Flight) -> None:
        self._count += 1
        if flight.replica.backend.window is None:
            flight.fly()
            self._landed.put(flight)
            return
        self._boarding.put(flight)
        if self._threads < self._count:
            self._threads += 1
            # A daemon, so that Ctrl-C need not wait for a server.
            threading.Thread(target=self._carry, daemon=True).start()

    def landed(self, seconds: float) -> list[Flight]:
        """All that are back, after waiting up to `seconds` for the first."""
        found = []
        with suppress(queue.Empty):
            found.append(self._landed.get(timeout=seconds))
            while True:
                found.append(self._landed.get_nowait())
        self._count -= len(found)
        return found

    def close(self) -> None:
        for _ in range(self._threads):
            self._boarding.put(None)

    def _carry(self) -> None:
        while flight := self._boarding.get():
            flight.fly()
            self._landed.put(flight)
