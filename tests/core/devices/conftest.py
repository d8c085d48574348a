import sys
from pathlib import Path

import pytest
from support import run

from atenbind.runtime.builder import ensure_built

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def small_backend(tmp_path_factory):
    torch, library = ensure_built().torch, tmp_path_factory.mktemp("backend") / "libsmall.so"
    if not (torch.include / "ATen" / "core" / "GraphImplInterface.h").exists():
        pytest.skip("the small backend needs libtorch 2.12")
    libraries = (f"-L{torch.lib}", f"-Wl,-rpath,{torch.lib}", "-ltorch_cpu", "-lc10")
    source = HERE / "small_backend.cpp"
    run("c++", "-std=c++20", "-shared", "-fPIC", "-isystem", torch.include, source, "-o", library, *libraries)
    return library


@pytest.fixture
def run_common_tests():
    """Runs test_common_api.py in a process of its own, after some code."""

    def run_after(code, **env):
        arguments = ["-q", "-p", "no:cacheprovider", str(HERE / "test_common_api.py")]
        done = run(sys.executable, "-c", f"{code}\nimport pytest\nraise SystemExit(pytest.main({arguments}))", env=env)
        assert " passed" in done.stdout and "skipped" not in done.stdout

    return run_after
