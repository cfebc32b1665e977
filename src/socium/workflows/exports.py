"""A version's tables, for other programs."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Literal

import pyarrow as pa

from socium.home.folder import Home
from socium.study_state.tree import Tree
from socium.study_state.versions import Version
from socium.tables.export import Exported, write_table
from socium.workflows.results import finished

TableName = Literal["panel", "metrics", "roster"]


def export(home: Home, ref: str, table: TableName, out: Path | None = None) -> Exported:
    """Without `out`, a CSV file in the home's exports folder."""
    node, version = Tree(home).open(ref) if table == "roster" else finished(home, ref)
    parts = [version.roster.table] if table == "roster" else _by_step(version, table)
    return write_table(parts, out or home.path / "exports" / f"{node.ref}-{table}.csv")


def _by_step(version: Version, table: TableName) -> Iterator[pa.Table]:
    run = version.spec.run
    for replicate, step in product(range(run.replicates), range(run.steps)):
        if table == "panel":
            rows = version.panel.rows(replicate, step)
        else:
            metrics = version.panel.record(replicate, step).metrics
            rows = pa.table({name: pa.array([value], "float64") for name, value in metrics.items()})
        rows = rows.add_column(0, "step", pa.repeat(step, rows.num_rows))
        yield rows.add_column(0, "replicate", pa.repeat(replicate, rows.num_rows))
