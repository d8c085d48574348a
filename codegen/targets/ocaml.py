"""A dune project: the safe library, and Ctypes functors that mirror the headers. Both call C through one switch."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, Item, by_group, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType, Parameter
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.package import Package
from atenbind.codegen.rendering import Renderer, comment, quoted
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.dispatch import call_key, switch
from atenbind.codegen.targets.methods import shortcuts, tensor_methods
from atenbind.codegen.targets.packages import (
    argument_names,
    device_number,
    fixed_files,
    library_fills_default,
    remarks,
    safe_functions,
    types_with,
)
from atenbind.codegen.targets.parts import Part, name_in_namespace, runtime_part, split

_WORDS = """
    _ and as asr assert begin class constraint do done downto effect else end exception external false for fun function
    functor if in include inherit initializer land lazy let lor lsl lsr lxor match method mod module mutable new nonrec
    object of open or private rec sig struct then to true try type val virtual when while with
"""
_KEYWORDS = frozenset(_WORDS.split())
# What runtime/languages/ocaml puts in the module Tensor, and no operator may take. A test compares the two.
HAND_WRITTEN_METHODS = """
    free get is_defined kind of_array of_bigarray of_bytes of_float of_int of_raw on_gradient set shape strides to_array
    to_bigarray to_bytes to_raw
"""
_C_TYPES = {"ab_error": "error", "ab_scalar": "scalar", "ab_tensor": "t", "double": "double"}
_WHOLE_FILES = """
    dune-project atenbind.opam ctypes/atenbind_ctypes.ml ctypes/types.ml raw/atenbind_raw.ml raw/dispatch.c
    raw/link_stubs.c src/types.ml src/runtime.ml src/internal.ml src/typed_closures.ml src/handle_stubs.c
"""
_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "pow": "**", "matmul": "*@"}
# The definition that each shortcut gives, around the name of its function.
_OPERATORS = {name: f"( {symbol} ) left right = Ops.{{}} left right" for name, symbol in _INFIX.items()} | {
    "neg": "( ~- ) tensor = Ops.{} tensor"
}
_CONVENIENCES = (
    ("to", "on device tensor = Ops.{} ~device tensor", "The tensor on that device, copied unless it is there already."),
    ("item", "to_float tensor = Scalar.to_float (Ops.{} tensor)", "The value of a tensor of one element."),
    ("item", "to_int tensor = Scalar.to_int (Ops.{} tensor)", "The value of a tensor of one element, if it is whole."),
)


# What returns at once, beside the functions that cannot fail and those that pass a closure's values.
_SHORT = re.compile(
    r"ab_(tensor_(ndim|numel|is_contiguous|shape|strides|dtype|device|layout|nbytes|requires_grad|retain|from_number)"
    r"|value_(from_\w+|as_\w+|get|get_kind|items|keys)|dtype_size)"
)
# What takes a time that follows from its sizes, as aten's operators do.
_BY_SIZE = re.compile(r"ab_tensor_(from_data|copy_data|get_item|set_item|fill_item)")
# The operators that may take long on small arguments, beside those whose output's shape depends on values.
_UNBOUNDED = re.compile(r"aten::(_backward|a?range|combinations|from_file|repeat_interleave)(\..*)?")


@dataclass(frozen=True, slots=True)
class _Element:
    """How one value is typed, passed, written by C and converted from that. An empty conversion is none."""

    type: str
    to_c: str
    result: str
    of_c: str = ""


_ELEMENTS = {
    "bool": _Element("bool", "In.bool", "As_int32", "Out.bool"),
    "device": _Element("Device.t", "In.device", "As_int32", "Device.of_int"),
    "float": _Element("float", "In.float", "As_float"),
    "int": _Element("int", "In.int", "As_int64", "Out.int"),
    "int32": _Element("int", "In.int32 {name}", "As_int32"),
    "int64": _Element("int64", "In.int64", "As_int64"),
    "pointer": _Element("Ffi.argument", "", ""),
    "scalar": _Element("Scalar.t", "In.scalar", "As_scalar", "Out.scalar"),
    "size": _Element("int", "In.int", "As_int64", "Out.int"),
    "string": _Element("string", "In.text {name}", "As_text"),
    "uint64": _Element("int64", "In.int64", "As_int64"),
}


@dataclass(frozen=True, slots=True)
class _Wrapper:
    doc: str
    head: str
    body: list[str]


@dataclass(frozen=True, slots=True)
class _Module:
    """A group of the runtime's functions. `types` and `printable` name its type, if it has one and that has a text."""

    name: str
    functions: list[Function]
    types: list[str]
    printable: list[str]


