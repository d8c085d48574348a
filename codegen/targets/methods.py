"""Which operators are methods of a tensor in each language's package, and under which names.

A name follows from the operator's own schema and the fixed table below, so a new overload renames nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass

from atenbind.codegen.abi.functions import Function, Item

# The overloads that also go by their operator's bare name. Entries are for good: add, but never change one.
_USUAL = """
    add.Tensor add_.Tensor sub.Tensor sub_.Tensor mul.Tensor mul_.Tensor div.Tensor div_.Tensor
    remainder.Tensor fmod.Tensor pow.Tensor_Scalar pow_.Scalar lerp.Scalar lerp_.Scalar
    eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor bitwise_and.Tensor bitwise_or.Tensor bitwise_xor.Tensor
    softmax.int log_softmax.int transpose.int movedim.int flatten.using_ints unflatten.int
    select.int slice.Tensor split.Tensor unbind.int repeat_interleave.self_int
    fill_.Scalar masked_fill.Scalar masked_fill_.Scalar scatter.src scatter_.src bernoulli_.float
    empty.memory_format norm.Scalar
"""
_SHORT_NAMES = {f"aten::{name}": name.partition(".")[0] for name in _USUAL.split()} | {
    "aten::sum.dim_IntList": "sum_dim",
    "aten::prod.dim_int": "prod_dim",
    "aten::cross_entropy_loss": "cross_entropy",
}
# What the languages spell in their own way, and the arguments that they give. The others must have defaults.
_SHORTCUTS = {
    "add": ("aten_add_tensor", "self", "other"),
    "sub": ("aten_sub_tensor", "self", "other"),
    "mul": ("aten_mul_tensor", "self", "other"),
    "div": ("aten_div_tensor", "self", "other"),
    "rem": ("aten_remainder_tensor", "self", "other"),
    "and": ("aten_bitwise_and_tensor", "self", "other"),
    "or": ("aten_bitwise_or_tensor", "self", "other"),
    "xor": ("aten_bitwise_xor_tensor", "self", "other"),
    "gt": ("aten_gt_tensor", "self", "other"),
    "ge": ("aten_ge_tensor", "self", "other"),
    "pow": ("aten_pow_tensor_tensor", "self", "exponent"),
    "matmul": ("aten_matmul", "self", "other"),
    "neg": ("aten_neg", "self"),
    "not": ("aten_bitwise_not", "self"),
    "clone": ("aten_clone", "self"),
    "item": ("aten_item", "self"),
    "to": ("aten_to_dtype_layout", "self", "device"),
}


@dataclass(frozen=True, slots=True)
class Method:
    """`receiver` is None for an operator such as `zeros` or `cat`, which no one tensor stands in front of."""

    name: str
    function: Function
    receiver: Item | None


@dataclass(frozen=True, slots=True)
class Shortcut:
    function: Function
    given: tuple[str, ...]

    def arguments(self, values: Iterable[str], left_out: str) -> list[str]:
        """Every argument of the function, from the values of those that are given."""
        spelt = dict(zip(self.given, values, strict=True))
        return [spelt.get(item.name, left_out) for item in self.function.arguments]


def tensor_methods(operators: Iterable[Function], taken: Set[str]) -> list[Method]:
    """A name in `taken`, which holds the language's keywords and what its tensor has already, gets `_op`."""
    reserved = {*taken, *_SHORT_NAMES.values()}
    methods: dict[str, Method] = {}
    # aten's come first, so that `foo::bar` cannot take the name of `aten::foo_bar`.
    for function in sorted(filter(_is_wanted, operators), key=lambda function: not _is_aten(function)):
        name = function.name.removeprefix("aten_")
        names = [f"{name}_op" if name in reserved else name]
        if function.stub and function.stub.version == 1 and function.label in _SHORT_NAMES:
            names.insert(0, _SHORT_NAMES[function.label])
        for name in names:
            methods.setdefault(name, Method(name, function, _receiver(function)))
    return list(methods.values())


def shortcuts(operators: Iterable[Function]) -> dict[str, Shortcut]:
    """Those whose operators are among the bindings, in a form that suits."""
    by_name = {function.name: function for function in operators}
    found = {
        name: Shortcut(by_name[function], tuple(given))
        for name, (function, *given) in _SHORTCUTS.items()
        if function in by_name
    }
    return {name: shortcut for name, shortcut in found.items() if _suits(shortcut)}


def _suits(shortcut: Shortcut) -> bool:
    arguments = shortcut.function.arguments
    required = {item.name for item in arguments if item.default is None}
    return required <= set(shortcut.given) <= {item.name for item in arguments}


def _is_aten(function: Function) -> bool:
    return function.label.startswith("aten::")


def _is_wanted(function: Function) -> bool:
    """The method variants, and the rest of aten that models are written in, such as `linear` and `gelu`."""
    assert function.stub
    schema = function.stub.schema
    if function.stub.operator.is_method:
        return True
    is_internal = schema.name.startswith("_") or "_backward" in schema.name
    return _is_aten(function) and not is_internal and not any(argument.is_out for argument in schema.arguments)


def _receiver(function: Function) -> Item | None:
    assert function.stub
    own = [item for item in function.arguments if item.name == "self" and function.stub.operator.is_method]
    candidates = (*own, *function.arguments[:1])
    return next((item for item in candidates if item.kind == "tensor" and not (item.is_list or item.optional)), None)
