"""A Java module on the foreign function API. Defaults become overloads, and builders where there are many."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from types import MappingProxyType

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, Item, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.abi.package import OUR_NAME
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
from atenbind.codegen.targets.methods import Shortcut, shortcuts
from atenbind.codegen.targets.packages import device_number, library_fills_default, remarks
from atenbind.codegen.targets.parts import split

_KEYWORDS = """
    _ abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try void
    volatile while yield
"""
_OBJECT_MEMBERS = "clone close equals finalize get_class hash_code notify notify_all to_string wait"
_PLATFORM_TYPES = """
    Arrays Boolean Byte Character Class Collection Consumer Double Enum Error Exception Float Integer Iterable List Long
    Map Math Module Number Object Package Process Record Runnable Runtime Short String System Thread Void
"""
_PRIMITIVES = {"int": "long", "int32": "int", "uint64": "long", "size": "long", "float": "double", "bool": "boolean"}
_BOXES = {"long": "Long", "int": "Integer", "double": "Double", "boolean": "Boolean"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
# A function with more arguments than this that may be left out gets a builder for them.
_MOST_OVERLOADS = 3
# The builders that every factory with these options shares.
_FACTORY = ("dtype", "layout", "device", "pin_memory")
_SHARED_BUILDERS = {_FACTORY: "Factory", (*_FACTORY, "memory_format"): "FactoryLike"}
# Kotlin reads methods of these names as operators.
_ARITHMETIC = {"add": "plus", "sub": "minus", "mul": "times", "div": "div", "rem": "rem"}
_SUGAR = {
    "unary_minus": ("neg", "Tensor unaryMinus()", "{}", "The negation, which is Kotlin's unary minus."),
    "to": ("to", "Tensor to(Device device)", "{}", "The tensor on that device, copied if need be."),
    "to_double": ("item", "double toDouble()", "{}.doubleValue()", "The value of a tensor of one element."),
    "to_long": ("item", "long toLong()", "{}.longValueExact()", "The value of a tensor of one element, if whole."),
}
_SUGAR_NAMES = (*_SUGAR, *_ARITHMETIC.values())
# A string constant holds at most 64 KiB.
_FORMS_IN_A_STRING = 400
_SOURCES = "src/atenbind"


@dataclass(frozen=True, slots=True)
class _Builder:
    """`fields` has the name, the type, the setter's type, the default and the documentation of each option."""

    name: str
    doc: str
    fields: list[tuple[str, str, str, str, str]]


@dataclass(frozen=True, slots=True)
class _Downcall:
    """The shape of a C function. Each integer or pointer travels as a long, so that there are few shapes to link."""

    name: str
    returns: str
    parameters: tuple[str, ...]


