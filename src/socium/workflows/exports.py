"""A version's tables, for other programs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

from socium.errors import SociumError
from socium.home.allowances import Allowance, Usage
from socium.home.folder import Home
from socium.study_state.tree import Tree
from socium.study_state.versions import Version
from socium.tables.export import Exported, write_table
from socium.workflows.results import finished
from socium.workflows.tracing import exchanges

TableName = Literal["panel", "metrics", "roster", "decisions", "replies", "failures", "usage"]
_REPLIES = pa.schema(
    {"item": pa.string(), "situation": pa.int64()}
    | dict.fromkeys(("request", "model", "prompt", "reply", "chances"), pa.string())
    | {"coverage": pa.float64(), "status": pa.string(), "problem": pa.string(), "final": pa.bool_()}
    | dict.fromkeys(("tokens_in", "tokens_out"), pa.int64())
)


def export(home: Home, ref: str, table: TableName, out: Path | None = None) -> Exported:
    """Without `out`, a CSV file in the home's exports folder."""
    whole = {"roster": _roster, "usage": _usage, "failures": _failures}
    node, version = Tree(home).open(ref) if table in whole else finished(home, ref)
    if table not in ("panel", "metrics", "roster") and not version.manifest.model:
        raise SociumError(f"{node.ref} follows a rule and asks no model, so it has no {table}.")
    parts = [whole[table](version)] if table in whole else _by_step(version, table)
    return write_table(parts, out or home.path / "exports" / f"{node.ref}-{table}.csv")


def _by_step(version: Version, table: TableName) -> Iterator[pa.Table]:
    run = version.spec.run
    read = {"panel": _panel, "metrics": _metrics, "decisions": _decisions, "replies": _replies}
    for replicate, step in product(range(run.replicates), range(run.steps)):
        rows = read[table](version, replicate, step)
        rows = rows.add_column(0, "step", pa.repeat(step, rows.num_rows))
        yield rows.add_column(0, "replicate", pa.repeat(replicate, rows.num_rows))


def _panel(version: Version, replicate: int, step: int) -> pa.Table:
    return version.panel.rows(replicate, step)


def _metrics(version: Version, replicate: int, step: int) -> pa.Table:
    metrics = version.panel.record(replicate, step).metrics
    return pa.table({name: pa.array([value], "float64") for name, value in metrics.items()})


def _decisions(version: Version, replicate: int, step: int) -> pa.Table:
    rows = version.panel.decisions(replicate, step)
    used = pc.if_else(pc.less(rows["fallback"], 0), None, rows["fallback"])
    return rows.drop_columns("fallback").append_column("fallback_situation", used)


def _replies(version: Version, replicate: int, step: int) -> pa.Table:
    with closing(version.records()) as records:
        rows = [
            {"item": item, "situation": index, **dict(exchange)}
            | {"chances": exchange.chances and to_json(exchange.chances).decode()}
            for item, trace in version.panel.traces(replicate, step).items()
            for index, exchange in exchanges(version, records, trace.situations)
        ]
    return pa.Table.from_pylist(rows, _REPLIES)


def _roster(version: Version) -> pa.Table:
    return version.roster.table


def _failures(version: Version) -> pa.Table:
    with closing(version.records()) as records:
        rows = [
            {
                "alias": alias,
                "prompt": text,
                "reply": r.text,
                "status": r.status,
                "problem": r.problem,
            }
            for alias, text, r in records.all_bad_tries()
        ]
    names = ("alias", "prompt", "reply", "status", "problem")
    return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(names, pa.string())))


def _usage(version: Version) -> pa.Table:
    with closing(Allowance(version.home, version.key)) as allowance:
        spent = allowance.by_step()
    steps = range(version.panel.fork, version.spec.run.steps)
    return pa.Table.from_pylist([{"step": n, **asdict(spent.get(n, Usage()))} for n in steps])
