"""The simulated NPU from Python, without torch. `atenbind.npu` and `torch.npu` are both made of these modules."""

# Tensor is the class of every result, so whoever uses the device has it.
from atenbind.runtime.python import tensor  # noqa: F401
from atenbind.runtime.python.npu import collector, locations, plain_torch, streams  # noqa: F401

collector.install()
locations.install()
plain_torch.install()
