"""Writes the table of extracted limits from checkouts of Ascend's repositories. It reads none of their tests."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import click

from atenbind.codegen.npu_limits import FOLDER, write_facts
from atenbind.codegen.npu_limits.cann import Cann
from atenbind.codegen.npu_limits.op_plugin import OpPlugin
from atenbind.codegen.readers import read_declarations
from atenbind.runtime.support.files import write_files
from atenbind.runtime.support.paths import DECLARATIONS

_CHECKOUT = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def _revision(checkout: Path) -> str:
    done = subprocess.run(["git", "-C", checkout, "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    if done.returncode or not (checkout / ".git").exists():
        raise click.ClickException(f"{checkout} is not a git checkout, so its facts would have no revision")
    return done.stdout[:9]


@click.command(help=__doc__)
@click.option("--op-plugin", type=_CHECKOUT, required=True, help="A checkout of Ascend's op-plugin.")
@click.option("--torch-npu", type=_CHECKOUT, required=True, help="A checkout of Ascend's pytorch.")
@click.option("--cann", type=_CHECKOUT, required=True, multiple=True, help="ops-math, ops-nn or ops-cv. Repeat it.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=FOLDER / "extracted.tsv")
def main(op_plugin: Path, torch_npu: Path, cann: tuple[Path, ...], output: Path) -> None:
    libraries = {checkout.name: checkout for checkout in cann}
    checkouts = {"op-plugin": op_plugin, "pytorch": torch_npu, **libraries}
    revisions = {name: _revision(checkout) for name, checkout in checkouts.items()}
    schemas = (operator.schema for operator in read_declarations(DECLARATIONS).operators)
    declared = {schema.full_name: [argument.name for argument in schema.arguments] for schema in schemas}
    try:
        facts = set(OpPlugin(op_plugin, torch_npu, Cann(libraries), declared).facts())
    except FileNotFoundError as error:
        raise click.ClickException(f"{error.filename} is missing: is that the right checkout?") from None
    write_files({output: write_facts(facts, revisions).encode()})
    print(f"{len(facts)} facts in {output}", file=sys.stderr)


if __name__ == "__main__":
    main()
