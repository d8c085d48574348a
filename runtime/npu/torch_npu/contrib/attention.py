"""Attention as BERT and fairseq spell it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from atenbind.runtime.support import errors

_ops = torch.ops.npu
_HEAD_SIZE = 64


def _refuse(**arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise errors.NotImplementedError(f"argument {name!r} has no effect in torch_npu: leave it out")


def fuse_add_softmax_dropout(
    training: bool,
    dropout: Callable[[Tensor], Tensor],
    attn_mask: Tensor,
    attn_scores: Tensor,
    attn_head_size: int,
    p: float = 0.5,
    dim: int = -1,
) -> Tensor:
    """Attention's probabilities. Shapes that a card fuses use `training` and `p`; other shapes call `dropout`."""
    batch, heads, rows, _ = attn_scores.shape
    if dim not in (-1, 3):
        raise errors.ValueError(f"argument 'dim' must be the last dimension, which is the one a card uses, not {dim}")
    scale = attn_head_size**-0.5
    if rows in (128, 256, 384, 512) and batch * heads % 32 == 0:
        return _ops.npu_dropout_with_add_softmax(attn_scores, attn_mask, scale, p if training else 0.0, -1)[2]
    return dropout((attn_scores * scale + attn_mask).softmax(-1))


def npu_fused_attention(
    hidden_states: Tensor,
    attention_mask: Tensor,
    query_kernel: Tensor,
    key_kernel: Tensor,
    value_kernel: Tensor,
    query_bias: Tensor,
    key_bias: Tensor,
    value_bias: Tensor,
    scale: float = 1,
    keep_prob: float = 0,
) -> Tensor:
    """BERT's self-attention over (batch * length, width), in heads of 64. The kernels are (in, out)."""
    if hidden_states.dim() != 2 or len(hidden_states) % 32 or hidden_states.shape[1] not in (768, 1024):
        shape = tuple(hidden_states.shape)
        raise errors.ValueError(f"argument 'hidden_states' must be (a multiple of 32, 768 or 1024), not {shape}")
    heads = (len(attention_mask), -1, hidden_states.shape[1] // _HEAD_SIZE, _HEAD_SIZE)
    projections = (query_kernel, query_bias), (key_kernel, key_bias), (value_kernel, value_bias)
    layers = [torch.addmm(bias, hidden_states, kernel).view(heads).transpose(1, 2) for kernel, bias in projections]
    return _ops.npu_fused_attention_score(*layers, attention_mask, scale, keep_prob)


def npu_fused_attention_with_layernorm(
    hidden_states: Tensor,
    attention_mask: Tensor,
    query_kernel: Tensor,
    key_kernel: Tensor,
    value_kernel: Tensor,
    query_bias: Tensor,
    key_bias: Tensor,
    value_bias: Tensor,
    gamma: Tensor,
    beta: Tensor,
    scale: float = 1,
    keep_prob: float = 0,
) -> tuple[Tensor, Tensor]:
    """`npu_fused_attention` of the layer norm, and the layer norm. Its epsilon, 1e-5, is a guess."""
    norm = nn.functional.layer_norm(hidden_states, hidden_states.shape[-1:], gamma, beta)
    weights = query_kernel, key_kernel, value_kernel, query_bias, key_bias, value_bias
    return npu_fused_attention(norm, attention_mask, *weights, scale, keep_prob), norm


class _MHAConfig:
    """On a card, MultiheadAttention returns (None, None) until `set_fussion` is called. Here it always computes."""

    use_fussion_mha = False

    @classmethod
    def set_fussion(cls) -> None:
        cls.use_fussion_mha = True


class MultiheadAttention(nn.Module):
    """fairseq's layer on `npu_multi_head_attention`: float16 rows of (batch * length, width), and an added mask."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        kdim: int | None = None,
        vdim: int | None = None,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        self_attention: bool = False,
        encoder_decoder_attention: bool = False,
        q_noise: float = 0.0,
        qn_block_size: int = 8,
    ) -> None:
        super().__init__()
        # Quantisation noise is a hook on the projections, which the fused operator never calls.
        _refuse(add_bias_kv=add_bias_kv, add_zero_attn=add_zero_attn, q_noise=q_noise or None)
        self.embed_dim, self.kdim, self.vdim = embed_dim, kdim or embed_dim, vdim or embed_dim
        self.qkv_same_dim = embed_dim == self.kdim == self.vdim
        if embed_dim % num_heads:
            raise errors.ValueError(f"argument 'num_heads' must divide embed_dim, {embed_dim}, and is {num_heads}")
        if self_attention and not self.qkv_same_dim:
            raise errors.ValueError("with 'self_attention', arguments 'kdim' and 'vdim' must equal embed_dim")
        self.num_heads, self.head_dim, self.dropout_prob = num_heads, embed_dim // num_heads, dropout
        self.self_attention, self.encoder_decoder_attention = self_attention, encoder_decoder_attention
        self.qn_block_size, self.onnx_trace, self.tpu = qn_block_size, False, False
        self.k_proj, self.v_proj, self.q_proj, self.out_proj = (
            nn.Linear(width, embed_dim, bias) for width in (self.kdim, self.vdim, embed_dim, embed_dim)
        )
        self.reset_parameters()

    def prepare_for_onnx_export_(self) -> None:
        self.onnx_trace = True

    def prepare_for_tpu_(self, **kwargs: object) -> None:
        self.tpu = True

    def reset_parameters(self) -> None:
        for projection in (self.k_proj, self.v_proj, self.q_proj):
            nn.init.xavier_uniform_(projection.weight, math.sqrt(0.5) if self.qkv_same_dim else 1)
        nn.init.xavier_uniform_(self.out_proj.weight)
        if self.out_proj.bias is not None:
            nn.init.zeros_(self.out_proj.bias)

    def transpose_for_scores(self, x: Tensor) -> Tensor:
        """From (batch, length, width) to (batch, heads, length, head size)."""
        return x.unflatten(-1, (self.num_heads, self.head_dim)).transpose(-3, -2)

    def forward(
        self,
        query: Tensor,
        key: Tensor | None,
        value: Tensor | None,
        bsz: int,
        tgt_len: int,
        s_len: int,
        key_padding_mask: Tensor | None = None,
        incremental_state: dict[str, Any] | None = None,
        need_weights: bool = True,
        static_kv: bool = False,
        attn_mask: Tensor | None = None,
        before_softmax: bool = False,
        need_head_weights: bool = False,
    ) -> tuple[Tensor, None]:
        """As on a card, the weights are never returned, and the source's length is that of `key`."""
        _refuse(incremental_state=incremental_state, static_kv=static_kv, attn_mask=attn_mask)
        _refuse(before_softmax=before_softmax, need_head_weights=need_head_weights)
        if key is None or value is None:
            raise errors.TypeError("arguments 'key' and 'value' must be tensors")
        return self.multi_attn(query, key, value, key_padding_mask, bsz, tgt_len), None

    def multi_attn(
        self, query: Tensor, key: Tensor, value: Tensor, key_padding_mask: Tensor | None, bsz: int, tgt_len: int
    ) -> Tensor:
        src_len = len(key) // bsz
        mask = query.new_zeros(bsz, 1, tgt_len, src_len) if key_padding_mask is None else key_padding_mask
        inputs = self.q_proj, self.k_proj, self.v_proj
        return _ops.npu_multi_head_attention(
            query, key, value, *(each.weight for each in inputs), mask, self.out_proj.weight,
            *(each.bias for each in inputs), self.out_proj.bias, None,
            self.num_heads, self.head_dim, src_len, tgt_len, self.dropout_prob if self.training else 0.0, True,
        )[0]  # fmt: skip

    def apply_sparse_mask(self, attn_weights: Tensor, tgt_len: int, src_len: int, bsz: int) -> Tensor:
        """For subclasses to override."""
        return attn_weights

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """Splits an old checkpoint's joint `in_proj` into the three projections, in place."""
        prefix = f"{name}." if name else ""
        for kind in ("weight", "bias"):
            if (joint := state_dict.pop(f"{prefix}in_proj_{kind}", None)) is not None:
                for letter, part in zip("qkv", joint.chunk(3), strict=True):
                    state_dict[f"{prefix}{letter}_proj.{kind}"] = part
