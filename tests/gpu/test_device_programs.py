"""Programs that move between the CPU and the test device. See test_device_training.py for when these run."""

import pytest
import torch
from program_tools import assert_same, ours
from support import DEVICE

import atenbind as ab

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:NPU")]
# cuDNN's recurrent kernels use TF32.
TOLERANCES = {"rtol": 1e-2, "atol": 5e-3}
FORMS = {
    "as exported": lambda program: program,
    "functional": lambda program: program.run_decompositions({}),
    "core": lambda program: program.run_decompositions(),
}
MOVES = [("cpu", DEVICE), *[("cuda", target) for target in ("cuda", "cpu") if DEVICE == "cuda"]]


class Attention(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.project = torch.nn.Linear(16, 48)

    def forward(self, x):
        heads = self.project(x).unflatten(-1, (3, 2, 8)).permute(2, 0, 3, 1, 4).unbind()
        attended = torch.nn.functional.scaled_dot_product_attention(*heads, is_causal=True)
        return attended.transpose(1, 2).flatten(2) + torch.arange(16, device=x.device)


def exported(model, path, form="as exported", device="cpu"):
    """Saves the model as exported on a device, and gives an input with the CPU's result."""
    x = torch.randn(2, 5, 16)
    with torch.no_grad():
        expected = model.eval()(x)
    torch.export.save(FORMS[form](torch.export.export(model.to(device), (x.to(device),))), path)
    return x, expected


@pytest.mark.parametrize(("source", "target"), MOVES)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("make", [Attention, lambda: torch.nn.LSTM(16, 8, 2)], ids=["attention", "lstm"])
def test_a_program_moves(make, form, source, target, tmp_path):
    torch.manual_seed(0)
    x, expected = exported(make(), tmp_path / "model.pt2", form, source)
    with ab.no_grad():
        assert_same(ab.load_program(tmp_path / "model.pt2", device=target)(ours(x, target)), expected, **TOLERANCES)


def test_a_program_is_tuned_on_the_device_and_comes_back(tmp_path):
    torch.manual_seed(0)
    x, before = exported(Attention(), tmp_path / "model.pt2")
    program = ab.load_program(tmp_path / "model.pt2", device=DEVICE)
    optimizer = ab.optim.AdamW(program.parameters(), lr=0.01)
    with ab.autocast(DEVICE, ab.bfloat16):
        result = program(ours(x, DEVICE))
    result.float().square().mean().backward()
    optimizer.step()
    program.save(tmp_path / "tuned.pt2")
    after = ab.load_program(tmp_path / "tuned.pt2", device="cpu")(ours(x))
    assert after.square().mean().item() < before.square().mean().item()


def test_a_recording_made_on_the_device_runs_on_the_cpu(tmp_path):
    weight, x = torch.arange(8.0).view(2, 4) - 4, torch.arange(12.0).view(3, 4)
    there = ours(weight, DEVICE)
    ab.record(lambda x: ab.linear(x, there).relu(), ours(x, DEVICE)).save(tmp_path / "recorded.pt2")
    assert_same(ab.load_program(tmp_path / "recorded.pt2", device="cpu")(ours(x)), (x @ weight.T).relu())
