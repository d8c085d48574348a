"""The Tensor class: the generated methods and operators, and what no schema describes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn, Self

from atenbind.generated.python import stubs
from atenbind.generated.python.methods import TensorMethods
from atenbind.runtime.python import arguments, contents, devices, enums, exchange, indexing, printing
from atenbind.runtime.python.native import adopt, check, ffi, handles, lib, query
from atenbind.runtime.python.owners import Storage
from atenbind.runtime.support import errors


class Tensor(TensorMethods):
    """A libtorch tensor. Make one with `atenbind.tensor`, `from_dlpack`, `from_torch` or a factory operator."""

    __slots__ = ()
    # So that `numpy_scalar * tensor` comes to us.
    __array_priority__ = 1000

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        raise errors.TypeError("make a Tensor with atenbind.tensor(data)")

    # ---- What it is

    @property
    def ndim(self) -> int:
        return stubs.aten_dim(self)

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = handles.shape(self._handle)
        return shape

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else stubs.aten_size_int(self, dim)

    def stride(self, dim: int | None = None) -> Any:
        if dim is not None:
            return stubs.aten_stride_int(self, dim)
        strides = ffi.new("int64_t[]", self.ndim)
        check(lib.ab_tensor_strides(self._pointer, strides, len(strides)))
        return tuple(strides)

    @property
    def dtype(self) -> enums.dtype:
        return enums.dtype(query("ab_dtype", lib.ab_tensor_dtype, self._pointer))

    @property
    def device(self) -> devices.device:
        return devices.from_number(query("ab_device", lib.ab_tensor_device, self._pointer))

    @property
    def layout(self) -> enums.layout:
        return enums.layout(query("ab_layout", lib.ab_tensor_layout, self._pointer))

    @property
    def nbytes(self) -> int:
        size: int = query("size_t", lib.ab_tensor_nbytes, self._pointer)
        return size

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def is_npu(self) -> bool:
        return self.device.type == "npu"

    def element_size(self) -> int:
        return self.dtype.itemsize

    def data_ptr(self) -> int:
        return int(ffi.cast("uintptr_t", query("void *", lib.ab_tensor_data_ptr, self._pointer)))

    def untyped_storage(self) -> Storage:
        return Storage._adopt(query("ab_storage", lib.ab_tensor_storage, self._pointer))

    # ---- Autograd

    @property
    def requires_grad(self) -> bool:
        return bool(query("int", lib.ab_tensor_requires_grad, self._pointer))

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        check(lib.ab_tensor_set_requires_grad(self._pointer, arguments.boolean(value, "requires_grad")))

    @property
    def grad(self) -> Tensor | None:
        return adopt(query("ab_tensor", lib.ab_tensor_grad, self._pointer))

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        check(lib.ab_tensor_set_grad(self._pointer, ffi.cast("ab_tensor", arguments.optional_tensor(value, "grad"))))

    def backward(
        self, gradient: Tensor | None = None, retain_graph: bool | None = None, create_graph: bool = False
    ) -> None:
        """Adds the gradients of this tensor to the `grad` of each leaf."""
        create = arguments.boolean(create_graph, "create_graph")
        retain = create if retain_graph is None else arguments.boolean(retain_graph, "retain_graph")
        given = ffi.cast("ab_tensor", arguments.optional_tensor(gradient, "gradient"))
        check(lib.ab_tensor_backward(self._pointer, given, retain, create))

    # ---- Elsewhere, or as something else

    def cpu(self) -> Tensor:
        return stubs.aten_to_dtype_layout(self, device="cpu")

    def npu(self, device: int | str | devices.device | None = None, non_blocking: bool = False) -> Tensor:
        if device is None or isinstance(device, int):
            device = devices.device("npu", device)
        if devices.device(device).type != "npu":
            raise errors.ValueError(f"argument 'device' is {device}, which is not an npu")
        return stubs.aten_to_dtype_layout(self, device=device, non_blocking=non_blocking)

    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        """As torch's: `to(dtype)`, `to(device)`, `to(device, dtype)`, `to(other)`, or by keyword."""
        if len(args) == 1 and isinstance(args[0], str | devices.device):
            return stubs.aten_to_dtype_layout(self, device=args[0], **kwargs)
        converted: Tensor = self._to(*args, **kwargs)
        return converted

    tolist = contents.tolist
    numpy = exchange.to_numpy
    to_torch = exchange.to_torch
    __array__ = exchange.to_array
    __dlpack__ = exchange.to_dlpack
    __dlpack_device__ = exchange.dlpack_device
    __getitem__ = indexing.get_item
    __setitem__ = indexing.set_item
    __repr__ = printing.describe
    # By identity, as in torch, although == compares elements.
    __hash__ = object.__hash__

    def __copy__(self) -> Tensor:
        return adopt(query("ab_tensor", lib.ab_tensor_retain, self._pointer))

    def __deepcopy__(self, memo: dict[int, object]) -> Tensor:
        memo[id(self)] = copied = contents.tensor(self, requires_grad=self.requires_grad)
        return copied

    def __reduce__(self) -> NoReturn:
        raise errors.TypeError("a Tensor cannot be pickled: store its numpy() or to_torch() form")

    def __len__(self) -> int:
        if self.ndim == 0:
            raise errors.TypeError("a tensor with no dimensions has no length")
        return stubs.aten_size_int(self, 0)

    def __iter__(self) -> Iterator[Tensor]:
        return (stubs.aten_select_int(self, 0, index) for index in range(len(self)))

    def __contains__(self, value: Tensor | complex) -> bool:
        return bool(stubs.aten_any(self.eq(value)))

    def __bool__(self) -> bool:
        return stubs.aten_is_nonzero(self)

    def __int__(self) -> int:
        return int(stubs.aten_item(self))

    def __float__(self) -> float:
        return float(stubs.aten_item(self))

    def __complex__(self) -> complex:
        return complex(stubs.aten_item(self))

    def __index__(self) -> int:
        value = stubs.aten_item(self) if stubs.aten_numel(self) == 1 else None
        if not isinstance(value, int):
            raise errors.TypeError("only an integer tensor of one element can be an index")
        return int(value)

    def __format__(self, spec: str) -> str:
        return format(stubs.aten_item(self), spec) if self.ndim == 0 else object.__format__(self, spec)
