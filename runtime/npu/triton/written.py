"""Which of a kernel's pointers it may write through. The race checker and a capture must know before it runs."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from functools import cache


@cache
def written_arguments(kernel: Callable[..., object]) -> frozenset[str]:
    """Those from which the address of a store or an atomic operation is computed, or an argument of another kernel."""
    nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kernel)))))
    addresses = (part for node in nodes if isinstance(node, ast.Call) for part in _targets(node, kernel))
    written = {name for address in addresses for name in _names(address)}
    flows = [flow for node in nodes for flow in _flows(node)]
    while more := {name for targets, sources in flows if targets & written for name in sources} - written:
        written |= more
    return frozenset(written)


def _called(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def _targets(call: ast.Call, kernel: Callable[..., object]) -> list[ast.expr]:
    arguments, function = [*call.args, *(keyword.value for keyword in call.keywords)], call.func
    if _called(call).startswith(("store", "atomic_", "scatter")):
        # A pointer or a descriptor may also be the receiver.
        return [function, *(call.args[:1] or arguments)]
    while isinstance(function, ast.Attribute):
        function = function.value
    owner = kernel.__globals__.get(getattr(function, "id", ""))
    is_tritons = getattr(owner, "__name__", "").partition(".")[0] == "triton" and inspect.ismodule(owner)
    return [] if is_tritons or _called(call) == "load" else arguments


def _flows(node: ast.AST) -> Iterator[tuple[set[str], set[str]]]:
    if isinstance(node, ast.Assign):
        yield {name for target in node.targets for name in _names(target)}, set(_names(node.value))
    elif isinstance(node, ast.AugAssign | ast.AnnAssign | ast.NamedExpr) and node.value:
        yield set(_names(node.target)), set(_names(node.value))
    elif isinstance(node, ast.For | ast.comprehension):
        yield set(_names(node.target)), set(_names(node.iter))


def _names(node: ast.AST) -> Iterator[str]:
    """What is loaded through a pointer does not point where that one does."""
    if isinstance(node, ast.Name):
        yield node.id
    elif not (isinstance(node, ast.Call) and _called(node) == "load"):
        for child in ast.iter_child_nodes(node):
            yield from _names(child)
