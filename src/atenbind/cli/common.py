"""What several commands share."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from atenbind.codegen.readers import INSTALLED, read_source
from atenbind.codegen.readers.source import Source
from atenbind.codegen.reports.markup import counted, printable
from atenbind.runtime.support.paths import DECLARATIONS
from atenbind.runtime.support.problems import Location

load_option = click.option(
    "--load", is_flag=True, help="Read a shared object by loading it in a child process, which runs its code."
)


def read_aloud(name: Path | str, may_load: bool = False) -> Source:
    """Reads declarations, and says what it took another project's file for, and what in it gave no schema."""
    source = read_source(name, may_load)
    if source.has_history or source.file == INSTALLED:
        return source
    lines = [f"{source.file}: read as {source.kind}, with {counted(len(source.declarations.operators), 'schema')}"]
    lines += [f"warning: {Location(source.file, aside.line)}: {aside.reason}" for aside in source.asides]
    if source.mentioned:
        first, names = source.mentioned[0], counted(len(source.mentioned), "name")
        lines.append(
            f"warning: {Location(source.file, first.line)}: left out for want of a schema: {names}, from {first.text} "
            "on; `atenbind coverage --format json` gives each with its line"
        )
    click.echo("\n".join(map(printable, [*lines, *(f"note: {note}" for note in source.notes)])), err=True)
    return source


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
