"""A cargo package: `sys` mirrors the headers, and the rest is safe."""

from __future__ import annotations

from dataclasses import dataclass

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item, by_group, from_stub, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType, Parameter, Role, Stub
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.packages import argument_names, device_number, fixed_files, library_fills_default, title

_WORDS = """
    _ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen
    if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try
    type typeof unsafe unsized use virtual where while yield
"""
_KEYWORDS = frozenset(_WORDS.split())
_C_TYPES = {
    "char": "c_char",
    "double": "f64",
    "int": "c_int",
    "int64_t": "i64",
    "size_t": "usize",
    "uint64_t": "u64",
    "void": "c_void",
}
_NUMBERS = {"bool": "bool", "float": "f64", "int": "i64", "int32": "i32", "size": "usize", "uint64": "u64"}


@dataclass(frozen=True, slots=True)
class _Wrapper:
    doc: str
    signature: str
    symbol: str
    conversions: list[str]
    rooms: list[str]
    c_arguments: list[str]
    value: str


def render(bindings: Bindings) -> dict[str, str]:
    renderer = Renderer("rust", {"c_parameters": _c_parameters, "c_returns": _c_returns, "type_name": title})
    api, operators = runtime_api(), operator_functions(bindings)
    plain = by_group(function for function in runtime_functions() if function.is_plain)
    groups = {group: list(map(_wrapper, functions)) for group, functions in plain.items()}
    values: dict[str, dict[str, object]] = {
        "Cargo.toml": {},
        "src/sys.rs": {"functions": (*runtime_functions(), *operators)},
        "src/types.rs": {},
        "src/runtime.rs": {"functions": groups.pop(""), "npu": groups.pop("npu"), "methods": groups},
        "src/ops.rs": {"functions": list(map(_wrapper, operators))},
    }
    rendered = {path: renderer.render(f"{path}.j2", api=api, **given) for path, given in values.items()}
    return fixed_files("rust") | rendered


def signature(stub: Stub) -> str:
    return _wrapper(from_stub(stub)).signature


def _c_type(type_: CType) -> str:
    return ("*const " if type_.const else "*mut ") * type_.pointers + _C_TYPES.get(type_.base, type_.base)


def _c_parameters(parameters: tuple[Parameter, ...]) -> list[str]:
    namer = Namer(_KEYWORDS)
    return [f"{namer.claim(parameter.name.lower())}: {_c_type(parameter.type)}" for parameter in parameters]


def _c_returns(type_: CType) -> str:
    return "" if type_ == CType("void") else f" -> {_c_type(type_)}"


def _wrapper(function: Function) -> _Wrapper:
    names = argument_names(function, _KEYWORDS)
    declared = [f"{names[item.name]}: {_argument_type(item)}" for item in function.arguments]
    if function.is_method:
        names[function.arguments[0].name] = "self"
        declared[0] = "&self" if function.group in runtime_api().handles else "self"
    conversions: list[str] = []
    values: dict[str, str] = {}
    for item in function.arguments:
        name = names[item.name]
        converted, passed = _argument(function, item, name)
        conversions += [f"let {name} = {converted};"] * (converted != name)
        values.update(zip((parameter.name for parameter in item.parameters), passed, strict=True))

    namer = Namer({*_KEYWORDS, *names.values()})
    rooms: list[str] = []
    locals_: dict[str, str] = {}
    results = function.new_results
    for parameter in function.parameters:
        if parameter.role not in (Role.RESULT, Role.RESULT_LENGTH):
            continue
        if not results:
            values[parameter.name] = "std::ptr::null_mut()"
            continue
        name = locals_[parameter.name] = namer.claim(parameter.name)
        slots = sum(item.slot is not None and item.parameters[0] == parameter for item in results)
        rooms.append(f"let mut {name} = " + (f"[std::ptr::null_mut(); {slots}];" if slots else "std::mem::zeroed();"))
        values[parameter.name] = f"{name}.as_mut_ptr()" if slots else f"&mut {name}"

    returns = _tuple([_type(item, owned=True) for item in results])
    own_name = function.local_name + "_" * (function.local_name in _KEYWORDS)
    return _Wrapper(
        f"`{function.doc}`" if function.stub else function.doc,
        f"pub fn {own_name}({', '.join(declared)}) -> Result<{returns}>",
        function.symbol,
        conversions,
        rooms,
        function.in_c_order(values),
        _tuple([_result(item, locals_) for item in results]),
    )


def _tuple(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def _type(item: Item, owned: bool) -> str:
    if item.kind == "string":
        type_ = "String" if owned else "&str"
    else:
        type_ = _NUMBERS.get(item.kind) or "&" * (item.kind in runtime_api().handles and not owned) + title(item.kind)
    if item.holds_none:
        type_ = f"Option<{type_}>"
    if item.is_list:
        type_ = f"Vec<{type_}>" if owned else f"&[{type_}]"
    return f"Option<{type_}>" if item.optional else type_


def _argument_type(item: Item) -> str:
    type_ = _type(item, owned=False)
    if item.fallback is not None:
        return f"Option<{type_}>"
    return "impl Into<Scalar>" if type_ == "Scalar" else type_


def _argument(function: Function, item: Item, name: str) -> tuple[str, list[str]]:
    """What the argument is first converted to, under the same name, and then what C is given."""
    if item.kind == "scalar" and not item.is_list and item.fallback is None and not item.optional:
        return f"{name}.into().to_c()", [f"&{name}"]
    value = name
    if item.fallback is not None and not library_fills_default(item):
        default = _literal(item.fallback, item.kind)
        value += f".unwrap_or(Some({default}))" if item.optional else f".unwrap_or({default})"
    maybe = value if item.optional else f"Some({value})"
    labels = f'"{function.label}", "{item.name}"'
    if item.is_list:
        if item.kind == "string":
            converted = f"List::of_texts({maybe}, {labels})?"
        else:
            converted = f"List::{'borrow' if item.kind in ('int', 'float') else 'convert'}({maybe})"
        return converted, [f"{name}.as_ptr()", f"{name}.length"]
    if item.kind == "string":
        return f"Text::new({maybe}, {labels})?", [f"{name}.as_ptr()"]
    if item.kind == "scalar":
        return f"{value}.map(ToC::to_c)", [f"convert::address(&{name})"]
    if item.kind in _NUMBERS and item.kind != "bool" and not item.optional:
        return value, [name]
    return value, [f"{name}.to_c()", f"{name}.is_none().to_c()"][: len(item.parameters)]


def _literal(value: Value, kind: str) -> str:
    if value is None:
        return "None"
    if isinstance(value, tuple):
        return f"&[{', '.join(_literal(element, kind) for element in value)}]"
    if isinstance(value, Constant):
        return f"{title(kind)}::{value.name.upper()}"
    if isinstance(value, str):
        return f"Device({device_number(value)})" if kind == "device" else _string(value)
    text = repr(value).lower()
    return f"Scalar::{type(value).__name__.title()}({text})" if kind == "scalar" else text


def _string(text: str) -> str:
    plain = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if " " <= c <= "~" else f"\\u{{{ord(c):x}}}" for c in plain) + '"'


def _result(item: Item, locals_: dict[str, str]) -> str:
    rooms = ", ".join(locals_[parameter.name] for parameter in item.parameters)
    if item.is_list:
        return f"convert::take_list({rooms})"
    return f"FromC::from_c({rooms}{'' if item.slot is None else f'[{item.slot}]'})"
