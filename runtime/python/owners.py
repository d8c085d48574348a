"""Objects that own a C handle. Their public faces are subclasses."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn, Self

from atenbind.runtime.python.native import ffi, lib, query
from atenbind.runtime.support import errors


class TensorBase:
    """`_handle` is the ab_tensor as an int. handle.c sets it and frees it."""

    __slots__ = ("__weakref__", "_handle")
    _handle: int

    @property
    def _pointer(self) -> Any:
        """The handle as `lib` takes it. It does not keep the tensor alive."""
        return ffi.cast("ab_tensor", self._handle)


class Owner:
    """Holds `_pointer`, a handle of the C type `_C_TYPE`, and frees it when it goes."""

    _C_TYPE: ClassVar[str]
    _pointer: Any

    def _own(self, pointer: Any) -> None:
        self._pointer = ffi.gc(pointer, getattr(lib, f"{self._C_TYPE}_free"))

    @classmethod
    def _adopt(cls, handle: Any) -> Self:
        """Takes over a handle, given as a pointer or an address."""
        self = object.__new__(cls)
        self._own(ffi.cast(cls._C_TYPE, handle))
        return self

    def __reduce__(self) -> NoReturn:
        raise errors.TypeError(f"a {type(self).__name__} cannot be copied or pickled")


class GeneratorBase(Owner):
    _C_TYPE = "ab_generator"


class StreamBase(Owner):
    _C_TYPE = "ab_stream"


class Storage(Owner):
    """The memory under a tensor, from `Tensor.untyped_storage()`, as `set_` takes it."""

    _C_TYPE = "ab_storage"

    def __init__(self) -> None:
        raise errors.TypeError("a Storage comes from Tensor.untyped_storage()")

    def nbytes(self) -> int:
        size: int = query("size_t", lib.ab_storage_nbytes, self._pointer)
        return size
