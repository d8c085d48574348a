from __future__ import annotations

import shlex
from pathlib import Path

import click

from atenbind.runtime.builder import ensure_built


@click.command("config")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--cflags", is_flag=True, help="Flags to compile a program that includes <atenbind.h>.")
@click.option("--libs", is_flag=True, help="Flags to link it.")
@click.option("--library", is_flag=True, help="The library's path, on a line of its own.")
def command(folder: Path | None, cflags: bool, libs: bool, library: bool) -> None:
    """Tell other toolchains where the built-in bindings, or those in DIR, are. Builds them if need be."""
    build = ensure_built(folder)
    compile_flags = shlex.join(f"-I{include}" for include in build.include_folders)
    link_flags = shlex.join([f"-L{build.folder}", f"-Wl,-rpath,{build.folder}", "-latenbind"])
    if not (cflags or libs or library):
        click.echo(
            f"cflags: {compile_flags}\nlibs: {link_flags}\nlibrary: {build.library}\ntorch: {build.torch.version}"
        )
    if cflags or libs:
        click.echo(" ".join([compile_flags] * cflags + [link_flags] * libs))
    if library:
        click.echo(build.library)
