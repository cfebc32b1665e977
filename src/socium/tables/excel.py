"""Writing a table as an Excel workbook."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from socium.tables.gathering import TEXT, gather, note, storable, texts, too_large

MAX_ROWS = 1_048_575  # The header takes the sheet's other row.
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
_LARGEST = 10**15 - 1  # Excel keeps 15 digits.
_FIRST_DAY = date(1900, 3, 1)  # Excel's calendar is wrong or absent before this.


def write_excel(parts: Iterable[pa.Table], path: Path, notes: list[str]) -> tuple[int, list[str]]:
    import xlsxwriter

    table = storable(gather(parts, "Excel", MAX_COLUMNS, MAX_ROWS), "Excel", _LARGEST, notes)
    names, early = table.column_names, []
    for n, (name, values) in enumerate(zip(names, table.columns, strict=True)):
        if _too_long(texts(values)) or _too_long(pa.array([name])):
            raise too_large("Excel", f"{MAX_TEXT:,} characters in a cell of {name[:80]!r}")
        if values.type == pa.date32() and (pc.min(values).as_py() or _FIRST_DAY) < _FIRST_DAY:
            table = table.set_column(n, name, values.cast(TEXT))
            early.append(name)
    note(notes, "Written as text, because Excel's dates start in March 1900", early)

    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(str(path), options)
        sheet = book.add_worksheet("data")
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for n, name in enumerate(names):
            sheet.write_string(0, n, name, bold)
            sheet.set_column(n, n, min(max(len(name) + 2, 12), 40))
        writers = [_writer(book, sheet, kind) for kind in table.schema.types]
        row = 0
        for batch in table.to_batches(1024):
            for cells in zip(*(values.to_pylist() for values in batch.columns), strict=True):
                row += 1
                for n, cell in enumerate(cells):
                    if cell is not None:
                        writers[n](row, n, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # The OSError, as from any other format.
    return table.num_rows, names


def _too_long(values: pa.Array | pa.ChunkedArray) -> bool:
    """Excel counts in UTF-16, in which an emoji is two characters."""
    long = values.filter(pc.greater(pc.binary_length(values), MAX_TEXT))
    return any(len(text.as_py().encode("utf-16-le")) > 2 * MAX_TEXT for text in long)


def _writer(book: Any, sheet: Any, kind: pa.DataType) -> Callable[[int, int, Any], Any]:
    """Chosen by the column's type, since `sheet.write` would make formulas and links of text."""
    write: Callable[..., Any] = sheet.write_number
    if kind == pa.date32():
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        write = partial(sheet.write_datetime, cell_format=day)
    elif kind == pa.bool_():
        write = sheet.write_boolean
    elif kind == TEXT or pa.types.is_dictionary(kind):
        write = sheet.write_string
    return write
