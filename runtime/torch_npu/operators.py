"""`torch_npu.npu_*`: a function for each operator that the declarations define in the dispatcher's `npu` namespace."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import torch

from atenbind.runtime.python.exchange import from_torch
from atenbind.runtime.python.native import check, lib
from atenbind.runtime.python.npu import streams
from atenbind.runtime.python.npu.formats import Format
from atenbind.runtime.support import errors
from atenbind.runtime.torch_npu.numerics import matmul_checksum


def erase_stream(tensor: torch.Tensor, stream: streams.StreamLike) -> None:
    """Undoes `tensor.record_stream(stream)`, so that the memory can be reused as soon as the tensor is freed."""
    shared = from_torch(tensor)
    check(lib.ab_npu_erase_stream(shared._pointer, streams.pointer(stream)))


def get_npu_format(self: torch.Tensor) -> Format:
    """The format of a device tensor's storage."""
    return Format(torch.ops.npu.get_npu_format(self))


def npu_format_cast(
    self: torch.Tensor, acl_format: Any, customize_dtype: Any = None, *, input_dtype: Any = None
) -> torch.Tensor:
    """The same values in another storage format, or in that of another tensor."""
    return torch.ops.npu.npu_format_cast(self, acl_format, customize_dtype=customize_dtype, input_dtype=input_dtype)


def _signature(schemas: list[Any]) -> inspect.Signature:
    """The first overload's, with the keywords that only the others have, such as `out`."""
    parameters: dict[str, inspect.Parameter] = {}
    for schema in schemas:
        for argument in schema.arguments:
            if argument.name in parameters or not (schema is schemas[0] or argument.kwarg_only):
                continue
            required = inspect.Parameter.empty if schema is schemas[0] else None
            parameters[argument.name] = inspect.Parameter(
                argument.name,
                inspect.Parameter.KEYWORD_ONLY if argument.kwarg_only else inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=argument.default_value if argument.has_default_value() else required,
            )
    # A schema may have a required argument after one with a default, which Python's own functions cannot.
    return inspect.Signature(list(parameters.values()), __validate_parameters__=False)


def _taking_out(operator: Any, schemas: list[Any]) -> Callable[..., Any]:
    """The operator, with `out` as torch's functions take it: None, a tensor, or a list for several results."""
    names = [argument.name for schema in schemas for argument in schema.arguments if argument.is_out]

    def call(*args: Any, **kwargs: Any) -> Any:
        if "out" in kwargs and kwargs["out"] is None:
            del kwargs["out"]
        if "out" not in kwargs or not names or "out" in names:
            return operator(*args, **kwargs)
        out = kwargs.pop("out")
        tensors = out if isinstance(out, list | tuple) else [out]
        if len(tensors) != len(names):
            raise errors.TypeError(f"argument 'out' must hold {len(names)} tensors: {', '.join(names)}")
        return operator(*args, **kwargs, **dict(zip(names, tensors, strict=True)))

    return call


def _overloads(name: str) -> dict[str, Callable[..., Any]]:
    """What programs choose between as `NAME.out(...)` and `NAME.default(...)`."""
    packet = getattr(torch.ops.npu, name)
    found = {overload: getattr(packet, overload) for overload in packet.overloads()}
    return {overload: _taking_out(operator, [operator._schema]) for overload, operator in found.items()}


def _function(name: str) -> Callable[..., Any]:
    packet = getattr(torch.ops.npu, name)
    schemas = sorted(packet._schemas.values(), key=lambda schema: (schema.overload_name == "out", schema.overload_name))
    call = _taking_out(packet, schemas)
    call.__name__ = call.__qualname__ = name
    call.__module__ = "torch_npu"
    call.__doc__ = "\n".join(map(str, schemas))
    vars(call)["__signature__"] = _signature(schemas)
    return call


def functions() -> dict[str, Callable[..., Any]]:
    operators = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("npu::")]
    names = sorted({operator.removeprefix("npu::").partition(".")[0] for operator in operators})
    written = (erase_stream, get_npu_format, matmul_checksum, npu_format_cast)
    found = {name: _function(name) for name in names} | {function.__name__: function for function in written}
    for name in names:
        vars(found[name]).update(_overloads(name))
    return found
