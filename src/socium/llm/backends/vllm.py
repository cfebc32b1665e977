"""A vLLM server: exact logprobs for lists of prompts, and replies that follow a schema."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, cached_property
from typing import Any, TypeVar

import msgspec

from socium.home.config import Abilities, ModelEntry
from socium.llm.backends.base import (
    Backend,
    Pay,
    Rejected,
    check_length,
    check_letters,
    letter_tokens,
    not_served,
    scored,
)
from socium.llm.backends.http import Http, count, persistently, reading
from socium.llm.requests import Generate, Reply, Request, Score, Status
from socium.llm.shapes import Letter, Words

ASSUMED = Abilities(logprobs=True, replies="schema")
BATCH, WINDOW = 64, 512
_MARK = "Socium's prompt"
# A model's own sampling defaults would narrow the distribution that a study asks for.
_UNSHAPED = {"top_p": 1, "top_k": 0, "min_p": 0, "repetition_penalty": 1}
_ENDINGS: dict[str, Status] = {"stop": "ok", "length": "truncated"}
T = TypeVar("T")

_HINT = (
    "It must be a vLLM server with logprob_token_ids, such as 0.32. "
    "For any other, use --backend openai."
)


class _Logprobs(msgspec.Struct):
    top_logprobs: list[dict[str, float]]


class _Scored(msgspec.Struct):
    index: int
    text: str
    logprobs: _Logprobs
    prompt_token_ids: msgspec.Raw  # They are only counted.


class _Scores(msgspec.Struct):
    model: str
    choices: list[_Scored]


class Vllm(Backend):
    def __init__(self, entry: ModelEntry, url: str, key: str) -> None:
        self.address = url.removesuffix("/v1")
        self.window = entry.concurrency or WINDOW
        self.abilities = entry.abilities or ASSUMED
        self._model = entry.model
        self._http = Http(self.address, key, entry.timeout, _HINT)
        self._context: int | None = None
        self._spell = cache(self._tokenize)

    def describe(self) -> str:
        served = self._look_up("/v1/models", None, lambda r: {c["id"]: dict(c) for c in r["data"]})
        if self._model not in served:
            raise not_served(self.address, self._model, served)
        card = served[self._model]
        base = served.get(card.get("parent"), card)  # A LoRA adapter names its base model.
        with self._reading():
            self._context = count(base["max_model_len"])
        _ = self._letters, self._frame
        adapted = "" if base is card else f" on {base.get('root')}"
        return f"vllm {self._model}@{card.get('root')}{adapted}"

    def probe(self, pay: Pay) -> Abilities:
        self.describe()
        overhead = len(self._prompt_tokens("."))
        return ASSUMED.model_copy(update={"context": self._context, "overhead": overhead})

    def prepare(self, requests: Sequence[Request]) -> None:
        """One prompt that is too long would fail its whole batch, so long ones are counted."""
        check_letters(
            self._letters, max((r.options for r in requests if isinstance(r, Score)), default=0)
        )
        room = (self._context or math.inf) - self._overhead
        for request in requests:
            if len(request.prompt.encode()) + request.most_out > room:
                tokens = len(self._prompt_tokens(request.prompt))
                check_length(self._model, tokens, request, self._context)

    def batch_size(self, request: Request) -> int:
        # Written replies each need their own seed and schema, which a list cannot have.
        return BATCH if isinstance(request, Score) else 1

    def send(self, requests: Sequence[Request], seeds: Sequence[int]) -> list[Reply]:
        if isinstance(first := requests[0], Generate):
            return [self._generate(first, seeds[0])]
        return self._score([request for request in requests if isinstance(request, Score)])

    def close(self) -> None:
        self._http.close()

    def _score(self, requests: Sequence[Score]) -> list[Reply]:
        letters = self._letters[: max(request.options for request in requests)]
        reply = self._complete(
            requests,
            _Scores,
            max_tokens=1,
            temperature=0,
            logprobs=0,
            logprob_token_ids=[token for letter in letters for token in letter],
            return_tokens_as_token_ids=True,  # Decoded tokens can collide.
            return_token_ids=True,  # The usage that comes with a list is only its total.
        )
        places = [(n, f"token_id:{token}") for n, letter in enumerate(letters) for token in letter]
        replies = []
        with self._reading():
            choices = {choice.index: choice for choice in reply.choices}
            for index, request in enumerate(requests):
                choice = choices[index]
                logprobs = choice.logprobs.top_logprobs[0]
                found = [0.0] * len(letters)
                for place, name in places:
                    found[place] += math.exp(logprobs[name])
                tokens = bytes(choice.prompt_token_ids).count(b",") + 1
                raw = Reply(text=choice.text, model=reply.model, tokens_in=tokens, tokens_out=1)
                replies.append(scored(found[: request.options], raw))
        return replies

    def _generate(self, request: Generate, seed: int) -> Reply:
        settings: dict[str, Any] = {"seed": seed, "temperature": request.temperature, **_UNSHAPED}
        if isinstance(request.shape, Letter):
            settings["structured_outputs"] = {"choice": request.shape.schema()["enum"]}
        elif not isinstance(request.shape, Words):
            settings["structured_outputs"] = {"json": request.shape.schema()}
        reply = self._complete([request], Any, max_tokens=request.max_tokens, **settings)
        with self._reading():
            [choice], usage = reply["choices"], reply["usage"]
            return Reply(
                status=_ENDINGS[choice["finish_reason"]],
                text=choice["text"] + "",
                model=str(reply["model"]),
                tokens_in=count(usage["prompt_tokens"]),
                tokens_out=count(usage["completion_tokens"]),
            )

    def _complete(self, requests: Sequence[Request], form: Any, **settings: Any) -> Any:
        prompts: list[str] | list[list[int]]
        if frame := self._frame:
            prompts = [frame[0] + request.prompt + frame[1] for request in requests]
        else:
            prompts = [self._prompt_tokens(request.prompt) for request in requests]
        body = {"model": self._model, "prompt": prompts, "add_special_tokens": not self._is_chat}
        return self._http.call("/v1/completions", body | settings, form)

    @cached_property
    def _letters(self) -> list[list[int]]:
        return letter_tokens(self._spell)

    @cached_property
    def _is_chat(self) -> bool:
        """A base model has no chat template, and reads the bare prompt."""
        try:
            self._chat_tokens(_MARK)
        except Rejected as error:
            if "chat template" not in str(error):
                raise
            return False
        return True

    @cached_property
    def _frame(self) -> tuple[str, str] | None:
        """What the chat template puts around a prompt, which saves a request for each prompt.

        None if text in that frame does not give the template's own tokens.
        """
        if not self._is_chat:
            return "", ""
        tokens = self._chat_tokens(_MARK)
        text = self._look_up("/detokenize", {"tokens": tokens}, lambda reply: reply["prompt"] + "")
        before, found, after = text.partition(_MARK)
        return (before, after) if found and self._tokenize(text) == tokens else None

    @cached_property
    def _overhead(self) -> int:
        return len(self._prompt_tokens(_MARK))

    def _prompt_tokens(self, prompt: str) -> list[int]:
        return self._chat_tokens(prompt) if self._is_chat else self._tokenize(prompt, special=True)

    def _chat_tokens(self, prompt: str) -> list[int]:
        return self._tokens(
            messages=[{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            chat_template_kwargs={"enable_thinking": False},
        )

    def _tokenize(self, text: str, special: bool = False) -> list[int]:
        return self._tokens(prompt=text, add_special_tokens=special)

    def _tokens(self, **body: Any) -> list[int]:
        return self._look_up("/tokenize", body, lambda reply: list(map(count, reply["tokens"])))

    def _look_up(self, path: str, body: dict[str, Any] | None, read: Callable[[Any], T]) -> T:
        def attempt() -> T:
            reply = self._http.call(path, body and {"model": self._model, **body})
            with self._reading():
                return read(reply)

        return persistently(attempt)

    def _reading(self) -> AbstractContextManager[None]:
        return reading(self.address, _HINT)
