from __future__ import annotations

from pathlib import Path

import click

from atenbind.cli.build_options import build_command
from atenbind.codegen.compare.selection import split_options
from atenbind.runtime.builder.bundle import LibtorchMode, write_bundle
from atenbind.runtime.builder.languages import PACKAGES
from atenbind.runtime.builder.layout import Build

# Every bundle but a runtime-only one has C's headers.
_TARGETS = ("c", *PACKAGES)


def _targets(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [click.Choice(_TARGETS).convert(name, parameter, context) for name in split_options(given)]


@build_command("bundle")
@click.option(
    "-o", "--output", "prefix", metavar="PREFIX", required=True, type=click.Path(file_okay=False, path_type=Path),
    help="The folder that gets include/, lib/ and share/.",
)  # fmt: skip
@click.option(
    "--target", "targets", metavar="NAMES", multiple=True, callback=_targets,
    help=f"The packages to hold, some of {','.join(_TARGETS)}. Default: all that DIR has.",
)  # fmt: skip
@click.option("--runtime-only", is_flag=True, help="Hold only what a finished program loads, and the licences.")
@click.option("--without-libtorch", is_flag=True, help="Leave libtorch's own libraries out.")
@click.option("--link-libtorch", is_flag=True, help="Use libtorch where it is installed, on this machine only.")
def command(
    build: Build, prefix: Path, targets: list[str], runtime_only: bool, without_libtorch: bool, link_libtorch: bool
) -> None:
    """Write a movable folder with the library of DIR (default: as for build), its headers and its packages."""
    if without_libtorch and link_libtorch:
        raise click.UsageError("--without-libtorch and --link-libtorch exclude each other")
    if runtime_only and targets:
        raise click.UsageError("--runtime-only holds no packages, so it takes no --target")
    if missing := [name for name in targets if not (build.bindings / name).is_dir()]:
        raise click.UsageError(f"{build.bindings} has no target {missing[0]}: write it with `atenbind generate`")
    libtorch: LibtorchMode = "absent" if without_libtorch else "linked" if link_libtorch else "copied"
    packages = [name for name in PACKAGES if name in targets or not targets]
    report = write_bundle(build, prefix, libtorch, packages, runtime_only)
    if report.without_licence:
        names = ", ".join(report.without_licence)
        click.echo(f"warning: found no licence for {names}: add it before you pass the bundle on", err=True)
    size = f"{report.bytes_on_disk / 1e6:,.0f} MB"
    click.echo(f"{prefix} holds {build.soname} for libtorch {build.torch.version}, in {size}", err=True)
    click.echo(f"it needs from the machine: {', '.join(report.from_system)}", err=True)
