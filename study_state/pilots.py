"""A pilot: a random few of a version's own requests, sent to learn what the rest will cost.

It has its own checkpoint and allowance. Its good replies are the run's, so none is paid for twice.
"""

import time
from contextlib import closing
from pathlib import Path

from socium.errors import SociumError
from socium.home.disk import write_atomic
from socium.home.sealed import read_sealed, sealed
from socium.llm.dispatch import Dispatcher
from socium.schema import digest
from socium.study_state.costs import Forecast, Trial, forecast
from socium.study_state.versions import Version

EXAMPLES = 3


def account(key: str, pilot: bool) -> str:
    """The key under which a version's run, or its pilot, is approved, paid for and watched."""
    return digest([key, "pilot"]) if pilot else key


def trial(version: Version) -> Trial | None:
    path = _path(version)
    return (
        read_sealed(Trial, path, "Delete it: no result depends on it.") if path.exists() else None
    )


def plan(version: Version) -> Forecast:
    if not (found := forecast(version)) or not found.tally.sample:
        raise SociumError("This version needs no model call, so there is nothing to pilot.")
    return found


def fly(version: Version, dispatcher: Dispatcher) -> None:
    found, started = plan(version), time.monotonic()
    alias, sample = found.behavior.model, found.tally.sample
    replies, failures = dispatcher.attempt(
        alias, sample, version.panel.fork, found.behavior.retries
    )
    seconds = time.monotonic() - started
    with closing(version.records()) as records:
        bad = records.bad_tries(alias, [request.key for request in sample])
    tries = {
        r.key: bad.get(r.key, []) + ([replies[r.key]] if r.key in replies else []) for r in sample
    }
    tariff = found.tariffs[alias]
    # Failures come first, since they are what a person must see.
    shown = [reply for _, reply in failures] + list(replies.values())
    examples = dict.fromkeys(f"{r.status}: {r.text[:300]!r} {r.problem}".strip() for r in shown)
    result = Trial(
        usage=[tariff.bill([r] * len(tries[r.key]), tries[r.key]) for r in sample],
        failures=len(failures),
        seconds=seconds,
        examples=list(examples)[:EXAMPLES],
    )
    write_atomic(_path(version), sealed(result))


def _path(version: Version) -> Path:
    return version.home.run_folder(account(version.key, pilot=True)) / "pilot.json"
