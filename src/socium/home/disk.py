"""Writes that a crash leaves either whole or absent."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


def write_synced(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def publish(draft: Path, path: Path) -> None:
    """Move a finished file or folder into place, durably."""
    draft.replace(path)
    if os.name == "posix":  # Windows cannot open a folder, and journals renames itself.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomic(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        write_synced(draft, data)


class Database:
    """An SQLite file, opened on first use, with `tables` created if they are missing.

    A commit outlasts this process at once, and a power cut after `sync` or `close`.
    """

    def __init__(self, path: Path, tables: str) -> None:
        self.path = path
        self._tables = tables
        self._connection: sqlite3.Connection | None = None
        # SQLite's own waiting polls ever more slowly, so a busy writer could starve the others.
        self._lock = FileLock(f"{path}.lock", poll_interval=0.002)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._locked() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def sync(self) -> None:
        with self._locked() as db:
            db.execute("PRAGMA wal_checkpoint(FULL)")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _locked(self) -> Iterator[sqlite3.Connection]:
        if not self._connection:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            if not self._connection:
                self._connection = db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
                db.row_factory = sqlite3.Row
                db.executescript(
                    f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {self._tables}"
                )
            yield self._connection
