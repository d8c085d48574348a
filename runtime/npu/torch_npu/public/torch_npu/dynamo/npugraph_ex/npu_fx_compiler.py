from atenbind.runtime.npu.torch_npu.torchair.npugraph_ex import (
    _NpuFxCompiler, _NpuGraphConverter, _unpack_meta_list, get_npu_backend,
)
