"""Targets whose rows, and maybe whose columns too, are levels of the pool's fields.

A joint table with a `count` column is the simplest of them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from socium.errors import SociumError, listed, suggest
from socium.population.levels import Vocabulary, span, spelling
from socium.population.spec import TargetsFile
from socium.population.targets.figures import Figure, checked, is_mark, is_total, values
from socium.tables import numerals
from socium.tables.cells import name_key
from socium.tables.sheet import Sheet

Labels = dict[str, str | None]
_COUNTS = ("count", "target", "obs_value")
_PLACES = re.compile(r"fips|geo_?id|geography", re.IGNORECASE)
_NO_COUNT = re.compile(
    r"margin of error|\bmoe\b|annotation|percent|\bse\b|std|median|\bcv\b", re.IGNORECASE
)
_NEUTRAL = re.compile(r"estimate|number|count|population|persons|people|anzahl|sex|age")
_JOINT = re.compile(r":?!!|: |, |/|\||_| - | ")
_MOST_JOINTS = 40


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
    count = (
        _column(sheet, titles, file.count)
        if file.count
        else next(filter(None, map(sheet.find, _COUNTS)), None)
    )
    skipped = {spelling(name) for name in file.skip}
    kept = [
        c for c in sheet.columns if c != count and not {spelling(c), spelling(titles[c])} & skipped
    ]
    labelling = [c for c in kept if c in mapped or not _holds_figures(sheet, c, words)]
    rows, unused = _rows(sheet, labelling, mapped, file, words, notes)
    others = {c: titles[c] for c in kept if c not in labelling and any(sheet.counts(c))}
    columns = {count: {}} if count else _columns(sheet, others, file, words, notes)
    found = {column: values(sheet, column, notes) for column in columns}
    # A row with no figure at all is a heading.
    counted = [
        r
        for r in range(start, len(sheet))
        if count or any(v[r] is not None for v in found.values())
        if r >= start
    ]
    if file.count:
        counted = [
            r
            for r in counted
            if found[str(count)][r] is not None or not _is_heading(sheet, r, others)
        ]
    _check_unused(sheet, unused, [rows[r] for r in counted], counted, words, notes)
    figures = [
        checked(sheet, r, rows[r] | own, found[c][r]) for r in counted for c, own in columns.items()
    ]
    by_rows = (
        [f for f in rows[counted[-1]] if all(f in rows[r] for r in counted)] if counted else []
    )
    return figures, by_rows * any(columns.values())


def _column(sheet: Sheet, titles: Mapping[str, str], name: str) -> str:
    return next(
        (c for c, title in titles.items() if name_key(title) == name_key(name)), ""
    ) or sheet.column(name)


def _is_heading(sheet: Sheet, row: int, figures: Mapping[str, str]) -> bool:
    return not any(sheet.text(column)[row] for column in figures)


def _holds_figures(sheet: Sheet, column: str, words: Vocabulary) -> bool:
    if words.is_free or words.field(column) or _PLACES.search(column):
        return False
    cells = [cell for cell in sheet.counts(column) if cell]
    numbers = sum(bool(numerals.parse(cell)) for cell in cells)
    return (
        numbers + sum(map(is_mark, cells)) * bool(numbers or len(cells) < 2) > len(cells) / 2
        or not cells
    )


def _rows(
    sheet: Sheet,
    columns: Sequence[str],
    mapped: Mapping[str, str | None],
    file: TargetsFile,
    words: Vocabulary,
    notes: list[str],
) -> tuple[list[Labels], list[str]]:
    """Each row's labels, and the columns that gave none."""
    rows: list[Labels] = [{} for _ in range(len(sheet))]
    unused, used = [], set[str]()
    for column in sorted(columns, key=lambda c: not (c in mapped or words.field(c))):
        labels, name = sheet.labels(column), mapped.get(column, column)
        if name is None or (field := words.field(name)):
            fields = dict.fromkeys(labels, f"({column})" if name is None else field or "")
        elif column in mapped:
            raise SociumError(
                f"fields: the pool has no field {name!r}. {suggest(name, words.fields)}"
            )
        else:
            fields = _guessed([x for x in labels if x and not is_total(x)], file, words)
            if not fields or used & {*fields.values()}:
                unused.append(column)
                continue
            notes.append(
                f"{sheet.name}: read the column {column!r} as "
                f"{listed(dict.fromkeys(fields.values()))}."
            )
        used |= {*fields.values()}
        for row, own in zip(rows, _stacked(labels, fields), strict=True):
            row |= own
    return rows, unused


