"""What a default written in a schema means for its type."""

from __future__ import annotations

import math

from atenbind.codegen.schema.model import Constant, Type, Value

_DTYPE_NAMES = "uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128 bool"
_DTYPE_NICKNAMES = {
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "complex": "complex64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_MEMORY_FORMATS = "contiguous_format preserve_format channels_last channels_last_3d"
_REDUCTIONS: dict[str, Value] = {"Mean": 1, "Sum": 2}
_CONSTANTS: dict[str, dict[str, Value]] = {
    "ScalarType": {
        name: Constant(_DTYPE_NICKNAMES.get(name, name)) for name in [*_DTYPE_NAMES.split(), *_DTYPE_NICKNAMES]
    },
    "Layout": {"strided": Constant("strided")},
    "MemoryFormat": {name: Constant(name) for name in _MEMORY_FORMATS.split()},
    "int": _REDUCTIONS,
    "SymInt": _REDUCTIONS,
}
_LITERALS: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "SymInt": (int,),
    "DeviceIndex": (int,),
    "float": (int, float),
    "SymFloat": (int, float),
    "bool": (bool,),
    "SymBool": (bool,),
    "Scalar": (bool, int, float),
    "str": (str,),
    "Device": (str,),
}


def interpret(written: Value, type_: Type) -> Value:
    """The value of a default; ValueError carries a hint where it does not suit the type."""
    if written is None:
        if not type_.optional:
            raise ValueError(f"only an optional can be None: write '{type_}?'")
        return None
    if type_.is_list:
        if isinstance(written, tuple):
            return tuple(interpret(item, type_.element) for item in written)
        if type_.size is None:
            raise ValueError("write a list, such as [] or [1, 2]")
        return (interpret(written, type_.element),) * type_.size
    constants = _CONSTANTS.get(type_.name, {})
    if isinstance(written, Constant) and written.name in constants:
        return constants[written.name]
    if type(written) not in _LITERALS.get(type_.name, ()):
        raise ValueError(_expected(type_, constants))
    if isinstance(written, int) and not -(2**63) <= written < 2**63:
        raise ValueError("integers have 64 bits")
    if isinstance(written, float) and not math.isfinite(written):
        raise ValueError("the number is too large for a double")
    if isinstance(written, str) and "\0" in written:
        raise ValueError("a C string cannot hold NUL")
    return float(written) if isinstance(written, int) and type_.name in ("float", "SymFloat") else written


def _expected(type_: Type, constants: dict[str, Value]) -> str:
    words = {bool: "True or False", int: "an integer", float: "a decimal number", str: "quoted text"}
    choices = [words[kind] for kind in _LITERALS.get(type_.name, ())] or list(constants)
    return f"expected {' or '.join(choices)}" if choices else f"a {type_.name} can only default to None"
