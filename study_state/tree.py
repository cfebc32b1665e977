"""Studies: numbered versions in a tree, one of them current. Nothing here is ever deleted."""

import re
import sqlite3
from datetime import UTC, datetime
from typing import Literal

from filelock import FileLock

from socium.errors import SociumError, suggest
from socium.home.folder import Home
from socium.schema import Record, checked_name
from socium.study_state.versions import Version

Author = Literal["person", "assistant"]

_TABLES = """
CREATE TABLE IF NOT EXISTS versions (
    study TEXT NOT NULL, number INTEGER NOT NULL, key TEXT NOT NULL UNIQUE, parent INTEGER,
    fork INTEGER, author TEXT NOT NULL, reason TEXT NOT NULL, created_at TEXT NOT NULL,
    PRIMARY KEY (study, number));
-- Each row moves a study to a version; the last row says which is current.
CREATE TABLE IF NOT EXISTS operations (
    id INTEGER PRIMARY KEY, study TEXT NOT NULL, kind TEXT NOT NULL, number INTEGER NOT NULL,
    author TEXT NOT NULL, created_at TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS operations_by_study ON operations (study, id);
"""


class Node(Record):
    """A version's place in its study."""

    study: str
    version: str
    key: str
    parent: str | None
    fork: int | None
    author: Author
    reason: str
    created_at: datetime

    @property
    def ref(self) -> str:
        return f"{self.study}@{self.version}"

    @property
    def parent_ref(self) -> str:
        return f"{self.study}@{self.parent}"


class Tree:
    def __init__(self, home: Home) -> None:
        self._home = home

    def names(self) -> list[str]:
        with self._home.transaction(_TABLES) as db:
            return _names(db)

    def find(self, ref: str) -> Node:
        """The version that `name@v2` names, or the current one of `name`."""
        name, marked, version = ref.strip().partition("@")
        with self._home.transaction(_TABLES) as db:
            query = "SELECT number FROM operations WHERE study = ? ORDER BY id DESC LIMIT 1"
            if not (current := db.execute(query, (name,)).fetchone()):
                raise SociumError(f"There is no study {name!r}. {suggest(name, _names(db))}")
            number = current["number"]
            if marked:
                number = int(found[1]) if (found := re.fullmatch(r"[vV]?(\d{1,9})", version)) else 0
            query = "SELECT * FROM versions WHERE study = ? AND number = ?"
            if not (row := db.execute(query, (name, number)).fetchone()):
                last = _last_number(db, name)
                hint = " This needs one version, not a series." * bool(
                    re.fullmatch(r"s\d+", version)
                )
                raise SociumError(f"{name} has no version {version!r}. It has v1 to v{last}.{hint}")
        return _node(row)

    def beside(self, node: Node, ref: str) -> Node:
        """Like `find`, but a bare `v2` means that version of `node`'s study."""
        bare = re.fullmatch(r"v\d+", ref) and ref not in self.names()
        return self.find(f"{node.study}@{ref}" if bare else ref)

    def by_key(self, key: str) -> Node:
        with self._home.transaction(_TABLES) as db:
            return _node(db.execute("SELECT * FROM versions WHERE key = ?", (key,)).fetchone())

    def open(self, ref: str) -> tuple[Node, Version]:
        node = self.find(ref)
        return node, Version(self._home, node.key)

    def nodes(self, name: str) -> list[Node]:
        with self._home.transaction(_TABLES) as db:
            query = "SELECT * FROM versions WHERE study = ? ORDER BY number"
            return [_node(row) for row in db.execute(query, (name,))]

    def editing(self, ref: str) -> FileLock:
        """Held from reading a study's current version to adding its child, so no edit is lost."""
        name = checked_name(ref.strip().partition("@")[0], "study")
        (self._home.path / "locks").mkdir(exist_ok=True)
        return FileLock(self._home.path / "locks" / f"{name}.lock")

    def add(
        self, name: str, version: Version, kind: str | None, author: Author, reason: str
    ) -> Node:
        """With a `kind`, it becomes current. The same change to a parent is the same version."""
        with self._home.transaction(_TABLES) as db:
            db.execute(
                "INSERT OR IGNORE INTO versions VALUES "
                "(?, ?, ?, (SELECT number FROM versions WHERE key = ?), ?, ?, ?, ?)",
                (
                    *(name, _last_number(db, name) + 1, version.key),
                    *(version.manifest.parent, version.manifest.fork, author, reason, _now()),
                ),
            )
            if kind:
                _move(db, version.key, kind, author)
        return self.by_key(version.key)

    def roll_back(self, name: str, version: str, author: Author) -> Node:
        name = name.partition("@")[0]
        with self.editing(name):
            node = self.find(f"{name}@{version.removeprefix(f'{name}@')}")
            with self._home.transaction(_TABLES) as db:
                _move(db, node.key, "rollback", author)
        return node


def _move(db: sqlite3.Connection, key: str, kind: str, author: Author) -> None:
    db.execute(
        "INSERT INTO operations SELECT NULL, study, ?, number, ?, ? FROM versions WHERE key = ?",
        (kind, author, _now(), key),
    )


def _names(db: sqlite3.Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT DISTINCT study FROM versions ORDER BY study")]


def _last_number(db: sqlite3.Connection, name: str) -> int:
    return (
        db.execute("SELECT MAX(number) FROM versions WHERE study = ?", (name,)).fetchone()[0] or 0
    )


def _node(row: sqlite3.Row) -> Node:
    parent = f"v{row['parent']}" if row["parent"] else None
    return Node.model_validate({**row, "version": f"v{row['number']}", "parent": parent})


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
