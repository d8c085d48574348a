"""Writing files so that a failure or a kill leaves each one whole."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from atenbind.runtime.support.problems import InputError

PARTIAL_SUFFIX = ".atenbind-partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block succeeds."""
    partial = _partial(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _partial(path: Path) -> Path:
    # With the process's number, because a child of a killed run may still be writing to the old one.
    return path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file beside its place first, and renames only then: a full disk changes none of them."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = partial = _partial(target)
            partial.write_bytes(data)
            if target.exists():
                shutil.copymode(target, partial)
        for path, partial in staged.items():
            partial.replace(path)
    except OSError as fault:
        raise InputError(f"cannot write {path}: {fault.strerror}") from None
    finally:
        for partial in staged.values():
            partial.unlink(missing_ok=True)
