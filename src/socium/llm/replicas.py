"""How much one server is sent at a time, and how long it is left alone after a fault."""

import random
import time

from socium.llm.backends.base import Backend, Fault

FIRST_WINDOW = 16
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30
# Their pauses add up to a minute, which outlasts a quota that is set by the minute.
MOST_STRIKES = 9
DOUBT_AFTER = 3
LONGEST_RETRY_AFTER = 600
LONGEST_SILENCE = 60


class Replica:
    """The window of requests in flight doubles until the server pushes back, then halves."""

    def __init__(self, backend: Backend, timeout: float) -> None:
        self.backend = backend
        self.flying = 0
        self.ready_at = 0.0
        self.verified = False
        """Whether it has shown that it holds the run's model, since it was last in doubt."""
        self.checking = False
        self.fault: Fault | None = None
        self._timeout = timeout
        self._window = float(min(FIRST_WINDOW, backend.window or FIRST_WINDOW))
        self._growth = 1.0
        self._strikes = 0
        self._last_setback = 0.0
        self._heard_at: float | None = None

    def offer(self, batch_size: int, waiting: int) -> int:
        """How many requests it takes now, in one batch."""
        if not self.verified or time.monotonic() < self.ready_at:
            return 0
        if self.backend.window is None:
            return 0 if self.flying else batch_size
        # With two batches in flight, the server has the next one when it ends the first.
        size = min(batch_size, max(1, int(self._window) // 2), waiting)
        return size if self.flying + size <= self._window else 0

    @property
    def wants_check(self) -> bool:
        return not self.verified and not self.checking and time.monotonic() >= self.ready_at

    @property
    def is_out(self) -> bool:
        """Whether waiting for it is no longer worth a person's time."""
        if not self.fault:
            return False
        never_there = self.fault.kind == "unreachable" and self._heard_at is None
        too_long = self.ready_at - time.monotonic() > LONGEST_RETRY_AFTER
        return too_long or self._strikes >= (DOUBT_AFTER if never_there else MOST_STRIKES)

    def doubt_if_silent(self) -> None:
        """Between steps, or while this computer slept, it may have been given other weights."""
        if self.backend.window and time.time() - (self._heard_at or 0) > LONGEST_SILENCE:
            self.verified = False

    def passed_check(self) -> None:
        self._heard_at = time.time()
        # A busy server may still find room for so small a request.
        if not self.fault or self.fault.kind != "busy":
            self._strikes = 0

    def succeeded(self, size: int, sent_at: float) -> None:
        self._strikes, self._heard_at = 0, time.time()
        # A server that queues requests pushes back only by answering later.
        lateness = (time.monotonic() - sent_at) / self._timeout
        if lateness < 1 / 6:
            self._window = min(self._window + size * self._growth, self.backend.window or 1)
        elif lateness > 1 / 2 and self._is_news(sent_at):
            self._halve()

    def failed(self, fault: Fault, sent_at: float) -> None:
        self.fault, pause = fault, 0.0
        if self._is_news(sent_at):
            pause = min(FIRST_PAUSE * 2 ** min(self._strikes, 20), LONGEST_PAUSE)
            pause *= random.uniform(1, 1.25)  # Runs that share a server do not return together.
            self._strikes += 1
            if fault.kind in ("busy", "lost"):
                self._halve()
        self.ready_at = max(self.ready_at, time.monotonic() + max(pause, fault.retry_after or 0))
        if fault.kind == "unreachable" or self._strikes >= DOUBT_AFTER:
            self.verified = False  # It may come back with other weights.

    def _is_news(self, sent_at: float) -> bool:
        """Requests that were in flight together meet the same trouble, which counts once."""
        if news := sent_at >= self._last_setback:
            self._last_setback = time.monotonic()
        return news

    def _halve(self) -> None:
        self._window, self._growth = max(1, self._window / 2), 0.125
