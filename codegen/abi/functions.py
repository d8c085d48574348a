"""Every exported function in one form, whether it is an operator's stub or an entry of runtime/api.yaml.

The manifest and the targets spell these, and so need no second path for the runtime API.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.lowering import Bindings, Input, Output, Stub
from atenbind.codegen.abi.model import ERROR as ERROR, Function as Function, Item as Item
from atenbind.runtime.support.problems import InputError, Problem


def runtime_functions() -> tuple[Function, ...]:
    return runtime_api().functions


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


def by_group(functions: Iterable[Function]) -> dict[str, list[Function]]:
    groups: dict[str, list[Function]] = {}
    for function in functions:
        groups.setdefault(function.group, []).append(function)
    return groups
