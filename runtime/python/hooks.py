"""Gradient hooks."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Self, TypeAlias

from atenbind.generated.python import handles, raw, stubs
from atenbind.runtime.python import accept
from atenbind.runtime.python.closures import closure
from atenbind.runtime.python.owners import TensorBase
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

Hook: TypeAlias = Callable[["Tensor"], "Tensor | None"]


class RemovableHandle:
    """Removes its hook on `remove()`, or at the end of a `with` block. It does not keep the tensor alive."""

    def __init__(self, tensor: Tensor, hook: Hook) -> None:
        self._hook: Hook | None = hook
        self._tensor = weakref.ref(tensor)
        self._number = raw.tensor_register_hook(tensor, closure(self._run))

    def _run(self, call: handles.Call) -> None:
        (gradient,) = raw.call_gradients(call)
        if gradient is None or (hook := self._hook) is None:
            return
        if (replacement := hook(gradient)) is not None:
            if not isinstance(replacement, TensorBase):
                raise errors.TypeError(f"a hook must return a Tensor or None, not {type(replacement).__name__}")
            raw.call_set_results(call, [replacement])

    def remove(self) -> None:
        hook, self._hook, tensor = self._hook, None, self._tensor()
        # An in-place operator gives any other tensor a new list of hooks, in which this number is another's.
        if hook is not None and tensor is not None and stubs.aten_is_leaf(tensor):
            raw.tensor_remove_hook(tensor, self._number)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def register_hook(self: Tensor, hook: Hook) -> RemovableHandle:
    """Calls `hook` with each gradient of this tensor. A tensor that it returns takes the gradient's place."""
    if not callable(hook):
        raise accept.wrong_type(hook, "hook", "a function")
    return RemovableHandle(self, hook)
