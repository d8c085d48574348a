# worker: strict
"""What a server expects of an Ascend host beside torch_npu's operators, and a run without values."""

import subprocess
from pathlib import Path

import acl
import npugraph_ex
import pytest
import torch
import torch_npu
from support import atenbind


@pytest.mark.slow
def test_a_run_without_values_has_a_real_runs_peak_and_can_be_one_rank_of_eight():
    script = Path(__file__).with_name("fitted_step.py")
    real, fitted = atenbind("run", script), atenbind("run", "--fit", "--ranks=8", script)
    plain, sharded, _, total = fitted.stdout.splitlines()
    assert [plain] == real.stdout.splitlines() and total == "24"
    assert int(sharded.split()[1]) < int(plain.split()[1]) / 2
    assert "npu:0 peaked at" in fitted.stderr and ".py:" in fitted.stderr.partition("held the most")[2]


@pytest.mark.slow
def test_npu_smi_describes_the_cards():
    board = subprocess.check_output(["npu-smi", "info", "-t", "board", "-i", "1", "-c", "0"], text=True)
    fields = {key.strip(): value.strip() for key, value in (line.split(":") for line in board.splitlines())}
    assert fields["Chip Type"] + fields["Chip Name"] == torch.npu.get_device_name() == acl.get_soc_name()


def test_acl_copies_between_addresses():
    source, device, back = torch.arange(4.0), torch.zeros(4, device="npu"), torch.zeros(4)
    assert acl.rt.memcpy(device.data_ptr() + 4, 12, source.data_ptr() + 8, 8, 1) == 0
    acl.rt.memcpy(back.data_ptr(), 16, device.data_ptr(), 16, 2)
    assert back.tolist() == [0, 2, 3, 0]
    with pytest.raises(Exception, match="no live npu tensor has 20 bytes"):
        acl.rt.memcpy(device.data_ptr(), 20, torch.zeros(5).data_ptr(), 20, 1)


def test_a_weak_alias_of_a_weak_alias_outlives_the_owner():
    x, weak = torch.ones(4, device="npu"), torch_npu._C._weak_ref_tensor
    with torch.npu.graph(graph := torch.npu.NPUGraph()):
        first = weak(x * 3)
    second = weak(first[1:])
    graph.replay()
    assert second.tolist() == [3] * 3


@pytest.mark.slow
def test_npugraph_ex_is_a_package_whose_backend_captures():
    config = npugraph_ex.CompilerConfig()
    npugraph_ex.configs.compiler_config._process_kwargs_options(config, {"options": {"clone_output": False}})
    double = torch.compile(lambda x: x * 2, backend=npugraph_ex.get_npu_backend(compiler_config=config))
    first, second = (double(torch.full([2], value, device="npu")) for value in (1.0, 5.0))
    assert first.data_ptr() == second.data_ptr() and second.tolist() == [10, 10]


def test_private_names_and_switches():
    side = torch.npu.Stream()
    torch_npu._C._npu_setStream(stream_id=side.stream_id, device_index=0, device_type=side.device_type)
    assert torch.npu.current_stream() == side
    torch.npu.set_stream(torch.npu.default_stream())
    torch.npu.matmul.cube_math_type = torch.npu.CubeMathType.USE_HF32
    assert torch_npu._C._npu_getOption("CUBE_MATH_TYPE") == b"3"


def test_deterministic_algorithms_fill_new_memory_as_on_the_cpu():
    torch.use_deterministic_algorithms(True)
    try:
        made = [
            (torch.empty(2, dtype=torch.int16, device=device), torch.ones(1, dtype=torch.int32).to(device).resize_(3))
            for device in ("npu", "cpu")
        ]
    finally:
        torch.use_deterministic_algorithms(False)
    assert [x.tolist() for x in made[0]] == [x.tolist() for x in made[1]] == [[32767] * 2, [1, *[2**31 - 1] * 2]]


SHRUNK = {
    "an operator": lambda x: x.sum(),
    "a write": lambda x: x.fill_(1),
    "a copy to the host": lambda x: x.cpu(),
    "a copy from the host": lambda x: x.copy_(torch.zeros(1000)),
    "an out argument": lambda x: torch.neg(torch.ones(1000, device="npu"), out=x),
    "a list": lambda x: torch.cat([x, x]),
    "an npu operator": lambda x: torch_npu.npu_fast_gelu(x),
}


@pytest.mark.parametrize("use", SHRUNK)
def test_a_shrunk_storage_is_never_read_or_written_past_its_end(use):
    x = torch.ones(1000, device="npu").neg_()
    x.untyped_storage().resize_(16)
    with pytest.raises(RuntimeError, match=r"shrunk|not resizable|out of bounds"):
        SHRUNK[use](x)


@pytest.mark.parametrize("layer", ["GRU", "LSTM"])
def test_a_recurrent_layer_s_step_gives_its_shapes_under_fit(layer, tmp_path):
    (script := tmp_path / "step.py").write_text(
        f"import torch, torch_npu\nlayer = torch.nn.{layer}(64, 64).npu()\n"
        "x = torch.randn(3, 8, 64, device='npu', requires_grad=True)\n"
        "layer(x)[0].sum().backward()\nprint(*x.grad.shape)"
    )
    assert atenbind("run", "--fit", script).stdout == "3 8 64\n"
