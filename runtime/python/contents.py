"""Tensors from Python data, and Python data from tensors."""

from __future__ import annotations

import numbers
import sys
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from atenbind.generated.python import raw, stubs
from atenbind.runtime.python import accept, devices, enums, exchange
from atenbind.runtime.python.owners import TensorBase
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

MAX_DIMENSIONS = 64
# The dtypes that `array` and `memoryview` can read and write. The others go through a wider one.
_CODES = {
    enums.uint8: "B", enums.int8: "b", enums.int16: "h", enums.uint16: "H", enums.int32: "i", enums.uint32: "I",
    enums.int64: "q", enums.uint64: "Q", enums.float32: "f", enums.float64: "d",
}  # fmt: skip
_PLAIN = {bool: enums.bool, int: enums.int64, float: enums.float32}


def tensor(
    data: Any,
    dtype: enums.dtype | None = None,
    device: devices.device | str | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A copy of a number, nested lists of numbers, an array or a tensor.

    As in torch, Python floats give float32 and ints give int64.
    """
    accept.optional_dtype(dtype, "dtype")
    accept.or_none(accept.device)(device, "device")
    if isinstance(data, TensorBase) or exchange.is_torch_tensor(data):
        source = stubs.aten_detach(data if isinstance(data, TensorBase) else exchange.from_torch(data))  # type: ignore[arg-type]
        made = stubs.aten__to_copy(source, dtype=dtype, device=device)
    else:
        made = _from_array(data) if hasattr(data, "__array__") else _from_lists(data, dtype)
        if dtype is not None or device is not None:
            made = stubs.aten_to_dtype_layout(made, dtype=dtype, device=device)
    if accept.boolean(requires_grad, "requires_grad"):
        made.requires_grad = True
    return made


def from_bytes(data: Any, shape: Sequence[int], dtype: enums.dtype) -> Tensor:
    return raw.tensor_from_data(data, memoryview(data).nbytes, array("q", shape), len(shape), dtype, "cpu")


def to_bytes(self: Tensor) -> bytearray:
    data = bytearray(self.nbytes)
    raw.tensor_copy_data(self, data, len(data))
    return data


def _from_array(data: Any) -> Tensor:
    values = sys.modules["numpy"].asarray(data) if "numpy" in sys.modules else data.__array__()
    dtype = enums.dtype.__members__.get(values.dtype.name)
    if dtype is None:
        raise errors.TypeError(f"argument 'data' is an array of {values.dtype}, which no tensor can hold")
    return from_bytes(values.astype(values.dtype.newbyteorder("="), copy=False).tobytes(), values.shape, dtype)


def _flatten(data: Any) -> tuple[list[int], list[Any]]:
    shape, level = ([len(data)], data) if type(data) is list else ([], [data])
    while level:
        kinds = set(map(type, level))
        if kinds <= _PLAIN.keys():
            break
        if any(hasattr(kind, "tolist") for kind in kinds):
            level = [item.tolist() if hasattr(item, "tolist") else item for item in level]
            kinds = set(map(type, level))
        nested = [issubclass(kind, list | tuple | range) for kind in kinds]
        if not any(nested):
            break
        if not all(nested) or len(set(map(len, level))) > 1:
            raise errors.ValueError(f"argument 'data' is ragged: the rows of dimension {len(shape)} differ in length")
        if len(shape) == MAX_DIMENSIONS:
            raise errors.ValueError(f"argument 'data' has more than {MAX_DIMENSIONS} dimensions")
        shape.append(len(level[0]))
        level = [item for row in level for item in row]
    return shape, level


def _natural_dtype(values: list[Any]) -> enums.dtype:
    kinds = set(map(type, values))
    if len(kinds) == 1 and type(values[0]) in _PLAIN:
        return _PLAIN[type(values[0])]
    for kind in kinds:
        if not issubclass(kind, numbers.Complex):
            raise accept.wrong_type(next(v for v in values if type(v) is kind), "data", "numbers")
    if not all(issubclass(kind, numbers.Real) for kind in kinds):
        return enums.complex64
    if not kinds or not all(issubclass(kind, numbers.Integral) for kind in kinds):
        return enums.float32
    return enums.int64


def _from_lists(data: Any, wanted: enums.dtype | None) -> Tensor:
    shape, values = _flatten(data)
    natural = _natural_dtype(values)
    dtype = wanted or natural
    if natural.is_complex and not dtype.is_complex:
        raise errors.TypeError(f"argument 'data' holds complex numbers, which {dtype} cannot")
    try:
        if dtype is enums.bool:
            return from_bytes(bytes(map(bool, values)), shape, dtype)
        if dtype.is_complex:
            parts = array("d", (part for value in values for part in (value.real, value.imag)))
            return stubs.aten_to_dtype(from_bytes(parts, shape, enums.complex128), dtype)
        if dtype not in _CODES:
            return stubs.aten_to_dtype(from_bytes(array("d", values), shape, enums.float64), dtype)
        return from_bytes(array(_CODES[dtype], values if dtype.is_floating_point else map(int, values)), shape, dtype)
    except (OverflowError, ValueError):
        raise errors.OverflowError(f"argument 'data' holds a number that is out of range for {dtype}") from None


def has_numbers(dtype: enums.dtype) -> bool:
    """Whether each element is one plain number: not raw bits, packed, or quantised."""
    floating = dtype.is_floating_point and dtype is not enums.float4_e2m1fn_x2
    return floating or dtype.is_complex or dtype is enums.bool or dtype in _CODES


def tolist(self: Tensor) -> Any:
    """For the tensors that the native `tolist` cannot read as they are."""
    dtype = self.dtype
    if not has_numbers(dtype):
        raise errors.TypeError(f"{dtype} has no Python numbers: dequantise the tensor, or view it as another dtype")
    if len(self.shape) > MAX_DIMENSIONS:
        return [row.tolist() for row in self]
    return stubs.aten_to_dtype(self.detach().cpu(), enums.complex128 if dtype.is_complex else enums.float32).tolist()
