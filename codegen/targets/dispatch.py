"""The keys by which Go and OCaml reach every C function through a few entry points.

Their tools take minutes over an entry point for each of thousands of functions, and seconds over a switch.
"""

from __future__ import annotations

import hashlib

from atenbind.codegen.abi.model import Function


def call_key(function: Function) -> str:
    """The first six bytes of the symbol's MD5, as a literal. Unlike a position, it stays when functions are added."""
    return f"0x{hashlib.md5(function.symbol.encode(), usedforsecurity=False).hexdigest()[:12]}"
