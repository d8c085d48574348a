"""Starts the ranks of a process group on loopback."""

import os
import socket
import subprocess
import sys
import textwrap

LAUNCH_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def run_ranks(*arguments, size, ranks=None, statuses=None):
    """Runs Python with these arguments once for each rank, and returns what each printed."""
    shared = {name: value for name, value in os.environ.items() if name not in LAUNCH_VARIABLES}
    shared |= {"WORLD_SIZE": str(size), "MASTER_PORT": str(free_port())}
    command = [sys.executable, *(textwrap.dedent(str(argument)) for argument in arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, env=shared | {"RANK": str(rank)}, **pipes) for rank in ranks or range(size)]
    try:
        outputs = [process.communicate(timeout=240) for process in processes]
    finally:
        for process in processes:
            process.kill()
    errors = "\n".join(error[-3000:] for _, error in outputs)
    assert [process.returncode for process in processes] == (statuses or [0] * len(processes)), errors
    return [output for output, _ in outputs]
