"""What `import torch_npu` does: starts the device and tells Python's torch about it."""

from __future__ import annotations

import atexit
import importlib
import os
import sys
from types import ModuleType

import torch

from atenbind.generated.python import raw
from atenbind.runtime.npu.python import devices
from atenbind.runtime.npu.torch_npu import packages, stand_in, summary
from atenbind.runtime.npu.torch_npu.contrib import dropout
from atenbind.runtime.npu.torch_patches import data_parallel, fakes, printing, sync_batch_norm
from atenbind.runtime.npu.torch_patches.import_hooks import after_import
from atenbind.runtime.python import collector
from atenbind.runtime.python.native import check, lib
from atenbind.runtime.support import errors

# torch may be built without it.
if torch.distributed.is_available():
    from atenbind.runtime.npu.hccl import backend as hccl


class OutOfMemoryError(errors.OutOfMemoryError, torch.OutOfMemoryError):
    """torch's error, for the functions that reach the device through the C API, such as a graph's replay."""

    def __init__(self, message: str) -> None:
        # Callers match on the first words, and the C API puts its function's name before them.
        super().__init__(message[max(message.find("NPU out of memory"), 0) :])


class RaceError(errors.RaceError):
    """A race that the C API reports, with the same first words as one that torch reports."""

    def __init__(self, message: str) -> None:
        super().__init__(message[max(message.find("NPU race"), 0) :])


def _follow_environment() -> None:
    """The real backend starts on first use, so programs set its variables after importing it."""
    try:
        check(lib.ab_npu_reconfigure())
    except errors.ValueError:
        raise
    except errors.Error:  # Already in use, through atenbind's own tensors. Each variable is read once.
        devices.before_lookup.clear()


def start_device() -> None:
    holder = torch._C._get_privateuse1_backend_name()
    taken = vars(torch).get("npu", stand_in.MODULE) is not stand_in.MODULE or (
        devices.is_available() and not raw.npu_is_simulated()
    )
    if holder not in ("privateuseone", "npu") or taken:
        raise errors.UnavailableError(f"torch has room for one outside backend, and another has it, as {holder!r}")
    devices.init()
    stand_in.remove()
    devices.before_lookup.append(_follow_environment)
    # torch_npu does not collect before it fails, so a program that fills a card with cycles must fail here too.
    collector.remove()
    replacements = {errors.OutOfMemoryError: OutOfMemoryError, errors.RaceError: RaceError}
    errors.KINDS.update({kind: replacements.get(old, old) for kind, old in errors.KINDS.items()})
    torch.utils.rename_privateuse1_backend("npu")


def register(npu: ModuleType) -> None:
    folder = sys.modules["torch_npu"].__path__[0]
    torch._register_device_module("npu", npu)
    packages.alias("torch.npu", npu.__name__)
    # For `import torchair` and `npugraph_ex`. It goes last, so that a program's own are found.
    sys.path.append(os.path.join(folder, "dynamo"))
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
    # A lazy module may be moved before its first call, but torch lists only its own ways of moving one.
    torch.nn.parameter.UninitializedTensorMixin._allowed_methods.append(torch.Tensor.npu)
    torch.version.cann = None
    torch.nn.DropoutWithByteMask = dropout.DropoutWithByteMask
    torch.nn.functional.dropout_with_byte_mask = dropout.dropout_with_byte_mask
    data_parallel.install()
    fakes.install()
    printing.install()
    sync_batch_norm.install()
    after_import("torch._dynamo", lambda _: importlib.import_module(".compiler.dynamo", __package__))
    after_import("triton", lambda _: importlib.import_module("atenbind.runtime.npu.triton.backend").install())
    # DeepSpeed reads this variable as it is imported. The folder holds no toolkit.
    os.environ.setdefault("ASCEND_HOME_PATH", folder)
    atexit.register(summary.report)
    if torch.distributed.is_available():
        hccl.register()
