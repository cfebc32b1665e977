"""A JSON codebook or a questionnaire: what each column asks, and what its codes mean."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from socium.errors import SociumError
from socium.questionnaires.reading import of_json
from socium.schema import Record, parse
from socium.tables.columns import as_text

MOST_BYTES = 2**26
_RANGE = ("min", "max")


class Entry(Record):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    question: str | None = None
    description: str | None = None
    label: str | None = None
    values: dict[str, str] = {}
    missing: list[str] = []

    @property
    def about(self) -> str:
        return self.question or self.description or self.label or ""

    def labels(self) -> dict[str, str]:
        """By plain code, and without the code that some publishers put in front."""
        return {
            plain(code): label.removeprefix(f"{code}. ") or code
            for code, label in self.values.items()
            if code not in _RANGE
        }


def read_codebook(path: Path) -> dict[str, Entry]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise SociumError(f"{path.name} is over 64 MB, the limit for a codebook.")
        entries = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise SociumError(f"Cannot read the codebook {path} as JSON: {error}.") from None
    if questionnaire := of_json(entries, path.name):
        entries = questionnaire.codebook
    if not isinstance(entries, dict):
        raise SociumError(
            f'{path.name} should map columns to entries: {{"sex": {{"values": {{"1": "Male"}}}}}}.'
        )
    return {n: parse(Entry, _whole(entry), f"{path.name}: {n}") for n, entry in entries.items()}


def plain(code: str) -> str:
    """Statistics programs save the code 1 as 1.0 or 01."""
    return as_text(float(code)) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", code) else code


def pattern_of(codes: Iterable[str]) -> str:
    """Matches the codes however they were saved. `negative` stands for all negative whole ones."""

    def one(code: str) -> str:
        if code == "negative":
            return r"-[0-9]+(\.0*)?"
        if found := re.fullmatch(r"(-?)([0-9]+)", plain(code)):
            return rf"{found[1]}0*{found[2]}(\.0*)?"
        return re.sub(r"[^\w\s\x80-\U0010ffff]", r"\\\g<0>", code)

    return "|".join(map(one, codes))


def _whole(entry: Any) -> Any:
    """An entry can be just its question, or just its codes and labels."""
    if isinstance(entry, str):
        return {"question": entry}
    bare = isinstance(entry, dict) and all(isinstance(label, str) for label in entry.values())
    return {"values": entry} if bare and not entry.keys() & Entry.model_fields.keys() else entry
