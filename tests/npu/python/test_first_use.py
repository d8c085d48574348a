"""What Python loads when the device starts, and not before."""

import pytest
from support import python


def test_work_on_the_cpu_loads_nothing_of_the_npu():
    python("""
        import sys
        finders = list(sys.meta_path)
        import atenbind as ab, atenbind.optim
        ab.manual_seed(0)
        ab.ones(2, requires_grad=True).sum().backward()
        assert sys.meta_path == finders
        assert not [name for name in sys.modules if name.startswith("atenbind.runtime.npu")]
    """)


@pytest.mark.parametrize("use", ["ab.ones(2, device='npu')", "ab.npu.Stream()"])
def test_any_first_use_sets_python_up(use):
    python(f"""
        import sys
        import atenbind as ab
        {use}
        assert "atenbind.runtime.npu.activation" in sys.modules and "torch" not in sys.modules
    """)


def test_the_very_first_call_of_each_thread_has_its_line():
    code = """
        import threading
        import atenbind as ab
        ones, barrier = ab.ones, threading.Barrier(4)
        def exceed_a_limit():
            barrier.wait()
            try:
                ones([1] * 9, device="npu").neg()
            except ab.Error as error:
                messages.append(str(error))
        messages, threads = [], [threading.Thread(target=exceed_a_limit) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        assert len(messages) == 4 and all("<string>:8" in message for message in messages), messages
    """
    python(code, env={"ATENBIND_NPU_LIMITS": "error"})


@pytest.mark.slow
@pytest.mark.parametrize("first", ["import torch", ""])
def test_plain_torch_works_beside_atenbind_s_own_use_of_the_device(first):
    python(f"""
        import copy, importlib.util, sys, warnings
        {first}
        import atenbind as ab
        ab.tensor([1.0])
        assert not hasattr(sys.modules.get("torch"), "npu")
        ours = ab.tensor([1.0, 2.0], device="npu")
        assert ("torch" in sys.modules) == {bool(first)}
        import torch
        warnings.simplefilter("error", UserWarning)

        torch.manual_seed(0)
        weight = torch.ones(1, requires_grad=True)
        weight.sum().backward()
        torch.optim.Adam([weight], lr=0.5).step()
        assert abs(weight.item() - 0.5) < 1e-6
        assert not torch.accelerator.is_available() and importlib.util.find_spec("torch_npu") is None
        assert repr(copy.deepcopy(ours.to_torch() * 2)) == "tensor([2., 4.], device='npu:0')"
        assert torch.get_device_module("npu").memory_allocated() == ab.npu.memory_allocated() > 0

        ab.torch_npu.install()
        import torch_npu
        assert torch.npu is torch_npu.npu is torch.get_device_module("npu") and torch.accelerator.is_available()
        assert (ours.to_torch() + torch.ones(2).npu()).tolist() == [2, 3]
    """)
