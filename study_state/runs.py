"""Running an approved version or its pilot, here or as a detached job, and saying how it stands."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from socium.analysis.withholding import stored_metrics
from socium.errors import SociumError, require
from socium.home.allowances import Allowance, AllowanceSpent, Cap, Usage
from socium.home.folder import Home
from socium.home.jobs import Job, JobStatus, State
from socium.llm.answers import Cache
from socium.llm.dispatch import Dispatcher
from socium.llm.models import locate
from socium.schema import Record
from socium.stats.intervals import replicate_mean
from socium.study_state import checkpoints, decisions, marks, pilots, restrictions, timing
from socium.study_state.deciders import behavior_of
from socium.study_state.listening import Listener
from socium.study_state.pages import Topic
from socium.study_state.series import Series, named
from socium.study_state.sights.keeping import keeping
from socium.study_state.tree import Node, Tree
from socium.study_state.versions import Version

if TYPE_CHECKING:
    from socium.study_state.cluster.coordinator import Begin

STEPS_SHOWN = 24


class RunStatus(Record):
    ref: str
    pilot: bool
    state: State
    message: str
    approval: decisions.Status | None
    """None until approval is first requested."""
    checkpoints: dict[Topic, decisions.Status]
    comment: str
    heartbeat_at: datetime | None = Field(description="When its process was last awake.")
    steps_done: int
    steps_total: int = Field(description="Over all replicates; a branch counts from its fork.")
    requests_expected: int | None
    usage: Usage = Field(description="Requests in flight count at the most that they can take.")
    usage_by_step: dict[int, Usage] = Field(description=f"The last {STEPS_SHOWN} steps that asked.")
    pilot_usage: Usage = Field(description="What the version's pilot spent, on top of `usage`.")
    allowance_left: Cap


def status(home: Home, ref: str, pilot: bool = False) -> RunStatus:
    if series := named(home, ref, pilot):
        return _series_status(home, series)
    node, version = Tree(home).open(ref)
    key = pilots.account(node.key, pilot)
    job, checkpoint = _job(home, node.ref, pilot).status(), decisions.latest(home, key)
    with closing(Allowance(home, key)) as allowance:
        spent, left = allowance.by_step(), allowance.left()
    with closing(Allowance(home, pilots.account(node.key, pilot=True))) as allowance:
        piloted = Usage() if pilot else allowance.spent()
    done, total = (int(_is_done(version, pilot)), 1) if pilot else version.progress()
    erased = {"message": version.erasure.in_words()} if version.erasure else {}
    return RunStatus(
        ref=node.ref,
        pilot=pilot,
        **_standing(_shown(job, version), checkpoint, done == total) | erased,
        steps_done=done,
        steps_total=total,
        usage=sum(spent.values(), Usage()),
        usage_by_step=dict(list(spent.items())[-STEPS_SHOWN:]),
        pilot_usage=piloted,
        allowance_left=left,
    )


def wait(home: Home, ref: str, seconds: float, pilot: bool = False) -> RunStatus:
    """The status once the run has stopped, or after `seconds`, whichever comes first."""
    deadline, found = time.monotonic() + seconds, status(home, ref, pilot)
    while found.state == "running" and time.monotonic() < deadline:
        time.sleep(0.25)
        found = status(home, found.ref, pilot)
    return found


def last_metrics(home: Home, ref: str) -> dict[str, float | None]:
    """Each measure at a finished version's last step, averaged over replicates."""
    _, version = Tree(home).open(ref)
    restrictions.check_shown(version)
    last, replicates = version.spec.run.steps - 1, range(version.spec.run.replicates)
    found = [stored_metrics(version.run, replicate, last) for replicate in replicates]
    return {
        name: replicate_mean(np.array([m[name] for m in found], float)).value for name in found[0]
    }


