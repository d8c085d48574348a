"""A checksum for each stub, by which bindings and a library tell whether they mean the same thing by a symbol.

Which form gets `_v2` depends on a file's history, so the symbol alone does not say. Released programs hold these
checksums: what goes into one must never change.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from atenbind.codegen.abi.lowering import Stub


def checksum(stub: Stub) -> str:
    """Covers all that a C caller depends on, and nothing that `sync` would change under a released symbol."""
    # The C types show neither how many tensors come back, nor which of two integers is which.
    parts = (
        stub.schema.full_name,
        str(stub.slots),
        *(str(parameter.type) for parameter in stub.parameters),
        *(item.name for item in stub.c_inputs),
    )
    return f"{zlib.crc32(','.join(parts).encode()):08x}"


def forms(stubs: Iterable[Stub]) -> list[str]:
    """The lines that `ab_check_forms` takes, without their line ends."""
    return sorted(f"{stub.symbol} {checksum(stub)}" for stub in stubs)
