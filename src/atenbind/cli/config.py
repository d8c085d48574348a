from __future__ import annotations

import shlex
from pathlib import Path

import click

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.toolchains import cmake_folder, pkg_config_folder


@click.command("config")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--cflags", is_flag=True, help="Flags to compile a program that includes <atenbind.h>.")
@click.option("--libs", is_flag=True, help="Flags to link it.")
@click.option("--library", is_flag=True, help="The library's path, on a line of its own.")
@click.option("--pkg-config-dir", is_flag=True, help="The folder of atenbind.pc, for PKG_CONFIG_PATH.")
@click.option("--cmake-dir", is_flag=True, help="The folder of atenbind-config.cmake, for -Datenbind_DIR.")
def command(
    folder: Path | None, cflags: bool, libs: bool, library: bool, pkg_config_dir: bool, cmake_dir: bool
) -> None:
    """Tell other toolchains where the built-in bindings, or those in DIR, are. Builds them if need be."""
    build = ensure_built(folder)
    compile_flags = shlex.join(f"-I{include}" for include in build.include_folders)
    link_flags = shlex.join([f"-L{build.folder}", f"-Wl,-rpath,{build.folder}", "-latenbind"])
    if not (cflags or libs or library or pkg_config_dir or cmake_dir):
        click.echo(
            f"cflags: {compile_flags}\nlibs: {link_flags}\nlibrary: {build.library}\ntorch: {build.torch.version}"
        )
    if cflags or libs:
        click.echo(" ".join([compile_flags] * cflags + [link_flags] * libs))
    if library:
        click.echo(build.library)
    if pkg_config_dir:
        click.echo(pkg_config_folder(build))
    if cmake_dir:
        click.echo(cmake_folder(build))
