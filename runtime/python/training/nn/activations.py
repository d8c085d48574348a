"""Activations, dropout and the other modules that are one operator with no window."""

from __future__ import annotations

from functools import partial

from atenbind.generated.python import raw
from atenbind.runtime.python.training.nn.layer import Device, Dtype, Layer

__all__ = [
    "ELU", "GELU", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "Flatten", "Hardsigmoid", "Hardswish", "Identity",
    "LeakyReLU", "LogSoftmax", "Mish", "PReLU", "ReLU", "ReLU6", "SiLU", "Sigmoid", "Softmax", "Softplus", "Tanh",
]  # fmt: skip


class _Plain(Layer):
    def __init__(self) -> None:
        super().__init__()


class _MaybeInPlace(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__(inplace=inplace)


class _AlongDimension(Layer):
    def __init__(self, dim: int) -> None:
        super().__init__(dim=dim)


class _Dropping(Layer):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__(p=p, inplace=inplace)


class Identity(_Plain):
    _make = raw.layer_identity


class Sigmoid(_Plain):
    _make = raw.layer_sigmoid


class Tanh(_Plain):
    _make = raw.layer_tanh


class ReLU(_MaybeInPlace):
    _make = raw.layer_relu


class ReLU6(_MaybeInPlace):
    _make = raw.layer_relu6


class SiLU(_MaybeInPlace):
    _make = raw.layer_silu


class Mish(_MaybeInPlace):
    _make = raw.layer_mish


class Hardswish(_MaybeInPlace):
    _make = raw.layer_hardswish


class Hardsigmoid(_MaybeInPlace):
    _make = raw.layer_hardsigmoid


class Softmax(_AlongDimension):
    _make = raw.layer_softmax


class LogSoftmax(_AlongDimension):
    _make = raw.layer_log_softmax


class Dropout(_Dropping):
    _make = raw.layer_dropout


class Dropout1d(_Dropping):
    _make = partial(raw.layer_channel_dropout, 1)


class Dropout2d(_Dropping):
    _make = partial(raw.layer_channel_dropout, 2)


class Dropout3d(_Dropping):
    _make = partial(raw.layer_channel_dropout, 3)


class LeakyReLU(Layer):
    _make = raw.layer_leaky_relu

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(negative_slope=negative_slope, inplace=inplace)


class ELU(Layer):
    _make = raw.layer_elu

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(alpha=alpha, inplace=inplace)


class GELU(Layer):
    _make = raw.layer_gelu

    def __init__(self, approximate: str = "none") -> None:
        super().__init__(approximate=approximate)


class Softplus(Layer):
    _make = raw.layer_softplus

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__(beta=beta, threshold=threshold)


class Flatten(Layer):
    _make = raw.layer_flatten

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__(start_dim=start_dim, end_dim=end_dim)


class PReLU(Layer):
    _make = raw.layer_prelu

    def __init__(self, num_parameters: int = 1, init: float = 0.25, device: Device = None, dtype: Dtype = None) -> None:
        super().__init__(device, dtype, num_parameters=num_parameters, init=init)
