"""The C between cffi and the library.

cffi is quickest with a single number, and slow to compile. So there is one function for each distinct C signature
rather than for each symbol, and it takes the address of the call's words (runtime/python/csrc/word.h). The address
travels as a double, which holds it exactly and which Python unpacks far faster than a large int.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.lowering import CType
from atenbind.codegen.abi.model import Function


class Carrier(NamedTuple):
    """A C type, its letter in a glue's name, and its field in a word."""

    letter: str
    c_type: str
    field: str


class Glue(NamedTuple):
    name: str
    returns: Carrier
    parameters: tuple[Carrier, ...]


_POINTER = Carrier("p", "void *", "pointer")
_WIDE = Carrier("l", "int64_t", "wide")
_NARROW = Carrier("i", "int", "narrow")
_CARRIERS = {
    "void": Carrier("v", "void", ""),
    "int": _NARROW,
    "int64_t": _WIDE,
    "uint64_t": _WIDE,
    "size_t": _WIDE,
    "double": Carrier("d", "double", "real"),
}


def _carrier(type_: CType) -> Carrier:
    if type_.pointers:
        return _POINTER
    return _CARRIERS.get(type_.base) or (_NARROW if type_.base[3:] in runtime_api().enums else _POINTER)


def glue_of(function: Function) -> Glue:
    returns, parameters = _carrier(function.returns), tuple(_carrier(item.type) for item in function.parameters)
    return Glue(f"call_{returns.letter}_{''.join(carrier.letter for carrier in parameters)}", returns, parameters)


def glues_of(functions: Iterable[Function]) -> list[Glue]:
    return sorted(set(map(glue_of, functions)))
