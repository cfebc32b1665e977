"""Pools of personas: versioned LanceDB tables that carry their schema and provenance."""

import hashlib
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from socium.errors import FULL_DISK, Damaged, SociumError, suggest
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.home.sealed import read_sealed, sealed
from socium.schema import Month, Record, checked_name
from socium.tables.columns import categorical, encode

ID = "source_id"
WEIGHT = "weight"
MOST_LEVELS = 1000
LEVELS_SHOWN = 60
_MANIFESTS = "_versions/*.manifest"
_LANCE_ERRORS = (RuntimeError, ValueError, OSError)
_AGAIN = "Restore it from a backup of the home, or import the pool again under another name."


class PoolField(Record):
    name: str
    kind: Literal["category", "number", "text"]
    description: str = ""
    levels: list[str] = []


class PoolInfo(Record):
    name: str
    version: int = 0
    rows: int
    origin: str
    licence: str = ""
    collected: Month | None = None
    """The month in which collection ended."""
    weighted: bool


class _About(Record):
    info: PoolInfo
    fields: list[PoolField]


class _Files(Record):
    sha256: dict[str, str]


class FieldSummary(Record):
    name: str
    kind: str
    description: str
    missing: int
    counts: dict[str, int] = {}
    levels_not_shown: int = 0
    range: list[float] = []


class PoolSummary(Record):
    pool: PoolInfo
    fields: list[FieldSummary]


