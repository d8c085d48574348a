"""Matches the descriptions with the declarations: which function computes each operator, and from which arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from atenbind.codegen.abi.lowering import Input, Stub
from atenbind.codegen.npu_kernels import Absence, Kernel, qualified
from atenbind.runtime.support.problems import InputError, Problem, did_you_mean

_LISTS_OF_ARGUMENTS = ("gradients", "writes", "host", "indexed", "ignored")


@dataclass(frozen=True)
class Binding:
    """`stub` is computed by the function of `source` in the family of `owner`, with the arguments at `passed`.

    None there stands for an argument that `stub` lacks and the function ignores.
    `adapter` names an `Adapter` of the simulator's operators/table.h, and `lists` holds the positions that go with it.
    """

    stub: Stub
    kernel: Kernel
    source: Stub
    owner: Kernel
    passed: tuple[int | None, ...]
    adapter: str
    lists: Mapping[str, tuple[int, ...]]


def bind(stubs: Mapping[str, Stub], kernels: Mapping[str, Kernel]) -> tuple[dict[str, Binding], list[Problem]]:
    """The bindings by full name, and what is wrong with each description that has none."""
    bindings: dict[str, Binding] = {}
    problems: list[Problem] = []
    for name, kernel in kernels.items():
        try:
            bindings[name] = _bind(name, kernel, stubs, kernels)
        except InputError as error:
            problems += error.problems
    return bindings, list(dict.fromkeys(problems))


def stale_absences(absences: Mapping[str, Absence], stubs: Iterable[str], bound: Iterable[str]) -> list[Problem]:
    without_kernel = {name.partition(".")[0] for name in set(stubs) - set(bound)}
    return [
        Problem(
            f"{name} is not a declared operator without a kernel", item.location, did_you_mean(name, without_kernel)
        )
        for name, item in absences.items()
        if name not in without_kernel
    ]


def _bind(name: str, kernel: Kernel, stubs: Mapping[str, Stub], kernels: Mapping[str, Kernel]) -> Binding:
    if name not in stubs:
        raise InputError(kernel.problem("overloads", f"{name} is not declared", did_you_mean(name, stubs)))
    stub, overloads = stubs[name], [stubs[other] for other in kernel.full_names if other in stubs]
    known = {item.name for overload in overloads for item in overload.inputs}
    for key in _LISTS_OF_ARGUMENTS:
        for word in getattr(kernel, key):
            if word not in known:
                raise InputError(
                    kernel.problem(key, f"{kernel.name} has no argument {word!r}", did_you_mean(word, known))
                )
    results = [str(position) for position in range(len(stub.outputs))]
    if kernel.gradients and not set(kernel.through) <= set(results):
        raise InputError(kernel.problem("through", f"the results of {kernel.name} are at {', '.join(results)}"))

    source = _source(stub, kernel, overloads, stubs, kernels)
    owner = kernels[source.schema.full_name]
    position = {item.name: index for index, item in enumerate(stub.inputs)}
    taken = {item.name for item in source.inputs}
    outs = [item.name for item in stub.inputs if item.argument.is_out and item.name not in taken]
    for unused in position.keys() - taken - {*outs, *kernel.ignored}:
        if kernel.adapter != "workspace":
            raise InputError(kernel.problem("ignored", f"{name} would ignore {unused!r}", "list it under 'ignored'"))

    adapter = (kernel.adapter or "out") if outs else "" if kernel.adapter in ("fills", "separate") else kernel.adapter
    written = [item.name for item in source.inputs if item.type.mutable or item.name in owner.writes]
    names = {
        "targets": written if adapter == "copies" else outs,
        # Upstream defines no gradient for an overload with out arguments.
        "gradients": () if outs else kernel.gradients,
        "writes": kernel.writes,
        "host": kernel.host or owner.host,
        "indexed": () if adapter in ("copies", "workspace") else owner.indexed,
    }
    lists = {key: tuple(position[word] for word in words if word in position) for key, words in names.items()}
    lists["through"] = tuple(map(int, kernel.through)) if lists["gradients"] else ()
    passed = tuple(position.get(item.name) for item in source.inputs)
    return Binding(stub, kernel, source, owner, passed, adapter, lists)


def _source(
    stub: Stub, kernel: Kernel, overloads: list[Stub], stubs: Mapping[str, Stub], kernels: Mapping[str, Kernel]
) -> Stub:
    if kernel.same_as:
        name = qualified(kernel.same_as)
        if name not in stubs or name not in kernels or kernels[name].same_as:
            message = f"{name} is not an operator with a kernel of its own"
            raise InputError(kernel.problem("same_as", message, did_you_mean(name, kernels)))
        if not _covers(stub, stubs[name], kernels[name].ignored):
            raise InputError(kernel.problem("same_as", f"{kernel.name} lacks arguments that {name} takes"))
        return stubs[name]
    outs = 0 if kernel.adapter == "separate" else sum(item.argument.is_out for item in stub.inputs)
    plain = (other for other in overloads if not any(item.argument.is_out for item in other.inputs))
    return next((other for other in plain if outs and len(other.outputs) == outs and _covers(stub, other)), stub)


def _covers(stub: Stub, source: Stub, ignored: tuple[str, ...] = ()) -> bool:
    def plain(item: Input) -> tuple[object, ...]:
        return item.name, item.kind, item.type.is_list, item.type.optional

    return {plain(item) for item in source.inputs if item.name not in ignored} <= set(map(plain, stub.inputs))
