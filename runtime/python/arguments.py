"""Python arguments as the glue takes them. Each function checks one argument, and names it in its errors.

Whatever is more than one C value travels as bytes: a 64-bit length, -1 for None, and then the items (see glue.c).
"""

from __future__ import annotations

import builtins
import numbers
import operator
import struct
from collections.abc import Callable, Sequence
from enum import Enum
from types import ModuleType
from typing import Any, Final, TypeVar

from atenbind.runtime.python import devices, enums
from atenbind.runtime.python.native import address_of, adopt, ffi, lib, query
from atenbind.runtime.python.owners import GeneratorBase, Owner, Storage, StreamBase, TensorBase
from atenbind.runtime.support import errors

_T = TypeVar("_T")

_INT_MIN, _INT_MAX, _UINT_MAX = -(2**63), 2**63 - 1, 2**64 - 1
_SCALAR_BOOL, _SCALAR_INT, _SCALAR_UINT, _SCALAR_FLOAT, _SCALAR_COMPLEX = range(1, 6)
_NUMBERS = (int, float, numbers.Complex)
_HEADER = 8
_pack_length = struct.Struct("q").pack
_pack_int = struct.Struct("qq").pack
_pack_float = struct.Struct("qd").pack
_pack_scalar = struct.Struct("qiqdd").pack
_NONE = _pack_int(-1, 0)

# The default of an argument that has none in its schema but follows one that has, which Python cannot spell.
REQUIRED: Final[Any] = type("Required", (), {"__repr__": lambda self: "<required>"})()


class WrongTypeError(errors.TypeError):
    """Raised before anything is called, so another overload can be tried."""


def wrong_type(value: object, name: str, expected: str) -> WrongTypeError:
    if value is REQUIRED:
        return WrongTypeError(f"argument {name!r} is missing")
    kind = type(value)
    found = "None" if value is None else kind.__name__
    if kind.__module__.partition(".")[0] in ("torch", "numpy"):
        found = f"{kind.__module__}.{found}"
    hints = {"torch.Tensor": " (use from_torch)", "numpy.ndarray": " (use from_dlpack or tensor)"}
    return WrongTypeError(f"argument {name!r} must be {expected}, not {found}{hints.get(found, '')}")


def _out_of_range(name: str, what: str) -> errors.OverflowError:
    return errors.OverflowError(f"argument {name!r} is out of range for {what}")


def _is_numpy_bool(value: object) -> bool:
    return type(value).__module__ == "numpy" and type(value).__name__ in ("bool", "bool_")


def is_number(value: object) -> bool:
    return isinstance(value, _NUMBERS) or _is_numpy_bool(value)


def _or_none(convert: Callable[[Any, str], _T], none: _T) -> Callable[[Any, str], _T]:
    return lambda value, name: none if value is None else convert(value, name)


# ---- Handles


def tensor(value: object, name: str) -> int:
    if isinstance(value, TensorBase):
        return value._handle
    raise wrong_type(value, name, "a Tensor")


def optional_tensor(value: object, name: str) -> int:
    if value is None:
        return 0
    if isinstance(value, TensorBase):
        return value._handle
    raise wrong_type(value, name, "a Tensor or None")


class _Temporary(int):
    """The handle of a tensor that lives just as long as this does, which is for one call."""

    tensor: TensorBase


def operand(value: object, name: str) -> int:
    """A tensor of an arithmetic operator, where torch takes a number too."""
    if isinstance(value, TensorBase):
        return value._handle
    if not is_number(value):
        raise wrong_type(value, name, "a Tensor or a number")
    number = ffi.from_buffer("ab_scalar[]", scalar(value, name)[_HEADER:])
    made = adopt(query("ab_tensor", lib.ab_tensor_from_number, number))
    handle = _Temporary(made._handle)
    handle.tensor = made
    return handle


