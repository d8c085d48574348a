"""Shows one operator: its schema, and its function in every language."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Iterator, Sequence

from atenbind.codegen.abi.functions import Function, from_stub
from atenbind.codegen.abi.lowering import base_name, lower_all
from atenbind.codegen.npu_kernels import NAMESPACES, load_kernels, why_absent
from atenbind.codegen.readers.source import operator_name
from atenbind.codegen.schema.model import Operator
from atenbind.codegen.targets import TARGETS
from atenbind.runtime.support.problems import InputError, Problem

_SUGGESTIONS = 5
_LONGEST_QUERY = 300


def find(query: str, operators: Sequence[Operator]) -> list[Operator]:
    """By name, with or without namespace and overload, or by C symbol. Raises InputError with suggestions."""
    query = query.strip()[:_LONGEST_QUERY]
    namespace, local = operator_name(query.removeprefix("ab.stubs.").replace("ab.ops.", "torch.ops.")) or (None, query)
    found = [op for op in operators if namespace in (None, op.schema.namespace) and local in _spellings(op)]
    if not found:
        flat = local.lower().replace(".", "_")
        found = [op for op in operators if flat in _symbols(op) and namespace is None]
    if found:
        return sorted(found, key=lambda op: (op.removed is not None, op.schema.full_name))
    raise InputError(Problem(f"no operator is called {query!r}", hint=_suggest(local, operators)))


def _spellings(operator: Operator) -> tuple[str, ...]:
    return operator.schema.name, f"{operator.schema.name}.{operator.schema.overload or 'default'}"


def _symbols(operator: Operator) -> Iterator[str]:
    name = base_name(operator.schema)
    for suffix in ("", *(f"_v{number}" for number, _ in enumerate(operator.earlier, 2))):
        yield from (name + suffix, f"ab_{name}{suffix}")


def _suggest(local: str, operators: Sequence[Operator]) -> str:
    name = local.partition(".")[0]
    if overloads := [op.schema.full_name for op in operators if op.schema.name == name]:
        return f"there is {', '.join(overloads)}"
    names = {op.schema.name.lower(): f"{op.schema.namespace}::{op.schema.name}" for op in operators}
    word = name.lower().removeprefix("ab_").removeprefix("aten_")
    containing = sorted((other for other in names if word and word in other), key=len)
    near = list(dict.fromkeys([*difflib.get_close_matches(word, names, 3), *containing]))[:_SUGGESTIONS]
    return f"did you mean {', '.join(names[other] for other in near)}?" if near else "nothing has a name like it"


def describe(operator: Operator) -> list[str]:
    facts = {
        "tags": ", ".join(operator.tags),
        "method": f"Tensor.{operator.schema.name}" if operator.is_method else "",
        "removed": f"in {operator.removed}; its symbols stay" if operator.removed else "",
        "kernel": _kernel(operator),
    }
    lines = [str(operator.schema), *(_line(label, fact) for label, fact in facts.items() if fact)]
    bindings = lower_all([operator])
    lines += [_line("unbound", problem.message) for problem in bindings.unbound]
    for stub in sorted(bindings.stubs, key=lambda stub: -stub.version):
        lines += [] if stub.is_latest else [f"earlier form: {stub.schema}"]
        lines += [_line(target, text) for target, text in spellings(from_stub(stub))]
    return lines


def _kernel(operator: Operator) -> str:
    if operator.schema.namespace not in NAMESPACES:
        return ""
    kernel = load_kernels().get(operator.schema.full_name)
    return kernel.does if kernel else f"none: {why_absent(operator.schema.full_name)}"


def spellings(function: Function) -> Iterator[tuple[str, str]]:
    """Each way to call the function, with its language."""
    for target in TARGETS:
        if spelling := getattr(importlib.import_module(f"atenbind.codegen.targets.{target}"), "spelling", None):
            yield from ((target, line) for line in spelling(function).splitlines())


def _line(label: str, text: str) -> str:
    return f"  {label:<8} {text}"
