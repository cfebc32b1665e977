"""Running an approved version, here or as a detached job, and saying how it stands."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from socium.errors import SociumError
from socium.home.allowances import Allowance, AllowanceSpent
from socium.home.folder import Home
from socium.home.jobs import Job, State
from socium.llm.answers import AnswerStore
from socium.llm.dispatch import Dispatcher
from socium.llm.models import connect, locate
from socium.llm.requests import Backend
from socium.schema import Record
from socium.stats.intervals import replicate_mean
from socium.study_state import checkpoints
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version


class RunStatus(Record):
    ref: str
    state: State
    message: str
    approval: checkpoints.Status | None
    """None until approval is first requested."""
    comment: str
    steps_done: int
    steps_total: int = Field(description="Over all replicates; a branch counts from its fork.")
    calls: int
    calls_expected: int | None
    calls_allowed: int
    calls_by_step: dict[int, int]


@dataclass(frozen=True)
class Listener:
    on_step: Callable[[], None] = lambda: None
    on_answers: Callable[[int], None] = lambda count: None


def status(home: Home, ref: str) -> RunStatus:
    node, version = Tree(home).open(ref)
    job = _job(version).status()
    checkpoint, allowance = checkpoints.latest(home, node.key), Allowance(home, node.key)
    (done, total), spent = version.progress(), allowance.spent_by_step()
    return RunStatus(
        ref=node.ref,
        state="done" if done == total else job.state,
        message="" if done == total else job.message,
        approval=checkpoint.status if checkpoint else None,
        comment=checkpoint.comment if checkpoint else "",
        steps_done=done,
        steps_total=total,
        calls=sum(spent.values()),
        calls_expected=checkpoint.review.calls if checkpoint else None,
        calls_allowed=allowance.granted(),
        calls_by_step=spent,
    )


def wait(home: Home, ref: str, seconds: float) -> RunStatus:
    """The status once the run has stopped, or after `seconds`, whichever comes first."""
    deadline, found = time.monotonic() + seconds, status(home, ref)
    while found.state == "running" and time.monotonic() < deadline:
        time.sleep(0.25)
        found = status(home, found.ref)
    return found


def last_metrics(home: Home, ref: str) -> dict[str, float | None]:
    """Each measure at a finished version's last step, averaged over replicates."""
    _, version = Tree(home).open(ref)
    last, replicates = version.spec.run.steps - 1, range(version.spec.run.replicates)
    found = [version.panel.record(replicate, last).metrics for replicate in replicates]
    return {
        name: replicate_mean(np.array([m[name] for m in found], float)).value for name in found[0]
    }


def run(home: Home, ref: str, listener: Listener | None = None) -> RunStatus:
    """Run or resume a version in this process, to its end."""
    node, version = Tree(home).open(ref)
    if not version.finished():
        _check_cleared(node, version)
        job = _job(version)
        with job.working():
            try:
                _complete(version, job, listener or Listener())
            except AllowanceSpent:
                checkpoints.reopen(home, node.key)
                raise
    return status(home, node.ref)


def start(home: Home, ref: str) -> RunStatus:
    """Run or resume a version in a process that outlives this one. Starting twice starts one."""
    node, version = Tree(home).open(ref)
    if not version.finished():
        _check_cleared(node, version)
        _job(version).detach("socium.study_state.worker", [str(home.path), node.ref])
    return status(home, node.ref)


def cancel(home: Home, ref: str) -> RunStatus:
    """Ask a run to stop after the step or batch in hand."""
    node, version = Tree(home).open(ref)
    if (state := status(home, node.ref).state) != "running":
        raise SociumError(f"{node.ref} is not running (it is {state}), so nothing was cancelled.")
    _job(version).cancel()
    return status(home, node.ref)


def waits_for(home: Home, ref: str) -> str | None:
    """For a branch whose parent has not finished, what to do first."""
    node, version = Tree(home).open(ref)
    if version.branched_from is None or version.branched_from.finished():
        return None
    return (
        f"{node.ref} branches from {node.parent_ref}, which has not run to its end. "
        f"Approve and run {node.parent_ref} first."
    )


def _check_cleared(node: Node, version: Version) -> None:
    checkpoint = checkpoints.latest(version.home, node.key)
    if not checkpoint or checkpoint.status != "approved":
        said = (
            f" It was rejected: {checkpoint.comment}" if checkpoint and checkpoint.comment else ""
        )
        raise SociumError(
            f"{node.ref} is not approved, so it cannot run. A person must approve this exact "
            f"version, when asked in their MCP client or with `socium approve {node.ref}`.{said}"
        )
    if waiting := waits_for(version.home, node.ref):
        raise SociumError(waiting)


def _complete(version: Version, job: Job, listener: Listener) -> None:
    home = version.home

    def backend() -> Backend:
        assert version.manifest.model
        return connect(locate(home, version.manifest.model))

    def on_answers(count: int) -> None:
        listener.on_answers(count)
        job.check_cancelled()

    def on_step() -> None:
        listener.on_step()
        job.check_cancelled()

    records = AnswerStore(home.run_folder(version.trunk.key) / "answers.db")
    cache = AnswerStore(home.path / "cache" / "answers.db")
    allowance = Allowance(home, version.key)
    with closing(Dispatcher(backend, records, cache, allowance, on_answers)) as dispatcher:
        version.run.complete(version.spec.behavior_spec().build(dispatcher), on_step)


def _job(version: Version) -> Job:
    return Job(version.home.run_folder(version.key))
