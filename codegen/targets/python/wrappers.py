"""One Python function for each function of the C API, an operator's or the runtime's alike."""

from __future__ import annotations

import keyword
import re
from typing import NamedTuple

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.lowering import ENUMS, Role
from atenbind.codegen.abi.model import ClosureType, Function, Item
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.packages import title
from atenbind.codegen.targets.python.glue import glue_of

_ANNOTATIONS = {
    **dict.fromkeys(("int", "int32", "uint64", "size", "pointer"), "int"),
    "float": "float",
    "bool": "bool",
    "device": "device",
    "scalar": "complex",
    "string": "str",
}
# The operators for whose tensors torch itself takes Python numbers.
_ARITHMETIC = re.compile(
    r"(add|sub|subtract|mul|multiply|div|divide|true_divide|floor_divide|copy)_?|_conj|to|_to_copy"
)
_LOCALS = frozenset({"_named_tuple", "_out", "__debug__"})


class Wrapper(NamedTuple):
    """`binding` is the arguments of `bind` in runtime/python/calls.py, which explains them."""

    function: Function
    binding: str
    signature: str
    body: list[str]


def wrapper_of(function: Function) -> Wrapper:
    names = _names(function)
    order = [item.name for item in (function.stub.c_inputs if function.stub else function.arguments)]
    types = {item.name: _argument_type(function, item) for item in function.arguments}
    arguments = ", ".join(f"{types[name]} {names[name]}" for name in order)
    binding = f'"{function.symbol}", "{glue_of(function).name}", "{arguments}", "{", ".join(_result_types(function))}"'
    passed = names | {i.name: f"new_{i.closure_type}({names[i.name]})" for i in function.arguments if i.is_function}
    call = f"_{function.symbol}({', '.join(passed[name] for name in order)})"
    return Wrapper(function, binding, signature(function), _body(function, call, names))


def function_type(closure: ClosureType) -> str:
    results = list(map(_result_annotation, closure.results))
    returned = f"tuple[{', '.join(results)}]" if len(results) > 1 else results[0] if results else "object"
    return f"Callable[[{', '.join(map(_result_annotation, closure.arguments))}], {returned}]"


def closure_body(closure: ClosureType) -> str:
    """The expression that serves one `call` with `function`."""
    arguments = f"{'*' * (len(closure.arguments) > 1)}{closure.reader.name}(call)" if closure.reader else ""
    results = f"{'*' * (len(closure.results) > 1)}function({arguments})"
    return f"{closure.writer.name}(call, {results})" if closure.writer else results


def class_name(kind: str) -> str:
    """Of a handle or an enum. The enums that torch has too keep its spelling."""
    return kind if kind in ENUMS else title(kind)


def signature(function: Function) -> str:
    names = _names(function)
    parts: list[str] = []
    after_default = False
    for item in function.arguments:
        if item.keyword_only and "*" not in parts:
            parts.append("*")
        part = f"{names[item.name]}: {_argument_annotation(function, item)}"
        if item.default:
            part += f" = {_literal(item.kind, item.default.value)}"
        elif after_default and not item.keyword_only:
            part += " = _REQUIRED"
        after_default = after_default or item.default is not None
        parts.append(part)
    results = [_result_annotation(item) for item in function.results]
    returned = f"tuple[{', '.join(results)}]" if len(results) > 1 else results[0] if results else "None"
    return f"def {function.name}({', '.join(parts)}) -> {returned}"


def _names(function: Function) -> dict[str, str]:
    """Each argument's name in Python: the declared one, with an underscore after a keyword."""
    names: dict[str, str] = {}
    taken = {item.name for item in function.arguments}
    for item in function.arguments:
        name = item.name
        if keyword.iskeyword(name) or name in _LOCALS or name == f"_{function.symbol}":
            while name in taken:
                name += "_"
            taken.add(name)
        names[item.name] = name
    return names


def _takes_number(function: Function, item: Item) -> bool:
    if not function.stub or item.kind != "tensor" or item.is_list or item.optional or item.mutable:
        return False
    schema = function.stub.schema
    return schema.namespace == "aten" and _ARITHMETIC.fullmatch(schema.name) is not None


def _is_filled(item: Item) -> bool:
    return item.kind == "int" and item.size is not None


def _argument_type(function: Function, item: Item) -> str:
    kind = item.kind
    if kind == "pointer":
        type_ = item.parameters[0].type
        kind = "writable" if type_.pointers and not type_.const else kind
    elif kind == "string" and not function.stub:
        kind = "text"
    elif _takes_number(function, item):
        kind = "operand"
    brackets = "?" * item.holds_none + ("[n]" if _is_filled(item) else "[]") if item.is_list else ""
    return kind + brackets + "?" * item.optional


def _result_types(function: Function) -> list[str]:
    if not function.new_results:
        return ["nothing" for parameter in function.parameters if parameter.role is Role.RESULT]
    is_named = len(function.results) > 1
    return [
        "=" * (not function.can_fail)
        + ("slot" if function.stub and item.slot is not None else item.kind + "[]" * item.is_list)
        + f" {item.name}" * (is_named and bool(item.name))
        for item in function.results
    ]


def _annotation(kind: str) -> str:
    return _ANNOTATIONS.get(kind) or "enums." * (kind in runtime_api().enums) + class_name(kind)


def _argument_annotation(function: Function, item: Item) -> str:
    if item.is_function:
        return function_type(runtime_api().closures[item.closure_type])
    text = _annotation(item.kind)
    if item.is_list:
        text = f"Sequence[{text}{' | None' * item.holds_none}]" + " | int" * _is_filled(item)
    elif item.kind == "pointer":
        text = "Any"
    elif item.kind == "device":
        text += " | str"
    elif item.kind == "string" and not function.stub:
        text += " | PathLike[str]"
    elif item.kind in runtime_api().enums and item.kind not in ENUMS:
        text += " | int"
    elif item.kind == "int" and "type" in item.name:
        text += " | enums.dtype"
    elif _takes_number(function, item):
        text += " | complex"
    return text + " | None" * item.optional


def _result_annotation(item: Item) -> str:
    text = "Any" if item.kind == "scalar" else _annotation(item.kind)
    return f"list[{text}{' | None' * item.holds_none}]" if item.is_list else text + " | None" * item.optional


def _literal(kind: str, value: Value) -> str:
    if isinstance(value, Constant):
        is_numbered = kind in runtime_api().enums and kind not in ENUMS
        return f"enums.{class_name(kind)}.{value.name.upper()}" if is_numbered else f"enums.{value.name}"
    if isinstance(value, tuple):
        return f"({', '.join(_literal(kind, item) for item in value)}{',' * (len(value) == 1)})"
    return ascii(value)


def _body(function: Function, call: str, names: dict[str, str]) -> list[str]:
    results = function.results
    if not any(item.same_as for item in results):
        return [f"return {call}" if results else call]
    # An in-place or out operator gives back the very objects that it was given.
    values = ", ".join(names[item.same_as] if item.same_as else f"_out[{at}]" for at, item in enumerate(results))
    if len(results) > 1 and all(item.name for item in results):
        values = f'_named_tuple("{" ".join(item.name for item in results)}")({values})'
    return [f"_out = {call}" if function.new_results else call, f"return {values}"]
