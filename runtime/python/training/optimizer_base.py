"""What every optimiser has, under torch.optim.Optimizer's names."""

from __future__ import annotations

import copy
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any, ClassVar, Self, TypeVar

from atenbind.generated.python import handles, raw
from atenbind.runtime.python import validation
from atenbind.runtime.python.autograd import enable_grad
from atenbind.runtime.python.native import extension
from atenbind.runtime.python.tensor import Tensor
from atenbind.runtime.python.training.optimizer_views import Group, State, split_entries
from atenbind.runtime.python.training.values import from_value, to_value
from atenbind.runtime.support import errors

_T = TypeVar("_T")
Params = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[Mapping[str, Any]]
_Hook = Callable[..., Any]
_a_dict: validation.Check[Any] = validation.instance_of(Mapping, "a dict")


def listed(params: Any, name: str) -> list[Any]:
    """One tensor, or the items of any iterable but a dict."""
    if isinstance(params, Tensor):
        return [params]
    if isinstance(params, Mapping) or not isinstance(params, Iterable):
        raise validation.wrong_type(params, name, "an iterable of Tensors, such as a dict's values()")
    return list(params)


def is_named(item: object) -> bool:
    return isinstance(item, tuple) and len(item) == 2


def _ordered(params: object) -> list[Any]:
    if isinstance(params, set | frozenset):
        raise errors.TypeError(
            "argument 'params' is a set, whose order changes between runs, so a saved state would go to the wrong "
            "parameters: use a list"
        )
    return listed(params, "params")