class Pool:
    """One version of a pool. Categories are stored as small integers, and read as labels."""

    def __init__(self, table: Any, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called before its rows are first read."""
        self._table, self._check = table, cache(check)
        about = _About.model_validate_json(table.schema.metadata[b"socium"])
        self.info = about.info.model_copy(update={"version": table.version})
        self.fields = {field.name: field for field in about.fields}

    def read(self, columns: Sequence[str]) -> pa.Table:
        """Whole columns, in the order of the pool's rows."""
        # Lance's own projection parses names as SQL, so columns are stored under their position.
        stored = [self._stored_name(name) for name in columns]
        self._check()
        return self._labelled(self._table.search().select(stored).limit(None).to_arrow())

    def take(self, rows: Sequence[int]) -> pa.Table:
        """Every column of the given rows."""
        self._check()
        distinct, repeat = np.unique(np.asarray(rows), return_inverse=True)
        taken = self._table.take_offsets(distinct.tolist(), preserve_order=True).to_arrow()
        return self._labelled(taken).take(repeat)

    def describe(self) -> PoolSummary:
        fields = [
            _summary(f, self.read([f.name])[0].combine_chunks()) for f in self.fields.values()
        ]
        return PoolSummary(pool=self.info, fields=fields)

    def pin(self) -> None:
        """Tag this version, so that LanceDB's clean-up never removes it."""
        tag = f"drawn-{self.info.version}"
        try:
            self._table.tags.create(tag, self.info.version)
        except (RuntimeError, ValueError):
            if tag not in self._table.tags.list():
                raise

    def _stored_name(self, name: str) -> str:
        if name in (ID, WEIGHT):
            return name
        if name not in self.fields:
            hint = suggest(name, self.fields)
            raise SociumError(f"The pool {self.info.name!r} has no field {name!r}. {hint}")
        return f"f{list(self.fields).index(name)}"

    def _labelled(self, table: pa.Table) -> pa.Table:
        by_stored_name = {f"f{index}": field for index, field in enumerate(self.fields.values())}
        columns = {}
        for name in table.column_names:
            values, field = table[name].combine_chunks(), by_stored_name.get(name)
            if field and field.kind == "category":
                values = categorical(values.to_numpy(), field.levels)
            columns[field.name if field else name] = values
        return pa.table(columns)


class Pools:
    def __init__(self, home: Home) -> None:
        self._folder = home.path / "pools"

    def names(self) -> list[str]:
        # A folder without a committed version is what a killed first import leaves.
        return sorted({m.parents[1].stem for m in self._folder.glob(f"*/{_MANIFESTS}")})

    def infos(self) -> list[PoolInfo]:
        return [self.open(name).info for name in self.names()]

    def open(self, name: str) -> Pool:
        if name not in self.names():
            raise SociumError(
                f"There is no pool {name!r}. {suggest(name, self.names())} "
                "Import a file or the sample ces2016 first."
            )
        try:
            table = self._db.open_table(name)
            return Pool(table, partial(self._check_files, name, table.version))
        except _LANCE_ERRORS as error:
            for listing in self._listing(name, 0).parent.glob("*.json"):
                self._check_files(name, int(listing.stem))
            raise Damaged(
                f"{self._table_folder(name)} cannot be read ({error}). {_AGAIN}"
            ) from None

    def check(self, name: str) -> None:
        self._check_files(name, self.open(name).info.version)

    def write(self, info: PoolInfo, people: pa.Table, descriptions: Mapping[str, str]) -> Pool:
        """Store `people` as the pool's next version. Dictionary columns become categories."""
        checked_name(info.name, "pool")
        columns, fields = {ID: people[ID], WEIGHT: people[WEIGHT]}, []
        for index, name in enumerate(people.drop_columns([ID, WEIGHT]).column_names):
            values = people[name].combine_chunks()
            about: dict[str, Any] = {"kind": "text" if values.type == pa.string() else "number"}
            if pa.types.is_dictionary(values.type):
                about = {"kind": "category", "levels": values.dictionary.to_pylist()}
                values = values.indices.fill_null(-1)
            columns[f"f{index}"] = values
            fields.append(PoolField(name=name, description=descriptions.get(name, ""), **about))
        # In the table's own metadata, the description commits together with the rows.
        metadata = {"socium": _About(info=info, fields=fields).model_dump_json()}
        self._folder.mkdir(exist_ok=True)
        with FileLock(self._folder / f"{info.name}.lock"):
            table = pa.table(columns, metadata=metadata)
            folder = self._table_folder(info.name)
            before = set(folder.glob("data/*")) | set(folder.glob(_MANIFESTS))
            try:
                pool = Pool(self._db.create_table(info.name, table, mode="overwrite"))
            except _LANCE_ERRORS as error:
                full = shutil.disk_usage(self._folder).free < 2**20 or "No space" in str(error)
                raise SociumError(
                    f"Cannot write {folder}. {FULL_DISK if full else error}"
                ) from None
            added = (set(folder.glob("data/*")) | set(folder.glob(_MANIFESTS))) - before
            hashes = {file.relative_to(folder).as_posix(): _hash(file) for file in sorted(added)}
            write_atomic(self._listing(info.name, pool.info.version), sealed(_Files(sha256=hashes)))
            return pool

    def _check_files(self, name: str, version: int) -> None:
        """Lance keeps no checksums. An import that was killed at its very end has none either."""
        if (listing := self._listing(name, version)).exists():
            for file, sha256 in read_sealed(_Files, listing, _AGAIN).sha256.items():
                if not (path := self._table_folder(name) / file).exists() or _hash(path) != sha256:
                    raise Damaged(f"{path} is missing, altered or cut short. {_AGAIN}")

    def _table_folder(self, name: str) -> Path:
        return self._folder / f"{name}.lance"

    def _listing(self, name: str, version: int) -> Path:
        return self._folder / f"{name}.hashes" / f"{version}.json"

    @cached_property
    def _db(self) -> Any:
        os.environ.setdefault("LANCEDB_LOG", "error")
        import lancedb  # Takes seconds, and runs never need it.

        return lancedb.connect(self._folder)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _summary(field: PoolField, values: pa.Array) -> FieldSummary:
    detail: dict[str, Any] = {}
    if field.kind == "category":
        codes, levels = encode(values)
        counts = np.bincount(codes[codes >= 0], minlength=len(levels)).tolist()
        detail["counts"] = dict(list(zip(levels, counts, strict=True))[:LEVELS_SHOWN])
        detail["levels_not_shown"] = max(len(levels) - LEVELS_SHOWN, 0)
    elif field.kind == "number" and values.null_count < len(values):
        detail["range"] = list(pc.min_max(values).as_py().values())
    return FieldSummary(
        name=field.name,
        kind=field.kind,
        description=field.description,
        missing=values.null_count,
        **detail,
    )
