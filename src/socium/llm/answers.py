"""Write-once stores of answers.

A version and all its branches share one, which is what makes them exact whatever a server
does. The cache between studies is another, and is only a saving.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

from socium.home.disk import transaction
from socium.llm.requests import Answer, Request

_TABLES = """
CREATE TABLE IF NOT EXISTS answers (
    key TEXT NOT NULL, model TEXT NOT NULL, prompt TEXT NOT NULL, answer TEXT NOT NULL,
    PRIMARY KEY (key, model));
"""


class AnswerStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def model(self) -> str | None:
        """The fingerprint of the first model whose answer was kept here."""
        with transaction(self.path, _TABLES) as db:
            row = db.execute("SELECT model FROM answers ORDER BY rowid LIMIT 1").fetchone()
        return str(row["model"]) if row else None

    def get(self, model: str, requests: Iterable[Request]) -> dict[Request, Answer]:
        with transaction(self.path, _TABLES) as db:
            return _select(db, model, requests)

    def put(self, model: str, answers: Mapping[Request, Answer]) -> dict[Request, Answer]:
        """Keep answers, and return the ones that stand: the first write wins."""
        rows = [(r.key, model, r.prompt, a.model_dump_json()) for r, a in answers.items()]
        with transaction(self.path, _TABLES) as db:
            db.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", rows)
            return _select(db, model, answers)


def _select(
    db: sqlite3.Connection, model: str, requests: Iterable[Request]
) -> dict[Request, Answer]:
    wanted = {request.key: request for request in requests}
    rows = db.execute(
        "SELECT key, answer FROM answers "
        "WHERE key IN (SELECT value FROM json_each(?)) AND model = ?",
        (json.dumps(list(wanted)), model),
    )
    return {wanted[row["key"]]: Answer.model_validate_json(row["answer"]) for row in rows}
