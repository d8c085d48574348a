from atenbind.runtime.npu.torch_npu.packages import alias as _alias
from atenbind.runtime.npu.torch_npu.torchair.backend import compile_fx, logger, register_replacement
from atenbind.runtime.npu.torch_npu.torchair.npugraph_ex import CompilerConfig, get_npu_backend
from . import configs, core, npu_fx_compiler

# It can also be imported as `npugraph_ex`.
_alias(__name__, "torch_npu.dynamo.npugraph_ex")
