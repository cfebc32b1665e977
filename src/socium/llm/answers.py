"""Write-once stores of replies.

A version and all its branches share one, which is what makes them exact whatever a server
does. The cache between studies is another, and is only a saving.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from socium.errors import SociumError
from socium.home.disk import Database
from socium.llm.identity import Identity
from socium.llm.requests import Reply, Request

_TABLES = """
CREATE TABLE IF NOT EXISTS answers (
    key TEXT NOT NULL, model TEXT NOT NULL, prompt TEXT, reply TEXT NOT NULL,
    PRIMARY KEY (key, model));
CREATE TABLE IF NOT EXISTS bad_tries (
    key TEXT NOT NULL, model TEXT NOT NULL, prompt TEXT NOT NULL, reply TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS bad_tries_by_key ON bad_tries (key, model);
CREATE TABLE IF NOT EXISTS identities (model TEXT NOT NULL, identity TEXT NOT NULL);
"""
# Many rows go in one statement: with one for each, every row would wait its turn among the
# threads that are talking to servers.
_ROWS = 2000
_KEYS = 20_000

Answered = Sequence[tuple[Request, Reply]]


class _Store:
    _remedy: str
    _keeps_prompts: bool

    def __init__(self, path: Path) -> None:
        self._db = Database(path, _TABLES)

    def get(self, model: str, keys: Sequence[str]) -> dict[str, Reply]:
        return dict(self._select("answers", model, keys))

    def put(self, model: str, answered: Answered) -> Answered:
        """Keep replies, and return the ones that stand: the first write wins."""
        added = 0
        with self._statements() as db:
            for start in range(0, len(answered), _ROWS):
                rows = answered[start : start + _ROWS]
                values: list[str | None] = []
                for request, reply in rows:
                    prompt = request.prompt if self._keeps_prompts else None
                    values += (request.key, model, prompt, _json(reply))
                places = ", ".join(["(?, ?, ?, ?)"] * len(rows))
                added += db.execute(
                    f"INSERT OR IGNORE INTO answers VALUES {places}", values
                ).rowcount
        if added == len(answered):
            return answered
        standing = self.get(model, [request.key for request, _ in answered])
        return [(request, standing[request.key]) for request, _ in answered]

    def close(self) -> None:
        self._db.close()

    def _select(self, table: str, model: str, keys: Sequence[str]) -> Iterator[tuple[str, Reply]]:
        query = (
            f"SELECT group_concat('[\"' || key || '\",' || reply || ']') FROM {table} "
            "WHERE key IN (SELECT value FROM json_each(?)) AND model = ?"
        )
        for start in range(0, len(keys), _KEYS):
            with self._statements() as db:
                wanted = _json(keys[start : start + _KEYS])
                found = db.execute(query, (wanted, model)).fetchone()[0]
            yield from msgspec.json.decode(f"[{found or ''}]", type=list[tuple[str, Reply]])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._statements(), self._db.transaction() as db:
            yield db

    @contextmanager
    def _statements(self) -> Iterator[sqlite3.Connection]:
        """Each stands alone."""
        try:
            yield self._db.connection
        except sqlite3.DatabaseError as error:
            raise SociumError(f"{self._db.path} cannot be used ({error}). {self._remedy}") from None


class Records(_Store):
    """A run's own answers, failures included, each under the alias that was asked."""

    _remedy = "Check the free space, or restore it from a backup of the home."
    _keeps_prompts = True

    def bind(self, alias: str, now: Identity) -> None:
        """Refuse to add answers from other weights than gave the earlier ones."""
        with self._transaction() as db:
            before = _identities(db, alias)
            if before and now.matches(before[0]):
                return
            if before and db.execute("SELECT 1 FROM answers WHERE model = ?", (alias,)).fetchone():
                raise SociumError(
                    f"Earlier answers of this version or its parent came from {before[0].name}, "
                    f"and the alias {alias!r} now leads to {now.set_against(before[0])}. Mixing "
                    "them would spoil the comparison. Restore the model, or edit the study so "
                    "that it runs afresh from step 0."
                )
            db.execute("DELETE FROM identities WHERE model = ?", (alias,))
            db.execute("INSERT INTO identities VALUES (?, ?)", (alias, now.model_dump_json()))

    def identity(self, alias: str) -> Identity | None:
        with self._statements() as db:
            return next(iter(_identities(db, alias)), None)

    def prompts(self, alias: str, keys: Sequence[str]) -> dict[str, str]:
        query = (
            "SELECT key, prompt FROM answers "
            "WHERE key IN (SELECT value FROM json_each(?)) AND model = ?"
        )
        with self._statements() as db:
            return dict(db.execute(query, (_json(keys), alias)).fetchall())

    def log(self, alias: str, bad: Iterable[tuple[Request, Reply]]) -> None:
        """Keep replies that were turned down, whether or not a later try does better."""
        rows = [(request.key, alias, request.prompt, _json(reply)) for request, reply in bad]
        with self._transaction() as db:
            db.executemany("INSERT INTO bad_tries VALUES (?, ?, ?, ?)", rows)

    def bad_tries(self, alias: str, keys: Sequence[str]) -> dict[str, list[Reply]]:
        found: dict[str, list[Reply]] = {}
        for key, reply in self._select("bad_tries", alias, keys):
            found.setdefault(key, []).append(reply)
        return found

    def all_bad_tries(self) -> list[tuple[str, str, Reply]]:
        """Each with its alias and prompt, oldest first."""
        with self._statements() as db:
            rows = db.execute(
                "SELECT model, prompt, reply FROM bad_tries ORDER BY rowid"
            ).fetchall()
        return [
            (alias, text, msgspec.json.decode(reply, type=Reply)) for alias, text, reply in rows
        ]

    def sync(self) -> None:
        self._db.sync()


class Cache(_Store):
    """Good replies from every study, each under the weights that gave it."""

    _remedy = "Check the free space, or delete its folder and run again: no result depends on it."
    _keeps_prompts = False

    def shelf(self, place: str, now: Identity) -> str:
        """The `model` under which these weights' replies are kept."""
        with self._transaction() as db:
            known = _identities(db, place)
            if not any(map(now.matches, known)):
                db.execute("INSERT INTO identities VALUES (?, ?)", (place, now.model_dump_json()))
                known.append(now)
        return f"{place} {next(n for n, other in enumerate(known) if now.matches(other))}"


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _identities(db: sqlite3.Connection, model: str) -> list[Identity]:
    rows = db.execute("SELECT identity FROM identities WHERE model = ? ORDER BY rowid", (model,))
    return [Identity.model_validate_json(row[0]) for row in rows]