def render(bindings: Bindings) -> dict[str, str]:
    renderer = Renderer(
        "ocaml", {"c_type": _c_type, "stub_name": _stub_name, "wrapper": _wrapper, "remark": _comment, "doc": _doc}
    )
    operators = operator_functions(bindings)
    parts = split(operators)
    runtime = runtime_part()
    namespaces: dict[str, list[Part]] = {}
    for part in parts:
        namespaces.setdefault(part.namespace, []).append(part)
    api, fixed = runtime_api(), fixed_files("ocaml")
    groups, printable, found = by_group(safe_functions()), types_with("to_string"), shortcuts(operators)
    values = {
        "api": api,
        "package": bindings.package,
        "forms": forms(bindings.stubs),
        "switch": switch([(call_key(f), f"{_c_call(f)}; return;") for f in (*runtime_functions(), *operators)]),
        "parts": [runtime, *parts],
        "operator_parts": parts,
        "namespaces": namespaces,
        "pointers": ["t", "scalar", "error", *(name for name in api.handles if f"ab_{name}" not in _C_TYPES)],
        # An enum that has its own text has values beyond its members, so it cannot be a variant.
        "open_enums": [enum for enum in api.enums.values() if enum.name in printable],
        "closed_enums": [enum for enum in api.enums.values() if enum.name not in printable],
        "functions": groups.pop(""),
        "internal": list(filter(_is_internal, runtime_functions())),
        "constructors": list(map(_constructor, api.closures.values())),
        "modules": [
            _Module(name, functions, [name] * (name in api.handles or name in api.enums), [name] * (name in printable))
            for name, functions in groups.items()
        ],
        "methods": tensor_methods(operators, _taken()),
        "operators": [text.format(found[name].function.name) for name, text in _OPERATORS.items() if name in found],
        "conveniences": [
            (text.format(found[name].function.name), doc) for name, text, doc in _CONVENIENCES if name in found
        ],
    }
    files = fixed | {path: renderer.render(f"{path}.j2", **values) for path in _WHOLE_FILES.split()}
    files = _renamed(files, bindings.package)
    files |= {path: renderer.render(f"{path}.j2", **values) for path in ("src/ops.ml", "src/methods.ml")}
    for part in (runtime, *parts):
        files[f"ctypes/part_{part.name}.ml"] = renderer.render("ctypes/part.ml.j2", part=part)
    for part in parts:
        files[f"src/ops_{part.name}.ml"] = renderer.render("src/part.ml.j2", part=part)
    return files


def _is_internal(function: Function) -> bool:
    """Whether it gets a wrapper for the hand-written part, which gives a pointer as an `Ffi.argument`."""
    api = runtime_api()
    untyped = set(api.handles) - set(api.safe_handles)
    if function.is_safe or function in api.closure_functions:
        return False
    takes_untyped = any(item.kind in untyped or item.consumed for item in function.arguments)
    return not takes_untyped and not any(item.kind in {"pointer", *untyped} for item in function.results)


def _renamed(files: dict[str, str], package: Package) -> dict[str, str]:
    """Under the package's own names for its libraries, modules and C functions, so that it can stand beside ours."""
    library = re.sub(r"\W", "_", package.opam).lower()
    own = {
        r"(?<=^library=)atenbind$": package.library,
        r"\batenbind(?=\.(raw|ctypes|link|opam|collect|fail|handle)\b)|(?<=\(public_name )atenbind\b": package.opam,
        r"(?<=^\(name )atenbind\b": package.opam,
        r"\batenbind(?=_|\.ml$)|(?<= \(name )atenbind\b": library,
        r"\bAtenbind(?=_|\b)": library.capitalize(),
    }

    def renamed(text: str) -> str:
        for ours, theirs in own.items():
            text = re.sub(ours, theirs, text, flags=re.MULTILINE)
        return text

    return files if package == Package() else {renamed(path): renamed(text) for path, text in files.items()}


def spelling(function: Function) -> str:
    """Each public way to call the function, one on a line."""
    if not function.is_safe:
        return ""
    name, rest = _wrapper(function).head.split(" ", 2)[1:]
    names = [f"{function.group.capitalize()}.{name}" if function.group else name]
    if function.stub:
        names = [f"Ops.{name}", *(f"Tensor.{method.name}" for method in tensor_methods([function], _taken()))]
    return "\n".join(f"{name} {rest}" for name in names)


@cache
def _taken() -> frozenset[str]:
    """The names in the module Tensor that no operator may have."""
    own = (function.local_name for function in safe_functions() if function.group == "tensor")
    conveniences = (definition.split()[0] for _, definition, _ in _CONVENIENCES)
    return frozenset((*_KEYWORDS, *HAND_WRITTEN_METHODS.split(), "pp", *own, *conveniences))


def _doc(function: Function) -> str:
    return "\n\n    ".join(map(_comment, filter(None, (function.doc, remarks(function)))))


