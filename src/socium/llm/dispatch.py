"""Getting answers: from the run's own records, else the cache, else the model, at a cost."""

import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from socium.errors import SociumError
from socium.home.allowances import Allowance
from socium.llm.answers import AnswerStore
from socium.llm.requests import Answer, Backend, Request, Unavailable

RETRY_SECONDS = (0.5, 2.0)
T = TypeVar("T")


class Dispatcher:
    """`on_answers` hears how many requests were just settled, and may raise to stop the run."""

    def __init__(
        self,
        connect: Callable[[], Backend],
        records: AnswerStore,
        cache: AnswerStore,
        allowance: Allowance,
        on_answers: Callable[[int], None],
    ) -> None:
        self._connect = connect
        self._records = records
        self._cache = cache
        self._allowance = allowance
        self._on_answers = on_answers

    def ask(self, requests: Sequence[Request], step: int) -> list[Answer]:
        known = self._records.get(self._records.model() or "", requests)
        # Sorted prompts share prefixes with their neighbours, which a server's cache rewards.
        missing = sorted(set(requests) - known.keys(), key=lambda request: request.prompt)
        if missing:
            known |= self._keep(self._cached(missing))
            missing = [request for request in missing if request not in known]
            size = self._backend.batch_size
            for start in range(0, len(missing), size):
                known |= self._keep(self._call(missing[start : start + size], step))
        return [known[request] for request in requests]

    def close(self) -> None:
        if "_backend" in self.__dict__:
            self._backend.close()

    @cached_property
    def _backend(self) -> Backend:
        return self._connect()

    @cached_property
    def _model(self) -> str:
        now, before = _patiently(self._backend.fingerprint), self._records.model()
        if before not in (None, now):
            raise SociumError(
                f"Earlier answers of this version or its parent came from {before}, and the alias "
                f"now leads to {now}. Mixing them would spoil the comparison. Restore the model, "
                "or edit the study so that it runs afresh from step 0."
            )
        return now

    @property
    def _cache_key(self) -> str:
        return f"{self._model} {self._backend.address}"

    def _cached(self, requests: Sequence[Request]) -> dict[Request, Answer]:
        try:
            return self._cache.get(self._cache_key, requests)
        except sqlite3.DatabaseError as error:
            raise SociumError(
                f"The cache {self._cache.path} cannot be read ({error}). Delete it and run again; "
                "no result depends on it."
            ) from None

    def _call(self, batch: Sequence[Request], step: int) -> dict[Request, Answer]:
        def attempt() -> list[Answer]:
            self._allowance.debit(step, len(batch))
            return self._backend.score(batch)

        answers = dict(zip(batch, _patiently(attempt), strict=True))
        return self._cache.put(self._cache_key, answers)

    def _keep(self, answers: Mapping[Request, Answer]) -> dict[Request, Answer]:
        standing = self._records.put(self._model, answers)
        self._on_answers(len(standing))
        return standing


class Rehearsal:
    """Notes what a run would ask, and answers evenly, so that no model is called."""

    def __init__(self) -> None:
        self.asked: dict[Request, None] = {}

    def ask(self, requests: Sequence[Request], step: int) -> list[Answer]:
        self.asked |= dict.fromkeys(requests)
        even = {
            n: Answer(chances=[1 / n] * n, coverage=1, tokens=0)
            for n in {request.options for request in requests}
        }
        return [even[request.options] for request in requests]


def _patiently(attempt: Callable[[], T]) -> T:
    for pause in RETRY_SECONDS:
        try:
            return attempt()
        except Unavailable:
            time.sleep(pause)
    try:
        return attempt()
    except Unavailable as error:
        raise SociumError(
            f"{error} Gave up after {len(RETRY_SECONDS) + 1} tries. Finished steps and answers "
            "are kept: run again to resume."
        ) from None
