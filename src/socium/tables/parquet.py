"""Tables as the bytes that Socium stores, and back: whole, by column, or one key's rows."""

import hashlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from socium.errors import RESTORE, Damaged

Data: TypeAlias = bytes | pa.Buffer | pa.NativeFile


def to_parquet(table: pa.Table, row_group_size: int = 2**17, **options: Any) -> bytes:
    """A whole group is decoded to get at one row, and each lists a text column's values anew."""
    sink = pa.BufferOutputStream()
    options |= {"compression": "zstd", "write_page_checksum": True}
    pq.write_table(table, sink, row_group_size=row_group_size, **options)
    return bytes(sink.getvalue())


def from_parquet(data: Data, only: list[str] | None = None, coded: Sequence[str] = ()) -> pa.Table:
    """`coded` names text columns with few values, which are quicker to read as categories."""
    is_one = only is not None and len(only) == 1  # Threads share out columns, not rows.
    return _whole(parquet_file(data, read_dictionary=coded).read(only, use_threads=not is_one))


def rows_with(data: Data, key: str, value: int, coded: Sequence[str] = ()) -> pa.Table:
    """Those with one value of a whole-number column. Groups that cannot hold it are skipped."""
    return _rows_with(parquet_file(data, read_dictionary=coded), key, [value])


def rows_on_disk(
    path: Path, key: str, values: Collection[int], coded: Sequence[str] = ()
) -> pa.Table:
    """The same for some values, without reading the whole file. Pages are held to checksums."""
    try:
        with pq.ParquetFile(
            path, read_dictionary=coded, pre_buffer=False, page_checksum_verification=True
        ) as file:
            return _rows_with(file, key, values)
    except (OSError, ValueError, pa.ArrowException) as error:
        raise _damaged(path) from error


def _rows_with(file: pq.ParquetFile, key: str, values: Collection[int]) -> pa.Table:
    place, groups = file.schema.names.index(key), range(file.num_row_groups)
    ranges = (file.metadata.row_group(group).column(place).statistics for group in groups)
    found = [file.schema_arrow.empty_table()]
    for group, own in zip(groups, ranges, strict=True):
        if not (own and own.has_min_max) or any(own.min <= v <= own.max for v in values):
            rows = file.read_row_group(group)
            found.append(rows.filter(np.isin(rows[key].to_numpy(), [*values])))
    return _whole(pa.concat_tables(found))


def parquet_file(data: Data, **options: Any) -> pq.ParquetFile:
    """Bytes are copied: a thread of Arrow's that frees Python's own at exit aborts the process."""
    if isinstance(data, pa.NativeFile):
        return pq.ParquetFile(data, pre_buffer=False, **options)
    if isinstance(data, bytes):
        copy = pa.allocate_buffer(len(data))
        memoryview(copy).cast("B")[:] = data
        data = copy
    return pq.ParquetFile(pa.BufferReader(data), **options)


def column_bytes(file: pa.NativeFile, name: str) -> bytes:
    """As stored, so that two files are known to share a column without decoding it."""
    metadata = parquet_file(file).metadata
    place, groups = metadata.schema.names.index(name), range(metadata.num_row_groups)
    return b"".join(
        file.read_at(own.total_compressed_size, own.dictionary_page_offset or own.data_page_offset)
        for own in (metadata.row_group(group).column(place) for group in groups)
    )


def buffered(path: Path) -> pa.Buffer:
    """A file in Arrow's own memory, which needs no such copy."""
    with path.open("rb") as file:
        data = pa.allocate_buffer(path.stat().st_size)
        return data.slice(0, file.readinto(data))


def opened(path: Path, sha256: str) -> pa.OSFile:
    """Checked whole but never held whole, since taking that much memory is slower than the hash."""
    hashed, chunk = hashlib.sha256(), memoryview(bytearray(2**20))
    try:
        file = pa.OSFile(os.fspath(path))
        while size := file.readinto(chunk):
            hashed.update(chunk[:size])
    except OSError as error:
        raise _damaged(path) from error
    if hashed.hexdigest() != sha256:
        file.close()
        raise _damaged(path)
    return file


def _damaged(path: Path) -> Damaged:
    return Damaged(f"{path} is missing, or was altered or cut short. {RESTORE}")


def _whole(table: pa.Table) -> pa.Table:
    return table.unify_dictionaries().combine_chunks()
