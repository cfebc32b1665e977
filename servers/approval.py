"""The study server's tools for getting a person's approval, and for running what has one."""

import asyncio
from typing import Annotated, Any

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import Field

from socium.home.allowances import Cap
from socium.home.folder import Home
from socium.schema import Record
from socium.servers import waiting
from socium.servers.asking import Asker, Place, Question, Via
from socium.servers.base import Server
from socium.servers.forms import Verdict
from socium.servers.routes import Routes
from socium.study_state import auto, checkpoints, decisions, errands, runs
from socium.study_state.decisions import Decision
from socium.study_state.pages import Estimate, Timing, Topic
from socium.study_state.runs import RunStatus
from socium.web import links

WAIT_SECONDS = 20
Seconds = Annotated[float, Field(ge=0)]
_SHOW: dict[Place, str] = {
    "not asked": "Nobody was asked. To ask the person, call this again without `via`.",
    "nowhere": "No form or page is open: it was dismissed, or cannot be shown. Show the person the "
    "checkpoint, and ask what they want before you call this again.",
    "changed": "The checkpoint changed while the person was being asked. Call this again to show "
    "them the new one.",
    "form": "The form has no answer yet. If the person sees it, call this again to go on waiting. "
    'If not, call it with via: "browser".',
    "browser": "The checkpoint is open in the person's browser. Tell them so, and call this again "
    'to wait. If they cannot find the page, via: "browser" opens it anew.',
    "dashboard": "The checkpoint waits in the person's dashboard. Give them the link, and call "
    'this again to wait. If they cannot get in, via: "browser" opens a page for it alone.',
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


def register(server: Server, home: Home, routes: Routes) -> None:
    asker = Asker(home, routes)

    def prepare(
        study: str, pilot: bool = False, only: list[Topic] | None = None, via: Via = "form"
    ) -> Question:
        found, note = checkpoints.request(home, study, pilot), ""
        if via != "nobody":
            found, note = auto.settle(home, found)
        return Question(home, found, [] if found.review.is_code else only or [], note)

    def linked(status: dict[str, Any]) -> str:
        ref, pilot = status["ref"], status["pilot"]
        has_results = status["state"] == "done" and not pilot
        page = links.of_version(ref, "results") if has_results else links.of_run(ref, pilot)
        return after_run(status) + links.offered(home, page)

    prepared = waiting.patient(prepare, name="request_approval")

    async def ask(
        question: Annotated[Question, Resolve(prepared)],
        context: Context[Any, Any],
        study: str,
        pilot: bool = False,
        only: list[Topic] | None = None,
        via: Via = "form",
        wait_seconds: float = WAIT_SECONDS,
    ) -> Elicit[Verdict] | None:
        if via == "form" and asker.took_a_refusal(context, repr((study, pilot, only)), question):
            return None
        if via != "form" or not question.shown.open(question.only) or asker.has_news(question):
            return None
        return asker.by_form(context, question, waiting.at_most(wait_seconds))

    @server.offer("writes", quotes="Personas, headlines, code and replies in the checkpoint")
    async def request_approval(
        study: str,
        question: Annotated[Question, Resolve(prepared)],
        answer: Annotated[ElicitationResult[Verdict], Resolve(ask)],
        context: Context[Any, Any],
        pilot: bool = False,
        only: list[Topic] | None = None,
        via: Via = "form",
        wait_seconds: Seconds = WAIT_SECONDS,
    ) -> Approval:
        """Ask the person to approve a version's checkpoints: design, population, data, behavior,
        and dispatch (cost and time).

        Only they can, in their client's form or else on a page that opens in their browser. While
        it is pending, or if this call times out, call it again. `via: "nobody"` only gives you the
        checkpoints to read. `only` asks about some, such as ["population"]. An edit reopens those
        that it touches, and dispatch. `study` can also be a series, a .py file whose code a study
        needs, or a `ref` that waits. With `pilot`, dispatch covers only 40 requests; after
        start_run with `pilot`, the version's own shows real replies and a narrower cost and time.
        """
        # A client that was never asked also arrives here as accepted, but without data.
        said = answer.data if isinstance(answer, AcceptedElicitation) else None
        place = await asker.settle(context, question, said, via, waiting.at_most(wait_seconds))
        return await asyncio.to_thread(_approval, question, place, asker.notes())

    @server.offer("calls a model", then=linked)
    def start_run(study: str, pilot: bool = False) -> RunStatus:
        """Start or resume an approved version, series or pilot as a job. Then poll run_status."""
        return runs.start(home, study, pilot)

    @server.offer("reads", then=linked, quotes="Any model's words in `message`")
    def run_status(study: str, wait_seconds: Seconds = 0, pilot: bool = False) -> RunStatus:
        """Give a version's approval, progress and heartbeat, and what each step has spent.

        With `wait_seconds`, wait up to that long (at most 24) for a run to end.
        """
        return runs.wait(home, study, waiting.at_most(wait_seconds), pilot)

    @server.offer("writes", then="start_run resumes it, and nothing is paid for twice.")
    def cancel_run(study: str) -> RunStatus:
        """Stop a run or pilot once the requests in flight are answered. start_run resumes it."""
        return runs.cancel(home, study)


def after_run(status: dict[str, Any]) -> str:
    ref, pilot = status["ref"], ", with pilot" * status["pilot"]
    if status["state"] == "running":
        return f"Call run_status for {ref}{pilot}, with wait_seconds: 24."
    if status["state"] == "done" and pilot:
        return f"Call request_approval for {ref}. Its checkpoint now has the pilot's replies."
    if status["state"] == "done":
        labels = " If it came from label_pool, repeat that call instead." * ("@s" in ref)
        return f"Call get_results for {ref}.{labels}"
    read = "Tell the person the `message`. " * bool(status["message"])
    if status["approval"] != "approved":
        return f"{read}It needs approval before it can go on: call request_approval{pilot}."
    return f"{read}Call start_run for {ref}{pilot} to start or resume it."


def _approval(question: Question, place: Place, notes: list[str]) -> Approval:
    home, review, now = question.home, question.shown.review, question.now()
    asked_again = place in ("form", "browser", "dashboard") and now.status == "rejected"
    is_waiting = (asked_again and now.is_like(question.shown)) or (
        now.status == "pending" and any(t in now.open() for t in question.only or now.open())
    )
    status = "pending" if is_waiting else now.status
    if is_waiting:
        link = links.offered(home, links.of_checkpoint(review.key))
        next_step = (
            f"{_SHOW[place]}{link} They can also decide by running this themselves in a terminal: "
            + question.command
        )
    elif status == "rejected" and question.only and not {*question.only} & {*now.open()}:
        next_step = "Those checkpoints are approved. Another is still rejected: see its comment."
    elif status == "rejected" and place == "nowhere" and now.is_like(question.shown):
        next_step = "The person gave no new answer, so their rejection stands. Ask what they want."
    elif status == "rejected":
        next_step = "Change what the comment asks for, then request approval again."
        next_step = next_step if now.comment else "Ask the person what should change."
    elif review.is_code and checkpoints.is_file(review.ref):
        next_step = "The code is approved. Repeat the call that needed it."
    elif errands.is_errand(review.ref) and status == "approved":
        next_step = "It is approved. Repeat the call that needed it."
    elif review.is_code or status == "pending":
        status, next_step = "pending", "That is approved. Call request_approval for the rest."
    else:
        pilot = ", with pilot" * review.pilot
        next_step = runs.waits_for(home, review.ref) or f"Call start_run for {review.ref}{pilot}."
    by_auto = ["Auto mode approved this. Tell the person."] * (now.route == "auto")
    is_shown = is_waiting or place == "not asked"
    return Approval(
        ref=review.ref,
        status=status,
        comment=now.comment,
        checkpoints=now.pages,
        checkpoint=question.shown.in_words(question.only) if is_shown else None,
        estimate=review.estimate,
        timing=review.timing,
        cap=review.cap,
        warnings=[
            *notes,
            *filter(None, [question.note]),
            *by_auto,
            *now.objections,
            *review.warnings,
        ],
        next_step=next_step,
    )
