"""A run's stored steps. Each is a folder that appears whole or not at all."""

import hashlib
import io
import platform
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from socium.engine import step_files
from socium.engine.behavior import Trace
from socium.engine.lazy import lazily
from socium.engine.measures import Metrics
from socium.engine.state import Columns, State
from socium.engine.step import Step
from socium.errors import RESTORE, Damaged
from socium.home.blobs import read_verified
from socium.home.disk import publish, write_synced
from socium.home.sealed import read_sealed, sealed
from socium.llm.requests import STATUSES
from socium.schema import Record
from socium.tables.columns import codes_in
from socium.tables.parquet import (
    Data,
    buffered,
    column_bytes,
    from_parquet,
    opened,
    rows_on_disk,
    rows_with,
)

RESERVED_COLUMNS = ("replicate", "step", "round", "agent_id", "source")
RECORD = "step.json"


class StepRecord(Record):
    place: str
    """Its run, replicate and step, so that a folder from elsewhere is noticed."""
    digest: str
    metrics: Metrics
    state_columns: dict[str, str]
    """Each one's NumPy type."""
    labels: dict[str, tuple[str, ...]]
    files: dict[step_files.Name, str]
    """The SHA-256 of each file beside this record."""
    made_by: str


class Encoded(NamedTuple):
    replicate: int
    number: int
    files: dict[step_files.Name, bytes]
    record: bytes


def maker(revision: int) -> str:
    """What can make the same step come out differently: the scenario's code and the platform."""
    machine = f"{platform.system()} {platform.machine()}"
    libraries = f"NumPy {np.__version__}, SciPy {scipy.__version__}"
    return f"scenario revision {revision}, {machine}, {libraries}"


