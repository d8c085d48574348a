"""A .NET library on P/Invoke. Defaults become optional parameters, and several results a tuple."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from types import MappingProxyType

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, Item, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.abi.package import Package
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.classes import (
    Class,
    Member,
    Spelling,
    camel,
    in_call_order,
    is_to_string,
    markup,
    pascal,
    qualified,
    receiver_of,
    split_arguments,
    string_literal,
)
from atenbind.codegen.targets.methods import Method, Shortcut, shortcuts
from atenbind.codegen.targets.packages import device_number, library_fills_default, remarks, title

_KEYWORDS = """
    _ abstract as base bool break byte case catch char checked class const continue decimal default delegate do double
    else enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is
    lock long namespace new null object operator out override params private protected public readonly ref return sbyte
    sealed short sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe
    ushort using virtual void volatile while
"""
_OBJECT_MEMBERS = "dispose equals finalize get_hash_code get_type memberwise_clone reference_equals to_string"
# Of the namespaces that a new project imports by itself, and the class that it has for its entry point.
_PLATFORM_TYPES = """
    Action Array Attribute Barrier Buffer Console Convert Delegate Directory Environment Exception File Index Lock
    Lookup Math Monitor Mutex Object Parallel Path Program Progress Queue Random Range Semaphore Stack Stream String
    Task Thread ThreadState Timer Tuple Type Uri Version
"""
_PRIMITIVES = {"int": "long", "int32": "int", "uint64": "ulong", "size": "long", "float": "double", "bool": "bool"}
_C_TYPES = {"int64_t": "long", "uint64_t": "ulong", "size_t": "long", "double": "double", "void": "void", "int": "int"}
# A signature does not show that a function only reads a field. Each gets a setter if it has a `set_` function.
_PROPERTIES = """
    tensor_device tensor_dtype tensor_grad tensor_is_contiguous tensor_layout tensor_nbytes tensor_ndim tensor_numel
    tensor_requires_grad
