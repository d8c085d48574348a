"""`atenbind bundle`: the examples are built from it with no Python, and run where there is nothing else."""

import json
import os
import re
import shlex
import shutil
import zlib
from functools import cache

import pytest
from elftools.elf.elffile import ELFFile
from shipping import EXAMPLES, STRICT_C, assert_it_learns, make_bare_root, need, operators_in, run_in_root
from support import atenbind, run

from atenbind.runtime.builder import ensure_built
from atenbind.runtime.builder.bundle import _stage_package, write_bundle

pytestmark = pytest.mark.slow

TRAIN = EXAMPLES / "c" / "train.c"
USED = f"{operators_in(TRAIN)},randn,mul.*,sin,sum.*,linear,tanh,mse_loss,item,detach,to.*,requires_grad_"
TOOLS = {"c": (), "cmake": ("cmake", "make"), "rust": ("cargo",), "go": ("go",), "ocaml": ("dune", "ocamlopt")}
# Each runs in a copy of the example, with the bundle in $B, and leaves its program in $B/bin.
RECIPES = {
    "c": """eval "cc -std=c99 train.c $(pkg-config --cflags --libs atenbind)" -o train '-Wl,-rpath,\\$ORIGIN/../lib'
        cp train "$B/bin/c" """,
    "cmake": """cmake -S . -B build -DCMAKE_PREFIX_PATH="$B" -DCMAKE_BUILD_RPATH='$ORIGIN/../lib'
        cmake --build build && cp build/train "$B/bin/cmake" """,
    "rust": """sed -i "s|../../generated|$B/share/atenbind|" Cargo.toml
        cargo build --offline --bin train --target-dir target && cp target/debug/train "$B/bin/rust" """,
    "go": """go mod edit -replace atenbind="$B/share/atenbind/go"
        go build -buildvcs=false -o "$B/bin/go" """,
    "ocaml": """ln -s "$B/share/atenbind/ocaml" atenbind
        dune build --root . ./train.exe && cp _build/default/train.exe "$B/bin/ocaml" """,
}


@pytest.fixture(scope="module")
def bindings(tmp_path_factory):
    """The examples' operators only: the whole Go and OCaml packages take minutes to compile."""
    folder = tmp_path_factory.mktemp("bindings")
    atenbind("generate", "--target", "c,rust,go,ocaml", "--only", USED, "-o", folder)
    return folder


@pytest.fixture(scope="module")
def bundle(bindings, tmp_path_factory):
    """Moved once already, as it reaches a colleague."""
    folder = tmp_path_factory.mktemp("colleague")
    assert "warning" not in atenbind("bundle", bindings, "-o", folder / "written").stderr
    yield (folder / "written").rename(folder / "josé~1")
    shutil.rmtree(folder)


def build_example(language, bundle, work):
    """With every Python, C++ compiler and atenbind made to fail."""
    need("pkg-config", *TOOLS[language])
    shutil.copytree(EXAMPLES / language.replace("cmake", "c"), work / "example")
    for name in ("python", "python3", "atenbind", "c++", "g++", "clang++"):
        (work / name).symlink_to(shutil.which("false"))
    environment = {"B": bundle, "PKG_CONFIG_PATH": bundle / "lib/pkgconfig", "PATH": f"{work}:{os.environ['PATH']}"}
    (bundle / "bin").mkdir(exist_ok=True)
    run("sh", "-ec", RECIPES[language], cwd=work / "example", env=environment)
    return bundle / "bin" / language


@pytest.fixture(scope="module")
def program(bundle, tmp_path_factory):
    return cache(lambda language: build_example(language, bundle, tmp_path_factory.mktemp(language)))


@pytest.mark.toolchain
@pytest.mark.parametrize("language", RECIPES)
def test_an_example_runs_in_a_root_with_no_python_no_compiler_and_no_cache(language, program, bundle, tmp_path):
    make_bare_root(tmp_path, program(language))
    moved = bundle.rename(tmp_path / "déjà vu, ~1")
    try:
        assert_it_learns(run_in_root(tmp_path, moved / "bin" / language).stdout)
    finally:
        moved.rename(bundle)


