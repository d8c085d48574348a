"""The private names through which torch starts a device's module."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable

from atenbind.runtime.npu import memory, options

# torch.utils.checkpoint saves the device's generator only when this is true.
_initialized = True
_environment_at_import = {name: os.environ.get(name) for name in options.settings()["environment"]}


def _lazy_init() -> None:
    """torch calls it on the first use of the device, which is when the real backend reads the environment."""
    changed = [name for name, value in _environment_at_import.items() if os.environ.get(name) != value]
    _environment_at_import.clear()
    for name in changed:
        if name == "PYTORCH_NPU_ALLOC_CONF":
            memory.set_allocator_settings(os.environ.get(name, ""))
        else:
            warnings.warn(f"{name} was changed too late: the simulator reads it when torch is imported", stacklevel=2)


def _lazy_call(function: Callable[[], object]) -> None:
    function()


def _is_in_bad_fork() -> bool:
    # A forked child has a working copy of the simulator.
    return False
