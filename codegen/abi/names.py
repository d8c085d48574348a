"""Identifiers that are safe in a target language."""

from __future__ import annotations

import re
from collections.abc import Set

_C_WORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq
    int64_t size_t I NULL EOF NAN INFINITY assert complex errno imaginary linux stderr stdin stdout unix
    give guarded
"""
# Keywords of C and C++, the macros that common headers define, and the two helpers that a stub calls unqualified.
C_RESERVED = frozenset(_C_WORDS.split())
_COMPILER_NAME = re.compile(r"_[A-Z_]")


class Namer:
    """Hands out the names of one scope, each once, changing a name only where it must."""

    def __init__(self, reserved: Set[str], reserved_prefixes: tuple[str, ...] = ()) -> None:
        self._reserved = reserved
        self._reserved_prefixes = reserved_prefixes
        self._taken: set[str] = set()

    def claim(self, name: str) -> str:
        if name.startswith(self._reserved_prefixes) or _COMPILER_NAME.match(name):
            name = f"arg_{name}"
        while name in self._reserved or name in self._taken:
            name += "_"
        self._taken.add(name)
        return name
