"""What several commands share."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from atenbind.runtime.support.paths import DECLARATIONS


def default_declarations() -> Path:
    """The declarations.yaml in the working folder, or else the built-in one."""
    local = Path(DECLARATIONS.name)
    return local if local.exists() else DECLARATIONS


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Waits for other runs that write in `folder`. The lock is on the folder itself, so it leaves no file behind."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
