"""A run's stored steps. Each is a folder that appears whole or not at all."""

import hashlib
import io
import platform
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from socium.engine.behavior import SOURCES, Situation, Trace
from socium.engine.scenario import State
from socium.engine.step import Step
from socium.errors import SociumError
from socium.home.blobs import read_verified
from socium.home.disk import publish, write_synced
from socium.llm.requests import STATUSES
from socium.schema import Record
from socium.tables.columns import categorical, from_parquet, to_parquet

RESERVED_COLUMNS = ("replicate", "step", "agent_id", "source")


class StepRecord(Record):
    digest: str
    metrics: dict[str, float | None]
    state_columns: list[str]
    files: dict[str, str]
    """The SHA-256 of each file beside this record."""
    made_by: str


def maker(revision: int) -> str:
    """What can make the same step come out differently: the scenario's code and the platform."""
    machine = f"{platform.system()} {platform.machine()}"
    return f"scenario revision {revision}, {machine}, NumPy {np.__version__}"


class Panel:
    """A branch stores only the steps from its fork on, and reads the rest from its parent."""

    def __init__(self, folder: Path, parent: "Panel | None" = None, fork: int = 0) -> None:
        self._folder = folder
        self.parent = parent
        self.fork = fork

    def next_step(self, replicate: int) -> int:
        folder = self._folder / f"replicate-{replicate}"
        return self.fork + sum(1 for _ in folder.glob("step-*"))

    def commit(self, step: Step, made_by: str) -> None:
        files = {"panel.parquet": _compact(step.rows)}
        if step.state.world:
            buffer = io.BytesIO()
            np.savez_compressed(buffer, allow_pickle=False, **step.state.world)
            files["world.npz"] = buffer.getvalue()
        if step.decisions.traces:
            files |= _trace_files(step)
        record = StepRecord(
            digest=step.digest(),
            metrics=step.metrics,
            state_columns=list(step.state.agents),
            files={name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
            made_by=made_by,
        )
        final = self._step_folder(step.replicate, step.number)
        draft = final.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)  # A killed run may have left one.
        draft.mkdir(parents=True)
        for name, data in (files | {"step.json": record.model_dump_json().encode()}).items():
            write_synced(draft / name, data)
        publish(draft, final)

    def record(self, replicate: int, step: int) -> StepRecord:
        path = self._step_folder(replicate, step) / "step.json"
        try:
            return StepRecord.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValueError):
            raise SociumError(
                f"{path} is missing or damaged. Restore it from a backup of the home."
            ) from None

    def rows(self, replicate: int, step: int) -> pa.Table:
        """One row per agent: its id, its state after the step, its actions, and who decided."""
        return from_parquet(self._read(replicate, step, "panel.parquet"))

    def state(self, replicate: int, step: int) -> State:
        record, rows = self.record(replicate, step), self.rows(replicate, step)
        agents = {name: rows[name].to_numpy().copy() for name in record.state_columns}
        if "world.npz" not in record.files:
            return State(agents)
        return State(agents, dict(np.load(io.BytesIO(self._read(replicate, step, "world.npz")))))

    def traces(self, replicate: int, step: int) -> dict[str, Trace]:
        """For each item that a model was asked about, the situation that each agent was in."""
        if "decisions.parquet" not in self.record(replicate, step).files:
            return {}
        decisions = self.decisions(replicate, step)
        situations: dict[str, list[Situation]] = {}
        for row in from_parquet(self._read(replicate, step, "situations.parquet")).to_pylist():
            situations.setdefault(row.pop("item"), []).append(Situation(**row))
        decisions = decisions.rename_columns({"situation": "of_agent"})
        by_item = {name: decisions[name].to_numpy() for name in ("of_agent", "fallback")}
        for name, levels in (("status", STATUSES), ("source", SOURCES)):
            by_item[name] = pc.index_in(decisions[name], pa.array(levels)).to_numpy()
        split = {name: codes.reshape(len(situations), -1) for name, codes in by_item.items()}
        return {
            item: Trace(found, **{name: codes[index] for name, codes in split.items()})
            for index, (item, found) in enumerate(situations.items())
        }

    def decisions(self, replicate: int, step: int) -> pa.Table:
        """One row for each agent and each item that a model was asked about."""
        return from_parquet(self._read(replicate, step, "decisions.parquet"))

    def _read(self, replicate: int, step: int, name: str) -> bytes:
        sha256 = self.record(replicate, step).files[name]
        return read_verified(self._step_folder(replicate, step) / name, sha256)

    def _step_folder(self, replicate: int, step: int) -> Path:
        if self.parent and step < self.fork:
            return self.parent._step_folder(replicate, step)
        return self._folder / f"replicate-{replicate}" / f"step-{step:06}"


def _trace_files(step: Step) -> dict[str, bytes]:
    traces, ids = step.decisions.traces, step.rows["agent_id"]
    decisions = [
        pa.table(
            {
                "round": np.zeros(len(ids), np.int16),
                "agent_id": ids,
                "item": pa.repeat(item, len(ids)),
                "source": categorical(trace.source, SOURCES),
                "status": categorical(trace.status, STATUSES),
                "situation": trace.of_agent,
                "fallback": trace.fallback,
            }
        )
        for item, trace in traces.items()
    ]
    situations = [{"item": i, **vars(s)} for i, trace in traces.items() for s in trace.situations]
    return {
        "decisions.parquet": _compact(pa.concat_tables(decisions)),
        "situations.parquet": to_parquet(pa.Table.from_pylist(situations)),
    }


def _compact(table: pa.Table) -> bytes:
    # Ids mostly count upward, so their differences take almost no room.
    return to_parquet(
        table,
        use_dictionary=[name for name in table.column_names if name != "agent_id"],
        column_encoding={"agent_id": "DELTA_BINARY_PACKED"},
    )
