"""Rust's type for each kind of argument and result, and its way to C and back."""

from __future__ import annotations

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.packages import (
    device_number,
    library_fills_default,
    title,
)

_WORDS = """
    _ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen
    if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try
    type typeof unsafe unsized use virtual where while yield
"""
KEYWORDS = frozenset(_WORDS.split())
_NUMBERS = {"bool": "bool", "float": "f64", "int": "i64", "int32": "i32", "size": "usize", "uint64": "u64"}


def as_tuple(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def rust_type(item: Item, owned: bool) -> str:
    if item.kind == "string":
        type_ = "String" if owned else "&str"
    else:
        type_ = _NUMBERS.get(item.kind) or "&" * (item.kind in runtime_api().handles and not owned) + title(item.kind)
    if item.holds_none:
        type_ = f"Option<{type_}>"
    if item.is_list:
        type_ = f"Vec<{type_}>" if owned else f"&[{type_}]"
    return f"Option<{type_}>" if item.optional else type_


def argument_type(item: Item) -> str:
    if item.is_function:
        return function_type(runtime_api().closures[item.closure_type])
    type_ = rust_type(item, owned=False)
    if item.fallback is not None:
        return f"Option<{type_}>"
    return "impl Into<Scalar>" if type_ == "Scalar" else type_


def function_type(closure: ClosureType) -> str:
    """The function owns the lists that it is given, and borrows a lone tensor or string."""
    arguments = ", ".join(rust_type(item, owned=item.is_list) for item in closure.arguments)
    results = as_tuple([rust_type(item, owned=True) for item in closure.results])
    return f"impl FnMut({arguments}) -> Result<{results}> + Send + 'static"


def to_c(function: Function, item: Item, name: str) -> tuple[str, list[str]]:
    """What the argument is first converted to, under the same name, and then what C is given."""
    if item.kind == "scalar" and not item.is_list and item.fallback is None and not item.optional:
        return f"{name}.into().to_c()", [f"&{name}"]
    if item.is_function:
        return f"&Closure::{item.closure_type}({name})?", [f"{name}.to_c()"]
    value = name
    if item.fallback is not None and not library_fills_default(item):
        default = literal(item.fallback, item.kind)
        value += f".unwrap_or(Some({default}))" if item.optional else f".unwrap_or({default})"
    maybe = value if item.optional else f"Some({value})"
    labels = f'"{function.label}", "{item.name}"'
    if item.is_list:
        if item.kind == "string":
            converted = f"List::of_texts({maybe}, {labels})?"
        else:
            converted = f"{'Slice::new' if item.kind in ('int', 'float') else 'List::convert'}({maybe})"
        return converted, [f"{name}.as_ptr()", f"{name}.length"]
    if item.kind == "string":
        return f"Text::new({maybe}, {labels})?", [f"{name}.as_ptr()"]
    if item.kind == "scalar":
        return f"{value}.map(ToC::to_c)", [f"convert::address(&{name})"]
    if item.kind in _NUMBERS and item.kind != "bool" and not item.optional:
        return value, [name]
    return value, [f"{name}.to_c()", f"{name}.is_none().to_c()"][: len(item.parameters)]


def literal(value: Value, kind: str) -> str:
    if value is None:
        return "None"
    if isinstance(value, tuple):
        return f"&[{', '.join(literal(element, kind) for element in value)}]"
    if isinstance(value, Constant):
        return f"{title(kind)}::{value.name.upper()}"
    if isinstance(value, str):
        return f"Device({device_number(value)})" if kind == "device" else _string(value)
    text = repr(value).lower()
    return f"Scalar::{type(value).__name__.title()}({text})" if kind == "scalar" else text


def _string(text: str) -> str:
    plain = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if " " <= c <= "~" else f"\\u{{{ord(c):x}}}" for c in plain) + '"'


def take_result(item: Item, locals_: dict[str, str]) -> str:
    rooms = ", ".join(locals_[parameter.name] for parameter in item.parameters)
    if item.is_list:
        return f"convert::take_{'texts' if item.kind == 'string' else 'list'}({rooms})"
    return f"FromC::from_c({rooms}{'' if item.slot is None else f'[{item.slot}]'})"
