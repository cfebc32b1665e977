"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from socium.errors import SociumError
from socium.tables.cells import clean, quoted
from socium.tables.header import check_distinct
from socium.tables.limits import Limits
from socium.tables.parts import PART_CHARACTERS, Part, Source, as_cells, numbered, rows_per_part


def open_parquet(path: Path, limits: Limits, notes: list[str]) -> Source:
    with _reading(path), path.open("rb") as source:
        file = pq.ParquetFile(source)
        facts, schema = file.metadata, file.schema_arrow
    limits.check_shape(path.name, facts.num_rows, facts.num_columns)
    size = sum(facts.row_group(i).total_byte_size for i in range(facts.num_row_groups))
    limits.check_bytes(path.name, size)
    check_distinct(path.name, [clean(name) for name in schema.names])
    kept, numeric = [], set()
    for name, kind in zip(schema.names, schema.types, strict=True):
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        if pa.types.is_nested(kind) or pa.types.is_binary(kind):
            notes.append(
                f"{path.name}: skipped column {quoted(name)}, whose values ({kind}) "
                "cannot be read as text, numbers or dates."
            )
            continue
        kept.append(name)
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            numeric.add(clean(name))
    rows = min(rows_per_part(len(kept)), 1 + PART_CHARACTERS * facts.num_rows // max(size, 1))

    def parts() -> Iterator[Part]:
        before = 0
        with _reading(path), path.open("rb") as source:
            file = pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
            for batch in file.iter_batches(rows, use_threads=False) if kept else ():
                yield numbered([as_cells(batch.column(name)) for name in kept], before)
                before += len(batch)

    return Source(path.name, [clean(name) for name in kept], parts(), stored_numbers=numeric)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise SociumError(
            f"{path.name} is a Parquet file that is damaged or cut short ({str(error).strip()}). "
            "Save or download it again."
        ) from None
