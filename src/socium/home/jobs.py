"""Long work that any process can watch, cancel, or find to have died.

A job is alive exactly while its worker holds a file lock, which the operating system releases
when the worker dies. So no process id is stored or trusted.
"""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from socium.errors import Paused, SociumError
from socium.home.disk import write_atomic
from socium.schema import Record

State = Literal["not started", "running", "done", "paused", "cancelled", "interrupted", "failed"]
START_SECONDS = 20


class JobStatus(Record):
    state: State = "not started"
    message: str = ""
    updated_at: datetime | None = None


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

    def status(self) -> JobStatus:
        if not self._status.exists():
            return JobStatus()
        with self._gate():
            status = JobStatus.model_validate_json(self._status.read_bytes())
            if status.state != "running" or (lock := self._take()) is None:
                return status
            lock.release()
        message = "Its process ended early. Run it again to resume."
        return JobStatus(state="interrupted", message=message, updated_at=status.updated_at)

    def cancel(self) -> None:
        self._cancel.touch()

    def check_cancelled(self) -> None:
        if self._cancel.exists():
            raise Cancelled("The run was cancelled. Run it again to resume.")

    @contextmanager
    def working(self) -> Iterator[None]:
        """Be the job's one worker for the length of the block, and record how it ends."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._gate():
            if (lock := self._take()) is None:
                raise AlreadyRunning("This version is already running.")
            self._cancel.unlink(missing_ok=True)
            self._record("running")
        try:
            yield
        except BaseException as error:
            self._record(*_ending(error))
            raise
        else:
            self._record("done")
        finally:
            lock.release()

    def detach(self, module: str, arguments: Sequence[str]) -> None:
        """Start a worker that outlives this process, and wait until it has taken the job."""
        before = self.status()
        if before.state == "running":
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
        threading.Thread(target=worker.wait, daemon=True).start()  # Leaves no zombie.
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            ended = worker.poll() is not None
            if self.status() != before:
                return
            if ended:
                raise SociumError(f"The worker could not start. Its output is in {self._log}.")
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

    def _record(self, state: State, message: str = "") -> None:
        status = JobStatus(state=state, message=message, updated_at=datetime.now(UTC))
        write_atomic(self._status, status.model_dump_json().encode())


def _ending(error: BaseException) -> tuple[State, str]:
    match error:
        case Cancelled():
            return "cancelled", str(error)
        case Paused():
            return "paused", str(error)
        case KeyboardInterrupt():
            return "interrupted", "It was stopped from the keyboard. Run it again to resume."
        case SociumError():
            return "failed", str(error)
        case _:
            return "failed", f"{type(error).__name__}: {error}"
