"""Written replies, each under its own grammar and seed, so that batching changes none of them."""

import json
from collections.abc import Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch
import transformers

from socium.llm.backends.base import Fault
from socium.llm.backends.embedded.loading import Loaded
from socium.llm.requests import Generate, Reply
from socium.llm.shapes import Letter, Shape, Words


def write(loaded: Loaded, requests: Sequence[Generate], seeds: Sequence[int]) -> list[Reply]:
    model, prompts = loaded.model, loaded.encode([request.prompt for request in requests])
    rows = [_Row(loaded, request, seed) for request, seed in zip(requests, seeds, strict=True)]
    width, ends = max(map(len, prompts)), _end_tokens(loaded)

    def pad(row: list[int], filler: int) -> list[int]:
        padding = [filler] * (width - len(row))
        return row + padding if model.config.is_encoder_decoder else padding + row

    def choose(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """Leave `generate` one token to take in each row."""
        chosen = [row.next(logits) for row, logits in zip(rows, scores.cpu().numpy(), strict=True)]
        forced = torch.full_like(scores, -torch.inf)
        forced[range(len(rows)), chosen] = 0
        return forced

    model.generate(
        input_ids=torch.tensor([pad(prompt, ends[0]) for prompt in prompts], device=model.device),
        attention_mask=torch.tensor([pad([1] * len(p), 0) for p in prompts], device=model.device),
        logits_processor=transformers.LogitsProcessorList([choose]),
        # A model's own defaults would reshape the distribution that a study asks for.
        do_sample=False,
        num_beams=1,
        repetition_penalty=1.0,
        no_repeat_ngram_size=0,
        min_length=0,
        max_new_tokens=max(request.max_tokens for request in requests),
        eos_token_id=ends,
        pad_token_id=ends[0],
    )
    return [
        Reply(
            status="ok" if row.ended else "truncated",
            text=loaded.tokenizer.decode(row.tokens, skip_special_tokens=True),
            tokens_in=len(prompt),
            tokens_out=len(row.tokens),
        )
        for row, prompt in zip(rows, prompts, strict=True)
    ]


class _Row:
    def __init__(self, loaded: Loaded, request: Generate, seed: int) -> None:
        self.tokens: list[int] = []
        self.ended = False
        self._request, self._ends = request, _end_tokens(loaded)
        self._random = np.random.default_rng(seed)
        grammar = _grammar(request.shape)
        self._matcher = grammar and llguidance.LLMatcher(_vocabulary(loaded), grammar, log_level=0)

    def next(self, logits: Any) -> int:
        if self.ended or len(self.tokens) == self._request.max_tokens:
            return self._ends[0]
        scores = logits + self._request.temperature * self._random.gumbel(size=len(logits))
        if self._matcher:
            allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)
            if self._matcher.is_error():
                raise Fault("broken", "The model's vocabulary cannot write a reply of this shape.")
            scores = np.where(allowed[: len(scores)] > 0, scores[: len(allowed)], -np.inf)
        self.tokens.append(token := int(np.argmax(scores)))
        if self._matcher:
            self._matcher.consume_token(token)
        self.ended = token in self._ends or bool(self._matcher and self._matcher.is_stopped())
        return token


def _grammar(shape: Shape) -> str | None:
    if isinstance(shape, Words):
        return None
    if isinstance(shape, Letter):
        body = " | ".join(map(json.dumps, shape.schema()["enum"]))
    else:
        spacing = {"whitespace_pattern": r"[ \n]{1,8}"}  # Small models can write spaces for ever.
        body = "%json " + json.dumps(shape.schema() | {"x-guidance": spacing})
    # Many vocabularies start every word with a space.
    return f'start: " "? body\nbody: {body}'


def _end_tokens(loaded: Loaded) -> list[int]:
    ends = loaded.model.generation_config.eos_token_id
    ends = ends if isinstance(ends, list) else [ends]
    return [end for end in dict.fromkeys([loaded.tokenizer.eos_token_id, *ends]) if end is not None]


@lru_cache(maxsize=2)
def _vocabulary(loaded: Loaded) -> llguidance.LLTokenizer:
    tokenizer, ends = loaded.tokenizer, _end_tokens(loaded)
    try:
        return llguidance.hf.from_tokenizer(tokenizer, eos_token=ends)
    except ValueError:  # It does not know plain SentencePiece, which T5 has.
        pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    plain = _Pieces(
        tokens=[piece.replace("\N{LOWER ONE EIGHTH BLOCK}", " ").encode() for piece in pieces],
        special_token_ids=tokenizer.all_special_ids,
        eos_token_id=ends[0],
        bos_token_id=None,
    )
    return llguidance.LLTokenizer(llguidance.TokenizerWrapper(plain))


class _Pieces(SimpleNamespace):
    def __call__(self, text: bytes) -> list[int]:
        """No spelling is preferred, so llguidance allows every token that fits."""
        return []