def run(
    home: Home,
    ref: str,
    listener: Listener | None = None,
    pilot: bool = False,
    cluster: str | None = None,
) -> RunStatus:
    """Run or resume a version or a series to its end, in this process or on a cluster's workers."""
    listener = listener or Listener()
    if series := named(home, ref, pilot):
        return _run_series(home, series, listener, cluster)
    node, version = Tree(home).open(ref)
    if not _is_done(version, pilot):
        if cluster and not pilot:
            _spread(cluster, [(node, version)], partial(_working, listener=listener))
        else:
            with _working(node, version, listener, pilot) as (dispatcher, minding):
                if pilot:
                    pilots.fly(version, dispatcher)
                else:
                    _complete(version, dispatcher, minding)
    return status(home, node.ref, pilot)


def start(home: Home, ref: str, pilot: bool = False, cluster: str | None = None) -> RunStatus:
    """Run or resume in a process that outlives this one. Starting twice starts one."""
    if (before := status(home, ref, pilot)).state not in ("done", "running"):
        if series := named(home, ref):
            _check_approved(checkpoints.standing_of_series(home, series), series.ref, pilot)
        else:
            _check_cleared(*Tree(home).open(before.ref), pilot)
        arguments = [str(home.path), before.ref, "pilot" * pilot, cluster or ""]
        _job(home, before.ref, pilot).detach("socium.runner.worker", arguments)
    return status(home, before.ref, pilot)


def cancel(home: Home, ref: str) -> RunStatus:
    """Ask a run, or else its pilot, to stop once the requests in flight are answered."""
    now = status(home, ref)
    for pilot in (False,) if named(home, ref) else (False, True):
        if status(home, now.ref, pilot).state == "running":
            _job(home, now.ref, pilot).cancel()
            found, said = status(home, now.ref, pilot), "It was asked to stop, and soon will."
            return found.model_copy(update={"message": said}) if found.state == "running" else found
    raise SociumError(f"{now.ref} is not running (it is {now.state}), so nothing was cancelled.")


def waits_for(home: Home, ref: str) -> str | None:
    """For a branch whose parent has not finished, what to do first."""
    if named(home, ref):
        return None
    node, version = Tree(home).open(ref)
    if version.branched_from is None or version.branched_from.finished():
        return None
    return (
        f"{node.ref} branches from {node.parent_ref}, which has not run to its end. "
        f"Approve and run {node.parent_ref} first."
    )


def _standing(
    job: JobStatus, checkpoint: decisions.Checkpoint | None, done: bool
) -> dict[str, Any]:
    """The stored steps say whether it is done, whatever its job last wrote."""
    if done:
        job = JobStatus(state="done")
    elif job.state == "done":
        message = "It finished, but steps are missing. `socium verify` names them."
        job = JobStatus(state="interrupted", message=message)
    estimate, pages = (
        checkpoint and checkpoint.review.estimate,
        checkpoint.pages if checkpoint else {},
    )
    comments = (page.comment for page in reversed(pages.values()) if page.status == "rejected")
    return {
        **job.model_dump(exclude={"updated_at"}),
        "approval": checkpoint and checkpoint.status,
        "checkpoints": {topic: page.status for topic, page in pages.items()},
        "comment": (checkpoint and checkpoint.comment) or next(comments, ""),
        "requests_expected": estimate and estimate.requests,
    }


def _shown(job: JobStatus, version: Version) -> JobStatus:
    """The run may have stopped before its pool was restricted."""
    return job.model_copy(update={"message": restrictions.shown_failure(version, job.message)})


def _is_done(version: Version, pilot: bool) -> bool:
    return pilots.trial(version) is not None if pilot else version.finished()


def _check_cleared(node: Node, version: Version, pilot: bool) -> None:
    version.check_whole()
    _check_approved(checkpoints.standing(version, pilot), node.ref, pilot)
    if waiting := waits_for(version.home, node.ref):
        raise SociumError(waiting)


