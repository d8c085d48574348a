"""Results other than one tensor, which the glue writes into an array of 64-bit words. Each reader takes a position."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from atenbind.runtime.python import devices, enums
from atenbind.runtime.python.generators import Generator
from atenbind.runtime.python.native import ffi, handles, lib, take_text
from atenbind.runtime.python.owners import Storage, StreamBase

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

_T = TypeVar("_T")
_Tuple = TypeVar("_Tuple", bound=tuple[Any, ...])


def words(count: int) -> Any:
    return ffi.new("int64_t[]", count)


@cache
def _result_class(fields: str) -> type[tuple[Any, ...]]:
    return namedtuple("Result", fields, rename=True)


def named(fields: str, values: _Tuple) -> _Tuple:
    """The values as a named tuple."""
    return tuple.__new__(_result_class(fields), values)  # type: ignore[return-value]


def _read(c_type: str, make: Callable[[Any], _T]) -> Callable[[Any, int], _T]:
    return lambda out, at: make(ffi.cast(c_type + "*", out + at)[0])


def _read_list(c_type: str, make: Callable[[Any], _T]) -> Callable[[Any, int], list[_T]]:
    def read(out: Any, at: int) -> list[_T]:
        return take_list(ffi.cast(c_type + "*", out[at]), ffi.cast("int *", out + at + 1)[0], make)

    return read


def take_list(items: Any, length: int, make: Callable[[Any], _T]) -> list[_T]:
    """A list that a call returned, which is then freed."""
    values = ffi.unpack(items, length)
    lib.ab_list_free(items)
    return list(map(make, values))


def _tensor(address: int) -> Tensor:
    tensor: Tensor = handles.adopt(address)
    return tensor


def _number(value: Any) -> Any:
    if value.kind == lib.AB_SCALAR_FLOAT:
        return value.real
    if value.kind == lib.AB_SCALAR_COMPLEX:
        return complex(value.real, value.imag)
    if value.kind == lib.AB_SCALAR_BOOL:
        return bool(value.integer)
    return value.integer % 2**64 if value.kind == lib.AB_SCALAR_UINT else value.integer


def integer(out: Any, at: int) -> int:
    value: int = out[at]
    return value


real = _read("double", float)
boolean = _read("int", bool)
scalar = _read("ab_scalar", _number)
string = _read("char *", take_text)
dtype = _read("ab_dtype", enums.dtype)
layout = _read("ab_layout", enums.layout)
memory_format = _read("ab_memory_format", enums.memory_format)
qscheme = _read("ab_qscheme", enums.qscheme)
device = _read("ab_device", devices.from_number)
generator = _read("ab_generator", Generator._adopt)
storage = _read("ab_storage", Storage._adopt)
stream = _read("ab_stream", StreamBase._adopt)
tensors = _read_list("intptr_t", _tensor)
integers = _read_list("int64_t", int)
reals = _read_list("double", float)
booleans = _read_list("int", bool)
