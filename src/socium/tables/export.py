"""Writing tables for other programs to open."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from socium.errors import SociumError
from socium.home.disk import replacing
from socium.schema import Record
from socium.tables.columns import decoded
from socium.tables.excel import write_excel
from socium.tables.labelled import write_spss, write_stata

_STREAMED = (".csv", ".tsv", ".parquet")
_WHOLE = {".xlsx": write_excel, ".dta": write_stata, ".sav": write_spss}
_LOOK_AHEAD = 2**28
_TEXT = (pa.string(), pa.large_string())


class Exported(Record):
    path: str
    rows: int
    columns: list[str]
    notes: list[str] = []


def write_table(parts: Iterable[pa.Table], path: Path) -> Exported:
    """Write the parts of one table in the format that the file's ending names."""
    kind = path.suffix.lower()
    if kind not in (*_STREAMED, *_WHOLE):
        endings = ", ".join((*_STREAMED, *_WHOLE))
        raise SociumError(f"Cannot write {path.name}. End its name in one of {endings}.")
    parts = iter(parts)
    if (first := next(parts, None)) is None:
        raise SociumError(f"There is no table to write to {path.name}.")
    parts = chain([first], parts)
    notes: list[str] = []
    with replacing(path) as draft:
        if kind in _WHOLE:
            rows, columns = _WHOLE[kind](parts, draft, notes)
        else:
            rows, columns = _stream(parts, draft, kind)
    return Exported(path=str(path.resolve()), rows=rows, columns=columns, notes=notes)


def _stream(parts: Iterator[pa.Table], path: Path, kind: str) -> tuple[int, list[str]]:
    plain = (_plain(part, for_spreadsheet=kind != ".parquet") for part in parts)
    head, size, schema = [], 0, pa.schema([])
    for part in plain:  # A column with no values yet takes its type from a later part.
        head.append(part)
        size += part.nbytes
        schema = pa.unify_schemas([schema, part.schema]) if schema.names else part.schema
        if pa.null() not in schema.types or size > _LOOK_AHEAD:
            break
    rows = 0
    with _writer(str(path), schema, kind) as writer:
        for part in chain(head, plain):
            writer.write_table(part if part.schema == schema else part.cast(schema))
            rows += part.num_rows
    return rows, schema.names


def _writer(path: str, schema: pa.Schema, kind: str) -> pq.ParquetWriter | csv.CSVWriter:
    if kind == ".parquet":
        return pq.ParquetWriter(path, schema, compression="zstd")
    options = csv.WriteOptions(delimiter="\t" if kind == ".tsv" else ",")
    return csv.CSVWriter(path, schema, write_options=options)


def _plain(table: pa.Table, for_spreadsheet: bool) -> pa.Table:
    columns = [decoded(values.combine_chunks()) for values in table.columns]
    names = table.column_names
    if for_spreadsheet:
        columns = [_inert(c) if c.type in _TEXT else c for c in columns]
        names = _inert(pa.array(names)).to_pylist()
    return pa.table(columns, names=names)


def _inert(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = pc.and_not(
        pc.match_substring_regex(texts, r"^\s*[=+\-@]"),
        pc.match_substring_regex(texts, r"^[+-]\d+(\.\d+)?$"),
    )
    return pc.if_else(formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
