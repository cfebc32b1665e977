"""Numbers with the moment each became public. Every read passes the gate in `known`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from socium.errors import RESTORE, Damaged, SociumError, suggest
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.schema import Record, checked_name
from socium.signals import moments
from socium.tables.columns import to_parquet

Grade = Literal["vintage", "timestamped", "lagged"]
RECORDS = pa.schema(
    [
        ("series", pa.string()),
        ("period", pa.string()),
        ("published_at", pa.timestamp("us", "UTC")),
        ("value", pa.float64()),
    ]
)
_KEY = ["series", "period", "published_at"]


class Source(Record):
    name: str
    grade: Grade
    origin: str
    series: list[str]
    records: int


class Reading(Record):
    period: str
    value: float
    published_at: str


class Readings(Record):
    """One series as it stood at one moment."""

    source: str
    series: str
    grade: Grade
    as_of: str
    values: list[Reading]

    def table(self) -> pa.Table:
        schema = pa.schema({"period": pa.string(), "value": "float64", "published_at": pa.string()})
        return pa.Table.from_pylist([reading.model_dump() for reading in self.values], schema)


class SignalStore:
    def __init__(self, home: Home) -> None:
        self._folder = home.path / "signals"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.parquet"))

    def sources(self) -> list[Source]:
        return [self.source(name) for name in self.names()]

    def source(self, name: str) -> Source:
        if name not in self.names():
            raise SociumError(f"There is no signal source {name!r}. {suggest(name, self.names())}")
        with self._reading(name) as path:
            return Source.model_validate_json(pq.read_schema(path).metadata[b"socium"])

    def check(self, name: str) -> None:
        self.source(name)
        self._rows(name)

    def add(self, name: str, records: pa.Table, grade: Grade, origin: str) -> int:
        """Add records and say how many were new. What was known is never rewritten."""
        path = self._path(name)
        self._folder.mkdir(exist_ok=True)
        with FileLock(f"{path}.lock"):
            earlier = RECORDS.empty_table()
            if path.exists():
                before = self.source(name)
                if before.grade != grade:
                    raise SociumError(
                        f"The source {name!r} is graded {before.grade}, not {grade}. "
                        "Give the same grade, or another source name."
                    )
                earlier = self._rows(name).cast(RECORDS)
                origin = before.origin if origin in before.origin else f"{before.origin}; {origin}"
            merged = _distinct(pa.concat_tables([earlier, records.cast(RECORDS)]))
            series = pc.unique(merged["series"]).to_pylist()
            about = Source(
                name=name, grade=grade, origin=origin, series=series, records=merged.num_rows
            )
            stamped = merged.replace_schema_metadata({"socium": about.model_dump_json()})
            write_atomic(path, to_parquet(stamped, write_page_checksum=True))
        return int(merged.num_rows - earlier.num_rows)

    def known(self, name: str, series: str, moment: datetime) -> Readings:
        """For each period, the latest value published at or before `moment`."""
        source = self.source(name)
        if series not in source.series:
            hint = suggest(series, source.series)
            raise SociumError(f"The source {name!r} has no series {series!r}. {hint}")
        gate = (pc.field("series") == series) & (pc.field("published_at") <= moment)
        rows = self._rows(name, gate)
        # Rows are stored in order of publication within a period, so the last one stands.
        periods = rows["period"].to_numpy()
        last = np.append(periods[1:] != periods[:-1], True)[: len(periods)]
        values = [
            Reading(
                period=row["period"],
                value=row["value"],
                published_at=moments.written(row["published_at"]),
            )
            for row in rows.filter(last).to_pylist()
        ]
        values.sort(key=lambda reading: moments.period_start(reading.period))
        as_of = moments.written(moment)
        return Readings(source=name, series=series, grade=source.grade, as_of=as_of, values=values)

    def _rows(self, name: str, gate: pc.Expression | None = None) -> pa.Table:
        with self._reading(name) as path:
            return pq.read_table(path, filters=gate, page_checksum_verification=True)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self._path(name)
        except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
            raise Damaged(f"{self._path(name)} was altered or cut short. {RESTORE}") from None

    def _path(self, name: str) -> Path:
        return self._folder / f"{checked_name(name, 'signal source')}.parquet"


def _distinct(records: pa.Table) -> pa.Table:
    groups = records.group_by(_KEY).aggregate([("value", "min"), ("value", "max")])
    groups = groups.sort_by([(name, "ascending") for name in _KEY])
    clashes = groups.filter(pc.field("value_min") != pc.field("value_max"))
    for clash in clashes.slice(0, 1).to_pylist():
        raise SociumError(
            f"{clash['series']} for {clash['period']}, published "
            f"{moments.written(clash['published_at'])}, would be both {clash['value_min']} and "
            f"{clash['value_max']}. A revision needs its own published_at. Nothing was imported."
        )
    return groups.select([*_KEY, "value_min"]).rename_columns(RECORDS.names)
