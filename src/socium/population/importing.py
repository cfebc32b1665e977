"""Turning a person's table into a pool."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.population.codebook import Entry, labelled, read_codebook
from socium.population.pools import ID, MOST_LEVELS, WEIGHT, PoolInfo, Pools
from socium.population.roster import OWN_COLUMNS
from socium.schema import Record, checked_name, parse
from socium.tables.columns import categorical, encode
from socium.tables.reading import read_table
from socium.tables.sheet import Sheet


class PoolImported(Record):
    pool: PoolInfo
    fields: list[str]
    notes: list[str] = []


def import_file(
    home: Home,
    file: str | Path,
    name: str,
    *,
    id_column: str | None = None,
    weight_column: str | None = None,
    text_columns: Sequence[str] = (),
    codebook: str | Path | None = None,
    origin: str | None = None,
    collected: str | None = None,
) -> PoolImported:
    checked_name(name, "pool")
    hints = [hint for hint in (id_column, weight_column, *text_columns) if hint]
    sheet = read_table(home.locate(file), expected=hints)
    ids = sheet.column(id_column) if id_column else None
    weights = sheet.column(weight_column) if weight_column else None
    texts = {sheet.column(text) for text in text_columns}
    entries = read_codebook(home.locate(codebook)) if codebook else {}
    by_column = {sheet.find(key): entry for key, entry in entries.items()}

    notes: list[str] = []
    people = {ID: _ids(sheet, ids), WEIGHT: _weights(sheet, weights)}
    descriptions = {}
    for column in (c for c in sheet.columns if c not in (ids, weights)):
        field, entry = _field_name(column, sheet, notes), by_column.get(column, Entry())
        descriptions[field] = entry.question or entry.description or ""
        if column in texts:
            people[field] = pa.array(sheet.text(column), pa.string())
        else:
            people[field] = _values(sheet, column, entry, notes)
    if unused := [key for key in entries if not sheet.find(key)]:
        notes.append(f"The codebook describes columns that the file lacks: {listed(unused)}.")

    about = {"origin": origin or sheet.name, "collected": collected, "weighted": bool(weights)}
    info = parse(PoolInfo, {"name": name, "rows": len(sheet), **about})
    pool = Pools(home).write(info, pa.table(people), descriptions)
    if pool.info.version > 1:
        notes.append("This replaces the pool's earlier rows. Studies keep the people they drew.")
    return PoolImported(pool=pool.info, fields=list(pool.fields), notes=[*sheet.notes, *notes])


def _ids(sheet: Sheet, column: str | None) -> pa.Array:
    if column is None:
        return pa.array(np.arange(1, len(sheet) + 1)).cast(pa.string())
    ids, first_seen = sheet.text(column), dict[str, int]()
    for row, value in enumerate(ids):
        if value is None:
            raise SociumError(f"{sheet.where(row)} has no {column}. Every person needs an id.")
        if first_seen.setdefault(value, row) != row:
            raise SociumError(
                f"{sheet.where(row)} repeats the id {value!r} of {sheet.where(first_seen[value])}. "
                "Remove the repeat, or name no id column to have the rows numbered."
            )
    return pa.array(ids, pa.string())


def _weights(sheet: Sheet, column: str | None) -> pa.Array:
    if column is None:
        return pa.array(np.ones(len(sheet)))
    weights = sheet.numbers(column)
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise SociumError(
            f"{sheet.where(int(bad[0]))}: {column} is missing or negative ({len(bad):,} such "
            "rows). Give each person a weight, or 0 to leave them out of draws."
        )
    if not weights.any():
        raise SociumError(f"Every {column} in {sheet.name} is 0, so nobody could be drawn.")
    return pa.array(weights)


def _field_name(column: str, sheet: Sheet, notes: list[str]) -> str:
    if column not in OWN_COLUMNS:
        return column
    name = column + "_"
    while name in sheet.columns:
        name += "_"
    hint = " To weight by it, name it as the weight column." if column == WEIGHT else ""
    notes.append(f"Rosters reserve the name {column!r}, so that column is {name!r} here.{hint}")
    return name


def _values(sheet: Sheet, column: str, entry: Entry, notes: list[str]) -> pa.Array:
    if entry.values:
        values, unexplained = labelled(sheet.labels(column), entry.values)
        if unexplained:
            notes.append(
                f"{column}: codes without a label stay as they are: {listed(unexplained)}."
            )
        return values
    values = sheet.typed(column)
    if values.type != pa.string():
        return values
    codes, levels = encode(values)
    return categorical(codes, levels) if len(levels) <= MOST_LEVELS else values
