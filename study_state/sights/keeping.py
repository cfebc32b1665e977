"""Keeping what a large run's agents see, as it goes. Nothing here may stop the run."""

import logging
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from socium.engine.behavior import Decisions, Round
from socium.engine.state import State
from socium.engine.step import Watch
from socium.errors import SociumError
from socium.home import disk
from socium.study_state.sights import files
from socium.study_state.sights.words import worded
from socium.study_state.versions import Version

FROM_AGENTS = 250_000
"""A step of fewer is soon replayed."""
MOST_WORDED = 50_000
"""Agents in a round, whose view is not plain and must be put in words one by one."""
SPARE_BYTES = 10**9
Encoding = Callable[[], tuple[files.Layout, dict[str, bytes]]]


def is_slow_to_replay(version: Version) -> bool:
    return version.scenario.interacting and not version.scenario._sees_own_state


def keeps(version: Version) -> bool:
    """No page shows an agent from a restricted pool."""
    is_large = version.whole_draw.size >= FROM_AGENTS
    return is_large and is_slow_to_replay(version) and not version.min_cell


def _encoding(version: Version, played: Round) -> Encoding:
    """It calls the scenario's code now. The rest can be done on another thread."""
    seen, number = played.seen, played.draws.round
    messages = [*seen.messages, *seen.told()]
    if files.is_plain(seen.view):
        return partial(files.encoded, number, seen.ids, dict(seen.view), messages)
    if len(seen.ids) > MOST_WORDED:
        raise SociumError("They observe something that is neither a number nor text.")
    said = worded(version, played.scenario, seen, played.decisions.actions)
    lines = [said[place] for place in range(len(seen.ids))]
    return partial(files.encoded, number, seen.ids, lines, messages)


def size_of(version: Version, played: Round) -> int:
    """In bytes. Nothing is kept of a round that gives trouble."""
    with suppress(Exception):
        return sum(map(len, _encoding(version, played)()[1].values()))
    return 0


@contextmanager
def keeping(version: Version) -> Iterator[Watch | None]:
    if not keeps(version):
        yield None
        return
    with ThreadPoolExecutor(1) as thread:
        keeper = _Keeper(version, thread)
        yield keeper.watch
        keeper.wait()


class _Keeper:
    """It writes one round while the next is played, and gives up at the first trouble."""

    def __init__(self, version: Version, thread: ThreadPoolExecutor) -> None:
        self._version, self._thread = version, thread
        self._writing: Future[None] | None = None
        self._rounds: list[files.Layout] = []
        self._has_given_up = False

    def watch(self, played: Round, state: State, everyone: Decisions) -> None:
        self.wait()
        if self._has_given_up:
            return
        with self._forgiving():
            rounds, draws = played.scenario.rounds(), played.draws
            if not draws.round:
                self._check_room(played, state, everyone)
            place = draws.replicate, draws.step, draws.round
            encode = _encoding(self._version, played)
            self._writing = self._thread.submit(self._write, encode, *place, rounds)

    def wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            with self._forgiving():
                writing.result()

    def _write(self, encode: Encoding, replicate: int, step: int, number: int, rounds: int) -> None:
        where = files.folder(self._version, replicate, step)
        if not number:
            disk.remove(where)  # A stopped run may have left some rounds.
            where.mkdir(parents=True)
            self._rounds = []
        layout, contents = encode()
        for name, data in contents.items():
            (where / name).write_bytes(data)  # Their checksums tell if a power cut tore them.
        self._rounds.append(layout)
        if len(self._rounds) == rounds:
            files.seal(self._version, where, self._rounds)

    def _check_room(self, played: Round, state: State, everyone: Decisions) -> None:
        """The steps to come have the first claim on the disk, at their size in memory."""
        run, draws = self._version.spec.run, played.draws
        left = (run.replicates - draws.replicate) * run.steps - draws.step
        each = sum(own.nbytes for own in (*state.agents.values(), *state.world.values()))
        each += played.scenario.rounds() * sum(own.nbytes for own in everyone.actions.values())
        if shutil.disk_usage(self._version.home.path).free < SPARE_BYTES + left * each:
            raise SociumError("The run may need the room that is left on the disk.")

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # As from a researcher's `tell`, which no rule ever calls.
            self._has_given_up = True
            logging.getLogger(__name__).warning(
                "From here on, what agents saw is not kept, so the dashboard will replay it. %s",
                error,
            )
