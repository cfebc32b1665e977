"""Joining, sorting and counting more rows than memory holds."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from socium.errors import FULL_DISK, SociumError

MEMORY = "600MB"


@contextmanager
def workspace(scratch: Path) -> Iterator[Any]:
    """A DuckDB that spills into `scratch`. Users' text enters it only as data."""
    import duckdb

    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        settings: Any = {"memory_limit": MEMORY, "threads": 2, "preserve_insertion_order": False}
        with closing(duckdb.connect(Path(folder) / "work.db", config=settings)) as db:
            db.execute("SET enable_progress_bar = false")
            try:
                yield db
            except duckdb.Error as error:
                if "No space" in str(error):
                    raise SociumError(f"Cannot write in {scratch}. {FULL_DISK}") from None
                raise


def load(db: Any, name: str, parts: Iterable[pa.Table]) -> None:
    """`name` is our own. There must be a part, even if it is empty."""
    for number, part in enumerate(parts):
        db.register("part", part)
        db.execute(
            f"INSERT INTO {name} FROM part" if number else f"CREATE TABLE {name} AS FROM part"
        )
    db.unregister("part")


def batches(db: Any, query: str, rows: int = 50_000) -> Iterator[pa.RecordBatch]:
    yield from db.sql(query).to_arrow_reader(rows)
