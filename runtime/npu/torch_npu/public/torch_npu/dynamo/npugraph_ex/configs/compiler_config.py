from atenbind.runtime.npu.torch_npu.torchair.npugraph_ex import CompilerConfig, _process_kwargs_options
