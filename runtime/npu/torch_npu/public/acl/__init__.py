"""CANN's package, supplied by atenbind's simulated NPU."""

from atenbind.runtime.npu.torch_npu.acl import get_soc_name
from . import rt