"""
# Each operator's shortcut, and the order in which that takes the two sides.
_BINARY = {
    "+": ("add", 1),
    "-": ("sub", 1),
    "*": ("mul", 1),
    "/": ("div", 1),
    "%": ("rem", 1),
    "&": ("and", 1),
    "|": ("or", 1),
    "^": ("xor", 1),
    ">": ("gt", 1),
    "<": ("gt", -1),
    ">=": ("ge", 1),
    "<=": ("ge", -1),
}
_UNARY = {"-": "neg", "~": "not"}
_SUGAR = {
    "to": ("to", "Tensor To(Device device)", "", "The tensor on that device, copied if need be."),
    "to_double": ("item", "double ToDouble()", "(double)", "The value of a tensor of one element."),
    "to_int64": ("item", "long ToInt64()", "(long)", "The value of a tensor of one element, if it is whole."),
}


class _CSharp(Spelling):
    target = "csharp"
    keywords = frozenset(_KEYWORDS.split())
    synonyms = MappingProxyType({"new": "create"})
    object_members = frozenset(_OBJECT_MEMBERS.split())
    enum_members = frozenset({"compare_to", "get_type_code", "has_flag"})
    record_members = frozenset({"clone", "code", "deconstruct", "print_members"})
    platform_types = frozenset(_PLATFORM_TYPES.split())
    addition = r"{}\.\w+\.cs"
    declaration = r"(?m)^    (?=\w)[^(=\n]*? (\w+)(?:<\w+>)?(?:\(| =>)"

    def member(self, name: str) -> str:
        return pascal(name)

    def static(self, type_name: str, name: str) -> str:
        # Within a class, a method such as `Device` would hide the type.
        return f"Own::{type_name}.{pascal(name)}"

    def type_of(self, item: Item, is_result: bool = False) -> str:
        plain = {"string": "string", "bytes": "ReadOnlySpan<byte>", "scalar": "Scalar", **_PRIMITIVES}
        type_ = plain.get(item.kind) or self.type_name(item.closure_type or item.kind)
        if item.is_list:
            type_ += "?" * item.holds_none
            is_sequence = not is_result and (item.kind == "string" or item.kind in runtime_api().handles)
            type_ = f"IEnumerable<{type_}>" if is_sequence else f"{type_}[]"
        return type_ + "?" * item.optional

    def tuple_type(self, function: Function) -> str:
        # An operator that takes a mask leaves out the gradients that are not asked for.
        has_mask = any(item.kind == "bool" and item.is_list for item in function.arguments)
        return _tuple_type(
            [replace(i, optional=True) if has_mask and i.slot is not None else i for i in function.results]
        )

    def tuple_of(self, values: list[str]) -> str:
        return f"({', '.join(values)})"

    def tuple_item(self, name: str, index: int) -> str:
        return f"{name}.Item{index + 1}"

    def enum_to_c(self, item: Item, value: str) -> str:
        return f"(int?){value} ?? -1" if item.optional else f"(int){value}"

    def enum_from_c(self, kind: str, value: str) -> str:
        return f"({self.type_name(kind)}){value}"

    def number_from_c(self, kind: str, value: str) -> str:
        return f"(ulong){value}" if kind == "uint64" else value

    def handle_from_c(self, kind: str, value: str) -> str:
        return f"{super().handle_from_c(kind, f'(nint){value}')}!"

    def list_from_c(self, item: Item, rooms: str, size: int, element: str) -> str:
        return f"Memory.TakeList({rooms}, {size}, static at => {element})"

    def to_c(self, item: Item, value: str) -> list[str]:
        if item.kind == "bytes":
            return [f"(nint){value}Start", f"{value}.Length"]
        return super().to_c(item, value)

    def call(self, function: Function, values: list[str]) -> str:
        return f"Raw.{function.symbol}({', '.join(values)})"

    def in_frame(self, opening: str, lines: list[str]) -> list[str]:
        return [f"using var frame = {opening};", *lines]


_CSHARP = _CSharp()


def render(bindings: Bindings) -> dict[str, str]:
    operators, renderer = operator_functions(bindings), _renderer()
    package = bindings.package
    flat = [_wrapper(function, "public static", _CSHARP.flat_name(function), None) for function in operators]
    raw = [_raw(function) for function in (*runtime_functions(), *operators)]
    files = _runtime_files() | {
        "Ops.cs": renderer.render("Ops.cs.j2", members=flat),
        "Tensor.Methods.cs": renderer.render("Tensor.Methods.cs.j2", members=_methods(operators)),
        "Raw.cs": renderer.render("Raw.cs.j2", api=runtime_api(), functions=raw),
        "Forms.cs": renderer.render("Forms.cs.j2", library=package.library, lines=forms(bindings.stubs)),
    }
    if package.csharp_namespace != Package().csharp_namespace:
        files = {path: re.sub(r"\bAtenbind\b", package.csharp_namespace, text) for path, text in files.items()}
    return files | {"Atenbind.csproj": renderer.render("Atenbind.csproj.j2", package=package)}


def spelling(function: Function) -> str:
    if not function.stub:
        places = _CSHARP.places(function)
        return qualified((owner.name, member) for owner, *_ in places for member in _members(owner, function.name))
    methods = [("Tensor", _method(method)) for method in _CSHARP.tensor_methods([function], _SUGAR)]
    return qualified([*methods, ("Ops", _wrapper(function, "public static", _CSHARP.flat_name(function), None))])


def _renderer() -> Renderer:
    return Renderer("csharp", {"doc": _doc, "constant": _constant, "pascal": pascal})


def _doc(text: str) -> str:
    return markup(text, "c")


def _constant(name: str) -> str:
    return "_" * name[0].isdigit() + title(name)


@cache
def _runtime_files() -> dict[str, str]:
    api, renderer = runtime_api(), _renderer()
    closures = [
        (_CSHARP.type_name(closure.name), closure.doc, _delegate(closure), _CSHARP.adapter(closure, "function"))
        for closure in api.closures.values()
    ]
    classes = [(owner, _members(owner)) for owner in _CSHARP.classes.values()]
    return _CSHARP.hand_written | {
        "Runtime.cs": renderer.render("Runtime.cs.j2", classes=classes, choices=api.choices),
        "Closures.cs": renderer.render("Closures.cs.j2", closures=closures),
    }


def _tuple_type(items: list[Item], is_result: bool = True) -> str:
    namer = Namer({"compare_to", "deconstruct", "rest", *_CSHARP.object_members, *(f"item{n}" for n in range(99))})
    names = (f" {pascal(namer.claim(item.name.lower()))}" if item.name else "" for item in items)
    return f"({', '.join(_CSHARP.type_of(item, is_result) + name for item, name in zip(items, names, strict=True))})"


def _delegate(closure: ClosureType) -> str:
    namer = Namer(_CSHARP.keywords)
    arguments = (f"{_CSHARP.type_of(item, True)} {camel(namer.claim(item.name))}" for item in closure.arguments)
    results = list(closure.results)
    returns = _tuple_type(results, False) if len(results) > 1 else "".join(map(_CSHARP.type_of, results)) or "void"
    return f"{returns} {_CSHARP.type_name(closure.name)}({', '.join(arguments)})"


def _raw_type(type_: CType) -> str:
    is_enum = type_.base.removeprefix("ab_") in runtime_api().enums
    return "nint" if type_.pointers else "int" if is_enum else _C_TYPES.get(type_.base, "nint")


def _raw(function: Function) -> Member:
    namer = Namer(_CSHARP.keywords)
    declared = ", ".join(f"{_raw_type(p.type)} {namer.claim(p.name)}" for p in function.parameters)
    return Member(
        "" if function.stub else function.doc, f"{_raw_type(function.returns)} {function.symbol}({declared})", []
    )


def _members(owner: Class, only: str = "") -> list[Member]:
    by_name = {function.name: function for _, function in owner.functions}
    setters = {name: by_name.get(name.replace("_", "_set_", 1)) for name in _PROPERTIES.split() if name in by_name}
    # An enum can have no member but its constants, so its functions are extension methods.
    extends = owner.enum is not None and not owner.is_open
    members = []
    for name, function in (pair for pair in owner.functions if only in ("", pair[1].name)):
        receiver = None if extends else receiver_of(function)
        modifiers = ("internal" if function.raw else "public") + " static" * (not receiver)
        member = _wrapper(function, modifiers, pascal(name), receiver)
        if function.name in setters:
            members.append(_property(pascal(name), function, setters[function.name]))
        elif is_to_string(function):
            shown = ['catch (TorchException failure) { return $"<{failure.Message}>"; }']
            head = "public override string ToString()"
            members.append(Member(member.doc, head, [*_block("try", member.body), *shown]))
        elif extends and function.is_method:
            members.append(replace(member, head=member.head.replace("(", "(this ", 1)))
        elif function not in setters.values():
            members.append(member)
    return members


def _block(head: str, lines: list[str]) -> list[str]:
    return [head, "{", *(f"    {line}" for line in lines), "}"]


def _property(name: str, getter: Function, setter: Function | None) -> Member:
    body = _block("get", _CSHARP.body(getter, {"self": "this"}))
    if setter:
        body += _block("set", _CSHARP.body(setter, {"self": "this", setter.arguments[1].name: "value"}))
    doc = f"{getter.doc} {setter.doc}" if setter else getter.doc
    return Member(doc, f"public {_CSHARP.returns(getter)} {name}", body)


def _wrapper(function: Function, modifiers: str, name: str, receiver: Item | None) -> Member:
    names = _CSHARP.names(function, receiver)
    body = _CSHARP.body(function, names, {item.name: _value(item, names[item.name]) for item in function.arguments})
    for buffer in (names[item.name] for item in function.arguments if item.kind == "bytes"):
        body = _block(f"fixed (byte* {buffer}Start = {buffer})", body)
    return Member(
        "" if function.raw else function.doc, _head(function, modifiers, name, receiver), body, remarks(function)
    )


def _head(function: Function, modifiers: str, name: str, receiver: Item | None) -> str:
    names = _CSHARP.names(function)
    required, omittable = split_arguments(function, receiver)
    declared = [f"{_CSHARP.type_of(item)} {names[item.name]}" for item in required]
    if not omittable and declared and declared[-1].startswith("long[] "):
        declared[-1] = f"params {declared[-1]}"
    for item in omittable:
        is_constant = _is_constant(item)
        type_ = _CSHARP.type_of(item if is_constant else replace(item, optional=True))
        declared.append(f"{type_} {names[item.name]} = {_literal(item.fallback, item) if is_constant else 'null'}")
    return f"{modifiers} {_CSHARP.returns(function)} {name}({', '.join(declared)})"


def _is_constant(item: Item) -> bool:
    """Whether C# can write the default in a signature. Otherwise null stands for it."""
    is_struct = item.kind == "scalar" or (item.kind in runtime_api().enums and _CSHARP.classes[item.kind].is_open)
    return item.fallback is None or not (item.is_list or is_struct)


