"""Convolutions and pooling, in one, two and three dimensions."""

from __future__ import annotations

from typing import Any, ClassVar

from atenbind.generated.python import handles, raw
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.nn.layer import Device, Dtype, Layer, Sizes, per_dimension
from atenbind.runtime.python.training.nn.weighted import Affine
from atenbind.runtime.support import errors

__all__ = [
    "AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveAvgPool3d", "AdaptiveMaxPool1d", "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d", "AvgPool1d", "AvgPool2d", "AvgPool3d", "Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d",
    "ConvTranspose2d", "ConvTranspose3d", "MaxPool1d", "MaxPool2d", "MaxPool3d",
]  # fmt: skip


class _Windowed(Layer):
    _DIMENSIONS: ClassVar[int]

    def _sizes(self, **given: Any) -> dict[str, Any]:
        return {name: per_dimension(sizes, self._DIMENSIONS, name) for name, sizes in given.items()}


def _convolution(padding: tuple[int, ...] | str, **options: Any) -> handles.Layer:
    if not isinstance(padding, str):
        return raw.layer_conv(padding=padding, **options)
    if padding not in ("same", "valid"):
        raise errors.ValueError(f"argument 'padding' is {padding!r}, but must be 'same', 'valid' or numbers")
    return raw.layer_conv(same_padding=padding == "same", **options)


class _Conv(_Windowed, Affine):
    _make = _convolution

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        sizes = self._sizes(kernel_size=kernel_size, stride=stride, dilation=dilation)
        sizes |= {"padding": padding} if isinstance(padding, str) else self._sizes(padding=padding)
        super().__init__(
            device, dtype, in_channels=in_channels, out_channels=out_channels, **sizes, groups=groups, bias=bias,
            padding_mode=padding_mode,
        )  # fmt: skip


class _ConvTranspose(_Windowed, Affine):
    _make = raw.layer_conv_transpose

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: Device = None,
        dtype: Dtype = None,
    ) -> None:
        if padding_mode != "zeros":
            raise errors.ValueError(f"argument 'padding_mode' is {padding_mode!r}, but must be 'zeros'")
        sizes = self._sizes(
            kernel_size=kernel_size, stride=stride, padding=padding, output_padding=output_padding, dilation=dilation
        )
        super().__init__(
            device, dtype, in_channels=in_channels, out_channels=out_channels, **sizes, groups=groups, bias=bias
        )


class _Maximum(_Windowed):
    def forward(self, input: Tensor) -> Any:
        return tuple(raw.layer_run(self._handle, [input])) if self.return_indices else super().forward(input)


class _MaxPool(_Maximum):
    _make = raw.layer_max_pool

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        stride = kernel_size if stride is None else stride
        sizes = self._sizes(kernel_size=kernel_size, stride=stride, padding=padding, dilation=dilation)
        super().__init__(**sizes, return_indices=return_indices, ceil_mode=ceil_mode)


class _AvgPool(_Windowed):
    _make = raw.layer_avg_pool

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        sizes = self._sizes(kernel_size=kernel_size, stride=kernel_size if stride is None else stride, padding=padding)
        super().__init__(
            **sizes, ceil_mode=ceil_mode, count_include_pad=count_include_pad, divisor_override=divisor_override
        )


def _adaptive_pool(output_size: tuple[int | None, ...], **options: bool) -> handles.Layer:
    sizes = [-1 if size is None else size for size in output_size]
    return raw.layer_adaptive_max_pool(sizes, **options) if options else raw.layer_adaptive_avg_pool(sizes)


class _AdaptiveMaxPool(_Maximum):
    _make = _adaptive_pool

    def __init__(self, output_size: int | tuple[int | None, ...] | None, return_indices: bool = False) -> None:
        super().__init__(**self._sizes(output_size=output_size), return_indices=return_indices)


class _AdaptiveAvgPool(_Windowed):
    _make = _adaptive_pool

    def __init__(self, output_size: int | tuple[int | None, ...] | None) -> None:
        super().__init__(**self._sizes(output_size=output_size))


class Conv1d(_Conv):
    _DIMENSIONS = 1


class Conv2d(_Conv):
    _DIMENSIONS = 2


class Conv3d(_Conv):
    _DIMENSIONS = 3


class ConvTranspose1d(_ConvTranspose):
    _DIMENSIONS = 1


class ConvTranspose2d(_ConvTranspose):
    _DIMENSIONS = 2


class ConvTranspose3d(_ConvTranspose):
    _DIMENSIONS = 3


class MaxPool1d(_MaxPool):
    _DIMENSIONS = 1


class MaxPool2d(_MaxPool):
    _DIMENSIONS = 2


class MaxPool3d(_MaxPool):
    _DIMENSIONS = 3


class AvgPool1d(_AvgPool):
    _DIMENSIONS = 1


class AvgPool2d(_AvgPool):
    _DIMENSIONS = 2


class AvgPool3d(_AvgPool):
    _DIMENSIONS = 3


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    _DIMENSIONS = 1


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    _DIMENSIONS = 2


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    _DIMENSIONS = 3


class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    _DIMENSIONS = 1


class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    _DIMENSIONS = 2


class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    _DIMENSIONS = 3