class _Java(Spelling):
    target = "java"
    keywords = frozenset(_KEYWORDS.split())
    synonyms = MappingProxyType({"new": "create", "wait": "await"})
    object_members = keywords | frozenset(_OBJECT_MEMBERS.split())
    enum_members = frozenset({"code", "compare_to", "name", "of", "or", "ordinal", "value_of", "values"})
    record_members = frozenset({"code", "of"})
    platform_types = frozenset(_PLATFORM_TYPES.split())
    addition = r"{}Base\.java"
    declaration = r"(?m)^  (?=\w)[^(=\n]* (\w+)\("

    def member(self, name: str) -> str:
        return camel(name)

    def static(self, type_name: str, name: str) -> str:
        return f"{type_name}.{camel(name)}"

    def type_of(self, item: Item, is_result: bool = False) -> str:
        if primitive := _PRIMITIVES.get(item.kind):
            return f"{primitive}[]" if item.is_list else _BOXES[primitive] if item.optional else primitive
        plain = {"string": "String", "bytes": "byte[]", "scalar": "Scalar" if is_result else "Number"}
        element = plain.get(item.kind) or self.type_name(item.closure_type or item.kind)
        if not item.is_list:
            return element
        return f"List<{element}>" if is_result else f"Collection<{'? extends ' * (item.kind == 'scalar')}{element}>"

    def tuple_type(self, function: Function) -> str:
        return _tuple_type(self.type_of(item, is_result=True) for item in function.results)

    def tuple_of(self, values: list[str]) -> str:
        return f"new Tuple{len(values)}<>({', '.join(values)})"

    def tuple_item(self, name: str, index: int) -> str:
        return f"{name}.{_ordinal(index)}()"

    def enum_to_c(self, item: Item, value: str) -> str:
        return f"Frame.code({value})"

    def enum_from_c(self, kind: str, value: str) -> str:
        return f"{self.type_name(kind)}.of({value})"

    def list_from_c(self, item: Item, rooms: str, size: int, element: str) -> str:
        if primitive := _PRIMITIVES.get(item.kind):
            return f"Memory.take{primitive.title()}s({rooms})"
        return f"Memory.takeList({rooms}, {size}, at -> {element})"

    def call(self, function: Function, values: list[str]) -> str:
        return _downcall(function, values) if function.stub else f"Raw.{function.symbol}({', '.join(values)})"

    def in_frame(self, opening: str, lines: list[str]) -> list[str]:
        return [f"try (var frame = {opening}) {{", *(f"  {line}" for line in lines), "}"]


_JAVA = _Java()


def render(bindings: Bindings) -> dict[str, str]:
    operators, renderer = operator_functions(bindings), _renderer()
    parts = {f"Stubs{pascal(part.name)}": part.functions for part in split(operators)}
    paths = {function.name: f"{part}.{camel(function.name)}" for part in parts for function in parts[part]}
    wrapped = [function for owner in _JAVA.classes.values() for _, function in owner.functions]
    builders = {builder.name: builder for builder in map(_builder, wrapped + operators) if builder}
    shapes = {_shape(function) for function in (*runtime_functions(), *operators)}
    lines = forms(bindings.stubs)
    flat = [member for f in operators for member in _overloads(f, _JAVA.flat_name(f), None, paths[f.name])]
    sources = {
        "Ops": renderer.render("Ops.java.j2", members=flat),
        "Tensor": _class(_JAVA.classes["tensor"], _methods(operators, paths)),
        "Options": renderer.render("Options.java.j2", builders=builders.values()),
        "Downcalls": renderer.render("Downcalls.java.j2", shapes=sorted(shapes, key=lambda shape: shape.name)),
        "Forms": renderer.render(
            "Forms.java.j2", library=bindings.package.library, lines=lines, most=_FORMS_IN_A_STRING
        ),
    }
    for part, functions in parts.items():
        stubs = [(function.symbol, _stub(function)) for function in functions]
        sources[part] = renderer.render("Stubs.java.j2", name=part, stubs=stubs)
    sizes = {len(closure.results) for closure in runtime_api().closures.values()}
    for size in (sizes | {len(function.results) for function in wrapped + operators}) - {0, 1}:
        sources[f"Tuple{size}"] = renderer.render("Tuple.java.j2", items=list(map(_ordinal, range(size))))
    sources = _runtime_sources() | sources
    files = _JAVA.hand_written | {f"{_SOURCES}/{name}.java": text for name, text in sources.items()}
    return _renamed(files, bindings.package.java_package)


def _renamed(files: dict[str, str], package: str) -> dict[str, str]:
    if package == OUR_NAME:
        return files
    folder, pattern = f"src/{package.replace('.', '/')}", r"\b(package|module|exports|import static) atenbind\b"
    return {path.replace(_SOURCES, folder): re.sub(pattern, rf"\1 {package}", text) for path, text in files.items()}


