"""Grad mode and inference mode, which belong to the thread, and gradients as results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from atenbind.runtime.python import arguments
from atenbind.runtime.python.native import adopt, check, ffi, lib
from atenbind.runtime.python.owners import TensorBase
from atenbind.runtime.python.results import take_list

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor


def is_grad_enabled() -> bool:
    return bool(lib.ab_grad_enabled())


def is_inference_mode_enabled() -> bool:
    return bool(lib.ab_inference_enabled())


class set_grad_enabled(AbstractContextManager[None]):
    """Sets grad mode at once; as a context manager, also puts it back."""

    def __init__(self, mode: bool) -> None:
        self._before = is_grad_enabled()
        lib.ab_set_grad_enabled(arguments.boolean(mode, "mode"))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        lib.ab_set_grad_enabled(self._before)


@contextmanager
def no_grad() -> Iterator[None]:
    """A context, or a decorator, in which operators record no graph."""
    with set_grad_enabled(False):
        yield


@contextmanager
def enable_grad() -> Iterator[None]:
    with set_grad_enabled(True):
        yield


@contextmanager
def inference_mode(mode: bool = True) -> Iterator[None]:
    """As `no_grad`, and faster, but its tensors can never join a graph."""
    inference, grad_mode = is_inference_mode_enabled(), is_grad_enabled()
    lib.ab_set_inference_enabled(arguments.boolean(mode, "mode"))
    lib.ab_set_grad_enabled(not mode)
    try:
        yield
    finally:
        lib.ab_set_inference_enabled(inference)
        lib.ab_set_grad_enabled(grad_mode)


def grad(
    outputs: Tensor | Sequence[Tensor],
    inputs: Tensor | Sequence[Tensor],
    grad_outputs: Tensor | Sequence[Tensor | None] | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool = False,
) -> tuple[Tensor | None, ...]:
    """The gradient of `outputs` for each of `inputs`, as `torch.autograd.grad` gives it."""
    create = arguments.boolean(create_graph, "create_graph")
    retain = create if retain_graph is None else arguments.boolean(retain_graph, "retain_graph")
    gradients = (ffi.NULL, -1) if grad_outputs is None else _handles(grad_outputs, "grad_outputs")
    items, length = ffi.new("ab_tensor **"), ffi.new("int *")
    lists = (*_handles(outputs, "outputs"), *_handles(inputs, "inputs"), *gradients)
    check(lib.ab_autograd_grad(items, length, *lists, retain, create, arguments.boolean(allow_unused, "allow_unused")))
    return tuple(take_list(items[0], length[0], adopt))


def _handles(given: object, name: str) -> tuple[list[Any], int]:
    handles = arguments.items(
        [given] if isinstance(given, TensorBase) else given, name, arguments.optional_tensor, "Tensors"
    )
    return [ffi.cast("ab_tensor", handle) for handle in handles], len(handles)
