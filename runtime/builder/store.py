"""Compiled files, each kept under a hash of all that went into it.

Timestamps play no part, so checkouts, installations and subsets share what they have in common, and a product appears
only by a rename, so a killed build leaves nothing that a later one would trust.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from atenbind.runtime.support.files import PARTIAL_SUFFIX, replacing

_INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
_KEPT_UNUSED_SECONDS = 30 * 24 * 3600


def key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def closure(sources: Sequence[Path], folders: Sequence[Path]) -> list[bytes]:
    """The contents of the sources and of every header of ours that they reach."""
    seen = list(sources)
    contents = []
    for path in seen:
        contents.append(path.read_bytes())
        for name in _INCLUDE.findall(contents[-1]):
            candidates = (folder / os.fsdecode(name) for folder in (path.parent, *folders))
            header = next((Path(os.path.normpath(c)) for c in candidates if c.is_file()), None)
            if header is not None and header not in seen:
                seen.append(header)
    return contents


def produce(path: Path, make: Callable[[Path], None]) -> Path:
    """Has `make` write the product unless it exists. Of several builds that want it, one makes it and the rest wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        with FileLock(path.parent / "lock"):
            if not path.exists():
                remove_leftovers(path.parent)
                with replacing(path) as partial:
                    make(partial)
    os.utime(path.parent)
    return path


def remove_leftovers(folder: Path) -> None:
    """What a killed build had begun to write. Only for the holder of the folder's lock."""
    for leftover in folder.rglob(f"*{PARTIAL_SUFFIX}"):
        leftover.unlink(missing_ok=True)


def prune(store: Path) -> None:
    """Removes what no build has used for a month."""
    for entry in store.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - entry.stat().st_mtime > _KEPT_UNUSED_SECONDS:
                for file in entry.iterdir():
                    file.unlink()
                entry.rmdir()
