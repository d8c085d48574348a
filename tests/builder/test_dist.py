"""What `make dist` writes, here from the library that this machine's compiler has built already."""

import os
import re
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from language_toolchains import require
from shipping import (
    EXAMPLES,
    STRICT_C,
    assert_it_greets,
    assert_it_learns,
    make_bare_root,
    need,
    readme_commands,
    run_in_root,
    without,
)
from support import FULL, ROOT, atenbind, run

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.bundle import write_bundle
from atenbind.runtime.builder.languages import LANGUAGES

pytestmark = pytest.mark.toolchain

COMPILED = ("rust", "go", "ocaml")


def on_path(*patterns):
    return [path for folder in os.get_exec_path() for pattern in patterns for path in Path(folder).glob(pattern)]


def cpp_compiler():
    return [*on_path("c++", "g++", "clang++"), run("cc", "-print-prog-name=cc1plus").stdout.strip()]


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    atenbind("dist", "-o", folder)
    yield folder
    shutil.rmtree(folder)


class Installation:
    """The wheel in an environment of its own, used with no cache, and with no compiler unless a test asks for cc."""

    def __init__(self, wheel, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.packages = folder, Path(sysconfig.get_path("purelib", vars={"base": folder}))
        # The dependencies are borrowed, to spare a second torch.
        (self.packages / "dependencies.pth").write_text("\n".join(p for p in sys.path if p.endswith("site-packages")))
        self.run(f"python -m pip install --no-deps --no-index --ignore-installed {wheel}", folder)

    def run(self, script, work, with_cc=False, status=0, **variables):
        hidden = [ensure_built().cache, sysconfig.get_path("include"), ROOT / "runtime", *cpp_compiler()]
        hidden += [] if with_cc else on_path("cc", "gcc", "clang", "as", "ld", "strip", "objcopy")
        environment = {"PYTHONPATH": "", "ATENBIND_CXXFLAGS": "", "ATENBIND_CACHE_DIR": work / "cache"}
        environment["PATH"] = f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return without(hidden, script, cwd=work, env=environment | variables, status=status)


@pytest.fixture(scope="module")
def installed(dist, tmp_path_factory):
    return Installation(next(dist.glob("*.whl")), tmp_path_factory.mktemp("environment"))


@pytest.fixture(params=["beside torch", "apart from torch"])
def placed(request, installed):
    if request.param == "beside torch":
        (installed.packages / "torch").symlink_to(ensure_built().torch.root)
        request.addfinalizer((installed.packages / "torch").unlink)
    return installed


def test_the_wheel_is_fit_for_pypi(dist):
    (wheel,) = dist.glob("*.whl")
    assert re.search(r"-cp3\d+-cp3\d+-manylinux_2_\d+_", wheel.name)
    run(sys.executable, "-m", "twine", "check", "--strict", wheel)


def test_the_demo_and_c_programs_need_no_cpp_compiler_and_write_no_cache(placed, tmp_path):
    assert_it_learns(placed.run("python -m atenbind.demo", tmp_path).stdout)
    script = f"{' '.join(STRICT_C)} {EXAMPLES / 'c/train.c'} $(atenbind config --cflags --libs) && ./a.out"
    assert_it_learns(placed.run(script, tmp_path, with_cc=True).stdout)
    assert os.listdir(tmp_path) == ["a.out"]


def test_pkg_config_and_cmake_find_the_wheels_library(placed, tmp_path):
    need("pkg-config", "cmake", "make")
    script = f"""export PKG_CONFIG_PATH="$(atenbind config --pkg-config-dir)"
        cc {EXAMPLES / "c/train.c"} $(pkg-config --cflags --libs atenbind) && ./a.out
        cmake -S {EXAMPLES / "c"} -B build -Datenbind_DIR="$(atenbind config --cmake-dir)"
        cmake --build build && build/train
        python -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$(atenbind config --library)" """
    assert_it_learns(placed.run(script, tmp_path, with_cc=True).stdout)
    assert (tmp_path / "cache").exists() != (placed.packages / "torch").exists()


def test_run_bundle_and_new_need_no_compiler_and_write_no_cache(installed, tmp_path):
    (tmp_path / "script.py").write_text("import torch\nprint(torch.ones(3).npu().sum().item())")
    script = "atenbind run script.py && atenbind bundle --runtime-only -o app && atenbind new c hello >&2"
    assert installed.run(script, tmp_path).stdout == "3.0\n"
    assert sorted(os.listdir(tmp_path)) == ["app", "hello", "script.py"]
    script = "make -C hello run && install -D hello/hello app/bin/hello && rm -r hello && app/bin/hello"
    assert_it_greets(installed.run(script, tmp_path, with_cc=True).stdout)
    shutil.rmtree(tmp_path / "app")


def test_the_wheels_library_serves_only_what_it_was_built_for(installed, tmp_path):
    def build(*arguments, status=2, **variables):
        return installed.run(f"atenbind build {' '.join(arguments)}", tmp_path, status=status, **variables).stderr

    def torch_with(old, new):
        folder, real = tmp_path / new, ensure_built().torch
        folder.mkdir()
        (folder / "lib").symlink_to(real.lib)
        (folder / "include").symlink_to(real.include)
        (folder / "version.py").write_text(re.sub(old, new, real.identity))
        return folder

    assert build(LIBTORCH=torch_with(r"(?<=\+)\w+", "cu130"), status=0) == ""
    installed.run("atenbind generate --target c --only relu -o own", tmp_path)
    another_commit = torch_with("[0-9a-f]{40}", "0" * 40)
    for report in (
        build(LIBTORCH=another_commit),
        build("own"),
        build("--no-simulator"),
        build(ATENBIND_CXXFLAGS="-g"),
    ):
        assert "no C++ compiler" in report


@pytest.fixture(scope="module")
def archive(dist, tmp_path_factory):
    """Unpacked. Except in a full run, its packages are cut down to the starters' operators, to compile in seconds."""
    folder = tmp_path_factory.mktemp("archive") / "for josé"
    folder.mkdir()
    run("tar", "-x", "--strip-components=1", "-f", *dist.glob("*.tar.gz"), cwd=folder)
    if not FULL:
        few = folder.with_name("few")
        atenbind("generate", "--target", ",".join(COMPILED), "--only", "matmul,sum.*,item,detach,to.*", "-o", few)
        write_bundle(ensure_built()._replace(bindings=few), few / "bundle", "absent")
        for name in COMPILED:
            shutil.rmtree(folder / "share/atenbind" / name)
            (few / "bundle/share/atenbind" / name).rename(folder / "share/atenbind" / name)
    yield folder
    shutil.rmtree(folder)


def test_the_archive_has_every_starter_that_needs_no_python(archive):
    assert sorted(os.listdir(archive / "starters")) == sorted(set(LANGUAGES) - {"python"})
    assert all(path.resolve().is_relative_to(archive) and path.exists() for path in archive.glob("starters/*/*/*"))


@pytest.mark.parametrize("language", ["c", *COMPILED])
def test_a_starter_builds_and_ships_with_no_python_and_no_cpp_compiler(language, archive, tmp_path):
    require(language)
    project, build = archive / "starters" / language, ensure_built()
    start, ship, no_command, _ = readme_commands(project)
    hidden = [build.cache, build.torch.root, ROOT / "runtime", ROOT / "generated", *cpp_compiler()]
    hidden += [sysconfig.get_path("stdlib"), sys.executable, *on_path("python*", "atenbind", "pkg-config")]
    assert_it_greets(without(hidden, start, cwd=project).stdout)
    assert_it_greets(without(hidden, re.sub("atenbind bundle.*\n", no_command, ship), cwd=project).stdout)

    app = (project / "app").rename(tmp_path / "app")
    make_bare_root(tmp_path, app / "bin/hello")
    assert_it_greets(run_in_root(tmp_path, app / "bin/hello").stdout)
    shutil.rmtree(app)


def test_the_manuals_steps_from_the_wheel_and_from_the_archive(dist, installed, archive, tmp_path):
    require("rust")
    readme, manual = ((ROOT / page).read_text() for page in ("README.md", "docs/install.md"))
    (tmp_path / "dist").symlink_to(dist)
    # The environment has torch and this wheel already, which pip finds out with no index.
    steps = re.search(r"```bash\n(pip .*?)```", readme, re.S)[1].replace("pip ", "python -m pip ")
    assert_it_greets(installed.run(steps, tmp_path, with_cc=True, PIP_NO_INDEX=1).stdout)

    shutil.rmtree(tmp_path / "hello")
    (tmp_path / "atenbind-unpacked").symlink_to(archive)
    steps = re.search(r"```bash\ntar .*\n((?s:.*?))```", manual)[1].replace("~", str(tmp_path))
    assert_it_greets(run("sh", "-ec", steps, cwd=tmp_path).stdout)
    shutil.rmtree(tmp_path / "hello")
