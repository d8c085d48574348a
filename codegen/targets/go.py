"""A Go module: package `raw` mirrors the headers through cgo, and package `atenbind` is safe."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Function, Item, from_stub, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType, Parameter, Role, Stub
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.packages import argument_names, device_number, fixed_files, library_fills_default, title
from atenbind.codegen.targets.parts import runtime_part, split

# Keywords, and the lower-case names that a wrapper's body uses. Our own helpers all have a capital letter.
_WORDS = """
    _ break case chan const continue default defer else fallthrough for func go goto if import interface map package
    range return select struct switch type var
    bool byte err error false float64 int int32 int64 nil raw runtime string true uint64 uintptr unsafe
"""
_RESERVED = frozenset(_WORDS.split())
_C_TYPES = {
    "char": "byte",
    "double": "float64",
    "int": "int32",
    "int64_t": "int64",
    "size_t": "uint64",
    "uint64_t": "uint64",
}
_PLAIN = {"float": "float64", "int": "int64", "int32": "int32", "size": "uint64", "uint64": "uint64"}
# These set what belongs to a thread, which a goroutine may leave at any time. Only the scopes call them.
_THREAD_BOUND = re.compile(r"npu_set_device|stream_set_current|npu_pool_(begin|end)|graph_capture_(begin|end)")
_RAW_ONLY = "thread_state"


@dataclass(frozen=True, slots=True)
class _Wrapper:
    name: str
    doc: str
    signature: str
    body: list[str]


@dataclass(frozen=True, slots=True)
class _RawWrapper:
    signature: str
    statement: str


def render(bindings: Bindings) -> dict[str, str]:
    operators = operator_functions(bindings)
    renderer = _renderer()
    files = _runtime_files() | {"ops.go": renderer.render("ops.go.j2", functions=list(map(_wrapper, operators)))}
    for part in (runtime_part(), *split(operators)):
        files[f"raw/part_{part.name}.go"] = renderer.render("raw/part.go.j2", functions=part.functions)
    return files


def signature(stub: Stub) -> str:
    return _wrapper(from_stub(stub)).signature


def exported(name: str) -> str:
    """`aten_add__tensor` as `AtenAdd_Tensor`. No two lower-case names give the same one.

    The result never has a small letter after an underscore, which leaves such names free for the exceptions.
    """
    if name.startswith("_"):
        return f"X_ns{name}"
    return re.sub(r"(?:^|_)([a-z])", lambda match: match[1].upper(), name)


def _renderer() -> Renderer:
    return Renderer("go", {"exported": exported, "raw_type": _raw_type, "raw_wrapper": _raw_wrapper})


@cache
def _runtime_files() -> dict[str, str]:
    functions = [_wrapper(f) for f in runtime_functions() if f.is_plain and f.group != _RAW_ONLY]
    values = {"api": runtime_api(), "handles": [name for name in runtime_api().handles if name != _RAW_ONLY]}
    paths = ("go.mod", "types.go", "runtime.go", "raw/raw.go", "raw/types.h")
    return fixed_files("go") | {path: _renderer().render(f"{path}.j2", functions=functions, **values) for path in paths}


@cache
def _runtime_names() -> frozenset[str]:
    """What the packages declare beside the operators."""
    declared = re.findall(r"^(?:func|type|const|var) ([A-Z]\w*)", "".join(_runtime_files().values()), re.MULTILINE)
    api = runtime_api()
    return frozenset(declared) | {exported(name.removeprefix("ab_")) for name in api.c_names}


def _function_name(function: Function) -> str:
    name = exported(function.name)
    return f"{name}_op" if function.stub and name in _runtime_names() else name


def _raw_type(type_: CType) -> str:
    name = type_.base.removeprefix("ab_")
    if name == "void":
        return "*" * (type_.pointers - 1) + "unsafe.Pointer" * bool(type_.pointers)
    if name in runtime_api().callbacks:
        return "unsafe.Pointer"
    return "*" * (type_.pointers - (name == "error")) + (_C_TYPES.get(name) or title(name))


def _to_c(name: str, type_: CType) -> str:
    if type_.base == "void":
        return name
    if type_.pointers == (type_.base == "ab_error"):
        return f"C.{type_.base}({name})"
    return f"({'*' * type_.pointers}C.{type_.base})(unsafe.Pointer({name}))"


def _raw_wrapper(function: Function) -> _RawWrapper:
    namer = Namer(_RESERVED)
    named = [(namer.claim(parameter.name.lower()), parameter.type) for parameter in function.parameters]
    declared = ", ".join(f"{name} {_raw_type(type_)}" for name, type_ in named)
    returns = _raw_type(function.returns)
    call = f"C.{function.symbol}({', '.join(_to_c(name, type_) for name, type_ in named)})"
    if returns:
        call = f"return ({returns})(unsafe.Pointer({call}))" if "*" in returns else f"return {returns}({call})"
    return _RawWrapper(f"func {_function_name(function)}({declared}) {returns}".rstrip(), call)


def _wrapper(function: Function) -> _Wrapper:
    names = argument_names(function, _RESERVED)
    body: list[str] = []
    values: dict[str, str] = {}
    for item in function.arguments:
        passed = _argument(function, item, names[item.name], body)
        values.update(zip((parameter.name for parameter in item.parameters), passed, strict=True))
    results = function.new_results
    for parameter in function.parameters:
        if parameter.role in (Role.RESULT, Role.RESULT_LENGTH):
            values[parameter.name] = _room(parameter, results, body) if results else "nil"
    body.append(f"cError := raw.{_function_name(function)}({', '.join(function.in_c_order(values))})")
    handles = runtime_api().handles
    body += [f"runtime.KeepAlive({names[item.name]})" for item in function.arguments if item.kind in handles]
    if results:
        body += ["if err = takeError(cError); err != nil {", "\treturn", "}"]
    taken = [f"{_room_name(results[0].parameters[0])}.settle()"] if _is_one_tensor(results) else map(_result, results)
    body.append(f"return {', '.join(taken)}, nil" if results else "return takeError(cError)")

    declared = [f"{names[item.name]} {_argument_type(item)}" for item in function.arguments]
    receiver = f"({declared.pop(0)}) " if function.is_method else ""
    name = exported(function.local_name) if function.is_method else _function_name(function)
    if _THREAD_BOUND.fullmatch(function.name):
        name = name[0].lower() + name[1:]
    returns = "".join(f"_ {_type(item)}, " for item in results)
    doc = f"calls {function.doc}" if function.stub else f"calls {function.symbol}. {function.doc}".rstrip()
    return _Wrapper(name, doc, f"func {receiver}{name}({', '.join(declared)}) ({returns}err error)", body)


def _element_type(kind: str) -> str:
    if kind in ("bool", "string"):
        return kind
    return _PLAIN.get(kind) or "*" * (kind in runtime_api().handles) + title(kind)


def _type(item: Item) -> str:
    type_ = "[]" * item.is_list + _element_type(item.kind)
    return f"*{type_}" if item.optional and not _has_nil(item) else type_


def _has_nil(item: Item) -> bool:
    return item.is_list or item.kind == "scalar" or item.kind in runtime_api().handles


def _argument_type(item: Item) -> str:
    return "*" * (item.fallback is not None and (item.optional or not _has_nil(item))) + _type(item)


def _with_default(item: Item, name: str) -> str:
    """The argument as `_type(item)`."""
    if item.fallback is None or library_fills_default(item):
        return name
    element = _element_type(item.kind)
    default = _literal(item.fallback, item.kind)
    if item.is_list:
        return f"{'valueOr' if item.optional else 'listOr'}({name}, []{element}{default})"
    if item.optional and not _has_nil(item):
        return f"valueOr({name}, Ptr[{element}]({default}))"
    return f"valueOr[{element}]({name}, {default})"


def _argument(function: Function, item: Item, name: str, body: list[str]) -> list[str]:
    """What C is given. Adds the statements that must come first to `body`."""
    value, kind = _with_default(item, name), item.kind
    labels = f'"{function.label}", "{item.name}"'
    is_handle = kind in runtime_api().handles
    on_error = ["if err != nil {", "\treturn", "}"]
    # To the library a closed handle would look like None.
    if is_handle and (item.holds_none or (item.optional and not item.is_list)):
        body += [f"err = checkOpen({labels}, {value}{'...' * item.is_list})", *on_error]
    if item.is_list:
        if kind == "string":
            body += [f"{name}InC, err := textsArg({labels}, {value})", *on_error, f"defer freeTexts({name}InC)"]
            value = f"{name}InC"
        elif kind not in _PLAIN:
            value = f"mapList({value}, {'(*Tensor).handle' if is_handle else f'{kind}Arg'})"
        body.append(f"{name}C, {name}Len := {'optionalListArg' if item.optional else 'listArg'}({value})")
        return [f"{name}C", f"{name}Len"]
    if kind == "string":
        body += [f"{name}C, err := {'optionalTextArg' if item.optional else 'textArg'}({labels}, {value})", *on_error]
        return [f"{name}C"]
    if is_handle:
        return [f"{value}.handle()"]
    if kind == "scalar":
        return [f"scalarPointer({value})"]
    if kind in runtime_api().enums:
        return [f"raw.{title(kind)}({f'valueOr({value}, raw.AB_NONE)' if item.optional else value})"]
    if item.optional:
        body.append(f"{name}C, {name}IsNull := optionalArg({value})")
        value = f"{name}C"
    return [f"boolArg({value})" if kind == "bool" else value, f"{name}IsNull"][: len(item.parameters)]


def _literal(value: Value, kind: str) -> str:
    if value is None:
        return "nil"
    if isinstance(value, tuple):
        return f"{{{', '.join(_literal(element, kind) for element in value)}}}"
    if isinstance(value, Constant):
        return exported(f"{kind}_{value.name}")
    if isinstance(value, str):
        return str(device_number(value)) if kind == "device" else _string(value)
    # Go's constants have no negative zero.
    text = "negativeZero" if repr(value) == "-0.0" else repr(value).lower()
    return f"{type(value).__name__.title()}({text})" if kind == "scalar" else text


def _string(text: str) -> str:
    plain = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in plain.encode()) + '"'


def _is_one_tensor(results: tuple[Item, ...]) -> bool:
    return len(results) == 1 and results[0].slot is not None


def _room_name(parameter: Parameter) -> str:
    return f"c{title(parameter.name)}"


def _room(parameter: Parameter, results: tuple[Item, ...], body: list[str]) -> str:
    name = _room_name(parameter)
    if _is_one_tensor(results):
        body.append(f"{name} := new(Tensor)")
        return f"&{name}.room"
    type_ = re.sub("[A-Z]", r"raw.\g<0>", _raw_type(parameter.type)[1:], count=1)
    slots = sum(item.slot is not None and item.parameters[0] == parameter for item in results)
    body.append(f"var {name} [{slots}]{type_}" if slots else f"var {name} {type_}")
    return f"&{name}[0]" if slots else f"&{name}"


def _result(item: Item) -> str:
    rooms = ", ".join(map(_room_name, item.parameters))
    if item.kind in runtime_api().enums:
        return f"{title(item.kind)}({rooms})"
    convert = "takeNumber" if item.kind in _PLAIN else f"take{title(item.kind)}"
    if item.is_list:
        return f"takeList({rooms}, {convert}{f'[{_PLAIN[item.kind]}]' if item.kind in _PLAIN else ''})"
    return rooms if item.kind in _PLAIN else f"{convert}({rooms}{'' if item.slot is None else f'[{item.slot}]'})"
