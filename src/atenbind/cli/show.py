from __future__ import annotations

import click

from atenbind.cli.common import default_declarations
from atenbind.codegen.compare.show import describe, find
from atenbind.codegen.readers import read_source
from atenbind.codegen.reports.markup import printable


@click.command("show")
@click.argument("operator")
@click.option(
    "--from", "file", metavar="FILE", type=click.Path(),
    help="A declaration file, or `installed`. Default: ./declarations.yaml, else the built-in one.",
)  # fmt: skip
def command(operator: str, file: str | None) -> None:
    """Print the schema of OPERATOR (add, aten::add.Tensor, ab_aten_add_tensor) and its form in every language."""
    found = find(operator, read_source(file or default_declarations()).declarations.operators)
    click.echo("\n\n".join("\n".join(map(printable, describe(one))) for one in found))
