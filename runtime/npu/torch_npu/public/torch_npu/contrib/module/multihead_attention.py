from atenbind.runtime.npu.torch_npu.contrib.attention import MultiheadAttention, _MHAConfig
from atenbind.runtime.npu.torch_npu.contrib.layers import matmul_transpose as Matmul_transpose
