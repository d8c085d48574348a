"""The base of the modules whose forward pass is the runtime's."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

from atenbind.generated.python import enums, handles, raw
from atenbind.runtime.python import devices, validation
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.defaults import defaults_of
from atenbind.runtime.python.training.nn.module import Module, Parameter, Role
from atenbind.runtime.support import errors

Device: TypeAlias = devices.device | str | None
Dtype: TypeAlias = enums.dtype | None
Sizes: TypeAlias = int | Sequence[int]


def per_dimension(sizes: Any, count: int, name: str) -> tuple[Any, ...]:
    if isinstance(sizes, numbers.Integral) or sizes is None:
        return (sizes,) * count
    if not isinstance(sizes, list | tuple):
        raise validation.wrong_type(sizes, name, "an int or a tuple of ints")
    if len(sizes) not in (1, count):
        raise errors.ValueError(f"argument {name!r} has {len(sizes)} numbers, but needs 1 or {count}")
    return tuple(sizes) * (count // len(sizes))


class Layer(Module):
    """The constructor's arguments become attributes that cannot be changed, since the runtime has read them."""

    # Takes the constructor's arguments by name.
    _make: ClassVar[Callable[..., handles.Layer]]
    # The tensors that torch's class has as None where the options leave them out.
    _OPTIONAL: ClassVar[dict[str, Role]] = {}
    _options: dict[str, Any]

    def __init__(self, device: Device = None, dtype: Dtype = None, /, **options: Any) -> None:
        self._adopt(type(self)._make(**options), options)
        if device is not None or dtype is not None:
            raw.layer_to(self._handle, device, dtype)

    @classmethod
    def _child_of(cls, parent: Layer, name: str, **options: Any) -> Self:
        """The module for a child that the runtime has made with these options."""
        self = cls.__new__(cls)
        self._adopt(raw.layer_child(parent._handle, name), options | vars(defaults_of(cls._make)) | options)
        return self

    def _adopt(self, handle: handles.Layer, options: dict[str, Any]) -> None:
        self._begin(handle)
        vars(self).update(options, _options=options)
        for name, role in _own_tensors(handle).items():
            tensor = raw.layer_weight(handle, name)
            self._set(name, role, Parameter(tensor) if role == "parameter" else tensor)
        for name, role in self._OPTIONAL.items():
            if name not in self._roles:
                self._set(name, role, None)
        for name in raw.layer_child_names(handle):
            self._set(name, "child", self._wrap_child(name))

    def _wrap_child(self, name: str) -> Module:
        raise errors.NotImplementedError(f"{type(self).__name__} has no class for its child {name!r}")

    def _empty_layer(self) -> handles.Layer:
        # A copy must not use up the random numbers that initialise the weights which it discards.
        generator = raw.generator_default("cpu")
        state = raw.generator_get_state(generator)
        handle = type(self)._make(**self._options)
        raw.generator_set_state(generator, state)
        for name, role in _own_tensors(handle).items():
            (raw.layer_set_parameter if role == "parameter" else raw.layer_set_buffer)(handle, name, None)
        for name in raw.layer_child_names(handle):
            raw.layer_set_child(handle, name, None)
        return handle

    def forward(self, input: Tensor) -> Tensor:
        return raw.layer_forward(self._handle, input)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_options", ()) and name not in self._roles and not isinstance(value, Module):
            raise AttributeError(f"{name!r} is fixed once a {type(self).__name__} is made: make another")
        super().__setattr__(name, value)

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self._options.items())


def _own_tensors(handle: handles.Layer) -> dict[str, Role]:
    roles: dict[str, Role] = dict.fromkeys(raw.layer_parameter_names(handle), "parameter")
    roles.update(dict.fromkeys(raw.layer_buffer_names(handle), "buffer"))
    return {name: role for name, role in roles.items() if "." not in name}
