"""Finding what a chat API can do by trying it. Each finding goes into the backend's abilities.

A server may accept a setting and ignore it, so what counts is the reply, never the status.
"""

import json
from collections.abc import Sequence
from typing import Any

from socium.llm.backends.base import Backend, Fault, Pay, Rejected
from socium.llm.requests import Generate, Reply, Score
from socium.llm.shapes import Fields, Invalid, Letter, Quantity, Words
from socium.llm.tokens import fewest_tokens

THINKING = 2048
QUESTION = "Is snow cold?\nA. Yes\nB. No\n\nAnswer with the letter of one option."
_HELLO = Generate("Say hello in one word.", Words(1), "probe", 1, THINKING)
# The prompt never mentions this field, so only a server that enforces the schema gives it.
_UNSAID = Fields((("unsaid_field", Letter(("Yes", "No"))),))
_REFUSABLE: dict[str, dict[str, Any]] = {
    "max_completion_tokens": {"length_field": "max_completion_tokens"},
    "temperature": {"temperature": False},
    "top_p": {"temperature": False},
    "seed": {"seed": False},
}


def find_settings(backend: Backend, pay: Pay) -> None:
    """Which settings it refuses, and whether it reasons before it replies."""
    while True:
        try:
            reply = pay(_HELLO, backend)
            break
        except Rejected as error:
            before = backend.abilities
            for word, change in _REFUSABLE.items():
                if word in str(error):
                    _learn(backend, **change)
            if backend.abilities == before:
                raise
    thinks = "<think>" in reply.text or (reply.tokens_out or 0) > len(reply.text.encode()) + 8
    _learn(backend, thinking=THINKING * thinks)
    _note_overhead(backend, _HELLO, reply)


def find_replies(backend: Backend, pay: Pay, kinds: Sequence[str]) -> None:
    """The strictest of `kinds` that it really enforces."""
    for kind in kinds:
        _learn(backend, replies=kind)
        shape = _UNSAID if kind == "schema" else Fields((("n", Quantity()),))
        prompt = QUESTION if kind == "schema" else 'What is 1 + 1? Reply in JSON: {"n": ...}'
        request = Generate(prompt, shape, "probe", 1, 64 + backend.abilities.thinking)
        try:
            reply = pay(request, backend)
            text = reply.text.rpartition("</think>")[2]
            _ = shape.read(text) if kind == "schema" else dict(json.loads(text))
        except (Rejected, Invalid, ValueError, TypeError):
            continue
        _note_overhead(backend, request, reply)
        return
    _learn(backend, replies="text")


def find_logprobs(backend: Backend, pay: Pay) -> None:
    try:
        reply = pay(Score(QUESTION, 2), backend)
    except Rejected:
        return
    except Fault as fault:
        if fault.kind != "broken":
            raise
        return
    _learn(backend, logprobs=reply.status == "ok")


def _note_overhead(backend: Backend, request: Generate, reply: Reply) -> None:
    added = (reply.tokens_in or 0) - fewest_tokens(request.prompt)
    _learn(backend, overhead=max(backend.abilities.overhead, added))


def _learn(backend: Backend, **found: Any) -> None:
    backend.abilities = backend.abilities.model_copy(update=found)
