"""ATen operators that PyTorch's exporter lacks or gets wrong, in terms of those that it has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


def _elu(self: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    """The exporter applies `input_scale` to positive elements too."""
    return aten.elu(self if input_scale == 1 else torch.where(self > 0, self, self * input_scale), alpha, scale)


def _empty_permuted(size: list[int], physical_layout: list[int], **options: Any) -> Tensor:
    return torch.zeros(size, dtype=options.get("dtype"))


def _flash_attention(
    query: Tensor, key: Tensor, value: Tensor, dropout_p: float = 0, is_causal: bool = False, *,
    attn_mask: Tensor | None = None, scale: float | None = None,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The exporter gives a placeholder for the second result, the logarithm of each row's sum."""
    if (group := query.shape[1] // key.shape[1]) > 1:
        key, value = (x.unsqueeze(2).expand(-1, -1, group, -1, -1).flatten(1, 2) for x in (key, value))
    wide = torch.promote_types(query.dtype, torch.float32)
    scores = query.to(wide) @ key.to(wide).transpose(2, 3) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if attn_mask is not None:
        scores = scores + attn_mask
    if is_causal:
        scores = scores.masked_fill(torch.arange(key.shape[2]) > torch.arange(query.shape[2])[:, None], -torch.inf)
    # A row that sees no key gives zeros.
    logarithm = scores.logsumexp(-1, keepdim=True)
    logarithm = logarithm.masked_fill(logarithm == -torch.inf, 0)
    return (torch.exp(scores - logarithm) @ value.to(wide)).to(query.dtype), logarithm.squeeze(-1)


_REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    aten.elu.default: _elu,
    aten.elu_.default: lambda self, *args, **kwargs: self.copy_(_elu(self, *args, **kwargs)),
    aten.empty_permuted.default: _empty_permuted,
    aten._scaled_dot_product_flash_attention_for_cpu.default: _flash_attention,
}


def replace(program: torch.export.ExportedProgram) -> None:
    """Changes the program's graphs in place. The exporter traces through the functions."""
    for module in program.graph_module.modules():
        for node in module.graph.nodes:
            if node.op == "call_function":
                node.target = _REPLACEMENTS.get(node.target, node.target)
        module.recompile()
