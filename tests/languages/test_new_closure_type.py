"""A new type of closure takes its entry in api.yaml and one C++ definition, and every language then has it typed."""

import json
import sys
from pathlib import Path

import pytest
from language_toolchains import require
from support import ROOT, atenbind, fork_with, run

from atenbind.runtime.builder.libtorch import find_libtorch

pytestmark = pytest.mark.slow

ENTRIES = """
atenbind_search.h:
  doc: Searches.
  closures:
    - func: judge(tensor? candidate, int step, string[] names) -> (float score, tensor? better, string verdict)
      doc: Scores a candidate.
    - func: >
        census(scalar a, dtype b, device c, bool d, int[] e, float[] f) -> (scalar g, dtype h, device i, bool j,
        int[] k, float[] l, bool[] m, string[] n, tensor[] o, tensor p)
      doc: Takes and gives the other types.
  functions:
    Searches:
      - func: search_best(tensor start, judge judge) -> float
        doc: The best score.
      - func: search_count(census census) -> string
        doc: What the census gives.
"""
DEFINITION = """
// The usual library's own is hidden.
static Process own_process{{}, nullptr, new HandleWatchers, new ThreadSettings, false};
Process* ab::process = &own_process;

ab_error* ab_search_best(double* result, ab_tensor start, ab_closure judge) {
  return guarded(__func__, [&] {
    const closures::Judge function(judge, "judge");
    const auto [first, none, word] = function(at::Tensor(), 1, {"a"});
    const auto [score, better, verdict] = function(in::tensor(start, "start"), 20, {word, "b"});
    if (none.defined() || verdict != "ab") fail(AB_ERROR_VALUE, "the verdict is ", verdict);
    out::put(result, first + score + better.item<double>());
  });
}

ab_error* ab_search_count(char** result, ab_closure census) {
  return guarded(__func__, [&] {
    const auto [g, h, i, j, k, l, m, n, o, p] =
        closures::Census(census, "census")(2.5, at::kHalf, at::Device(at::kMeta), true, {3, 4}, {0.5});
    const auto text = c10::str(g.toDouble(), " ", h, " ", i, " ", j, " ", c10::Join(" ", k), " ", l.at(0), " ",
                               m.size(), m[0], m[1], " ", c10::Join(" ", n), " ", o.size(), " ", p.item<double>());
    give(text, out::String(result));
  });
}
"""
# Each judge gives back its step, its candidate and the names joined. Each census gives back its arguments, and more.
EXPECTED = f"{1 + 20 + 300}\n2.5 Half meta 1 3 4 0.5 201 x y 2 300\n"


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = fork_with(ENTRIES, tmp_path_factory.mktemp("closure"))
    options = ("--target=runtime,python,ocaml,rust,go,manifest", "--templates", ROOT / "examples/lua/luajit")
    run(sys.executable, "-m", "atenbind", "generate", "--only=neg.default", "-o", "generated", *options, cwd=folder)
    return folder / "generated"


@pytest.fixture(scope="module")
def environment(generated):
    """For a library with just the new functions, behind the usual one. Building that anew would take minutes."""
    folder, libtorch = generated.parent, find_libtorch()
    parts = ("handles", "stubs", "callbacks")
    sources = [source for part in parts for source in sorted((ROOT / "runtime/core" / part).glob("*.cpp"))]
    (folder / "search.cpp").write_text("".join(f'#include "{source}"\n' for source in sources) + DEFINITION)
    (folder / "exports").write_text("{ global: ab_search_*; ab_judge_*; ab_census_*; local: *; };")
    ours = (f"-I{path}" for path in (folder, generated / "runtime/include", ROOT / "runtime"))
    flags = ("-std=c++20", "-shared", "-fPIC", "-ffunction-sections", "-isystem", libtorch.include)
    linking = ("-Wl,--gc-sections,--version-script=exports", f"-L{libtorch.root}/lib", "-ltorch_cpu", "-lc10")
    run("c++", *flags, *ours, "search.cpp", "-o", folder / "libsearch.so", *linking, cwd=folder, timeout=900)

    usual = Path(atenbind("config", "--pkg-config-dir").stdout.strip())
    settings = (usual / "atenbind.pc").read_text().replace("${pcfiledir}", str(usual))
    settings = settings.replace("Cflags:", f"Cflags: -I{generated}/runtime/include")
    link = f"-L{folder} -Wl,-rpath,{folder} -lsearch"
    (folder / "atenbind.pc").write_text(settings.replace("-latenbind", f"-latenbind {link}"))
    return {"PKG_CONFIG_PATH": folder, "RUSTFLAGS": f"-Clink-arg={folder}/libsearch.so"}


