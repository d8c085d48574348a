"""What every module has, under torch.nn.Module's names."""

from __future__ import annotations

import copy
import textwrap
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, Self

from atenbind.generated.python import enums, handles, raw, stubs
from atenbind.runtime.python import devices, validation
from atenbind.runtime.python.native import extension
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.values import from_value, to_value
from atenbind.runtime.support import errors

Role = Literal["parameter", "buffer", "unsaved buffer", "child"]


class Parameter(Tensor):
    """A leaf over the memory of `data`, which becomes a parameter of the module that it is assigned to."""

    __slots__ = ()
    __module__ = "atenbind.nn"

    def __new__(cls, data: Tensor, requires_grad: bool = True) -> Self:
        made: Any = stubs.aten_detach(validation.tensor(data, "data"))
        made.requires_grad = requires_grad
        made.__class__ = cls
        parameter: Self = made
        return parameter

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (stubs.aten_detach(self), self.requires_grad)

    def __deepcopy__(self, memo: dict[int, object]) -> Parameter:
        return type(self)(copy.deepcopy(stubs.aten_detach(self), memo), self.requires_grad)


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class _Loan(extension.Handle):
    """Stands for the layer's reference to one tensor, so that the collector can free a cycle through its hooks."""


def _call_back(module: weakref.ref[Module], inputs: list[Tensor], training: bool) -> list[Tensor]:
    """Lets one of the runtime's layers call a child that is written in Python. The parent keeps that child alive."""
    child: Any = module()
    results = child(*inputs)
    return list(results) if isinstance(results, tuple | list) else [results]


