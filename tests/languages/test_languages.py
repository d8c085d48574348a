"""The same cases and scenarios in every language, against a subset of the operators and some awkward ones."""

import json
import os
import re
import signal
import sys
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import language_features as features
import pytest
import safetensors.torch
import torch
import yaml
from language_cases import CASES, ODD_SCHEMAS, UNCALLED, UNCHECKED, Fails, tensor
from language_spelling import CSharp, Go, Java, Lua, OCaml, Rust
from language_toolchains import LANGUAGES, require, toolchain_settings
from support import FULL, ROOT, atenbind, compile_c, run

from atenbind.codegen.abi.lowering import Kind
from atenbind.runtime.builder.libtorch import find_libtorch

pytestmark = pytest.mark.toolchain

PROGRAMS = Path(__file__).parent / "programs"
# Kept between runs, so that each toolchain rebuilds only what changed.
FOLDER = ROOT / "build" / "language-tests"
BINDINGS = FOLDER / "bindings"
MEBIBYTE = 2**20


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
        return True
    return False


def copy_programs(folder, *names):
    return any([write(folder / name, (PROGRAMS / name).read_text()) for name in names])  # noqa: C419


@cache
def manifest():
    built_in = json.loads((ROOT / "generated/manifest/atenbind.json").read_text())["functions"]
    used = {call.function for calls in CASES.values() for call in calls} | {"aten_empty_memory_format"}
    used |= {f"aten_{name}" for name in features.OPERATORS.split()}
    operators = [function["operator"] for function in built_in if function["operator"] and function["name"] in used]
    entries = [{"func": op["schema"], "variants": "function" + ", method" * op["method"]} for op in operators]
    entries += [{"func": schema} for schema in (*UNCALLED, *(f"odd::{schema}" for schema in ODD_SCHEMAS))]
    entries[-1]["earlier"] = ["odd::grown(int a) -> str"]
    write(FOLDER / "declarations.yaml", yaml.safe_dump(entries))
    targets = ("--target", "c,python,manifest,ocaml,rust,go,java,csharp", "--templates", ROOT / "examples/lua/luajit")
    atenbind("generate", FOLDER / "declarations.yaml", "-o", BINDINGS, *targets)
    return json.loads((BINDINGS / "manifest/atenbind.json").read_text())


@cache
def environment():
    manifest()
    return toolchain_settings() | {
        "PKG_CONFIG_PATH": atenbind("config", BINDINGS, "--pkg-config-dir").stdout.strip(),
        "CGO_LDFLAGS": atenbind("config", BINDINGS, "--libs").stdout.strip(),
        "LUA_PATH": f"{BINDINGS}/luajit/?.lua;{FOLDER}/lua/?.lua",
        "ODD_SCHEMAS": "\n".join(ODD_SCHEMAS),
    }


@cache
def odd_library():
    libtorch = find_libtorch()
    library = FOLDER / f"libodd-{libtorch.version}.so"
    if copy_programs(FOLDER, "odd.cpp") or not library.exists():
        library.unlink(missing_ok=True)
        flags = (f"-I{libtorch.root}/include", f"-L{libtorch.root}/lib", "-ltorch_cpu", "-lc10")
        run("c++", "-std=c++20", "-shared", "-fPIC", FOLDER / "odd.cpp", "-o", library, *flags)
    return library


def build_ocaml(folder):
    copy_programs(folder, "main.ml", "features.ml", "show.ml")
    write(folder / "cases.ml", OCaml(manifest()).source(CASES))
    write(folder / "dune-project", "(lang dune 2.9)\n")
    write(folder / "dune", "(executable (name main) (libraries atenbind threads.posix))\n")
    if not (folder / "atenbind").exists():
        (folder / "atenbind").symlink_to("../bindings/ocaml")
    assert run("dune", "build", "--root", ".", "./main.exe", cwd=folder, env=environment()).stderr == ""
    return [folder / "_build/default/main.exe"]


def build_rust(folder):
    copy_programs(folder / "src", "main.rs", "features.rs", "threads.rs")
    write(folder / "src/cases.rs", Rust(manifest()).source(CASES))
    package = '[package]\nname = "main"\nedition = "2021"\nversion = "0.0.0"\n'
    write(folder / "Cargo.toml", package + '[dependencies]\natenbind = { path = "../bindings/rust" }\n')
    run(
        "cargo", "clippy", "--quiet", "--package", "atenbind", "--", "--deny", "warnings", cwd=folder, env=environment()
    )
    run("cargo", "build", "--quiet", "--target-dir", "target", cwd=folder, env=environment())
    return [folder / "target/debug/main"]


