from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

import click

from atenbind.cli.build_options import build_command
from atenbind.runtime.builder.layout import Build
from atenbind.runtime.builder.prebuilt import with_run_path
from atenbind.runtime.builder.toolchains import cmake_folder, pkg_config_folder, run_path_flags

_SPECIAL_TO_SHELL = re.compile(r"""[ \t\n"'`\\$&|;<>()*?\[\]{}]""")


@build_command("config")
@click.option("--cflags", is_flag=True, help="Flags to compile a program that includes <atenbind.h>.")
@click.option("--libs", is_flag=True, help="Flags to link it.")
@click.option("--library", is_flag=True, help="The library's path, on a line of its own.")
@click.option("--pkg-config-dir", is_flag=True, help="The folder of atenbind.pc, for PKG_CONFIG_PATH.")
@click.option("--cmake-dir", is_flag=True, help="The folder of atenbind-config.cmake, for -Datenbind_DIR.")
@click.option("--libtorch-dir", is_flag=True, help="The libtorch that it is built for, to compile operators against.")
def command(
    build: Build, cflags: bool, libs: bool, library: bool, pkg_config_dir: bool, cmake_dir: bool, libtorch_dir: bool
) -> None:
    """Tell other toolchains where the library of DIR is (default: as for build). Builds it if need be."""
    compile_flags = _for_shell(f"-I{include}" for include in build.include_folders)
    link_flags = _for_shell(_link_flags(build))
    if library or pkg_config_dir or cmake_dir:
        build = with_run_path(build)
    if not (cflags or libs or library or pkg_config_dir or cmake_dir or libtorch_dir):
        click.echo(f"cflags: {compile_flags}\nlibs: {link_flags}\nlibrary: {build.library}")
        click.echo(f"torch: {build.torch.version}\nlibtorch: {build.torch.root}")
    if cflags or libs:
        click.echo(" ".join([compile_flags] * cflags + [link_flags] * libs))
    if library:
        click.echo(build.library)
    if pkg_config_dir:
        click.echo(pkg_config_folder(build.folder))
    if cmake_dir:
        click.echo(cmake_folder(build, build.folder))
    if libtorch_dir:
        click.echo(build.torch.root)


def _link_flags(build: Build) -> list[str]:
    def search(folder: Path) -> list[str]:
        return [f"-L{folder}", *run_path_flags(folder, str(folder))]

    flags = [*search(build.folder), f"-l{build.name}"]
    if not build.finds_libtorch:
        # The program then loads libtorch for the library.
        flags += [*search(build.torch.lib), "-Wl,--push-state,--no-as-needed,-ltorch,-ltorch_cpu,-lc10,--pop-state"]
    return flags


def _for_shell(words: Iterable[str]) -> str:
    """Quotes no more than it must: `$(...)` hands quotes on to the compiler, and only `eval` removes them."""
    return " ".join(shlex.quote(word) if _SPECIAL_TO_SHELL.search(word) else word for word in words)
