"""For the simulated device: the kernels' prototypes, the table that registers them, and their reference page."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from atenbind.codegen.abi.lowering import Bindings
from atenbind.codegen.abi.names import C_RESERVED
from atenbind.codegen.npu_kernels import Kernel, load_kernels
from atenbind.codegen.rendering import Renderer, c_string
from atenbind.codegen.schema.model import Argument, Schema, Type

# A schema type's C++ spelling as a parameter, and the function of npu_ops/unbox.h that takes it from the stack.
_PARAMETERS = {
    "Tensor": ("const at::Tensor&", "tensor"),
    "Tensor?": ("const std::optional<at::Tensor>&", "optional_tensor"),
    "Tensor[]": ("at::TensorList", "tensors"),
    "Tensor[]?": ("at::TensorList", "tensors"),
    "int": ("int64_t", "integer"),
    "int?": ("std::optional<int64_t>", "optional_integer"),
    "int[]": ("at::IntArrayRef", "integers"),
    "int[]?": ("at::OptionalIntArrayRef", "optional_integers"),
    "float": ("double", "real"),
    "bool": ("bool", "boolean"),
    "str": ("std::string_view", "string"),
    "str?": ("std::optional<std::string_view>", "optional_string"),
    "Scalar": ("const at::Scalar&", "scalar"),
    "ScalarType": ("at::ScalarType", "dtype"),
    "ScalarType?": ("std::optional<at::ScalarType>", "optional_dtype"),
}
_RESULTS = {"Tensor": "at::Tensor", "Tensor[]": "std::vector<at::Tensor>", "int": "int64_t"}


@dataclass(frozen=True)
class _Entry:
    """A declaration as the templates see it. Without a `function`, it has no kernel in runtime/simulator/kernels."""

    schema: Schema
    in_device: bool = False
    function: str = ""
    result: str = ""
    parameters: tuple[str, ...] = ()
    unboxed: tuple[str, ...] = ()
    gradients: tuple[int, ...] = ()
    through: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    collective: int = -1


def render(bindings: Bindings) -> dict[str, str]:
    schemas = {
        stub.operator.schema.full_name: stub.operator.schema
        for stub in bindings.stubs
        if stub.schema.namespace == "npu" and not stub.operator.removed
    }
    if not schemas:
        return {}
    kernels = load_kernels()
    entries = [_entry(schema, kernels.get(name)) for name, schema in schemas.items()]
    missing = [entry.schema for entry in entries if not entry.function and not entry.in_device]
    families: dict[str, dict[Kernel, list[Schema]]] = {}
    for name, kernel in kernels.items():
        if name in schemas and schemas[name] not in missing:
            families.setdefault(kernel.family, {}).setdefault(kernel, []).append(schemas[name])
    renderer = Renderer("npu", {"c_string": c_string, "code_list": _code_list})
    return {
        "kernels.h": renderer.render("kernels.h.j2", entries=entries),
        "table.cpp": renderer.render("table.cpp.j2", entries=entries),
        "operators.md": renderer.render("operators.md.j2", families=families, missing=missing),
    }


def _entry(schema: Schema, kernel: Kernel | None) -> _Entry:
    if kernel is None or kernel.in_device:
        return _Entry(schema, in_device=kernel is not None)
    position = {argument.name: index for index, argument in enumerate(schema.arguments)}
    try:
        spelled = [_PARAMETERS[_plain(argument.type)] for argument in schema.arguments]
        results = [_RESULTS[_plain(result.type)] for result in schema.results]
        gradients = tuple(position[name] for name in kernel.gradients)
        writes = tuple(position[name] for name in kernel.writes)
        collective = position[kernel.collective] if kernel.collective else -1
    except KeyError:
        # Another release's declaration of the operator. That must not stop its bindings in the other targets.
        return _Entry(schema)
    return _Entry(
        schema,
        function=schema.local_name.replace(".", "_"),
        result="void" if not results else results[0] if len(results) == 1 else f"std::tuple<{', '.join(results)}>",
        parameters=tuple(f"{cpp} {_name(a)}" for (cpp, _), a in zip(spelled, schema.arguments, strict=True)),
        unboxed=tuple(f"{unbox}(in[{index}])" for index, (_, unbox) in enumerate(spelled)),
        gradients=gradients,
        through=kernel.through if gradients else (),
        writes=writes,
        collective=collective,
    )


def _plain(type_: Type) -> str:
    """Without what C++ does not tell apart: aliases, list sizes and symbolic integers."""
    name = "int" if type_.name == "SymInt" else type_.name
    return name + "".join("?" if suffix == "?" else "[]" for suffix in type_.suffixes)


def _name(argument: Argument) -> str:
    return argument.name + "_" * (argument.name in C_RESERVED)


def _code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
