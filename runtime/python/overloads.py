"""Picking an operator's overload from its arguments, and the `ops` namespaces."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, cast

from atenbind.runtime.python.native import WrongTypeError, extension
from atenbind.runtime.support import errors

Function: TypeAlias = Callable[..., Any]
Choice: TypeAlias = tuple[Function, tuple[type, ...], tuple[str, ...]]
# The most choices that one operator caches. It is small because they are searched one by one.
_REMEMBERED = 24
_ABSENT = object()
# Other keywords that torch's functions and methods accept in place of a schema's argument names.
_SYNONYMS = {"axis": "dim", "keepdims": "keepdim", "input": "self"}

_F = TypeVar("_F", bound=Function)


def _refused(fault: TypeError) -> bool:
    """Whether a wrapper turned its arguments down before calling anything: by type, or by number or name."""
    return isinstance(fault, WrongTypeError) or (fault.__traceback__ is not None and not fault.__traceback__.tb_next)


def _cached(name: str, doc: str | None, pick: Function, chosen: list[Choice], spread_from: int = -1) -> Function:
    cached = extension.OverloadCache(pick, chosen, spread_from)
    vars(cached).update(__name__=name, __qualname__=name, __doc__=doc, __wrapped__=pick)
    return cached


def _chooser(name: str, wrappers: Sequence[Function], chosen: list[Choice]) -> Function:
    def pick(*args: Any, **kwargs: Any) -> Any:
        refusals = []
        for wrapper in wrappers:
            call = _respelt(wrapper) if _SYNONYMS.keys() & kwargs else wrapper
            try:
                result = call(*args, **kwargs)
            except TypeError as fault:
                if not _refused(fault):
                    raise
                refusals.append(str(fault).removeprefix(f"{wrapper.__name__}() "))
            else:
                choice = (call, (*map(type, args), *map(type, kwargs.values())), tuple(kwargs))
                chosen[:] = [*chosen[1 - _REMEMBERED :], choice]
                return result
        raise _no_overload(name, wrappers, refusals)

    return pick


def _respelt(wrapper: Function) -> Function:
    code = getattr(wrapper, "__code__", None)
    own = code.co_varnames if code else ()
    names = {synonym: name for synonym, name in _SYNONYMS.items() if name in own and synonym not in own}

    def call(*args: Any, **kwargs: Any) -> Any:
        # If both a synonym and its real name are given, the synonym is kept, so that the wrapper refuses it.
        renamed = {key if names.get(key) in kwargs else names.get(key, key): value for key, value in kwargs.items()}
        try:
            return wrapper(*args, **renamed)
        except TypeError as fault:
            if not _refused(fault):
                raise
            raise WrongTypeError(str(fault)) from None

    return call


def overloaded(name: str, *wrappers: Function) -> Function:
    """Calls the first wrapper that takes the arguments, and remembers it for arguments of the same types."""
    chosen: list[Choice] = []
    return _cached(name.partition("::")[2], _schemas(wrappers), _chooser(name, wrappers, chosen), chosen)


def sole(name: str, wrapper: _F, *earlier: Function) -> _F:
    """Wraps one overload, keeping its signature. It also accepts torch's synonyms for keywords, and earlier forms."""
    cached = overloaded(name, wrapper, *earlier)
    vars(cached)["__wrapped__"] = wrapper
    return cast(_F, cached)


def factory(name: str, *wrappers: Function) -> Function:
    """As `overloaded`, for a function that makes a tensor, and so takes `requires_grad` too."""
    chosen: list[Choice] = []
    pick_overload = _chooser(name, wrappers, chosen)

    def pick(*args: Any, requires_grad: object = _ABSENT, **kwargs: Any) -> Any:
        if requires_grad is _ABSENT:
            return pick_overload(*args, **kwargs)
        made = cached(*args, **kwargs)
        made.requires_grad = requires_grad
        return made

    cached = _cached(name.partition("::")[2], _schemas(wrappers), pick, chosen)
    return cached


def _schemas(wrappers: Sequence[Function]) -> str:
    return "\n\n".join([wrapper.__doc__ or "" for wrapper in wrappers])


def _no_overload(name: str, wrappers: Sequence[Function], refusals: Sequence[str]) -> errors.Error:
    # A wrapper's docstring begins with its schema.
    schemas = (str(wrapper.__doc__).partition("\n")[0] for wrapper in wrappers)
    lines = (f"  {schema}\n    {refusal}" for schema, refusal in zip(schemas, refusals, strict=True))
    cause = refusals[0] if len(set(refusals)) == 1 else "no overload takes these arguments\n" + "\n".join(lines)
    error = WrongTypeError(f"{name}: {cause}")
    error.operator = name
    return error


def spread(function: Function, position: int = 1) -> Function:
    """A function whose one list of ints, at this position, may also be spread out: `x.view(2, 3)`."""
    return _cached(function.__name__, function.__doc__, function, [], position)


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