def spelling(function: Function) -> str:
    if not function.stub:
        places = _JAVA.places(function)
        return qualified((owner.name, member) for owner, name, own in places for member in _runtime_members(name, own))
    methods = _JAVA.tensor_methods([function], _SUGAR_NAMES)
    members = [("Tensor", _overloads(function, camel(method.name), method.receiver, "")[-1]) for method in methods]
    # Of an operator's overloads, only the flat one with a builder says more than the longest.
    flat = _overloads(function, _JAVA.flat_name(function), None, "")[-2 if _builder(function) else -1 :]
    return qualified(members + [("Ops", member) for member in flat])


@cache
def _renderer() -> Renderer:
    return Renderer("java", {"camel": camel, "doc": _doc, "constant": _constant})


def _doc(text: str) -> str:
    return markup(text, "code")


def _constant(name: str) -> str:
    return "_" * name[0].isdigit() + name.upper()


def _ordinal(index: int) -> str:
    return _ORDINALS[index] if index < len(_ORDINALS) else f"item{index + 1}"


def _tuple_type(types: Iterable[str]) -> str:
    boxed = [_BOXES.get(type_, type_) for type_ in types]
    return f"Tuple{len(boxed)}<{', '.join(boxed)}>"


@cache
def _runtime_sources() -> dict[str, str]:
    api, renderer = runtime_api(), _renderer()
    sources = {owner.name: _class(owner, []) for group, owner in _JAVA.classes.items() if group != "tensor"}
    constants = api.constants | {member.c_name: member.value for enum in api.enums.values() for member in enum.members}
    raw = [(function.symbol, _raw(function)) for function in runtime_functions()]
    sources["Raw"] = renderer.render("Raw.java.j2", constants=constants, functions=raw)
    adapters = {}
    for closure in api.closures.values():
        name = _JAVA.type_name(closure.name)
        adapters[name] = _JAVA.adapter(closure, "function.apply")
        sources[name] = renderer.render("Interface.java.j2", name=name, doc=closure.doc, head=_interface(closure))
    return sources | {"Closures": renderer.render("Closures.java.j2", adapters=adapters)}


def _class(owner: Class, more: list[Member]) -> str:
    members = [member for name, function in owner.functions for member in _runtime_members(name, function)]
    template = "Handle" if owner.is_handle else "Group"
    if owner.enum:
        template = "Record" if owner.is_open or owner.enum.is_flags else "Enum"
    has_base = f"{_SOURCES}/{owner.name}Base.java" in _JAVA.hand_written
    base = f"{owner.name}Base" if has_base else "Handle" * owner.is_handle
    choices = [] if owner.group else runtime_api().choices
    return _renderer().render(f"{template}.java.j2", owner=owner, base=base, members=members + more, choices=choices)


def _interface(closure: ClosureType) -> str:
    namer = Namer(_JAVA.keywords)
    arguments = (f"{_JAVA.type_of(item, is_result=True)} {camel(namer.claim(item.name))}" for item in closure.arguments)
    results = list(map(_JAVA.type_of, closure.results))
    return f"{_tuple_type(results) if len(results) > 1 else ''.join(results) or 'void'} apply({', '.join(arguments)})"


def _raw_type(type_: CType) -> str:
    if type_.pointers:
        return "long"
    is_int = type_.base == "int" or type_.base.removeprefix("ab_") in runtime_api().enums
    return "int" if is_int else type_.base if type_.base in ("void", "double") else "long"


def _shape(function: Function) -> _Downcall:
    types = (function.returns, *(parameter.type for parameter in function.parameters))
    returns, *parameters = ("double" if type_ == CType("double") else "long" for type_ in types)
    runs = "".join(f"{type_[0].upper()}{len(list(run))}" for type_, run in groupby(parameters))
    return _Downcall((runs or "L0") + "ToDouble" * (returns == "double"), returns, tuple(parameters))


def _downcall(function: Function, values: Iterable[str]) -> str:
    return f"Downcalls.{_shape(function).name}.call({', '.join((function.symbol, *values))})"


