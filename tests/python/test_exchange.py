"""Sharing memory with NumPy and torch."""

import ctypes
import gc
import pickle
import weakref

import numpy as np
import pytest
import torch
from support import python
from torch._subclasses.fake_tensor import FakeTensorMode

import atenbind as ab


def test_numpy_sees_our_writes_and_we_see_its():
    array = np.arange(6.0).reshape(2, 3).T
    ours = ab.from_dlpack(array)
    ours += 1
    back = np.from_dlpack(ours)
    back[0, 1] = -1
    assert array.tolist() == ours.tolist() == [[1, -1], [2, 5], [3, 6]]
    assert ours.data_ptr() == array.ctypes.data == np.asarray(ours).ctypes.data == ours.numpy().ctypes.data


def test_the_memory_lives_as_long_as_either_side_and_no_longer():
    array = np.ones(3)
    alive = weakref.ref(array)
    unused_capsule = ab.from_dlpack(array).__dlpack__(max_version=(1, 0))
    del array
    gc.collect()
    assert alive() is not None
    del unused_capsule
    assert alive() is None


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_is_consumed_once(version):
    capsule = ab.tensor([1, 2]).__dlpack__(max_version=version)
    assert ab.from_dlpack(capsule).tolist() == [1, 2]
    with pytest.raises(TypeError, match="unused DLPack capsule"):
        ab.from_dlpack(capsule)


def test_a_copy_is_made_on_request():
    ours = ab.tensor([1])
    np.from_dlpack(ours, copy=True)[0] = np.array(ours)[0] = 5
    assert ours.tolist() == [1]


@pytest.mark.parametrize(("copy", "flags"), [(True, 2), (None, 0)])
def test_a_copy_is_flagged_as_one(copy, flags):
    capsule = ab.tensor([1]).__dlpack__(max_version=(1, 0), copy=copy)
    pointer = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_uint64), ctypes.py_object, ctypes.c_char_p)
    # The flags follow the version, the context and the deleter.
    assert pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")[3] == flags


def test_an_export_for_a_stream_is_ready_on_it():
    def read_elsewhere(stream):
        capsule = (ab.ones(4, device="npu") * 2).__dlpack__(stream=stream)
        with ab.npu.stream(side):
            return ab.from_dlpack(capsule).sum().item()

    side = ab.npu.Stream()
    assert read_elsewhere(side.stream_id) == 8
    with pytest.raises(BufferError, match="'stream' must be None"):
        ab.ones(1).__dlpack__(stream=1)


def test_a_tensor_with_no_memory_is_not_read():
    with FakeTensorMode():
        fake = ab.from_torch(torch.ones(3))
    for read in (ab.Tensor.tolist, ab.Tensor.numpy, pickle.dumps):
        with pytest.raises(ab.Error, match="no data"):
            read(fake)
    assert repr(fake) == "tensor(..., shape=(3,))"


def test_what_cannot_be_shared_is_refused():
    frozen = np.ones(2)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ab.from_dlpack(frozen)
    with pytest.raises(ValueError, match="negative strides"):
        ab.from_dlpack(np.ones(2)[::-1])
    with pytest.raises(BufferError, match="detach"):
        ab.tensor([1.0], requires_grad=True).numpy()
    with pytest.raises(BufferError, match="resolve_conj"):
        ab.tensor([1j]).conj().numpy()
    with pytest.raises(TypeError, match="bfloat16"):
        ab.tensor([1], ab.bfloat16).numpy()


def test_one_graph_runs_through_both():
    theirs = torch.tensor([2.0], requires_grad=True)
    ours = ab.from_torch(theirs)
    assert ours.to_torch() is theirs
    (ours * ours).to_torch().mul(3).sum().backward()
    assert theirs.grad.tolist() == ours.grad.tolist() == [12.0]


@pytest.mark.parametrize(
    "first", ["import torch", "import atenbind as ab; (ab.tensor(1.0, requires_grad=True) * 2).backward()"]
)
def test_either_may_be_imported_first(first):
    python(f"""
        {first}
        import torch, atenbind as ab
        theirs = torch.ones(2, requires_grad=True)
        theirs.register_hook(lambda gradient: gradient * 2)
        ab.from_torch(theirs).sum().backward()
        assert theirs.grad.tolist() == ab.tensor([2.0, 2.0]).to_torch().tolist()
    """)


def test_torch_is_not_imported_unless_asked_for():
    python("""
        import sys, numpy, atenbind as ab
        x = ab.tensor(numpy.ones((2, 2)), requires_grad=True)
        (x @ x)[0].sum().backward()
        repr(x), x.grad.numpy(), ab.Generator(seed=1)
        assert "torch" not in sys.modules
    """)


def test_importing_builds_nothing():
    python("""
        import sys, atenbind, atenbind.torch_npu, atenbind.cli.run
        assert issubclass(atenbind.BuildError, atenbind.Error)
        assert "atenbind.runtime.python.native" not in sys.modules
    """)
