from atenbind.runtime.npu.torch_npu.torchair.npugraph_ex import _is_symlist
