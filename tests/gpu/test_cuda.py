"""What only a real CUDA device can show. `make test-gpu` runs these."""

import sys

import pytest
from shipping import EXAMPLES, STRICT_C, assert_it_learns
from support import DEVICE, atenbind, python, run

import atenbind as ab

if DEVICE != "cuda":
    pytest.skip("these need a GPU: run `make test-gpu`", allow_module_level=True)

import torch

SIDE = 4096


def slow_ones():
    """A torch tensor of ones, which its stream takes a good while to fill."""
    result, work = torch.zeros(SIDE, SIDE, device="cuda"), torch.ones(SIDE, SIDE, device="cuda")
    torch.cuda.synchronize()
    for _ in range(20):
        product = work @ work
    return result.add_(product / SIDE)


def test_each_cuda_library_is_found_without_torch():
    python("""
        import sys, atenbind as ab
        x = ab.eye(8, device="cuda") + 1
        results = [x @ x, ab.conv2d(x[None, None], x[None, None]), ab.linalg.svdvals(x), ab.fft.rfft(x).abs()]
        # These two are compiled at run time, by nvrtc.
        results += [ab.special.zeta(x + 1, x), ab.prod(x)]
        assert all(result.isfinite().all().item() for result in results) and "torch" not in sys.modules
    """)


def test_the_name_and_the_streams_are_torchs():
    assert ab.cuda.get_device_name() == torch.cuda.get_device_name()
    with torch.cuda.stream(theirs := torch.cuda.Stream()):
        assert ab.cuda.current_stream() == theirs and ab.cuda.current_stream().cuda_stream == theirs.cuda_stream


def test_a_seed_from_before_the_start_gives_torchs_numbers():
    code = "import {0}; {0}.manual_seed(3); print({0}.rand(3, device='cuda').tolist())"
    assert python(code.format("atenbind")).stdout == python(code.format("torch")).stdout
    own = ab.rand(2, device="cuda", generator=ab.Generator("cuda", seed=4))
    assert own.tolist() == torch.rand(2, device="cuda", generator=torch.Generator("cuda").manual_seed(4)).tolist()


def test_torchs_own_backward_survives_questions_and_pinning():
    python("""
        import torch, atenbind as ab
        ab.ones(2).pin_memory(), ab.manual_seed(0), ab.npu.is_available(), ab.is_autocast_enabled("npu")
        weight = torch.ones(2, device="cuda", requires_grad=True)
        (weight * weight).sum().backward()
        assert torch.accelerator.current_accelerator().type == "cuda"
    """)


def test_a_replay_draws_new_random_numbers():
    graph = ab.cuda.CUDAGraph()
    with ab.cuda.graph(graph):
        drawn = ab.rand(4, device="cuda")
    assert len({(graph.replay(), tuple(drawn.tolist())) for _ in range(3)}) == 3


def test_a_profile_has_the_kernels_that_were_still_running_at_its_end():
    x = ab.ones(SIDE, SIDE, device="cuda")
    with ab.profiler.profile() as profile:
        for _ in range(20):
            x @ x
        x.tanh()
    assert any("tanh" in row["name"] and row["device_seconds"] > 0 for row in profile.rows())


def test_an_import_waits_for_its_producer():
    class Producer:
        """It works on a stream other than the consumer's."""

        stream = torch.cuda.Stream()

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, **options):
            with torch.cuda.stream(self.stream):
                return slow_ones().__dlpack__(**options)

    for consumer in (ab.cuda.default_stream(), ab.cuda.Stream()):
        with consumer:
            assert ab.from_dlpack(Producer())[0, 0].item() == 1


def test_an_export_has_its_consumer_wait():
    consumer = torch.cuda.Stream()
    with ab.cuda.Stream():
        capsule = ab.from_torch(slow_ones()).__dlpack__(stream=consumer.cuda_stream)
    with torch.cuda.stream(consumer):
        assert torch.from_dlpack(capsule)[0, 0].item() == 1


def test_a_compiled_package_runs_without_torch(tmp_path):
    model, x = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU()).cuda(), torch.ones(2, 8, device="cuda")
    torch._inductor.aoti_compile_and_package(torch.export.export(model, (x,)), package_path=str(tmp_path / "a.pt2"))
    code = "import atenbind as ab; print(ab.load_program('a.pt2', allow_code=True)(ab.ones(2, 8).cuda()).sum().item())"
    assert float(python(code, cwd=tmp_path).stdout) == pytest.approx(model(x).sum().item(), abs=1e-3)


def test_a_kernels_assertion_is_an_error_and_the_process_still_ends_well():
    python("""
        import pytest, atenbind as ab
        x = ab.ones(2, device="cuda")
        with pytest.raises(ab.Error):
            x[ab.tensor([5], device="cuda")].tolist()
    """)


def test_the_simulator_still_works_where_there_is_a_gpu(tmp_path):
    assert_it_learns(run(sys.executable, "-m", "atenbind.demo").stdout)
    (tmp_path / "script.py").write_text(
        "import torch, torch_npu\nfrom torch_npu.contrib import transfer_to_npu\nlayer = torch.nn.Linear(4, 4).cuda()\n"
        "layer(torch.ones(2, 4, device='cuda')).sum().backward()\nprint(layer.weight.grad.device)"
    )
    assert atenbind("run", "--strict", tmp_path / "script.py").stdout == "npu:0\n"


def test_c_trains_on_the_card_from_a_bundle_that_was_moved(tmp_path):
    atenbind("bundle", "-o", tmp_path / "made")
    bundle = (tmp_path / "made").rename(tmp_path / "moved")
    linking = (f"-I{bundle}/include", f"-L{bundle}/lib", f"-Wl,-rpath,{bundle}/lib", "-latenbind")
    run(*STRICT_C, EXAMPLES / "c" / "train.c", "-o", tmp_path / "train", *linking)
    assert_it_learns(run("env", "-i", tmp_path / "train", "cuda").stdout)