def _value(item: Item, name: str) -> str:
    if _is_constant(item) or library_fills_default(item):
        return name
    value = f"({name} ?? {_literal(item.fallback, item)})"
    return f"Frame.Nullable{value}" if item.optional else value


def _literal(value: Value, item: Item) -> str:
    if value is None:
        return "null"
    if isinstance(value, tuple):
        element = _CSHARP.type_of(replace(item, is_list=False, optional=item.holds_none))
        return f"new {element}[] {{{', '.join(_literal(part, item) for part in value)}}}"
    if isinstance(value, Constant):
        return f"Own::{_CSHARP.type_name(item.kind)}.{_constant(value.name)}"
    if isinstance(value, str):
        return f"new Device({device_number(value)})" if item.kind == "device" else string_literal(value, "\\u{:04x}")
    return repr(value).lower()


def _method(method: Method) -> Member:
    function, receiver = method.function, method.receiver
    names = _CSHARP.names(function, receiver)
    passed = ", ".join(names[item.name] for item in in_call_order(function))
    head = _head(function, "public" if receiver else "public static", pascal(method.name), receiver)
    return Member(function.doc, head, [f"Ops.{_CSHARP.flat_name(function)}({passed});"], remarks(function))


def _call(shortcut: Shortcut, *values: str) -> str:
    names = _CSHARP.names(shortcut.function)
    given = (f"{names[name]}: {value}" for name, value in zip(shortcut.given, values, strict=True))
    return f"Ops.{_CSHARP.flat_name(shortcut.function)}({', '.join(given)})"


