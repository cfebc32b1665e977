"""Rows of cells, from delimited text or a workbook, with a header somewhere near their top."""

from collections.abc import Iterator
from itertools import chain, islice

from socium.errors import SociumError
from socium.tables import limits
from socium.tables.body import read_body
from socium.tables.cells import clean, quoted
from socium.tables.header import (
    HEAD_ROWS,
    check_distinct,
    check_is_header,
    filled,
    find_header,
    two_row_header,
)
from socium.tables.parts import Source
from socium.tables.splitting import Row


def open_rows(
    name: str, rows: Iterator[Row], expected: set[str], keep_totals: bool, notes: list[str]
) -> Source:
    head = list(islice(_cleaned(name, rows), HEAD_ROWS))
    if not head:
        raise SociumError(f"{name} is empty. Save or export the table again.")
    position = find_header(head, expected)
    header, below = head[position], head[position + 1 :]
    if joined := two_row_header(head, position):
        position, header = joined
        below = head[position + 2 :]
        notes.append(f"{name}: joined the header on line {header.line} with the row under it.")
    if position:
        notes.append(
            f"{name}: took line {header.line} as the header and skipped the text above it, "
            f"which starts with {quoted(filled(head[0])[0])}."
        )
    check_is_header(name, header, below, notes)
    check_distinct(f"{name}, line {header.line}", header.cells)
    parts = read_body(name, header, chain(below, rows), keep_totals, notes)
    return Source(name, header.cells, parts)


def _cleaned(name: str, rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells, span in rows:
        limits.check_width(name, len(cells))
        if any(cells) and any(tidy := [clean(cell) for cell in cells]):
            yield Row(line, tidy, span)
