from atenbind.runtime.npu.torch_npu.acl import memcpy