def _raw(function: Function) -> Member:
    namer = Namer(_JAVA.keywords)
    named = {namer.claim(parameter.name): _raw_type(parameter.type) for parameter in function.parameters}
    returns, declared = _raw_type(function.returns), ", ".join(f"{type_} {name}" for name, type_ in named.items())
    statement = {"void": "", "int": "return (int) "}.get(returns, "return ") + _downcall(function, named)
    return Member(function.doc, f"public static {returns} {function.symbol}({declared})", [f"{statement};"])


def _stub(function: Function) -> Member:
    head = f"static {_JAVA.returns(function)} {camel(function.name)}({_declare(in_call_order(function), function)})"
    return Member("", head, _JAVA.body(function, _JAVA.names(function)))


def _runtime_members(name: str, function: Function) -> list[Member]:
    receiver = receiver_of(function)
    *shorter, whole = _overloads(function, camel(name), receiver, camel(name))
    whole = replace(whole, body=_JAVA.body(function, _JAVA.names(function, receiver)))
    if is_to_string(function):
        body = [
            "try {",
            *(f"  {line}" for line in whole.body),
            "} catch (TorchException failure) {",
            '  return "<" + failure.getMessage() + ">";',
            "}",
        ]
        return [Member(whole.doc, f"@Override {whole.head}", body)]
    return [Member("", whole.head.removeprefix("public "), whole.body)] if function.raw else [*shorter, whole]


def _declare(items: list[Item], function: Function, names: Mapping[str, str] | None = None) -> str:
    spelt = names or _JAVA.names(function)
    types = [*map(_JAVA.type_of, items[:-1]), *map(_last_type, items[-1:])]
    return ", ".join(f"{type_} {spelt[item.name]}" for type_, item in zip(types, items, strict=True))


def _last_type(item: Item) -> str:
    return "long..." if item.kind == "int" and item.is_list else _JAVA.type_of(item)


def _overloads(function: Function, name: str, receiver: Item | None, callee: str) -> list[Member]:
    """Each calls `callee`, and the last takes every argument."""
    names = _JAVA.names(function, receiver)
    required, omittable = split_arguments(function, receiver)
    # An operator's callee is a static function, and a runtime function's is its own last overload.
    order = in_call_order(function, None if function.stub else receiver)
    returns = _JAVA.returns(function)

    def overload(doc: str, declared: str, rest: list[Item], fill: Callable[[Item], str]) -> Member:
        spelt = names | {item.name: fill(item) for item in rest}
        call = f"{'return ' * (returns != 'void')}{callee}({', '.join(spelt[item.name] for item in order)});"
        return Member(doc, f"public {'static ' * (not receiver)}{returns} {name}({declared})", [call])

    members, has_builder = [], len(omittable) > _MOST_OVERLOADS
    summary = function.label if function.stub else function.doc
    for count in range(min(len(omittable), _MOST_OVERLOADS + 1)):
        if has_builder and count and omittable[count - 1].keyword_only:
            break
        rest = omittable[count:]
        left_out = ", ".join(f"{names[item.name]}={_written(item)}" for item in rest)
        doc = f"{summary} (with {left_out if len(rest) <= _MOST_OVERLOADS else 'the defaults'})"
        members.append(overload(doc, _declare(required + omittable[:count], function, names), rest, _default))
    if has_builder:
        declared = [f"{_JAVA.type_of(item)} {names[item.name]}" for item in required]
        declared.append(f"Options.{_builder_name(function, omittable)} options")
        members.append(overload(summary, ", ".join(declared), omittable, lambda item: f"options.{names[item.name]}"))
    whole = overload(function.doc, _declare(required + omittable, function, names), [], _default)
    return [*members, replace(whole, remarks=remarks(function))]