class Panel:
    """A branch stores only the steps from its fork on, and reads the rest from its parent."""

    def __init__(
        self,
        folder: Path,
        parent: "Panel | None" = None,
        fork: int = 0,
        stand_ins: Mapping[str, str | None] | None = None,
    ) -> None:
        """`stand_ins` gives, for the hash of a file that was left out, that of what is there."""
        self._folder, self._stand_ins = folder, stand_ins or {}
        self.parent = parent
        self.fork = fork
        self.skims = False
        """Whether one agent's rows may be read alone, without checking the whole file's hash."""
        self._latest_ids: tuple[bytes, np.ndarray] | None = None

    def next_step(self, replicate: int) -> int:
        stored = self.own_steps(replicate)
        for step, found in enumerate(stored, self.fork):
            if step != found:
                raise Damaged(
                    f"{self._step_folder(replicate, step)} is missing. {RESTORE} Or delete the "
                    "later steps beside it and run the version again, which repeats no model call."
                )
        return self.fork + len(stored)

    def own_steps(self, replicate: int) -> list[int]:
        """Those that are there, even after a gap."""
        folders = (self._folder / f"replicate-{replicate}").glob("step-" + "[0-9]" * 6)
        return sorted(int(folder.name.removeprefix("step-")) for folder in folders)

    def stored_steps(self, replicate: int) -> int:
        """Fewer than `next_step` for a branch whose parent has not got to the fork."""
        inherited = self.parent.stored_steps(replicate) if self.parent else 0
        return inherited if inherited < self.fork else self.next_step(replicate)

    def encoded(self, step: Step, made_by: str) -> Encoded:
        files = step_files.encoded(step)
        record = StepRecord(
            place=self._place(step.replicate, step.number),
            digest=step.digest(),
            metrics=step.metrics,
            state_columns={name: values.dtype.name for name, values in step.state.agents.items()},
            labels=dict(step.scenario.labels),
            files={name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
            made_by=made_by,
        )
        return Encoded(step.replicate, step.number, files, sealed(record))

    def draft(self, step: Encoded) -> Path:
        """Writes a step where no reader looks."""
        draft = self._step_folder(step.replicate, step.number).with_name(f"draft-{step.number}")
        shutil.rmtree(draft, ignore_errors=True)  # A killed run may have left one.
        draft.mkdir(parents=True)
        for name, data in [*step.files.items(), (RECORD, step.record)]:
            write_synced(draft / name, data)
        return draft

    def commit(self, step: Encoded, draft: Path) -> None:
        publish(draft, self._step_folder(step.replicate, step.number))

    def record(self, replicate: int, step: int) -> StepRecord:
        record = read_sealed(StepRecord, path := self.path(replicate, step, RECORD))
        if record.place != self._owner(step)._place(replicate, step):
            raise Damaged(f"{path} belongs to another run or step. {RESTORE}")
        return record

    def series(self, replicate: int, steps: int) -> list[Metrics]:
        return [self.record(replicate, step).metrics for step in range(steps)]

    def rows(self, replicate: int, step: int, agent: int | None = None) -> pa.Table:
        """One row per agent: its id, its state after the step, its actions, and who decided."""
        return self._rows(replicate, step, step_files.PANEL, agent)

    def state_rows(self, replicate: int, step: int, more: Sequence[str] = ()) -> pa.Table:
        """Only the ids, the state and some more columns."""
        names = ["agent_id", *self.record(replicate, step).state_columns, *more]
        return from_parquet(self.file(replicate, step, step_files.PANEL), names)

    def state(self, replicate: int, step: int, rows: pa.Table | None = None) -> State:
        """After a step. Give its `rows` if they are already read."""
        rows = self.state_rows(replicate, step) if rows is None else rows
        return self._state(replicate, step, rows, step_files.WORLD)

    def lazy_state(
        self,
        replicate: int,
        step: int,
        data: pa.NativeFile,
        world: step_files.Name = step_files.WORLD,
    ) -> State:
        """The same from its rows' file, of which a column is decoded only if it is read."""
        record = self.record(replicate, step)

        def decoded(name: str) -> np.ndarray:
            return step_files.column_in(data, name, record.state_columns[name], record.labels)

        stored, latest = column_bytes(data, "agent_id"), self._latest_ids
        if not (latest and latest[0] == stored):
            latest = self._latest_ids = stored, step_files.column_in(data, "agent_id", "int64", {})
        arrays = self._world(replicate, step, world)
        return State(
            lazily(record.state_columns, decoded), lazily(arrays, arrays.__getitem__), latest[1]
        )

    def start(self, replicate: int) -> State | None:
        """Before the first step. Only a large run stores it, since its set-up takes a while."""
        if (rows := self.table(replicate, 0, step_files.START)) is None:
            return None
        return self._state(replicate, 0, rows, step_files.START_WORLD)

    def lazy_before(self, replicate: int, step: int) -> State | None:
        """Before a step, with no file held open. None for the first, unless the start is stored."""
        stored = max(step - 1, 0)
        rows: step_files.Name = step_files.PANEL if step else step_files.START
        if rows not in self.record(replicate, stored).files:
            return None
        data = pa.BufferReader(self.file(replicate, stored, rows))
        world: step_files.Name = step_files.WORLD if step else step_files.START_WORLD
        return self.lazy_state(replicate, stored, data, world)

    def world(self, replicate: int, step: int, name: step_files.Name = step_files.WORLD) -> Columns:
        return dict(self._world(replicate, step, name))

    def rounds(self, replicate: int, step: int, agent: int | None = None) -> dict[int, pa.Table]:
        """For each round, rows that have the actions of all who acted in it, or of one."""
        if step_files.ROUNDS not in self.record(replicate, step).files:
            return {0: self.rows(replicate, step, agent)}
        return step_files.by_round(self._rows(replicate, step, step_files.ROUNDS, agent))

    def traced(
        self, replicate: int, step: int, agent: int | None = None
    ) -> dict[int, dict[str, Trace]]:
        """For each round and item that a model was asked about, each agent's situation."""
        if (situations := self.table(replicate, step, step_files.SITUATIONS)) is None:
            return {}
        decisions = self._rows(replicate, step, step_files.DECISIONS, agent, coded=["item"])
        return step_files.traces_in(decisions, situations)

    def traces(self, replicate: int, step: int) -> dict[str, Trace]:
        """Those of the last such round."""
        return next(reversed(self.traced(replicate, step).values()), {})

    def failures(self, replicate: int, step: int) -> tuple[int, int]:
        """The decisions with no usable reply, and all that were asked of a model."""
        if (rows := self.table(replicate, step, step_files.DECISIONS, ["status"])) is None:
            return 0, 0
        return int(np.count_nonzero(codes_in(rows["status"], STATUSES, np.int8))), len(rows)

    def has_samples(self, replicate: int, step: int) -> bool:
        """Whether any of its chances come from sampled replies."""
        rows = self.table(replicate, step, step_files.SITUATIONS, ["samples"])
        return rows is not None and any(rows["samples"].to_pylist())

    def table(
        self, replicate: int, step: int, name: step_files.Name, only: list[str] | None = None
    ) -> pa.Table | None:
        has = name in self.record(replicate, step).files
        return from_parquet(self.file(replicate, step, name), only) if has else None

    def path(self, replicate: int, step: int, name: str) -> Path:
        return self._step_folder(replicate, step) / name

    def read(self, replicate: int, step: int, name: step_files.Name) -> bytes:
        return bytes(self.file(replicate, step, name))

    def file(self, replicate: int, step: int, name: step_files.Name) -> Data:
        return read_verified(*self._stored(replicate, step, name), buffered)

    def open(self, replicate: int, step: int) -> pa.OSFile:
        """Its rows, for reading a few columns."""
        return opened(*self._stored(replicate, step, step_files.PANEL))

    def _stored(self, replicate: int, step: int, name: step_files.Name) -> tuple[Path, str]:
        sha256 = self.record(replicate, step).files[name]
        return self.path(replicate, step, name), self._owner(step)._stand_ins.get(sha256) or sha256

    def _state(self, replicate: int, step: int, rows: pa.Table, world: step_files.Name) -> State:
        record = self.record(replicate, step)
        agents = step_files.agents_in(rows, record.state_columns, record.labels)
        return State(agents, self.world(replicate, step, world), rows["agent_id"].to_numpy())

    def _world(self, replicate: int, step: int, name: step_files.Name) -> Mapping[str, np.ndarray]:
        """Each array is unpacked whenever it is read."""
        has = name in self.record(replicate, step).files
        return np.load(io.BytesIO(self.read(replicate, step, name))) if has else {}

    def _rows(
        self,
        replicate: int,
        step: int,
        name: step_files.Name,
        agent: int | None,
        coded: Sequence[str] = (),
    ) -> pa.Table:
        if self.skims and agent is not None:
            return rows_on_disk(self.path(replicate, step, name), "agent_id", [agent], coded)
        data = self.file(replicate, step, name)
        if agent is None:
            return from_parquet(data, coded=coded)
        return rows_with(data, "agent_id", agent, coded)

    def _owner(self, step: int) -> "Panel":
        panel = self
        while panel.parent and step < panel.fork:
            panel = panel.parent
        return panel

    def _place(self, replicate: int, step: int) -> str:
        return f"{self._folder.name} {replicate} {step}"

    def _step_folder(self, replicate: int, step: int) -> Path:
        return self._owner(step)._folder / f"replicate-{replicate}" / _name(step)


def _name(step: int) -> str:
    return f"step-{step:06}"
