"""`x[...]`, as torch defines it: ints, slices, None and `...` make a view; tensors, lists and bools then gather."""

from __future__ import annotations

import numbers
import operator
from typing import TYPE_CHECKING, Any

from atenbind.generated.python import stubs
from atenbind.runtime.python import accept, contents, enums, exchange
from atenbind.runtime.python.owners import TensorBase
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

_MASKS = (enums.bool, enums.uint8)
_FAR = 2**62 - 1


def _normalise(entry: Any) -> Any:
    """An int, bool, slice, None, Ellipsis or Tensor."""
    if entry is None or entry is Ellipsis or isinstance(entry, int | slice):
        return entry
    if isinstance(entry, numbers.Integral):
        return operator.index(entry)
    if not isinstance(entry, TensorBase):
        if exchange.is_torch_tensor(entry) or not (
            isinstance(entry, list | tuple | range) or hasattr(entry, "__array__")
        ):
            raise errors.IndexError(str(accept.wrong_type(entry, "index", "an int, slice, None, ..., list or Tensor")))
        entry = contents.tensor(entry)
        if entry.numel() == 0 and entry.dtype.is_floating_point:
            entry = entry.to(enums.int64)
    if entry.ndim == 0 and not entry.dtype.is_floating_point:
        return bool(entry) if entry.dtype in _MASKS else int(entry)
    return entry


def _dimensions_taken(entry: Any) -> int:
    if entry is None or entry is Ellipsis or isinstance(entry, bool):
        return 0
    return int(entry.ndim) if not isinstance(entry, int | slice) and entry.dtype in _MASKS else 1


def _bound(value: Any) -> int | None:
    """Python allows any integer in a slice, and clamps it."""
    if value is None:
        return None
    if not hasattr(value, "__index__"):
        raise accept.wrong_type(value, "index", "a slice of ints")
    return max(-_FAR, min(operator.index(value), _FAR))


def _split(self: Tensor, index: Any) -> tuple[Tensor, list[Tensor | None]]:
    """The view that the basic entries select, and the tensors that then index it."""
    entries = [_normalise(entry) for entry in (index if isinstance(index, tuple) else (index,))]
    spare = self.ndim - sum(map(_dimensions_taken, entries))
    if spare < 0:
        raise errors.IndexError(f"too many indices for a tensor of {self.ndim} dimensions")
    if sum(entry is Ellipsis for entry in entries) > 1:
        raise errors.IndexError("an index can have only one '...'")
    view, dim = self, 0
    gathers: list[Tensor | None] = []
    covered = 0
    for entry in entries:
        if entry is Ellipsis:
            dim += spare
        elif isinstance(entry, slice):
            step = _bound(entry.step)
            if step is not None and step <= 0:
                raise errors.ValueError("a slice's step must be positive: use flip() to reverse")
            view = stubs.aten_slice_tensor(view, dim, _bound(entry.start), _bound(entry.stop), step or 1)
            dim += 1
        elif entry is None:
            view = stubs.aten_unsqueeze(view, dim)
            dim += 1
        elif type(entry) is not bool and isinstance(entry, int):
            view = stubs.aten_select_int(view, dim, entry)
        else:
            if type(entry) is bool:
                view, entry = stubs.aten_unsqueeze(view, dim), contents.tensor([entry])
            gathers += [None] * (dim - covered) + [entry]
            covered = dim = dim + _dimensions_taken(entry)
    return view, gathers


def get_item(self: Tensor, index: Any) -> Tensor:
    if type(index) is int:
        return stubs.aten_select_int(self, 0, index)
    view, gathers = _split(self, index)
    if gathers:
        return stubs.aten_index_tensor(view, gathers)
    return stubs.aten_alias(self) if view is self else view


def set_item(self: Tensor, index: Any, value: Any) -> None:
    view, gathers = _split(self, index)
    if not isinstance(value, TensorBase):
        if not gathers and accept.is_number(value):
            stubs.aten_fill__scalar(view, value)
            return
        value = contents.tensor(value, self.dtype, None if accept.is_number(value) else self.device)
    if gathers:
        stubs.aten_index_put_(view, gathers, value)
        return
    while value.ndim > view.ndim and value.size(0) == 1:
        value = stubs.aten_squeeze_dim(value, 0)
    stubs.aten_copy_(view, value)
