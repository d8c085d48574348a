"""The public names of `atenbind`, but for `ops` and those of operations.py."""

from contextlib import suppress as _suppress

from atenbind.generated.python import enums as _enums, raw as _raw, stubs as stubs
from atenbind.generated.python.constants import *  # noqa: F403
from atenbind.generated.python.raw import (
    get_float32_matmul_precision as get_float32_matmul_precision,
    get_num_interop_threads as get_num_interop_threads,
    get_num_threads as get_num_threads,
    set_float32_matmul_precision as set_float32_matmul_precision,
    set_num_interop_threads as set_num_interop_threads,
    set_num_threads as set_num_threads,
)
from atenbind.runtime.python import collector as _collector
from atenbind.runtime.python.accelerators import (
    accelerator as accelerator,
    cuda as cuda,
    get_device_module as get_device_module,
    mps as mps,
    xpu as xpu,
)
from atenbind.runtime.python.autograd import (
    enable_grad as enable_grad,
    grad as grad,
    inference_mode as inference_mode,
    is_grad_enabled as is_grad_enabled,
    is_inference_mode_enabled as is_inference_mode_enabled,
    no_grad as no_grad,
    set_grad_enabled as set_grad_enabled,
)
from atenbind.runtime.python.contents import tensor as tensor
from atenbind.runtime.python.devices import device as device
from atenbind.runtime.python.exchange import from_dlpack as from_dlpack, from_torch as from_torch
from atenbind.runtime.python.generators import (
    Generator as Generator,
    default_generator as default_generator,
    manual_seed as manual_seed,
)
from atenbind.runtime.python.library import (
    live_handles as live_handles,
    load_backend as load_backend,
    load_bindings as load_bindings,
    load_library as load_library,
    torch_version as torch_version,
)
from atenbind.runtime.python.owners import Storage as Storage
from atenbind.runtime.python.programs import (
    Program as Program,
    load_program as load_program,
    program_names as program_names,
)
from atenbind.runtime.python.recording import record as record
from atenbind.runtime.python.switches import (
    are_deterministic_algorithms_enabled as are_deterministic_algorithms_enabled,
    backends as backends,
    is_anomaly_enabled as is_anomaly_enabled,
    is_deterministic_algorithms_warn_only_enabled as is_deterministic_algorithms_warn_only_enabled,
    use_deterministic_algorithms as use_deterministic_algorithms,
)
from atenbind.runtime.python.tensor import Tensor as Tensor
from atenbind.runtime.python.training.batching import batches as batches
from atenbind.runtime.python.training.casting import autocast as autocast, is_autocast_enabled as is_autocast_enabled
from atenbind.runtime.python.training.values import Opaque as Opaque
from atenbind.runtime.python.training.weights import load as load, load_metadata as load_metadata, save as save
from atenbind.runtime.python.type_info import finfo as finfo, iinfo as iinfo
from atenbind.runtime.support import errors as _errors, hooks as _hooks

_collector.install()
# The library may have been built without the simulator.
with _suppress(_errors.UnavailableError):
    _raw.npu_set_activation_hook(lambda: [function() for function in _hooks.on_npu_start])

# torch's other names for the same dtypes.
short = _enums.int16
int = _enums.int32
long = _enums.int64
half = _enums.float16
float = _enums.float32
double = _enums.float64
cfloat = _enums.complex64
cdouble = _enums.complex128
