"""Tables as the bytes that Socium stores, and back: whole, by column, or one key's rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from socium.errors import RESTORE, Damaged

Data: TypeAlias = bytes | pa.Buffer


def to_parquet(table: pa.Table, row_group_size: int = 2**17, **options: Any) -> bytes:
    """A whole group is decoded to get at one row, and each lists a text column's values anew."""
    sink = pa.BufferOutputStream()
    options |= {"compression": "zstd", "write_page_checksum": True}
    pq.write_table(table, sink, row_group_size=row_group_size, **options)
    return bytes(sink.getvalue())


def from_parquet(data: Data, only: list[str] | None = None, coded: Sequence[str] = ()) -> pa.Table:
    """`coded` names text columns with few values, which are quicker to read as categories."""
    return _whole(parquet_file(data, read_dictionary=coded).read(only))


def rows_with(data: Data, key: str, value: int, coded: Sequence[str] = ()) -> pa.Table:
    """Those with one value of a whole-number column. Groups that cannot hold it are skipped."""
    return _rows_with(parquet_file(data, read_dictionary=coded), key, value)


def rows_on_disk(path: Path, key: str, value: int, coded: Sequence[str] = ()) -> pa.Table:
    """The same without reading the whole file. What is read is held to its pages' checksums."""
    try:
        with pq.ParquetFile(path, read_dictionary=coded, page_checksum_verification=True) as file:
            return _rows_with(file, key, value)
    except (OSError, ValueError, pa.ArrowException) as error:
        raise Damaged(f"{path} is missing, or was altered or cut short. {RESTORE}") from error


def _rows_with(file: pq.ParquetFile, key: str, value: int) -> pa.Table:
    place, groups = file.schema.names.index(key), range(file.num_row_groups)
    ranges = (file.metadata.row_group(group).column(place).statistics for group in groups)
    found = [file.schema_arrow.empty_table()]
    for group, own in zip(groups, ranges, strict=True):
        if not (own and own.has_min_max) or own.min <= value <= own.max:
            rows = file.read_row_group(group)
            found.append(rows.filter(rows[key].to_numpy() == value))
    return _whole(pa.concat_tables(found))


def parquet_file(data: Data, **options: Any) -> pq.ParquetFile:
    """Bytes are copied: a thread of Arrow's that frees Python's own at exit aborts the process."""
    if isinstance(data, bytes):
        copy = pa.allocate_buffer(len(data))
        memoryview(copy).cast("B")[:] = data
        data = copy
    return pq.ParquetFile(pa.BufferReader(data), **options)


def buffered(path: Path) -> pa.Buffer:
    """A file in Arrow's own memory, which needs no such copy."""
    with path.open("rb") as file:
        data = pa.allocate_buffer(path.stat().st_size)
        return data.slice(0, file.readinto(data))


def _whole(table: pa.Table) -> pa.Table:
    return table.unify_dictionaries().combine_chunks()
