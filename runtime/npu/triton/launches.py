"""A kernel's launch as one operator of the device, so that it has a stream, can race, and is replayed by a graph."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree as pytree

from atenbind.runtime.npu.triton.written import written_arguments
from atenbind.runtime.support import errors

_library = torch.library.Library("atenbind", "FRAGMENT")
_library.define("triton_kernel(int launch, int[] grid, Tensor[] read, Tensor(a!)[] written, Scalar[] numbers) -> ()")


class _Launch(NamedTuple):
    """All of a launch but its tensors and numbers, which travel as the operator's arguments."""

    kernel: Any
    nesting: pytree.TreeSpec
    # For each leaf of the arguments, the list that has it, or "fixed" and its value.
    leaves: tuple[tuple[str, Hashable], ...]


# A graph may replay a launch at any time, so none is forgotten.
_numbers: dict[_Launch, int] = {}
_launches: dict[int, _Launch] = {}


def install(kernel_class: Any) -> None:
    interpret: Callable[..., None] = kernel_class.run

    def run(kernel: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> None:
        if warmup or not any(map(_is_on_device, pytree.tree_leaves((args, kwargs)))):
            return interpret(kernel, *args, grid=grid, warmup=warmup, **kwargs)
        # Other keywords, such as num_warps, are for the compiler.
        given = inspect.signature(kernel.fn).bind(*args, **{k: v for k, v in kwargs.items() if k in kernel.arg_names})
        given.apply_defaults()
        return _issue(kernel, given.arguments, grid(given.arguments) if callable(grid) else grid)

    def on_cpu(number: int, grid: list[int], read: list[Any], written: list[Any], numbers: list[Any]) -> None:
        launch, lists = _launches[number], {"read": iter(read), "written": iter(written), "numbers": iter(numbers)}
        leaves = [value if source == "fixed" else next(lists[source]) for source, value in launch.leaves]
        interpret(launch.kernel, *pytree.tree_unflatten(leaves, launch.nesting), grid=tuple(grid), warmup=False)

    _library.impl("triton_kernel", on_cpu, "CPU")
    _library.impl("triton_kernel", lambda *arguments: None, "Meta")
    kernel_class.run = run


def _is_on_device(leaf: object) -> bool:
    return isinstance(leaf, torch.Tensor) and leaf.device.type == "npu"


def _issue(kernel: Any, arguments: dict[str, Any], grid: tuple[int, ...]) -> None:
    lists: dict[str, list[Any]] = {"read": [], "written": [], "numbers": []}
    leaves: list[tuple[str, Hashable]] = []
    for name, argument in arguments.items():
        for leaf in pytree.tree_leaves(argument):
            if isinstance(leaf, torch.Tensor):
                if not _is_on_device(leaf):
                    raise errors.ValueError(f"{kernel.fn.__name__}: '{name}' is on {leaf.device}, and not on the npu")
                source = "written" if name in written_arguments(kernel.fn) else "read"
            else:
                source = "numbers" if isinstance(leaf, int | float) else "fixed"
            leaves.append((source, leaf if source == "fixed" else None))
            if source != "fixed":
                lists[source].append(leaf)
    launch = _Launch(kernel, pytree.tree_structure(list(arguments.values())), tuple(leaves))
    number = _numbers.setdefault(launch, id(launch))
    _launches.setdefault(number, launch)
    with torch.no_grad():
        torch.ops.atenbind.triton_kernel(number, list(grid), *lists.values())
