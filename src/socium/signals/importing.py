"""Bringing a person's table, or a sample, into the signal store."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from socium import examples
from socium.errors import SociumError, listed, suggest
from socium.home.folder import Home
from socium.schema import Record
from socium.signals import moments
from socium.signals.store import RECORDS, Grade, SignalStore, Source
from socium.tables.reading import read_table

SAMPLES = {
    "bls-2016": "US Bureau of Labor Statistics, Employment Situation releases of January 2016 to "
    "January 2017, with values as first recorded in the St. Louis Fed's FRED-MD vintages",
}


class SignalsImported(Record):
    source: Source
    added: int
    notes: list[str]


def import_file(home: Home, file: str | Path, name: str, grade: Grade) -> SignalsImported:
    path = home.locate(file)
    return _import(home, path, name, grade, origin=path.name)


def import_sample(home: Home, sample: str, name: str | None = None) -> SignalsImported:
    if sample not in SAMPLES:
        raise SociumError(f"There are no sample signals {sample!r}. {suggest(sample, SAMPLES)}")
    path = examples.data_file(f"{sample}.csv")
    return _import(home, path, name or sample, "vintage", origin=SAMPLES[sample])


def _import(home: Home, path: Path, name: str, grade: Grade, origin: str) -> SignalsImported:
    sheet = read_table(path, expected=RECORDS.names)
    if missing := [column for column in RECORDS.names if not sheet.find(column)]:
        raise SociumError(
            f"{sheet.name} lacks the columns {listed(missing)}; it has {listed(sheet.columns)}. "
            "Each row needs a series, the period it describes, the date it was published_at, "
            "and a value."
        )
    series = sheet.labels(sheet.column("series"))
    periods = sheet.dates(sheet.column("period"))
    dates = sheet.dates(sheet.column("published_at"))
    values = sheet.numbers(sheet.column("value"))
    records, early, zoneless = [], [], False
    for row in np.flatnonzero(~np.isnan(values)).tolist():
        period, when = periods[row], dates[row]
        if not (series[row] and period and when):
            raise SociumError(
                f"{sheet.where(row)} has a value, but lacks its series, period or published_at. "
                "Fill them in, or remove the row."
            )
        moment = moments.published(when)
        if moment < moments.period_start(period):
            early.append(row)
        zoneless |= "T" in when and not any(sign in when.split("T")[1] for sign in "+-Z")
        records.append((series[row], period, moment, values[row]))
    if not records:
        raise SociumError(f"{sheet.name} has no row with a value.")

    notes = list(sheet.notes)
    if skipped := len(sheet) - len(records):
        notes.append(f"Rows without a value were left out: {skipped:,}.")
    if zoneless:
        notes.append("Times without a zone were read as UTC.")
    if early:
        notes.append(
            f"Values published before their period began: {len(early):,}, first at "
            f"{sheet.where(early[0])}. Unless they are forecasts, check those dates."
        )
    store = SignalStore(home)
    table = pa.table([list(part) for part in zip(*records, strict=True)], schema=RECORDS)
    added = store.add(name, table, grade, origin)
    return SignalsImported(source=store.source(name), added=added, notes=notes)
