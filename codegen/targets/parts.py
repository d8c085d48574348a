"""The operators in parts of about a hundred, each of which gets files of its own in OCaml and Java."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

from atenbind.codegen.abi.functions import Function, runtime_functions

# Where the parts of a namespace begin. Fixed, so that a new operator changes one part and moves no other operator.
_STARTS = """
    _cu _foreach_ _foreach_d _foreach_n _fu _n _sp _u a as bi c cos d f fl h is linalg_ lo m mi n p r rep s slo
    special_i sq u
"""
_PART_STARTS = _STARTS.split()


@dataclass(slots=True)
class Part:
    name: str
    namespace: str
    functions: list[Function] = field(default_factory=list)


def runtime_part() -> Part:
    return Part("runtime", "", list(runtime_functions()))


def split(operators: Iterable[Function]) -> list[Part]:
    parts: dict[str, Part] = {}
    for function in operators:
        namespace = _namespace(function)
        name = f"{namespace}_{bisect_right(_PART_STARTS, name_in_namespace(function)):02}"
        parts.setdefault(name, Part(name, namespace)).functions.append(function)
    return list(parts.values())


def name_in_namespace(function: Function) -> str:
    return function.name.removeprefix(f"{_namespace(function)}_")


def _namespace(function: Function) -> str:
    return function.stub.schema.namespace.lower() if function.stub else ""
