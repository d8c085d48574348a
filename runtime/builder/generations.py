"""Each rebuild puts its products in a new folder, and an old one stays for as long as a process holds it.

Python loads a build's files one by one, as it needs them, and they must all be of one build. A linked program opens
its one library as it starts, and needs no hold.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil

from atenbind.runtime.builder.layout import Build

_held: set[os.PathLike[str]] = set()


def hold(build: Build) -> bool:
    """Keeps the build's products until this process ends. False if a rebuild has just removed them."""
    if build.products not in _held:
        # A file system without locks fails here and in `remove_unused` alike.
        with contextlib.suppress(OSError):
            fcntl.flock(os.open(build.products, os.O_RDONLY), fcntl.LOCK_SH)
    if not build.loadable.exists():
        return False
    _held.add(build.products)
    return True


def remove_unused(build: Build) -> None:
    current = {stamp.read_text() for stamp in build.folder.glob("stamp.*.txt")}
    for folder in build.products.parent.iterdir():
        if folder.name not in current:
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