def _guessed(labels: Sequence[str], file: TargetsFile, words: Vocabulary) -> dict[str | None, str]:
    """The field of each label, if most are levels of some."""
    found = _known(labels, file, words)
    return dict(found.items()) if len(found) >= len(set(labels)) / 2 else {}


def _known(labels: Sequence[str], file: TargetsFile, words: Vocabulary) -> dict[str, str]:
    merged = {spelling(x): f for f, new in file.levels.items() for old in new.values() for x in old}
    found = words.likeliest(labels) | {
        x: merged[spelling(x)] for x in labels if spelling(x) in merged
    }
    # A band that fits none of the pool's still belongs with the other bands.
    banded = next((field for label, field in found.items() if span(label)), None)
    return {x: banded for x in labels if banded and span(x) and not x.isdecimal()} | found


def _stacked(labels: Sequence[str | None], fields: Mapping[str | None, str]) -> Iterator[Labels]:
    """One column can list several variables, or repeat one's levels under each of another's."""
    if len(own := set(fields.values())) == 1:
        yield from ({next(iter(own)): label} for label in labels)
        return
    first = next(iter(filter(None, map(fields.get, labels))))
    inner = {fields[x] for x in fields if x and labels.count(x) > 1} - {first}
    field, outer = first, Labels()
    for label in labels:
        if label and is_total(label):
            yield {field: label} | (outer if field in inner else {})
            continue
        if (field := fields.get(label, field)) not in inner:
            outer = {field: label}
        yield outer | {field: label}


def _columns(
    sheet: Sheet, titles: Mapping[str, str], file: TargetsFile, words: Vocabulary, notes: list[str]
) -> dict[str, Labels]:
    """The labels that each column of counts has in its title."""
    counts = {c: title for c, title in titles.items() if not _NO_COUNT.search(title)} or dict(
        titles
    )
    if ignored := [title for c, title in titles.items() if c not in counts]:
        notes.append(f"{sheet.name}: ignored columns that are no counts: {listed(ignored, 3)}.")
    fields = _known([piece for title in counts.values() for piece in _pieces(title)], file, words)

    @cache
    def read(title: str) -> Labels | None:
        if title in fields:
            return {fields[title]: title}
        if not title or is_total(title) or _NEUTRAL.fullmatch(spelling(title)):
            return {}
        for joint in list(_JOINT.finditer(title))[:_MOST_JOINTS]:
            left, right = read(title[: joint.start()].strip()), read(title[joint.end() :].strip())
            if left is not None and right is not None and not left.keys() & right.keys():
                return left | right
        return None

    found = {column: read(title) for column, title in counts.items()}
    named = {field for labels in found.values() for field in labels or ()}
    if not named and len(counts) != 1:
        raise SociumError(
            f"{sheet.name} has the columns {listed(sheet.columns)}. Targets need either variable, "
            "level and target; or a column for each field and a count; or columns named as the "
            "pool's levels. To use one column of figures, name it: {file: ..., count: NAME}."
        )
    if len(named) > 1 and (unknown := [counts[c] for c, labels in found.items() if labels is None]):
        raise SociumError(
            f"{sheet.name}: the columns {listed(map(repr, unknown), 5)} name no levels of "
            f"{listed(sorted(named))}. Merge them into levels with `levels`, or leave them out "
            "with `skip`."
        )
    return {c: dict.fromkeys(named, counts[c]) if own is None else own for c, own in found.items()}


def _pieces(title: str) -> list[str]:
    joints = list(_JOINT.finditer(title))[:_MOST_JOINTS]
    starts, ends = [0, *(j.end() for j in joints)], [*(j.start() for j in joints), len(title)]
    found = (title[start:end].strip() for start in starts for end in ends if start < end)
    # A year is no age, and nor is a bare number or letter in a longer title.
    return [p for p in found if (len(p) < 4 and p == title) or (len(p) > 2 and not p.isdecimal())]


def _check_unused(
    sheet: Sheet,
    unused: Sequence[str],
    labels: Sequence[Labels],
    rows: Sequence[int],
    words: Vocabulary,
    notes: list[str],
) -> None:
    """A column that the pool lacks is only a remark if the rows can be told apart without it."""
    if unused and len({tuple(own.items()) for own in labels}) < len(rows):
        name = max(unused, key=lambda column: len(sheet.counts(column)))
        raise SociumError(
            f"{sheet.name}: the pool has no field {name!r}. {suggest(name, words.fields)} Name its "
            f"field with {{file: ..., fields: {{{name}: FIELD}}}}, or null to sum over it."
        )
    if unused:
        notes.append(
            f"{sheet.name}: columns that are no field of the pool were ignored: {listed(unused)}."
        )
