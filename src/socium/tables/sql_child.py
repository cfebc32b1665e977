"""The process in which `sql.query` runs DuckDB.

Arrow reads the pieces and hands DuckDB their rows, so DuckDB needs no file at all.
"""

import faulthandler
import json
import operator
import os
import pickle
import sys
from functools import reduce
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow.fs import LocalFileSystem

from socium.errors import SociumError
from socium.tables.sql import OUT_OF_MEMORY
from socium.tables.sql_statement import tables_read

_SETTINGS = """
SET temp_directory = ''; SET TimeZone = 'UTC'; SET enable_progress_bar = false;
SET python_enable_replacements = false; SET allow_persistent_secrets = false;
SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
SET enable_external_access = false; SET disabled_filesystems = 'LocalFileSystem';
SET lock_configuration = true;
"""


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that a library prints can get among the replies.

    def receive() -> Any:
        faulthandler.cancel_dump_traceback_later()
        message, seconds = pickle.load(sys.stdin.buffer)
        # Ends this process even if its parent is no longer there to.
        faulthandler.dump_traceback_later(max(seconds, 0) + 2, exit=True)
        return message

    def send(reply: Any) -> None:
        pickle.dump(reply, replies, protocol=5)
        replies.flush()

    send(receive())
    sql, known, most_rows, most_memory, most_bytes = receive()
    try:
        db = connect(most_memory)
        send(tables_read(parse(db, sql), known))
        for name, source in receive().items():
            db.register(name, source if isinstance(source, pa.Table) else _dataset(name, source))
        send(_answer(db, sql, most_rows, most_bytes))
    except SociumError as error:
        send(error)
    except RecursionError:
        send(SociumError("The query is nested too deeply. Simplify it."))
    except Exception as error:
        # While rows stream, DuckDB's errors arrive as Arrow's.
        if isinstance(error, MemoryError) or "Out of Memory Error" in str(error)[:100]:
            send(SociumError(OUT_OF_MEMORY.format(most_memory // 2**20)))
        else:
            send(SociumError(f"The query failed. {str(error)[:1000]}"))


def connect(most_memory: int) -> duckdb.DuckDBPyConnection:
    # The last quarter is for Arrow, and for what DuckDB does not count.
    db = duckdb.connect(config={"memory_limit": f"{most_memory * 3 // 4}B"})
    return db.execute(_SETTINGS)


def parse(db: duckdb.DuckDBPyConnection, sql: str) -> Any:
    return json.loads(db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])


def _dataset(name: str, pieces: list[tuple[str, dict[str, int | str]]]) -> Any:
    """Arrow skips a piece whose constants fail a filter, without opening it."""
    if not pieces:
        raise SociumError(f"The table {name!r} has no rows yet.")
    schemas = []
    for path, _ in pieces:  # A column with no values yet takes its type from a later piece.
        schemas.append(pa.schema(map(_plain, pq.read_schema(path))))
        schemas = [pa.unify_schemas(schemas)]
        if pa.null() not in schemas[0].types:
            break
    constants = pa.Table.from_pylist([pieces[0][1]]).schema
    if twice := set(constants.names) & set(schemas[0].names):
        raise SociumError(f"The table {name!r} has two columns named {min(twice)!r}. Rename one.")
    return ds.FileSystemDataset.from_paths(
        [path for path, _ in pieces],
        schema=pa.schema([*constants, *schemas[0]]),
        format=ds.ParquetFileFormat(
            default_fragment_scan_options=ds.ParquetFragmentScanOptions(pre_buffer=False)
        ),
        filesystem=LocalFileSystem(),
        partitions=[
            reduce(operator.and_, [ds.field(k) == v for k, v in fixed.items()] or [ds.scalar(True)])
            for _, fixed in pieces
        ],
    )


def _plain(field: pa.Field) -> tuple[str, pa.DataType]:
    return field.name, field.type.value_type if pa.types.is_dictionary(field.type) else field.type


def _answer(
    db: duckdb.DuckDBPyConnection, sql: str, most_rows: int, most_bytes: int
) -> tuple[pa.Table, bool]:
    # Without the limit DuckDB computes every row before it hands over the first.
    reader = db.sql(sql).limit(most_rows + 1).to_arrow_reader(2048)
    batches, rows, size = [], 0, 0
    for batch in reader:
        # A copy, because a slice would be sent with all the rows around it.
        batches.append(pa.concat_batches([batch.slice(0, most_rows - rows)]))
        rows, size = rows + batch.num_rows, size + batches[-1].nbytes
        if size > most_bytes:
            raise SociumError(
                f"The answer is larger than {most_bytes // 2**20:,} MB. "
                "Select fewer rows or columns, or shorten long text with left(text, 200)."
            )
        if rows > most_rows:
            break
    return pa.Table.from_batches(batches, reader.schema), rows > most_rows


if __name__ == "__main__":
    main()
