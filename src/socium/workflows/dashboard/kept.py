"""What takes a pass over every agent is worked out once, and kept in the home's cache.

An entry is served only while all that it rests on is unchanged. So a restriction or a withdrawal
hides it at once, and a withdrawal then deletes the folder.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from socium.errors import Damaged
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.home.sealed import read_sealed, sealed
from socium.schema import Record, digest
from socium.study_state.erasures import check_settled, unfinished
from socium.workflows.keeping import installed

HELD_SECONDS = 300
T = TypeVar("T")
_working = defaultdict[str, threading.Lock](threading.Lock)


class _Entry(Record):
    stamp: str
    text: str


def kept(home: Home, subject: Sequence[object], state: object, make: Callable[[], str]) -> str:
    """`state` is whatever else the text depends on. A subject keeps only its latest."""
    check_settled(home)
    path, stamp = _path(home, subject), _stamp(home, state)
    with _working[path.name]:
        if (text := _read(path, stamp)) is not None:
            return text
        text = make()
        if stamp == _stamp(home, state) and not unfinished(home):
            with suppress(OSError):  # A full disk must not hide results.
                write_atomic(path, sealed(_Entry(stamp=stamp, text=text)))
    return text


def is_kept(home: Home, subject: Sequence[object], state: object) -> bool:
    return _read(_path(home, subject), _stamp(home, state)) is not None


class Held(Generic[T]):
    """The same for the two latest values, in memory, until they have gone unused for a while."""

    def __init__(self) -> None:
        self._lock, self._values = threading.Lock(), dict[str, T]()
        self._release: threading.Timer | None = None

    def get(self, home: Home, state: object, make: Callable[[], T]) -> T:
        check_settled(home)
        stamp = _stamp(home, [str(home.path), state])
        with self._lock:
            if (value := self._values.pop(stamp, None)) is None:
                value = make()
            self._values = dict([*self._values.items()][-1:]) | {stamp: value}
            if self._release:
                self._release.cancel()
            self._release = threading.Timer(HELD_SECONDS, self._values.clear)
            self._release.daemon = True
            self._release.start()
        return value


def _path(home: Home, subject: Sequence[object]) -> Path:
    return home.path / "cache" / "dashboard" / f"{digest(subject)[:32]}.json"


def _read(path: Path, stamp: str) -> str | None:
    with suppress(Damaged):
        if (entry := read_sealed(_Entry, path)).stamp == stamp:
            return entry.text
    return None


def _stamp(home: Home, state: object) -> str:
    privacy = {own.name: own.read_bytes().hex() for own in home.path.glob("pools/*.privacy.json")}
    with home.reading() as db:
        [erased] = db.execute("SELECT count(*) FROM marks WHERE mark = 'erased'").fetchone()
    return digest([installed(), privacy, erased, state])
