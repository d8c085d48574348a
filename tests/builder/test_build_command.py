"""`atenbind build`: what it needs, what it reuses, and what it survives."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import atenbind, python

from atenbind.runtime.builder import ensure_built


def declare(folder, *names):
    (folder / "ops.yaml").write_text("".join(f"- func: {name}(Tensor self) -> Tensor\n" for name in names))
    atenbind("generate", folder / "ops.yaml", "-o", folder / "out", "--target", "c")


class Project:
    """Bindings built with the usual compiler and cache, so that only their own stubs are compiled."""

    def __init__(self, folder):
        self.folder = folder
        declare(folder, "relu")

    def build(self, **options):
        return atenbind("build", self.folder / "out", **options)

    def start(self, **options):
        command = [sys.executable, "-m", "atenbind", "build", self.folder / "out"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def linker(folder, script):
    """The environment in which the compiler finds this script as its `ld`. The cached objects stay valid."""
    (folder / "ld").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "ld").chmod(0o755)
    return {"COMPILER_PATH": str(folder)}


HALF_WRITTEN = 'while [ "$1" != -o ]; do shift; done; echo half > "$2"'


def library_of(done):
    return Path(done.stdout.splitlines()[-1])


def test_four_first_builds_at_once_give_one_library(project):
    builds = [project.start() for _ in range(4)]
    outputs = [build.communicate() for build in builds]
    assert [build.returncode for build in builds] == [0] * 4, outputs
    assert sum("building against" in errors for _, errors in outputs) == 1
    (path,) = {printed.strip() for printed, _ in outputs}
    library = ctypes.CDLL(path)
    assert hasattr(library, "ab_aten_relu") and not hasattr(library, "ab_aten_add_tensor")
    assert project.build().stderr == ""


def test_a_killed_build_or_a_full_disk_keeps_the_old_library_and_the_next_build_works(project):
    library = library_of(project.build())
    old = library.read_bytes()
    declare(project.folder, "relu", "neg")

    full = linker(project.folder, f"{HALF_WRITTEN}; echo 'No space left on device' >&2; exit 1")
    assert "no space left for the build" in project.build(env=full, status=2).stderr.splitlines()[-1]
    assert library.read_bytes() == old

    linking = project.folder / "linking"
    hanging = linker(project.folder, f"{HALF_WRITTEN}; touch {linking}; sleep 600")
    build = project.start(env=os.environ | hanging, start_new_session=True)
    while not linking.exists():
        assert build.poll() is None
        time.sleep(0.1)
    os.killpg(build.pid, signal.SIGKILL)
    build.communicate()
    assert library.read_bytes() == old

    assert library_of(project.build()) == library
    assert b"ab_aten_neg" in library.read_bytes() and not list(library.parent.glob("*.partial"))


def test_a_rebuild_compiles_only_what_changed(project):
    def compiled():
        report = python(f"""
            import sys
            from atenbind.runtime.builder import ensure_built
            def watch(event, given):
                if event == "subprocess.Popen" and "-c" in given[1]:
                    print(given[1][-3])
            sys.addaudithook(watch)
            ensure_built({str(project.folder / "out")!r})
        """)
        return [Path(line).name for line in report.stdout.splitlines()]

    ensure_built()
    compiled()
    declare(project.folder, "relu", f"own::never_compiled_{time.time_ns()}")
    assert compiled() == ["stubs_own.cpp"]
    os.utime(project.folder / "out" / "c" / "stubs_own.cpp")
    assert compiled() == []


def one_line(done):
    (line,) = done.stderr.splitlines()
    return line


def test_a_missing_or_old_compiler_gets_one_line(tmp_path):
    for compiler, cause in (("no-such-c++", "no C++ compiler"), ("false", "cannot compile C++20")):
        line = one_line(atenbind("build", env={"CXX": compiler, "ATENBIND_CACHE_DIR": tmp_path}, status=2))
        assert cause in line and "install g++" in line


def test_missing_python_headers_get_one_line(tmp_path):
    code = f"""
        import sysconfig
        from atenbind.cli import main
        real = sysconfig.get_path
        sysconfig.get_path = lambda name, *rest: {str(tmp_path)!r} if name == "include" else real(name, *rest)
        main(["build"])
    """
    assert "install the Python headers" in one_line(python(code, env={"ATENBIND_CACHE_DIR": tmp_path}, status=2))


def test_an_unsupported_torch_gets_one_line(tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch" / "__init__.py").touch()
    (tmp_path / "torch" / "version.py").write_text("__version__ = '2.4.1+cpu'\n")
    line = one_line(atenbind("build", cwd=tmp_path, status=2))
    assert "torch 2.4.1+cpu is not supported" in line and "pip install torch==2.13.0" in line


def test_a_folder_without_bindings_and_an_unusable_cache_get_one_line(tmp_path):
    assert "holds no C bindings" in one_line(atenbind("build", tmp_path, status=2))
    (tmp_path / "file").touch()
    assert "ATENBIND_CACHE_DIR" in one_line(atenbind("build", env={"ATENBIND_CACHE_DIR": tmp_path / "file"}, status=2))
