"""Go's type for each kind of argument and result, and its way to C and back."""

from __future__ import annotations

import re

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import Item
from atenbind.codegen.abi.lowering import CType, Parameter
from atenbind.codegen.abi.model import ClosureType
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.rendering import quoted
from atenbind.codegen.schema.model import Constant, Value
from atenbind.codegen.targets.go.names import RESERVED, exported
from atenbind.codegen.targets.packages import device_number, library_fills_default, title

_C_TYPES = {
    "char": "byte",
    "double": "float64",
    "int": "int32",
    "int64_t": "int64",
    "size_t": "uint64",
    "uint64_t": "uint64",
}
_PLAIN = {"float": "float64", "int": "int64", "int32": "int32", "size": "uint64", "uint64": "uint64"}


def raw_type(type_: CType) -> str:
    name = type_.base.removeprefix("ab_")
    if name == "void":
        return "*" * (type_.pointers - 1) + "unsafe.Pointer" * bool(type_.pointers)
    if name in runtime_api().callbacks:
        return "unsafe.Pointer"
    return "*" * (type_.pointers - (name == "error")) + (_C_TYPES.get(name) or title(name))


def _element_type(kind: str) -> str:
    if kind in ("bool", "string"):
        return kind
    return _PLAIN.get(kind) or "*" * (kind in runtime_api().handles) + title(kind)


def go_type(item: Item) -> str:
    type_ = "[]" * item.is_list + _element_type(item.kind)
    return f"*{type_}" if item.optional and not has_nil(item) else type_


def has_nil(item: Item) -> bool:
    return item.is_list or item.kind == "scalar" or item.kind in runtime_api().handles


def argument_type(item: Item) -> str:
    if item.is_function:
        return function_type(runtime_api().closures[item.closure_type])
    return "*" * (item.fallback is not None and (item.optional or not has_nil(item))) + go_type(item)


def function_type(closure: ClosureType) -> str:
    namer = Namer(RESERVED)
    arguments = ", ".join(f"{namer.claim(item.name)} {go_type(item)}" for item in closure.arguments)
    return f"func({arguments}) " + (
        f"({', '.join(map(go_type, closure.results))}, error)" if closure.results else "error"
    )


def _with_default(item: Item, name: str) -> str:
    """The argument as `go_type(item)`."""
    if item.fallback is None or library_fills_default(item):
        return name
    element = _element_type(item.kind)
    default = literal(item.fallback, item.kind)
    if item.is_list:
        return f"{'valueOr' if item.optional else 'listOr'}({name}, []{element}{default})"
    if item.optional and not has_nil(item):
        return f"valueOr({name}, Ptr[{element}]({default}))"
    return f"valueOr[{element}]({name}, {default})"


def to_c(item: Item, name: str, body: list[str]) -> list[str]:
    """What C is given. Adds the statements that must come first to `body`."""
    value, kind = _with_default(item, name), item.kind
    if item.is_function:
        value = f"{name}Closure"
        # These come before all else, since an early return would not give back what the call had borrowed by then.
        made = f"{value}, err := {exported(f'new_{item.closure_type}')}({name})"
        body[:0] = [made, "if err != nil {", "\treturn", "}", f"defer {value}.Close()"]
    labelled = f'"{item.name}", {value}'
    is_handle = kind in runtime_api().handles
    if item.is_list:
        if is_handle or kind == "string":
            value = f"inCall.{f'lendEach{title(kind)}' if is_handle else 'texts'}({labelled})"
        elif kind in runtime_api().enums:
            value = f"enumsArg[raw.{title(kind)}]({value})"
        elif kind not in _PLAIN:
            value = f"mapList({value}, {kind}Arg)"
        body.append(f"{name}C, {name}Len := {'optionalListArg' if item.optional else 'listArg'}({value})")
        return [f"{name}C", f"{name}Len"]
    if is_handle or kind == "string":
        convert = f"lend{title(kind)}" if is_handle else "optionalText" if item.optional else "text"
        body.append(f"{name}C := inCall.{convert}({labelled})")
        return [f"{name}C"]
    if kind == "scalar":
        return [f"scalarPointer({value})"]
    if kind in runtime_api().enums:
        return [f"raw.{title(kind)}({f'valueOr({value}, raw.AB_NONE)' if item.optional else value})"]
    if item.optional:
        body.append(f"{name}C, {name}IsNull := optionalArg({value})")
        value = f"{name}C"
    return [f"boolArg({value})" if kind == "bool" else value, f"{name}IsNull"][: len(item.parameters)]


def literal(value: Value, kind: str) -> str:
    if value is None:
        return "nil"
    if isinstance(value, tuple):
        return f"{{{', '.join(literal(element, kind) for element in value)}}}"
    if isinstance(value, Constant):
        return exported(f"{kind}_{value.name}")
    if isinstance(value, str):
        return str(device_number(value)) if kind == "device" else quoted(value, "\\x{:02x}")
    # Go's constants have no negative zero.
    text = "negativeZero" if repr(value) == "-0.0" else repr(value).lower()
    return f"{type(value).__name__.title()}({text})" if kind == "scalar" else text


def is_one_tensor(results: tuple[Item, ...]) -> bool:
    return len(results) == 1 and results[0].slot is not None


def room_name(parameter: Parameter) -> str:
    return f"c{title(parameter.name)}"


def make_room(parameter: Parameter, results: tuple[Item, ...], body: list[str]) -> str:
    name = room_name(parameter)
    if is_one_tensor(results):
        body.append(f"{name} := newCell()")
        return f"{name}.tensorRoom()"
    type_ = re.sub("[A-Z]", r"raw.\g<0>", raw_type(parameter.type)[1:], count=1)
    slots = sum(item.slot is not None and item.parameters[0] == parameter for item in results)
    body.append(f"var {name} [{slots}]{type_}" if slots else f"var {name} {type_}")
    return f"&{name}[0]" if slots else f"&{name}"


def take_result(item: Item) -> str:
    rooms = ", ".join(map(room_name, item.parameters))
    if not item.is_list:
        return from_c(item, rooms if item.slot is None else f"{rooms}[{item.slot}]")
    if item.kind == "string":
        # They lie in the list's own allocation.
        return f"takeList({rooms}, copyText)"
    if item.kind in runtime_api().enums:
        return f"takeList({rooms}, takeEnum[{title(item.kind)}, raw.{title(item.kind)}])"
    return (
        f"takeList({rooms}, {f'takeNumber[{_PLAIN[item.kind]}]' if item.kind in _PLAIN else f'take{title(item.kind)}'})"
    )


def from_c(item: Item, value: str) -> str:
    if item.kind in _PLAIN:
        return value
    if item.lent:
        return f"copyText({value})"
    return f"{'' if item.kind in runtime_api().enums else 'take'}{title(item.kind)}({value})"
