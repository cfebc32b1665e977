"""Deciding what kind of field a file's column is, and how its cells become that field's values."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from socium.errors import listed
from socium.population.codebook import Entry, pattern_of, plain
from socium.population.fields import PoolField
from socium.population.levels import span
from socium.tables import conversions, numerals
from socium.tables.columns import categorical
from socium.tables.conversions import Conversion
from socium.tables.sheet import Sheet

FEW_LEVELS, MOST_LEVELS, LONGEST_LEVEL, MOST_SCALE_POINTS = 1000, 50_000, 80, 11
_NO_AMOUNT = re.compile(
    r"refus|don.?t know|\bdk\b|not (asked|applicable|ascertained|in universe|sure)|n/a|no answer"
    r"|inapplicable|missing|skipped|\biap\b",
    re.IGNORECASE,
)
# Spreadsheets strip the zeros from these.
_CODE_WIDTHS = {r"zip(_?code)?5?|zcta5?|plz|county_?fips|fips_?county": 5, r"state_?(fips|fp)": 2}


@dataclass(frozen=True)
class FieldReading:
    field: PoolField
    columns: list[str]
    convert: Callable[[dict[str, pa.Array]], pa.Array]


class FieldReader:
    """Its notes are by kind, since a survey can have thousands of columns."""

    def __init__(self, sheet: Sheet, missing: Sequence[str], missing_labels: str) -> None:
        self._sheet, self._missing = sheet, list(missing)
        self._missing_labels = re.compile(missing_labels, re.IGNORECASE)
        self._noted = defaultdict[str, list[str]](list)

    def notes(self) -> list[str]:
        return [f"{what}: {listed(columns, 6)}." for what, columns in self._noted.items()]

    def read(self, column: str, name: str, entry: Entry, is_text: bool) -> FieldReading:
        labels = self._labels(column, entry)
        if is_text:
            values, labels = conversions.text([""]), {}
        elif labels:
            values = self._labelled(column, labels)
        else:
            values = self._padded(column) or self._sheet.as_typed(column)
        levels = list(dict.fromkeys(labels.values())) if labels else self._levels(column, values)
        if labels and values.values is not None:
            levels += sorted({*values.values.drop_null().to_pylist()} - {*levels}, key=_natural)
        kind = "category" if levels else "text" if values.type == pa.string() else "number"
        field = PoolField.model_validate(
            {"name": name, "kind": kind, "description": entry.about, "levels": levels}
        )
        known = pa.array(levels, pa.string())

        def convert(part: dict[str, pa.Array]) -> pa.Array:
            found = values(part[column])
            return (
                categorical(pc.index_in(found, known).fill_null(-1).to_numpy(), levels)
                if levels
                else found
            )

        return FieldReading(field, [column], convert)

    def _labels(self, column: str, entry: Entry) -> dict[str, str]:
        """Those that make it a category, after its codes for missing values are taken out."""
        sheet, labels = self._sheet, entry.labels()
        missing = [*self._missing, *entry.missing]
        missing += [code for code, label in labels.items() if self._missing_labels.fullmatch(label)]
        if absent := [code for code, label in labels.items() if label.startswith("N/A")]:
            self._noted["Codes that are labelled N/A are missing"].append(column)
        if missing := missing + absent:
            sheet.blank(column, gone := pattern_of(missing))
            labels = {code: label for code, label in labels.items() if not re.fullmatch(gone, code)}
        if not labels:
            return {}
        others = [cell for cell in sheet.counts(column) if cell and plain(cell) not in labels]
        amounts = sum(bool(numerals.parse(cell)) for cell in others)
        gaps = [
            c
            for c, label in labels.items()
            if not numerals.parse(c) or c[0] == "-" or _NO_AMOUNT.search(label)
        ]
        if not sheet.is_open(column) and not (
            amounts > max(MOST_SCALE_POINTS, len(labels)) or (amounts and len(gaps) == len(labels))
        ):
            return labels
        # Labels on a few codes of an amount, such as "99. Refused" beside ages.
        if gaps:
            sheet.blank(column, pattern_of(gaps))
            self._noted["In columns of amounts, codes labelled as no answer are missing"].append(
                column
            )
        if len(gaps) < len(labels):
            self._noted["In columns of amounts, other labelled codes stay numbers"].append(column)
        return {}

    def _labelled(self, column: str, labels: dict[str, str]) -> Conversion:
        cells = list(self._sheet.counts(column))
        spelt = self._sheet.as_labels(column)(pa.array(cells, pa.string())).to_pylist()
        found = [labels.get(plain(cell), own) for cell, own in zip(cells, spelt, strict=True)]
        if set(found) - {*labels.values(), None}:
            self._noted["Codes without a label stay as they are"].append(column)
        return conversions.lookup(cells, pa.array(found, pa.string()))

    def _padded(self, column: str) -> Conversion | None:
        width = next(
            (
                w
                for p, w in _CODE_WIDTHS.items()
                if re.fullmatch(p, column.replace(" ", "_"), re.IGNORECASE)
            ),
            0,
        )
        cells = (
            list(self._sheet.counts(column)) if width and not self._sheet.is_open(column) else []
        )
        codes = [plain(cell) for cell in cells]
        if not any(codes) or not all(re.fullmatch(rf"(\d{{1,{width}}})?", code) for code in codes):
            return None
        if any(0 < len(cell) < width for cell in cells):
            self._noted["Codes got back their leading zeros"].append(column)
        return conversions.lookup(
            cells, pa.array([c.zfill(width) if c else None for c in codes], pa.string())
        )

    def _levels(self, column: str, values: Conversion) -> list[str]:
        if values.type != pa.string() or values.values is None:
            return []
        levels = pc.unique(values.values.drop_null()).to_pylist()
        many = len(levels) > FEW_LEVELS and len(levels) > min(MOST_LEVELS, len(self._sheet) / 2)
        is_prose = sum(map(len, levels)) > LONGEST_LEVEL * len(levels)
        return [] if many or is_prose else sorted(levels, key=_natural)


def _natural(level: str) -> tuple[float, str]:
    """Bands and numbers by size, so that 5-9 comes before 10-14."""
    return (span(level) or (float("inf"),))[0], level