def _builder_name(function: Function, options: list[Item]) -> str:
    is_plain = all(item.optional and item.fallback is None and not item.is_list for item in options)
    kinds = tuple("pin_memory" if (item.name, item.kind) == ("pin_memory", "bool") else item.kind for item in options)
    if is_plain and kinds == tuple(item.name for item in options) and kinds in _SHARED_BUILDERS:
        return _SHARED_BUILDERS[kinds]
    if not function.stub:
        return pascal(function.name)
    name = pascal(function.name.removeprefix("aten_"))
    return name + "Op" * (name in _taken_builder_names())


@cache
def _taken_builder_names() -> frozenset[str]:
    """Those of the runtime's builders, and of the types that a nested class would hide from the fields."""
    own = [pascal(f.name) for f in runtime_functions() if len(split_arguments(f, None)[1]) > _MOST_OVERLOADS]
    own += [*(owner.name for owner in _JAVA.classes.values()), *map(_JAVA.type_name, runtime_api().closures)]
    return _JAVA.platform_types | {*own, *_SHARED_BUILDERS.values(), "Options", "Scalar"}


def _builder(function: Function) -> _Builder | None:
    options = split_arguments(function, None)[1]
    if len(options) <= _MOST_OVERLOADS or function.raw:
        return None
    name, names = _builder_name(function, options), _JAVA.names(function)
    fields = [(names[i.name], _JAVA.type_of(i), _last_type(i), _default(i), _written(i)) for i in options]
    users = "the operators that make a tensor" if name in _SHARED_BUILDERS.values() else function.label
    return _Builder(name, f"The options of {users}.", fields)


def _written(item: Item) -> str:
    return item.default.text if item.default else "None"


def _default(item: Item) -> str:
    return "null" if library_fills_default(item) else _literal(item.fallback, item)


def _literal(value: Value, item: Item) -> str:
    if value is None:
        return "null"
    if isinstance(value, tuple):
        element = _JAVA.type_of(replace(item, is_list=False, optional=False))
        array = f"new {element}[] {{{', '.join(_literal(part, item) for part in value)}}}"
        return array if item.kind in _PRIMITIVES else f"Arrays.asList({array})"
    if isinstance(value, Constant):
        return f"{_JAVA.type_name(item.kind)}.{_constant(value.name)}"
    if isinstance(value, str):
        # Java reads \u000a as the end of a line, even in a string.
        return f"Device.of({device_number(value)})" if item.kind == "device" else string_literal(value, "\\{:03o}")
    text = repr(value).lower() + "L" * (type(value) is int and item.kind != "int32")
    return f"Scalar.of({text})" if item.kind == "scalar" and isinstance(value, bool) else text


def _methods(operators: list[Function], paths: Mapping[str, str]) -> list[Member]:
    def call(shortcut: Shortcut, *values: str) -> str:
        given = dict(zip(shortcut.given, ("this", *values), strict=True))
        order = in_call_order(shortcut.function)
        return f"{paths[shortcut.function.name]}({', '.join(given.get(item.name) or _default(item) for item in order)})"

    methods, found = _JAVA.tensor_methods(operators, _SUGAR_NAMES), shortcuts(operators)
    members = [
        member
        for method in methods
        for member in _overloads(method.function, camel(method.name), method.receiver, paths[method.function.name])
    ]
    for shortcut, head, result, doc in _SUGAR.values():
        if shortcut in found:
            made = call(found[shortcut], *found[shortcut].given[1:])
            members.append(Member(doc, f"public {head}", [f"return {result.format(made)};"]))
    for shortcut, name in _ARITHMETIC.items():
        if shortcut in found:
            doc = f"{found[shortcut].function.label}, under the name of Kotlin's operator."
            statement = f"return {call(found[shortcut], 'tensor')};"
            if name != shortcut or name not in (method.name for method in methods):
                members.append(Member(doc, f"public Tensor {name}(Tensor tensor)", [statement]))
            body = ["try (Tensor tensor = fromNumber(number)) {", f"  {statement}", "}"]
            members.append(Member(doc, f"public Tensor {name}(Number number)", body))
    return members