def test_python_takes_a_function(generated):
    text = (generated / "python/raw.py").read_text()
    compile(text, "raw.py", "exec")
    judge = "Callable[[Tensor | None, int, list[str]], tuple[float, Tensor | None, str]]"
    assert f"def search_best(start: Tensor, judge: {judge}) -> float" in text
    assert "_ab_search_best(start, new_judge(judge))" in text
    assert "judge_return(call, *function(*judge_arguments(call)))" in text


def test_the_manifest_describes_it_and_lua_reads_that(generated):
    manifest = json.loads((generated / "manifest/atenbind.json").read_text())
    [judge] = [closure for closure in manifest["closures"] if closure["name"] == "judge"]
    assert [item["kind"] for item in judge["arguments"]] == ["tensor", "int", "string"]
    assert [item["name"] for item in judge["results"]] == ["score", "better", "verdict"]
    described = (generated / "luajit/atenbind_api.lua").read_text()
    assert 'api.closures["judge"] = { reader = "judge_arguments", writer = "judge_return", }' in described
    assert 'closure = "judge"' in described


RUST = """
use atenbind::*;

fn main() -> Result<()> {
    let best = search_best(&Tensor::try_from(300.0)?, |candidate, step, names| {
        Ok((step as f64, candidate.map(Tensor::retain).transpose()?, names.concat()))
    })?;
    let count = search_count(|a, b, c, d, e, f| {
        let (new, names) = (|| Tensor::try_from(300.0), vec!["x".into(), "y".into()]);
        Ok((a, b, c, d, e, f, vec![false, true], names, vec![new()?, new()?], new()?))
    })?;
    println!("{best}\\n{count}");
    Ok(())
}
"""
GO = """
package main

import (. "atenbind"; "fmt"; "strings")

func main() {
    x, _ := FromSlice([]float64{300}, nil, DeviceCpu)
    best, err := SearchBest(x, func(candidate *Tensor, step int64, names []string) (float64, *Tensor, string, error) {
        return float64(step), candidate, strings.Join(names, ""), nil
    })
    count, other := SearchCount(func(a Scalar, b Dtype, c Device, d bool, e []int64, f []float64) (
        Scalar, Dtype, Device, bool, []int64, []float64, []bool, []string, []*Tensor, *Tensor, error) {
        return a, b, c, d, e, f, []bool{false, true}, []string{"x", "y"}, []*Tensor{x, x}, x, nil
    })
    if err != nil || other != nil {
        panic(fmt.Sprint(err, other))
    }
    fmt.Printf("%v\\n%s\\n", best, count)
}
"""
OCAML = """
open Atenbind

let x = Tensor.of_float 300.
let best = search_best x (fun candidate step names -> (float_of_int step, candidate, String.concat "" names))
let count = search_count (fun a b c d e f -> (a, b, c, d, e, f, [ false; true ], [ "x"; "y" ], [ x; x ], x))
let () = Printf.printf "%g\\n%s\\n" best count
"""
# The files to add to each package, and the command that runs them.
PROGRAMS = {
    "rust": ({"examples/search.rs": RUST}, "cargo run --quiet --example search"),
    "go": ({"search/main.go": GO}, "go run ./search"),
    "ocaml": (
        {"search/search.ml": OCAML, "search/dune": "(executable (name search) (libraries atenbind))"},
        "dune exec --root . search/search.exe",
    ),
}


@pytest.mark.toolchain
@pytest.mark.parametrize("language", PROGRAMS)
def test_cpp_calls_a_function_of_each_language_with_every_type(language, generated, environment):
    require(language)
    files, command = PROGRAMS[language]
    for name, text in files.items():
        (generated / language / name).parent.mkdir(exist_ok=True)
        (generated / language / name).write_text(text)
    assert run(*command.split(), cwd=generated / language, env=environment, timeout=900).stdout == EXPECTED