def _stub_name(function: Function) -> str:
    return f"stubs_{name_in_namespace(function)}"


def _comment(text: str) -> str:
    """OCaml reads string literals inside comments, so a comment may hold no half of one."""
    plain = comment(text).replace("(*", "( *").replace("*)", "* )").replace("{", "{ ")
    return plain.replace('"', "'") if "\\" in plain or "'" in plain or plain.count('"') % 2 else plain


def _c_type(type_: CType) -> str:
    api, name = runtime_api(), type_.base.removeprefix("ab_")
    spelt = "int" if name in api.enums else _C_TYPES.get(type_.base, name)
    # These two are used only by pointer, and their names stand for the pointer.
    for _ in range(type_.pointers - (name in ("error", "scalar"))):
        spelt = f"ptr ({spelt})" if " " in spelt else f"ptr {spelt}"
    return spelt


def _c_call(function: Function) -> str:
    """The statement of raw/dispatch.c that calls the function with the slots `s`."""
    slots = (f"s[{at}].{_slot_member(parameter.type)}" for at, parameter in enumerate(function.parameters, 1))
    call, member = f"{function.symbol}({', '.join(slots)})", _slot_member(function.returns)
    return call if function.returns == CType("void") else f"s[0].{member} = {'(void *)' * function.returns.const}{call}"


def _slot_member(type_: CType) -> str:
    api, name = runtime_api(), type_.base.removeprefix("ab_")
    if type_.pointers or name in api.handles or name in api.callbacks:
        return "pointer"
    return "int32" if name == "int" or name in api.enums else "real" if name == "double" else "int64"


def _duration(function: Function) -> str:
    """The constructor of `Ffi.duration`."""
    if function.stub:
        is_unbounded = _UNBOUNDED.fullmatch(function.label) or "dynamic_output_shape" in function.stub.operator.tags
        return "By_size" if function.label.startswith("aten::") and not is_unbounded else "Long"
    if not function.can_fail or _SHORT.fullmatch(function.label) or function in runtime_api().closure_functions:
        return "Short"
    return "By_size" if _BY_SIZE.fullmatch(function.label) else "Long"


def _wrapper(function: Function) -> _Wrapper:
    names = argument_names(function, _KEYWORDS)
    # The raw functions of every type share one module.
    name = function.local_name if function.is_safe else function.name
    name = "create" if name == "new" else name + "_" * (name in _KEYWORDS)
    returns = " * ".join(_type(item, item.kind) for item in function.results) or "unit"
    head = f"let {name} {' '.join(_declared(function, names))} : {returns}"
    closures = [
        f"Closures.using (Typed_closures.{item.closure_type} {names[item.name]}) @@ fun {names[item.name]} ->"
        for item in function.arguments
        if item.is_function
    ]
    return _Wrapper(_doc(function), head, [*closures, *_call(function, names)])


def _call(function: Function, names: dict[str, str]) -> list[str]:
    results = function.new_results
    # An item's length or is-null flag follows its value, and goes with it.
    given = {item.parameters[0]: _argument(item, names[item.name]) for item in function.arguments}
    rooms: dict[Parameter, list[int]] = {}
    for at, item in enumerate(function.results):
        for parameter in item.parameters[:1]:
            rooms.setdefault(parameter, []).append(at)
    given |= {room: _room([results[at] for at in held]) if results else "Null" for room, held in rooms.items()}
    arguments = [given[parameter] for parameter in function.parameters if parameter in given]
    arguments += [f"Returned {_result_form(item)}" for item in results if not item.parameters]
    call = f'Ffi.run {_duration(function)} "{function.label}" {call_key(function)} [ {"; ".join(arguments)} ]'
    if not results:
        same = [names[item.same_as or ""] for item in function.results]
        return [f"let () = {call} in", ", ".join(same)] if same else [call]
    if len(results) == 1:
        return [f"{_of_c(results[0])} ({call})" if _of_c(results[0]) else call]
    in_room_order = (f"r{at}'" for parameter in function.parameters for at in rooms.get(parameter, ()))
    converted = (f"{_of_c(item)} r{at}'".lstrip() for at, item in enumerate(results))
    return [f"let {', '.join(in_room_order)} = {call} in", ", ".join(converted)]


