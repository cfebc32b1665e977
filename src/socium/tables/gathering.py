"""A table's parts joined in memory, for the formats that cannot be streamed."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from socium.errors import SociumError, listed
from socium.tables.columns import as_text, decoded

MAX_CELLS = 50_000_000
MAX_BYTES = 2**30
TEXT = pa.large_string()


def gather(
    parts: Iterable[pa.Table], program: str, most_columns: int, most_rows: int = MAX_CELLS
) -> pa.Table:
    """Join the parts, stopping at the first that passes a limit."""
    held, rows, size = [], 0, 0
    for part in parts:
        held.append(part)
        rows, size = rows + part.num_rows, size + part.nbytes
        if part.num_columns > most_columns:
            raise too_large(program, f"{most_columns:,} columns")
        if rows > most_rows:
            raise too_large(program, f"{most_rows:,} rows")
        if rows * part.num_columns > MAX_CELLS:
            raise too_large(program, f"{MAX_CELLS:,} cells")
        check_size(program, size)
    names = held[0].column_names
    columns = [_joined([part.column(n) for part in held]) for n in range(len(names))]
    return pa.table(columns, names=names)


def check_size(program: str, size: int) -> None:
    if size > MAX_BYTES:
        raise too_large(program, f"{MAX_BYTES // 2**20:,} MB of data")


def too_large(program: str, limit: str) -> SociumError:
    return SociumError(
        f"An export for {program} holds at most {limit}, and this table has more. "
        "Export it as .csv or .parquet, or export a smaller table."
    )


def _joined(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    chunks = [chunk for column in columns for chunk in column.chunks or [pa.nulls(0, column.type)]]
    typed = [chunk for chunk in chunks if chunk.type != pa.null()]
    if typed and all(pa.types.is_dictionary(chunk.type) for chunk in typed):
        levels = _levels(chunk.dictionary for chunk in typed)
        codes = [
            pa.nulls(len(chunk), pa.int32())
            if chunk.type == pa.null()
            else pc.index_in(chunk.dictionary.cast(TEXT), levels).take(chunk.indices)
            for chunk in chunks
        ]
        return pa.chunked_array([pa.DictionaryArray.from_arrays(pa.concat_arrays(codes), levels)])
    plain = [pa.table({"values": decoded(chunk)}) for chunk in chunks]
    values = pa.concat_tables(plain, promote_options="permissive")["values"]
    return values.cast(TEXT) if values.type in (pa.string(), pa.string_view()) else values


def _levels(dictionaries: Iterable[pa.Array]) -> pa.Array:
    """All the levels. One that comes late goes before the next known one in its dictionary."""
    levels: list[str] = []
    last = None
    for dictionary in dictionaries:
        if last is not None and dictionary.equals(last):
            continue
        last = dictionary
        before: dict[str, list[str]] = {level: [] for level in levels}
        new: list[str] = []
        for level in dictionary.cast(TEXT).drop_null().unique().to_pylist():
            if level in before:
                before[level], new = new, []
            else:
                new.append(level)
        levels = [level for known in levels for level in (*before[known], known)] + new
    return pa.array(levels, TEXT)


def storable(table: pa.Table, program: str, largest: int, notes: list[str]) -> pa.Table:
    """Only numbers, booleans, days, text and levels. Integers past `largest` become text."""
    columns, long, odd, nan = [], [], [], []
    for name, values in zip(table.column_names, table.columns, strict=True):
        kind = values.type
        if kind == pa.null():
            values = values.cast(pa.float64())
        elif pa.types.is_integer(kind):
            if magnitude(values) > largest:
                values = values.cast(TEXT)
                long.append(name)
        elif pa.types.is_floating(kind):
            values = values.cast(pa.float64())
            if pc.any(pc.is_inf(values)).as_py():
                raise SociumError(
                    f"{name!r} holds an infinite number, which {program} cannot store. "
                    "Export it as .csv or .parquet."
                )
            if pc.any(pc.is_nan(values)).as_py():
                values = pc.if_else(pc.is_nan(values), None, values)
                nan.append(name)
        elif not pa.types.is_dictionary(kind) and kind not in (TEXT, pa.bool_(), pa.date32()):
            values = pa.array([v if v is None else as_text(v) for v in values.to_pylist()], TEXT)
            odd.append(name)
        columns.append(values)
    note(notes, f"Written as text, because {program} would round such long numbers", long)
    note(notes, f"Written as text, for want of a matching type in {program}", odd)
    note(notes, "NaN is written as missing in", nan)
    return pa.table(columns, names=table.column_names)


def magnitude(integers: pa.ChunkedArray) -> int:
    return max(abs(int(end or 0)) for end in pc.min_max(integers).as_py().values())


def texts(values: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The text in a gathered column: its levels, its values, or none."""
    if pa.types.is_dictionary(values.type):
        return values.combine_chunks().dictionary
    return values if values.type == TEXT else pa.array([], TEXT)


def note(notes: list[str], what: str, names: Sequence[str]) -> None:
    if names:
        notes.append(f"{what}: {listed(names)}.")
