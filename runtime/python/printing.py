"""A tensor's repr."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from atenbind.generated.python import stubs
from atenbind.runtime.python import contents, enums
from atenbind.runtime.support import errors

if TYPE_CHECKING:
    from atenbind.runtime.python.tensor import Tensor

_PREFIX = "tensor("
_LINE_WIDTH = 80
# A tensor with more elements than this shows only both ends of each dimension.
_SHOWN_WHOLE = 1000
_EDGE = 3
_USUAL_DTYPES = (enums.float32, enums.int64, enums.bool, enums.complex64)


def describe(self: Tensor) -> str:
    details = [f"device={str(self.device)!r}"] if self.device.type != "cpu" else []
    if self.layout is not enums.strided:
        details.append(f"layout={self.layout}")
    if self.dtype not in _USUAL_DTYPES:
        details.append(f"dtype={self.dtype}")
    if self.requires_grad:
        details.append("requires_grad=True")
    return f"{_PREFIX}{', '.join([_values(self), *details])})"


def _values(self: Tensor) -> str:
    try:
        shape = self.shape
    except errors.Error:
        return "<nested>"
    if self.layout is not enums.strided or self.device.type == "meta" or not contents.has_numbers(self.dtype):
        return f"..., shape={shape}"
    count = math.prod(shape)
    if count == 0:
        return "[]" if len(shape) == 1 else f"[], shape={shape}"
    cut = [count > _SHOWN_WHOLE and size > 2 * _EDGE for size in shape]
    shown = stubs.aten_detach(self)
    for dim in (dim for dim in range(len(shape)) if cut[dim]):
        ends = [stubs.aten_slice_tensor(shown, dim, None, _EDGE), stubs.aten_slice_tensor(shown, dim, -_EDGE)]
        shown = stubs.aten_cat(ends, dim)
    values = shown.tolist()
    spell = _spelling(list(_leaves(values)))
    width = max(len(spell(value)) for value in _leaves(values))
    text = _nested(values, cut, lambda value: spell(value).rjust(width), len(_PREFIX))
    return f"{text}, shape={shape}" if any(cut) else text


def _leaves(values: Any) -> Iterator[Any]:
    if isinstance(values, list):
        for value in values:
            yield from _leaves(value)
    else:
        yield values


def _spelling(values: list[Any]) -> Callable[[Any], str]:
    if isinstance(values[0], complex):
        part = _spelling([part for value in values for part in (value.real, value.imag)])
        return lambda value: f"{part(value.real)}{'-' if value.imag < 0 else '+'}{part(abs(value.imag))}j"
    if not isinstance(values[0], float):
        return str
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if sizes and (max(sizes) >= 1e8 or min(sizes) < 1e-4):
        return "{:.4e}".format
    return "{:#.0f}".format if all(size.is_integer() for size in sizes) else "{:.4f}".format


def _nested(values: Any, cut: list[bool], spell: Callable[[Any], str], indent: int) -> str:
    if not cut:
        return spell(values)
    parts = [_nested(value, cut[1:], spell, indent + 1) for value in values]
    if cut[0]:
        parts.insert(_EDGE, "...")
    margin = "\n" + " " * (indent + 1)
    if len(cut) > 1:
        return "[" + ("," + "\n" * (len(cut) - 2) + margin).join(parts) + "]"
    per_line = max(1, (_LINE_WIDTH - indent) // (len(parts[0]) + 2))
    return (
        "[" + ("," + margin).join(", ".join(parts[at : at + per_line]) for at in range(0, len(parts), per_line)) + "]"
    )
