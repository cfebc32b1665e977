"""One Parquet file for each source. Records only ever get added, and leave only through a gate."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from socium.errors import RESTORE, Damaged, SociumError, suggest
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.schema import check_distinct, checked_name
from socium.signals import merging, moments
from socium.signals.catalogue import Catalogue, Source, series_of
from socium.signals.gate import Figures, Stories
from socium.signals.moments import Moment
from socium.signals.provider import Grade
from socium.signals.records import SHAPES, Kind
from socium.signals.scrambling import scrambled
from socium.tables.columns import column
from socium.tables.parquet import to_parquet

_ROW_GROUP = 2**17


@dataclass(frozen=True)
class Batch:
    """Records to add, all or none."""

    kind: Kind
    rows: pa.Table
    grade: Grade
    origin: str
    titles: Mapping[str, str] = field(default_factory=dict)
    request: str | None = None
    """If it is all that a service says today, the digest of what was asked. Empty for a
    file of today's values."""


class SignalStore:
    def __init__(self, home: Home) -> None:
        self._folder = home.signals

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("[!.]*.parquet"))

    def sources(self) -> list[Source]:
        return [self.catalogue(name).summary() for name in self.names()]

    def catalogue(self, name: str) -> Catalogue:
        with self._reading(name) as path:
            return _catalogue(name, pq.read_schema(path))

    def check(self, name: str) -> None:
        self._rows(name)

    def check_fits(self, name: str, grade: Grade, kind: Kind | None = None) -> Catalogue | None:
        """The source as it is, if it is there, provided that such records can join it."""
        checked_name(name, "signal source")
        check_distinct(name, self.names(), "source")
        before = self.catalogue(name) if name in self.names() else None
        if before and (before.grade, before.kind) != (grade, kind or before.kind):
            raise SociumError(
                f"The source {name!r} holds {before.kind} that are graded {before.grade}, and "
                f"these {kind or 'records'} are graded {grade}. Give another source name."
            )
        return before

    def add(self, name: str, batch: Batch) -> tuple[int, list[str]]:
        """How many records were new, and notes. What was known is never rewritten."""
        path, shape = self._path(name), SHAPES[batch.kind]
        self._folder.mkdir(exist_ok=True)
        with FileLock(f"{path}.lock"):
            before = self.check_fits(name, batch.grade, batch.kind)
            stored = self._rows(name)[1] if before else None
            about = before or Catalogue(name=name, kind=batch.kind, grade=batch.grade)
            origins, now = list(dict.fromkeys([*about.origins, batch.origin])), moments.now()
            origin = pa.repeat(pa.scalar(origins.index(batch.origin), pa.int32()), len(batch.rows))
            rows, notes = batch.rows.cast(shape.schema).append_column("origin", origin), list[str]()
            with merging.Merge(shape, stored, self._folder) as merge:
                if batch.request is not None:
                    last = about.fetched.get(batch.request)
                    rows, notes = merge.unheard(rows, batch.grade, last, now)
                merged = merge.joined(rows)
            if not len(merged):
                raise SociumError("There is no value to store. Check the names and the dates.")
            added = len(merged) - about.records
            changes: dict[str, Any] = {"records": len(merged)} | (
                {"origins": origins} if added else {}
            )
            if batch.request:
                changes["fetched"] = about.fetched | {batch.request: now}
            if batch.kind == "figures":
                titles = {own.name: own.about for own in about.series.values() if own.about}
                changes["series"] = series_of(merged, {**batch.titles, **titles})
            stamp = {"socium": about.model_copy(update=changes).model_dump_json()}
            write_atomic(path, to_parquet(merged.replace_schema_metadata(stamp), _ROW_GROUP))
        return added, notes

    def figures(self, name: str, series: Collection[str]) -> dict[str, dict[str, Figures]]:
        """For each series, its regions. The region of a series without any is ''."""
        about = self.catalogue(name)
        for own in series:
            about.series_named(own)
        coded = ["series", "region", "period", "word"]
        about, rows = self._rows(name, [("series", "in", list(series))], coded)
        rows = rows.unify_dictionaries()
        labels = {key: column(rows, key) for key in coded}
        own_columns = {key: rows[key].to_numpy() for key in rows.column_names if key not in coded}
        own_columns["period"] = labels["period"].indices.to_numpy()
        stands = pc.or_(rows["value"].is_valid(), rows["word"].is_valid())
        own_columns["stands"] = stands.to_numpy()
        periods = labels["period"].dictionary.to_numpy(zero_copy_only=False)
        codes = [labels[key].indices.to_numpy() for key in ("series", "region")]
        edges = np.flatnonzero(np.logical_or(*(own[1:] != own[:-1] for own in codes))) + 1
        found: dict[str, dict[str, Figures]] = {own: {} for own in series}
        for low, high in pairwise([0, *edges.tolist(), len(rows)]):
            own, region = (labels[key][low].as_py() for key in ("series", "region"))
            part = {key: values[low:high] for key, values in own_columns.items()}
            if about.series[own].in_words:
                part["value"] = np.array(labels["word"][low:high].to_pylist(), object)
            found[own][region] = Figures(part, periods, np.array(about.origins, object))
        return found

    def stories(self, name: str, after: Moment | None, latest: Moment) -> Stories:
        """The bounds only spare reading texts that will not be asked for."""
        self.catalogue(name).require("texts")
        bounds = [("first_at", "<=", latest), *[("first_at", ">", after)] * (after is not None)]
        about, rows = self._rows(name, bounds)
        return Stories(rows, about.origins)

    def copy_scrambled(self, name: str, after: Moment, into: "SignalStore") -> None:
        """With nonsense in every record that was published later, to test a study for leaks."""
        rows = scrambled(self._rows(name)[1], after)
        write_atomic(into._path(name), to_parquet(rows))

    def _rows(
        self, name: str, filters: Any = None, coded: list[str] | None = None
    ) -> tuple[Catalogue, pa.Table]:
        # Opened once, so that the catalogue and the rows are of the same file.
        with self._reading(name) as path, pa.OSFile(str(path)) as file:
            rows = pq.read_table(
                file, filters=filters, read_dictionary=coded, page_checksum_verification=True
            )
            return _catalogue(name, rows.schema), rows

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        if name not in (names := self.names()):
            hint = suggest(name, names) if names else "Import or fetch one first."
            raise SociumError(f"There is no signal source {name[:64]!r}. {hint}")
        try:
            yield self._path(name)
        except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
            raise Damaged(f"{self._path(name)} was altered or cut short. {RESTORE}") from None

    def _path(self, name: str) -> Path:
        return self._folder / f"{checked_name(name, 'signal source')}.parquet"


def _catalogue(name: str, schema: pa.Schema) -> Catalogue:
    """A file that was copied or renamed goes by its new name."""
    stored = Catalogue.model_validate_json(schema.metadata[b"socium"])
    return stored.model_copy(update={"name": name})
