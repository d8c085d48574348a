from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from atenbind.cli.common import default_declarations, load_option, read_aloud, taking_turns
from atenbind.cli.project import ProjectCommand, current_project
from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.compare.selection import select, split_options
from atenbind.codegen.generate import plan
from atenbind.codegen.readers.tree import collector_paused
from atenbind.codegen.targets import TARGETS, render_target
from atenbind.codegen.user_templates import render_folders
from atenbind.runtime.support.problems import InputError, Problem, did_you_mean


@click.command("generate", cls=ProjectCommand)
@click.argument("declarations", metavar="[FILE]", required=False, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", metavar="DIR", default="generated", show_default=True,
    type=click.Path(file_okay=False, path_type=Path), help="Where the bindings go, a folder for each target.",
)  # fmt: skip
@click.option("--target", "targets", metavar="NAMES", multiple=True, help=f"Some of {','.join(TARGETS)}. Default: all.")
@click.option(
    "--templates", metavar="DIR", multiple=True, type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of your own templates, as a target named after it. Others then need --target.",
)  # fmt: skip
@click.option("--only", metavar="PATTERN", multiple=True, help="Operators by name or glob: add.Tensor, 'npu::*'.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Operators with this tag, such as core.")
@click.option("--check", is_flag=True, help="Write nothing; list stale, missing and extra files and exit 1 on any.")
@load_option
@collector_paused()
def command(
    declarations: Path | None,
    output: Path,
    targets: tuple[str, ...],
    templates: tuple[Path, ...],
    only: tuple[str, ...],
    tags: tuple[str, ...],
    check: bool,
    load: bool,
) -> None:
    """Write bindings for the operators in FILE (default: ./declarations.yaml, else the built-in one)."""
    names = _target_names(targets) if targets or not templates else []
    operators = read_aloud(declarations or default_declarations(), load).declarations.operators
    bindings = replace(
        lower_all(select(operators, split_options(only), split_options(tags))), package=current_project().package
    )
    if not bindings.stubs:
        raise InputError(*bindings.unbound)
    for problem in bindings.unbound:
        click.echo(f"warning: {problem}", err=True)
    rendered = render_folders(templates, output, bindings) | {name: render_target(name, bindings) for name in names}
    if check:
        findings = plan(output, rendered).findings()
        click.echo("\n".join(findings) or f"{output} is current", err=not findings)
        raise SystemExit(1 if findings else 0)
    with taking_turns(output):
        changes = plan(output, rendered)
        for note in changes.apply():
            click.echo(note, err=True)
    written = len(changes.missing) + len(changes.stale)
    click.echo(f"{len(bindings.stubs)} stubs for {', '.join(rendered)} in {output}; files written: {written}", err=True)


def _target_names(given: tuple[str, ...]) -> list[str]:
    names = split_options(given) or list(TARGETS)
    for name in names:
        if name not in TARGETS:
            hint = did_you_mean(name, TARGETS, f"the targets are {', '.join(TARGETS)}")
            raise InputError(Problem(f"unknown target {name!r}", hint=hint))
    return names
