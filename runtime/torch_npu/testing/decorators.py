"""One test method for each dtype and format."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from atenbind.runtime import errors
from atenbind.runtime.npu.formats import Format

__all__ = ["Dtypes", "Formats", "feed_data", "instantiate_ops_tests", "instantiate_tests"]


class Dtypes:
    """The dtypes for which `instantiate_tests` repeats a test."""

    def __init__(self, *args: torch.dtype) -> None:
        if not args or not all(isinstance(dtype, torch.dtype) for dtype in args):
            raise errors.TypeError(f"Dtypes takes one or more torch dtypes, not {args}")
        self.args = args

    def __call__(self, test: Any) -> Any:
        test.dtypes = self.args
        return test


class Formats:
    """The storage formats for which `instantiate_tests` repeats a test."""

    def __init__(self, *args: int) -> None:
        if not args:
            raise errors.TypeError("Formats takes one or more formats")
        self.args = args

    def __call__(self, test: Any) -> Any:
        test.formats = self.args
        return test


def feed_data(func: Callable[..., Any], new_name: str, *args: Any, **kwargs: Any) -> Callable[[Any], Any]:
    """A test method that calls `func` with these arguments."""

    def test(self: Any) -> Any:
        return func(self, *args, **kwargs)

    # Not functools.wraps: pytest would follow __wrapped__, and take the arguments for fixtures.
    vars(test).update({key: value for key, value in vars(func).items() if key != "__wrapped__"})
    test.__name__, test.__doc__ = new_name, func.__doc__
    return test


def instantiate_tests(arg: type | None = None, **kwargs: Any) -> Any:
    """A class decorator that replaces each test that has Dtypes or Formats with one for each combination.

    A test receives them in the arguments whose names contain "dtype" and "format", and "npu" in `device`. `kwargs` go
    to the tests that have arguments of those names.
    """
    if arg is None:
        return functools.partial(instantiate_tests, **kwargs)
    for name, test in list(vars(arg).items()):
        if axes := _axes(test):
            delattr(arg, name)
            _repeat(arg, name, test, axes, kwargs)
    return arg


def instantiate_ops_tests(op_db: Sequence[Any]) -> Callable[[type], type]:
    """As `instantiate_tests`, for every test and each OpInfo, which a test receives in `op`.

    Where a test has no Dtypes or Formats, the OpInfo's `dtypesIfNPU` or else `dtypes`, and its `formats`, apply.
    """

    def decorate(case: type) -> type:
        for name, test in list(vars(case).items()):
            if not (name.startswith("test") and callable(test)):
                continue
            delattr(case, name)
            for op in op_db:
                dtypes = sorted(getattr(op, "dtypesIfNPU", op.dtypes), key=str)
                axes = {"dtype": dtypes, "format": getattr(op, "formats", (Format.ND.value,))} | _axes(test)
                _repeat(case, f"{name}_{op.formatted_name}", test, axes, {"op": op})
        return case

    return decorate


def _axes(test: object) -> dict[str, Sequence[Any]]:
    return {key: getattr(test, f"{key}s") for key in ("dtype", "format") if hasattr(test, f"{key}s")}


def _repeat(case: type, name: str, test: Any, axes: dict[str, Sequence[Any]], offered: dict[str, Any]) -> None:
    parameters = list(inspect.signature(test).parameters)
    fixed = {key: value for key, value in ({"device": "npu"} | offered).items() if key in parameters}
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        given = {parameter: chosen[key] for key in chosen for parameter in parameters if key in parameter}
        full_name = "_".join([name, *(str(value).removeprefix("torch.") for value in values)])
        setattr(case, full_name, feed_data(test, full_name, **fixed | given))
