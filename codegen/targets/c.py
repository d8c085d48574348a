"""The C header and the C++ stubs behind it."""

from __future__ import annotations

import json
from collections import defaultdict

from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, refuse_runtime_names
from atenbind.codegen.abi.lowering import NUMBERS, Bindings, Input, Kind, Output, Stub
from atenbind.codegen.reference import notes
from atenbind.codegen.rendering import BANNER, Renderer, c_string
from atenbind.codegen.schema.model import Value
from atenbind.codegen.targets import runtime
from atenbind.codegen.targets.packages import title

# Where aten's files begin. Fixed, so that a new operator changes one file; each costs seconds even when empty.
_ATEN_FILES = ("_a", "_foreach_f", "_n", "a", "ch", "f", "in", "m", "o", "se", "sq")


def render(bindings: Bindings) -> dict[str, str]:
    refuse_runtime_names(bindings)
    renderer = Renderer("c", {"prototype": prototype, "notes": notes, "statement": _statement, "c_string": c_string})
    groups: dict[str, list[Stub]] = defaultdict(list)
    for stub in bindings.stubs:
        groups[_file_of(stub)].append(stub)
    files = {name: renderer.render("stubs.cpp.j2", stubs=stubs) for name, stubs in groups.items()}
    schemas = {name: {stub.name: str(stub.schema) for stub in stubs} for name, stubs in groups.items()}
    unbound = sorted(problem.message for problem in bindings.unbound)
    checksums = forms(bindings.stubs)
    return files | {
        "atenbind_ops.h": renderer.render("atenbind_ops.h.j2", stubs=bindings.stubs, unbound=unbound),
        "atenbind_forms.h": renderer.render("atenbind_forms.h.j2", forms=checksums),
        "checksums.c": renderer.render("checksums.c.j2", forms=checksums),
        "schemas.json": json.dumps({"comment": BANNER, "library": bindings.package.library, "files": schemas}, indent=1)
        + "\n",
    }


def prototype(stub: Stub) -> str:
    return f"ab_error *{stub.symbol}({', '.join(map(str, stub.parameters)) or 'void'})"


def spelling(function: Function) -> str:
    return runtime.prototype(function)


def _file_of(stub: Stub) -> str:
    namespace = stub.schema.namespace.lower()
    if namespace != "aten":
        return f"stubs_{namespace}.cpp"
    start = max((start for start in _ATEN_FILES if start <= stub.schema.name.lower()), default=_ATEN_FILES[0])
    return f"stubs_aten-{start}.cpp"


def _statement(stub: Stub) -> str:
    call = f"op::{stub.name}::call({', '.join(_argument(stub, item) for item in stub.inputs)})"
    return f"give({call}, {', '.join(map(_sink, stub.outputs))});" if stub.outputs else f"{call};"


def _argument(stub: Stub, item: Input) -> str:
    value, *rest = (parameter.name for parameter in item.parameters)
    type_, label = item.type, f'"{item.name}"'
    if type_.is_list:
        converted = f"in::{_list_converter(item)}({value}, {rest[0]}, {label})"
        return f"{rest[0]} == AB_NONE ? std::nullopt : std::optional({converted})" if type_.optional else converted
    if item.kind in NUMBERS:
        if type_.name == "DeviceIndex":
            value = f"in::device_index({value}, {label})"
        elif item.kind is Kind.BOOL:
            value = f"{value} != 0"
        if not type_.optional:
            return value
        converted = f"in::optional({value}, {rest[0]})"
        return f"in::pinned({converted})" if (item.name, item.kind) == ("pin_memory", Kind.BOOL) else converted
    if type_.optional:
        return f"in::optional_{item.kind}({value}, {label})"
    if item.kind is Kind.SCALAR and item.argument.default:
        return f"in::scalar_or({value}, {label}, {_number(item.argument.default.value)})"
    if item.kind is Kind.TENSOR and type_.mutable:
        return f"in::{'resizable' if _may_resize(stub, item) else 'mutable'}_tensor({value}, {label})"
    return f"in::{item.kind}({value}, {label})"


def _may_resize(stub: Stub, item: Input) -> bool:
    """Only these pay for a copy of the shape."""
    return item.argument.is_out or "inplace_view" in stub.operator.tags or "resize" in stub.schema.name


def _list_converter(item: Input) -> str:
    if item.argument.is_out and not item.type.element.optional:
        return "resizable_tensors"
    size = f"<{item.type.size}>" if item.type.size and item.kind in (Kind.INT, Kind.BOOL) else ""
    prefix = "optional_" if item.type.element.optional else "sym_" if item.type.name == "SymInt" else ""
    return f"{prefix}{item.kind}s{size}"


def _number(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and abs(value) >= 2**31:
        return "INT64_MIN" if value == -(2**63) else f"int64_t{{{value}}}"
    return repr(value)


def _sink(output: Output) -> str:
    arguments = [parameter.name for parameter in output.parameters] + ([str(output.slot)] if output.slot else [])
    return f"out::{title(output.kind)}{'s' * output.type.is_list}({', '.join(arguments)})"
