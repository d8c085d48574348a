"""Picking an operator's overload from its arguments, and the `ops` namespaces."""

from __future__ import annotations

import keyword
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from atenbind.runtime.python.arguments import WrongTypeError
from atenbind.runtime.support import errors

Function: TypeAlias = Callable[..., Any]
_INTEGERS, _LISTS = (int, numbers.Integral), (list, tuple)


def _refused(fault: TypeError) -> bool:
    """Whether a wrapper turned its arguments down before calling anything: by type, or by number or name."""
    return isinstance(fault, WrongTypeError) or (fault.__traceback__ is not None and not fault.__traceback__.tb_next)


def overloaded(name: str, *wrappers: Function) -> Function:
    """Calls the first wrapper that takes the arguments, and remembers it for arguments of the same types."""
    chosen: dict[object, Function] = {}

    def call(*args: Any, **kwargs: Any) -> Any:
        key: object
        if kwargs or not 0 < len(args) < 3:
            key = (*map(type, args), *kwargs, *map(type, kwargs.values()))
        else:  # Most calls, at a third of the cost.
            key = (type(args[0]), type(args[1])) if len(args) == 2 else type(args[0])
        wrapper = chosen.get(key)
        if wrapper is not None:
            try:
                return wrapper(*args, **kwargs)
            except WrongTypeError:  # A list of other things than last time.
                pass
        refusals = []
        for wrapper in wrappers:
            try:
                result = wrapper(*args, **kwargs)
            except TypeError as fault:
                if not _refused(fault):
                    raise
                refusals.append(str(fault).removeprefix(f"{wrapper.__name__}() "))
            else:
                chosen[key] = wrapper
                return result
        raise _no_overload(name, wrappers, refusals)

    call.__name__ = call.__qualname__ = name.partition("::")[2]
    call.__doc__ = "\n".join(wrapper.__doc__ or "" for wrapper in wrappers)
    return call


def _no_overload(name: str, wrappers: Sequence[Function], refusals: Sequence[str]) -> errors.Error:
    lines = (f"  {wrapper.__doc__}\n    {refusal}" for wrapper, refusal in zip(wrappers, refusals, strict=True))
    cause = refusals[0] if len(set(refusals)) == 1 else "no overload takes these arguments\n" + "\n".join(lines)
    error = WrongTypeError(f"{name}: {cause}")
    error.operator = name
    return error


def spread(function: Function) -> Function:
    """A method whose one list of ints may also be spread out: `x.view(2, 3)`."""

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        # Lists first, since asking an abstract class is slow.
        if args and not isinstance(args[0], _LISTS) and isinstance(args[0], _INTEGERS):
            return function(self, args, **kwargs)
        return function(self, *args, **kwargs)

    call.__name__, call.__doc__ = function.__name__, function.__doc__
    return call


def self_second(function: Function) -> Function:
    """A method of an operator whose `self` is its second argument, as in `where(condition, self, other)`."""

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return function(args[0], self, *args[1:], **kwargs) if args else function(self=self, **kwargs)

    call.__name__, call.__doc__ = function.__name__, function.__doc__
    return call


class Namespace:
    """Attributes made from a table, each when it is first used."""

    def __init__(self, what: str, table: Mapping[str, Any], make: Callable[[str, Any], object]) -> None:
        self.__what, self.__table, self.__make = what, table, make

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Namespace__"):
            raise AttributeError(name)
        if name not in self.__table:
            from atenbind.runtime.support.problems import did_you_mean  # Late, since it would slow every start.

            raise AttributeError(
                f"no {self.__what} is called {name!r}; {did_you_mean(name, self.__table, 'see dir()')}"
            )
        value = vars(self)[name] = self.__make(name, self.__table[name])
        return value

    def __dir__(self) -> list[str]:
        return list(self.__table)


def operator_namespaces(table: Mapping[str, Mapping[str, Mapping[str, Function]]]) -> Namespace:
    """`ops.aten.add` and `ops.aten.add.Tensor`, from the wrappers by namespace, operator and overload."""

    def namespace(prefix: str, operators: Mapping[str, Any]) -> Namespace:
        def operator(name: str, wrappers: Mapping[str, Function]) -> Function:
            call = overloaded(f"{prefix}::{name}", *wrappers.values())
            spelt = {f"{overload}_": wrapper for overload, wrapper in wrappers.items() if keyword.iskeyword(overload)}
            vars(call).update({"overloads": lambda: list(wrappers)}, **spelt)
            vars(call).update(wrappers)
            return call

        return Namespace(f"{prefix} operator", operators, operator)

    return Namespace("namespace", table, namespace)
