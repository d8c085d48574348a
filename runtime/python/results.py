"""Results as Python's. `adopt`, `check` and `take` are those of handle.c; the rest finish what `take` leaves raw."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from atenbind.runtime.python import devices, enums
from atenbind.runtime.python.generators import Generator
from atenbind.runtime.python.native import ffi, handles, lib, take_text
from atenbind.runtime.python.owners import Storage

_T = TypeVar("_T")


def adopt(word: int) -> Any:
    return handles.adopt(word)


def take(word: int, codes: str, *result_class: type) -> Any:
    return handles.take(word, codes, *result_class)


check = adopt


def go_native(handle: ModuleType) -> None:
    """Cuts out the two functions above, which exist because a wrapper looks them up before the library is loaded."""
    globals().update(adopt=handle.adopt, check=handle.adopt, take=handle.take)


class _Named(dict[str, Any]):
    def __missing__(self, fields: str) -> Any:
        return self.setdefault(fields, namedtuple("Result", fields, rename=True))


# The named tuple class for these fields.
NAMED = _Named()


def take_list(items: Any, length: int, make: Callable[[Any], _T]) -> list[_T]:
    """A list that a call returned, which is then freed."""
    values = ffi.unpack(items, length)
    lib.ab_list_free(items)
    return list(map(make, values))


def _list_of(c_type: str, make: Callable[[Any], _T]) -> Callable[[int, int], list[_T]]:
    return lambda address, length: take_list(ffi.cast(c_type + "*", address), length, make)


def scalar(kind: int, integer: int, real: float, imag: float) -> Any:
    if kind == lib.AB_SCALAR_FLOAT:
        return real
    if kind == lib.AB_SCALAR_COMPLEX:
        return complex(real, imag)
    if kind == lib.AB_SCALAR_BOOL:
        return bool(integer)
    return integer % 2**64 if kind == lib.AB_SCALAR_UINT else integer


def string(address: int) -> str:
    return take_text(ffi.cast("char *", address))


def stream(address: int) -> Any:
    from atenbind.runtime.python.npu.streams import Stream  # Late: hardly any operator returns one.

    return Stream._adopt(address)


dtype = enums.dtype
layout = enums.layout
memory_format = enums.memory_format
qscheme = enums.qscheme
device = devices.from_number
generator = Generator._adopt
storage = Storage._adopt
integers = _list_of("int64_t", int)
reals = _list_of("double", float)
booleans = _list_of("int", bool)
