"""A step's sights as files in the home's cache, from which one agent's can be read alone.

Each round has a row for each agent who acted, and a table of its messages. The index comes last.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from socium.engine.behavior import Observation
from socium.engine.messages import Message, deliveries
from socium.engine.scenario import View
from socium.engine.step_files import compact
from socium.errors import Damaged
from socium.home.sealed import read_sealed, sealed
from socium.schema import Record
from socium.study_state.sights.words import Sighting, worded
from socium.study_state.versions import Version
from socium.tables.columns import Codes
from socium.tables.parquet import rows_on_disk

_INDEX = "index.json"
_OWN: list[Any] = []
"""Stands for a value that each agent has in its row."""


class Layout(Record):
    """Of a round."""

    view: str | None
    """As JSON, which keeps a NaN. None if the rows hold its words instead."""
    heard_by_all: list[int]


class _Index(Record):
    place: str
    revision: int
    rounds: list[Layout]


def folder(version: Version, replicate: int, step: int) -> Path:
    """A branch reads the steps before its fork from its parent's."""
    while version.branched_from and step < version.panel.fork:
        version = version.branched_from
    return version.home.sights_folder(version.key) / f"{replicate}-{step}"


def is_plain(view: View) -> bool:
    """Whether it is all numbers and text, which come back from a file just as they were."""
    others = (own for own in map(np.asarray, view.values()) if own.dtype.kind not in "biufU")
    return all(issubclass(kind, str | None) for own in others for kind in {*map(type, own.flat)})


def encoded(
    number: int, ids: Codes, seen: View | Sequence[Sequence[str]], messages: Sequence[Message]
) -> tuple[Layout, dict[str, bytes]]:
    """`seen` is a plain view, or each agent's lines."""
    view, columns = None, {"agent_id": pa.array(ids)}
    if isinstance(seen, dict):
        view = json.dumps(
            {n: _OWN if np.ndim(v) else np.asarray(v).item() for n, v in seen.items()}
        )
        # By their place, since a scenario may use any name.
        columns |= {str(n): pa.array(v) for n, v in enumerate(seen.values()) if np.ndim(v)}
    else:
        columns["lines"] = pa.array(seen, pa.list_(pa.string()))
    if any(own.to is not None for own in messages):
        columns["heard"] = _inboxes(ids, messages)
    whole = {name for name, own in columns.items() if pa.types.is_primitive(own.type)}
    files = {_rows_name(number): compact(pa.table(columns), whole)}
    if messages:
        texts = {"number": np.arange(len(messages)), "text": [own.text for own in messages]}
        files[_texts_name(number)] = compact(pa.table(texts), key="number")
    to_all = [place for place, own in enumerate(messages) if own.to is None]
    return Layout(view=view, heard_by_all=to_all), files


def seal(version: Version, where: Path, rounds: list[Layout]) -> None:
    index = _Index(place=_place(where), revision=version.scenario.revision, rounds=rounds)
    (where / _INDEX).write_bytes(sealed(index))


def sightings(version: Version, replicate: int, step: int, agent: int) -> list[Sighting] | None:
    """None unless they were kept, are undamaged, and come from today's scenario."""
    where, scenario = folder(version, replicate, step), version.run.simulation.scenario_at(step)

    def sighting(number: int, layout: Layout, row: dict[str, Any]) -> Sighting:
        lines, heard = row.get("lines", []), {*layout.heard_by_all, *row.get("heard", ())}
        if layout.view is not None:
            given = enumerate(json.loads(layout.view).items())
            view = {name: row[str(n)] if own == _OWN else own for n, (name, own) in given}
            seen = Observation(np.array([agent]), view, scenario._briefing, [], list)
            lines = [*worded(version, scenario, seen)[0]]
        texts = rows_on_disk(where / _texts_name(number), "number", heard) if heard else None
        return Sighting(number, lines, texts["text"].to_pylist() if texts else [])

    try:
        index = read_sealed(_Index, where / _INDEX)
        if (index.place, index.revision) != (_place(where), scenario.revision):
            return None
        return [
            sighting(number, layout, row)
            for number, layout in enumerate(index.rounds)
            for row in rows_on_disk(where / _rows_name(number), "agent_id", [agent]).to_pylist()
        ]
    except (OSError, Damaged):
        return None


def _inboxes(ids: Codes, messages: Sequence[Message]) -> pa.Array:
    """For each agent, the numbers of the messages that were addressed to it."""
    reached = [ids[:0] if own.to is None else np.asarray(own.to, np.int64) for own in messages]
    which, starts = deliveries(reached, ids)
    return pa.LargeListArray.from_arrays(starts, which)


def _place(where: Path) -> str:
    return f"{where.parent.name} {where.name}"


def _rows_name(number: int) -> str:
    return f"seen-{number}.parquet"


def _texts_name(number: int) -> str:
    return f"heard-{number}.parquet"
