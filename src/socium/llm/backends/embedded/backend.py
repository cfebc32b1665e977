"""A causal, encoder-decoder or sentence-embedding model, on the CPU, CUDA or MPS."""

from collections.abc import Sequence
from functools import cached_property

from socium.errors import SociumError, require
from socium.home.config import Abilities, ModelEntry
from socium.llm.backends.base import (
    Backend,
    Pay,
    check_length,
    check_letters,
    letter_tokens,
    masses,
    scored,
)
from socium.llm.backends.embedded import loading, similarity
from socium.llm.requests import Generate, Rate, Reply, Request, Score

ASSUMED = Abilities(logprobs=True, replies="schema")
# The prompts in one batch share their prefixes. A batch is also what a crash can lose.
TREE_BATCH, BATCH = 64, 16


class Embedded(Backend):
    address = "here"
    window = None

    def __init__(self, entry: ModelEntry) -> None:
        self.abilities = entry.abilities or ASSUMED
        self._name = entry.model

    def describe(self) -> str:
        return f"embedded {self._name}@{self._revision}"

    def probe(self, pay: Pay) -> Abilities:
        """From its configuration alone, so that no weights are downloaded yet."""
        config = loading.read_config(self._name, self._revision)
        # Encoder-decoder models have no chat template, and T5's vocabulary has no braces.
        plain = {"replies": "values", "overhead": 2} if config.is_encoder_decoder else {}
        return ASSUMED.model_copy(update={"context": loading.context_of(config), **plain})

    def prepare(self, requests: Sequence[Request]) -> None:
        if isinstance(requests[0], Rate):
            similarity.load_encoder(self._name, self._revision)
            return
        if self.only_embeds:
            raise SociumError(f"{self._name} only embeds text. Give behavior.model another alias.")
        scores = [request for request in requests if isinstance(request, Score)]
        check_letters(self._letters, max((request.options for request in scores), default=0))
        if len(scores) < len(requests):
            require("llguidance", "embedded")
        context = self._loaded.context
        for start in range(0, len(requests), 1000):
            some = requests[start : start + 1000]
            prompts = self._loaded.encode([request.prompt for request in some])
            for request, tokens in zip(some, prompts, strict=True):
                # An encoder's context holds the prompt alone.
                apart = self._loaded.model.config.is_encoder_decoder and context
                limit = apart + request.most_out if apart else context
                check_length(self._name, len(tokens), request, limit)

    def batch_size(self, request: Request) -> int:
        if isinstance(request, Score) and not self._loaded.model.config.is_encoder_decoder:
            return TREE_BATCH
        return BATCH

    def send(self, requests: Sequence[Request], seeds: Sequence[int]) -> list[Reply]:
        torch = require("torch", "embedded")
        try:
            with torch.inference_mode():
                return self._answer(requests, seeds)
        except torch.OutOfMemoryError:
            if len(requests) == 1:
                raise SociumError(
                    f"{self._name} ran out of memory on one prompt. Use a smaller model or prompt."
                ) from None
        half = len(requests) // 2
        return self.send(requests[:half], seeds[:half]) + self.send(requests[half:], seeds[half:])

    def _answer(self, requests: Sequence[Request], seeds: Sequence[int]) -> list[Reply]:
        if rates := [request for request in requests if isinstance(request, Rate)]:
            return similarity.rate(similarity.load_encoder(self._name, self._revision), rates)
        if written := [request for request in requests if isinstance(request, Generate)]:
            from socium.llm.backends.embedded.writing import write

            return write(self._loaded, written, seeds)
        return self._score([request for request in requests if isinstance(request, Score)])

    def _score(self, requests: Sequence[Score]) -> list[Reply]:
        from socium.llm.backends.embedded.scoring import next_token_logits

        prompts = self._loaded.encode([request.prompt for request in requests])
        logprobs = next_token_logits(self._loaded.model, prompts).float().log_softmax(-1)
        wanted = [token for letter in self._letters for token in letter]
        rows, firsts = logprobs[:, wanted].tolist(), logprobs.argmax(-1).tolist()
        return [
            scored(
                masses(dict(zip(wanted, row, strict=True)), self._letters[: request.options]),
                Reply(text=self._loaded.tokenizer.decode(first), tokens_in=len(ids), tokens_out=1),
            )
            for request, ids, row, first in zip(requests, prompts, rows, firsts, strict=True)
        ]

    @cached_property
    def only_embeds(self) -> bool:
        return loading.is_encoder(loading.read_config(self._name, self._revision))

    @cached_property
    def _revision(self) -> str:
        return loading.revision(self._name)

    @cached_property
    def _loaded(self) -> loading.Loaded:
        return loading.load(self._name, self._revision)

    @cached_property
    def _letters(self) -> list[list[int]]:
        encode = self._loaded.tokenizer.encode
        return letter_tokens(lambda text: encode(text, add_special_tokens=False))
