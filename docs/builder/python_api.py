"""The hand-written names of the Python package, with their signatures and docstrings."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import atenbind
from atenbind.runtime.python import api, operations

_MODULES = ("nn", "nn.init", "optim", "optim.lr_scheduler", "autograd", "distributed", "profiler", "cuda", "npu")
# Operators have pages of their own.
_OPERATORS = ("atenbind.generated.python.methods", "atenbind.generated.python.functions")


class Entry(NamedTuple):
    name: str
    signature: str
    doc: str
    members: list[Entry]


def modules() -> dict[str, list[Entry]]:
    found = {"atenbind": [*_entries(api), *(item for item in _entries(operations) if not hasattr(api, item.name))]}
    for path in _MODULES:
        found[f"atenbind.{path}"] = list(_entries(attrgetter(path)(atenbind)))
    return found


def _entries(owner: object) -> Iterator[Entry]:
    for name in getattr(owner, "__all__", None) or dir(owner):
        item = inspect.getattr_static(owner, name, None) if inspect.isclass(owner) else getattr(owner, name, None)
        source = getattr(item, "fget", None) or item
        home = getattr(source, "__module__", None) or ""
        is_ours = home.startswith("atenbind") and home not in _OPERATORS
        if name.startswith("_") or not is_ours or not (inspect.isroutine(source) or inspect.isclass(source)):
            continue
        members = list(_entries(item)) if inspect.isclass(item) and not inspect.isclass(owner) else []
        doc = inspect.cleandoc(source.__doc__ or "")
        yield Entry(name, "" if source is not item else _signature(item), doc, members)


def _signature(item: object) -> str:
    if not callable(item) or isinstance(item, enum.EnumType):
        return ""
    try:
        signature = inspect.signature(item)
    except ValueError:
        return ""
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return str(inspect.Signature([parameter for parameter in bare if parameter.name != "self"]))