def build_go(folder):
    copy_programs(folder, "main.go", "features.go", "safety.go")
    write(folder / "cases.go", Go(manifest()).source(CASES))
    write(folder / "go.mod", "module cases\ngo 1.19\nrequire atenbind v0.0.0\nreplace atenbind => ../bindings/go\n")
    run("go", "build", "-buildvcs=false", "-o", "main", cwd=folder, env=environment())
    run("go", "vet", "atenbind/...", cwd=folder, env=environment())
    return [folder / "main"]


def build_java(folder):
    copy_programs(folder, "Main.java", "Features.java")
    write(folder / "Cases.java", Java(manifest()).source(CASES))
    jar, sources = folder / "atenbind.jar", sorted(folder.glob("*.java"))
    run("sh", BINDINGS / "java/build.sh", jar, "-Xlint:all", "-Werror", env=environment())
    run("javac", "-J-XX:TieredStopAtLevel=1", "--release", "22", "-cp", jar, "-d", folder, *sources, env=environment())
    # A small heap, so that its own growth does not hide the library's.
    return ["java", "--enable-native-access=ALL-UNNAMED", "-Xmx24m", "-cp", f"{jar}{os.pathsep}{folder}", "Main"]


CSHARP_PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <Nullable>enable</Nullable>
    <RunAnalyzers>false</RunAnalyzers>
  </PropertyGroup>
  <ItemGroup><ProjectReference Include="../bindings/csharp/Atenbind.csproj" /></ItemGroup>
