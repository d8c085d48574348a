"""The keys by which Go and OCaml reach every C function through a few entry points.

Their tools take minutes over an entry point for each of thousands of functions, and seconds over a switch.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from atenbind.codegen.abi.model import Function


def call_key(function: Function) -> str:
    """The first six bytes of the symbol's MD5, as a literal. Unlike a position, it stays when functions are added."""
    return f"0x{hashlib.md5(function.symbol.encode(), usedforsecurity=False).hexdigest()[:12]}"


def switch(cases: Sequence[tuple[str, str]]) -> str:
    """A C statement that runs the statement which goes with `key`. Each must return.

    The file is compiled unoptimised, where a switch over the keys would try them one by one. One over their low bits is
    dense, and so becomes a table.
    """
    mask = (1 << max(len(cases).bit_length() - 2, 0)) - 1
    buckets: dict[int, list[str]] = {}
    for key, statement in cases:
        buckets.setdefault(int(key, 16) & mask, []).append(f"      if (key == {key}) {{ {statement} }}")
    lines = (line for bits in sorted(buckets) for line in (f"    case {bits}:", *buckets[bits], "      break;"))
    return "\n".join([f"switch (key & {mask}) {{", *lines, "  }"])
