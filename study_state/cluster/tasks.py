"""What a worker runs. Either task can be begun again at any moment, on any worker."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from socium import __version__
from socium.engine.behavior import Behavior, Decisions, Observation
from socium.engine.draws import Draws
from socium.engine.panel import Encoded
from socium.engine.scenario import Scenario
from socium.errors import SociumError
from socium.study_state.cluster.post import Line
from socium.study_state.cluster.remote import Outpost, Remote
from socium.study_state.cluster.shards import shard_of
from socium.study_state.deciders import behavior_of

SEND_EVERY = 0.5
_held: dict[tuple[str, int], Remote] = {}
"""By inbox and thread, the version last worked on, so that its roster is sent once."""


@dataclass(frozen=True)
class Order:
    inbox: str
    version: str
    replicate: int
    release: str = __version__


def run_replicate(order: Order) -> None:
    with _opened(order) as version:
        run, line, behavior = version.run, version.home.line, behavior_of(version, version.home)
        course = run.resumed(behavior, order.replicate)
        ready, sent = list[Encoded](), time.monotonic()
        try:
            while course.number < run.simulation.steps:
                ready.append(run.panel.encoded(step := course.advance(behavior), run.made_by))
                if step.asked_model or time.monotonic() - sent > SEND_EVERY:
                    lot, ready, sent = ready, [], time.monotonic()
                    line.send("store", lot)
        finally:  # An error loses no step that was finished.
            line.call("store", ready)


def decide_shard(order: Order, step: int, shard: int, shards: int) -> None:
    """It sends nothing if nobody in it acts."""
    with _opened(order) as version:
        behavior = _Shard(behavior_of(version, version.home), shard, shards)
        try:
            version.run.course(order.replicate, step, behavior.history).advance(behavior)
        except _Decided as done:
            if done.decisions:
                version.home.line.call("decided", order.replicate, step, shard, done.decisions)


def forget(inbox: str) -> None:
    for key in [key for key in _held if key[0] == inbox]:
        _held.pop(key).home.close()


@contextmanager
def _opened(order: Order) -> Iterator[Remote]:
    if order.release != __version__:
        raise SociumError(
            f"A worker has Socium {__version__}, and this computer {order.release}. Install the "
            "same release on all."
        )
    key = order.inbox, threading.get_ident()
    for left in [own for own in _held if own[1] == key[1] and own != key]:
        _held.pop(left).home.close()
    with closing(Line(order.inbox, order.version)) as line:
        home = _held[key].home if key in _held else Outpost()
        home.line = line
        if key not in _held or _held[key].key != order.version:
            _held[key] = Remote(home, order.version)
        yield _held[key]


@dataclass
class _Decided(Exception):
    decisions: Decisions | None


class _Shard(Behavior):
    """Stops the step once its own agents have decided."""

    def __init__(self, whole: Behavior, shard: int, shards: int) -> None:
        self._whole, self._shard, self._shards = whole, shard, shards
        self.history = whole.history

    def decide(self, scenario: Scenario[Any], seen: Observation, draws: Draws) -> Decisions:
        if not (own := shard_of(scenario, seen.ids, self._shards) == self._shard).any():
            raise _Decided(None)
        raise _Decided(self._whole.decide(scenario, seen.among(own), draws.among(seen.ids[own])))