</Project>
"""


def build_csharp(folder):
    copy_programs(folder, "Main.cs", "Features.cs")
    write(folder / "Cases.cs", CSharp(manifest()).source(CASES))
    write(folder / "Main.csproj", CSHARP_PROJECT)
    run("dotnet", "build", "--verbosity", "quiet", "-warnaserror", "--output", "bin", cwd=folder, env=environment())
    # The first generation's budget otherwise follows the size of the processor's cache.
    return ["env", "DOTNET_GCgen0size=800000", "dotnet", folder / "bin/Main.dll"]


def build_lua(folder):
    write(folder / "cases.lua", Lua(manifest()).source(CASES))
    return ["luajit", PROGRAMS / "main.lua"]


def build_c(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return [compile_c(PROGRAMS / "features.c", folder / "main")]


def build_python(folder):
    return [sys.executable, PROGRAMS / "features.py"]


def decode(value):
    return bytes(value["bytes"]).decode() if "bytes" in value else Fails(*value["error"]) if "error" in value else value


@dataclass(frozen=True)
class Program:
    language: str
    command: tuple

    def __call__(self, *arguments):
        done = run(*self.command, *arguments, env=environment(), timeout=300)
        return [json.loads(line, object_hook=decode) for line in done.stdout.splitlines()]


@cache
def built(language):
    require(language)
    build = getattr(sys.modules[__name__], f"build_{language}")
    return Program(language, tuple(build(FOLDER / language)))


@pytest.fixture(scope="module", params=LANGUAGES)
def program(request):
    return built(request.param)


@pytest.fixture(scope="module")
def results(program):
    return by_case(program("cases", odd_library()))


def by_case(lines):
    shown = {}
    for line in lines:
        if isinstance(line, dict) and "case" in line:
            current = shown[line["case"]] = []
        else:
            current.append(line)
    return shown


def assert_fails(found, expected):
    assert isinstance(found, Fails), found
    assert (found.kind, found.operator) == (expected.kind, expected.operator), found
    assert expected.text in found.text


def assert_shows(found, expected):
    if isinstance(expected[-1], Fails):
        assert_fails(found[-1], expected[-1])
        found, expected = found[:-1], expected[:-1]
    assert found == expected


@pytest.mark.parametrize("case", CASES)
def test_case(results, case):
    assert_shows(results[case], [call.gives for call in CASES[case] if call.gives is not UNCHECKED])


@pytest.fixture(scope="module", params=product(("c", "python", *LANGUAGES), ("cpu", "npu")), ids="-".join)
def toured(request, tmp_path_factory):
    language, device = request.param
    folder = tmp_path_factory.mktemp("features")
    features.write_inputs(folder)
    return language, device, folder, by_case(built(language)("features", device, folder))


@pytest.mark.parametrize("case", features.expected("cpu"))
def test_feature(toured, case):
    language, device, _, shown = toured
    if language == "c" and case in features.NOT_IN_C:
        pytest.skip("C has no such spelling")
    assert_shows(shown[case], features.expected(device)[case])


def test_torch_and_safetensors_read_what_was_saved(toured):
    folder = toured[2]
    last = safetensors.torch.load_file(folder / "last.safetensors")
    torch.testing.assert_close(last, features.unbroken_run()[1], rtol=1e-4, atol=1e-5)
    halfway = torch.load(folder / "halfway.pt", map_location="cpu", weights_only=True)
    optimizer = torch.optim.AdamW(halfway["model"].values())
    optimizer.load_state_dict(halfway["optimizer"])
    assert [state["step"] for state in optimizer.state.values()] == [3, 3]
    torch.testing.assert_close(torch.export.load(folder / "tuned.pt2").state_dict["weight"], features.tuned_weight())


@pytest.mark.parametrize("language", ["ocaml", "go", "java", "csharp"])
def test_a_handle_that_is_closed_during_a_call_lasts_until_the_call_ends(language):
    freed_meanwhile, freed_after, result = built(language)("close")
    assert (freed_meanwhile, freed_after, result) == (0, 2, tensor(2, 4))


@pytest.mark.parametrize("language", ["go", "java", "csharp"])
def test_a_call_sees_its_own_tensor_or_a_closed_one_whenever_it_is_closed(language):
    assert built(language)("churn") == [[[True] * 4, 0]]


@pytest.mark.parametrize("language", ["java", "csharp"])
def test_a_scope_frees_all_that_it_does_not_keep(language):
    passed_out, alive_in_outer, alive_after, kept, failure = built(language)("scopes")
    assert (passed_out, alive_in_outer, alive_after, kept) == (tensor(4, 6), 3, 2, tensor(-3, -4))
    assert_fails(failure, Fails("value", "aten::neg", "argument 'self' is"))


@pytest.mark.parametrize(("language", "remedy"), [("java", "onOneThread"), ("csharp", "OnOneThread")])
def test_a_task_that_may_change_threads_cannot_set_the_state_of_one(language, remedy):
    bare, other, grad_enabled = built(language)("unpinned")
    assert_fails(bare, Fails("runtime", "ab_set_grad_enabled", remedy))
    assert_fails(other, bare if language == "java" else Fails("type", "Torch.OnOneThread", "async"))
    assert grad_enabled


@pytest.mark.parametrize("language", ["go", "java", "csharp"])
def test_too_large_a_copy_is_refused_and_bools_are_true_ones(language):
    failure, negations = built(language)("copy")
    assert_fails(failure, Fails("out_of_memory", "ab_tensor_copy_data", str(4 << 44)))
    assert negations == [True, False, True]


def test_a_csharp_scalar_keeps_its_value_in_a_cast():
    assert built("csharp")("casts") == [[0.5, 2**64 - 1, 2**63 - 1]]


def test_the_thread_count_that_go_sets_reaches_threads_that_have_run_operators():
    assert built("go")("count") == [[3] * 4]


def test_each_element_of_a_fortran_array_keeps_its_place():
    places = [100 * i + 10 * j + k for i, j, k in product((1, 2), (1, 2, 3), (1, 2, 3, 4))]
    assert built("ocaml")("fortran") == [tensor(*places, shape=[2, 3, 4])]


def test_no_thread_can_change_what_rust_shares():
    assert built("rust")("share") == [[True] * 4]


def test_a_rust_thread_may_restructure_a_tensor_that_another_is_reading():
    assert built("rust")("restructure") == [[True] * 4]


def test_rust_hooks_that_restructure_at_once_do_not_wait_for_each_other():
    assert built("rust")("hooks") == [[7]]


def test_go_takes_slices_of_a_struct_that_holds_pointers():
    assert built("go")("fields") == [tensor(1, 2), tensor(-1, -2)]


def test_a_go_hook_that_exits_its_goroutine_leaves_its_modes_to_no_other():
    assert built("go")("goexit") == [[True, tensor(6)]] * 4


def test_an_interrupt_anywhere_leaves_no_lua_recording_or_mode_on():
    built("lua")
    # LuaJIT turns Ctrl-C into an error from a hook, as this does after each number of instructions in turn.
    script = """
        local ab = require("atenbind")
        jit.off()
        local x = ab.tensor({ 1 })
        local function body() return { x } end
        local function stop()
          debug.sethook()
          error("stop", 0)
        end
        ab.record({ x }, body)
        local function interrupt()
          debug.sethook()
          error("interrupted!", 0)
        end
        for _, scope in ipairs({ function() ab.record({ x }, stop) end, function() ab.no_grad(stop) end }) do
          local count, raised = 0, nil
          repeat
            count = count + 1
            _, raised = pcall(function()
              debug.sethook(interrupt, "", count)
              scope()
            end)
            assert(ab.C.ab_grad_enabled() == 1, count)
            ab.record({ x }, body)
          until raised == "stop"
          print(count > 10)
        end
    """
    assert run("luajit", "-", input=script, env=environment()).stdout.split() == ["true", "true"]


def test_the_ocaml_toplevel_prints_a_tensor():
    built("ocaml")
    session = """
        #use_output "dune top --root . atenbind/src";;
        #install_printer Atenbind.Tensor.pp;;
        Atenbind.Tensor.of_array ~shape:[ 2 ] Bigarray.float32 [| 1.5; 2.5 |];;
    """
    done = run("ocaml", "-noprompt", input=session, cwd=FOLDER / "ocaml", env=environment())
    assert "[1.5000, 2.5000]" in done.stdout, done


@cache
def renamed_packages():
    names = '[package]\ngo-module = "example.com/team/my-ops"\nopam = "my-ops"\n'
    write(FOLDER / "renamed/atenbind.toml", names)
    options = ("--target", "go,ocaml", "--only", "neg.default", "-o", ".")
    atenbind("generate", FOLDER / "declarations.yaml", *options, cwd=FOLDER / "renamed")
    return FOLDER / "renamed"


def test_a_go_module_of_your_own_stands_beside_ours():
    built("go")
    folder, modules = FOLDER / "two-modules", {"atenbind": BINDINGS, "example.com/team/my-ops": renamed_packages()}
    lines = [f"require {name} v0.0.0\nreplace {name} => {path}/go\n" for name, path in modules.items()]
    write(folder / "go.mod", "module two\ngo 1.19\n" + "".join(lines))
    source = """
        package main
        import (ab "atenbind"; mine "example.com/team/my-ops"; "fmt")
        func main() {
            x, _ := ab.FromSlice([]int64{2}, nil, ab.DeviceCpu)
            y, _ := mine.FromSlice([]int64{3}, nil, mine.DeviceCpu)
            fmt.Println(ab.ToSlice[int64](x.Mul(x)))
            fmt.Println(mine.ToSlice[int64](y.Neg()))
        }"""
    write(folder / "main.go", source)
    assert run("go", "run", ".", cwd=folder, env=environment()).stdout == "[4] <nil>\n[-3] <nil>\n"


def test_an_opam_package_of_your_own_stands_beside_ours():
    built("ocaml")
    folder, package = FOLDER / "ocaml", renamed_packages() / "ocaml"
    if not (folder / "mine").exists():
        (folder / "mine").symlink_to(package)
    write(folder / "two/dune", "(executable (name two) (libraries atenbind my-ops))\n")
    source = """
        let () = print_int Atenbind.Tensor.(to_int (mul (of_int 2) (of_int 2)))
        let () = print_int (My_ops.Tensor.(to_array Bigarray.int64 (neg (of_int 3))).(0) |> Int64.to_int)
    """
    write(folder / "two/two.ml", source)
    assert run("dune", "exec", "--root", ".", "two/two.exe", cwd=folder, env=environment()).stdout == "4-3"


def test_the_cases_from_python():
    settings = environment() | {"PYTHONPATH": f"{ROOT / 'tests/helpers'}{os.pathsep}{ROOT / 'src'}"}
    done = run(sys.executable, PROGRAMS / "main.py", BINDINGS, odd_library(), env=settings)
    assert done.stdout == f"{len(CASES)} cases\n"


def test_the_table_covers_every_lowered_type():
    def forms(functions, key):
        return {
            (item["kind"], item["list"], item["optional"], item["holds_none"]) for f in functions for item in f[key]
        }

    called = {call.function for calls in CASES.values() for call in calls}
    covered = [function for function in manifest()["functions"] if function["name"] in called]
    built_in = [
        f for f in json.loads((ROOT / "generated/manifest/atenbind.json").read_text())["functions"] if f["operator"]
    ]
    for key in ("arguments", "results"):
        assert forms(built_in, key) <= forms(covered, key)
        assert set(Kind) <= {kind for kind, *_ in forms(covered, key)}


def test_a_million_results_leave_no_handles_and_flat_memory(program):
    def peak(count):
        live, status = program("leaks", count)
        assert live == 1
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    # Lua interprets each call. Even so many tensors would take over 50 MiB if they leaked.
    count = 200_000 if program.language == "lua" and not FULL else 1_000_000
    assert peak(count) - peak(10_000) < 32 * MEBIBYTE


def test_discarded_large_tensors_stay_bounded(program):
    [most_alive] = program("garbage")
    assert most_alive * 4 * MEBIBYTE <= 256 * MEBIBYTE


@pytest.mark.parametrize("language", ["ocaml", "go", "lua", "java", "csharp"])
def test_memory_behind_graphs_values_and_gradients_stays_bounded(language):
    behind_graphs, behind_values, behind_gradients = built(language)("hidden")
    # Each of 200 rounds drops 4 MiB, with one handle or, for a gradient, with two.
    assert max(behind_graphs, behind_values, behind_gradients / 2) * 4 * MEBIBYTE <= 256 * MEBIBYTE


@pytest.mark.parametrize("language", ["ocaml", "go"])
def test_views_of_a_large_tensor_do_not_hurry_the_collector(language):
    [collections] = built(language)("views")
    assert collections <= 2


def test_the_count_of_memory_follows_graph_nodes_and_device_blocks():
    # A node is larger than 200 bytes.
    for (grown, left), least in zip(built("go")("allocated"), (10_000 * 200, 8_000_000, 96_000_000), strict=True):
        assert least <= grown <= 4 * least
        assert abs(left) < least / 4


def test_a_small_device_survives_garbage_and_reports_a_true_shortage(program):
    failure, size = program("full")
    assert_fails(failure, Fails("out_of_memory", "aten::empty.memory_format", "Tried to allocate"))
    assert size == 8 * MEBIBYTE


@pytest.mark.parametrize("program", ["ocaml", "rust", "go", "java", "csharp"], indirect=True)
def test_errors_and_scopes_stay_with_their_task(program):
    assert program("threads") == [[True] * 8]


def test_a_graph_replays_and_a_host_read_in_a_capture_fails(program):
    doubled, failure = program("graph")
    assert doubled == tensor(8)
    assert_fails(failure, Fails("capture", "aten::item", "captur"))


def test_misuse_is_an_error_that_names_the_argument(program):
    failures = list(program("misuse"))
    if program.language in ("java", "csharp"):
        assert "'rounding_mode' holds half of a surrogate pair" in failures.pop(0).text
    nul, wrong_type, *closed = failures
    assert "'rounding_mode'" in nul.text
    assert wrong_type.kind == "type"
    expected = ["'self'", "'indices'"] if program.language not in ("rust", "lua") else []
    assert [re.search("'.*?'", failure.text)[0] for failure in closed] == expected


def test_exit_after_a_backward_with_live_device_tensors_is_clean(program):
    assert program("exit") == []


def test_another_abi_version_is_reported(program, tmp_path):
    (tmp_path / "abi.c").write_text("int ab_abi_version(void) { return 99; }\n")
    library = tmp_path / "libatenbind.so.1"
    run("cc", "-shared", "-fPIC", tmp_path / "abi.c", "-o", library)
    opens_it = program.language in ("java", "csharp")
    setting = {"LD_LIBRARY_PATH": tmp_path} if opens_it else {"LD_PRELOAD": library}
    done = run(*program.command, "exit", env=environment() | setting, status=None, cwd=tmp_path)
    # .NET ends on an uncaught exception with SIGABRT.
    assert done.returncode > 0 or (program.language, done.returncode) == ("csharp", -signal.SIGABRT)
    assert "the library has ABI version 99, but these bindings need 1" in done.stderr
