"""The ResNet examples against the same network and training in PyTorch."""

import re
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from language_toolchains import require
from support import ROOT, atenbind, run
from torch import nn

pytestmark = pytest.mark.toolchain

SOURCES = {"ocaml": "examples/ocaml/resnet.ml", "rust": "examples/rust/src/bin/resnet.rs"}


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.body = nn.Sequential(unit(width, width), unit(width, width))

    def forward(self, x):
        return x + self.body(x)


def unit(inputs, outputs):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def pooled(inputs, outputs):
    return nn.Sequential(unit(inputs, outputs), nn.MaxPool2d(2))


def resnet():
    body = [unit(3, 64), pooled(64, 128), Residual(128), pooled(128, 256), pooled(256, 512), Residual(512)]
    return nn.Sequential(*body, nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(512, 10))


def built(language):
    """The program, from the build that the other examples share."""
    require(language)
    run("make", "--silent", "--old-file=build", f"BIN={Path(sys.executable).parent}", f"example-{language}", cwd=ROOT)
    env = {"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip()}
    if language == "rust":
        run(
            "cargo",
            "build",
            "-q",
            "--bin=resnet",
            "--target-dir",
            ROOT / "build/rust",
            cwd=ROOT / "examples/rust",
            env=env,
        )
        return ROOT / "build/rust/debug/resnet"
    env["DUNE_BUILD_DIR"] = ROOT / "build/ocaml-build"
    run("dune", "build", "--root", "build/ocaml", "example/resnet.exe", cwd=ROOT, env=env)
    return ROOT / "build/ocaml-build/default/example/resnet.exe"


@pytest.mark.parametrize(("language", "device"), [("ocaml", "cpu"), ("rust", "npu")])
def test_a_run_resumes_as_torch_would_and_its_weights_give_the_same_outputs_there(language, device, tmp_path):
    program, path = built(language), tmp_path / "checkpoint.pt"
    assert len((ROOT / SOURCES[language]).read_text().splitlines()) <= 64
    torch.manual_seed(0)
    x, y = torch.randn(24, 3, 8, 8), torch.randint(10, [24])
    safetensors.torch.save_file(
        {"x": x[:16], "y": y[:16], "val_x": x[16:].clone(), "val_y": y[16:].clone()}, tmp_path / "data"
    )
    net = resnet()
    optimizer = torch.optim.SGD(net.parameters(), lr=1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 1)

    def train_to(epoch):
        [(last, loss)] = re.findall(
            r"epoch (\d+)  loss (\S+)", run(program, tmp_path / "data", path, epoch, device).stdout
        )
        assert int(last) == epoch
        return float(loss), torch.load(path)

    loss, saved = train_to(1)
    for part, name in ((net, "model"), (optimizer, "optimizer"), (schedule, "schedule")):
        part.load_state_dict(saved[name])
    assert nn.functional.cross_entropy(net.eval()(x[16:]), y[16:]).item() == pytest.approx(loss, rel=1e-5)

    # torch takes the second epoch from the checkpoint too, with the example's random numbers.
    torch.manual_seed(2)
    rows, mirrored = torch.randperm(16), torch.randint(2, [16, 1, 1, 1], dtype=torch.bool)
    images = x[rows].flip(3).where(mirrored, x[rows]).roll((torch.randint(9, [2]) - 4).tolist(), [2, 3])
    nn.functional.cross_entropy(net.train()(images), y[rows]).backward()
    optimizer.step()
    schedule.step()
    _, saved = train_to(2)
    torch.testing.assert_close(saved["model"], dict(net.state_dict()), rtol=1e-4, atol=1e-5)
    assert saved["schedule"]["_last_lr"] == pytest.approx(schedule.get_last_lr())
    path.unlink()
