"""Recurrent layers, attention and the transformer's layers."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, ClassVar

from atenbind.generated.python import raw
from atenbind.runtime.python import validation
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.nn.activations import Dropout
from atenbind.runtime.python.training.nn.containers import ModuleList
from atenbind.runtime.python.training.nn.layer import Device, Dtype, Layer
from atenbind.runtime.python.training.nn.module import Module, Role
from atenbind.runtime.python.training.nn.weighted import LayerNorm, Linear
from atenbind.runtime.support import errors

__all__ = [
    "GRU", "LSTM", "MultiheadAttention", "TransformerDecoder", "TransformerDecoderLayer", "TransformerEncoder",
    "TransformerEncoderLayer",
]  # fmt: skip


class LSTM(Layer):
    _make = raw.layer_lstm

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        super().__init__(
            device, dtype, input_size=input_size, hidden_size=hidden_size, num_layers=num_layers, bias=bias,
            batch_first=batch_first, dropout=dropout, bidirectional=bidirectional, proj_size=proj_size,
        )  # fmt: skip

    def forward(self, input: Tensor, hx: Sequence[Tensor] | None = None) -> Any:
        state = [] if hx is None else validation.items(hx, "hx", validation.tensor, "two Tensors")
        output, h, c = raw.layer_run(self._handle, [validation.tensor(input, "input"), *state])
        return output, (h, c)


class GRU(Layer):
    _make = raw.layer_gru

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        super().__init__(
            device, dtype, input_size=input_size, hidden_size=hidden_size, num_layers=num_layers, bias=bias,
            batch_first=batch_first, dropout=dropout, bidirectional=bidirectional,
        )  # fmt: skip

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Any:
        state = [] if hx is None else [validation.tensor(hx, "hx")]
        return tuple(raw.layer_run(self._handle, [validation.tensor(input, "input"), *state]))


class MultiheadAttention(Layer):
    _make = raw.layer_multihead_attention
    _OPTIONAL: ClassVar[dict[str, Role]] = dict.fromkeys(
        ("in_proj_weight", "q_proj_weight", "k_proj_weight", "v_proj_weight", "in_proj_bias", "bias_k", "bias_v"),
        "parameter",
    )

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        super().__init__(
            device, dtype, embed_dim=embed_dim, num_heads=num_heads, dropout=dropout, bias=bias,
            add_bias_kv=add_bias_kv, add_zero_attn=add_zero_attn, kdim=kdim, vdim=vdim, batch_first=batch_first,
        )  # fmt: skip

    def _wrap_child(self, name: str) -> Module:
        return Linear._child_of(self, name, in_features=self.embed_dim, out_features=self.embed_dim, bias=self.bias)

    def forward(  # type: ignore[override]
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        output, weights = raw.layer_attend(
            self._handle, query, key, value, key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal
        )
        return output, weights


class _TransformerLayer(Layer):
    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Module = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        if not isinstance(activation, str | Module):
            raise validation.wrong_type(activation, "activation", "'relu', 'gelu' or a Module")
        named = {"activation": activation} if isinstance(activation, str) else {}
        super().__init__(
            device, dtype, d_model=d_model, nhead=nhead, dim_feedforward=dim_feedforward, dropout=dropout, **named,
            layer_norm_eps=layer_norm_eps, batch_first=batch_first, norm_first=norm_first, bias=bias,
        )  # fmt: skip
        if not named:
            self.activation = activation

    def _wrap_child(self, name: str) -> Module:
        width, inner, bias, p = self.d_model, self.dim_feedforward, self.bias, self._options["dropout"]
        if name.endswith("attn"):
            return MultiheadAttention._child_of(
                self, name, embed_dim=width, num_heads=self.nhead, dropout=p, bias=bias, batch_first=self.batch_first
            )
        if name.startswith("linear"):
            taken, given = (width, inner) if name == "linear1" else (inner, width)
            return Linear._child_of(self, name, in_features=taken, out_features=given, bias=bias)
        if name.startswith("norm"):
            return LayerNorm._child_of(self, name, normalized_shape=(width,), eps=self.layer_norm_eps, bias=bias)
        return Dropout._child_of(self, name, p=p)

    def _check_children(self) -> None:
        """The runtime would run the base class's forward pass for a subclass of one of its own layers."""
        for name, child in self._members("child"):
            is_called = name.rstrip("123") in ("self_attn", "multihead_attn", "linear", "norm", "dropout", "activation")
            if is_called and isinstance(child, Layer) and not child.forward.__module__.startswith(__package__):
                raise errors.TypeError(
                    f"the child {name!r} overrides the forward of a built-in layer, which a {type(self).__name__} "
                    "cannot call: derive it from Module, and give it that layer as a child"
                )

    def extra_repr(self) -> str:
        return f"norm_first={self.norm_first}"


class TransformerEncoderLayer(_TransformerLayer):
    _make = raw.layer_transformer_encoder_layer

    def forward(
        self,
        src: Tensor,
        src_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        self._check_children()
        return raw.layer_encode(self._handle, src, src_mask, src_key_padding_mask, is_causal)


class TransformerDecoderLayer(_TransformerLayer):
    _make = raw.layer_transformer_decoder_layer

    def forward(  # type: ignore[override]
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        self._check_children()
        masks = tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask
        return raw.layer_decode(self._handle, tgt, memory, *masks, tgt_is_causal, memory_is_causal)


class _Stack(Module):
    """Calls copies of a layer from Python, as Sequential does, so the layer may be of any class."""

    def __init__(self, layer: Module, num_layers: int, norm: Module | None) -> None:
        super().__init__()
        self.layers = ModuleList(copy.deepcopy(layer) for _ in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def _through(self, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        for layer in self.layers:
            x = layer(x, *args, **kwargs)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    def __init__(
        self, encoder_layer: Module, num_layers: int, norm: Module | None = None, enable_nested_tensor: bool = False
    ) -> None:
        if enable_nested_tensor:
            raise errors.NotImplementedError("argument 'enable_nested_tensor' must be False")
        super().__init__(encoder_layer, num_layers, norm)

    def forward(
        self,
        src: Tensor,
        mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool | None = None,
    ) -> Tensor:
        return self._through(src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal))


class TransformerDecoder(_Stack):
    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        return self._through(
            tgt, memory, tgt_mask=tgt_mask, memory_mask=memory_mask, tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask, tgt_is_causal=bool(tgt_is_causal),
            memory_is_causal=memory_is_causal,
        )  # fmt: skip
