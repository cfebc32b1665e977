"""Writing tables for other programs to open."""

from collections.abc import Iterable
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


class Exported(Record):
    path: str
    rows: int
    columns: list[str]


def write_table(parts: Iterable[pa.Table], path: Path) -> Exported:
    """Stream the parts of one table to CSV, TSV or Parquet, as the file's ending says."""
    kind = path.suffix.lower()
    if kind not in (".csv", ".tsv", ".parquet"):
        raise SociumError(f"Cannot write {path.name}. End its name in .csv, .tsv or .parquet.")
    plain = (_plain(part, for_spreadsheet=kind != ".parquet") for part in parts)
    first = next(plain)
    rows = 0
    with replacing(path) as draft, _writer(str(draft), first.schema, kind) as writer:
        for part in chain([first], plain):
            writer.write_table(part)
            rows += part.num_rows
    return Exported(path=str(path.resolve()), rows=rows, columns=first.column_names)


def _writer(path: str, schema: pa.Schema, kind: str) -> pq.ParquetWriter | csv.CSVWriter:
    if kind == ".parquet":
        return pq.ParquetWriter(path, schema, compression="zstd")
    options = csv.WriteOptions(delimiter="\t" if kind == ".tsv" else ",")
    return csv.CSVWriter(path, schema, write_options=options)


def _plain(table: pa.Table, for_spreadsheet: bool) -> pa.Table:
    columns = [decoded(values.combine_chunks()) for values in table.columns]
    names = table.column_names
    if for_spreadsheet:
        columns = [_inert(c) if pa.types.is_string(c.type) else c for c in columns]
        names = _inert(pa.array(names)).to_pylist()
    return pa.table(columns, names=names)


def _inert(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = pc.and_not(
        pc.match_substring_regex(texts, r"^\s*[=+\-@]"),
        pc.match_substring_regex(texts, r"^[+-]\d+(\.\d+)?$"),
    )
    return pc.if_else(formula, pc.binary_join_element_wise("'", texts, ""), texts)
