"""A PrivateUse1 library in place of the simulator."""

import textwrap

import pytest
from support import compile_c, python, run

pytestmark = pytest.mark.slow


def with_backend(library, code, **env):
    start = f"import ctypes, pytest, atenbind as ab\nLIBRARY = {str(library)!r}\n"
    return python(start + textwrap.dedent(code), env=env)


def test_the_common_api_runs_on_it(small_backend, run_common_tests):
    run_common_tests("", ATENBIND_BACKEND=small_backend, ATENBIND_TEST_DEVICE="npu")


def test_it_serves_the_npu_and_its_operators_by_name(small_backend):
    code = """
        import math
        ab.manual_seed(11)
        assert ab.npu.is_available() and ab.accelerator.current_accelerator() is None
        ab.load_backend(LIBRARY), ab.load_backend(LIBRARY)
        journal = ctypes.CDLL(LIBRARY).small_journal
        journal.restype = ctypes.c_char_p
        assert ab.accelerator.current_accelerator() == "npu" and journal() == b""

        x = ab.tensor([1.0, 3.0], device="npu:1", requires_grad=True)
        assert journal() == b"init_npu 1\\n" and ab.npu.get_device_name() == "Small" and ab.npu.initial_seed() == 11
        (x * x).sum().backward()
        assert x.grad.tolist() == [2, 6] and ab.ones(2).pin_memory().is_pinned()

        x, npu = x.detach(), ab.ops.npu
        assert npu.npu_swiglu(x).item() == pytest.approx(2 * 3 / (1 + math.exp(-1)))
        assert npu.npu_gelu(x).tolist() == ab.gelu(x.cpu()).tolist()
        outputs = {name: ab.zeros_like(x) for name in ("pdf", "mantissa", "fixed", "var")}
        npu.npu_hans_encode.out(x, **outputs)
        assert [one.tolist() for one in outputs.values()] == [[1, 3], [2, 4], [3, 5], [4, 6]]
        assert ab.stubs.npu_npu_mhc_pre_backward(*[x] * 10)[0].item() == 0
        assert npu.npu_mhc_pre_backward(*[x] * 10, inner_precise=3)[0].item() == 3
        for call, words in [
            (lambda: npu.npu_gelu(x, approximate="tanh"), "'approximate' no longer exists"),
            (lambda: npu.npu_fast_gelu(x), "'self' has another type"),
            (lambda: npu.npu_silu(x), "no loaded library registers this operator"),
            (ab.npu.race_count, "only the simulator has this"),
            (ab.npu.ExternalEvent, "has no external events"),
            (lambda: ab.npu.Stream().native_handle, "native handle"),
            (lambda: ab.load_backend("libm.so.6"), "another backend, 'npu', already holds"),
        ]:
            with pytest.raises(ab.UnavailableError, match=words):
                call()

        graph = ab.npu.NPUGraph()
        with ab.npu.device(1), ab.npu.graph(graph):
            y = x + x
        x.zero_(), graph.replay()
        assert y.tolist() == [0, 0]
    """
    assert with_backend(small_backend, code).stdout == "finalize_npu\n"


def test_a_backend_that_cannot_be_loaded_is_named_and_leaves_the_simulator(small_backend):
    code = """
        import os
        with pytest.raises(ab.UnavailableError, match="ATENBIND_BACKEND: cannot load the backend: .*absent.so"):
            ab.ones(1, device="npu")
        del os.environ["ATENBIND_BACKEND"]
        with pytest.raises(ab.ValueError, match="libm.so.6 is no backend"):
            ab.load_backend("libm.so.6")
        ab.ones(1, device="npu")
        with pytest.raises(ab.UnavailableError, match="the simulated npu is already in use"):
            ab.load_backend(LIBRARY)
    """
    with_backend(small_backend, code, ATENBIND_BACKEND="/absent.so")


def test_a_program_in_c_trains_on_it_unchanged(small_backend, tmp_path):
    from shipping import EXAMPLES, assert_it_learns

    program = compile_c(EXAMPLES / "c" / "train.c", tmp_path / "train")
    printed = run(program, env={"ATENBIND_BACKEND": small_backend}).stdout
    assert printed.endswith("finalize_npu\n")
    assert_it_learns(printed.removesuffix("finalize_npu\n"))
