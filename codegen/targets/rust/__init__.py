"""A cargo package: `sys` mirrors the headers, and the rest is safe."""

from __future__ import annotations

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.forms import forms
from atenbind.codegen.abi.functions import Function, by_group, operator_functions, runtime_functions
from atenbind.codegen.abi.lowering import Bindings, CType, Parameter
from atenbind.codegen.abi.names import Namer
from atenbind.codegen.rendering import Renderer
from atenbind.codegen.targets.methods import shortcuts
from atenbind.codegen.targets.options import distinct, own_options, second_spellings
from atenbind.codegen.targets.packages import (
    fixed_files,
    internal_functions,
    safe_enums,
    safe_functions,
    title,
    types_with,
)
from atenbind.codegen.targets.rust.values import KEYWORDS
from atenbind.codegen.targets.rust.wrappers import (
    SUGAR,
    both_spellings,
    closure_constructor,
    operator_methods,
    struct,
    sugar_line,
)

_C_TYPES = {
    "char": "c_char",
    "double": "f64",
    "int": "c_int",
    "int64_t": "i64",
    "size_t": "usize",
    "uint64_t": "u64",
    "void": "c_void",
}


def render(bindings: Bindings) -> dict[str, str]:
    renderer = Renderer("rust", {"c_parameters": _c_parameters, "c_returns": _c_returns, "type_name": title})
    api, operators, fixed = runtime_api(), operator_functions(bindings), fixed_files("rust")
    fixed["build.rs"] = fixed["build.rs"].replace('&str = "atenbind"', f'&str = "{bindings.package.library}"')
    groups = by_group(safe_functions() + internal_functions())
    types = {*api.handles, *api.enums}
    spellings = second_spellings([*safe_functions(), *operators], set(map(title, types)))
    wrappers = {
        group: [each for function in functions for each in both_spellings(function, spellings)]
        for group, functions in groups.items()
    }
    wrappers["closure"] = [*wrappers.get("closure", ()), *map(closure_constructor, api.closures.values())]
    printable = types_with("to_string")
    values: dict[str, dict[str, object]] = {
        "Cargo.toml": {"package": bindings.package},
        "src/forms.rs": {"package": bindings.package, "forms": forms(bindings.stubs)},
        "src/sys.rs": {"functions": (*runtime_functions(), *operators)},
        "src/types.rs": {
            "enums": safe_enums(),
            "flags": [enum.name for enum in safe_enums() if enum.is_flags],
            # An enum gets no Display: on a reference, its `to_string` would hide the one that returns a Result.
            "printable_handles": [name for name in api.safe_handles if name in printable],
            "opaque_handles": [name for name in api.safe_handles if name not in printable],
        },
        "src/runtime.rs": {
            "functions": wrappers[""],
            "methods": {group: functions for group, functions in wrappers.items() if group in types},
            "modules": {group: functions for group, functions in wrappers.items() if group and group not in types},
        },
        "src/ops.rs": {"functions": [each for function in operators for each in both_spellings(function, spellings)]},
        "src/options.rs": {
            "structs": list(map(struct, distinct([*map(own_options, safe_functions()), *spellings.values()])))
        },
        "src/methods.rs": {
            "functions": operator_methods(operators, spellings),
            "sugar": [sugar_line(name, shortcut) for name, shortcut in shortcuts(operators).items() if name in SUGAR],
        },
    }
    return fixed | {path: renderer.render(f"{path}.j2", api=api, **given) for path, given in values.items()}


def spelling(function: Function) -> str:
    """Each public way to call the function, one on a line."""
    if not function.is_safe:
        return ""
    api, spellings = runtime_api(), second_spellings([function])
    is_type = function.group in api.handles or function.group in api.enums
    owner = "ops" if function.stub else title(function.group) if is_type else function.group
    owned = [(owner, wrapper) for wrapper in both_spellings(function, spellings)]
    owned += [("Tensor", wrapper) for wrapper in operator_methods([function], spellings)] if function.stub else []
    return "\n".join(wrapper.signature.replace("pub fn ", owner and f"{owner}::", 1) for owner, wrapper in owned)


def _c_type(type_: CType) -> str:
    return ("*const " if type_.const else "*mut ") * type_.pointers + _C_TYPES.get(type_.base, type_.base)


def _c_parameters(parameters: tuple[Parameter, ...]) -> list[str]:
    namer = Namer(KEYWORDS)
    return [f"{namer.claim(parameter.name.lower())}: {_c_type(parameter.type)}" for parameter in parameters]


def _c_returns(type_: CType) -> str:
    return "" if type_ == CType("void") else f" -> {_c_type(type_)}"
