"""The study server's tools for getting a person's approval, and for running what has one."""

import shlex
import sys
from typing import Annotated, Any

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import BaseModel, Field

from socium.home.allowances import Cap
from socium.home.folder import Home
from socium.schema import Record
from socium.servers.base import Server
from socium.study_state import checkpoints, runs
from socium.study_state.checkpoints import Checkpoint
from socium.study_state.costs import Estimate
from socium.study_state.runs import RunStatus

MOST_WAIT_SECONDS = 25  # Some clients give up on a call soon after.


class Verdict(BaseModel):
    # No default: a client that accepts an untouched form has not approved anything.
    approve: bool = Field(title="Approve this version and its model calls")
    comment: str = Field("", title="Comment for the assistant")


class Approval(Record):
    ref: str
    status: checkpoints.Status
    comment: str
    checkpoint: str | None = Field(description="What the person must see, while it is pending.")
    estimate: Estimate | None
    cap: Cap = Field(description="What approving grants.")
    warnings: list[str]
    next_step: str


def register(server: Server, home: Home) -> None:
    def requested(study: str, pilot: bool = False) -> Checkpoint:
        return checkpoints.request(home, study, pilot)

    def ask(
        checkpoint: Annotated[Checkpoint, Resolve(requested)], context: Context[Any, Any]
    ) -> Elicit[Verdict] | None:
        can = context.client_capabilities and context.client_capabilities.elicitation
        if checkpoint.status == "approved" or not can or (can.url and not can.form):
            return None
        return Elicit(checkpoint.review.in_words(), Verdict)

    @server.offer("writes")
    def review_study(study: str, pilot: bool = False) -> Approval:
        """Give a version's checkpoint (who, what they read, a prompt, the estimated cost).

        It asks nobody, but leaves the version waiting for `socium approve` in a terminal.
        """
        return _approval(home, requested(study, pilot))

    @server.offer("writes")
    def request_approval(
        study: str,
        checkpoint: Annotated[Checkpoint, Resolve(requested)],
        answer: Annotated[ElicitationResult[Verdict], Resolve(ask)],
        pilot: bool = False,
    ) -> Approval:
        """Show the person a version's checkpoint in a form, and ask them to approve it.

        Only they can. If the client shows no form, the result says how they approve instead.
        With `pilot`, they approve only 40 of its requests; after start_run with `pilot`, the
        version's own checkpoint shows real replies and a narrower cost.
        """
        # A client that was never asked also arrives here as accepted, but without data.
        if isinstance(answer, AcceptedElicitation) and isinstance(said := answer.data, Verdict):
            checkpoint = checkpoints.decide(
                home, checkpoint, said.approve, "elicitation", said.comment
            )
        return _approval(home, checkpoint)

    @server.offer("calls a model")
    def start_run(study: str, pilot: bool = False) -> RunStatus:
        """Start or resume an approved version or pilot in the background. Then poll run_status."""
        return runs.start(home, study, pilot)

    @server.offer("reads")
    def run_status(study: str, wait_seconds: float = 0, pilot: bool = False) -> RunStatus:
        """Give a version's approval, progress, and its calls, tokens, cost and time by step.

        With `wait_seconds`, wait up to that long (at most 25) for a run to end. Once it is "done",
        call get_results. After any other end, read `message`. start_run resumes; but if approval
        is "pending" again, the cap was reached and the person must approve more.
        """
        return runs.wait(home, study, min(wait_seconds, MOST_WAIT_SECONDS), pilot)

    @server.offer("writes")
    def cancel_run(study: str) -> RunStatus:
        """Stop a run or pilot once the requests in flight are answered. start_run resumes it."""
        return runs.cancel(home, study)


def _approval(home: Home, checkpoint: Checkpoint) -> Approval:
    ref, pilot = checkpoint.review.ref, checkpoint.review.pilot
    target = [ref, *["--pilot"] * pilot]
    command = shlex.join(
        [sys.executable, "-m", "socium", "approve", *target, "--home", str(home.path)]
    )
    next_step = {
        "approved": runs.waits_for(home, ref)
        or f"Call start_run for {ref}{', with pilot' * pilot}.",
        "rejected": "Edit the study as the comment asks, then request approval again.",
        "pending": "Show the person the checkpoint. They approve it in request_approval's form, or "
        f"by running this themselves in a terminal: {command}",
    }
    return Approval(
        ref=ref,
        status=checkpoint.status,
        comment=checkpoint.comment,
        checkpoint=checkpoint.review.in_words() if checkpoint.status == "pending" else None,
        estimate=checkpoint.review.estimate,
        cap=checkpoint.review.cap,
        warnings=checkpoint.review.warnings,
        next_step=next_step[checkpoint.status],
    )