class Module:
    """A subclass assigns its parameters and children as attributes, and defines `forward`."""

    _handle: handles.Layer
    # The members themselves are attributes. One that is None has a role here, but is not in the runtime's layer.
    _roles: dict[str, Role]
    _loans: dict[str, _Loan]
    forward: Callable[..., Any]

    def __init__(self) -> None:
        self._begin(self._empty_layer())

    def _begin(self, handle: handles.Layer) -> None:
        vars(self).update(_handle=handle, _roles={}, _loans={})

    def _empty_layer(self) -> handles.Layer:
        return raw.layer_new_multi([], [], partial(_call_back, weakref.ref(self)))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name == "forward":
            raise AttributeError(f"{type(self).__name__} cannot be called, since it defines no 'forward'")
        if name in ("_handle", "_roles"):
            raise AttributeError(f"{type(self).__name__}.__init__ must call super().__init__() first")
        # A property that raised AttributeError leads here too, and this raises its own error again.
        return object.__getattribute__(self, name)

    # ---- Members

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register(name, "parameter", param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._register(name, "buffer" if validation.boolean(persistent, "persistent") else "unsaved buffer", tensor)

    def add_module(self, name: str, module: Module | None) -> None:
        self._register(name, "child", module)

    def _register(self, name: str, role: Role, member: Any) -> None:
        replaces_its_kind = self._roles.get(name, "").removeprefix("unsaved ") == role.removeprefix("unsaved ")
        if not replaces_its_kind and hasattr(self, name):
            raise errors.ValueError(f"{type(self).__name__} has an attribute {name!r} already")
        self._set(name, role, member)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Parameter | Module):
            self._set(name, "child" if isinstance(value, Module) else "parameter", value)
        elif role := vars(self).get("_roles", {}).get(name):
            self._set(name, role, value)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        if name in self._roles:
            self._set(name, self._roles[name], None)
            del self._roles[name]
        object.__delattr__(self, name)

    def _set(self, name: str, role: Role, member: Any) -> None:
        expected: Any = Module if role == "child" else Parameter if role == "parameter" else Tensor
        if member is not None and not isinstance(member, expected):
            raise validation.wrong_type(member, name, f"a {expected.__name__} or None")
        if self._roles.get(name, role) != role:
            delattr(self, name)
        # The loan ends first, or the collector would count a reference that is gone.
        self._loans.pop(name, None)
        if role == "child":
            raw.layer_set_child(self._handle, name, None if member is None else member._handle)
        elif role == "parameter":
            raw.layer_set_parameter(self._handle, name, member, member is not None and member.requires_grad)
        else:
            raw.layer_set_buffer(self._handle, name, member, role == "buffer")
        self._roles[name], vars(self)[name] = role, member
        if isinstance(member, Tensor):
            extension.lend(member, self._loans.setdefault(name, _Loan()))

    def _members(self, *roles: Role) -> list[tuple[str, Any]]:
        named = ((name, vars(self)[name]) for name, role in self._roles.items() if role in roles)
        return [(name, member) for name, member in named if member is not None]

    def named_children(self) -> Iterator[tuple[str, Module]]:
        return _each_once(iter(self._members("child")))

    def named_modules(self, prefix: str = "", remove_duplicate: bool = True) -> Iterator[tuple[str, Module]]:
        return _each_once(self._walk(prefix)) if remove_duplicate else self._walk(prefix)

    def _walk(self, prefix: str) -> Iterator[tuple[str, Module]]:
        yield prefix, self
        for name, child in self._members("child"):
            yield from child._walk(_dotted(prefix, name))

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._tensors(prefix, recurse, remove_duplicate, "parameter")

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._tensors(prefix, recurse, remove_duplicate, "buffer", "unsaved buffer")

    def _tensors(self, prefix: str, recurse: bool, remove_duplicate: bool, *roles: Role) -> Iterator[tuple[str, Any]]:
        owners = self._walk(prefix) if recurse else [(prefix, self)]
        named = ((_dotted(path, name), tensor) for path, owner in owners for name, tensor in owner._members(*roles))
        return _each_once(named) if remove_duplicate else named

    def children(self) -> Iterator[Module]:
        return (child for _, child in self.named_children())

    def modules(self) -> Iterator[Module]:
        return (module for _, module in self.named_modules())

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: Callable[[Module], object]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # ---- Modes and gradients

    @property
    def training(self) -> bool:
        return raw.layer_is_training(self._handle)

    @training.setter
    def training(self, mode: bool) -> None:
        raw.layer_set_training(self._handle, mode)

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        # One by one, since a child may override this to stay in a mode of its own.
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            if parameter.grad is not None:
                parameter.grad = None if set_to_none else parameter.grad.detach().zero_()

    # ---- State

    def state_dict(self) -> dict[str, Tensor]:
        """As in torch, the tensors share the module's memory."""
        state: dict[str, Tensor] = from_value(raw.layer_state_dict(self._handle))
        return state

    def load_state_dict(self, state_dict: Mapping[str, Tensor], strict: bool = True) -> IncompatibleKeys:
        """A state that does not fit changes nothing, and the error names all that is wrong with it."""
        state = to_value(state_dict, "state_dict")
        if not validation.boolean(strict, "strict"):
            return IncompatibleKeys(*raw.layer_load_matching(self._handle, state))
        raw.layer_load_state_dict(self._handle, state)
        return IncompatibleKeys([], [])

    def to(
        self, device: devices.device | str | enums.dtype | Tensor | None = None, dtype: enums.dtype | None = None
    ) -> Self:
        """Takes a device, a dtype, both, or a tensor that has them. The parameters stay the same objects."""
        if dtype is None and isinstance(device, Tensor):
            dtype, device = device.dtype, device.device
        elif dtype is None and isinstance(device, enums.dtype):
            device, dtype = None, device
        raw.layer_to(self._handle, None if device is None else validation.device(device, "device"), dtype)
        return self

    def cpu(self) -> Self:
        return self.to("cpu")

    def npu(self, device: int | None = None) -> Self:
        return self.to(devices.device("npu", device))

    def cuda(self, device: int | None = None) -> Self:
        return self.to(devices.device("cuda", device))

    def float(self) -> Self:
        return self.to(enums.float32)

    def double(self) -> Self:
        return self.to(enums.float64)

    def half(self) -> Self:
        return self.to(enums.float16)

    def bfloat16(self) -> Self:
        return self.to(enums.bfloat16)

    # ---- Copying and printing

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"training": self.training}
        del state["_handle"], state["_loans"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update((name, value) for name, value in state.items() if name != "training")
        self._begin(self._empty_layer())
        for name, role in state["_roles"].items():
            self._set(name, role, state[name])
        self.training = state["training"]

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        lines = [*self.extra_repr().splitlines(), *(f"({name}): {child!r}" for name, child in self._members("child"))]
        is_short = len(lines) < 2 and not self._members("child")
        body = "".join(lines) if is_short else "\n" + textwrap.indent("\n".join(lines), "  ") + "\n"
        return f"{type(self).__name__}({body})"


def _dotted(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _each_once(named: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen: dict[int, object] = {}
    for name, member in named:
        if id(member) not in seen:
            seen[id(member)] = member
            yield name, member
