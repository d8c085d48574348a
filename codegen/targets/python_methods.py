"""Which stubs stand behind each method and operator of the Python Tensor."""

from __future__ import annotations

import keyword
from collections.abc import Mapping
from dataclasses import dataclass

from atenbind.codegen.abi.lowering import Kind, Stub

Overloads = Mapping[str, Mapping[str, list[Stub]]]

# What torch offers as attributes, and the operator behind each.
_PROPERTIES = {
    "T": "numpy_T", "H": "matrix_H", "mT": "mT", "mH": "mH", "real": "real", "imag": "imag", "data": "detach",
    "is_leaf": "is_leaf", "retains_grad": "retains_grad", "output_nr": "output_nr", "_version": "_version",
}  # fmt: skip
# The runtime's `to` takes a device alone, which no schema does, and then falls back on this one.
_RENAMED = {"to": "_to"}
_CASTS = {
    "float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16", "long": "int64",
    "int": "int32", "bool": "bool",
}  # fmt: skip

# For each special method: the overload for a tensor, and the one for a number. `r` marks swapped operands.
_BINARY = {
    "add": ("add.Tensor", "add.Scalar"), "radd": ("", "add.Scalar"), "iadd": ("add_.Tensor", "add_.Scalar"),
    "sub": ("sub.Tensor", "sub.Scalar"), "rsub": ("", "rsub.Scalar"), "isub": ("sub_.Tensor", "sub_.Scalar"),
    "mul": ("mul.Tensor", "mul.Scalar"), "rmul": ("", "mul.Scalar"), "imul": ("mul_.Tensor", "mul_.Scalar"),
    "truediv": ("div.Tensor", "div.Scalar"), "rtruediv": ("", "r div.Tensor"),
    "itruediv": ("div_.Tensor", "div_.Scalar"),
    "floordiv": ("floor_divide.default", "floor_divide.Scalar"), "rfloordiv": ("", "r floor_divide.default"),
    "ifloordiv": ("floor_divide_.Tensor", "floor_divide_.Scalar"),
    "mod": ("remainder.Tensor", "remainder.Scalar"), "rmod": ("", "r remainder.Scalar_Tensor"),
    "imod": ("remainder_.Tensor", "remainder_.Scalar"),
    "pow": ("pow.Tensor_Tensor", "pow.Tensor_Scalar"), "rpow": ("", "r pow.Scalar"),
    "ipow": ("pow_.Tensor", "pow_.Scalar"),
    "matmul": ("matmul.default", ""),
    **{name: (f"{name}.Tensor", f"{name}.Scalar") for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{
        f"{prefix}{name}": (f"__{prefix}{name}__.Tensor", f"__{prefix}{name}__.Scalar")
        for name in ("and", "or", "xor", "lshift", "rshift") for prefix in ("", "i")
    },
    **{f"r{name}": ("", f"__{name}__.Scalar") for name in ("and", "or", "xor")},
    "rlshift": ("", "r bitwise_left_shift.Scalar_Tensor"), "rrshift": ("", "r bitwise_right_shift.Scalar_Tensor"),
}  # fmt: skip
_UNARY = {"__neg__": "neg", "__pos__": "positive", "__abs__": "abs", "__invert__": "bitwise_not"}


@dataclass(frozen=True)
class Method:
    name: str
    annotation: str
    value: str


@dataclass(frozen=True)
class SpecialMethod:
    name: str
    with_tensor: str
    with_number: str


def function(stubs: list[Stub]) -> str:
    """An expression for the one wrapper, or for a function that picks among several."""
    wrappers, schema = ", ".join(f"_s.{stub.name}" for stub in stubs), stubs[0].schema
    return wrappers if len(stubs) == 1 else f'overloaded("{schema.namespace}::{schema.name}", {wrappers})'


def methods_of(aten: Overloads) -> list[Method]:
    methods = [
        _method(_RENAMED.get(name, name), stubs)
        for name, overloads in aten.items()
        if not name.startswith("__") and not keyword.iskeyword(name) and name not in _PROPERTIES
        if (stubs := [stub for forms in overloads.values() for stub in forms if stub.operator.is_method])
    ]
    defaults = {name: function(overloads["default"]) for name, overloads in aten.items() if "default" in overloads}
    methods += [Method(name, "", defaults[op]) for name, op in _UNARY.items() if op in defaults]
    methods += [Method(name, "", f"property({defaults[op]})") for name, op in _PROPERTIES.items() if op in defaults]
    if cast := aten.get("to", {}).get("dtype"):
        methods += [
            Method(name, "ClassVar[Callable[[Any], Tensor]]", f"lambda self: _s.{cast[0].name}(self, enums.{dtype})")
            for name, dtype in _CASTS.items()
        ]
    return sorted(methods, key=lambda method: method.name)


def _method(name: str, stubs: list[Stub]) -> Method:
    value = function(stubs)
    if all([item.name for item in stub.inputs[1:2]] == ["self"] for stub in stubs):
        value = f"self_second({value})"
    elif _spreads(stubs):
        value = f"spread({value})"
    if value.startswith("_s."):
        return Method(name, "", value)
    tensors = all(len(stub.outputs) == stub.slots == 1 for stub in stubs)
    return Method(name, f"ClassVar[Callable[..., {'Tensor' if tensors else 'Any'}]]", value)


def _spreads(stubs: list[Stub]) -> bool:
    """Whether an overload takes just one list of ints, and no other could mean something else by a leading int."""
    positional = [[item for item in stub.inputs[1:] if not item.argument.keyword_only] for stub in stubs]
    leading = [items for items in positional if items and items[0].kind in (Kind.INT, Kind.FLOAT, Kind.SCALAR)]
    return bool(leading) and all(len(items) == 1 and items[0].type.is_list for items in leading)


def operators_of(aten: Overloads) -> list[SpecialMethod]:
    def call(entry: str) -> str:
        name, _, overload = entry.removeprefix("r ").partition(".")
        forms = aten.get(name, {}).get(overload)
        return f"_s.{forms[0].name}({'other, self' if entry.startswith('r ') else 'self, other'})" if forms else ""

    specials = [SpecialMethod(f"__{name}__", call(tensor), call(number)) for name, (tensor, number) in _BINARY.items()]
    return sorted((s for s in specials if s.with_tensor or s.with_number), key=lambda special: special.name)
