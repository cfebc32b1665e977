"""Telling whom each row of a table of targets counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from socium.errors import SociumError, listed, suggest
from socium.population.levels import Vocabulary, span, spelling
from socium.population.spec import TargetsFile
from socium.population.targets.figures import (
    is_total,
    summed_over,
)
from socium.tables.sheet import Sheet

Labels = dict[str, str | None]


def row_labels(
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
            fields = dict.fromkeys(labels, summed_over(column) if name is None else field or "")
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


def fields_of(labels: Sequence[str], file: TargetsFile, words: Vocabulary) -> dict[str, str]:
    """The field of each label that has one."""
    merged = {spelling(x): f for f, new in file.levels.items() for old in new.values() for x in old}
    found = words.likeliest(labels)
    # All bands are of one field, even one that fits none of its bands.
    for banded, _ in Counter(field for x, field in found.items() if span(x)).most_common(1):
        found |= {x: banded for x in labels if span(x) and not x.isdecimal()}
    return found | {x: merged[spelling(x)] for x in labels if spelling(x) in merged}


def _guessed(labels: Sequence[str], file: TargetsFile, words: Vocabulary) -> dict[str | None, str]:
    """Nothing, unless most labels are levels. One level alone is no sign of a further variable."""
    found = fields_of(labels, file, words)
    counts = Counter(found.values())
    kept: dict[str | None, str] = {
        x: f for x, f in found.items() if counts[f] > 1 or len(counts) == 1
    }
    return kept if len(kept) >= len(set(labels)) / 2 else {}


def _stacked(labels: Sequence[str | None], fields: Mapping[str | None, str]) -> Iterator[Labels]:
    """One column can list several variables, or repeat one's levels under each of another's."""
    if len(own := set(fields.values())) == 1:
        yield from ({next(iter(own)): label} for label in labels)
        return
    known = [label for label in labels if label in fields]
    # The list may start again for each value of another column, which is no nesting.
    once = Counter(known[: [*known, known[0]].index(known[0], 1)])
    field, outer = fields[known[0]], Labels()
    inner = {fields[label] for label, count in once.items() if count > 1} - {field}
    for label in labels:
        if label and is_total(label):
            yield {field: label} | (outer if field in inner else {})
            continue
        if (field := fields.get(label, field)) not in inner:
            outer = {field: label}
        yield outer | {field: label}


def check_unused(
    sheet: Sheet,
    unused: Sequence[str],
    labels: Sequence[Labels],
    rows: Sequence[int],
    notes: list[str],
) -> None:
    """A column that the pool lacks is only a remark if the rows can be told apart without it."""
    if unused and len({tuple(own.items()) for own in labels}) < len(rows):
        name = max(unused, key=lambda column: len(sheet.counts(column)))
        raise SociumError(
            f"{sheet.name}: the pool has no field {name!r}. Name its "
            f"field with {{file: ..., fields: {{{name}: FIELD}}}}, or null to sum over it."
        )
    if unused:
        notes.append(f"{sheet.name}: columns that are no field were ignored: {listed(unused)}.")