class HookHandle:
    """Removes its hook on `remove()`, or at the end of a `with` block."""

    def __init__(self, hooks: dict[HookHandle, _Hook]) -> None:
        self._hooks = hooks

    def remove(self) -> None:
        self._hooks.pop(self, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


class Optimizer:
    """What SGD, Adam, AdamW and RMSprop share."""

    _RULE: ClassVar[str]

    def __init__(self, params: Params, defaults: dict[str, Any]) -> None:
        if not hasattr(self, "_RULE"):
            raise errors.TypeError("an optimiser must be a subclass of SGD, Adam, AdamW or RMSprop")
        if not (given := _ordered(params)):
            raise errors.ValueError("argument 'params' is empty")
        self._handle = raw.optimizer_new(self._RULE, to_value(split_entries(defaults, defaults)[0], "defaults"))
        self.defaults = defaults
        self._options = frozenset(defaults)
        self._groups: list[Group] = []
        self._listed_groups: tuple[Group, ...] = ()
        self._hooks: dict[str, OrderedDict[HookHandle, _Hook]] = defaultdict(OrderedDict)
        for group in given if isinstance(given[0], Mapping) else [{"params": given}]:
            self.add_param_group(group)

    @property
    def param_groups(self) -> tuple[MutableMapping[str, Any], ...]:
        if len(self._listed_groups) != len(self._groups):
            self._listed_groups = tuple(self._groups)
        return self._listed_groups

    @property
    def state(self) -> MutableMapping[Tensor, Any]:
        """Each parameter's running averages and count of steps: the optimiser's own tensors, not copies."""
        return State(self._handle, self._groups)

    def add_param_group(self, param_group: Mapping[str, Any]) -> None:
        if not isinstance(param_group, Mapping) or "params" not in param_group:
            raise validation.wrong_type(param_group, "param_group", "a dict that has 'params'")
        entries = self.defaults | dict(param_group)
        params = _ordered(entries.pop("params"))
        if any(map(is_named, params)):
            if not all(map(is_named, params)):
                raise errors.ValueError("argument 'params' has names for only some of its parameters")
            entries["param_names"], params = map(list, zip(*params, strict=True))
        plain, objects = split_entries(entries, self._options)
        number = raw.optimizer_add_group_with(self._handle, params, to_value(plain, "param_group"))
        for parameter in params:
            extension.lend(parameter, self._handle)
        self._groups.append(Group(self._handle, number, self._options, params, objects))

    def step(self, closure: Callable[[], _T] | None = None) -> _T | None:
        args: tuple[Any, ...] = (self,) if closure is None else (self, closure)
        kwargs: dict[str, Any] = {}
        for hook in self._hooks_of("step_pre"):
            if (changed := hook(self, args, kwargs)) is not None:
                args, kwargs = changed
        loss: _T | None = Optimizer._step(*args, **kwargs)
        for hook in self._hooks_of("step_post"):
            hook(self, args, kwargs)
        return loss

    def _step(self, closure: Callable[[], _T] | None = None) -> _T | None:
        loss = None if closure is None else enable_grad(closure)()
        raw.optimizer_step(self._handle)
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        raw.optimizer_zero_grad(self._handle, set_to_none)

    def state_dict(self) -> dict[str, Any]:
        """Returns a copy of the state, in torch.optim's format."""
        for hook in self._hooks_of("state_dict_pre"):
            hook(self)
        return self._through_hooks("state_dict_post", self._save())

    def _save(self) -> dict[str, Any]:
        state: dict[str, Any] = from_value(raw.optimizer_state_dict(self._handle))
        for saved, group in zip(state["param_groups"], self._groups, strict=True):
            saved.update(group._objects)
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if not isinstance(state_dict, Mapping):
            raise validation.wrong_type(state_dict, "state_dict", "a dict")
        self._load(self._through_hooks("load_state_dict_pre", dict(state_dict)))
        for hook in self._hooks_of("load_state_dict_post"):
            hook(self)

    def _load(self, state: dict[str, Any]) -> None:
        saved = validation.items(state.get("param_groups"), "state_dict['param_groups']", _a_dict, "dicts")
        parts = [split_entries(group, self._options) for group in saved]
        objects = copy.deepcopy([objects for _, objects in parts])
        plain = {"state": state.get("state"), "param_groups": [plain for plain, _ in parts]}
        raw.optimizer_load_state_dict(self._handle, to_value(plain, "state_dict"))
        for group, kept in zip(self._groups, objects, strict=True):
            group._objects = kept

    # ---- Hooks, with torch's arguments and results

    def register_step_pre_hook(self, hook: _Hook) -> HookHandle:
        return self._register("step_pre", hook)

    def register_step_post_hook(self, hook: _Hook) -> HookHandle:
        return self._register("step_post", hook)

    def register_state_dict_pre_hook(self, hook: _Hook, prepend: bool = False) -> HookHandle:
        return self._register("state_dict_pre", hook, prepend)

    def register_state_dict_post_hook(self, hook: _Hook, prepend: bool = False) -> HookHandle:
        return self._register("state_dict_post", hook, prepend)

    def register_load_state_dict_pre_hook(self, hook: _Hook, prepend: bool = False) -> HookHandle:
        return self._register("load_state_dict_pre", hook, prepend)

    def register_load_state_dict_post_hook(self, hook: _Hook, prepend: bool = False) -> HookHandle:
        return self._register("load_state_dict_post", hook, prepend)

    def _register(self, event: str, hook: _Hook, prepend: bool = False) -> HookHandle:
        if not callable(hook):
            raise validation.wrong_type(hook, "hook", "a function")
        hooks = self._hooks[event]
        hooks[handle := HookHandle(hooks)] = hook
        hooks.move_to_end(handle, last=not prepend)
        return handle

    def _hooks_of(self, event: str) -> list[_Hook]:
        return list(self._hooks[event].values())

    def _through_hooks(self, event: str, state: dict[str, Any]) -> dict[str, Any]:
        for hook in self._hooks_of(event):
            if (changed := hook(self, state)) is not None:
                state = changed
        return state

    # ---- As in torch, a copy or a pickle has the parameters, the options and the state, and no hooks

    def __getstate__(self) -> dict[str, Any]:
        params = [group["params"] for group in self._groups]
        return {"params": params, "defaults": self.defaults, "state_dict": self._save()}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        Optimizer.__init__(self, [{"params": params} for params in stored["params"]], stored["defaults"])
        self._load(stored["state_dict"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._groups))})"


def handle_of(optimizer: object) -> handles.Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise validation.wrong_type(optimizer, "optimizer", "one of atenbind.optim's optimisers")
    return optimizer._handle
