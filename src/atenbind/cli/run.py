from __future__ import annotations

import os
import sys

import click

_AS_FROM_TORCHRUN = {"RANK": "0", "LOCAL_RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500"}


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is the name of a module, as for python -m.")
@click.option("--strict", is_flag=True, help="What a real card refuses is an error, not a warning.")
@click.option(
    "--chip", type=click.Choice(["910B", "910C", "310P", "950"]), help="The chip whose limits and names apply."
)
@click.option("--fit", is_flag=True, help="Compute only shapes, and end with each card's peak memory.")
@click.option("--ranks", type=click.IntRange(1, 65536), metavar="N", help="With --fit, run as one rank of N, alone.")
@click.argument("script")
@click.argument("arguments", metavar="[ARGS]...", nargs=-1, type=click.UNPROCESSED)
def command(
    is_module: bool,
    strict: bool,
    chip: str | None,
    fit: bool,
    ranks: int | None,
    script: str,
    arguments: tuple[str, ...],
) -> None:
    """Run Python with torch_npu supplied by the simulator. The exit status is the program's."""
    from atenbind.runtime.npu.torch_npu import opt_in  # Here, so that `atenbind --help` loads nothing of the NPU.

    if not is_module and script != "-":
        os.stat(script)
    if strict:
        os.environ["ATENBIND_NPU_LIMITS"] = "error"
    if chip:
        os.environ["ATENBIND_NPU_CHIP"] = chip
    if fit:
        os.environ["ATENBIND_NPU_VALUES"] = "off"
    if ranks:
        if not fit:
            raise click.UsageError("--ranks needs --fit. To run every rank, use -m torch.distributed.run.")
        os.environ.update(ATENBIND_NPU_ALONE="1", WORLD_SIZE=str(ranks))
        for name, value in _AS_FROM_TORCHRUN.items():
            os.environ.setdefault(name, value)
    opt_in.prepare()
    # The program replaces this process, so that its signals, streams and tracebacks are plain Python's.
    os.execv(sys.executable, [sys.executable, "-m" if is_module else "--", script, *arguments])
