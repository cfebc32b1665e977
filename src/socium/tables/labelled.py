"""Writing a table for Stata or SPSS, with variable labels and value labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from socium.errors import SociumError, require
from socium.tables.columns import decoded
from socium.tables.gathering import (
    TEXT,
    check_size,
    gather,
    magnitude,
    note,
    storable,
    texts,
    too_large,
)

MAX_COLUMNS = 32_767
MAX_LEVELS = 65_536
MAX_SPSS_TEXT = 32_767
_LARGEST = 2**53 - 1  # Both programs hold large integers as doubles.
_STATA_LONG = 2_147_483_620
_STATA_DOUBLE = 8.988e307
_STATA_PADDED = 244  # Longer text is a strL, which is not padded to the column's width.


@dataclass(frozen=True)
class _Rules:
    program: str
    size: Callable[[str], int]  # What the lengths of a name and a variable label count.
    name: int
    label: int
    level_bytes: int
    reserved: str
    same: Callable[[str], str]  # Two names clash if this makes them equal.


_SPSS = _Rules(
    "SPSS",
    size=lambda text: len(text.encode()),
    name=64,
    label=255,
    level_bytes=120,
    reserved="(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    same=str.casefold,
)


@dataclass(frozen=True)
class _Labelled:
    table: pa.Table
    labels: dict[str, str]
    levels: dict[str, dict[int, str]]
    widths: dict[str, int]  # Bytes in the longest value of each text column.


def write_stata(parts: Iterable[pa.Table], path: Path, notes: list[str]) -> tuple[int, list[str]]:
    pandas = require("pandas", "stata")
    words = require("pandas.io.stata", "stata").StataParser().RESERVED_WORDS
    reserved = "|".join([*words, r"str\d+"])
    rules = _Rules("Stata", len, name=32, label=80, level_bytes=32_000, reserved=reserved, same=str)
    data = _labelled(parts, rules, notes)
    table, columns, days = data.table, {}, {}
    long = [name for name, width in data.widths.items() if width > _STATA_PADDED]
    padded = sum(width for width in data.widths.values() if width <= _STATA_PADDED)
    check_size("Stata", table.num_rows * padded)
    whole = {pa.int8(): pandas.Int8Dtype(), pa.int32(): pandas.Int32Dtype()}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if values.type == pa.date32():
            days[name] = "td"
        elif pa.types.is_integer(values.type):
            size = magnitude(values)
            values = values.cast(
                "int8" if size <= 100 else "int32" if size <= _STATA_LONG else "f8"
            )
        elif values.type == pa.float64() and pc.any(pc.greater(values, _STATA_DOUBLE)).as_py():
            raise too_large("Stata", f"{_STATA_DOUBLE} in a value of {data.labels[name]!r}")
        columns[name] = values
    pa.table(columns).to_pandas(types_mapper=whole.get, date_as_object=False).to_stata(
        path,
        version=118,
        write_index=False,
        variable_labels=data.labels,
        value_labels=data.levels,
        convert_dates=days,
        convert_strl=long,
    )
    return table.num_rows, table.column_names


def write_spss(parts: Iterable[pa.Table], path: Path, notes: list[str]) -> tuple[int, list[str]]:
    require("pandas", "spss")
    pyreadstat = require("pyreadstat", "spss")
    data = _labelled(parts, _SPSS, notes)
    table = data.table
    for name, width in data.widths.items():
        if width > MAX_SPSS_TEXT:
            raise too_large("SPSS", f"{MAX_SPSS_TEXT:,} bytes in a text of {data.labels[name]!r}")
    check_size("SPSS", table.num_rows * sum(data.widths.values()))
    spaced = [name for name in data.widths if pc.any(pc.ends_with(table[name], " ")).as_py()]
    note(notes, "SPSS drops spaces at the end of a text, in", spaced)
    formats = {
        name: f"F{max(8, len(str(magnitude(values))) + 1)}.0"
        for name, values in zip(table.column_names, table.columns, strict=True)
        if pa.types.is_integer(values.type)
    }
    try:
        pyreadstat.write_sav(
            table.to_pandas(date_as_object=False),
            path,
            row_compress=True,
            column_labels=data.labels,
            variable_value_labels=data.levels,
            variable_format=formats
            | {f.name: "SDATE10" for f in table.schema if f.type == "date32"},
            variable_measure=dict.fromkeys(data.levels, "nominal"),
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise SociumError(
            f"Cannot write the SPSS file: {error}. Check that the folder can be written to and "
            "has room, or export as .csv or .parquet."
        ) from error
    return table.num_rows, table.column_names


def _labelled(parts: Iterable[pa.Table], rules: _Rules, notes: list[str]) -> _Labelled:
    program = rules.program
    table = storable(gather(parts, program, MAX_COLUMNS), program, _LARGEST, notes)
    originals = dict(zip(_names(table.column_names, rules), table.column_names, strict=True))
    columns, levels, widths, unlabelled, blank = {}, {}, {}, [], []
    for (name, original), values in zip(originals.items(), table.columns, strict=True):
        text = texts(values)
        if "\0" in original or pc.any(pc.match_substring(text, "\0")).as_py():
            raise SociumError(
                f"{original!r} holds a NUL character, at which {program} would cut the text. "
                "Export it as .csv or .parquet."
            )
        width = pc.max(pc.binary_length(text)).as_py() or 0
        if pa.types.is_dictionary(values.type):
            if len(text) > MAX_LEVELS or width > rules.level_bytes:
                check_size(program, len(values) * width)
                values = decoded(values.combine_chunks())
                unlabelled.append(name)
            else:
                levels[name] = dict(enumerate(text.to_pylist(), 1))
                values = pc.add(values.combine_chunks().indices, 1)
        elif values.type == pa.bool_():
            levels[name] = {0: "false", 1: "true"}
            values = values.cast(pa.int8())
        if values.type == TEXT:
            blank += [name] if values.null_count else []
            values, widths[name] = values.fill_null(""), width
        columns[name] = values

    labels = {name: _cut(original, rules.label, rules) for name, original in originals.items()}
    renamed = [f"{labels[name]!r} is {name}" for name in originals if name != originals[name]]
    note(notes, f"Renamed for {program}, with the original as the variable label", renamed)
    notes += [
        f"The label of {name} is cut to fit {program}. In full: {original!r}."
        for name, original in originals.items()
        if labels[name] != original
    ]
    note(notes, f"Written as text, with levels too long or many for {program}'s labels", unlabelled)
    note(notes, f"Missing text is empty text in {program}, in", blank)
    levels = {name: coded for name, coded in levels.items() if coded}
    return _Labelled(pa.table(columns), labels, levels, widths)


def _names(originals: list[str], rules: _Rules) -> list[str]:
    """Legal and unique names. One that is legal already is never taken by a renamed column."""
    names = [_legal(original, rules) for original in originals]
    taken: set[str] = set()
    counts: dict[str, int] = {}
    for n in sorted(range(len(names)), key=lambda n: names[n] != originals[n]):
        stem = names[n]
        while rules.same(names[n]) in taken:
            counts[stem] = counts.get(stem, 1) + 1
            ending = f"_{counts[stem]}"
            names[n] = _cut(stem, rules.name - len(ending), rules).rstrip("_") + ending
        taken.add(rules.same(names[n]))
    return names


def _legal(original: str, rules: _Rules) -> str:
    text = unicodedata.normalize("NFKC", original)
    name = "_".join("".join(c if c.isalpha() or c in "0123456789_" else " " for c in text).split())
    if not name[:1].isalpha() or re.fullmatch(rules.reserved, name.rstrip("_")):
        name = f"v_{name.lstrip('_')}"
    return _cut(name, rules.name, rules).rstrip("_")


def _cut(text: str, most: int, rules: _Rules) -> str:
    text = text[:most]
    while rules.size(text) > most:
        text = text[:-1]
    return text