def _methods(operators: list[Function]) -> list[Member]:
    members, found = list(map(_method, _CSHARP.tensor_methods(operators, _SUGAR))), shortcuts(operators)
    for name, head, cast, doc in _SUGAR.values():
        if name in found:
            members.append(
                Member(doc, f"public {head}", [f"{cast}{_call(found[name], 'this', *found[name].given[1:])};"])
            )
    return members + _operators(found)


def _operators(found: Mapping[str, Shortcut]) -> list[Member]:
    members = [
        Member(
            found[name].function.label,
            f"public static Tensor operator {sign}(Tensor x)",
            [f"{_call(found[name], 'x')};"],
        )
        for sign, name in _UNARY.items()
        if name in found
    ]
    for sign, (name, direction) in _BINARY.items():
        if name in found:
            doc, head = f"x {sign} y for each element.", f"public static Tensor operator {sign}"
            members.append(Member(doc, f"{head}(Tensor x, Tensor y)", [f"{_call(found[name], *'xy'[::direction])};"]))
            for declared, number in (("Tensor x, Scalar number", "y"), ("Scalar number, Tensor y", "x")):
                body = [f"using var {number} = FromNumber(number);", f"return x {sign} y;"]
                members.append(Member(doc, f"{head}({declared})", body))
    return members
