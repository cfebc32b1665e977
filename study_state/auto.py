"""Auto mode: the person's standing approval of new versions, up to one cap on all that they spend.

`switch_on` is reached only from the command line. Code, and whatever was rejected, still wait.
"""

import sqlite3
from datetime import datetime

from socium.errors import SociumError
from socium.home import allowances
from socium.home.allowances import Cap, Usage
from socium.home.folder import Home
from socium.schema import Record
from socium.study_state import decisions
from socium.study_state.decisions import Checkpoint, Decision, Route
from socium.study_state.model_review import money
from socium.study_state.operations import now
from socium.study_state.spec import Budget
from socium.study_state.tree import Tree

_NO_LIMIT = 10**15


class Mode(Record):
    id: int
    study: str | None
    cap: Budget
    left: Budget
    route: Route
    started_at: datetime

    @property
    def account(self) -> str:
        return _account(self.id)

    def in_words(self) -> str:
        return (
            f"Auto mode is on for {self.study or 'every study'}, since "
            f"{self.started_at:%Y-%m-%d %H:%M} UTC. Its cap is {amount(self.cap)}, and "
            f"{amount(self.left)} is left."
        )


def amount(budget: Budget) -> str:
    counted = (
        f"{n:,} {name}" for name in ("calls", "tokens") if (n := getattr(budget, name)) is not None
    )
    return " and ".join(
        [*counted, *[f"a cost of {money(budget.cost or 0)}"] * (budget.cost is not None)]
    )


def current(home: Home) -> Mode | None:
    with home.reading() as db:
        return _current(db)


def offer(home: Home, cap: Budget, study: str | None) -> str:
    """What the person agrees to."""
    if cap == Budget():
        raise SociumError("Auto mode needs a cap. Give --cost, --calls or --tokens.")
    scope = Tree(home).find(study).study if study else "any study"
    return (
        f"New versions of {scope} will run without your seeing them, until together they have "
        f"spent {amount(cap)}. Every report on them will say so. Code still needs your approval."
    )


def switch_on(home: Home, cap: Budget, study: str | None, route: Route) -> Mode:
    """It replaces any earlier one, and what that had left."""
    offer(home, cap, study)
    study = study and Tree(home).find(study).study
    switch_off(home)
    with home.transaction() as db:
        values = (study, cap.calls, cap.tokens, cap.cost, route, now())
        made = db.execute("INSERT INTO auto_modes VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", values)
        limits = Cap(**{name: limit or _NO_LIMIT for name, limit in cap})
        allowances.grant(db, _account(made.lastrowid), limits)
        mode = _current(db)
    assert mode
    return mode


def switch_off(home: Home) -> None:
    """Its runs stop, and what it approved waits for the person again."""
    with home.transaction() as db:
        db.execute("UPDATE auto_modes SET ended_at = ? WHERE ended_at IS NULL", (now(),))
        stopped = decisions.withdraw(home, db, "route = 'auto'")
    decisions.stop(home, stopped)


def settle(home: Home, shown: Checkpoint) -> tuple[Checkpoint, str]:
    """Approves it if auto mode may. If that is on and may not, the text says why."""
    with home.transaction() as db:
        mode, found = _current(db), decisions.standing(db, shown.review.key)
        if not mode or not found or found.status == "approved" or found.digest != shown.digest:
            return shown, ""
        if reason := _refusal(db, mode, found):
            return found, f"Auto mode is on, but {reason}, so this waits for the person."
        made = Decision(status="approved", route="auto", decided_at=now())
        decisions.settle(db, found.review, made, mode.account)
        return decisions.standing(db, shown.review.key) or found, ""


def _refusal(db: sqlite3.Connection, mode: Mode, found: Checkpoint) -> str | None:
    review = found.review
    if review.is_code:
        return "it never approves code"
    if mode.study not in (None, review.ref.partition("@")[0]):
        return f"only for {mode.study}"
    if found.objections:
        return "the person has rejected this, or a part of it"
    query = "SELECT within FROM allowances WHERE account = ?"
    granted = (db.execute(query, (own.key,)).fetchone() for own in review.members or [review])
    if any(row and row["within"] == mode.account for row in granted):
        return "it grants a version's budget only once"
    if mode.cap.cost and review.unpriced and not (mode.cap.calls or mode.cap.tokens):
        return "its cap is a cost, and a model here has no prices"
    low = review.estimate.low if review.estimate else Cap()
    least = Usage(low.calls, low.tokens, cost=low.cost)
    if review.estimate and allowances.left_of(db, mode.account).passed_by(least):
        return f"what is left of its cap ({amount(mode.left)}) is below the estimate"
    return None


def _current(db: sqlite3.Connection) -> Mode | None:
    query = "SELECT * FROM auto_modes WHERE ended_at IS NULL ORDER BY id DESC"
    if not (row := db.execute(query).fetchone()):
        return None
    cap = Budget(**{name: row[name] for name in Budget.model_fields})
    left = allowances.left_of(db, _account(row["id"]))
    rest = {name: max(0, getattr(left, name)) for name, limit in cap if limit}
    return Mode(**row, cap=cap, left=cap.model_copy(update=rest))


def _account(number: int | None) -> str:
    return f"auto mode {number}"
