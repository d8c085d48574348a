"""The command line. Exit status: 0 clean, 1 findings, 2 could not run."""

from __future__ import annotations

import errno
import importlib

import click

import atenbind
from atenbind.runtime.support.errors import Error
from atenbind.runtime.support.problems import InputError

# Each is the `command` of the module with its name, imported only when it runs.
_COMMANDS = [
    "new", "generate", "build", "config", "bundle", "sync", "diff", "run", "coverage", "listing", "show", "adopt",
    "onnx", "dist",
]  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (InputError, Error) as fault:
            click.echo(fault, err=True)
        except OSError as fault:
            if fault.errno == errno.EPIPE:
                raise
            click.echo(f"{fault.filename}: {fault.strerror}" if fault.filename else fault, err=True)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
        ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(atenbind.__version__, prog_name="atenbind")
def main() -> None:
    """Bindings for every PyTorch operator, and a simulated Ascend NPU to run them on."""
