"""Which functions take named options in Rust and Go, and the names of those structs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass

from atenbind.codegen.abi.lowering import NUMBERS
from atenbind.codegen.abi.model import Function, Item

# The name of a second spelling is that of the first, with this after it.
SUFFIX = "_with"
_FEWEST_DEFAULTS = 3
# Released functions take this many settings by position, so it cannot go down.
_MOST_BY_POSITION = 3
# The constructors of these handles have one spelling, which takes the struct.
_STRUCT_ONLY = ("optimizer", "scaler")
# libtorch's TensorOptions, which every factory with just these arguments shares.
_TENSOR_OPTIONS = [("dtype", "dtype"), ("layout", "layout"), ("device", "device"), ("pin_memory", "bool")]


@dataclass(frozen=True, slots=True)
class Options:
    """A struct with a field for each of `items`. `of` says whose they are."""

    name: str
    of: str
    items: tuple[Item, ...]
    is_first_spelling: bool = False


def own_options(function: Function) -> Options | None:
    """What a function takes as a struct in its first spelling."""
    items = _settings(function) if function.group in _STRUCT_ONLY else ()
    name = function.group if function.local_name == "new" else function.local_name
    return Options(_type_name(name), function.symbol, items, is_first_spelling=True) if items else None


def second_spellings(functions: Iterable[Function], taken: Set[str] = frozenset()) -> dict[str, Options]:
    """The options of each function that has a second spelling, by the function's name.

    A second spelling is left out where another function has its name, or `taken` or another struct has its struct's.
    """
    functions = list(functions)
    names = {function.name for function in functions}
    structs = {options.name: options for options in map(own_options, functions) if options}
    found = {}
    # The runtime's and aten's come first, so that `foo::bar` cannot take the struct of `aten::foo_bar`.
    for function in sorted(functions, key=lambda function: not function.label.startswith(("ab_", "aten::"))):
        options = _named_options(function)
        if not options or options.name in taken or function.name + SUFFIX in names:
            continue
        if structs.setdefault(options.name, options).of == options.of:
            found[function.name] = options
    return found


def distinct(options: Iterable[Options | None]) -> list[Options]:
    return list({each.name: each for each in options if each}.values())


def _settings(function: Function) -> tuple[Item, ...]:
    """A runtime function's numbers that have defaults, if there are too many to give by position."""
    settings = tuple(
        item
        for item in function.arguments
        if item.kind in NUMBERS and item.fallback is not None and not (item.is_list or item.optional)
    )
    return settings if len(settings) > _MOST_BY_POSITION and not function.stub else ()


def _named_options(function: Function) -> Options | None:
    # The runtime API does not spell out that None is the default of whatever may be None.
    items = tuple(item for item in function.arguments if item.default or (item.optional and not function.stub))
    if len(items) < _FEWEST_DEFAULTS or own_options(function):
        return None
    plain = [(item.name, item.kind) for item in items if item.optional and item.fallback is None and not item.is_list]
    if function.stub and len(plain) == len(items) and plain == _TENSOR_OPTIONS:
        return Options("TensorOptions", "the operators that make a tensor", items)
    name = re.sub("^aten_(?=[a-z])", "", function.name) if function.stub else function.name.removesuffix("_new")
    return Options(_type_name(name), function.label, items)


def _type_name(name: str) -> str:
    """`max_pool2d` gives `MaxPool2dOptions`. Other underscores stay, so that `elu_` differs from `elu`."""
    camel = re.sub(r"(?:^|_)([a-z])", lambda match: match[1].upper(), f"{name}_options")
    return f"X{camel}" if camel.startswith("_") else camel
