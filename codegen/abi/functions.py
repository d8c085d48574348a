"""Every exported function in one form, whether it is an operator's stub or a prototype of the runtime headers.

The manifest and the OCaml, Rust and Go targets spell these, and so need no second path for the runtime API.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from atenbind.codegen.abi.api import Prototype, runtime_api
from atenbind.codegen.abi.lowering import Bindings, CType, Input, Output, Parameter, Role, Stub
from atenbind.codegen.schema.model import Default, Value
from atenbind.runtime.support.problems import InputError, Problem

ERROR = CType("ab_error", 1)
_NUMBERS = {"int64_t": "int", "int": "int32", "uint64_t": "uint64", "size_t": "size", "double": "float"}

# What the headers say only in their comments: which `int` is a truth value, what may be NULL, and the usual values.
_BOOL_ARGUMENT = re.compile("abbreviated|allow.*|(create|retain)_graph|enabled|requires_grad|versioned")
_BOOL_RESULT = re.compile(r".*_(is_\w+|allow_\w+|supports_\w+|enabled|flag|query|requires_grad)")
_OPTIONAL_ARGUMENT = re.compile(r"\w+\((gradients?|domain)\)|ab_(npu(?!_erase)|event|graph)_\w+\(stream\)")
_MAY_HOLD_NONE = frozenset({"ab_tensor_grad(result)", "ab_autograd_grad(result)", "ab_autograd_grad(gradients)"})
_DEFAULTS: dict[tuple[str, str], Value] = {("device", "int32"): -1, ("priority", "int32"): 0} | {
    (name, "bool"): False for name in ("abbreviated", "allow_unused", "create_graph", "retain_graph")
}


@dataclass(frozen=True, slots=True)
class Item:
    """An argument or a result, and the C parameters that carry it.

    `kind` is a lowering `Kind`, the name of a runtime handle or enum, `int32`, `uint64`, `size`, or `pointer` for
    memory that only the caller can interpret. `holds_none` says that a list's elements are optional.
    """

    name: str
    kind: str
    parameters: tuple[Parameter, ...]
    is_list: bool = False
    optional: bool = False
    holds_none: bool = False
    size: int | None = None
    default: Default | None = None
    keyword_only: bool = False
    mutable: bool = False
    slot: int | None = None
    same_as: str | None = None

    @property
    def fallback(self) -> Value:
        """What stands in for the argument when it is left out. None also where it has no default."""
        return self.default.value if self.default else None


@dataclass(frozen=True, slots=True)
class Function:
    """`name` is the symbol without `ab_`, and `doc` the schema or the header's comment."""

    name: str
    returns: CType
    parameters: tuple[Parameter, ...]
    arguments: tuple[Item, ...]
    results: tuple[Item, ...]
    doc: str
    stub: Stub | None = None

    @property
    def symbol(self) -> str:
        return f"ab_{self.name}"

    @property
    def label(self) -> str:
        """The name that its errors carry."""
        return self.stub.schema.full_name if self.stub else self.symbol

    @property
    def is_plain(self) -> bool:
        """Whether a safe wrapper follows from the types alone. Each language wraps the others by hand."""
        return self.returns == ERROR and all(item.kind != "pointer" for item in self.arguments + self.results)

    @property
    def new_results(self) -> tuple[Item, ...]:
        """The results, or none where they are all arguments that the caller holds already."""
        return () if all(item.same_as for item in self.results) else self.results

    @property
    def group(self) -> str:
        """The type that a runtime function is named after, `npu`, or nothing."""
        groups = () if self.stub else (*runtime_api().handles, "device", "dtype", "npu")
        return next((group for group in groups if self.name.startswith(f"{group}_")), "")

    @property
    def local_name(self) -> str:
        """The name within its group."""
        return self.name.removeprefix(f"{self.group}_") if self.group else self.name

    @property
    def is_method(self) -> bool:
        return bool(self.arguments) and self.arguments[0].kind == self.group

    def in_c_order(self, values: Mapping[str, str]) -> list[str]:
        return [values[parameter.name] for parameter in self.parameters]


@lru_cache(maxsize=1)  # Most targets ask, one after another. None changes the list.
def operator_functions(bindings: Bindings) -> list[Function]:
    refuse_runtime_names(bindings)
    return [from_stub(stub) for stub in bindings.stubs]