def _owned(kind: type[Owner], expected: str) -> Callable[[Any, str], int]:
    def convert(value: object, name: str) -> int:
        if isinstance(value, kind):
            return address_of(value._pointer)
        raise wrong_type(value, name, expected)

    return convert


generator = _owned(GeneratorBase, "a Generator")
storage = _owned(Storage, "a Storage")
stream = _owned(StreamBase, "a Stream")
optional_generator = _or_none(generator, 0)
optional_storage = _or_none(storage, 0)
optional_stream = _or_none(stream, 0)

# ---- Numbers and text


def integer(value: Any, name: str) -> int:
    if type(value) is not int:
        # Ascend's operators take a dtype as its number, in arguments such as dst_type.
        if isinstance(value, enums.dtype) and "type" in name:
            value = value.value
        elif isinstance(value, numbers.Integral) and not isinstance(value, bool):
            value = operator.index(value)
        else:
            raise wrong_type(value, name, "an int")
    if _INT_MIN <= value <= _INT_MAX:
        return value  # type: ignore[no-any-return]
    raise _out_of_range(name, "a 64-bit integer")


def real(value: object, name: str) -> float:
    if type(value) is float:
        return value
    if not isinstance(value, numbers.Real):
        raise wrong_type(value, name, "a float")
    try:
        return float(value)
    except builtins.OverflowError:
        raise _out_of_range(name, "a float") from None


def boolean(value: object, name: str) -> bool:
    if type(value) is bool:
        return value
    if _is_numpy_bool(value):
        return bool(value)
    raise wrong_type(value, name, "a bool")


def optional_integer(value: object, name: str) -> bytes:
    return _NONE if value is None else _pack_int(1, integer(value, name))


def optional_real(value: object, name: str) -> bytes:
    return _NONE if value is None else _pack_float(1, real(value, name))


def optional_boolean(value: object, name: str) -> bytes:
    return _NONE if value is None else _pack_int(1, boolean(value, name))


def scalar(value: Any, name: str) -> bytes:
    kind = type(value)
    if kind is int:
        if _INT_MIN <= value <= _INT_MAX:
            return _pack_scalar(1, _SCALAR_INT, value, 0, 0)
        if 0 < value <= _UINT_MAX:
            return _pack_scalar(1, _SCALAR_UINT, value - 2**64, 0, 0)
        raise _out_of_range(name, "a 64-bit integer")
    if kind is float:
        return _pack_scalar(1, _SCALAR_FLOAT, 0, value, 0)
    if kind is bool or _is_numpy_bool(value):
        return _pack_scalar(1, _SCALAR_BOOL, bool(value), 0, 0)
    if isinstance(value, numbers.Real):
        return scalar(operator.index(value) if isinstance(value, numbers.Integral) else real(value, name), name)
    if isinstance(value, numbers.Complex):
        return _pack_scalar(1, _SCALAR_COMPLEX, 0, value.real, value.imag)
    raise wrong_type(value, name, "a number")


def utf8(value: object, name: str) -> bytes:
    if not isinstance(value, str):
        raise wrong_type(value, name, "a str")
    if "\0" in value:
        raise errors.ValueError(f"argument {name!r} holds a NUL character")
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise errors.ValueError(f"argument {name!r} is not valid Unicode") from None


def string(value: object, name: str) -> bytes:
    return _pack_length(1) + utf8(value, name)


optional_scalar = _or_none(scalar, _NONE)
optional_string = _or_none(string, _NONE)

# ---- Enums and devices


def _member(kind: type[Enum]) -> Callable[[Any, str], int]:
    def convert(value: Any, name: str) -> int:
        if type(value) is kind:
            return value._value_  # type: ignore[no-any-return]
        raise wrong_type(value, name, f"an atenbind.{kind.__name__}")

    return convert


def device(value: object, name: str) -> int:
    if isinstance(value, devices.device):
        return value._number
    if not isinstance(value, str):
        raise wrong_type(value, name, "a device or its name")
    try:
        return devices.number_of(value)
    except errors.ValueError as fault:
        raise errors.ValueError(f"argument {name!r}: {str(fault).partition(': ')[2]}") from None


