"""A table that has been read, with each column available as text, numbers or dates."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from socium.errors import SociumError, listed, suggest
from socium.tables import dates, numerals
from socium.tables.cells import BadValue, Cells, name_key, quoted
from socium.tables.labels import is_missing, to_labels

_CODE = re.compile(r"0[0-9]+")
_INTEGER = re.compile(r"-?[0-9]+")
# As an answer, "None" means zero as often as it means missing.
_ANSWERS = {"none", "missing"}


class Sheet:
    """What `read_table` returns. Rows count from 0, and column names are matched by `find`."""

    def __init__(
        self,
        name: str,
        cells: dict[str, Cells],
        notes: list[str],
        *,
        lines: NDArray[np.int64] | None = None,
        usual_mark: str = ".",
        stored_numbers: Collection[str] = (),
    ) -> None:
        self.name = name
        self.columns = list(cells)
        self.notes = notes
        self._cells = cells
        self._lines = lines
        self._usual_mark = usual_mark  # the decimal mark that goes with the format, if any
        self._stored_numbers = stored_numbers  # Parquet columns, whose point is beyond doubt

    def __len__(self) -> int:
        return len(next(iter(self._cells.values())).codes)

    def find(self, name: str) -> str | None:
        """The column with this name, ignoring letter case, spaces, '_' and '-'."""
        if name in self._cells:
            return name
        key = name_key(name)
        matches = [column for column in self._cells if name_key(column) == key]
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
        if self._lines is None:
            return f"{self.name}, row {row + 1}"
        return f"{self.name}, line {self._lines[row]}"

    def text(self, column: str) -> list[str | None]:
        """The trimmed cells, with None for empty ones."""
        cells = self._cells[self.column(column)]
        return cells.spread([value or None for value in cells.values])

    def labels(self, column: str) -> list[str | None]:
        """The cells as categories: spellings merged, and None for missing marks."""
        with self._converting(column) as (cells, notes):
            return cells.spread(to_labels(cells.counts(), notes))

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The cells as finite numbers, with NaN for missing ones."""
        with self._converting(column) as (cells, notes):
            texts = self._numerals(column, notes)
            return np.array([float(text or "nan") for text in texts])[cells.codes]

    def dates(self, column: str) -> list[str | None]:
        """The cells as ISO years, quarters, months, days or times, as precise as written."""
        with self._converting(column) as (cells, notes):
            return cells.spread(dates.to_dates(cells.values, lambda: self._date_orders, notes))

    def typed(self, column: str) -> pa.Array:
        """The cells as int64 or float64 if all are numbers, and otherwise as labels."""
        with self._converting(column) as (cells, notes):
            distinct = self._as_numbers(column, cells, notes)
            if distinct is None:
                distinct = pa.array(to_labels(cells.counts(), notes), pa.string())
            return distinct.take(cells.codes)

    def _as_numbers(self, column: str, cells: Cells, notes: list[str]) -> pa.Array | None:
        if any(map(_CODE.fullmatch, cells.values)):
            return None
        numbers, strays, stray = 0, 0, ""
        for value, count in cells.counts().items():
            if is_missing(value) and value.casefold() not in _ANSWERS:
                continue
            if numerals.parse(value):
                numbers += count
            else:
                strays, stray = strays + count, stray or value
        if not numbers or strays > max(1, numbers // 4):
            return None
        found: list[str] = []
        try:
            if strays:
                raise BadValue(stray, "is not a number. Correct it if the column holds numbers.")
            texts = self._numerals(column, found)
        except BadValue as bad:
            place = self.where(cells.first_row(bad.value)).rpartition(", ")[2]
            notes.append(f"kept as text, because on {place}, {bad}")
            return None
        if (array := _number_array(texts)) is not None:
            notes.extend(found)
        return array

    def _numerals(self, column: str, notes: list[str]) -> list[str | None]:
        column = self.column(column)
        stored = column in self._stored_numbers
        return numerals.to_numbers(
            self._cells[column].values,
            self._usual_mark,
            lambda: {"."} if stored else self._decimal_marks,
            notes,
        )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return {mark for each in self._cells.values() for mark in numerals.shown_marks(each.values)}

    @cached_property
    def _date_orders(self) -> set[str]:
        return {order for each in self._cells.values() for order in dates.shown_orders(each.values)}

    @contextmanager
    def _converting(self, column: str) -> Iterator[tuple[Cells, list[str]]]:
        """Add the file and the column to a conversion's notes, and the line to its errors."""
        column = self.column(column)
        cells = self._cells[column]
        found: list[str] = []
        try:
            yield cells, found
        except BadValue as bad:
            where = self.where(cells.first_row(bad.value))
            raise SociumError(f"{where}, column {quoted(column)}: {bad}") from None
        for each in found:
            if (note := f"{self.name}, column {quoted(column)}: {each}") not in self.notes:
                self.notes.append(note)


def _number_array(texts: list[str | None]) -> pa.Array | None:
    """Whole numbers as int64, others as float64, and None if an integer is too long to keep."""
    values: list[float | None] = []
    for text in texts:
        if text is None:
            values.append(None)
        elif _INTEGER.fullmatch(text):
            if not -(2**63) <= int(text) < 2**63:
                return None
            values.append(int(text))
        else:
            # pandas writes whole numbers as 1.0 once their column has a gap.
            number = float(text)
            values.append(int(number) if number.is_integer() and abs(number) < 2**53 else number)
    if any(isinstance(value, float) for value in values):
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    return pa.array(values, pa.int64())
