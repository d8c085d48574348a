"""`make dist`. It needs a checkout, so `atenbind --help` does not list it."""

from __future__ import annotations

from pathlib import Path

import click

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.prebuilt import write_prebuilt
from atenbind.runtime.builder.release import check_inputs, write_archive, write_wheel
from atenbind.runtime.support.files import scratch_folder


@click.command("dist", hidden=True)
@click.option(
    "-o", "--output", metavar="DIR", default="dist", show_default=True,
    type=click.Path(file_okay=False, path_type=Path), help="Where the two files go.",
)  # fmt: skip
def command(output: Path) -> None:
    """Write a wheel with the library built, and an archive of the bundle. Print their paths."""
    from atenbind.runtime.npu.torch_npu import opt_in  # Here, so that `atenbind --help` loads nothing of the NPU.

    check_inputs()
    build = ensure_built(simulator=True)
    output.mkdir(parents=True, exist_ok=True)
    with scratch_folder(output.absolute()) as scratch:
        prebuilt = write_prebuilt(build, scratch / "prebuilt")
        opt_in.write_distribution(prebuilt)
        for file in (write_wheel(prebuilt, scratch), write_archive(prebuilt, scratch)):
            click.echo(file.replace(output / file.name))
