"""A Hugging Face model in this process, causal or encoder-decoder."""

import os
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from socium.errors import SociumError, require
from socium.llm.requests import LETTERS, Answer, Request, letter_tokens, read_answer
from socium.schema import digest


class Embedded:
    batch_size = 16
    address = "here"

    def __init__(self, model: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        self._name = model

    def fingerprint(self) -> str:
        return f"embedded {self._name}@{self._revision}"

    def score(self, requests: Sequence[Request]) -> list[Answer]:
        torch = require("torch", "embedded")
        tokenizer, model = _load(self._name, self._revision)
        prompts = [self._tokenize(tokenizer, model, request.prompt) for request in requests]
        letters = [
            letter_tokens(letter, lambda text: tokenizer.encode(text, add_special_tokens=False))
            for letter in LETTERS[: max(request.options for request in requests)]
        ]
        wanted = [token for letter in letters for token in letter]
        with torch.inference_mode():
            logits = _next_token_logits(torch, model, prompts)
            rows = logits.float().log_softmax(-1)[:, wanted].tolist()
        return [
            read_answer(dict(zip(wanted, row, strict=True)), letters[: request.options], len(ids))
            for request, ids, row in zip(requests, prompts, rows, strict=True)
        ]

    def close(self) -> None:
        """The weights stay loaded for the next run in this process."""

    @cached_property
    def _revision(self) -> str:
        """The hub's commit, or for a folder a hash that changes when its files do."""
        if (folder := Path(self._name)).is_dir():
            files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir()]
            return digest(sorted(files))[:40]
        hub = require("huggingface_hub", "embedded")
        try:
            # A downloaded copy is used as it is, so results do not move when the hub does.
            config = hub.try_to_load_from_cache(self._name, "config.json")
            if not isinstance(config, str):
                config = hub.hf_hub_download(self._name, "config.json")
        except Exception as error:  # The hub's errors share no base class.
            raise _cannot_load(self._name, error) from error
        return Path(config).parent.name

    def _tokenize(self, tokenizer: Any, model: Any, prompt: str) -> list[int]:
        if tokenizer.chat_template and not model.config.is_encoder_decoder:
            text = tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
            ids = tokenizer.encode(text, add_special_tokens=False)
        else:
            ids = tokenizer.encode(prompt)
        limit = getattr(model.config, "max_position_embeddings", tokenizer.model_max_length)
        if len(ids) > limit:
            raise SociumError(
                f"A prompt has {len(ids):,} tokens, and {self._name} reads at most {limit:,}. "
                "Shorten the persona, signals or messages, or use another model."
            )
        return list(ids)


def _next_token_logits(torch: Any, model: Any, prompts: list[list[int]]) -> Any:
    longest = max(map(len, prompts))
    # Padding goes on the right, where it shifts no position and the mask hides it.
    ids = torch.tensor([p + [0] * (longest - len(p)) for p in prompts], device=model.device)
    lengths = torch.tensor([len(p) for p in prompts], device=model.device)
    mask = (torch.arange(longest, device=model.device) < lengths[:, None]).long()
    inputs = {"input_ids": ids, "attention_mask": mask, "use_cache": False}
    if model.config.is_encoder_decoder:
        start = torch.full_like(ids[:, :1], model.generation_config.decoder_start_token_id)
        return model(**inputs, decoder_input_ids=start).logits[:, 0]
    ends, end_of_row = torch.unique(lengths - 1, return_inverse=True)
    logits = model(**inputs, logits_to_keep=ends).logits
    if logits.shape[1] == longest:  # Some architectures ignore logits_to_keep.
        end_of_row = lengths - 1
    return logits[torch.arange(len(prompts)), end_of_row]


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> tuple[Any, Any]:
    """For a folder, `revision` only keys the cache, so that rewritten files are loaded afresh."""
    torch = require("torch", "embedded")
    transformers = require("transformers", "embedded")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = {"revision": None if Path(name).is_dir() else revision, "trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(name, **source)
        family = "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
        loader = getattr(transformers, f"AutoModelFor{family}")
        model = loader.from_pretrained(name, dtype=torch.float32, **source)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    except (OSError, ValueError) as error:
        raise _cannot_load(name, error) from error
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return tokenizer, model.to(device).eval()


def _cannot_load(name: str, error: Exception) -> SociumError:
    reason = str(error).strip().split("\n")[0]
    return SociumError(
        f"Cannot load {name}: {reason} Check that it is a text model on Hugging Face or a "
        "folder here, and that the first download can reach the network. Or name another model."
    )
