"""Studies, for Python. Keyword arguments are the keys that the manual gives."""

import sys
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from socium.api.calls import File, approve_unseen, discreet, opened, plain
from socium.errors import SociumError
from socium.population.restricting import discreetly
from socium.reports import notebook
from socium.reports.report import Kind, write_report
from socium.runner import running
from socium.study_state import checkpoints, editing, runs
from socium.study_state.editing import Edited
from socium.study_state.listening import Listener
from socium.study_state.series import named
from socium.study_state.spec_files import load_file
from socium.study_state.tree import Tree
from socium.workflows import examples, exports
from socium.workflows.sweeps import plan_sweep
from socium.workflows.tables import TableName

SAY_EVERY = 15


class Study:
    """One version or series of a study. It never changes: an edit or a branch gives another."""

    def __init__(self, ref: str, home: File | None = None) -> None:
        self._home = opened(home)
        self.ref = (named(self._home, ref) or Tree(self._home).find(ref)).ref

    def __repr__(self) -> str:
        return f"Study({self.ref!r}): {self.status().state}"

    @classmethod
    def define(
        cls,
        name: str,
        spec: Mapping[str, Any] | File | None = None,
        *,
        example: str | None = None,
        home: File | None = None,
    ) -> "Study":
        """The version with this spec, made if need be, so that a cell can be run again."""
        if (spec is None) == (example is None):
            raise SociumError("Give either a spec, as a dict or a file, or the name of an example.")
        with discreetly(own := opened(home)):
            given = load_file(Path(spec)) if isinstance(spec, File) else plain(spec)
            return _made(examples.defined(own, name, given, example), own.path, depth=3)

    @property
    def spec(self) -> dict[str, Any]:
        return Tree(self._home).open(self.ref)[1].spec.model_dump(mode="json")

    @discreet
    def edit(self, changes: Mapping[str, Any], *, reason: str = "") -> "Study":
        """With some paths set, as in {"run.steps": 30}. It runs from step 0."""
        made = editing.edit(self._home, self.ref, "person", changes=plain(changes), reason=reason)
        return _made(made, self._home.path)

    @discreet
    def branch(
        self, at: int | None = None, *, steps: int | None = None, reason: str = "", **change: Any
    ) -> "Study":
        """A counterfactual that shares the steps before `at`, or with `steps` a longer run."""
        at, steps, change = plain([at, steps, change])
        later = change.pop("interventions", ())
        made = editing.branch(
            self._home, self.ref, at, change, "person", reason, later=later, steps=steps
        )
        return _made(made, self._home.path)

    @discreet
    def sweep(self, over: Mapping[str, Any], *, against: "Study | str | None" = None) -> "Study":
        """A series, with a version for each combination of the paths' values."""
        series = plan_sweep(self._home, self.ref, plain(over), "person", _ref(against))
        return Study(series.ref, self._home.path)

    @discreet
    def review(self) -> str:
        """What a run would do and cost, as its checkpoints show it."""
        return checkpoints.request(self._home, self.ref).review.in_words()

    @discreet
    def run(self, *, approve: bool = False, cluster: File | None = None) -> "Study":
        """To its end, from wherever it stands. `approve` is your approval of this version."""
        if (before := self.status()).state == "done":
            return self
        if waiting := runs.waits_for(self._home, self.ref):
            raise SociumError(waiting)
        if approve:
            approve_unseen(self._home, self.ref)
        elif before.approval != "approved":
            raise SociumError(
                f"{self.ref} is not approved. Read print(study.review()), and then call "
                "run(approve=True)."
            )
        said = time.monotonic()

        def say(_: int = 0) -> None:
            nonlocal said
            if time.monotonic() - said > SAY_EVERY:
                now, said = self.status(), time.monotonic()
                done = f"{now.steps_done:,} of {now.steps_total:,} steps"
                print(f"{self.ref}: {done}, {now.usage.calls:,} model calls", file=sys.stderr)

        running.run(self._home, self.ref, Listener(say, say), cluster=plain(cluster))
        return self

    def status(self) -> runs.RunStatus:
        return runs.status(self._home, self.ref)

    @discreet
    def results(self, *, by: str | None = None) -> notebook.Results:
        """A branch's are its effects, against its parent."""
        return notebook.results(self._home, self.ref, None, by)

    @discreet
    def compare(self, against: "Study | str", *, by: str | None = None) -> notebook.Results:
        """This version minus the one that it is set against."""
        return notebook.results(self._home, self.ref, _ref(against), by)

    @discreet
    def table(self, name: TableName = "panel") -> pa.Table:
        return pa.concat_tables(exports.parts(self._home, self.ref, name)[1])

    @discreet
    def report(
        self,
        out: File | None = None,
        *,
        against: "Study | str | None" = None,
        by: str | None = None,
        validation: Mapping[str, Any] | None = None,
        kind: Kind = "report",
    ) -> Path:
        path = Path(out) if out else None
        made = write_report(self._home, self.ref, path, _ref(against), by, plain(validation), kind)
        return Path(made.path)


def _ref(study: Study | str | None) -> str | None:
    return study.ref if isinstance(study, Study) else study


def _made(version: Edited, home: Path, depth: int = 4) -> Study:
    for note in version.notes:
        warnings.warn(note, stacklevel=depth)
    return Study(version.ref, home)
