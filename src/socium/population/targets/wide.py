"""Targets whose rows, and maybe whose columns too, are levels of the pool's fields.

A joint table with a `count` column is the simplest of them.
"""

import re
from collections.abc import Mapping

from socium.errors import listed
from socium.population.levels import Vocabulary, span, spelling
from socium.population.spec import TargetsFile
from socium.population.targets.figures import (
    NO_COUNT,
    Figure,
    checked,
    is_mark,
    values,
)
from socium.population.targets.rows import check_unused, row_labels
from socium.population.targets.titles import are_levels, column_labels
from socium.tables import numerals
from socium.tables.cells import name_key
from socium.tables.sheet import Sheet

_COUNTS = ("count", "target", "obs_value")
_PLACES = re.compile(r"fips|geo_?id|geography", re.IGNORECASE)


def read_wide(
    sheet: Sheet, file: TargetsFile, words: Vocabulary, notes: list[str]
) -> tuple[list[Figure], list[str]]:
    """Its figures, and if its columns are levels, the fields of its rows."""
    # data.census.gov puts codes in the header, and their labels in the first row.
    start = int(any("!!" in (sheet.text(c)[0] or "") for c in sheet.columns))
    titles = {c: (start and sheet.text(c)[0]) or c for c in sheet.columns}
    for column in sheet.columns * start:
        sheet.blank(column, ".*!!.*")
    mapped = {_column(sheet, titles, name): field for name, field in file.fields.items()}
    usual = next(filter(None, map(sheet.find, _COUNTS)), None)
    count = _column(sheet, titles, file.count) if file.count else usual
    # A band that is skipped still counts towards the totals, so it goes only later.
    skipped = {spelling(name) for name in file.skip if not span(name)}
    kept = [c for c in titles if c != count and not {spelling(c), spelling(titles[c])} & skipped]
    labelling = [c for c in kept if c in mapped or not _holds_figures(sheet, c, file, words)]
    others = {c: titles[c] for c in kept if c not in labelling and any(sheet.counts(c))}
    if count and not file.count and are_levels(list(others.values()), file, words):
        others = {count: "Total"} | others
        count = None
    elif count and not file.count and others:
        notes.append(f"{sheet.name}: ignored the figures in {listed(others.values(), 3)}.")
    rows, unused = row_labels(sheet, labelling, mapped, file, words, notes)
    columns = {count: {}} if count else column_labels(sheet, others, file, words, notes)
    figured = [sheet.text(column) for column in {*columns, *others}]
    found = {column: values(sheet, column, notes) for column in columns}
    # In a published table, a row with no figure at all is a heading.
    is_plain = count and not file.count
    counted = [r for r in range(start, len(sheet)) if is_plain or any(own[r] for own in figured)]
    check_unused(sheet, unused, [rows[r] for r in counted], counted, notes)
    figures = [
        checked(sheet, r, rows[r] | own, found[c][r]) for r in counted for c, own in columns.items()
    ]
    by_rows = [f for r in counted[-1:] for f in rows[r] if all(f in rows[own] for own in counted)]
    return figures, by_rows * any(columns.values())


def _column(sheet: Sheet, titles: Mapping[str, str], name: str) -> str:
    named = (column for column, title in titles.items() if name_key(title) == name_key(name))
    return next(named, "") or sheet.column(name)


def _holds_figures(sheet: Sheet, column: str, file: TargetsFile, words: Vocabulary) -> bool:
    # With no pool, a column of numbers is a field, unless another was picked from several.
    is_field = not (file.count or NO_COUNT.search(column)) if words.is_free else words.field(column)
    if is_field or _PLACES.search(column):
        return False
    cells = [cell for cell in sheet.counts(column) if cell]
    numbers = sum(bool(numerals.parse(cell)) for cell in cells)
    marks = sum(map(is_mark, cells)) * bool(numbers or len(cells) < 2)
    return numbers + marks > len(cells) / 2 or not cells
