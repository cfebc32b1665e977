"""Find the header among the first rows of a file, and name the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from socium.errors import SociumError
from socium.tables.cells import name_key, quoted
from socium.tables.labels import MISSING
from socium.tables.splitting import Row

HEAD_ROWS = 200
_FIGURE = re.compile(r"[-+($]?\.?\d[\d.,/: TZeE+-]*[%)]?")
_YEAR = re.compile(r"(19|20)\d\d")
_HEADING = re.compile(rf"{_YEAR.pattern}|\d\d? ?- ?\d\d\d?|\d-\d|\d+\+")  # a year or an age band
_NO_NAME = re.compile(r"|Unnamed: \d+|__index_level_\d+__")  # the last two are from pandas


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(_FIGURE.fullmatch(cell))


def filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def find_header(rows: Sequence[Row], expected: set[str]) -> int:
    """The header's position among the first non-blank rows, whose cells are cleaned."""
    if expected:
        hits = [len(expected & {name_key(cell) for cell in row.cells}) for row in rows]
        if max(hits) > 1:
            return hits.index(max(hits))
    lengths = Counter(len(row.cells) for row in rows if not _is_comment(row))
    several = {length: count for length, count in lengths.items() if length > 1}
    if sum(several.values()) < min(2, len(rows)):
        return next((i for i, row in enumerate(rows) if not _is_comment(row)), 0)
    width = max(several, key=lambda length: (several[length], length))
    table = [row for row in rows if len(row.cells) == width]
    used = {i for row in table for i, cell in enumerate(row.cells) if cell}
    # The first column may be a nameless index.
    needed = used - {0} or used

    def names_all(row: Row) -> bool:
        fits = len(row.cells) > max(needed) and not any(row.cells[width:])
        return fits and all(row.cells[i] for i in needed)

    # Titles and comments are never the header. Any other row is, unless a later one is surer.
    first = next((i for i, row in enumerate(rows) if len(filled(row)) > 1 or names_all(row)), 0)
    for i in range(first, len(rows)):
        row, below = rows[i], rows[i + 1 :]
        if not names_all(row) or _is_comment(row) or row.cells[0].endswith(":"):
            continue
        if i == first:
            # Numbers split by a comma under a lone name are one column with decimal commas.
            if i == 1 and len(rows[0].cells) == 1 and all(map(is_figure, filled(row))):
                return 0
            return _after_details(rows, first)
        above = rows[i - 1]
        apart = (
            row.is_apart_from(above)
            or len(filled(above)) == 1
            or (_is_comment(above) and len(above.cells) != width)
        )
        if _is_wordy(row, below) and (apart or _tops_figures(row, below)):
            return i
        break
    return first


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith(("#", "//")) and row.cells[0] != "#"


def _is_wordy(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row could be names: no numbers but years and bands, and none that recurs."""
    if any(is_figure(cell) and not _HEADING.fullmatch(cell) for cell in row.cells):
        return False
    return not recurring(row, below)


def recurring(row: Row, below: Sequence[Row]) -> str | None:
    """A cell of the row that is also a value further down its column."""
    for other in below:
        if other.cells != row.cells:
            for mine, theirs in zip(row.cells, other.cells, strict=False):
                if mine and mine == theirs and not _YEAR.fullmatch(mine):
                    return mine
    return None


def _tops_figures(row: Row, below: Sequence[Row]) -> bool:
    """Whether some column has a word in this row and only numbers or dates under it."""
    for i, cell in enumerate(row.cells):
        under = [other.cells[i] for other in below if len(other.cells) > i and other.cells[i]]
        if cell and cell not in MISSING and not is_figure(cell):
            figures = [is_figure(value) for value in under if value not in MISSING]
            if figures and all(figures):
                return True
    return False


def _after_details(rows: Sequence[Row], first: int) -> int:
    """Titles and export details ("Source,BLS") can be as wide as the table; a gap shows them."""
    for i in range(first + 1, min(first + 15, len(rows))):
        row, below = rows[i], rows[i + 1 :]
        if row.is_apart_from(rows[i - 1]) and len(filled(row)) == len(filled(rows[first])):
            data_above = all(any(map(is_figure, each.cells)) for each in rows[first + 1 : i])
            if data_above and i > first + 1 and not any(map(is_figure, rows[first].cells)):
                break
            if _is_wordy(row, below) and _tops_figures(row, below):
                return i
    return first


def two_row_header(rows: Sequence[Row], position: int) -> tuple[int, Row] | None:
    """Where headings span several columns above their own names: the upper row, and both joined."""
    for top in (position, position - 1):
        if top < 0 or top + 2 >= len(rows):
            continue
        upper, lower, below = rows[top].cells, rows[top + 1], rows[top + 2 :]
        names = filled(lower)
        if len(upper) != len(lower.cells) or len(filled(rows[top])) < 2:
            continue
        fills_gap = any(low and not up for up, low in zip(upper[1:], lower.cells[1:], strict=True))
        incomplete = not lower.cells[0] or len(set(names)) < len(names)
        tops_figures = any(map(is_figure, below[0].cells[1:]))
        if fills_gap and incomplete and tops_figures and _is_wordy(lower, below):
            spanning: list[str] = list(accumulate(upper, _own_or_left))
            cells = [
                " ".join(", ".join(filter(None, (span if low else own, low))).split())
                for span, own, low in zip(spanning, upper, lower.cells, strict=True)
            ]
            seen = Counter[str]()
            for place, cell in enumerate(cells):  # A margin of error follows each of its figures.
                seen[cell] += 1
                cells[place] += f" ({seen[cell]})" * (bool(cell) and seen[cell] > 1)
            return top, Row(rows[top].line, cells)
    return None


def _own_or_left(left: str, own: str) -> str:
    return own or left


def is_nameless(cell: str) -> bool:
    return bool(_NO_NAME.fullmatch(cell))


def check_is_header(name: str, row: Row, below: Sequence[Row], notes: list[str]) -> None:
    """Catch a file whose first row is already data."""
    cells = filled(row)
    where = f"{name}, line {row.line}"
    if all(map(is_figure, cells)) and not all(map(_HEADING.fullmatch, cells)):
        raise SociumError(
            f"{where}: {quoted(', '.join(cells))} holds values where the column names "
            "should be. Add a first row that names the columns."
        )
    figures = (cell for cell in cells if is_figure(cell) and not _HEADING.fullmatch(cell))
    # The row right below may be labels, which often repeat the names.
    if odd := recurring(row, below[1:]) or next(figures, None):
        notes.append(
            f"{where} was taken as the column names, though {quoted(odd)} looks like a value. "
            "If the file has no header, add one."
        )


def check_distinct(where: str, names: Sequence[str]) -> None:
    seen: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        earlier = seen.setdefault(name.casefold(), position)
        if earlier != position and not is_nameless(name):
            raise SociumError(
                f"{where}: columns {earlier} and {position} are both named {quoted(name)}. "
                "Rename or delete one."
            )
