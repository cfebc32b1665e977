"""Stored requests for a person's approval, each bound to the hash of what it showed.

`decide` is reached only from routes that a person operates. No tool argument leads to it.
"""

import sqlite3
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from socium.errors import SociumError
from socium.home import allowances
from socium.home.folder import Home
from socium.home.jobs import Job
from socium.schema import Record, digest
from socium.study_state.costs import prices_digest
from socium.study_state.pilots import account
from socium.study_state.review import Review, review
from socium.study_state.series import Series, named
from socium.study_state.series_review import review_series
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


def standing_of_series(home: Home, series: Series) -> Checkpoint | None:
    """The latest, after withdrawing an approval that no longer holds for one of its versions."""
    if (found := latest(home, series.key)) and found.status == "approved":
        own = (standing(v, False) for _, v in series.members(home) if not v.finished())
        if not all(member and member.status == "approved" for member in own):
            reopen(home, series.key)
    return latest(home, series.key)


def request(home: Home, ref: str, pilot: bool = False) -> Checkpoint:
    """The checkpoint of a version or a series, made if need be. It never hides a decision."""
    if series := named(home, ref, pilot):
        found, reviewed = standing_of_series(home, series), partial(review_series, home, series)
    else:
        node, version = Tree(home).open(ref)
        found, reviewed = standing(version, pilot), partial(review, node, version, pilot)
    if found and found.status == "approved":
        return found
    shown = reviewed()
    with home.transaction(_TABLES) as db:
        found = _latest(db, shown.key)
        return found if found and found.review == shown else _insert(db, shown)


def reject(home: Home, ref: str, route: Route, comment: str, pilot: bool = False) -> Checkpoint:
    """Refusing needs no fresh review, so it works even if the version's model is gone."""
    key = (named(home, ref, pilot) or Tree(home).find(ref)).key
    shown = latest(home, account(key, pilot)) or request(home, ref, pilot)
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
        for decided_on in (*current.review.members, current.review):
            waiting = _latest(db, decided_on.key)
            if not (waiting and waiting.status == "pending" and waiting.review == decided_on):
                _insert(db, decided_on)  # Any earlier decision stays on record.
            db.execute(
                "UPDATE checkpoints SET status = ?, route = ?, comment = ?, decided_at = ? "
                "WHERE id = (SELECT MAX(id) FROM checkpoints WHERE version = ?)",
                (
                    status,
                    route,
                    comment,
                    datetime.now(UTC).isoformat(timespec="seconds"),
                    decided_on.key,
                ),
            )
            spends = (
                approve and not decided_on.members
            )  # A series spends only through its versions.
            allowances.grant(db, decided_on.key, decided_on.cap if spends else allowances.Cap())
        decided = _latest(db, key)
    for refused in () if approve else (*current.review.members, current.review):
        if (job := Job(home.run_folder(refused.key))).status().state == "running":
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
