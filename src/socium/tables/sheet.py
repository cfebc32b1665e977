"""A table that has been read, with each column available as text, numbers or dates."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from socium.errors import SociumError, listed, suggest
from socium.tables import conversions, dates, numerals
from socium.tables.cells import BadValue, name_key, quoted
from socium.tables.conversions import Conversion
from socium.tables.labels import MISSING, to_labels
from socium.tables.parts import Source
from socium.tables.spool import Spool
from socium.tables.tally import Tally, shapes

_MOST_SHAPES = 5000


@dataclass(frozen=True)
class Column:
    position: int
    tally: Tally


class Sheet:
    """What `read_table` returns. Rows count from 0, and column names are matched by `find`.

    `text`, `labels`, `numbers`, `dates` and `typed` give whole columns. For a long table, apply
    the conversions that the `as_` methods give to each of `parts`.
    """

    def __init__(
        self,
        files: Sequence[tuple[Source, int]],
        columns: dict[str, Column],
        spool: Spool,
        notes: list[str],
    ) -> None:
        """`files` has each one's number of rows."""
        self._source, self._files = files[0][0], [source.name for source, _ in files]
        self._ends = list(accumulate(rows for _, rows in files))
        self.name = self._source.name + f" and {len(files) - 1:,} more" * (len(files) > 1)
        self.columns, self.notes, self.described = list(columns), notes, self._source.described
        self._columns, self._spool = columns, spool
        self._blanked: dict[str, str] = {}

    def __len__(self) -> int:
        return self._ends[-1]

    def find(self, name: str) -> str | None:
        """The column with this name, ignoring letter case, spaces, '_' and '-'."""
        if name in self._columns:
            return name
        matches = self._by_key.get(name_key(name), [])
        matches = [each for each in matches if each.casefold() == name.casefold()] or matches
        if len(matches) > 1:
            raise SociumError(
                f"{self.name} has several columns that could be {name!r}: {listed(matches)}. "
                "Rename or delete all but one."
            )
        return matches[0] if matches else None

    def column(self, name: str) -> str:
        """Like `find`, but a name that is not there is an error."""
        if (found := self.find(name)) is not None:
            return found
        hint = suggest(name, self.columns)
        if len(self.columns) == 1:
            hint = (
                f"Its only column is {quoted(self.columns[0])}. If it should have more, "
                "separate them with commas, semicolons or tabs."
            )
        raise SociumError(f"{self.name} has no column {name!r}. {hint}")

    def where(self, row: int) -> str:
        """Where a row is, for messages."""
        file = self._files[bisect_right(self._ends, row)]
        for [places] in self._spool.read([len(self._source.titles)]):
            if row < len(places):
                break
            row -= len(places)
        return f"{file}, {self._source.unit} {places[row]}"

    def where_is(self, column: str, value: str, skipping: int = 0) -> str:
        """Where a value first stands in its column, or stands again."""
        before = 0
        for cells in self._cells(column):
            rows = np.flatnonzero(pc.equal(cells, value))
            if skipping < len(rows):
                return self.where(before + int(rows[skipping]))
            before, skipping = before + len(cells), skipping - len(rows)
        return self.name

    def blank(self, column: str, pattern: str) -> None:
        """From now on, the cells that match a regular expression count as empty."""
        earlier = self._blanked.get(column := self.column(column))
        self._blanked[column] = f"^(?:{pattern})$" + f"|{earlier}" * bool(earlier)

    def parts(self, columns: Sequence[str]) -> Iterator[dict[str, pa.Array]]:
        for cells in self._spool.read([self._columns[name].position for name in columns]):
            part = dict(zip(columns, cells, strict=True))
            for name in part.keys() & self._blanked.keys():
                empty = pc.match_substring_regex(part[name], self._blanked[name])
                part[name] = pc.if_else(empty, "", part[name])
            yield part

    def counts(self, column: str) -> dict[str, int]:
        """Of its distinct cells, or if it `is_open`, of the first many."""
        counts = self._columns[column := self.column(column)].tally.counts
        if column not in self._blanked:
            return counts
        kept, pattern = Counter[str](), re.compile(self._blanked[column])
        for value, count in counts.items():
            kept["" if pattern.match(value) else value] += count
        return kept

    def is_open(self, column: str) -> bool:
        return self._columns[self.column(column)].tally.is_open

    def text(self, column: str) -> list[str | None]:
        """The trimmed cells, with None for empty ones."""
        return list(self._whole(column, conversions.text([""])).to_pylist())

    def labels(self, column: str) -> list[str | None]:
        """The cells as categories: spellings merged, and None for missing marks."""
        found = self._whole(column, self.as_labels(column)).to_pylist()
        own = self.described.get(self.column(column))
        return [own.values.get(code, code) for code in found] if own else list(found)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The cells as finite numbers, with NaN for missing ones."""
        return np.asarray(self._whole(column, self.as_numbers(column)), np.float64)

    def dates(self, column: str) -> list[str | None]:
        """The cells as ISO years, quarters, months, days or times, as precise as written."""
        return list(self._whole(column, self.as_dates(column)).to_pylist())

    def typed(self, column: str) -> pa.Array:
        """The cells as int64 or float64 if all are numbers, and otherwise as labels."""
        return self._whole(column, self.as_typed(column))

    def as_labels(self, column: str) -> Conversion:
        if self.is_open(column):
            return conversions.text(sorted(MISSING))
        with self._converting(column) as notes:
            counts = self.counts(column)
            return conversions.lookup(list(counts), pa.array(to_labels(counts, notes), pa.string()))

    def as_numbers(self, column: str) -> Conversion:
        with self._converting(column) as notes:
            values = list(self._witnesses(column))
            return conversions.floats(self._mark(column, values, notes))

    def as_dates(self, column: str) -> Conversion:
        def convert(cells: pa.Array) -> pa.Array:
            with self._converting(column) as notes:
                values = pc.unique(cells).to_pylist() if self.is_open(column) else known
                found = dates.to_dates(values, lambda: self._date_orders, notes)
                return conversions.lookup(values, pa.array(found, pa.string()))(cells)

        known = list(self.counts(column))
        return Conversion(convert, pa.string())

    def as_typed(self, column: str) -> Conversion:
        with self._converting(column) as notes:
            # A column whose first many values are words need not be searched for other shapes.
            if not (
                conversions.are_numbers(self.counts(column))
                and conversions.are_numbers(counts := self._witnesses(column))
            ):
                return self.as_labels(column)
            found: list[str] = []
            try:
                conversions.check_no_stray(counts)
                mark = self._mark(column, list(counts), found)
            except BadValue as bad:
                place = self.where_is(column, bad.value).rpartition(", ")[2]
                notes.append(f"kept as text, because on {place}, {bad}")
                return self.as_labels(column)
            if numbers := conversions.numbers(list(counts), mark, self.is_open(column)):
                notes += found
            return numbers or self.as_labels(column)

    def _cells(self, column: str) -> Iterator[pa.Array]:
        column = self.column(column)
        return (part[column] for part in self.parts([column]))

    def _whole(self, column: str, convert: Conversion) -> pa.Array:
        return convert(pa.concat_arrays(list(self._cells(column))))

    def _witnesses(self, column: str) -> dict[str, int]:
        """Enough of its cells to tell how all its numbers are written."""
        found: dict[str, str] = {}
        for cells in self._cells(column) if self.is_open(column) else ():
            if len(found := shapes(cells) | found) > _MOST_SHAPES:
                break
        return dict.fromkeys(found.values(), 1) | dict(self.counts(column))

    def _mark(self, column: str, values: list[str], notes: list[str]) -> str:
        stored = self.column(column) in self._source.stored_numbers
        return numerals.decimal_mark(
            values, self._source.usual_mark, lambda: {"."} if stored else self._decimal_marks, notes
        )

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.columns:
            found.setdefault(name_key(name), []).append(name)
        return found

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return {mark for c in self.columns for mark in numerals.shown_marks([*self.counts(c)])}

    @cached_property
    def _date_orders(self) -> set[str]:
        return {order for c in self.columns for order in dates.shown_orders([*self.counts(c)])}

    @contextmanager
    def _converting(self, column: str) -> Iterator[list[str]]:
        """Add the file and the column to a conversion's notes, and the line to its errors."""
        column, found = self.column(column), list[str]()
        try:
            yield found
        except BadValue as bad:
            where = self.where_is(column, bad.value)
            raise SociumError(f"{where}, column {quoted(column)}: {bad}") from None
        for each in found:
            if (note := f"{self.name}, column {quoted(column)}: {each}") not in self.notes:
                self.notes.append(note)
