"""Modules that hold others. They call them from Python, so a child may take and give anything."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import Any, Self

from atenbind.runtime.python.training.nn.module import Module
from atenbind.runtime.support import errors

__all__ = ["ModuleDict", "ModuleList", "Sequential"]


class _Row(Module):
    def __iter__(self) -> Iterator[Any]:
        return (child for _, child in self._members("child"))

    def __len__(self) -> int:
        return len(self._members("child"))

    def _entry(self, index: int) -> tuple[str, Any]:
        entries = self._members("child")
        if not -len(entries) <= index < len(entries):
            raise errors.IndexError(f"index {index} is out of range for {len(entries)} modules")
        return entries[index]

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(self._entry(index)[0], module)

    def append(self, module: Module) -> Self:
        number = list(self._roles.values()).count("child")
        # A slice keeps its names, so the next number may be taken.
        while str(number) in self._roles:
            number += 1
        self.add_module(str(number), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        for module in list(modules):
            self.append(module)
        return self


class Sequential(_Row):
    """Takes modules, or one dict of them by name."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        is_named = len(args) == 1 and isinstance(args[0], dict)
        for name, module in args[0].items() if is_named else enumerate(args):
            self.add_module(str(name), module)

    def __getitem__(self, index: int | slice) -> Any:
        return Sequential(dict(self._members("child")[index])) if isinstance(index, slice) else self._entry(index)[1]

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(_Row):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        self.extend(() if modules is None else modules)

    def __getitem__(self, index: int | slice) -> Any:
        return ModuleList(list(self)[index]) if isinstance(index, slice) else self._entry(index)[1]


class ModuleDict(Module, MutableMapping[str, Any]):
    # By identity, like any module, although a mapping compares its items.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, modules: Mapping[str, Module] | Iterable[tuple[str, Module]] | None = None) -> None:
        super().__init__()
        self.update(() if modules is None else modules)

    def __getitem__(self, key: str) -> Any:
        if self._roles.get(key) != "child":
            raise KeyError(key)
        return vars(self)[key]

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        delattr(self, key)

    def __iter__(self) -> Iterator[str]:
        return iter([name for name, role in self._roles.items() if role == "child"])

    def __len__(self) -> int:
        return sum(1 for _ in self)
