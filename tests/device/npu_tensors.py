"""Small tensors for the device's tests."""

import math

import atenbind as ab

aten = ab.ops.aten
MIB = 1 << 20


def full(value, *shape):
    """A device tensor that every stream may use at once: the host has waited for it."""
    tensor = aten.full(shape or [4], float(value), device="npu")
    ab.npu.current_stream().synchronize()
    return tensor


def raw(nbytes):
    return aten.empty([nbytes], dtype=ab.uint8, device="npu")


def pinned(*values):
    return ab.tensor([float(value) for value in values]).pin_memory()


def all_nan(tensor):
    return all(map(math.isnan, tensor.flatten().tolist()))
