"""Approving, running and watching."""

import time
from typing import Annotated

import typer
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)
from typer import Argument, Option

from socium.cli.approving import Pilot, Yes, approved, only_one
from socium.cli.command import Block, Output, StudyArgument, command, err, notes, show, table
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.home.jobs import AlreadyRunning
from socium.reports import series_wording
from socium.runner import running
from socium.study_state import auto, checkpoints, decisions, runs
from socium.study_state.erasures import unfinished
from socium.study_state.listening import Listener
from socium.study_state.model_review import money
from socium.study_state.runs import RunStatus
from socium.study_state.series import Series, named
from socium.workflows import history
from socium.workflows.results import reply_warnings
from socium.workflows.series_results import series_results

app = typer.Typer()

AnyStudy = Annotated[str | None, Argument(help="A study, or NAME@VERSION, if there are several.")]
LOG_SECONDS = 15


@command(app, "run")
def _run(
    home: Home,
    study: StudyArgument,
    yes: Yes = False,
    pilot: Pilot = False,
    detach: Annotated[bool, Option("--detach", help="Return once it has begun.")] = False,
    cluster: Annotated[
        str | None, Option(help="A Dask scheduler's address or file. Its workers do the computing.")
    ] = None,
) -> Output:
    """Show a version's checkpoints, ask, and run it to its end. Resumes if it was interrupted."""
    if cluster is not None and (pilot or not cluster):
        raise SociumError("--cluster takes a scheduler's address, and no pilot needs one.")
    if detach and (before := runs.status(home, study, pilot)).state != "done":
        _clear(home, before.ref, pilot, yes)
        status = runs.start(home, before.ref, pilot, cluster)
        return Output(status, [f"{status.ref} is {status.state}. See: socium status {status.ref}"])
    status = approve_and_run(home, study, yes, pilot, cluster)
    if series := named(home, status.ref):
        return series_output(home, series)
    if pilot:
        cost = checkpoints.request(home, status.ref).review.in_words(["dispatch"])
        return Output(status, [cost, f"To go on: socium run {status.ref}"])
    metrics = runs.last_metrics(home, status.ref)
    rows = [(name, None if value is None else f"{value:.4f}") for name, value in metrics.items()]
    after = f"{status.ref} is done. For intervals and charts: socium report {status.ref}"
    return Output(
        status,
        [
            table(["Measure", "Last step, mean of replicates"], rows),
            *notes(reply_warnings(home, status.ref)),
            after,
        ],
    )


@command(app, "status")
def _status(home: Home, study: AnyStudy = None, pilot: Pilot = False) -> Output:
    """Show how a version stands, or all studies."""
    statuses = [runs.status(home, study, pilot)] if study else history.overview(home)
    rows = [
        (
            s.ref + " (pilot)" * s.pilot,
            _approval(s),
            s.state,
            f"{s.steps_done}/{s.steps_total}",
            f"{s.usage.calls + s.pilot_usage.calls:,}",
        )
        for s in statuses
    ]
    shown = table(["Version", "Approval", "Run", "Own steps, all replicates", "Model calls"], rows)
    messages = [f"{s.ref}: {s.message}" for s in statuses if s.message]
    messages += [f"Your comment on {s.ref}: {s.comment}" for s in statuses if s.comment]
    messages += [
        f"{s.ref} had a heartbeat {time.time() - s.heartbeat_at.timestamp():,.0f} s ago."
        for s in statuses
        if s.heartbeat_at and s.state == "running"
    ]
    waiting = (c.review for c in decisions.pending(home) if c.review.is_code and not study)
    messages += [f"Code waits for approval: socium approve {review.ref}" for review in waiting]
    messages += [mode.in_words()] if (mode := auto.current(home)) else []
    messages += [begun.in_words()] if (begun := unfinished(home)) else []
    empty = "There is no study yet. Try: socium study new town --example schelling"
    if study:
        return Output(statuses[0], [shown, *_usage(statuses[0]), *messages])
    return Output({"runs": statuses}, [shown if rows else empty, *messages])


