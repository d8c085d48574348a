from __future__ import annotations

from pathlib import Path

import click

from atenbind.cli.common import read_aloud
from atenbind.codegen import adopt
from atenbind.codegen.adopt.calls import plan_calls
from atenbind.codegen.readers import INSTALLED, read_source
from atenbind.codegen.readers.source import Source
from atenbind.codegen.readers.tree import collector_paused
from atenbind.codegen.reports.adopt import as_json, as_text
from atenbind.runtime.support.paths import DECLARATIONS
from atenbind.runtime.support.problems import InputError


@click.command("adopt")
@click.argument("listing", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", metavar="DIR", required=True, type=click.Path(file_okay=False, path_type=Path),
    help=f"Where {adopt.SOURCE} goes.",
)  # fmt: skip
@click.option("--against", metavar="FILE", type=click.Path(), help="The declarations that LISTING was made from.")
@click.option(
    "--for", "for_", metavar="FILE", type=click.Path(),
    help="The declarations of the torch to call. Default: the installed torch, else the built-in ones.",
)  # fmt: skip
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--all", "all_", is_flag=True, help="In text, also list the stubs whose operator is as it was.")
@collector_paused()
def command(listing: Path, output: Path, against: str | None, for_: str | None, format_: str, all_: bool) -> None:
    """Implement the atg_* stubs of tch-rs or ocaml-torch, from a header or a Ctypes LISTING, on today's torch."""
    stubs = adopt.read_frontend(listing)
    at_hand = read_aloud(for_) if for_ else _at_hand()
    calls = plan_calls(stubs, at_hand, read_aloud(against) if against else None)
    files = adopt.render(stubs, calls)
    adopt.save(output, files)
    torch = f"torch {release}" if (release := at_hand.declarations.torch_version) else at_hand.file
    click.echo(as_json(stubs, calls, torch) if format_ == "json" else as_text(stubs, calls, torch, all_))
    click.echo(f"in {output}: {', '.join(files)}", err=True)


def _at_hand() -> Source:
    try:
        return read_source(INSTALLED)
    except InputError:  # A libtorch on its own has no declarations.
        return read_source(DECLARATIONS)
