"""Operators, training and weights on the test device, against torch on the CPU.

`make test-gpu` runs these on CUDA. Otherwise they run on the simulator, which keeps the tests themselves in order.
"""

import threading

import pytest
import torch
from program_tools import assert_same, ours
from support import DEVICE

import atenbind as ab

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:NPU")]


def test_kernels_of_each_of_the_devices_libraries_match_the_cpu():
    torch.manual_seed(0)
    x, images, filters = torch.randn(16, 16), torch.randn(2, 3, 8, 8), torch.randn(4, 3, 3, 3)
    query = torch.randn(2, 4, 32, 64)
    for name, theirs, inputs in [
        ("matmul", torch.matmul, (x, x)),
        ("conv2d", torch.conv2d, (images, filters)),
        ("linalg_svdvals", torch.linalg.svdvals, (x,)),
        ("fft_rfft", torch.fft.rfft, (x,)),
        ("special_zeta", torch.special.zeta, (x.abs() + 2, x.abs() + 1)),
        ("prod", torch.prod, (x[0],)),
        ("scaled_dot_product_attention", torch.nn.functional.scaled_dot_product_attention, (query, query, query)),
    ]:
        # Convolutions use TF32 on a card.
        assert_same(getattr(ab.ops.aten, name)(*ours(inputs, DEVICE)), theirs(*inputs), rtol=1e-2, atol=2e-2)


def test_mixed_precision_training_learns_and_resumes(tmp_path):
    ab.manual_seed(0)
    weight, x = ab.zeros(3, 1, device=DEVICE, requires_grad=True), ab.randn(64, 3, device=DEVICE)
    optimizer, scaler, threads = ab.optim.AdamW([weight], lr=0.1), ab.optim.GradScaler(), set()
    weight.register_hook(lambda gradient: threads.add(threading.get_ident()))

    def step():
        with ab.autocast(DEVICE, ab.float16):
            loss = ab.mse_loss(x @ weight, x[:, :1])
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        ab.optim.clip_grad_norm_([weight], 1.0)
        scaler.step(optimizer), scaler.update()
        return loss.item()

    for _ in range(100):
        step()
    ab.save(optimizer.state_dict(), tmp_path / "state.pt")
    optimizer.load_state_dict(ab.load(tmp_path / "state.pt"))
    assert step() < 0.01 and threads == {threading.get_ident()}


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"lr": 0.01, "momentum": 0.9, "nesterov": True}),
        ("Adam", {"amsgrad": True}),
        ("AdamW", {}),
        ("RMSprop", {"centered": True, "momentum": 0.5}),
    ],
)
def test_an_optimiser_over_two_devices_matches_torch(name, options, layout):
    torch.manual_seed(0)
    theirs = [torch.randn(4, 3, 3, 3).to(memory_format=layout), torch.randn(5)]
    mine = [ours(theirs[0], DEVICE), ours(theirs[1])]
    for optim, parameters in ((torch.optim, theirs), (ab.optim, mine)):
        optimizer = getattr(optim, name)([one.requires_grad_() for one in parameters], **options)
        for _ in range(5):
            optimizer.zero_grad()
            for one in parameters:
                (one * one * one).sum().backward()
            optimizer.step()
    assert_same(mine, [one.detach() for one in theirs], rtol=1e-4, atol=1e-4)


def test_weights_keep_their_ties_and_views_through_the_device(tmp_path):
    tied = torch.arange(16.0).view(4, 4)
    torch.save({"a": tied, "b": tied, "rows": tied[1:]}, tmp_path / "in.pt")
    weights = ab.load(tmp_path / "in.pt", device=DEVICE)
    assert weights["rows"].device.type == DEVICE
    ab.save(weights, tmp_path / "out.pt"), ab.save({"a": weights["a"]}, tmp_path / "a.safetensors")
    back = torch.load(tmp_path / "out.pt", map_location="cpu")
    assert back["a"].data_ptr() == back["b"].data_ptr() and torch.equal(back["rows"], tied[1:])
    assert_same(ab.load(tmp_path / "a.safetensors", device=DEVICE)["a"], tied)
