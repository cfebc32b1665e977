"""What was done to a study, in order. Undoing is one more operation, so it can be undone too."""

import sqlite3
from datetime import UTC, datetime
from typing import Literal

from socium.errors import SociumError
from socium.schema import Record

Author = Literal["person", "assistant"]
Kind = Literal["new", "copy", "unpack", "edit", "branch", "rollback", "name", "undo"]


class Operation(Record):
    """It moved a `name`, or else the current version, from `before` to `after`."""

    number: int
    kind: Kind
    name: str | None
    before: str | None
    after: str | None
    undoes: int | None
    undone: bool
    author: Author
    created_at: datetime

    def in_words(self) -> str:
        kind = f"undo of {self.undoes}" if self.undoes else self.kind
        if not self.name:
            before = f", in place of {self.before}" * bool(self.before)
            return f"{kind}: {self.after} became current{before}"
        moved = f"given to {self.after}" if self.after else f"taken from {self.before}"
        return f"{kind}: {self.name!r} {moved}"


def move(
    db: sqlite3.Connection,
    study: str,
    kind: Kind,
    author: Author,
    after: int | None,
    name: str | None = None,
    undoes: int | None = None,
) -> None:
    """One that changes nothing is not recorded, unless it is an undo, which may be redone."""
    if (before := _position(db, study, name)) == after and not undoes:
        return
    if not name:
        db.execute("UPDATE studies SET current = ? WHERE name = ?", (after, study))
    elif after:
        db.execute("INSERT OR REPLACE INTO names VALUES (?, ?, ?)", (study, name, after))
    else:
        db.execute("DELETE FROM names WHERE study = ? AND name = ?", (study, name))
    last = db.execute("SELECT MAX(number) FROM operations WHERE study = ?", (study,)).fetchone()[0]
    db.execute(
        "INSERT INTO operations VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?)",
        (study, (last or 0) + 1, kind, name, before, after, undoes, author, now()),
    )


def undo(db: sqlite3.Connection, study: str, number: int | None, author: Author) -> Operation:
    """Puts back what an operation moved. By default it is the latest that still stands."""
    which = "kind != 'undo' AND NOT undone" if number is None else "number = :number"
    query = f"SELECT * FROM operations WHERE study = :study AND {which} ORDER BY number DESC"
    if not (row := db.execute(query, {"study": study, "number": str(number)}).fetchone()):
        raise SociumError(f"{study} has no operation {number}. Its log lists them.")
    found = _operation(row)
    if not found.name and not found.before:
        raise SociumError(
            f"Nothing is left to undo: operation {found.number} made {study}. To delete the whole "
            f"study, the person can run: socium clean --study {study}"
        )
    if found.undone:
        raise SociumError(f"Operation {found.number} ({found.in_words()}) is undone already.")
    move(db, study, "undo", author, row["before"], found.name, found.number)
    # Undoing an undo makes its operation stand again, and so on down the chain.
    undone = True
    while row:
        place = (study, row["number"])
        db.execute(
            "UPDATE operations SET undone = ? WHERE study = ? AND number = ?", (undone, *place)
        )
        query = "SELECT * FROM operations WHERE study = ? AND number = ?"
        row, undone = db.execute(query, (study, row["undoes"])).fetchone(), not undone
    return found.model_copy(update={"undone": True})


def latest(db: sqlite3.Connection, study: str, most: int) -> list[Operation]:
    """Oldest first. A negative `most` gives them all."""
    query = "SELECT * FROM operations WHERE study = ? ORDER BY number DESC LIMIT ?"
    return [_operation(row) for row in db.execute(query, (study, most))][::-1]


def numbered(number: int | None) -> str | None:
    return f"v{number}" if number else None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _position(db: sqlite3.Connection, study: str, name: str | None) -> int | None:
    if name:
        row = db.execute("SELECT number FROM names WHERE study = ? AND name = ?", (study, name))
    else:
        row = db.execute("SELECT current FROM studies WHERE name = ?", (study,))
    return (row.fetchone() or [None])[0] or None


def _operation(row: sqlite3.Row) -> Operation:
    return Operation(**{**row, "before": numbered(row["before"]), "after": numbered(row["after"])})
