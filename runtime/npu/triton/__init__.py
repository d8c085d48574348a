"""Triton kernels on the simulated NPU, through Triton's own interpreter."""
