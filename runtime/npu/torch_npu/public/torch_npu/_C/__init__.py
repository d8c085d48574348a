from atenbind.runtime.npu.torch_npu.packages import lazy_submodules as _lazy_submodules
from atenbind.runtime.npu.torch_npu.internals import (
    _NPUTaskGroupHandle, _construct_NPU_Tensor_From_Storage_And_Metadata, _construct_storage_from_data_pointer,
    _npu_getCurrentRawStream, _npu_setStream, _tensor_construct_from_storage, _weak_ref_tensor,
)
from atenbind.runtime.npu.torch_npu.switches import _npu_getOption

__getattr__ = _lazy_submodules(__name__)
