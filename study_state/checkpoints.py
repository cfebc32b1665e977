"""Stored requests for a person's approval, each bound to the hash of what it showed.

`decide` is reached only from routes that a person operates. No tool argument leads to it.
"""

import sqlite3
from datetime import UTC, datetime
from typing import Literal

from socium.errors import SociumError
from socium.home import allowances
from socium.home.folder import Home
from socium.home.jobs import Job
from socium.schema import Record, digest
from socium.study_state.costs import prices_digest
from socium.study_state.pilots import account
from socium.study_state.review import Review, review
from socium.study_state.tree import Tree
from socium.study_state.versions import Version

Status = Literal["pending", "approved", "rejected"]
Route = Literal["terminal", "command", "--yes", "elicitation"]
"""A yes typed at a terminal; `socium approve` without one; that flag; or an MCP client's form."""

_TABLES = (
    allowances.TABLES
    + """
CREATE TABLE IF NOT EXISTS checkpoints (
    id INTEGER PRIMARY KEY, version TEXT NOT NULL, digest TEXT NOT NULL, review TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending', route TEXT, comment TEXT NOT NULL DEFAULT '',
    decided_at TEXT);
CREATE INDEX IF NOT EXISTS checkpoints_by_version ON checkpoints (version, id);
"""
)


class Checkpoint(Record):
    digest: str
    review: Review
    status: Status
    route: Route | None
    comment: str
    decided_at: datetime | None


def latest(home: Home, key: str) -> Checkpoint | None:
    """The checkpoint that now governs a version."""
    with home.transaction(_TABLES) as db:
        return _latest(db, key)


def standing(version: Version, pilot: bool) -> Checkpoint | None:
    """The latest, after withdrawing an approval whose cap was worked out from other prices."""
    home, key = version.home, account(version.key, pilot)
    found = latest(home, key)
    unfinished = found and found.status == "approved" and not version.finished()
    if found and unfinished and found.review.prices != prices_digest(version):
        reopen(home, key)
        return latest(home, key)
    return found


def pending(home: Home) -> list[Checkpoint]:
    with home.transaction(_TABLES) as db:
        rows = db.execute(
            "SELECT * FROM checkpoints WHERE status = 'pending' "
            "AND id IN (SELECT MAX(id) FROM checkpoints GROUP BY version) ORDER BY id"
        )
        return [_checkpoint(row) for row in rows]


def last_approval(home: Home, key: str) -> Checkpoint | None:
    """The approval that a version ran under, even if it was withdrawn since."""
    with home.transaction(_TABLES) as db:
        query = (
            "SELECT * FROM checkpoints WHERE version = ? AND status = 'approved' ORDER BY id DESC"
        )
        row = db.execute(query, (key,)).fetchone()
    return _checkpoint(row) if row else None


def request(home: Home, ref: str, pilot: bool = False) -> Checkpoint:
    """A version's checkpoint, made if need be. Asking again never hides a decision."""
    node, version = Tree(home).open(ref)
    if (found := standing(version, pilot)) and found.status == "approved":
        return found
    shown = review(node, version, pilot)
    with home.transaction(_TABLES) as db:
        found = _latest(db, shown.key)
        return found if found and found.review == shown else _insert(db, shown)


def reject(home: Home, ref: str, route: Route, comment: str, pilot: bool = False) -> Checkpoint:
    """Refusing needs no fresh review, so it works even if the version's model is gone."""
    shown = latest(home, account(Tree(home).find(ref).key, pilot)) or request(home, ref, pilot)
    return decide(home, shown, False, route, comment)


def reopen(home: Home, key: str) -> None:
    """Ask again, because what an approval granted is used up or no longer holds."""
    with home.transaction(_TABLES) as db:
        if (current := _latest(db, key)) and current.status == "approved":
            _insert(db, current.review)


def decide(
    home: Home, shown: Checkpoint, approve: bool, route: Route, comment: str = ""
) -> Checkpoint:
    """Record the person's answer to exactly what they were shown."""
    key, status = shown.review.key, "approved" if approve else "rejected"
    with home.transaction(_TABLES) as db:
        current = _latest(db, key)
        if not current or current.digest != shown.digest:
            raise SociumError(
                f"The checkpoint for {shown.review.subject} changed meanwhile. Review it again."
            )
        if approve and current.status == "approved":
            return current
        if current.status != "pending":
            _insert(db, current.review)  # The earlier decision stays on record.
        db.execute(
            "UPDATE checkpoints SET status = ?, route = ?, comment = ?, decided_at = ? "
            "WHERE id = (SELECT MAX(id) FROM checkpoints WHERE version = ?)",
            (status, route, comment, datetime.now(UTC).isoformat(timespec="seconds"), key),
        )
        allowances.grant(db, key, current.review.cap if approve else allowances.Cap())
        decided = _latest(db, key)
    if not approve and (job := Job(home.run_folder(key))).status().state == "running":
        job.cancel()
    assert decided
    return decided


def _insert(db: sqlite3.Connection, shown: Review) -> Checkpoint:
    rows = db.execute(
        "INSERT INTO checkpoints (version, digest, review) VALUES (?, ?, ?) RETURNING *",
        (shown.key, digest(shown.model_dump()), shown.model_dump_json()),
    ).fetchall()
    return _checkpoint(rows[0])


def _latest(db: sqlite3.Connection, key: str) -> Checkpoint | None:
    query = "SELECT * FROM checkpoints WHERE version = ? ORDER BY id DESC LIMIT 1"
    row = db.execute(query, (key,)).fetchone()
    return _checkpoint(row) if row else None


def _checkpoint(row: sqlite3.Row) -> Checkpoint:
    return Checkpoint.model_validate({**row, "review": Review.model_validate_json(row["review"])})
