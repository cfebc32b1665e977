"""Asking the person through their client's form, in a way that outlasts a client that hangs."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mcp import MCPError
from mcp.server.elicitation import render_elicitation_schema
from mcp.server.mcpserver import Context, Elicit
from mcp.types import ElicitResult
from pydantic import BaseModel, Field, ValidationError

# From this protocol on, a server hands its question back and the client calls again.
_HANDS_BACK = "2026-07-28"


class Verdict(BaseModel):
    # No default: a client that accepts an untouched form has not approved anything.
    approve: bool = Field(title="Approve what is shown")
    comment: str = Field("", title="Comment for the assistant")


def has_forms(context: Context[Any, Any]) -> bool:
    can = context.client_capabilities.elicitation if context.client_capabilities else None
    return can is not None and bool(can.form or not can.url)


def brought_back(context: Context[Any, Any]) -> Verdict | None:
    """A filled-in form that came with this call. Only the SDK can vouch for what it answers."""
    for answer in (context.input_responses or {}).values() if context.request_state else ():
        if isinstance(answer, ElicitResult) and answer.action == "accept":
            with suppress(ValidationError):
                return Verdict.model_validate(answer.content)
    return None


class Forms:
    """Those of one client."""

    def __init__(self) -> None:
        self._open: dict[str, asyncio.Task[None]] = {}
        self._handed_back: dict[str, float] = {}
        """When each was handed to the client."""
        self.work = False
        """Whether one has come back filled in, which shows that the person sees them."""

    def ask(
        self, context: Context[Any, Any], message: str, record: Callable[[Verdict], object]
    ) -> Elicit[Verdict] | None:
        """A question for the client to bring back. An older one is asked now, for `record`."""
        if (context.protocol_version or "") < _HANDS_BACK:
            # The form stays up after the call, so a slow reader's answer still counts.
            if not self.is_open(message):
                self._open[message] = asyncio.create_task(self._show(context, message, record))
            return None
        if context.request_state is not None:
            if not brought_back(context):
                self.forget(message)
                return None  # It was dismissed, or came back half filled in.
        elif message in self._handed_back:
            return None  # This call waits for that answer, or takes another route.
        self._handed_back.setdefault(message, time.monotonic())
        return Elicit(message, Verdict)

    def forget(self, message: str) -> None:
        self._handed_back.pop(message, None)

    def is_on_its_way(self, message: str, seconds: float) -> bool:
        """Whether another call, perhaps of another chat, may yet bring the answer back."""
        return time.monotonic() < self._handed_back.get(message, -math.inf) + seconds

    def give_up(self, message: str) -> None:
        """On a question that never came back."""
        if self._handed_back.pop(message, None):
            self.work = False

    def is_open(self, message: str) -> bool:
        return message in self._open

    def is_with_the_client(self, message: str) -> bool:
        return message in self._handed_back

    async def _show(
        self, context: Context[Any, Any], message: str, record: Callable[[Verdict], object]
    ) -> None:
        # Whatever goes wrong, the checkpoint stays pending, and the caller's result says so.
        with suppress(MCPError, ValidationError):
            try:
                answer = await context.session.elicit_form(
                    message, render_elicitation_schema(Verdict)
                )
                if answer.action == "accept":
                    await asyncio.to_thread(record, Verdict.model_validate(answer.content))
                    self.work = True
            finally:
                del self._open[message]
