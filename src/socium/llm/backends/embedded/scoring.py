"""The logits of the token that follows each of many prompts.

A causal model reads their prefix tree as one packed sequence, in which each token attends only to
its ancestors. So an opening that prompts share, such as a persona, is computed once.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

import torch

from socium.llm.backends.embedded.kernels import blocks

Prompts = list[list[int]]
# A mask takes the square of a pack's length, and each pack repeats the common opening.
PACK = 1024
PADDED_ROWS = 16


@dataclass
class Pack:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    """For each prompt, where in the pack each of its tokens is."""


def next_token_logits(model: Any, prompts: Prompts) -> torch.Tensor:
    order = sorted(range(len(prompts)), key=prompts.__getitem__)
    ordered = [prompts[index] for index in order]
    # A mask of our own would override a sliding window, which matters once a prompt outgrows it.
    config = model.config.get_text_config()
    windows = [getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size")]
    if all(max(map(len, prompts)) <= size for size in windows if size) and reads_trees(model):
        parts = [_packed(model, pack) for pack in packs(ordered)]
    else:
        starts = range(0, len(ordered), PADDED_ROWS)
        parts = [padded(model, ordered[start : start + PADDED_ROWS]) for start in starts]
    return torch.cat(parts)[torch.tensor(order).argsort()]


def packs(ordered: Prompts) -> Iterator[Pack]:
    """Sorted prompts share most with the one before, so that is the only one to look at."""
    shared = [0] + [_shared(a, b) for a, b in pairwise(ordered)]
    start = 0
    while start < len(ordered):
        # A long opening must not leave room for just one of the prompts that share it.
        end, room = start + 1, PACK
        while end < len(ordered) and (room := room - len(ordered[end]) + shared[end]) >= 0:
            end += 1
        if end < len(ordered):  # End where least would have to be computed again.
            end = min(range(end, (start + end) // 2, -1), key=shared.__getitem__)
        yield _pack(ordered[start:end], [0, *shared[start + 1 : end]])
        start = end


def padded(model: Any, prompts: Prompts) -> torch.Tensor:
    longest = max(map(len, prompts))
    # Padding goes on the right, where it shifts no position and the mask hides it.
    ids = torch.tensor([p + [0] * (longest - len(p)) for p in prompts], device=model.device)
    lengths = torch.tensor([len(p) for p in prompts], device=model.device)
    mask = (torch.arange(longest, device=model.device) < lengths[:, None]).long()
    inputs = {"input_ids": ids, "attention_mask": mask, "use_cache": False}
    if model.config.is_encoder_decoder:
        start = torch.full_like(ids[:, :1], model.generation_config.decoder_start_token_id)
        return torch.as_tensor(model(**inputs, decoder_input_ids=start).logits[:, 0])
    ends, end_of_row = torch.unique(lengths - 1, return_inverse=True)
    logits: torch.Tensor = model(**inputs, logits_to_keep=ends).logits
    if logits.shape[1] == longest:  # Some architectures ignore logits_to_keep.
        end_of_row = lengths - 1
    return logits[torch.arange(len(prompts)), end_of_row]


@lru_cache(maxsize=2)
def reads_trees(model: Any) -> bool:
    """Recurrent layers and ALiBi go by order, not by mask and position, so each model is tried."""
    if model.config.is_encoder_decoder:
        return False
    prompts = [[11, 12, 13, *range(20, 40)], [11, 12, 13, 41, 42], [11, 14, 15]]
    try:
        packed = _packed(model, next(packs(prompts))).log_softmax(-1)
        agrees = torch.allclose(packed, padded(model, prompts).log_softmax(-1), atol=2e-3)
    except Exception:  # An architecture can refuse such a mask in any way.
        agrees = False
    if not (agrees := agrees and model.config._attn_implementation != "eager"):
        logging.getLogger(__name__).warning(
            "%s cannot share prefixes between prompts, so it is scored more slowly.",
            model.name_or_path,
        )
    return bool(agrees)


def _shared(a: list[int], b: list[int]) -> int:
    return next(
        (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


def _pack(prompts: Prompts, shared: list[int]) -> Pack:
    pack, path = Pack(), list[int]()
    for prompt, kept in zip(prompts, shared, strict=True):
        path = [*path[:kept], *range(len(pack.tokens), len(pack.tokens) + len(prompt) - kept)]
        pack.tokens += prompt[kept:]
        pack.positions += range(kept, len(prompt))
        pack.paths.append(path)
    return pack


def _packed(model: Any, pack: Pack) -> torch.Tensor:
    size, done = len(pack.tokens), 0
    sees = torch.zeros(size, size, dtype=torch.bool)
    for path in pack.paths:
        sees[done : path[-1] + 1, path] = True
        done = max(done, path[-1] + 1)
    mask = torch.zeros(size, size, dtype=model.dtype)
    mask.masked_fill_(~sees.tril(), torch.finfo(model.dtype).min)
    ends = torch.tensor([path[-1] for path in pack.paths], device=model.device)
    logits: torch.Tensor = model(
        input_ids=torch.tensor([pack.tokens], device=model.device),
        position_ids=torch.tensor([pack.positions], device=model.device),
        attention_mask=mask[None, None].to(model.device),
        logits_to_keep=ends,
        use_cache=False,
        **blocks(model, mask),
    ).logits[0]
    return logits if len(logits) == len(ends) else logits[ends]
