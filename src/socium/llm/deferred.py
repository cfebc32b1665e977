"""Sending through Anthropic's Message Batches, which any later process can collect."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import astuple
from pathlib import Path
from typing import TypeVar

from socium.errors import Paused, SociumError
from socium.home.allowances import Allowance, AllowanceSpent, Usage
from socium.home.config import ModelEntry
from socium.home.disk import Database
from socium.llm.backends.anthropic import Anthropic
from socium.llm.backends.base import Fault
from socium.llm.replicas import Replica
from socium.llm.requests import Reply, Request
from socium.llm.tariff import Tariff
from socium.llm.tries import Tries, paused

MOST_REQUESTS, MOST_BYTES = 10_000, 100_000_000
FIRST_POLL, LONGEST_POLL = 2.0, 60.0
_TABLES = """
CREATE TABLE IF NOT EXISTS batches (
    id TEXT PRIMARY KEY, step INTEGER NOT NULL, keys TEXT NOT NULL, debited TEXT NOT NULL);
"""
T = TypeVar("T")


class Deferred:
    def __init__(
        self, backend: Anthropic, entry: ModelEntry, allowance: Allowance, path: Path
    ) -> None:
        self._backend, self._allowance, self._path = backend, allowance, path
        self._tariff = Tariff(entry.model_copy(update={"batches": True}), backend.abilities)
        self._submits = entry.batches

    def send(self, tries: Tries, step: int, pulse: Callable[[], None]) -> None:
        """Collect what an earlier process left. If the alias uses batches, send the rest too."""
        if not self._submits and not self._path.exists():
            return
        wanted = {request.key: request for request in tries.waiting}
        self._backend.prepare(list(tries.waiting))
        with closing(Database(self._path, _TABLES)) as ledger:
            with ledger.transaction() as db:
                sent = {
                    k for row in db.execute("SELECT keys FROM batches") for k in json.loads(row[0])
                }
            tries.waiting.clear()
            tries.waiting.extend(request for key, request in wanted.items() if key not in sent)
            poll = FIRST_POLL
            while True:
                with ledger.transaction() as db:
                    pending = db.execute("SELECT * FROM batches ORDER BY rowid").fetchall()
                if (
                    self._submits
                    and tries.waiting
                    and self._submit(ledger, tries, step, pulse, bool(pending))
                ):
                    continue
                if not pending:
                    return
                for batch, at, keys, debited in pending:
                    asked = [wanted[key] for key in json.loads(keys) if key in wanted]
                    self._collect(
                        ledger, batch, at, asked, Usage(*json.loads(debited)), tries, pulse
                    )
                if self._is_pending(ledger):
                    _rest(poll, pulse)
                    poll = min(poll * 1.5, LONGEST_POLL)

    def _submit(
        self, ledger: Database, tries: Tries, step: int, pulse: Callable[[], None], pending: bool
    ) -> bool:
        batch, left = _within_size(tries.peek(MOST_REQUESTS)), self._allowance.left()
        if not (count := self._tariff.affordable(batch, left, Usage())):
            if pending:  # They will give back what they did not use.
                return False
            raise AllowanceSpent(left, self._tariff.bound(batch[:1]))
        batch = tries.take(count)
        bound = self._tariff.bound(batch)

        def attempt() -> str:
            self._allowance.debit(step, bound)
            try:
                return self._backend.submit(batch)
            except SociumError as error:
                if isinstance(error, Fault) and error.billed:
                    raise Paused(
                        f"{error} The batch may have been accepted, so it stays debited. Cancel it "
                        "in Anthropic's console if it is there, then run again."
                    ) from None
                self._allowance.correct(step, Usage() - bound)
                raise

        keys = json.dumps([request.key for request in batch])
        row = (self._patiently(attempt, pulse), step, keys, json.dumps(astuple(bound)))
        with ledger.transaction() as db:
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?)", row)
        ledger.sync()
        return True

    def _collect(
        self,
        ledger: Database,
        batch: str,
        step: int,
        asked: Sequence[Request],
        debited: Usage,
        tries: Tries,
        pulse: Callable[[], None],
    ) -> None:
        results = self._patiently(lambda: self._backend.collect(batch), pulse)
        if results is None:
            return
        for request in asked:
            result = results.get(request.key, Fault("busy", "A Message Batch is gone."))
            if isinstance(result, Reply):
                tries.hear(request, result)
            elif isinstance(result, Fault):
                tries.fault([request], result)
            else:
                tries.rejected([request], result)
        try:
            pulse()
        finally:  # The replies are stored by now, even if the run is to stop.
            with ledger.transaction() as db:
                db.execute("DELETE FROM batches WHERE id = ?", (batch,))
            if results:  # One that is gone may have been billed in full.
                replies = [result for result in results.values() if isinstance(result, Reply)]
                self._allowance.correct(step, self._tariff.counted(replies) - debited)

    def _is_pending(self, ledger: Database) -> bool:
        with ledger.transaction() as db:
            return bool(db.execute("SELECT 1 FROM batches").fetchone())

    def _patiently(self, attempt: Callable[[], T], pulse: Callable[[], None]) -> T:
        server = Replica(self._backend, timeout=1)
        while True:
            try:
                return attempt()
            except Fault as fault:
                server.failed(fault, time.monotonic())
                if server.is_out:
                    raise paused(fault) from None
                _rest(server.ready_at - time.monotonic(), pulse)


def _within_size(requests: list[Request]) -> list[Request]:
    size = 0
    for count, request in enumerate(requests):
        if (size := size + len(request.prompt.encode()) + 2000) > MOST_BYTES and count:
            return requests[:count]
    return requests


def _rest(seconds: float, pulse: Callable[[], None]) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 0.2))
        pulse()
