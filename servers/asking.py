"""Getting a checkpoint before the person: in their client's form, or else in their browser."""

import asyncio
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from mcp.server.mcpserver import Context, Elicit

from socium.errors import SociumError
from socium.home.folder import Home
from socium.home.platforms import command_line
from socium.servers.forms import Forms, Verdict, brought_back, has_forms
from socium.servers.routes import Routes
from socium.study_state import decisions
from socium.study_state.decisions import Checkpoint
from socium.study_state.pages import Topic
from socium.web import links
from socium.web.approval import ApprovalPages

Via = Literal["form", "browser", "nobody"]
Place = Literal["not asked", "nowhere", "changed", "form", "browser", "dashboard"]
"""Where the question now is."""
_POLL, _TO_COME_BACK = 0.1, 2


@dataclass(frozen=True)
class Question:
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
        return command_line([sys.executable, "-m", "socium", *words])

    @property
    def link(self) -> str | None:
        """To its page, if a dashboard is running."""
        return links.live(self.home, links.of_checkpoint(self.shown.review.key))

    def record(self, said: Verdict) -> None:
        decisions.decide(
            self.home, self.shown, said.approve, "elicitation", said.comment, self.only
        )

    def now(self) -> Checkpoint:
        return decisions.latest(self.home, self.shown.review.key) or self.shown

    def is_unanswered(self) -> bool:
        """Some of its pages may be approved meanwhile, along with another version's."""
        shown, now = self.shown, self.now()
        if (now.digest, now.grants) != (shown.digest, shown.grants):
            return False
        waiting = now.open()
        is_alike = all(now.pages[topic] == shown.pages[topic] for topic in waiting)
        return is_alike and any(topic in waiting for topic in shown.open(self.only))


class Asker:
    def __init__(self, home: Home, routes: Routes) -> None:
        self._routes, self._pages = routes, ApprovalPages(home)
        self._forms = defaultdict[str, Forms](Forms)
        self._failed: set[str] = set()
        """Clients whose person had to use the browser, and whose forms are not tried again."""
        self._timers: set[asyncio.Task[None]] = set()
        self._asked: dict[str, Checkpoint] = {}
        self._handed: dict[str, Question] = {}
        """By the call that a client's answer will come back with."""
        self._notes: list[str] = []
        self._linked: set[str] = set()
        """The dashboard's pages that a result has led to."""

    def notes(self) -> list[str]:
        """What the person said that no checkpoint will show. Each is given once."""
        found, self._notes = self._notes, []
        return found

    def took_a_refusal(self, context: Context[Any, Any], call: str, question: Question) -> bool:
        """A no counts for what was shown, whatever has been decided or edited since."""
        if context.request_state is None:
            self._handed[call] = question
        elif (said := brought_back(context)) and not said.approve and call in self._handed:
            shown, self._forms[_name(context)].work = self._handed.pop(call), True
            self._forms[_name(context)].forget(shown.message)
            self._record(shown, said)
            if shown.shown.review.key != question.shown.review.key:
                self._notes.append(
                    f"The person rejected {shown.shown.review.subject}. {said.comment}"
                )
            return True
        return False

    def _record(self, question: Question, said: Verdict) -> None:
        try:
            question.record(said)
        except SociumError as error:
            verdict = "approved" if said.approve else "rejected"
            self._notes.append(
                f"The person {verdict} a form that no longer holds. {error} {said.comment}"
            )

    def has_news(self, question: Question) -> bool:
        """Whether the person has rejected it since it was last put to them."""
        shown, before = question.shown, self._asked.get(question.shown.review.key)
        return shown.status == "rejected" and bool(before and not before.is_like(shown))

    def by_form(
        self, context: Context[Any, Any], question: Question, seconds: float
    ) -> Elicit[Verdict] | None:
        client, before = _name(context), self._asked.get(question.shown.review.key)
        forms, message = self._forms[client], question.message
        self._note_route(client, question.shown if before else None)
        is_elsewhere = self._pages.is_open(question.shown, question.only)
        if not (self._routes.forms and has_forms(context)) or (
            context.request_state is None and (client in self._failed or is_elsewhere)
        ):
            return None
        self._asked[question.shown.review.key] = question.shown
        handed = forms.ask(context, message, partial(self._record, question))
        if forms.is_with_the_client(message) and not forms.work:
            # The client holds the question, and may never call again.
            timer = asyncio.create_task(self._open_later(forms, question, seconds))
            self._timers.add(timer)
            timer.add_done_callback(self._timers.discard)
        return handed

    async def settle(
        self,
        context: Context[Any, Any],
        question: Question,
        said: Verdict | None,
        via: Via,
        seconds: float,
    ) -> Place:
        """Records a form's answer, or waits for one, and then for one from the browser."""
        forms, message = self._forms[_name(context)], question.message
        key, end = question.shown.review.key, time.monotonic() + seconds
        if said:
            await asyncio.to_thread(self._record, question, said)
            forms.work = True
            forms.forget(message)
        if self.has_news(question):
            del self._asked[key]
            self._note_route(_name(context), question.shown)
            return "not asked"
        if via == "nobody":
            return "not asked"
        self._asked[key] = question.shown
        if via == "form":
            await _until(end, question, lambda: not forms.is_open(message))
            await _until(end, question, lambda: not forms.is_on_its_way(message, seconds))
            if await asyncio.to_thread(question.is_unanswered):
                forms.give_up(message)
        # Where forms work, an unanswered one means a slow reader, and a declined one means no.
        in_dashboard = (
            via == "form" and not (forms.work or forms.is_open(message)) and question.link
        )
        if in_dashboard:
            # The person gets the link only once a call ends, so the first does not wait.
            await _until(end, question, lambda: in_dashboard not in self._linked)
            self._linked.add(in_dashboard)
        elif via == "browser" or not forms.work:
            await self._open(question, again=via == "browser")
        await _until(end, question, lambda: not self._pages.is_open(question.shown, question.only))
        if not await asyncio.to_thread(question.is_unanswered):
            self._asked.pop(key, None)
            self._note_route(_name(context), now := await asyncio.to_thread(question.now))
            if now.status == "pending" and now.digest != question.shown.digest:
                return "changed"
        if self._pages.is_open(question.shown, question.only):
            return "browser"
        return "dashboard" if in_dashboard else "form" if forms.is_open(message) else "nowhere"

    def _note_route(self, client: str, now: Checkpoint | None) -> None:
        routes = {page.route for page in now.pages.values()} if now else set()
        if "browser" in routes and not self._forms[client].work:
            self._failed.add(client)

    async def _open_later(self, forms: Forms, question: Question, seconds: float) -> None:
        await asyncio.sleep(max(seconds, _TO_COME_BACK))
        if forms.is_with_the_client(question.message):
            await self._open(question)

    async def _open(self, question: Question, again: bool = False) -> None:
        if self._routes.browser and await asyncio.to_thread(question.is_unanswered):
            await asyncio.to_thread(self._pages.show, question.shown, question.only, again)


async def _until(end: float, question: Question, is_over: Callable[[], bool]) -> None:
    while not is_over() and time.monotonic() < end:
        if not await asyncio.to_thread(question.is_unanswered):
            return
        await asyncio.sleep(_POLL)


def _name(context: Context[Any, Any]) -> str:
    known = context.session.client_params
    return known.client_info.name if known else ""
