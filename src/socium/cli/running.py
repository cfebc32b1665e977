"""Approving, running and watching."""

import sys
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

from socium.cli.command import Block, Output, StudyArgument, command, err, notes, show, table
from socium.errors import SociumError, listed
from socium.home.folder import Home
from socium.home.jobs import AlreadyRunning
from socium.reports import series_wording
from socium.study_state import checkpoints, runs
from socium.study_state.checkpoints import Checkpoint
from socium.study_state.model_review import money
from socium.study_state.runs import RunStatus
from socium.study_state.series import Series, named
from socium.workflows import history
from socium.workflows.results import reply_warnings
from socium.workflows.series_results import series_results

app = typer.Typer()

Yes = Annotated[bool, Option("--yes", help="Approve without being asked.")]
AnyStudy = Annotated[str | None, Argument(help="A study, or NAME@VERSION, if there are several.")]
Pilot = Annotated[
    bool, Option("--pilot", help="Only its pilot: a few requests, to see their cost.")
]
LOG_SECONDS = 15


@command(app, "run")
def _run(home: Home, study: StudyArgument, yes: Yes = False, pilot: Pilot = False) -> Output:
    """Show a version's checkpoint, ask, and run it to its end. Resumes if it was interrupted."""
    status = approve_and_run(home, study, yes, pilot)
    if series := named(home, status.ref):
        return series_output(home, series)
    if pilot:
        cost = checkpoints.request(home, status.ref).review.parts[-1].lines
        return Output(status, [*cost, f"To go on: socium run {status.ref}"])
    metrics = runs.last_metrics(home, status.ref)
    rows = [(name, None if value is None else f"{value:.4f}") for name, value in metrics.items()]
    after = f"{status.ref} is done. For intervals and charts: socium report {status.ref}"
    return Output(
        status,
        [table(["Measure", "Last step"], rows), *notes(reply_warnings(home, status.ref)), after],
    )


@command(app, "approve")
def _approve(home: Home, study: AnyStudy = None, yes: Yes = False, pilot: Pilot = False) -> Output:
    """Show a version's checkpoint and approve it."""
    checkpoint = checkpoints.request(home, *_chosen(home, study, pilot))
    if checkpoint.status != "approved":
        show(err, checkpoint.review.in_words(), "")
        if route(yes) == "terminal":
            _confirm(checkpoint)
        checkpoint = checkpoints.decide(home, checkpoint, True, route(yes))
    return Output(checkpoint, [f"Approved {checkpoint.review.subject}."])


@command(app, "reject")
def _reject(
    home: Home,
    study: AnyStudy = None,
    comment: Annotated[str, Option(help="What should change; the assistant sees this.")] = "",
    pilot: Pilot = False,
) -> Output:
    """Refuse a version, or withdraw its approval and stop its run."""
    study, pilot = _chosen(home, study, pilot)
    checkpoint = checkpoints.reject(home, study, route(False), comment, pilot)
    return Output(checkpoint, [f"Rejected {checkpoint.review.subject}."])


@command(app, "status")
def _status(home: Home, study: AnyStudy = None, pilot: Pilot = False) -> Output:
    """Show how a version stands, or all studies."""
    statuses = [runs.status(home, study, pilot)] if study else history.overview(home)
    rows = [
        (
            s.ref + " (pilot)" * s.pilot,
            s.approval or "not asked",
            s.state,
            f"{s.steps_done}/{s.steps_total}",
            f"{s.usage.calls + s.pilot_usage.calls:,}",
        )
        for s in statuses
    ]
    shown = table(["Version", "Approval", "Run", "Steps", "Model calls"], rows)
    messages = [f"{s.ref}: {text}" for s in statuses for text in (s.message, s.comment) if text]
    empty = "There is no study yet. Try: socium study new town --example schelling"
    if study:
        return Output(statuses[0], [shown, *_usage(statuses[0]), *messages])
    return Output({"runs": statuses}, [shown if rows else empty, *messages])


@command(app, "cancel")
def _cancel(home: Home, study: AnyStudy = None) -> Output:
    """Stop a run once the requests in flight are answered. It can be resumed."""
    if not study:
        study = _only([s.ref for s in history.overview(home) if s.state == "running"], "running")
    status = runs.cancel(home, study)
    return Output(status, [f"Asked {status.ref} to stop. Resume with: socium run {status.ref}"])


def approve_and_run(home: Home, study: str, yes: bool, pilot: bool = False) -> RunStatus:
    before = runs.status(home, study, pilot)
    if before.state == "done":
        show(
            err,
            f"{'The pilot of ' * pilot}{before.ref} has already run, so no model call is needed.",
        )
        return before
    if waiting := runs.waits_for(home, before.ref):
        raise SociumError(waiting)
    checkpoint = checkpoints.request(home, before.ref, pilot)
    if checkpoint.status != "approved":
        show(err, "", checkpoint.review.in_words(), "")
        if not yes:
            _confirm(checkpoint)
        checkpoints.decide(home, checkpoint, True, route(yes))
    try:
        return _run_with_bars(home, runs.status(home, before.ref, pilot))
    except AlreadyRunning:
        show(err, f"{before.ref} is running in another process. Waiting for it.")
        while (status := runs.wait(home, before.ref, LOG_SECONDS, pilot)).state == "running":
            show(err, f"{status.steps_done} of {status.steps_total} steps")
        if status.state != "done":
            raise SociumError(f"{status.ref} is {status.state}. {status.message}") from None
        return status


def _run_with_bars(home: Home, before: RunStatus) -> RunStatus:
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

        listener = runs.Listener(lambda: advance(steps, 1), lambda count: advance(answers, count))
        status = runs.run(home, before.ref, listener, before.pilot)
    show(err, f"Model calls made: {status.usage.calls - before.usage.calls:,}.")
    return status


def series_output(home: Home, series: Series) -> Output:
    results, blocks = series_results(home, series), list[Block]()
    for listing in series_wording.listings(results):
        blocks += [listing.title, table(listing.headings, listing.rows), ""]
    blocks += [*series_wording.findings(results), results.interval, *notes(results.warnings)]
    return Output(results, [*blocks, f"For charts: socium report {series.ref}"])


def confirm(subject: str, otherwise: str) -> None:
    if not sys.stdin.isatty():
        raise SociumError(
            f"There is no terminal to ask in, so {subject} is not approved. Pass --yes to approve "
            f"what is shown above{otherwise}."
        )
    if not typer.confirm(f"Approve {subject}?", err=True):
        raise SociumError(f"Nothing ran, because {subject} was not approved.")


def _confirm(checkpoint: Checkpoint) -> None:
    review = checkpoint.review
    confirm(review.subject, f", or run `socium approve {review.ref}{' --pilot' * review.pilot}`")


def route(yes: bool) -> checkpoints.Route:
    return "--yes" if yes else "terminal" if sys.stdin.isatty() else "command"


def _chosen(home: Home, study: str | None, pilot: bool) -> tuple[str, bool]:
    if study:
        return study, pilot
    reviews = (checkpoint.review for checkpoint in checkpoints.pending(home))
    waiting = {r.subject: (r.ref, r.pilot) for r in reviews if r.pilot or not pilot}
    return waiting[_only(list(waiting), "waiting for approval")]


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


def _only(refs: list[str], doing: str) -> str:
    if not refs:
        raise SociumError(f"Nothing is {doing}. Name a study, or see `socium status`.")
    if len(refs) > 1:
        raise SociumError(f"Several versions are {doing}: {listed(refs)}. Name one.")
    return refs[0]