def refuse_runtime_names(bindings: Bindings) -> None:
    """Raises InputError where an operator's symbol is a name of the runtime API."""
    taken = runtime_api().c_names
    hint = "rename the operator or its namespace"
    if clashes := [stub for stub in bindings.stubs if stub.symbol in taken]:
        message = "{0.schema.full_name} lowers to {0.symbol}, which the runtime API has"
        raise InputError(*(Problem(message.format(stub), stub.operator.location, hint) for stub in clashes))


def from_stub(stub: Stub) -> Function:
    arguments, results = tuple(map(_from_input, stub.inputs)), tuple(map(_from_output, stub.outputs))
    return Function(stub.name, ERROR, stub.parameters, arguments, results, str(stub.schema), stub)


def _from_input(item: Input) -> Item:
    argument, type_ = item.argument, item.type
    is_list = type_.is_list
    return Item(
        argument.name,
        item.kind.value,
        item.parameters,
        is_list,
        type_.optional,
        holds_none=is_list and type_.element.optional,
        size=type_.size if is_list else None,
        default=argument.default,
        keyword_only=argument.keyword_only,
        mutable=type_.mutable,
    )


def _from_output(item: Output) -> Item:
    type_ = item.type
    return Item(
        item.result.name or "",
        item.kind.value,
        item.parameters,
        type_.is_list,
        type_.optional,
        holds_none=type_.is_list and type_.element.optional,
        slot=item.slot,
        same_as=item.same_as,
    )


@cache
def runtime_functions() -> tuple[Function, ...]:
    return tuple(map(_from_prototype, runtime_api().prototypes))


def by_group(functions: Iterable[Function]) -> dict[str, list[Function]]:
    groups: dict[str, list[Function]] = {}
    for function in functions:
        groups.setdefault(function.group, []).append(function)
    return groups


def _from_prototype(prototype: Prototype) -> Function:
    arguments: list[Item] = []
    results: list[Item] = []
    parameters: list[Parameter] = []
    waiting = list(prototype.parameters)
    while waiting:
        first = waiting.pop(0)
        type_ = first.type
        points_at_room = type_.pointers > (type_.base == "void") and not type_.const
        is_result = prototype.returns == ERROR and points_at_room and not arguments
        carriers = [replace(first, role=Role.RESULT) if is_result else first]
        if waiting and waiting[0].name == f"{first.name}_len":
            carriers.append(replace(waiting.pop(0), role=Role.RESULT_LENGTH if is_result else Role.LENGTH))
        (results if is_result else arguments).append(_runtime_item(prototype.symbol, tuple(carriers)))
        parameters += carriers
    name = prototype.symbol.removeprefix("ab_")
    return Function(name, prototype.returns, tuple(parameters), tuple(arguments), tuple(results), prototype.doc)


def _runtime_item(symbol: str, parameters: tuple[Parameter, ...]) -> Item:
    name, type_ = parameters[0].name, parameters[0].type
    is_result, is_list = parameters[0].role is Role.RESULT, len(parameters) > 1
    kind = _kind(type_.base, type_.pointers - is_result - is_list)
    if kind == "int32" and (_BOOL_RESULT.fullmatch(symbol) if is_result else _BOOL_ARGUMENT.fullmatch(name)):
        kind = "bool"
    nullable = f"{symbol}({name})" in _MAY_HOLD_NONE
    optional = bool(_OPTIONAL_ARGUMENT.fullmatch(f"{symbol}({name})")) or (nullable and not is_list)
    value = _DEFAULTS.get((name, kind))
    return Item(
        name,
        kind,
        parameters,
        is_list,
        optional,
        holds_none=nullable and is_list,
        default=None if value is None else Default(str(value), value),
        slot=0 if is_result and kind == "tensor" and not is_list else None,
    )


def _kind(base: str, pointers: int) -> str:
    api, name = runtime_api(), base.removeprefix("ab_")
    if pointers == 1 and name in ("char", "scalar"):
        return "string" if name == "char" else name
    if pointers == 0 and (base in _NUMBERS or name in api.handles or name in api.enums):
        return _NUMBERS.get(base, name)
    return "pointer"
