"""CUDA beside the simulator, a fork and DLPack. Each test has a process of its own, with no torch in it.

`make test-gpu` runs these on the card. Otherwise the small backend stands in for libtorch's CUDA library.
"""

import textwrap

import pytest
from support import DEVICE, python

from atenbind.runtime.builder import ensure_built

pytestmark = pytest.mark.slow


@pytest.fixture
def loading(request):
    """The code that gives a process its CUDA."""
    if DEVICE == "cuda":
        return ""
    if (ensure_built().torch.lib / "libtorch_cuda.so").exists():
        pytest.skip("this libtorch has CUDA of its own, which `make test-gpu` tests")
    library = str(request.getfixturevalue("small_backend"))
    return f"import ctypes, os\nos.environ['SMALL_DEVICE'] = 'cuda'\nsmall = ctypes.CDLL({library!r})\n"


@pytest.fixture
def on_cuda(loading):
    return lambda code: python(f"{loading}import os, pytest, atenbind as ab\n{textwrap.dedent(code)}")


def test_the_common_api_runs_on_cuda(loading, run_common_tests):
    run_common_tests(loading, ATENBIND_TEST_DEVICE="cuda")


def test_seeding_does_not_start_cuda_and_still_takes_effect(on_cuda):
    on_cuda("""
        ab.manual_seed(3), ab.cuda.manual_seed_all(4), ab.cuda.manual_seed(5)
        ab.ones(2), ab.is_autocast_enabled("cuda")
        if (child := os.fork()) == 0:
            try:
                os._exit(ab.ones(2, device="cuda").tolist() != [1, 1])
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        seeds = lambda: [ab.default_generator(f"cuda:{i}").initial_seed() for i in range(ab.cuda.device_count())]
        assert seeds() == [5] + [4] * (ab.cuda.device_count() - 1)
        ab.manual_seed(6)
        assert set(seeds()) == {6}
    """)


def test_backward_survives_questions_about_the_npu_and_names_the_cause_once_that_is_used(on_cuda):
    on_cuda("""
        def gradient(device):
            weight = ab.ones(2, device=device, requires_grad=True)
            (weight * weight).sum().cpu().backward()
            return weight.grad.tolist()

        ab.npu.is_available(), ab.npu.memory_allocated(), ab.is_autocast_enabled("npu"), ab.ones(2).pin_memory()
        assert gradient("cuda") == [2, 2] and ab.accelerator.current_accelerator() == "cuda"
        with pytest.warns(UserWarning, match="backward passes on cuda will fail"):
            assert gradient("npu") == [2, 2]
        with pytest.raises(ab.UnavailableError, match="one accelerator.*npu"):
            gradient("cuda")
        assert gradient("cpu") == gradient("npu") == [2, 2] and ab.ones(2, device="cuda").sum().item() == 2
    """)


def test_pinned_memory_is_cudas_and_the_simulator_sees_its_races(on_cuda):
    on_cuda("""
        before = ab.ones(4).pin_memory()
        x = ab.ones(4, device="npu")
        for host in (before, ab.ones(4).pin_memory(), ab.ones(4, pin_memory=True)):
            assert host.is_pinned() and host.is_pinned("cuda")
            x.copy_(host, non_blocking=True)
            host.fill_(2)
            with pytest.raises(ab.RaceError, match="pinned source changed"):
                ab.npu.synchronize()
        back = x.to("cpu", non_blocking=True)
        with pytest.raises(ab.RaceError, match="read a copy before it completed"):
            back.tolist()
        ab.npu.synchronize()
        assert back.is_pinned() and back.tolist() == [1] * 4
    """)


def test_dlpack_asks_a_producer_to_order_its_work_before_the_current_stream(on_cuda):
    on_cuda("""
        class Producer:
            def __dlpack_device__(self):
                return 2, 0
            def __dlpack__(self, stream):
                asked.append(stream)
                return ab.ones(2).__dlpack__()

        asked, side = [], ab.cuda.Stream()
        ab.from_dlpack(Producer())
        with side:
            ab.from_dlpack(Producer())
        assert asked == [1, side.cuda_stream]
    """)


@pytest.mark.skipif(DEVICE == "cuda", reason="it reads the small backend's journal; tests/gpu checks the values")
def test_dlpack_has_a_consumers_stream_wait_and_the_host_go_on(on_cuda):
    on_cuda("""
        small.small_journal.restype = ctypes.c_char_p
        with ab.cuda.Stream() as side:
            x = ab.ones(2, device="cuda")
            for stream, waiting in [(None, 0), (1, 0), (4096, 4096)]:
                x.__dlpack__(stream=stream)
                assert small.small_journal().decode() == f"{waiting} waits for {side.stream_id}\\n"
            x.__dlpack__(stream=-1), x.__dlpack__(stream=side.cuda_stream)
            assert small.small_journal() == b""
    """)
