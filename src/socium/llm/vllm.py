"""A vLLM server, asked for the exact logprobs of the option letters."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import httpx2

from socium.errors import SociumError, suggest
from socium.llm.requests import LETTERS, Answer, Request, Unavailable, letter_tokens, read_answer


class Vllm:
    batch_size = 64

    def __init__(self, model: str, url: str, key_env: str | None = None) -> None:
        self._model = model
        self.address = url.rstrip("/").removesuffix("/v1")
        self._key = os.environ.get(key_env, "").strip() if key_env else ""
        if key_env and not self._key:
            raise SociumError(
                f"Set the variable {key_env} to the key of the server {self.address}."
            )
        self._http = httpx2.Client(
            base_url=self.address,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx2.Timeout(600, connect=10),
        )
        self._letters: list[list[int]] = []

    def fingerprint(self) -> str:
        with self._reading():
            served = {card["id"]: card for card in self._send("GET", "/v1/models")["data"]}
        if self._model not in served:
            raise SociumError(
                f"{self.address} does not serve {self._model!r}. {suggest(self._model, served)}"
            )
        return f"vllm {self._model}@{served[self._model].get('root')}"

    def score(self, requests: Sequence[Request]) -> list[Answer]:
        options = max(request.options for request in requests)
        with self._reading():
            for letter in LETTERS[len(self._letters) : options]:
                self._letters.append(letter_tokens(letter, self._tokenize_text))
            with ThreadPoolExecutor(8) as pool:
                prompts = list(pool.map(self._tokenize_chat, (r.prompt for r in requests)))
            reply = self._send(
                "POST",
                "/v1/completions",
                prompt=prompts,
                max_tokens=1,
                temperature=0,
                logprobs=1,
                logprob_token_ids=[token for letter in self._letters[:options] for token in letter],
                # Decoded tokens can collide, so ask for ids.
                return_tokens_as_token_ids=True,
            )
            found = {c["index"]: c["logprobs"]["top_logprobs"][0] for c in reply["choices"]}
            return [
                read_answer(
                    {int(k.removeprefix("token_id:")): v for k, v in found[index].items()},
                    self._letters[: request.options],
                    len(prompts[index]),
                )
                for index, request in enumerate(requests)
            ]

    def close(self) -> None:
        self._http.close()

    def _tokenize_text(self, text: str) -> list[int]:
        return list(
            self._send("POST", "/tokenize", prompt=text, add_special_tokens=False)["tokens"]
        )

    def _tokenize_chat(self, prompt: str) -> list[int]:
        """The server applies the model's own chat template."""
        reply = self._send(
            "POST",
            "/tokenize",
            messages=[{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            chat_template_kwargs={"enable_thinking": False},
        )
        return list(reply["tokens"])

    def _send(self, method: str, path: str, **body: Any) -> Any:
        try:
            reply = self._http.request(
                method, path, json={"model": self._model, **body} if body else None
            )
        except httpx2.HTTPError as error:
            raise Unavailable(
                f"Cannot reach {self.address} ({type(error).__name__}). Is the vLLM server running?"
            ) from None
        if reply.is_success:
            return reply.json()
        # A server may echo the key that it refused.
        text = reply.text.replace(self._key, "[key]") if self._key else reply.text
        problem = f"{self.address}{path} answered {reply.status_code}: {text[:300]}"
        if reply.status_code in (408, 429) or reply.is_server_error:
            raise Unavailable(problem)
        if reply.status_code in (401, 403):
            problem += " Name the variable that holds its key with `socium model add --key-env`."
        raise SociumError(problem)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A reply of another shape is a failure, never an answer."""
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise Unavailable(
                f"{self.address} sent a reply that cannot be read ({repr(error)[:100]}). "
                "It must be a vLLM server that supports logprob_token_ids, such as 0.32."
            ) from None
