"""Faster ways to do the same arithmetic on a CPU."""

import platform
from typing import Any

import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

Block = tuple[slice, torch.Tensor, torch.Tensor]
"""Some consecutive tokens, the tokens that any of them attends to, and that part of the mask."""

BLOCK = 96
_ATTENTION = "socium_blocks"
# The operator that torch.compile uses. Builds without oneDNN lack it.
_LINEAR: Any = getattr(torch.ops.mkldnn, "_linear_pointwise", None)


def quicken(model: Any) -> None:
    if model.device.type != "cpu":
        return
    if _LINEAR and platform.machine() in ("x86_64", "AMD64"):
        for module in model.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = _OneDnnLinear
    if model.config._attn_implementation == "sdpa" and not model.config.is_encoder_decoder:
        model.set_attn_implementation(_ATTENTION)


def blocks(model: Any, mask: torch.Tensor) -> dict[str, list[Block]]:
    """The argument that lets a model skip the parts of a mask that hide everything."""
    if model.config._attn_implementation != _ATTENTION:
        return {}
    spans = [slice(start, start + BLOCK) for start in range(0, len(mask), BLOCK)]
    seen = [(mask[span] == 0).any(0).nonzero()[:, 0] for span in spans]
    return {"blocks": [(s, k, mask[s, k][None, None]) for s, k in zip(spans, seen, strict=True)]}


class _OneDnnLinear(torch.nn.Linear):
    """Torch's default, MKL, runs at half speed on AMD processors."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.numel() < 8 * self.in_features:
            return super().forward(input)
        return torch.as_tensor(_LINEAR(input, self.weight, self.bias, "none", [], ""))


def _attend(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    if not (parts := options.pop("blocks", None)):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    outputs = [
        sdpa_attention_forward(
            module, query[:, :, span], key[:, :, seen], value[:, :, seen], mask, **options
        )[0]
        for span, seen, mask in parts
    ]
    return torch.cat(outputs, dim=1), None


transformers.AttentionInterface.register(_ATTENTION, _attend)
transformers.AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
