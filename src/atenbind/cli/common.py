"""What several commands share."""

from __future__ import annotations

from pathlib import Path

from atenbind.runtime.support.paths import DECLARATIONS


def default_declarations() -> Path:
    """The declarations.yaml in the working folder, or else the built-in one."""
    local = Path(DECLARATIONS.name)
    return local if local.exists() else DECLARATIONS
