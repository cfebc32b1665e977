"""Writes that a crash leaves either whole or absent."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

# The log is folded into the file every 64 MB: a page that changes often is then written once.
_SETTINGS = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 16000; PRAGMA cache_size = -64000;
"""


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

    A commit outlasts this process at once. It outlasts a power cut if `durable`, or after `sync`.
    """

    def __init__(self, path: Path, tables: str, durable: bool = False) -> None:
        self.path = path
        self._tables = "PRAGMA synchronous = FULL;" * durable + tables
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @property
    def connection(self) -> sqlite3.Connection:
        """For a single statement. Reading never waits for a writer."""
        if not self._connection:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait its turn to set a new file's journal mode.
            with FileLock(f"{self.path}.lock", poll_interval=0.002):
                self._connection = db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
                db.row_factory = sqlite3.Row
                db.executescript(_SETTINGS + self._tables)
        return self._connection

    def sync(self) -> None:
        self.connection.execute("PRAGMA wal_checkpoint(FULL)")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
