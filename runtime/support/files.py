"""Writing files so that a failure or a kill leaves each one whole."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from atenbind.runtime.support.problems import InputError

PARTIAL_SUFFIX = ".atenbind-partial"


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file beside its place first, and renames only then: a full disk changes none of them."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL_SUFFIX}")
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
