"""`torch_npu.utils`."""