# What docs/shipping.md promises. The other tests' bundle lies under an accent and a tilde.
@pytest.mark.toolchain
@pytest.mark.parametrize(("name", "language"), [("a b", "c"), ("a b", "cmake"), ("a, b", "rust")])
def test_building_from_a_path_with_a_space_or_a_comma(name, language, bundle, tmp_path):
    shutil.copytree(bundle, tmp_path / name, symlinks=True, copy_function=os.link, ignore=shutil.ignore_patterns("bin"))
    try:
        assert_it_learns(run(build_example(language, tmp_path / name, tmp_path)).stdout)
    finally:
        shutil.rmtree(tmp_path / name)


@pytest.fixture(scope="module")
def other_tanh(bindings, tmp_path_factory):
    """A library with the same symbols, of which one takes another argument."""
    folder = tmp_path_factory.mktemp("other")
    files = json.loads((bindings / "c" / "schemas.json").read_text())["files"]
    listed = "".join(f"{schema}\n" for stubs in files.values() for schema in stubs.values())
    (folder / "ops.txt").write_text(listed.replace("::tanh(Tensor self", "::tanh(Tensor self, int steepness"))
    atenbind("generate", folder / "ops.txt", "--target", "c", "-o", folder)
    return ensure_built(folder)


@pytest.mark.toolchain
@pytest.mark.parametrize("language", ["c", "rust", "go", "ocaml"])
def test_a_library_with_another_form_is_refused_and_a_larger_one_accepted(language, program, other_tanh):
    refused = run(program(language), env={"LD_LIBRARY_PATH": other_tanh.folder}, status=None)
    assert refused.returncode > 0 and refused.stdout == ""
    assert "of ab_aten_tanh. Generate the c target together with these bindings" in refused.stderr
    assert str(other_tanh.folder) in refused.stderr
    assert_it_learns(run(program(language), env={"LD_LIBRARY_PATH": ensure_built().folder}).stdout)


