"""Linear layers, embeddings and norms."""

from __future__ import annotations

from typing import ClassVar

from atenbind.generated.python import raw
from atenbind.runtime.python import validation
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.nn.layer import Device, Dtype, Layer, Sizes
from atenbind.runtime.python.training.nn.module import Role
from atenbind.runtime.support import errors

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "Embedding", "GroupNorm", "LayerNorm", "Linear", "RMSNorm"]

_a_shape = validation.list_of(validation.integer, "ints", fills=True)


class Affine(Layer):
    _OPTIONAL: ClassVar[dict[str, Role]] = {"weight": "parameter", "bias": "parameter"}


class Linear(Affine):
    _make = raw.layer_linear

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: Device = None, dtype: Dtype = None
    ) -> None:
        super().__init__(device, dtype, in_features=in_features, out_features=out_features, bias=bias)


class Embedding(Layer):
    _make = raw.layer_embedding

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        *,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        super().__init__(
            device, dtype, num_embeddings=num_embeddings, embedding_dim=embedding_dim, padding_idx=padding_idx,
            max_norm=max_norm, norm_type=norm_type, scale_grad_by_freq=scale_grad_by_freq, sparse=sparse,
        )  # fmt: skip


class _BatchNorm(Layer):
    _make = raw.layer_batch_norm
    _OPTIONAL: ClassVar[dict[str, Role]] = {
        **Affine._OPTIONAL,
        **dict.fromkeys(("running_mean", "running_var", "num_batches_tracked"), "buffer"),
    }
    _RANKS: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Device = None,
        dtype: Dtype = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            device, dtype, num_features=num_features, eps=eps, momentum=momentum, affine=affine,
            track_running_stats=track_running_stats, bias=bias,
        )  # fmt: skip

    def forward(self, input: Tensor) -> Tensor:
        if validation.tensor(input, "input").ndim not in self._RANKS:
            ranks = " or ".join(map(str, self._RANKS))
            raise errors.ValueError(f"{type(self).__name__} needs {ranks} dimensions, but its input has {input.ndim}")
        return super().forward(input)


class BatchNorm1d(_BatchNorm):
    _RANKS = (2, 3)


class BatchNorm2d(_BatchNorm):
    _RANKS = (4,)


class BatchNorm3d(_BatchNorm):
    _RANKS = (5,)


class LayerNorm(Affine):
    _make = raw.layer_layer_norm

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        shape = tuple(_a_shape(normalized_shape, "normalized_shape"))
        super().__init__(
            device, dtype, normalized_shape=shape, eps=eps, elementwise_affine=elementwise_affine, bias=bias
        )


class GroupNorm(Affine):
    _make = raw.layer_group_norm

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Device = None,
        dtype: Dtype = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            device, dtype, num_groups=num_groups, num_channels=num_channels, eps=eps, affine=affine, bias=bias
        )


class RMSNorm(Layer):
    _make = raw.layer_rms_norm
    _OPTIONAL: ClassVar[dict[str, Role]] = {"weight": "parameter"}

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        shape = tuple(_a_shape(normalized_shape, "normalized_shape"))
        super().__init__(device, dtype, normalized_shape=shape, eps=eps, elementwise_affine=elementwise_affine)