@command(app, "cancel")
def _cancel(home: Home, study: AnyStudy = None) -> Output:
    """Stop a run once the requests in flight are answered. It can be resumed."""
    if not study:
        study = only_one([s.ref for s in history.overview(home) if s.state == "running"], "running")
    status = runs.cancel(home, study)
    return Output(status, [f"Asked {status.ref} to stop. Resume with: socium run {status.ref}"])


def approve_and_run(
    home: Home, study: str, yes: bool, pilot: bool = False, cluster: str | None = None
) -> RunStatus:
    before = runs.status(home, study, pilot)
    if before.state == "done":
        show(
            err,
            f"{'The pilot of ' * pilot}{before.ref} has already run, so no model call is needed.",
        )
        return before
    _clear(home, before.ref, pilot, yes)
    try:
        return _run_with_bars(home, runs.status(home, before.ref, pilot), cluster)
    except AlreadyRunning:
        show(err, f"{before.ref} is running in another process. Waiting for it.")
        while (status := runs.wait(home, before.ref, LOG_SECONDS, pilot)).state == "running":
            show(err, f"{status.steps_done} of {status.steps_total} steps")
        if status.state != "done":
            raise SociumError(f"{status.ref} is {status.state}. {status.message}") from None
        return status


def _clear(home: Home, ref: str, pilot: bool, yes: bool) -> None:
    if waiting := runs.waits_for(home, ref):
        raise SociumError(waiting)
    approved(home, ref, pilot, yes)


def _run_with_bars(home: Home, before: RunStatus, cluster: str | None) -> RunStatus:
    label = TextColumn("{task.description}", markup=False)
    with Progress(
        label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=err
    ) as bars:
        steps = bars.add_task(
            f"{before.ref} steps",
            total=before.steps_total,
            completed=before.steps_done,
            visible=not before.pilot,
        )
        expected = before.requests_expected or 0
        answers = bars.add_task(
            "Model answers",
            total=expected,
            completed=min(before.usage.calls + before.usage.cache_hits, expected),
            visible=expected > 0,
        )
        logged = time.monotonic()

        def advance(task: TaskID, count: int) -> None:
            nonlocal logged
            shown = bars.tasks[task]
            bars.advance(task, min(count, (shown.total or 0) - shown.completed))
            # A log file cannot redraw a bar, so it gets a fresh one now and then.
            if not err.is_terminal and time.monotonic() - logged > LOG_SECONDS:
                logged = time.monotonic()
                err.print(bars.get_renderable())

        listener = Listener(lambda: advance(steps, 1), lambda count: advance(answers, count))
        status = running.run(home, before.ref, listener, before.pilot, cluster)
    show(err, f"Model calls made: {status.usage.calls - before.usage.calls:,}.")
    return status


def series_output(home: Home, series: Series) -> Output:
    results, blocks = series_results(home, series), list[Block]()
    for listing in series_wording.listings(results):
        blocks += [listing.title, table(listing.headings, listing.rows), ""]
    blocks += [*series_wording.findings(results), results.interval, *notes(results.warnings)]
    return Output(results, [*blocks, f"For charts: socium report {series.ref}"])


def _approval(status: RunStatus) -> str:
    if status.approval == "pending" and "approved" in status.checkpoints.values():
        return f"pending: {listed(t for t, own in status.checkpoints.items() if own != 'approved')}"
    return status.approval or "not asked"


def _usage(status: RunStatus) -> list[Block]:
    total = status.usage + status.pilot_usage
    piloted = [("Pilot", status.pilot_usage)] * bool(status.pilot_usage.calls)
    rows = [
        (
            step,
            *map("{:,}".format, (u.calls, u.cache_hits, u.tokens_in, u.tokens_out)),
            money(u.cost) if total.cost else "",
            f"{u.seconds:,.1f}",
        )
        for step, u in [*piloted, *status.usage_by_step.items(), ("All", total)]
    ]
    headings = ["Step", "Calls", "Cache hits", "Tokens in", "Tokens out", "Cost", "Seconds"]
    return ["", table(headings, rows)] if len(rows) > 1 else []
