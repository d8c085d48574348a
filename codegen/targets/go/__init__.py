"""A Go module: package `raw` mirrors the headers through cgo, and package `atenbind` is safe."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings
from atenbind.codegen.abi.package import Package
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.targets.go.names import (
    exported,
    function_name,
    runtime_names,
    runtime_spellings,
    wrapped_functions,
    wrapped_handles,
    wrapper_name,
)
from atenbind.codegen.targets.go.raw import raw_functions, shapes
from atenbind.codegen.targets.go.values import raw_type
from atenbind.codegen.targets.go.wrappers import closure_constructor, flat_function, methods, named_form, struct
from atenbind.codegen.targets.options import distinct, own_options, second_spellings
from atenbind.codegen.targets.packages import fixed_files, safe_enums, types_with


@dataclass(frozen=True, slots=True)
class _Handle:
    name: str
    c_name: str
    doc: str


def render(bindings: Bindings) -> dict[str, str]:
    operators = operator_functions(bindings)
    renderer, functions = _renderer(), (*runtime_functions(), *operators)
    taken = runtime_names() | set(map(function_name, operators))
    spellings = second_spellings(operators, taken)
    raw = [each for function in functions for each in raw_functions(function)]
    entry_points = shapes(function for function in functions if function.can_fail)
    values: dict[str, dict[str, object]] = {
        "ops.go": {"functions": list(map(flat_function, operators))},
        "options.go": {
            "structs": list(map(struct, distinct(spellings.values()))),
            "functions": [named_form(each, spellings[each.name]) for each in operators if each.name in spellings],
        },
        "methods.go": {"functions": methods(operators, spellings)},
        "raw/forms.go": {"package": bindings.package, "forms": forms(bindings.stubs)},
        "raw/functions.go": {"functions": raw},
        "raw/calls.go": {"functions": raw, "shapes": entry_points},
        "raw/calls.c": {"shapes": entry_points},
    }
    files = _runtime_files() | {path: renderer.render(f"{path}.j2", **given) for path, given in values.items()}
    return {path: _renamed(text, bindings.package) for path, text in files.items()}


def _renamed(text: str, package: Package) -> str:
    """Under the module's own path and library, and with its own names for the C functions that it defines."""
    if package == Package():
        return text
    own = {
        r'^(module |(?:import |\t)")atenbind\b': rf"\g<1>{package.go_module}",
        "^#cgo pkg-config: atenbind$": f"#cgo pkg-config: {package.library}",
        r"\batenbind(?=[A-Z])": "atenbind_" + re.sub(r"\W", "_", package.go_module),
    }
    for ours, theirs in own.items():
        text = re.sub(ours, theirs, text, flags=re.MULTILINE)
    return text


def spelling(function: Function) -> str:
    """Each public way to call the function, one on a line."""
    if not (function.stub or (function in wrapped_functions() and wrapper_name(function)[0].isupper())):
        return ""
    spellings = second_spellings([function], runtime_names()) if function.stub else runtime_spellings()
    wrappers = [flat_function(function)]
    wrappers += [named_form(function, spellings[function.name])] if function.name in spellings else []
    wrappers += methods([function], spellings) if function.stub else []
    return "\n".join(wrapper.signature for wrapper in wrappers)


def _renderer() -> Renderer:
    return Renderer("go", {"exported": exported, "raw_type": raw_type})


@cache
def _runtime_files() -> dict[str, str]:
    api, printable = runtime_api(), types_with("to_string")
    handles, functions = wrapped_handles(), wrapped_functions()
    spellings = runtime_spellings()
    named_forms = [named_form(each, spellings[each.name]) for each in functions if each.name in spellings]
    values = {
        "api": api,
        "functions": [*map(flat_function, functions), *named_forms, *map(closure_constructor, api.closures.values())],
        "structs": list(map(struct, distinct([*map(own_options, functions), *spellings.values()]))),
        "handles": [_Handle(exported(name), f"ab_{name}", api.docs[name]) for name in handles],
        "printable_handles": [name for name in handles if name in printable],
        "enums": safe_enums(),
        "open_enums": [enum.name for enum in safe_enums() if enum.name in printable],
        "closed_enums": [enum.name for enum in safe_enums() if enum.name not in printable],
        "choices": api.choices,
    }
    paths = ("go.mod", "types.go", "runtime.go", "raw/raw.go", "raw/types.h")
    return fixed_files("go") | {path: _renderer().render(f"{path}.j2", **values) for path in paths}
