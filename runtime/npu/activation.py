"""What Python needs once the device has started. The library has this imported then, however the device is first used.

Nothing here may use the device: other threads' first calls wait for this import to finish.
"""

from types import ModuleType

from atenbind.runtime.npu.python import locations
from atenbind.runtime.npu.torch_patches.import_hooks import after_import


def _supply_torch(torch: ModuleType) -> None:
    from atenbind.runtime.npu.torch_npu import stand_in  # Not sooner, since it imports torch.

    stand_in.install()


locations.install()
after_import("torch", _supply_torch)
