"""Arguments as the wrappers that release 0.1.0 generated pass them to their own glue. Later wrappers use calls.py.

Handles and enums travel as ints. Whatever is more than one C value travels as bytes: a 64-bit length, -1 for None, and
then the items.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from atenbind.generated.python import raw
from atenbind.runtime.python import accept
from atenbind.runtime.python.accept import (
    REQUIRED as REQUIRED,
    Check,
    boolean as boolean,
    integer as integer,
    is_number as is_number,
    items as items,
    real as real,
    utf8 as utf8,
    wrong_type as wrong_type,
)
from atenbind.runtime.python.calls import kind_of
from atenbind.runtime.python.native import address_of, extension, ffi, lib

_T = TypeVar("_T")
_NONE = struct.pack("qq", -1, 0)
_ONE = struct.pack("q", 1)


class _Handle(int):
    owner: object


class _Packed(bytes):
    targets: object


def _or(none: _T, convert: Check[_T]) -> Check[_T]:
    return lambda value, name: none if value is None else convert(value, name)


def _number(kind: str, attribute: str) -> Check[int]:
    check = kind_of(kind).check
    assert check
    return lambda value, name: getattr(check(value, name), attribute)


def _pack(code: str, values: Sequence[object], targets: object = None) -> bytes:
    """`targets` live as long as the bytes do, which is for one call."""
    packed = _Packed(struct.pack(f"q{len(values)}{code}", len(values), *values))
    packed.targets = targets
    return packed


def _one(code: str, check: Check[Any]) -> Check[bytes]:
    return _or(_NONE, lambda value, name: _pack(code, [check(value, name)]))


def _list(code: str, check: Check[Any], expected: str, fills: bool = False) -> Check[bytes]:
    check_all = accept.list_of(check, expected, fills)
    return lambda values, name: _pack(code, check_all(values, name))


def _pointers(check: Check[Any], expected: str, address: Callable[[Any], int]) -> Check[bytes]:
    def convert(values: object, name: str) -> bytes:
        targets = accept.items(values, name, check, expected)
        return _pack("q", [0 if target is None else address(target) for target in targets], targets)

    return convert


def operand(value: object, name: str) -> int:
    value = accept.operand(value, name)
    owner = value if isinstance(value, extension.TensorBase) else raw.tensor_from_number(value)
    handle = _Handle(owner._handle)
    handle.owner = owner
    return handle


def _scalar(value: object, name: str) -> bytes:
    number = accept.scalar(value, name)
    if isinstance(number, int):
        kind = (
            lib.AB_SCALAR_BOOL if type(number) is bool else lib.AB_SCALAR_UINT if number >= 2**63 else lib.AB_SCALAR_INT
        )
        return struct.pack("iQdd", kind, number % 2**64, 0, 0)
    kind = lib.AB_SCALAR_FLOAT if isinstance(number, float) else lib.AB_SCALAR_COMPLEX
    return struct.pack("iQdd", kind, 0, number.real, number.imag)


def scalar(value: object, name: str) -> bytes:
    return _ONE + _scalar(value, name)


def scalars(values: object, name: str) -> bytes:
    packed = accept.items(values, name, _scalar, "numbers")
    return struct.pack("q", len(packed)) + b"".join(packed)


def string(value: object, name: str) -> bytes:
    return _ONE + utf8(value, name)


tensor = _number("tensor", "_handle")
generator = _number("generator", "_handle")
storage = _number("storage", "_handle")
stream = _number("stream", "_handle")
dtype = _number("dtype", "_value_")
layout = _number("layout", "_value_")
memory_format = _number("memory_format", "_value_")
qscheme = _number("qscheme", "_value_")
device = _number("device", "_number")
integers = _list("q", integer, "ints")
sized_integers = _list("q", integer, "ints", fills=True)
reals = _list("d", real, "floats")
booleans = _list("i", boolean, "bools")
tensors = _pointers(accept.tensor, "Tensors", lambda target: target._handle)
tensors_or_nones = _pointers(accept.optional_tensor, "Tensors or None", lambda target: target._handle)
strings = _pointers(lambda value, name: ffi.new("char[]", utf8(value, name)), "strs", address_of)

optional_tensor = _or(0, tensor)
optional_generator = _or(0, generator)
optional_storage = _or(0, storage)
optional_stream = _or(0, stream)
optional_dtype = _or(-1, dtype)
optional_layout = _or(-1, layout)
optional_memory_format = _or(-1, memory_format)
optional_qscheme = _or(-1, qscheme)
optional_device = _or(-1, device)
optional_integer = _one("q", integer)
optional_real = _one("d", real)
optional_boolean = _one("q", boolean)
optional_scalar = _or(_NONE, scalar)
optional_string = _or(_NONE, string)
optional_integers = _or(_NONE, integers)
optional_sized_integers = _or(_NONE, sized_integers)
optional_reals = _or(_NONE, reals)
optional_booleans = _or(_NONE, booleans)
optional_scalars = _or(_NONE, scalars)
optional_tensors = _or(_NONE, tensors)
optional_tensors_or_nones = _or(_NONE, tensors_or_nones)
optional_strings = _or(_NONE, strings)
