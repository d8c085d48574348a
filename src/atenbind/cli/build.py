from __future__ import annotations

from pathlib import Path

import click

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.steps import compile_bytecode


@click.command("build")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path | None) -> None:
    """Compile the built-in bindings, or those in DIR, and print the library's path."""
    build = ensure_built(folder)
    compile_bytecode(build)
    click.echo(build.library)
