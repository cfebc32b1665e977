"""A version as a worker has it: all that it reads and asks comes from the coordinator."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from socium.engine import step_files
from socium.engine.panel import Panel, StepRecord
from socium.home.blobs import Blobs, Reader
from socium.home.folder import Home
from socium.llm.requests import OnFailure, Reply, Request
from socium.study_state.cluster.post import Line
from socium.study_state.code import Code
from socium.study_state.versions import Version

FIRST_ASKED, MOST_ASKED = 256, 32_768


class Outpost(Home):
    """An empty home. Nothing of a study is written to a worker's disk."""

    line: Line

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="socium-")
        super().__init__(Path(self._folder.name))
        self.blobs = _Blobs(self)

    def close(self) -> None:
        self._folder.cleanup()

    def ask(
        self,
        alias: str,
        requests: Sequence[Request],
        step: int,
        retries: int = 0,
        on_failure: OnFailure | None = None,
    ) -> dict[str, Reply]:
        """In growing lots, so that a broken set-up is paused before it has wasted much."""
        wanted = [*{request.key: request for request in requests}.values()]
        known, failures, start, size = dict[str, Reply](), [], 0, FIRST_ASKED
        while lot := wanted[start : start + size]:
            stored, failed = self.line.call("attempt", alias, step, retries, lot)
            for request in lot:
                if is_new := request.key in failed:
                    failures.append((request, failed[request.key]))
                reply = known[request.key] = failed[request.key] if is_new else stored[request.key]
                if reply.status != "ok" and on_failure:
                    on_failure(request, reply, is_new)
            start, size = start + size, min(8 * size, MOST_ASKED)
        return known | (self.line.call("settle", alias, failures) if failures else {})


class Remote(Version):
    home: Outpost

    @cached_property
    def branched_from(self) -> "Remote | None":
        if self.manifest.fork is None or self.manifest.parent is None:
            return None
        return Remote(self.home, self.manifest.parent)

    @cached_property
    def panel(self) -> Panel:
        return _Panel(self)

    def code(self, file: str) -> Code:
        return _Approved(self.home, file, self._asset(f"file {file}"))


class _Blobs(Blobs):
    def __init__(self, home: Outpost) -> None:
        super().__init__(home.path / "blobs")
        self._home = home

    def get(self, key: str, read: Reader = Path.read_bytes) -> bytes:
        return bytes(self._home.line.call("blob", key))


class _Panel(Panel):
    def __init__(self, version: Remote) -> None:
        super().__init__(version.home.run_folder(version.key), None, version.manifest.fork or 0)
        self._home = version.home

    def next_step(self, replicate: int) -> int:
        return int(self._home.line.call("next_step", replicate))

    def record(self, replicate: int, step: int) -> StepRecord:
        found: StepRecord = self._home.line.call("record", self._folder.name, replicate, step)
        return found

    def file(self, replicate: int, step: int, name: step_files.Name) -> bytes:
        return bytes(self._home.line.call("read", self._folder.name, replicate, step, name))


class _Approved(Code):
    def is_approved(self) -> bool:
        """The coordinator has loaded the same bytes, which it does only once they are approved."""
        return True