def _check_approved(checkpoint: decisions.Checkpoint | None, ref: str, pilot: bool) -> None:
    if not checkpoint or checkpoint.status != "approved":
        said = (
            f" It was rejected: {checkpoint.comment}" if checkpoint and checkpoint.comment else ""
        )
        prices = " at today's prices" * bool(checkpoint and checkpoint.review.cap.cost)
        raise SociumError(
            f"{'The pilot of ' * pilot}{ref} is not approved, so it cannot run. A person must "
            f"approve this exact version{prices}, when asked in their MCP client or with "
            f"`socium approve {ref}{' --pilot' * pilot}`.{said}"
        )


def _series_status(home: Home, series: Series) -> RunStatus:
    own = [status(home, node.ref) for node, _ in series.members(home)]
    job, checkpoint = _job(home, series.ref).status(), decisions.latest(home, series.key)
    if job.message:
        job = _shown(job, max((v for _, v in series.members(home)), key=lambda v: v.min_cell))
    return RunStatus(
        ref=series.ref,
        pilot=False,
        **_standing(job, checkpoint, all(s.state == "done" for s in own)),
        steps_done=sum(s.steps_done for s in own),
        steps_total=sum(s.steps_total for s in own),
        usage=sum((s.usage for s in own), Usage()),
        usage_by_step={},
        pilot_usage=sum((s.pilot_usage for s in own), Usage()),
        allowance_left=Cap.total(s.allowance_left for s in own if s.state != "done"),
    )


def _run_series(home: Home, series: Series, listener: Listener, cluster: str | None) -> RunStatus:
    if status(home, series.ref).state == "done":
        return status(home, series.ref)
    _check_approved(checkpoints.standing_of_series(home, series), series.ref, pilot=False)
    job = _job(home, series.ref)

    @contextmanager
    def working(node: Node, version: Version) -> Iterator[tuple[Dispatcher, Listener]]:
        try:
            with _working(node, version, listener.minding(job)) as held:
                yield held
        except SociumError as error:
            error.args = (f"At {node.ref}: {error}",)
            checkpoints.standing_of_series(home, series)  # It may need approving again.
            raise

    with job.working():
        members = (own for own in series.members(home) if not own[1].finished())
        if cluster:
            _spread(cluster, [*members], working)
        else:
            for node, version in members:
                with working(node, version) as (dispatcher, minding):
                    _complete(version, dispatcher, minding)
    return status(home, series.ref)


def _complete(version: Version, dispatcher: Dispatcher, listener: Listener) -> None:
    with keeping(version) as watch:
        version.run.complete(behavior_of(version, dispatcher), listener.on_step, watch)


def _spread(cluster: str, members: list[tuple[Node, Version]], begin: "Begin") -> None:
    require("distributed", "cluster")
    from socium.study_state.cluster.coordinator import run_on

    run_on(cluster, members, begin)


@contextmanager
def _working(
    node: Node, version: Version, listener: Listener, pilot: bool = False
) -> Iterator[tuple[Dispatcher, Listener]]:
    """Be the version's one job for the length of the block, which must run it to its end."""
    home, key = version.home, pilots.account(version.key, pilot)
    _check_cleared(node, version, pilot)
    with (job := _job(home, node.ref, pilot)).working():
        # A rejection that came before the job began found nothing to cancel.
        _check_cleared(node, version, pilot)
        listener = listener.minding(job)
        try:
            timing.remember(version, key)
            dispatcher = Dispatcher(
                lambda alias: locate(home, version.manifest.models[alias]),
                version.records(),
                Cache(home.path / "cache" / "answers.db"),
                Allowance(home, key),
                home.run_folder(key),
                listener.on_answers,
            )
            with closing(dispatcher):
                yield dispatcher, listener
        except AllowanceSpent:
            decisions.reopen(home, key)
            raise
        except SociumError as error:
            if version.min_cell:
                error.args = (restrictions.shown_failure(version, str(error)),)
            raise
        if not pilot:
            with home.transaction() as db:
                marks.add(db, node.key, "finished")


def _job(home: Home, ref: str, pilot: bool = False) -> Job:
    key = (named(home, ref) or Tree(home).find(ref)).key
    return Job(home.run_folder(pilots.account(key, pilot)))
