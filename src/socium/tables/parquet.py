"""Turn a Parquet file's columns into the same cells that a text file gives."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from socium.errors import SociumError
from socium.tables import limits
from socium.tables.cells import Cells, clean, quoted
from socium.tables.header import check_distinct


def load_parquet(path: Path, notes: list[str]) -> tuple[list[tuple[str, Cells]], set[str]]:
    """The named columns, and the names of those that were stored as numbers."""
    try:
        with path.open("rb") as source:
            file = pq.ParquetFile(source)
            facts = file.metadata
            limits.check_shape(path.name, facts.num_rows, facts.num_columns)
            sizes = (facts.row_group(i).total_byte_size for i in range(facts.num_row_groups))
            limits.check_bytes(path.name, sum(sizes))
            # As dictionaries, repeated strings take no more room than they do in the file.
            leaves = [facts.schema.column(i).path for i in range(facts.num_columns)]
            table = pq.ParquetFile(source, read_dictionary=leaves).read(use_threads=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise SociumError(
            f"{path.name} is a Parquet file that is damaged or cut short ({str(error).strip()}). "
            "Save or download it again."
        ) from None
    names = [clean(name) for name in table.column_names]
    check_distinct(path.name, names)
    columns, numeric = [], set()
    for name, column in zip(names, table.columns, strict=True):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        try:
            columns.append((name, _cells(column)))
        except (pa.ArrowException, ValueError, OverflowError):
            notes.append(
                f"{path.name}: skipped column {quoted(name)}, whose values ({kind}) "
                "cannot be read as text, numbers or dates."
            )
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            numeric.add(name)
    return columns, numeric


def _cells(column: pa.ChunkedArray) -> Cells:
    array = column.combine_chunks()
    if pa.types.is_float16(array.type):
        array = array.cast(pa.float32())
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    words = [*_texts(array.dictionary), ""]
    return Cells.of(words, array.indices.cast(pa.int32()).fill_null(len(words) - 1).to_numpy())


def _texts(values: pa.Array) -> list[str]:
    kind = values.type
    if pa.types.is_timestamp(kind):
        seconds = pc.floor_temporal(values.cast(pa.timestamp(kind.unit)), unit="second")
        moments = seconds.cast(pa.timestamp("s", kind.tz)).to_pylist()
        texts = [moment.isoformat() if moment else "" for moment in moments]
        # pandas has no date type, and stores a column of days as midnights.
        if all(text.endswith("T00:00:00") for text in texts if text):
            return [text[:10] for text in texts]
        return texts
    texts = [text or "" for text in values.cast(pa.large_string()).to_pylist()]
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return [_plain(text) for text in texts]
    return [clean(text) for text in texts]


def _plain(number: str) -> str:
    value = float(number)
    if value != value:
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 2**53 else number
