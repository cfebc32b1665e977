"""Stored steps without their agents' prompts and texts. Every choice and number stays."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.engine.panel import RECORD
from socium.engine.step_files import DECISIONS, PANEL, ROUNDS, SITUATIONS, WORLDS, Name
from socium.home.sealed import sealed
from socium.population.roster import Mask
from socium.scenarios.interview.interviewer import spoken
from socium.study_state.erasures import ERASED
from socium.tables.columns import column
from socium.tables.parquet import from_parquet, to_parquet
from socium.workflows.integrity import own_steps
from socium.workflows.withdrawing.assets import Case, relabelled
from socium.workflows.withdrawing.words import Words, phrases_in, without


@dataclass
class Requests:
    """The keys that stored steps lead to, in all the versions that share one file of answers."""

    every: set[str] = field(default_factory=set)
    of_others: set[str] = field(default_factory=set)
    """A prompt that another agent got word for word is that agent's too."""

    def add(self, case: Case) -> None:
        for place in own_steps(case.version):
            if (situations := case.version.panel.table(*place, SITUATIONS)) is not None:
                self.every.update(_keys(situations))
                self.of_others.update(_keys(situations.filter(~_theirs(case, place, situations))))


def said_by_agents(cases: Sequence[Case]) -> Words:
    """A phrase from each text that only their agents wrote."""
    texts = {text for some in _texts(cases, True) for text in some.to_pylist()}
    longest = (max(phrases_in(text), key=len, default="") for text in texts)
    return Words(frozenset(filter(None, longest))).unsaid_in(_texts(cases, False))


def rewritten(case: Case, requests: Requests, words: Words) -> Iterator[tuple[Path, bytes]]:
    """Each file that changes, with its step's record."""
    panel, words = case.version.panel, words if case.spreads else Words()
    labels = case.roster.labels if case.spreads else {}  # State can be a copy of a persona's field.
    for place in own_steps(case.version):
        record, files = panel.record(*place), dict[Name, bytes]()
        for name in record.files.keys() - {DECISIONS}:
            data = panel.read(*place, name)
            if name in WORLDS:
                new = _world(data, words, labels)
            elif name == SITUATIONS:
                new = _situations(from_parquet(data), requests, words)
            else:
                new = _rows(from_parquet(data), case, words, labels)
            files |= {name: new} if new else {}
        changes = {
            "files": record.files
            | {n: hashlib.sha256(new).hexdigest() for n, new in files.items()},
            "labels": {n: tuple(labels.get(x, x) for x in own) for n, own in record.labels.items()},
        }
        if (changed := record.model_copy(update=changes)) != record:
            yield from ((panel.path(*place, name), data) for name, data in files.items())
            yield panel.path(*place, RECORD), sealed(changed)


def _keys(situations: pa.Table) -> Iterator[str]:
    for name in ("requests", "ratings"):
        yield from pc.list_flatten(situations[name]).to_pylist()


def _theirs(case: Case, place: tuple[int, int], situations: pa.Table) -> Mask:
    """Which situations none but their agents were in."""
    found, start = np.zeros(len(situations), bool), 0
    for traces in case.version.panel.traced(*place).values():
        for trace in traces.values():
            own, size = case.roster.are_theirs(pa.chunked_array([trace.ids])), len(trace.situations)
            ours, others = (
                np.isin(np.arange(size), [trace.of_agent[who], trace.fallback[who]])
                for who in (own, ~own)
            )
            found[start : (start := start + size)] = ours & ~others
    if "agent" in situations.column_names:
        agents = situations["agent"].cast(pa.int64())
        found |= np.asarray(agents.is_valid()) & case.roster.are_theirs(agents.fill_null(0))
    return found


def _texts(cases: Sequence[Case], theirs: bool) -> Iterator[pa.Array]:
    for case in (case for case in cases if len(case.roster.agents)):
        for place in own_steps(case.version):
            every = (case.version.panel.table(*place, name) for name in (PANEL, ROUNDS))
            tables = [table for table in every if table is not None]
            if pa.string() not in tables[0].schema.types:
                break
            for rows in tables:
                rows = rows.filter(case.roster.are_theirs(rows["agent_id"]) == theirs)
                names = [own.name for own in rows.schema if own.type == pa.string()]
                yield from (pc.unique(rows[name]).drop_null() for name in names)


def _rows(rows: pa.Table, case: Case, words: Words, labels: dict[str, str]) -> bytes | None:
    theirs, before = case.roster.are_theirs(rows["agent_id"]), rows
    for place, own in enumerate(rows.schema):
        values = column(rows, own.name)
        if own.type == pa.string():
            gone = (theirs | words.found(values)) & np.asarray(values.is_valid())
            if (blanks := [*map(_blank, texts := values.filter(gone).to_pylist())]) != texts:
                values = pc.replace_with_mask(values, gone, pa.array(blanks, pa.string()))
                rows = rows.set_column(place, own, values)
        elif pa.types.is_dictionary(own.type) and labels.keys() & values.dictionary.to_pylist():
            rows = rows.set_column(place, own, relabelled(values, labels))
    return None if rows is before else to_parquet(rows)


def _blank(text: str) -> str:
    """With as many words, since an interview is measured and timed by them."""
    return ERASED + " -" * (spoken(text) - 1) if text.strip() else text


def _situations(table: pa.Table, requests: Requests, words: Words) -> bytes | None:
    prompts, keys = table["prompt"], table["requests"].to_pylist()
    gone = words.found(prompts) | [requests.of_others.isdisjoint(own[:1]) for own in keys]
    if not (gone & np.asarray(pc.not_equal(prompts, ERASED))).any():
        return None
    place = table.column_names.index("prompt")
    return to_parquet(table.set_column(place, "prompt", pc.if_else(gone, ERASED, prompts)))


def _world(data: bytes, words: Words, labels: dict[str, str]) -> bytes | None:
    world, changed = dict(np.load(io.BytesIO(data))), {}
    for name, values in ((name, own) for name, own in world.items() if own.dtype.kind == "U"):
        texts = values.ravel().tolist()
        if (new := [without(text, labels) for text in words.struck(texts)]) != texts:
            changed[name] = np.array(new).reshape(values.shape)
    if not changed:
        return None
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **world | changed)
    return buffer.getvalue()
