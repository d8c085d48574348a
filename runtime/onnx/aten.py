"""ATen operators that PyTorch's exporter lacks or gets wrong, in terms of those that it has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true

aten = torch.ops.aten


def _elu(self: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    """The exporter applies `input_scale` to positive elements too."""
    return aten.elu(self if input_scale == 1 else torch.where(self > 0, self, self * input_scale), alpha, scale)


def _over_all_axes(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """No axes means all of them, which the exporter takes for a missing argument."""

    def replacement(self: Tensor, dim: list[int] | None = None, keepdim: bool = False, **options: Any) -> Tensor:
        if self.dim() == 0:
            return reduce(self.unsqueeze(0), [0], False, **options)
        return reduce(self, dim or list(range(self.dim())), keepdim, **options)

    return replacement


def _pow(self: Tensor, exponent: Tensor) -> Tensor:
    """The exporter gives the result the dtype of the base."""
    dtype = torch.result_type(self, exponent)
    return self.to(dtype).pow(exponent.to(dtype))


def _copy(self: Tensor, src: Tensor, non_blocking: bool = False) -> Tensor:
    """The exporter does not broadcast."""
    return src.to(self.dtype).expand_as(self).clone()


def _squeeze(self: Tensor, dim: int) -> Tensor:
    """In ONNX it is an error to name an axis whose size is not 1."""
    is_single = self.dim() > 0 and statically_known_true(self.shape[dim] == 1)
    return self.squeeze(dim) if is_single else aten.alias(self)


def _as_strided(self: Tensor, size: list[int], stride: list[int], storage_offset: int | None = None) -> Tensor:
    """ONNX has no strides, and the exporter takes every tensor for a contiguous one."""
    in_memory = self.permute(sorted(range(self.dim()), key=self.stride, reverse=True))
    if not in_memory.is_contiguous():
        raise NotImplementedError("no translation for a tensor with gaps or overlaps")
    start = 0 if storage_offset is None else storage_offset - self.storage_offset()
    positions = torch.full((), start)
    for length, step in zip(size, stride, strict=True):
        positions = positions.unsqueeze(-1) + torch.arange(length) * step
    return in_memory.reshape(-1).index_select(0, positions.reshape(-1)).reshape(size)


def _rsub(self: Tensor, other: float, alpha: float = 1) -> Tensor:
    """The exporter cannot promote the tensor, as `1.0 - mask` needs."""
    return aten.rsub.Scalar(self.to(torch.result_type(self, other)), other, alpha)


def _add(self: Tensor, other: Any, alpha: float = 1) -> Tensor:
    """ONNX does not add truth values."""
    if torch.result_type(self, other) != torch.bool:
        return aten.add.Tensor(self, other, alpha=alpha)
    return self | (other & bool(alpha))


def _for_floats(rounding: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """ONNX does not round whole numbers."""
    return lambda self: rounding(self) if self.is_floating_point() else self.clone()


def _addmm(self: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    """onnxruntime's Gemm takes no whole numbers."""
    if self.is_floating_point():
        return aten.addmm(self, mat1, mat2, beta=beta, alpha=alpha)
    return self * beta + mat1 @ mat2 * alpha


def _masked_fill(self: Tensor, mask: Tensor, value: float) -> Tensor:
    """onnxruntime's Where takes no truth values."""
    if self.dtype != torch.bool:
        return self.masked_fill(mask, value)
    return self | mask if value else self & ~mask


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
    aten.amax.default: _over_all_axes(aten.amax.default),
    aten.amin.default: _over_all_axes(aten.amin.default),
    aten.mean.dim: _over_all_axes(aten.mean.dim),
    aten.pow.Tensor_Tensor: _pow,
    aten.copy.default: _copy,
    aten.squeeze.dim: _squeeze,
    aten.as_strided.default: _as_strided,
    aten.add.Tensor: _add,
    aten.addmm.default: _addmm,
    aten.masked_fill.Scalar: _masked_fill,
    **{op.default: _for_floats(op.default) for op in (aten.round, aten.floor, aten.ceil, aten.trunc)},
    aten.rsub.Scalar: _rsub,
    aten.elu.default: _elu,
    aten.empty_permuted.default: _empty_permuted,
    aten._scaled_dot_product_flash_attention_for_cpu.default: _flash_attention,
}


def replace(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    """The exporter traces through the functions. Writes go first, so that a copy can stand for a view."""
    functional = program.run_decompositions({})
    for module in functional.graph_module.modules():
        for node in module.graph.nodes:
            if node.op == "call_function":
                node.target = _REPLACEMENTS.get(node.target, node.target)
        module.recompile()
    return functional
