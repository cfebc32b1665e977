"""Model calls that a person granted to a version, and the calls spent against them."""

import sqlite3

from socium.errors import SociumError
from socium.home.folder import Home

TABLES = """
CREATE TABLE IF NOT EXISTS grants (version TEXT NOT NULL, calls INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS spending (
    version TEXT NOT NULL, step INTEGER NOT NULL, calls INTEGER NOT NULL,
    PRIMARY KEY (version, step));
CREATE INDEX IF NOT EXISTS grants_by_version ON grants (version);
"""


class AllowanceSpent(SociumError):
    """The next calls would pass what the person granted."""


def grant(db: sqlite3.Connection, version: str, calls: int) -> None:
    """Leave exactly `calls` to spend, so that grants never pile up; 0 withdraws what is left.

    It takes the decision's own transaction, so that neither is stored without the other.
    """
    left = _total(db, "grants", version) - _total(db, "spending", version)
    db.execute("INSERT INTO grants VALUES (?, ?)", (version, calls - left))


class Allowance:
    def __init__(self, home: Home, version: str) -> None:
        self._home = home
        self._version = version

    def debit(self, step: int, calls: int) -> None:
        """Pay before sending, so that calls in flight count even if the process dies."""
        with self._home.transaction(TABLES) as db:
            granted, spent = (_total(db, table, self._version) for table in ("grants", "spending"))
            if spent + calls > granted:
                raise AllowanceSpent(
                    f"The allowance is used up: {spent:,} of {granted:,} model calls are spent, "
                    f"and the next request needs {calls:,}. Approve the version again to grant "
                    "more, then run it; nothing is lost."
                )
            db.execute(
                "INSERT INTO spending VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET calls = calls + excluded.calls",
                (self._version, step, calls),
            )

    def granted(self) -> int:
        with self._home.transaction(TABLES) as db:
            return _total(db, "grants", self._version)

    def spent_by_step(self) -> dict[int, int]:
        with self._home.transaction(TABLES) as db:
            query = "SELECT step, calls FROM spending WHERE version = ? ORDER BY step"
            return dict(db.execute(query, (self._version,)).fetchall())


def _total(db: sqlite3.Connection, table: str, version: str) -> int:
    query = f"SELECT COALESCE(SUM(calls), 0) FROM {table} WHERE version = ?"
    return int(db.execute(query, (version,)).fetchone()[0])
