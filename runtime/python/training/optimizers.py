"""The runtime's optimisers, with torch.optim's arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any, NoReturn, TypeVar

from atenbind.generated.python import handles, raw
from atenbind.runtime.python import accept
from atenbind.runtime.python.autograd import enable_grad
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.values import from_value, to_value
from atenbind.runtime.support import errors

_T = TypeVar("_T")
Params = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[Mapping[str, Any]]


def listed(params: Any) -> list[Tensor]:
    """One tensor, or any iterable of tensors or of (name, tensor) pairs."""
    if isinstance(params, Tensor):
        return [params]
    if isinstance(params, Mapping) or not isinstance(params, Iterable):
        raise accept.wrong_type(params, "params", "an iterable of Tensors, such as a dict's values()")
    return [item[1] if isinstance(item, tuple) and len(item) == 2 else item for item in params]


def _flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    """With `betas` as the runtime's two numbers."""
    flat = dict(options)
    if "betas" in flat:
        betas = accept.items(flat.pop("betas"), "betas", accept.real, "two numbers")
        if len(betas) != 2:
            raise errors.ValueError(f"argument 'betas' has {len(betas)} numbers, but needs 2")
        flat["beta1"], flat["beta2"] = betas
    return flat


class _Group(MutableMapping[str, Any]):
    """One of `param_groups`. Its options live in the runtime, so an assignment counts from the next step."""

    def __init__(self, handle: handles.Optimizer, number: int, defaults: Mapping[str, Any], params: list[Tensor]):
        self._handle, self._number, self._defaults, self._params = handle, number, defaults, tuple(params)

    def __getitem__(self, key: str) -> Any:
        if key == "params":
            return self._params
        if key == "betas" and key in self._defaults:
            return self._option("beta1"), self._option("beta2")
        return bool(self._option(key)) if isinstance(self._defaults[key], bool) else self._option(key)

    def _option(self, name: str) -> float:
        return raw.optimizer_option(self._handle, name, self._number)

    def __setitem__(self, key: str, value: Any) -> None:
        for name, number in _flattened({key: value}).items():
            raw.optimizer_set_option(self._handle, name, accept.real(number, key), self._number)

    def __delitem__(self, key: str) -> NoReturn:
        raise errors.TypeError(f"{key!r} cannot be removed from a group")

    def __iter__(self) -> Iterator[str]:
        return iter(("params", *self._defaults))

    def __len__(self) -> int:
        return 1 + len(self._defaults)

    def __repr__(self) -> str:
        return repr({key: self[key] for key in self._defaults})


class Optimizer:
    """What SGD, Adam, AdamW and RMSprop share."""

    def __init__(self, make: Callable[..., handles.Optimizer], params: Params, **defaults: Any) -> None:
        given: list[Any] = listed(params)
        groups = given if given and isinstance(given[0], Mapping) else [{"params": given}]
        self._make, self._defaults = make, defaults
        self._groups: list[_Group] = []
        for group in groups:
            self.add_param_group(group)

    @property
    def param_groups(self) -> tuple[MutableMapping[str, Any], ...]:
        return tuple(self._groups)

    def add_param_group(self, param_group: Mapping[str, Any]) -> None:
        if not isinstance(param_group, Mapping) or "params" not in param_group:
            raise accept.wrong_type(param_group, "param_group", "a dict that has 'params'")
        options = self._defaults | dict(param_group)
        params = listed(options.pop("params"))
        if unknown := options.keys() - self._defaults.keys():
            raise errors.ValueError(f"{type(self).__name__} has no option {min(unknown)!r}")
        if self._groups:
            # One that is thrown away checks the options first, so that a bad one leaves no group behind.
            self._make(params or self._groups[0]["params"], **_flattened(options))
            number = raw.optimizer_add_group(self._handle, params)
            self._set_options(number, _flattened(options))
        else:
            self._handle: handles.Optimizer = self._make(params, **_flattened(options))
        self._groups.append(_Group(self._handle, len(self._groups), self._defaults, params))

    def _set_options(self, group: int, options: dict[str, Any]) -> None:
        # Nesterov's momentum is refused beside some values of the others, so it is off while they change.
        if "nesterov" in options:
            raw.optimizer_set_option(self._handle, "nesterov", 0, group)
        for name in sorted(options, key="nesterov".__eq__):
            raw.optimizer_set_option(self._handle, name, float(options[name]), group)

    def step(self, closure: Callable[[], _T] | None = None) -> _T | None:
        loss = None if closure is None else enable_grad(closure)()
        raw.optimizer_step(self._handle)
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        raw.optimizer_zero_grad(self._handle, set_to_none)

    def state_dict(self) -> dict[str, Any]:
        """A copy, in torch.optim's form."""
        state: dict[str, Any] = from_value(raw.optimizer_state_dict(self._handle))
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        raw.optimizer_load_state_dict(self._handle, to_value(state_dict, "state_dict"))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._groups))})"


class SGD(Optimizer):
    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            raw.optimizer_sgd, params, lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay,
            nesterov=nesterov, maximize=maximize,
        )  # fmt: skip


class Adam(Optimizer):
    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        decoupled_weight_decay: bool = False,
    ) -> None:
        super().__init__(
            raw.optimizer_adam, params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad,
            maximize=maximize, decoupled_weight_decay=decoupled_weight_decay,
        )  # fmt: skip


class AdamW(Optimizer):
    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            raw.optimizer_adamw, params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad,
            maximize=maximize,
        )  # fmt: skip


class RMSprop(Optimizer):
    def __init__(
        self,
        params: Params,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            raw.optimizer_rmsprop, params, lr=lr, alpha=alpha, eps=eps, weight_decay=weight_decay, momentum=momentum,
            centered=centered, maximize=maximize,
        )  # fmt: skip
