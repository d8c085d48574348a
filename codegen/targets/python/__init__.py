"""Typed wrappers of the operators and the runtime API, Tensor's methods, and the C glue through which cffi calls."""

from __future__ import annotations

import textwrap
from collections import defaultdict

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import operator_functions
from atenbind.codegen.abi.lowering import ENUMS, Bindings, Stub
from atenbind.codegen.abi.model import Function
from atenbind.codegen.reference import notes
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.targets.python import methods, wrappers
from atenbind.codegen.targets.python.glue import glues_of
from atenbind.codegen.targets.runtime import prototype

_FILES = (
    "__init__.py stubs.py operators.py methods.py functions.py raw.py enums.py constants.py handles.py "
    "glue.h glue.c runtime.h forms.py"
)


def render(bindings: Bindings) -> dict[str, str]:
    api = runtime_api()
    operators, runtime = operator_functions(bindings), list(filter(_is_wrapped, api.functions))
    table = _overload_table(bindings)
    aten = table.get("aten", {})
    enums = [enum for enum in api.enums.values() if enum.name != "device"]
    named = [enum for enum in enums if enum.name in ENUMS]
    constants = [name for enum in named for name in (enum.name, *(member.name for member in enum.members))]
    constants += [choice.name for choice in api.choices]
    values = {
        "api": api,
        "wrappers": list(map(wrappers.wrapper_of, operators)),
        "raw_wrappers": list(map(wrappers.wrapper_of, runtime)),
        "glues": glues_of([*operators, *runtime]),
        "forms": forms(bindings.stubs),
        "table": table,
        "methods": methods.methods_of(aten),
        "casts": methods.casts_of(aten),
        "operators": methods.operators_of(aten),
        "functions": methods.functions_of(aten, constants),
        "named_enums": named,
        "int_enums": [enum for enum in enums if enum not in named],
        "constants": constants,
    }
    renderer = Renderer(
        "python",
        {
            "docstring": _docstring,
            "documentation": _documentation,
            "function": methods.function,
            "class_name": wrappers.class_name,
            "closure_body": wrappers.closure_body,
            "function_type": wrappers.function_type,
            "prototype": prototype,
        },
    )
    return {name: renderer.render(f"{name}.j2", **values) for name in _FILES.split()}


def spelling(function: Function) -> str:
    if not function.stub and not _is_wrapped(function):
        return ""
    module = "stubs" if function.stub else "generated.python.raw"
    return f"atenbind.{module}.{wrappers.signature(function).removeprefix('def ')}"


def _is_wrapped(function: Function) -> bool:
    """A handle is freed by the object that owns it, and by nothing else."""
    api = runtime_api()
    items = [item for item in function.arguments + function.results if item.kind in api.handles]
    return not any(item.consumed or item.kind not in api.safe_handles for item in items)


def _overload_table(bindings: Bindings) -> dict[str, dict[str, dict[str, list[Stub]]]]:
    """The stubs by namespace, operator and overload, in the order in which a call tries them.

    An overload's earlier forms follow its latest, so that a call written for one of them goes on working.
    """

    def order(stub: Stub) -> tuple[object, ...]:
        latest, removed = stub.operator.schema, bool(stub.operator.removed)
        return latest.namespace, latest.name, removed, len(latest.arguments), latest.overload, -stub.version

    table: dict[str, dict[str, dict[str, list[Stub]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for stub in sorted(bindings.stubs, key=order):
        table[stub.schema.namespace][stub.schema.name][stub.schema.overload or "default"].append(stub)
    return table


def _documentation(function: Function) -> str:
    if not function.stub:
        return _docstring(function.doc, is_prose=True)
    return _docstring(f"{function.doc}\n{notes(function.stub)}".rstrip())


def _docstring(text: str, is_prose: bool = False) -> str:
    if (
        not (text.isascii() and text.replace("\n", "").isprintable())
        or "\\" in text
        or '"""' in text
        or text.endswith('"')
    ):
        return ascii(text)
    lines = textwrap.wrap(text, 110) if is_prose else text.split("\n")
    return '"""' + "\n    ".join(lines) + '"""'
