"""Read any table that a user brings: delimited text, gzipped or not, or Parquet."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from socium.errors import SociumError, suggest
from socium.tables import limits
from socium.tables.body import read_body
from socium.tables.cells import Cells, clean, name_key, quoted
from socium.tables.decoding import load_text
from socium.tables.header import (
    HEAD_ROWS,
    check_distinct,
    check_is_header,
    filled,
    find_header,
    is_nameless,
)
from socium.tables.parquet import load_parquet
from socium.tables.sheet import Sheet
from socium.tables.splitting import Row, find_separator, split_rows


def read_table(path: Path, *, expected: Sequence[str] = ()) -> Sheet:
    """Read a table that has at least one row, or raise SociumError.

    `expected` holds column names that the caller hopes for. It only helps to find the header
    row and the separator.
    """
    try:
        _check_path(path)
        if is_parquet(path):
            return _read_parquet(path)
        return _read_text(path, {name_key(name) for name in expected})
    except OSError as error:
        raise SociumError(
            f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions, "
            "and close any program that has the file open."
        ) from None


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(5)
    # A CSV's first column could be named PAR1; Parquet goes on with a control byte.
    return start[:4] == b"PAR1" and start[4:] not in (b"\t", b"\n", b"\r") and start[4:] < b" "


def _check_path(path: Path) -> None:
    if path.is_dir():
        raise SociumError(f"{path} is a folder. Give the path of one CSV or Parquet file.")
    if not path.exists():
        tables = (".csv", ".tsv", ".txt", ".gz", ".parquet")
        near = sorted(each.name for each in path.parent.glob("*") if each.suffix.lower() in tables)
        hint = suggest(path.name, near) if near else "Check the path."
        raise SociumError(f"There is no file {path}. {hint}")
    if not path.is_file():
        raise SociumError(f"{path} is not a regular file. Save the table to a file first.")


def _read_parquet(path: Path) -> Sheet:
    notes: list[str] = []
    columns, numeric = load_parquet(path, notes)
    return Sheet(path.name, _named(path.name, columns, notes), notes, stored_numbers=numeric)


def _read_text(path: Path, expected: set[str]) -> Sheet:
    name = path.name
    notes: list[str] = []
    data = load_text(path, notes)
    separator = find_separator(name, data, expected)
    rows = split_rows(name, data, separator)
    head = list(islice(_cleaned(name, rows), HEAD_ROWS))
    if not head:
        raise SociumError(f"{name} is empty. Save or export the table again.")
    position = find_header(head, expected)
    header, below = head[position], head[position + 1 :]
    if position:
        notes.append(
            f"{name}: took line {header.line} as the header and skipped the text above it, "
            f"which starts with {quoted(filled(head[0])[0])}."
        )
    check_is_header(name, header, below, notes)
    check_distinct(f"{name}, line {header.line}", header.cells)
    body = read_body(name, header, chain(below, rows), notes)
    columns = [(title, body.column(i)) for i, title in enumerate(header.cells)]
    mark = {",": ".", ";": ","}.get(separator, "")
    return Sheet(name, _named(name, columns, notes), notes, lines=body.lines, usual_mark=mark)


def _cleaned(name: str, rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells, span in rows:
        limits.check_shape(name, 1, len(cells))
        if any(cells) and any(tidy := [clean(cell) for cell in cells]):
            yield Row(line, tidy, span)


def _named(name: str, columns: list[tuple[str, Cells]], notes: list[str]) -> dict[str, Cells]:
    """Drop nameless columns that hold nothing or only row numbers, and name the others."""
    taken = {name_key(title) for title, _ in columns}
    named = {}
    for position, (title, cells) in enumerate(columns, 1):
        if is_nameless(title):
            if not any(cells.values):
                continue
            if _counts_rows(cells):
                notes.append(f"{name}: skipped unnamed column {position}, which numbers the rows.")
                continue
            title = f"column_{position}"
            while name_key(title) in taken:
                title += "x"
            notes.append(f"{name}: column {position} has no name, so it is called {title!r}.")
        named[title] = cells
    if not any(cells.values for cells in named.values()):
        raise SociumError(f"{name} has no rows of data under its column names. Export it again.")
    return named


def _counts_rows(cells: Cells) -> bool:
    rows = len(cells.codes)
    return any(cells.values == [str(i) for i in range(start, start + rows)] for start in (0, 1))
