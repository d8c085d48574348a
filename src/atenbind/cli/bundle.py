from __future__ import annotations

from pathlib import Path

import click

from atenbind.cli.build_options import build_command
from atenbind.runtime.builder.bundle import write_bundle
from atenbind.runtime.builder.layout import Build


@build_command("bundle")
@click.option(
    "-o", "--output", "prefix", metavar="PREFIX", required=True, type=click.Path(file_okay=False, path_type=Path),
    help="The folder that gets include/, lib/ and share/.",
)  # fmt: skip
@click.option("--without-libtorch", is_flag=True, help="Leave libtorch's own libraries out.")
def command(build: Build, prefix: Path, without_libtorch: bool) -> None:
    """Write a movable folder with the library of DIR (default: as for build), its headers and its packages."""
    report = write_bundle(build, prefix, not without_libtorch)
    if report.without_licence:
        names = ", ".join(report.without_licence)
        click.echo(f"warning: found no licence for {names}: add it before you pass the bundle on", err=True)
    click.echo(f"{prefix} holds {build.soname} for libtorch {build.torch.version}", err=True)
    click.echo(f"it needs from the machine: {', '.join(report.from_system)}", err=True)
