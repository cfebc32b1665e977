"""Writes that a crash leaves either whole or absent."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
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


@contextmanager
def transaction(path: Path, tables: str) -> Iterator[sqlite3.Connection]:
    """One serialised SQLite transaction, with `tables` created if they are missing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite's own waiting polls ever more slowly, so a busy writer could starve the others.
    with (
        FileLock(f"{path}.lock", poll_interval=0.002),
        closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db,
    ):
        db.row_factory = sqlite3.Row
        db.executescript(tables)
        db.execute("BEGIN IMMEDIATE")
        yield db  # Closing without a commit rolls back.
        db.execute("COMMIT")
