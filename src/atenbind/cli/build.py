from __future__ import annotations

import click

from atenbind.cli.build_options import build_command
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.builder.steps import compile_bytecode


@build_command("build")
def command(build: Build) -> None:
    """Compile the bindings in DIR (default: the project's, else the built-in ones), and print the library's path."""
    compile_bytecode(build)
    click.echo(build.library)
