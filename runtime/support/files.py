"""Writing files so that a failure or a kill leaves each one whole."""

from __future__ import annotations

import fcntl
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from atenbind.runtime.support.problems import InputError

PARTIAL_SUFFIX = ".atenbind-partial"
_LOCK = f"lock{PARTIAL_SUFFIX}"
# Some shared file systems hide one machine's locks from another. There only a file's age shows that it is abandoned.
_ABANDONED_SECONDS = 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block succeeds. The build's cache clears its own leftovers."""
    # The name includes the process id, because a child of a killed run may still be writing to the old file.
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that lasts for the block. Making one removes those that killed processes left in `parent`."""
    own = f".{os.uname().nodename}."
    _clear_abandoned(parent, own)
    while True:
        folder = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, own, parent))
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            # Until the folder is locked, another process may remove it as abandoned.
            try:
                lock = stack.enter_context((folder / _LOCK).open("ab"))
            except FileNotFoundError:
                continue
            with suppress(OSError):  # Where there are no locks, no folder counts as abandoned either.
                fcntl.flock(lock, fcntl.LOCK_EX)
            if (folder / _LOCK).exists():
                yield folder
                return


def _clear_abandoned(parent: Path, own: str) -> None:
    for folder in parent.glob(f".*{PARTIAL_SUFFIX}"):
        with suppress(OSError):
            is_recent = time.time() - folder.stat().st_mtime < _ABANDONED_SECONDS
            if folder.is_symlink() or (is_recent and not folder.name.startswith(own)):
                continue
            with (folder / _LOCK).open("ab") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


def copy_tree(source: Path, target: Path, left_out: Iterable[str] = ()) -> None:
    """The copy is writable even if `source` is in a read-only installation. `left_out` holds patterns of names."""
    ignore = shutil.ignore_patterns(*left_out)
    shutil.copytree(source, target, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder, _, _ in os.walk(target):
        os.chmod(folder, os.stat(folder).st_mode | stat.S_IWUSR)


def move_into_place(staged: Path, target: Path) -> None:
    """A rename that keeps the mode of the file that it replaces."""
    with suppress(FileNotFoundError):
        shutil.copymode(target, staged)
    staged.replace(target)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file beside its destination before renaming any, so that a full disk changes none of them."""
    staged: dict[Path, Path] = {}
    scratches: dict[Path, Path] = {}
    with ExitStack() as stack:
        try:
            for number, (path, data) in enumerate(contents.items()):
                target = path.resolve()
                if target.parent not in scratches:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    scratches[target.parent] = stack.enter_context(scratch_folder(target.parent))
                staged[target] = scratches[target.parent] / f"{number}{PARTIAL_SUFFIX}"
                staged[target].write_bytes(data)
            for path, partial in staged.items():
                move_into_place(partial, path)
        except OSError as fault:
            raise InputError(f"cannot write {path}: {fault.strerror}") from None