def _constructor(closure: ClosureType) -> _Wrapper:
    arguments = [f"argument{at}" for at in range(len(closure.arguments))]
    lines = [f"let {', '.join(arguments)} = {closure.reader.name} call in"] if closure.reader else []
    last = f"body {' '.join(arguments) or '()'}"
    if closure.writer:
        labels = argument_names(closure.writer, _KEYWORDS)
        results = {f"result{at}": item for at, item in enumerate(closure.results)}
        lines.append(f"let {', '.join(results)} = {last} in")
        passed = (f"?{labels[item.name]}:{name}" if item.optional else name for name, item in results.items())
        last = f"{closure.writer.name} call {' '.join(passed)}"
    head = f"let {closure.name} (body : {_function_type(closure)}) : Closure.t"
    opening = f"Closures.create @@ fun {'call' if closure.functions else '_'} ->"
    return _Wrapper(_comment(closure.doc), head, [opening, *lines, last])


def _function_type(closure: ClosureType) -> str:
    arguments = " -> ".join(_type(item, item.kind) for item in closure.arguments)
    return f"{arguments or 'unit'} -> {' * '.join(_type(item, item.kind) for item in closure.results) or 'unit'}"


def _declared(function: Function, names: dict[str, str]) -> list[str]:
    """Optional arguments, then labelled ones, then the others. Of an operator's, only tensors have no label."""
    optional, labelled, positional = [], [], []
    for item in function.arguments:
        kind = _argument_kind(item)
        type_ = _function_type(runtime_api().closures[item.closure_type]) if item.is_function else _type(item, kind)
        typed = f"{names[item.name]} : {type_}"
        if item.fallback is not None and library_fills_default(item):
            optional.append(f"?({typed} option)")
        elif item.fallback is not None:
            default = _literal(item.fallback, kind)
            optional.append(f"?({typed} = {f'Some {default}' if item.optional else default})")
        elif item.optional:
            optional.append(f"?({typed})")
        elif function.stub and (item.keyword_only or kind != "tensor"):
            labelled.append(f"~({typed})")
        else:
            positional.append(f"({typed})")
    return optional + labelled + (positional or ["()"])


def _argument_kind(item: Item) -> str:
    """OCaml's own integers have 63 bits, so an argument whose default needs 64 is an int64."""
    default = item.fallback
    values = default if isinstance(default, tuple) else (default,)
    is_wide = any(isinstance(value, int) and not -(2**62) <= value < 2**62 for value in values)
    return "int64" if is_wide and item.kind == "int" else item.kind


def _element(kind: str) -> _Element:
    api, module = runtime_api(), kind.capitalize()
    if kind in api.handles:
        return _Element(f"{module}.t", "In.handle {name}", f"(As_handle {api.safe_handles.index(kind)})")
    if kind in api.enums and api.enums[kind].is_flags:
        return _Element(f"{module}.t list", f"In.flags {module}.to_int", "")
    return _ELEMENTS.get(kind) or _Element(f"{module}.t", f"In.enum {module}.to_int", "As_int32", f"{module}.of_int")


def _type(item: Item, kind: str) -> str:
    return _element(kind).type + " option" * item.holds_none + " list" * item.is_list + " option" * item.optional


def _argument(item: Item, name: str) -> str:
    kind = _argument_kind(item)
    to_c = _element(kind).to_c.format(name=f'"{item.name}"')
    each = f"({to_c})" if " " in to_c else to_c
    if item.is_list:
        each = f"(In.optional_pointer {each})" if item.holds_none else "In.scalar_item" if kind == "scalar" else each
        return f"In.{'optional_' * item.optional}list {each} {name}"
    if not (item.optional or (item.fallback is not None and library_fills_default(item))):
        return f"{to_c} {name}".lstrip()
    form = "number" if len(item.parameters) > 1 else "enum" if kind in runtime_api().enums else "pointer"
    return f"In.optional_{form} {each} {name}"


def _literal(value: Value, kind: str) -> str:
    if value is None:
        return "None"
    if isinstance(value, tuple):
        return f"[{'; '.join(_literal(element, kind) for element in value)}]"
    if isinstance(value, Constant):
        return f"{kind.capitalize()}.{value.name.capitalize()}"
    if isinstance(value, str):
        return f"(Device.of_int ({device_number(value)}))" if kind == "device" else quoted(value, "\\{:03}")
    text = repr(value).lower() + "L" * (type(value) is int and kind in ("int64", "uint64", "scalar"))
    text = f"({text})" if text.startswith("-") else text
    return f"(Scalar.{type(value).__name__.title()} {text})" if kind == "scalar" else text


def _room(items: list[Item]) -> str:
    form = _result_form(items[0])
    return f"List_room {form}" if items[0].is_list else f"Room ({form.strip('()')}, {len(items)})"


def _result_form(item: Item) -> str:
    # A list's strings lie in its own allocation.
    return "As_lent_text" if item.kind == "string" and (item.is_list or item.lent) else _element(item.kind).result


def _of_c(item: Item) -> str:
    of_c = "Out.option" if item.optional or item.holds_none else _element(item.kind).of_c
    return of_c and f"Out.list {of_c}" if item.is_list else of_c
