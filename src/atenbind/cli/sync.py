from __future__ import annotations

from pathlib import Path

import click

from atenbind.cli.common import load_option, read_aloud, taking_turns
from atenbind.codegen.readers import INSTALLED
from atenbind.codegen.reports.diff import as_text
from atenbind.codegen.reports.markup import counted
from atenbind.codegen.sync import plan_sync, save
from atenbind.runtime.support.paths import DECLARATIONS


@click.command("sync")
@click.argument("file", default=DECLARATIONS.name, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--from", "origin", metavar="SOURCE", default=INSTALLED, type=click.Path(),
    help="A declaration file of any kind. Default: the installed torch.",
)  # fmt: skip
@click.option("--force", is_flag=True, help="Allow an older release, or the removal of much of a namespace.")
@load_option
def command(file: Path, origin: str, force: bool, load: bool) -> None:
    """Create or update FILE (default: ./declarations.yaml), keeping every released symbol."""
    source = read_aloud(origin, load)
    with taking_turns(file.resolve().parent):
        update = plan_sync(file, source, force)
        if update.data is not None:
            save(file, update.data)
    if update.before.declarations.operators:
        click.echo(as_text(update.differences, update.before, source))
    else:
        click.echo(f"{counted(len(update.differences), 'operator')} from {source.label}")
    for note in update.notes:
        click.echo(note, err=True)
    if any(difference.new is None for difference in update.differences):
        click.echo("removed operators keep their symbols; write 'keep: true' in an entry that is your own", err=True)
    click.echo(f"{file} is current" if update.data is None else f"wrote {file}; next, run: atenbind generate", err=True)
