"""Long work that any process can watch, cancel, or find to have died.

A job is alive exactly while its worker holds a file lock, which the operating system releases
when the worker dies. So no process id is stored or trusted.
"""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from socium.errors import Paused, SociumError, explained
from socium.home.disk import write_atomic
from socium.home.platforms import start_detached
from socium.home.sealed import read_sealed, sealed
from socium.schema import Record

State = Literal["not started", "running", "done", "paused", "cancelled", "interrupted", "failed"]
START_SECONDS = 20
BEAT_SECONDS, SILENT_SECONDS = 2, 60
_RESUME = "Run it again to resume."


class JobStatus(Record):
    state: State = "not started"
    message: str = ""
    updated_at: datetime | None = None
    heartbeat_at: datetime | None = None
    """When its worker was last known to be awake."""


class Cancelled(SociumError):
    """Someone asked the job to stop."""


class AlreadyRunning(SociumError):
    """Another process is doing this job."""


class Job:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._status = folder / "job.json"
        self._cancel = folder / "cancel"
        self._log = folder / "job.log"
        self._heartbeat = folder / "heartbeat"

    def status(self) -> JobStatus:
        if not self._status.exists():
            return JobStatus()
        if (status := self._stored()).state != "running":
            return status
        with self._gate():
            if (status := self._stored()).state != "running":
                return status
            if lock := self._take():
                lock.release()
        beat = datetime.fromtimestamp(self._heartbeat.stat().st_mtime, UTC)
        silence, found = (datetime.now(UTC) - beat).total_seconds(), dict[str, object]()
        if lock:
            found = {"state": "interrupted", "message": "Its process ended early. " + _RESUME}
        elif silence > SILENT_SECONDS:
            found = {"message": f"No heartbeat for {silence:,.0f} s. Its process may be suspended."}
        return status.model_copy(update=found | {"heartbeat_at": beat})

    def is_running(self) -> bool:
        """It needs no readable status."""
        if not self._heartbeat.exists():
            return False
        with self._gate():
            if lock := self._take():
                lock.release()
        return not lock

    def cancel(self) -> None:
        self._cancel.touch()

    def check_cancelled(self) -> None:
        if self._cancel.exists():
            raise Cancelled(f"The run was cancelled. {_RESUME}")

    @contextmanager
    def working(self, busy: str = "This version is already running.") -> Iterator[None]:
        """Be the job's one worker for the length of the block, and record how it ends."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            with self._gate():
                if (lock := self._take()) is None:
                    raise AlreadyRunning(busy)
                held.callback(lock.release)
                self._cancel.unlink(missing_ok=True)
                self._heartbeat.touch()
                self.record("running")
            held.callback((ended := threading.Event()).set)
            threading.Thread(target=self._beat, args=[ended], daemon=True).start()
            try:
                yield
            except BaseException as error:
                with suppress(OSError):  # On a full disk, the first error is the one to report.
                    self.record(*_ending(error))
                raise
            self.record("done")

    @contextmanager
    def barred(self, busy: str) -> Iterator[None]:
        """Keeps every worker out for the length of the block, and records nothing."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._gate():
            if (lock := self._take()) is None:
                raise AlreadyRunning(busy)
        try:
            yield
        finally:
            lock.release()

    def record(self, state: State, message: str = "") -> None:
        status = JobStatus(state=state, message=message, updated_at=datetime.now(UTC))
        write_atomic(self._status, sealed(status))

    def detach(self, module: str, arguments: Sequence[str]) -> None:
        """Start a worker that outlives this process, and wait until it has taken the job."""
        before = self.status()
        if before.state == "running":
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            worker = start_detached([sys.executable, "-P", "-m", module, *arguments], log)
        threading.Thread(target=worker.wait, daemon=True).start()  # Leaves no zombie.
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            code = worker.poll()
            # With 0 and no change, it found that another had done the job meanwhile.
            if code == 0 or self.status() != before:
                return
            if code is not None:
                said = self._log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
                raise SociumError(f"The worker could not start. {said} Its output: {self._log}")
            time.sleep(0.05)

    def _gate(self) -> FileLock:
        # Whoever tests the worker's lock holds it briefly, and must not be taken for the worker.
        return FileLock(self._folder / "gate.lock", poll_interval=0.002)

    def _take(self) -> FileLock | None:
        lock = FileLock(self._folder / "worker.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock

    def _stored(self) -> JobStatus:
        return read_sealed(JobStatus, self._status, "Delete it: no result depends on it.")

    def _beat(self, ended: threading.Event) -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(OSError):
                self._heartbeat.touch()


def _ending(error: BaseException) -> tuple[State, str]:
    match error:
        case Cancelled():
            return "cancelled", str(error)
        case Paused():
            return "paused", str(error)
        case KeyboardInterrupt():
            return "interrupted", f"It was stopped from the keyboard. {_RESUME}"
        case SociumError():
            return "failed", str(error)
        case OSError():
            return "failed", explained(error)
        case _:
            return "failed", f"{type(error).__name__}: {error}"
