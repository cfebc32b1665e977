"""A step as the bytes of its files, and back."""

import io
from collections.abc import Container, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Final, Literal

import numpy as np
import pyarrow as pa

from socium.engine.behavior import SOURCES, Situation, Trace
from socium.engine.groups import state_columns
from socium.engine.state import Columns
from socium.engine.step import Step
from socium.llm.requests import STATUSES
from socium.tables.columns import categorical, codes_in, column, narrow
from socium.tables.parquet import Data, parquet_file, to_parquet

Name = Literal[
    "panel.parquet",
    "world.npz",
    "rounds.parquet",
    "decisions.parquet",
    "situations.parquet",
    "start.parquet",
    "start.npz",
]
PANEL: Final = "panel.parquet"
WORLD: Final = "world.npz"
ROUNDS: Final = "rounds.parquet"
DECISIONS: Final = "decisions.parquet"
SITUATIONS: Final = "situations.parquet"
START: Final = "start.parquet"
START_WORLD: Final = "start.npz"
WORLDS = (WORLD, START_WORLD)
GROUP_ROWS = 2**15
LARGE_START = 100_000
"""Fewer agents are set up again in no time, so their start is not stored."""


def encoded(step: Step) -> dict[Name, bytes]:
    whole = {"agent_id", *step.state.agents} - step.scenario.labels.keys()
    files: dict[Name, bytes] = {PANEL: compact(step.rows, whole)}
    if step.state.world:
        files[WORLD] = _arrays(step.state.world)
    if (start := step.start) and len(start) >= LARGE_START and (start.agents or start.world):
        rows = pa.table({"agent_id": start.ids, **state_columns(step.scenario, start)})
        files[START] = compact(rows, whole)
        if start.world:
            files[START_WORLD] = _arrays(start.world)
    if len(step.rounds) > 1:
        items = step.scenario.items()
        rounds = [
            pa.table({"round": _same(number, ids), "agent_id": ids, **decided.columns(items)})
            for number, (ids, decided) in enumerate(step.rounds)
        ]
        files[ROUNDS] = compact(_joined(rounds))
    traces = [
        (number, item, trace)
        for number, (_, decided) in enumerate(step.rounds)
        for item, trace in decided.traces.items()
    ]
    if traces:
        situations = [
            {"round": n, "item": i, **vars(s)} for n, i, t in traces for s in t.situations
        ]
        rows = _joined([_decisions(*traced) for traced in traces])
        files[DECISIONS] = compact(rows, {*rows.column_names} - {"fallback_situation"})
        files[SITUATIONS] = to_parquet(pa.Table.from_pylist(situations))
    return files


def agents_in(
    rows: pa.Table, types: Mapping[str, str], labels: Mapping[str, Sequence[str]]
) -> Columns:
    return {
        name: codes_in(rows[name], labels[name], kind)
        if name in labels
        else np.asarray(rows[name], kind)
        for name, kind in types.items()
    }


def column_in(data: Data, name: str, kind: str, labels: Mapping[str, Sequence[str]]) -> np.ndarray:
    """One of those columns. A few groups at a time, it takes little memory but the array's."""
    file, start = parquet_file(data), 0
    values = np.empty(file.metadata.num_rows, kind)
    groups = range(file.num_row_groups)
    for first in groups[::4]:
        rows = file.read_row_groups(groups[first : first + 4], [name], use_threads=False)
        values[start : (start := start + len(rows))] = agents_in(rows, {name: kind}, labels)[name]
    values.flags.writeable = False
    return values


def by_round(rows: pa.Table) -> dict[int, pa.Table]:
    numbers = rows["round"].to_numpy()  # They are in order.
    edges = np.searchsorted(numbers, np.arange(numbers.max(initial=0) + 2, dtype=numbers.dtype))
    return {n: rows[start:end] for n, (start, end) in enumerate(pairwise(edges)) if start < end}


def traces_in(decisions: pa.Table, situations: pa.Table) -> dict[int, dict[str, Trace]]:
    rounds, found = by_round(decisions), dict[int, dict[str, Trace]]()
    for (number, item), group in groupby(situations.to_pylist(), itemgetter("round", "item")):
        rows = rounds.get(number, decisions[:0])
        codes, items = narrow(column(rows, "item"))
        own = codes == items.index(item).as_py()
        rows = rows if own.all() else rows.filter(own)
        found.setdefault(number, {})[item] = Trace(
            [
                Situation(**{k: v for k, v in s.items() if k not in ("round", "item")})
                for s in group
            ],
            ids=rows["agent_id"].to_numpy(),
            of_agent=rows["situation"].to_numpy(),
            status=codes_in(rows["status"], STATUSES, np.int8),
            source=codes_in(rows["source"], SOURCES, np.int8),
            fallback=_or_none(rows["fallback_situation"]),
        )
    return found


def _or_none(situations: pa.ChunkedArray) -> np.ndarray:
    if situations.null_count == len(situations):  # Nearly always, and this takes no memory.
        return np.broadcast_to(np.int64(-1), len(situations))
    return np.asarray(situations.fill_null(-1))


def _decisions(number: int, item: str, trace: Trace) -> pa.Table:
    return pa.table(
        {
            "round": _same(number, trace.ids),
            "agent_id": trace.ids,
            "item": pa.repeat(item, len(trace.ids)),
            "source": categorical(trace.source, SOURCES),
            "status": categorical(trace.status, STATUSES),
            "situation": trace.of_agent,
            "fallback_situation": pa.array(trace.fallback, mask=trace.fallback < 0),
        }
    )


def _arrays(world: Columns) -> bytes:
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **world)
    return buffer.getvalue()


def _same(number: int, ids: np.ndarray) -> np.ndarray:
    return np.full(len(ids), number, np.int32)


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables).unify_dictionaries().combine_chunks()


def compact(table: pa.Table, whole: Container[str] = (), key: str = "agent_id") -> bytes:
    """Columns that are never missing, as those in `whole`, are written a third faster."""
    schema = pa.schema(f.with_nullable(f.name not in whole) for f in table.schema)
    numbers = [f.name for f in schema if pa.types.is_integer(f.type)]
    return to_parquet(
        pa.Table.from_arrays(table.columns, schema=schema),
        GROUP_ROWS,
        use_dictionary=[f.name for f in schema if not pa.types.is_primitive(f.type)],
        column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
        write_statistics=[key],
        write_batch_size=16_384,
    )
