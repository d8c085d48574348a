"""What `new`, `build`, `config` and `bundle` share: the options that choose a library."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from atenbind.cli.project import Project, ProjectCommand
from atenbind.runtime.builder import ensure_built


def library_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--libtorch"], metavar="DIR", type=click.Path(path_type=Path), envvar="LIBTORCH",
            help="A folder with libtorch's include/ and lib/. Default: $LIBTORCH, else the installed torch.",
        ),
        click.Option(
            ["--no-simulator/--simulator"], default=False, envvar="ATENBIND_NO_SIMULATOR",
            help="Leave the simulated NPU out: its functions then fail as unavailable.",
        ),
    ]  # fmt: skip


class _BuildCommand(ProjectCommand):
    def defaults(self, project: Project) -> dict[str, object]:
        return project.defaults("build", library_options()) | ({"folder": project.bindings} if project.bindings else {})


def build_command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function whose first argument is the chosen build, brought up to date."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(folder: Path | None, libtorch: Path | None, no_simulator: bool, **options: Any) -> None:
            function(ensure_built(folder, libtorch, not no_simulator), **options)

        path = click.Path(file_okay=False, path_type=Path)
        folder = click.Argument(["folder"], metavar="[DIR]", required=False, type=path)
        return click.command(name, cls=_BuildCommand, params=[folder, *library_options()])(run)

    return decorate
