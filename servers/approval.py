"""The study server's tools for getting a person's approval, and for running what has one."""

import shlex
import sys
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import Field

from socium.home.allowances import Cap
from socium.home.folder import Home
from socium.schema import Record
from socium.servers.base import Server
from socium.servers.forms import Forms, Verdict, has_forms
from socium.study_state import auto, checkpoints, decisions, runs
from socium.study_state.decisions import Checkpoint, Decision
from socium.study_state.pages import Estimate, Timing, Topic
from socium.study_state.runs import RunStatus

MOST_WAIT_SECONDS = 25  # Some clients give up on a call soon after.

Form = Literal["not asked", "unsupported", "open", "dismissed"]
_SHOW: dict[Form, str] = {
    "not asked": "Call request_approval, or show the person the checkpoint.",
    "unsupported": "This client has no forms, so show the person the checkpoint.",
    "open": "The form has no answer yet. If the person sees it, call this again to go on waiting. "
    "If not, show them the checkpoint.",
    "dismissed": "The form was declined or never came back. Show the person the checkpoint, and "
    "ask what they want before you call this again.",
}


class Approval(Record):
    ref: str
    status: decisions.Status = Field(description="Of the whole. Only then can it run.")
    comment: str
    checkpoints: dict[Topic, Decision]
    checkpoint: str | None = Field(description="What the person must see, while it is pending.")
    estimate: Estimate | None
    timing: Timing | None
    cap: Cap = Field(description="What approving grants.")
    warnings: list[str]
    next_step: str


@dataclass(frozen=True)
class _Asking:
    home: Home
    shown: Checkpoint
    only: list[Topic]
    note: str = ""

    @property
    def message(self) -> str:
        return f"{self.shown.in_words(self.only)}\n\nOr decide in a terminal: {self.command}"

    @property
    def command(self) -> str:
        review = self.shown.review
        flags = ["--pilot"] * review.pilot + [f"--only={topic}" for topic in self.only]
        words = ["approve", review.ref, *flags, "--home", str(self.home.path)]
        return shlex.join([sys.executable, "-m", "socium", *words])

    def record(self, said: Verdict) -> None:
        decisions.decide(
            self.home, self.shown, said.approve, "elicitation", said.comment, self.only
        )


def register(server: Server, home: Home) -> None:
    forms = Forms()

    def requested(study: str, pilot: bool = False, only: list[Topic] | None = None) -> _Asking:
        found, note = auto.settle(home, checkpoints.request(home, study, pilot))
        return _Asking(home, found, [] if found.review.is_code else only or [], note)

    async def ask(
        asking: Annotated[_Asking, Resolve(requested)],
        context: Context[Any, Any],
        wait_seconds: float = MOST_WAIT_SECONDS,
    ) -> Elicit[Verdict] | None:
        if not asking.shown.open(asking.only):
            return None
        seconds = min(wait_seconds, MOST_WAIT_SECONDS)
        return await forms.ask(context, asking.message, asking.record, seconds)

    @server.offer("writes")
    def review_study(study: str, pilot: bool = False) -> Approval:
        """Give a version's checkpoints: design, population, data, behavior, and dispatch (cost).

        It asks nobody, but leaves the version waiting for `socium approve` in a terminal.
        """
        return _approval(_Asking(home, checkpoints.request(home, study, pilot), []), "not asked")

    @server.offer("writes")
    def request_approval(
        study: str,
        asking: Annotated[_Asking, Resolve(requested)],
        answer: Annotated[ElicitationResult[Verdict], Resolve(ask)],
        context: Context[Any, Any],
        pilot: bool = False,
        only: list[Topic] | None = None,
        wait_seconds: float = MOST_WAIT_SECONDS,
    ) -> Approval:
        """Show the person a version's open checkpoints in one form, and ask them to approve.

        Only they can. If no form appears or this call times out, call it again: the result says
        how they approve instead. `only` asks about some checkpoints, such as ["population"]. An
        edit reopens those that it touches, and dispatch. `study` can also be a series, or a .py
        file whose code a study needs. With `pilot`, dispatch covers only 40 requests; after
        start_run with `pilot`, the version's own shows real replies and a narrower cost and time.
        """
        forms.answered(asking.message)
        # A client that was never asked also arrives here as accepted, but without data.
        if isinstance(answer, AcceptedElicitation) and isinstance(said := answer.data, Verdict):
            asking.record(said)
        form: Form = "open" if forms.is_open(asking.message) else "dismissed"
        return _approval(asking, form if has_forms(context) else "unsupported")

    @server.offer("calls a model")
    def start_run(study: str, pilot: bool = False) -> RunStatus:
        """Start or resume an approved version or pilot in the background. Then poll run_status."""
        return runs.start(home, study, pilot)

    @server.offer("reads")
    def run_status(study: str, wait_seconds: float = 0, pilot: bool = False) -> RunStatus:
        """Give a version's approval, progress and heartbeat, and what each step has spent.

        With `wait_seconds`, wait up to that long (at most 25) for a run to end. Once it is "done",
        call get_results. After any other end, read `message`. start_run resumes; but if approval
        is "pending" again, the cap was reached and the person must approve more.
        """
        return runs.wait(home, study, min(wait_seconds, MOST_WAIT_SECONDS), pilot)

    @server.offer("writes")
    def cancel_run(study: str) -> RunStatus:
        """Stop a run or pilot once the requests in flight are answered. start_run resumes it."""
        return runs.cancel(home, study)


def _approval(asking: _Asking, form: Form) -> Approval:
    home, review = asking.home, asking.shown.review
    now = decisions.latest(home, review.key) or asking.shown
    asked_again = form == "open" and now.status == "rejected"
    waiting = asked_again or (
        now.status == "pending" and any(t in now.open() for t in asking.only or now.open())
    )
    status = "pending" if waiting else now.status
    if waiting:
        next_step = (
            f"{_SHOW[form]} They can also decide by running this themselves in a terminal: "
            + asking.command
        )
    elif status == "rejected":
        next_step = "Change what the comment asks for, then request approval again."
        next_step = next_step if now.comment else "Ask the person what should change."
    elif review.is_code and checkpoints.is_file(review.ref):
        next_step = "The code is approved. Repeat the call that needed it."
    elif review.is_code or status == "pending":
        status, next_step = "pending", "That is approved. Call request_approval for the rest."
    else:
        pilot = ", with pilot" * review.pilot
        next_step = runs.waits_for(home, review.ref) or f"Call start_run for {review.ref}{pilot}."
    by_auto = ["Auto mode approved this. Tell the person."] * (now.route == "auto")
    return Approval(
        ref=review.ref,
        status=status,
        comment=now.comment,
        checkpoints=now.pages,
        checkpoint=asking.shown.in_words(asking.only) if waiting else None,
        estimate=review.estimate,
        timing=review.timing,
        cap=review.cap,
        warnings=[*filter(None, [asking.note]), *by_auto, *now.objections, *review.warnings],
        next_step=next_step,
    )
