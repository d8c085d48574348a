"""The library compiled for aarch64, and run under qemu."""

import re
import shlex
import shutil
import sys

import pytest
import torch
from shipping import EXAMPLES, operators_in
from support import FULL, ROOT, atenbind, compile_c, run

pytestmark = [
    pytest.mark.toolchain,
    pytest.mark.skipif(not FULL, reason="it downloads torch and builds the library: set ATENBIND_FULL_TESTS=1"),
    pytest.mark.skipif(
        not (shutil.which("aarch64-linux-gnu-g++") and shutil.which("qemu-aarch64")),
        reason="install g++-aarch64-linux-gnu and qemu-user",
    ),
]
# libtorch crashes on reading an x86-64 processor's.
CPUINFO = """processor\t: 0
Features\t: fp asimd
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x3
CPU part\t: 0xd0c
CPU revision\t: 1

"""


def arm_torch(folder):
    """PyPI's is a CUDA build. Its libtorch_cpu needs two of NVIDIA's libraries, and libtorch_cuda can be left out."""
    wheels = (
        f"torch=={torch.__version__.partition('+')[0]}",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-cuda-cupti==13.0.85",
    )
    platforms = [f"--platform=manylinux{name}_aarch64" for name in ("_2_28", "_2_25", "2014")]
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", folder, *platforms, *wheels)
    for library in folder.glob("nvidia/*/lib/libcu*.so.13"):
        shutil.move(library, folder / "torch/lib")
    patchelf = shutil.which("patchelf", path=f"{sys.prefix}/bin")
    run(patchelf, "--remove-needed", "libtorch_cuda.so", folder / "torch/lib/libtorch.so")
    (folder / "torch/lib/libtorch_cuda.so").unlink()
    return folder / "torch"


def test_the_c_example_gives_the_same_losses_on_arm(tmp_path):
    source, libtorch, root = EXAMPLES / "c/train.c", arm_torch(tmp_path / "site"), tmp_path / "root"
    atenbind(
        "generate", ROOT / "declarations.yaml", "-o", tmp_path / "few", "--target", "c", "--only", operators_in(source)
    )
    cross = {"CXX": "aarch64-linux-gnu-g++", "ATENBIND_CXXFLAGS": "-O0 -Wall -Wextra -Werror"}
    flags = atenbind("config", tmp_path / "few", "--libtorch", libtorch, "--cflags", "--libs", env=cross).stdout
    run("aarch64-linux-gnu-gcc", source, *shlex.split(flags), f"-Wl,-rpath-link,{libtorch}/lib", "-o", tmp_path / "arm")
    (root / "proc").mkdir(parents=True)
    (root / "proc/cpuinfo").write_text(CPUINFO)
    (root / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")

    def losses(*command):
        return [float(loss) for loss in re.findall(r"loss (\S+)", run(*command).stdout)]

    native = compile_c(source, tmp_path / "here")
    for device in ("cpu", "npu"):
        expected = losses(native, device)
        found = losses("qemu-aarch64", "-cpu", "neoverse-n1", "-L", root, tmp_path / "arm", device)
        assert expected and found == pytest.approx(expected, abs=1e-4)
