from __future__ import annotations

import shlex
from pathlib import Path

import click

from atenbind.cli.build_options import library_options
from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.languages import LANGUAGES
from atenbind.runtime.builder.starters import check_folder, write_project


@click.command("new")
@click.argument("language", type=click.Choice(list(LANGUAGES), case_sensitive=False))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(language: str, folder: Path, libtorch: Path | None, no_simulator: bool) -> None:
    """Start a project in DIR that builds and runs with its language's usual command."""
    source = click.get_current_context().get_parameter_source
    given = [name for name in ("libtorch", "no_simulator") if source(name) is click.core.ParameterSource.COMMANDLINE]
    if given and not LANGUAGES[language].uses_bundle:
        raise click.UsageError(f"{language} chooses its library as it runs: set $LIBTORCH or $ATENBIND_NO_SIMULATOR")
    check_folder(language, folder)
    write_project(language, folder, ensure_built(None, libtorch, not no_simulator))
    click.echo(f"cd {shlex.quote(str(folder))} && {LANGUAGES[language].run}")


command.params += library_options()
