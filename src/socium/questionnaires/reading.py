"""Telling a questionnaire's format from its contents."""

import json
from pathlib import Path
from typing import Any

from socium.errors import SociumError
from socium.questionnaires import qualtrics, socioverse, spreadsheet
from socium.questionnaires.drafts import Draft

MOST_BYTES = 20_000_000


def read_questionnaire(path: Path) -> Draft:
    if not path.is_file():
        raise SociumError(f"There is no questionnaire file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise SociumError(f"{path.name} is over 20 MB, the limit for a questionnaire.")
    if path.suffix.lower() not in (".qsf", ".json"):
        draft = spreadsheet.read(path)
    elif (found := of_json(_loaded(path), path.name)) is None:
        raise SociumError(
            f"{path.name} is neither a Qualtrics export nor one of SocioVerse's questionnaires. "
            "Export the survey as a .qsf, or list its questions in a spreadsheet."
        )
    else:
        draft = found
    if not draft.questions:
        raise SociumError(" ".join([f"{path.name} has no question to ask.", *draft.left_out[:5]]))
    return draft


def of_json(data: Any, name: str) -> Draft | None:
    """None if it is no questionnaire."""
    try:
        if isinstance(data, dict) and "SurveyElements" in data:
            return qualtrics.read(data)
        return socioverse.read(data) if socioverse.is_one(data) else None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise SociumError(
            f"{name} is not laid out as its tool writes it ({type(error).__name__}: "
            f"{str(error)[:80]}). Export it again."
        ) from None


def _loaded(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes(), strict=False)
    except (ValueError, RecursionError) as error:
        raise SociumError(
            f"Cannot read {path.name} as JSON: {error}. Export it again, in UTF-8."
        ) from None
