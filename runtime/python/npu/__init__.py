"""The simulated NPU from Python, without torch. `atenbind.npu` and `torch.npu` are both made of these modules."""