dtype = _member(enums.dtype)
layout = _member(enums.layout)
memory_format = _member(enums.memory_format)
qscheme = _member(enums.qscheme)
optional_dtype = _or_none(dtype, -1)
optional_layout = _or_none(layout, -1)
optional_memory_format = _or_none(memory_format, -1)
optional_qscheme = _or_none(qscheme, -1)
optional_device = _or_none(device, -1)

# ---- Lists


def items(values: object, name: str, convert: Callable[[Any, str], _T], expected: str) -> list[_T]:
    if not isinstance(values, list | tuple | range):
        raise wrong_type(values, name, f"a list of {expected}")
    return [convert(value, f"{name}[{index}]") for index, value in enumerate(values)]


def _pack(code: str, values: Sequence[object]) -> bytes:
    return struct.pack(f"q{len(values)}{code}", len(values), *values)


def integers(values: object, name: str) -> bytes:
    return _pack("q", items(values, name, integer, "ints"))


def sized_integers(values: object, name: str) -> bytes:
    """An int[N], which one int fills."""
    return _pack_int(1, integer(values, name)) if isinstance(values, numbers.Integral) else integers(values, name)


def reals(values: object, name: str) -> bytes:
    return _pack("d", items(values, name, real, "floats"))


def booleans(values: object, name: str) -> bytes:
    return _pack("i", items(values, name, boolean, "bools"))


def scalars(values: object, name: str) -> bytes:
    packed = items(values, name, scalar, "numbers")
    return _pack_length(len(packed)) + b"".join(item[_HEADER:] for item in packed)


def tensors(values: object, name: str) -> bytes:
    return _pack("q", items(values, name, tensor, "Tensors"))


def tensors_or_nones(values: object, name: str) -> bytes:
    return _pack("q", items(values, name, optional_tensor, "Tensors or None"))


class _Pointers(bytes):
    """Packed addresses, with what they point at."""

    targets: list[Any]


def strings(values: object, name: str) -> bytes:
    targets = [ffi.new("char[]", text) for text in items(values, name, utf8, "strs")]
    packed = _Pointers(_pack("q", [address_of(target) for target in targets]))
    packed.targets = targets
    return packed


optional_integers = _or_none(integers, _NONE)
optional_sized_integers = _or_none(sized_integers, _NONE)
optional_reals = _or_none(reals, _NONE)
optional_booleans = _or_none(booleans, _NONE)
optional_scalars = _or_none(scalars, _NONE)
optional_tensors = _or_none(tensors, _NONE)
optional_tensors_or_nones = _or_none(tensors_or_nones, _NONE)
optional_strings = _or_none(strings, _NONE)

# For each function, the one in shortcuts.c that answers its commonest case.
_SHORTCUTS = {
    "tensor": "handle_of",
    "operand": "handle_of",
    "integer": "integer_of",
    "optional_integer": "packed_integer",
    "real": "real_of",
    "boolean": "boolean_of",
    "scalar": "scalar_of",
    "string": "string_of",
    "integers": "integers_of",
    "sized_integers": "sized_of",
    "tensors": "handles_of",
}


def go_native(shortcuts: ModuleType) -> None:
    """Puts a C function in front of each of these, and of every optional one for None."""
    functions = globals()
    for name in [name for name in functions if name in _SHORTCUTS or name.startswith("optional_")]:
        plain = name.removeprefix("optional_")
        # An optional number is packed, so it cannot share the plain one's shortcut.
        shortcut = _SHORTCUTS.get(name) or (plain not in ("real", "boolean") and _SHORTCUTS.get(plain)) or "nothing"
        for_none = None if name == plain else functions[name](None, name)
        functions[name] = shortcuts.ahead_of(functions[name], for_none, shortcut)
