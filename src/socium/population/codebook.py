"""A JSON codebook: what each column asks, and what its codes mean."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import ConfigDict

from socium.errors import SociumError
from socium.schema import Record, parse
from socium.tables.columns import as_text, categorical


class Entry(Record):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    question: str | None = None
    description: str | None = None
    values: dict[str, str] = {}


def read_codebook(path: Path) -> dict[str, Entry]:
    try:
        entries = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise SociumError(f"Cannot read the codebook {path} as JSON: {error}.") from None
    if not isinstance(entries, dict):
        raise SociumError(
            f'{path.name} should map columns to entries: {{"sex": {{"values": {{"1": "Male"}}}}}}.'
        )
    return {name: parse(Entry, entry, f"{path.name}: {name}") for name, entry in entries.items()}


def labelled(codes: Sequence[str | None], labels: Mapping[str, str]) -> tuple[pa.Array, list[str]]:
    """The column in the codebook's words and order, and the codes that it does not explain."""
    by_code = {_plain(code): label for code, label in labels.items()}
    words = {code: by_code.get(_plain(code), code) for code in set(codes) if code is not None}
    unexplained = sorted(code for code in words if _plain(code) not in by_code)
    levels = list(dict.fromkeys([*labels.values(), *unexplained]))
    position = {code: levels.index(word) for code, word in words.items()}
    indices = np.array([-1 if code is None else position[code] for code in codes])
    return categorical(indices, levels), unexplained


def _plain(code: str) -> str:
    """Statistics programs save the code 1 as 1.0 or 01."""
    try:
        return as_text(float(code))
    except ValueError:
        return code
