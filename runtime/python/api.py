"""The public names of `atenbind`."""

from atenbind.generated.python import stubs as stubs
from atenbind.generated.python.operators import ops as ops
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
from atenbind.runtime.python.enums import (
    bfloat16 as bfloat16,
    bits1x8 as bits1x8,
    bits2x4 as bits2x4,
    bits4x2 as bits4x2,
    bits8 as bits8,
    bits16 as bits16,
    bool as bool,
    channels_last as channels_last,
    channels_last_3d as channels_last_3d,
    complex32 as complex32,
    complex64 as complex64,
    complex128 as complex128,
    contiguous_format as contiguous_format,
    dtype as dtype,
    float4_e2m1fn_x2 as float4_e2m1fn_x2,
    float8_e4m3fn as float8_e4m3fn,
    float8_e4m3fnuz as float8_e4m3fnuz,
    float8_e5m2 as float8_e5m2,
    float8_e5m2fnuz as float8_e5m2fnuz,
    float8_e8m0fnu as float8_e8m0fnu,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int1 as int1,
    int2 as int2,
    int3 as int3,
    int4 as int4,
    int5 as int5,
    int6 as int6,
    int7 as int7,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    jagged as jagged,
    layout as layout,
    memory_format as memory_format,
    mkldnn as mkldnn,
    per_channel_affine as per_channel_affine,
    per_channel_affine_float_qparams as per_channel_affine_float_qparams,
    per_channel_symmetric as per_channel_symmetric,
    per_tensor_affine as per_tensor_affine,
    per_tensor_symmetric as per_tensor_symmetric,
    preserve_format as preserve_format,
    qint8 as qint8,
    qint32 as qint32,
    qscheme as qscheme,
    quint2x4 as quint2x4,
    quint4x2 as quint4x2,
    quint8 as quint8,
    sparse_bsc as sparse_bsc,
    sparse_bsr as sparse_bsr,
    sparse_coo as sparse_coo,
    sparse_csc as sparse_csc,
    sparse_csr as sparse_csr,
    strided as strided,
    uint1 as uint1,
    uint2 as uint2,
    uint3 as uint3,
    uint4 as uint4,
    uint5 as uint5,
    uint6 as uint6,
    uint7 as uint7,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)
from atenbind.runtime.python.exchange import from_dlpack as from_dlpack, from_torch as from_torch
from atenbind.runtime.python.generators import (
    Generator as Generator,
    default_generator as default_generator,
    manual_seed as manual_seed,
)
from atenbind.runtime.python.library import (
    get_num_interop_threads as get_num_interop_threads,
    get_num_threads as get_num_threads,
    live_handles as live_handles,
    load_bindings as load_bindings,
    load_library as load_library,
    set_num_interop_threads as set_num_interop_threads,
    set_num_threads as set_num_threads,
    torch_version as torch_version,
)
from atenbind.runtime.python.owners import Storage as Storage
from atenbind.runtime.python.tensor import Tensor as Tensor
from atenbind.runtime.support.errors import (
    BufferError as BufferError,
    BuildError as BuildError,
    CaptureError as CaptureError,
    Error as Error,
    IndexError as IndexError,
    LinAlgError as LinAlgError,
    NotImplementedError as NotImplementedError,
    OutOfMemoryError as OutOfMemoryError,
    OverflowError as OverflowError,
    RaceError as RaceError,
    TypeError as TypeError,
    UnavailableError as UnavailableError,
    ValueError as ValueError,
)

# torch's other names for the same dtypes.
short = int16
int = int32
long = int64
half = float16
float = float32
double = float64
cfloat = complex64
cdouble = complex128