@pytest.mark.toolchain
def test_on_another_release_of_libtorch_a_program_names_both(program, tmp_path):
    source = "unsigned long long aoti_torch_abi_version(void) { return 0x0203010000000000; }"
    run("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "older.so", input=source)
    report = run(program("c"), env={"LD_PRELOAD": tmp_path / "older.so"}, status=1).stderr
    own = ensure_built().torch.version.partition("+")[0]
    assert f"built for libtorch {own}" in report and "is libtorch 2.3.1" in report


def test_the_library_has_a_soname_and_nothing_names_this_machine(bundle):
    dynamic = run("readelf", "-d", bundle / "lib" / "libatenbind.so").stdout
    assert "soname: [libatenbind.so.1]" in dynamic and "runpath: [$ORIGIN]" in dynamic
    build = ensure_built()
    ours = [bundle / "lib/libatenbind.so.1", *bundle.glob("lib/pkgconfig/*"), *bundle.glob("lib/cmake/*/*")]
    assert [path for path in ours for place in (build.cache, bundle.parent) if bytes(place) in path.read_bytes()] == []
    assert all(link.resolve().is_relative_to(bundle) for link in bundle.glob("lib/*"))


def test_only_what_is_loaded_is_copied_and_those_bytes_are_unchanged(bundle):
    def loaded(library):
        with library.open("rb") as file:
            parsed = ELFFile(file)
            # The file's header, which says where the sections are, lies in the first segment.
            sums = [zlib.crc32(segment.data()[parsed["e_ehsize"] :]) for segment in parsed.iter_segments("PT_LOAD")]
            return sums, parsed.has_section(".symtab")

    assert not list(bundle.glob("lib/libtorch_python*"))
    original, copy = ensure_built().torch.lib / "libtorch_cpu.so", bundle / "lib/libtorch_cpu.so"
    assert loaded(copy) == (loaded(original)[0], False) and not loaded(bundle / "lib/libatenbind.so")[1]
    assert copy.stat().st_blocks < original.stat().st_blocks


def test_a_bundle_holds_the_packages_that_are_asked_for(bindings, tmp_path):
    def bundle(*arguments, **options):
        return atenbind("bundle", bindings, "-o", tmp_path, "--without-libtorch", *arguments, **options).stderr

    assert re.search(r", in \d+ MB", bundle("--target", "c,go"))
    assert sorted(os.listdir(tmp_path / "share/atenbind")) == ["files.txt", "go"]
    assert "has no target manifest" in bundle("--target", "manifest", status=2)
    assert "takes no --target" in bundle("--target", "go", "--runtime-only", status=2)
    assert "exclude each other" in bundle("--link-libtorch", status=2)
    bundle("--runtime-only")
    assert [path.name for path in sorted(tmp_path.rglob("*")) if path.is_file()] == ["libatenbind.so.1", "files.txt"]


def test_the_libraries_of_a_cuda_wheel_win_over_another_toolkits(tmp_path):
    name, build = "libnvJitLink.so.13", ensure_built()
    for folder, text in (("nvidia/cu13/lib", "the wheel's"), ("toolkit", "another")):
        (tmp_path / folder).mkdir(parents=True)
        source = f'#include <stdio.h>\n__attribute__((constructor)) static void say(void) {{ puts("{text}"); }}'
        run("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / folder / name, input=source)
    (tmp_path / "torch/lib").mkdir(parents=True)
    (tmp_path / "torch/lib/libtorch_cuda.so").touch()
    write_bundle(build._replace(torch=build.torch._replace(root=tmp_path / "torch")), tmp_path / "app", "linked", [])
    run(*STRICT_C, TRAIN, "-Iinclude", "-Llib", "-latenbind", "-Wl,-rpath,$ORIGIN/lib", cwd=tmp_path / "app")
    assert run(tmp_path / "app/a.out", env={"LD_LIBRARY_PATH": tmp_path / "toolkit"}).stdout.startswith("the wheel's")


def test_it_carries_the_licence_of_pytorch(bundle):
    assert any("From PyTorch:" in path.read_text() for path in bundle.glob("share/atenbind/licenses/*/LICENSE"))


@pytest.mark.toolchain
def test_without_libtorch_it_runs_on_the_machines_own(bindings, tmp_path):
    report = atenbind("bundle", bindings, "-o", tmp_path, "--without-libtorch").stderr
    assert "libtorch_cpu.so" in report.splitlines()[-1] and not list(tmp_path.glob("lib/libtorch*"))
    environment = {"LD_LIBRARY_PATH": ensure_built().torch.lib, "PKG_CONFIG_PATH": tmp_path / "lib/pkgconfig"}
    need("pkg-config")
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "atenbind", env=environment).stdout)
    run(*STRICT_C, TRAIN, *flags, "-o", tmp_path / "train", env=environment)
    assert_it_learns(run(tmp_path / "train", env=environment).stdout)


def test_a_second_bundle_replaces_the_first_and_spares_all_else(bindings, other_tanh, tmp_path):
    def bundle(folder, **options):
        return atenbind("bundle", folder, "-o", tmp_path, "--without-libtorch", **options)

    header = tmp_path / "include" / "atenbind.h"
    header.parent.mkdir()
    header.write_text("mine")
    assert f"{header} exists" in bundle(bindings, status=2).stderr
    assert list(tmp_path.rglob("*")) == [header.parent, header] and header.read_text() == "mine"

    mine = header.rename(header.with_name("mine.h"))
    bundle(bindings)
    assert (tmp_path / "share/atenbind/rust/Cargo.toml").exists()
    with (tmp_path / "lib/libatenbind.so").open("rb") as in_use:
        bundle(other_tanh.bindings)
        assert b"steepness" not in in_use.read()
    assert b"steepness" in (tmp_path / "lib/libatenbind.so").read_bytes()
    assert not (tmp_path / "share/atenbind/rust").exists() and mine.read_text() == "mine"


def test_a_package_from_a_read_only_installation_is_staged_where_it_can_be_moved(tmp_path):
    (tmp_path / "rust/src").mkdir(parents=True)
    (tmp_path / "rust/src").chmod(0o555)
    _stage_package(tmp_path / "rust", tmp_path / "staged", tmp_path / "lib")
    assert (tmp_path / "staged/src").stat().st_mode & 0o777 == 0o755
