"""Gather the rows under the header, leaving out those that are not data."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from socium.errors import SociumError, listed
from socium.tables.cells import clean, quoted
from socium.tables.header import filled, is_figure
from socium.tables.parts import PART_CHARACTERS, Part, as_cells, rows_per_part
from socium.tables.splitting import Row

_MAX_FOOTER, _BLOCK = 100, 200
_REMARK = re.compile(
    r"#\s|[*©†]+\s?\w|```|-{3,}|\(?\d+ (rows?|records?)\b|end of |copyright\b"
    r"|(data )?(sources?|(foot)?notes?|quelle|fuente|注|(数据|资料)?来源)\s*[:\uff1a]"
    r"|(generated|exported|downloaded|retrieved|last updated)\b",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|(ins)?gesamt|合计|总计):?", re.IGNORECASE)
_UNIT = re.compile(
    r"\([^\d()]+\)|\[[^\d\[\]]+\]|[%$€£]|USD|EUR|GBP|percent|years|persons|kg|cm"
    r"|:?-+:?"  # no unit, or a Markdown table's rule
)


@dataclass
class Body:
    words: pa.Array  # every distinct cell; words[0] is ""
    grid: NDArray[np.int32]  # positions in words, rows by columns
    lines: NDArray[np.int64]
    uneven: dict[int, Row]  # by line: rows with fewer or more cells than the header

    def row(self, index: int) -> Row:
        line = int(self.lines[index])
        cells = self.words.take(self.grid[index]).to_pylist()
        return self.uneven.get(line) or Row(line, cells, 1 + "".join(cells).count("\n"))

    def keep(self, rows: slice | NDArray[np.bool_]) -> None:
        self.grid, self.lines = self.grid[rows], self.lines[rows]


def read_body(
    name: str, header: Row, rows: Iterator[Row], keep_totals: bool, notes: list[str]
) -> Iterator[Part]:
    skipped = defaultdict[str, list[int]](list)
    for number, (body, is_last) in enumerate(_bodies(name, header, rows, skipped["comments"])):
        body.keep(body.grid.any(axis=1) | np.isin(body.lines, list(body.uneven)))
        skipped["comments"] += _drop_padded_comments(body)
        skipped["a repeat of the header"] += _drop_repeats(body, header)
        if not number and (extra := _subheader_rows(body)):
            skipped["units or labels under the header"] += body.lines[:extra].tolist()
            body.keep(slice(extra, None))
        if is_last and (footer := _footer_rows(body)):
            start = quoted(filled(body.row(-footer))[0])
            skipped[f"the footer that starts with {start}"] += body.lines[-footer:].tolist()
            body.keep(slice(-footer))
        if is_last and not keep_totals and len(body.lines) > 1 and _is_total(body):
            skipped[f"the row of totals, {quoted(filled(body.row(-1))[0])}"] += [body.lines[-1]]
            body.keep(slice(-1))
        for line in body.lines[np.isin(body.lines, list(body.uneven))].tolist():
            raise _ragged(name, header, body.uneven[line])
        yield Part([body.words.take(codes) for codes in body.grid.T], body.lines)
    for what, lines in skipped.items():
        if lines:
            place = "lines" if len(lines) > 1 else "line"
            notes.append(f"{name}, {place} {listed(sorted(lines), 5)}: skipped {what}.")


def _bodies(
    name: str, header: Row, rows: Iterator[Row], comments: list[int]
) -> Iterator[tuple[Body, bool]]:
    """Each with whether it is the last, which has all of any footer and some rows before it."""
    ahead: list[Row] = []

    def of_one_part(size: int) -> Iterator[Row]:
        nonlocal ahead
        count = characters = 0
        while True:
            block, ahead = ahead, list(islice(rows, _BLOCK))
            yield from block
            if len(ahead) < _BLOCK:
                yield from ahead
                ahead = []
                return
            count, characters = (
                count + len(block),
                characters + _BLOCK * len("".join(ahead[0].cells)),
            )
            if count >= size or characters > PART_CHARACTERS:
                return

    while True:
        body = _gather(name, header, of_one_part(rows_per_part(len(header.cells))), comments)
        yield body, not ahead
        if not ahead:
            return


def _gather(name: str, header: Row, rows: Iterable[Row], comments: list[int]) -> Body:
    width = len(header.cells)
    named = max(i for i, cell in enumerate(header.cells, 1) if cell)
    codes: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    grid, lines = array("i"), array("q")
    uneven: dict[int, Row] = {}
    for line, cells, _ in rows:
        if len(cells) != width:
            row = Row(line, [clean(cell) for cell in cells])
            if not any(row.cells):
                continue
            if len(cells) < named or any(row.cells[width:]):
                if row.cells[0].startswith("#") and (len(cells) == 1 or cells[0][:2] == "# "):
                    comments.append(line)
                    continue
                uneven[line] = row
                if len(uneven) > _MAX_FOOTER:
                    raise _ragged(name, header, next(iter(uneven.values())))
            cells = (cells + [""] * width)[:width]
        grid.extend(map(codes.__getitem__, cells))
        lines.append(line)
    words = as_cells(pa.array(list(codes), pa.string())).dictionary_encode()
    table = words.indices.to_numpy()[np.asarray(grid)].reshape(-1, width)
    return Body(words.dictionary, table, np.asarray(lines), uneven)


def _ragged(name: str, header: Row, row: Row) -> SociumError:
    have, want = len(row.cells), len(header.cells)
    fix = (
        "Put quotes around any value that contains the separator, or name every column."
        if have > want
        else "Add the missing cells, even if empty, or delete the line. Was the file cut short?"
    )
    return SociumError(
        f"{name}, line {row.line} has {have} cell{'s' * (have != 1)} "
        f"({quoted(' | '.join(row.cells))}), but the header on line {header.line} has {want}. {fix}"
    )


def _drop_padded_comments(body: Body) -> list[int]:
    """Drop the comments that a spreadsheet filled out with separators."""
    marked = np.flatnonzero(pc.starts_with(body.words, "# "))
    comments = np.isin(body.grid[:, 0], marked) & ~body.grid[:, 1:].any(axis=1)
    lines: list[int] = body.lines[comments].tolist()
    body.keep(~comments)
    return lines


def _drop_repeats(body: Body, header: Row) -> list[int]:
    """Drop the headers left in the middle when files are joined."""
    if (names := pc.index_in(pa.array(header.cells), body.words)).null_count:
        return []
    repeats = (body.grid == names.to_numpy()).all(axis=1)
    lines: list[int] = body.lines[repeats].tolist()
    body.keep(~repeats)
    return lines


def _subheader_rows(body: Body) -> int:
    rows = [filled(body.row(i)) for i in range(min(3, len(body.lines)))]
    for i, cells in enumerate(rows[:2]):
        if all(cell.startswith('{"ImportId"') for cell in cells):
            return i + 1  # Qualtrics puts the question texts, then these, under the names
    if len(rows) > 1 and body.grid.shape[1] > 1 and all(map(_UNIT.fullmatch, rows[0])):
        pairs = zip(body.row(0).cells, body.row(1).cells, strict=False)
        return int(not any(unit and _UNIT.fullmatch(value) for unit, value in pairs))
    return 0


def _footer_rows(body: Body) -> int:
    """Count the closing rows of prose. A sparse row alone is not enough: it may be data."""
    width, footer = body.grid.shape[1], 0
    for back in range(1, min(_MAX_FOOTER, len(body.lines) - 1) + 1):
        row = body.row(-back)
        cells, uneven = filled(row), row.line in body.uneven
        remark = _REMARK.match(cells[0])
        if any(map(is_figure, cells[1:])) and ":" not in cells[0]:
            break
        if len(cells) > 1 and not (uneven or (remark and len(cells) < width)):
            break
        prose = len(cells[0].split()) > 2 and width > 1
        apart = row.is_apart_from(body.row(-back - 1))
        if remark or (prose and (apart or (uneven and len(cells) == 1))):
            footer = back
        elif len(cells) > 1 and not prose:
            break
    return footer


def _is_total(body: Body) -> bool:
    """Whether the last row is "Total" and numbers, and the label is not a value elsewhere."""
    label, *rest = filled(body.row(-1))
    if not _TOTAL.fullmatch(label) or body.grid.shape[1] == 1:
        return False
    once = np.count_nonzero(body.grid == pc.index(body.words, label).as_py()) == 1
    dated = any(re.search(r"\d[-/]\d", cell) for cell in rest)
    return bool(once) and not dated and all(map(is_figure, rest))
