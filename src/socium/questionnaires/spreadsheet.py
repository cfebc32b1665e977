"""A questionnaire as a table, with a row for each question."""

import re
from pathlib import Path
from typing import Any

from socium.errors import SociumError, listed, suggest
from socium.questionnaires.drafts import Draft, choices
from socium.tables.cells import name_key
from socium.tables.reading import read_table
from socium.tables.sheet import Sheet

_COLUMNS = {
    "text": ("text", "question", "question text", "wording", "label"),
    "id": ("id", "name", "variable", "code", "question id"),
    "kind": ("kind", "type", "question type"),
    "options": ("options", "choices", "answers", "response options"),
    **{key: (key,) for key in ("rows", "dont_know", "values", "after")},
    **{
        key: (key,)
        for key in ("intro", "show_if", "actual", "min", "max", "ordered", "whole", "words")
    },
}
_LISTS = ("options", "rows", "dont_know", "values", "after")
_KINDS = {
    "choice": ("single", "single choice", "select one", "radio", "dropdown"),
    "several": ("multiple", "select multiple", "select all", "checkbox", "checkboxes"),
    "likert": ("scale",),
    "matrix": ("grid",),
    "ranking": ("rank", "rank order"),
    "amount": ("banded", "bands"),
    "number": ("numeric", "decimal", "integer"),
    "text": ("open", "open text", "open ended", "free text"),
}
_KIND = {name_key(word): kind for kind, words in _KINDS.items() for word in (kind, *words)}
_NUMBERED = re.compile(r"(option|choice|answer)\W*_?(\d+|[a-z])", re.IGNORECASE)


def read(path: Path) -> Draft:
    wanted = [name for names in _COLUMNS.values() for name in names]
    sheet, draft = read_table(path, expected=wanted, keep_totals=True), Draft()
    found = {
        k: own
        for k, names in _COLUMNS.items()
        if (own := next(filter(None, map(sheet.find, names)), None))
    }
    if "text" not in found:
        raise SociumError(
            f"{sheet.name} has the columns {listed(sheet.columns)}. Name the one with each "
            "question's words `text`, and that with its options, parted by |, `options`."
        )
    numbered = [
        own for own in sheet.columns if _NUMBERED.fullmatch(own) and own not in found.values()
    ]
    cells = {key: sheet.text(column) for key, column in found.items()}
    cells |= {
        key: [None if n != n else n for n in sheet.numbers(found[key]).tolist()]
        for key in {"min", "max"} & {*found}
    }
    spread = [sheet.text(column) for column in numbered]
    for row in range(len(sheet)):
        given: dict[str, Any] = {
            key: own[row] for key, own in cells.items() if own[row] is not None
        }
        given |= {key: _parted(given[key]) for key in _LISTS if key in given}
        if more := [own[row] for own in spread if own[row]]:
            given["options"] = [*given.get("options", ()), *more]
        if "text" not in given:
            raise SociumError(f"{sheet.where(row)} has no question. Write one, or delete the row.")
        draft.questions.append(_question(draft, given, sheet, row))
    if unused := [own for own in sheet.columns if own not in (*found.values(), *numbered)]:
        draft.left_out.append(f"The column {listed(unused)}.")
    draft.notes += sheet.notes
    return draft


def _parted(cell: str) -> list[str]:
    """By the first of these that it has, so that the others can stand within an option."""
    mark = next((mark for mark in ("\n", "|", ";") if mark in cell), "|")
    return [part.strip() for part in cell.split(mark) if part.strip()]


def _question(draft: Draft, given: dict[str, Any], sheet: Sheet, row: int) -> dict[str, Any]:
    word = given.get("kind") or ("choice" if "options" in given else "text")
    if name_key(word) not in _KIND:
        raise SociumError(f"{sheet.where(row)}: there is no kind {word!r}. {suggest(word, _KINDS)}")
    kind, tag = _KIND[name_key(word)], given.get("id", f"q{row + 1}")
    if tag in draft.columns.values():
        raise SociumError(f"{sheet.where(row)} repeats the id {tag!r}. Give each question its own.")
    if kind not in ("number", "text") and len(given.get("options", "..")) < 2:
        raise SociumError(f"{sheet.where(row)} has one option. Part them with |, as in Yes|No.")
    draft.columns[name := draft.name(tag)] = tag
    given |= {"id": name, "kind": kind} | ({"whole": True} if name_key(word) == "integer" else {})
    if (
        "options" in given
        and kind not in ("several", "ranking")
        and not {"dont_know", "values"} & {*given}
    ):
        given |= choices(given["options"])
    return given
