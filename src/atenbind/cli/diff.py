from __future__ import annotations

import click

from atenbind.cli.project import ProjectCommand
from atenbind.codegen.compare.diff import diff
from atenbind.codegen.readers import read_source
from atenbind.codegen.readers.source import Source, SourceKind
from atenbind.codegen.reports.diff import as_json, as_markdown, as_text
from atenbind.codegen.schema.model import Operator

_FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


@click.command("diff", cls=ProjectCommand)
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@click.option("--format", "format_", type=click.Choice(list(_FORMATS)), default="text", show_default=True)
@click.option(
    "--fail-on", type=click.Choice(["breaking", "any", "never"]), default="breaking", show_default=True,
    help="Which changes make the exit status 1.",
)  # fmt: skip
def command(old: str, new: str, format_: str, fail_on: str) -> None:
    """Show what changed from OLD to NEW, and for whom it breaks. Each is a declaration file, or `installed`."""
    before, after = read_source(old), read_source(new)
    was, now = _comparable(before, after)
    differences = diff(was, now, before.has_attributes and after.has_attributes)
    click.echo(_FORMATS[format_](differences, before.label, after.label))
    if any(fail_on == "any" or (fail_on == "breaking" and difference.breaks) for difference in differences):
        raise SystemExit(1)


def _comparable(*sources: Source) -> list[dict[str, Operator]]:
    """Against one of PyTorch's files, which say nothing of other namespaces, only aten counts, as in `sync`."""
    whole = [source.current for source in sources]
    aten = [{name: op for name, op in side.items() if op.schema.namespace == "aten"} for side in whole]
    others = sorted({op.schema.namespace for side in whole for op in side.values()} - {"aten"})
    if others and all(aten) and any(s.kind in (SourceKind.NATIVE_FUNCTIONS, SourceKind.LEGACY) for s in sources):
        click.echo(f"not compared, since PyTorch declares only aten: {', '.join(others)}", err=True)
        return aten
    return whole
