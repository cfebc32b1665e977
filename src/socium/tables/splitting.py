"""Split delimited text into rows that know their line in the file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from socium.errors import SociumError
from socium.tables import limits
from socium.tables.cells import name_key, quoted

# Ties go to the earlier one: commas turn up inside cells far more often than the others do.
_SEPARATORS = "\t;|,\uff0c"
_DECLARED = re.compile(r'"?sep=([^\w\r\n" ])"?[,;\t ]*(?:\r|\n|\Z)', re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]
    span: int = 1  # lines taken up: quoted cells may hold line breaks

    def is_apart_from(self, above: "Row") -> bool:
        """Whether blank lines come between the two."""
        return self.line > above.line + above.span


def find_separator(name: str, start: str, expected: set[str]) -> str:
    """Choose the separator that gives the expected names, or else the most even rows."""
    if (declared := _DECLARED.match(start)) and declared[1].isascii():
        return declared[1]
    scores = {each: _score(name, start, each, expected) for each in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else ","


def _score(name: str, start: str, separator: str, expected: set[str]) -> tuple[int, int]:
    rows: list[list[str]] = []
    # An error here may only mean a wrong separator. The full read reports the real ones.
    with suppress(SociumError):
        for row in islice(split_rows(name, io.StringIO(start), separator, check_quotes=False), 200):
            if len(row.cells) > 1:
                rows.append(row.cells)
    if not rows:
        return 0, 0
    names = max(len(expected & {name_key(cell) for cell in row[:50]}) for row in rows)
    return names if names > 1 else 0, max(Counter(map(len, rows)).values())


def split_rows(
    name: str, text: IO[str], separator: str, *, check_quotes: bool = True
) -> Iterator[Row]:
    """Yield each row that is not an empty line, with its cells as written. It closes `text`."""
    taken: list[str] = []  # the lines of the row being read
    number = 1

    def lines() -> Iterator[str]:
        while line := text.readline(limits.MAX_LINE + 1):
            if len(line) > limits.MAX_LINE:
                raise SociumError(
                    f"{name}, line {number} is longer than the limit of {limits.MAX_LINE:,} "
                    "characters. Save the table as CSV, one row to a line."
                )
            taken.append(line)
            yield line
        taken.append("\n")  # so that a quote left open on the last line also spans two
        yield "\n"

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            # Strict parsing rejects harmless things such as a space after a closing quote,
            # so it is kept for rows where an open quote could have swallowed other rows.
            if check_quotes and len(taken) > 1:
                list(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            if cells and not (number == 1 and _DECLARED.match(taken[0])):
                yield Row(number, cells, len(taken))
            number += len(taken)
            taken.clear()
    except csv.Error:
        where = f"{name}, line {number}: {quoted(taken[0].strip())}"
        if len(taken) == 1:
            raise SociumError(
                f"{where} has a cell longer than the limit of {csv.field_size_limit():,} "
                "characters. Shorten it, or save the table as Parquet."
            ) from None
        raise SociumError(
            f'{where} opens a quote (") that is not closed at the end of its cell. '
            'Close or remove it. Inside a quoted cell, write a quote twice ("").'
        ) from None
    finally:
        text.close()
