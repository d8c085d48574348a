"""The manual's commands that need more than a checkout, and the code that stands in its sentences and tables."""

import re
import shutil

import pytest
from language_toolchains import require
from shipping import EXAMPLES, ONLY_THE_COMMAND, STRICT_C, assert_it_learns, need
from support import FULL, ROOT, atenbind, manual_commands, run, run_script

pytestmark = pytest.mark.toolchain
takes_minutes = pytest.mark.skipif(not FULL, reason="it downloads, or takes minutes: set ATENBIND_FULL_TESTS=1")


def quoted(page, pattern):
    """The code between backticks that matches."""
    return [
        code for code in re.findall(r"`([^`\n]+)`", (ROOT / f"docs/{page}.md").read_text()) if re.match(pattern, code)
    ]


def test_a_search_for_crashes():
    assert re.search(r"\b0 findings", run_script(manual_commands("abi"), ROOT).stdout)


@takes_minutes
def test_some_benchmarks():
    assert "view" in run_script(manual_commands("performance"), ROOT).stdout


def test_two_ranks_under_torchrun(tmp_path):
    (tmp_path / "train.py").write_text(
        "import torch, torch_npu, torch.distributed as dist\n"
        "dist.init_process_group('hccl')\n"
        "torch.npu.set_device(dist.get_rank())\n"
        "dist.all_reduce(x := torch.tensor(dist.get_rank() + 1.0, device='npu'))\n"
        "open(f'rank{dist.get_rank()}', 'w').write(str(x.item()))\n"
    )
    run_script(manual_commands("torch_npu"), tmp_path)
    assert [path.read_text() for path in tmp_path.glob("rank?")] == ["3.0", "3.0"]


@takes_minutes
def test_a_bundle_of_conda_forges_libtorch(tmp_path):
    need("micromamba")
    run_script(manual_commands("shipping"), tmp_path, env={"ATENBIND_CXXFLAGS": "-O0"})
    flags = ("-Iinclude", "-Llib", "-latenbind", "-lm", "-Wl,-rpath-link,lib", "-Wl,-rpath,$ORIGIN/lib")
    run(*STRICT_C, EXAMPLES / "c/train.c", "-o", "train", *flags, cwd=tmp_path / "app")
    shutil.rmtree(tmp_path / "libtorch")
    assert_it_learns(run(tmp_path / "app/train").stdout)


def test_adopting_a_header_in_place_and_a_listing(corpus, tmp_path):
    header, listing = quoted("adopt", "atenbind adopt .")
    (tmp_path / "torch-sys/libtch").mkdir(parents=True)
    (tmp_path / "torch-sys/libtch/torch_api_generated.h").write_text("void atg_abs(tensor *, tensor self);\n")
    shutil.copy(corpus / "listings/ocaml-torch-0.17.txt", tmp_path / "listing.txt")
    shutil.copy(next(corpus.glob("pytorch/native_functions-*1.13*.yaml")), tmp_path / "native_functions.yaml")
    run_script(f"{header}\n{listing}", tmp_path)
    assert "aten::abs" in (tmp_path / "torch-sys/libtch/torch_api_generated.cpp").read_text()
    assert "atg_" in (tmp_path / "stubs/torch_bindings_generated.ml").read_text()


# Each program prints an expression of x, w, b and skip, which are all ones.
PROGRAMS = {
    "Rust": (
        "src/main.rs",
        "cargo run",
        """use atenbind::*;
        fn main() -> Result<()> {
            let ones = |size: &[i64]| Tensor::ones_with(size, TensorOptions::default());
            let (x, w, b, skip) = (ones(&[2, 3])?, ones(&[3, 3])?, ones(&[3])?, ones(&[2, 3])?);
            println!("{}", CODE);
            Ok(())
        }""",
    ),
    "OCaml": (
        "hello.ml",
        "dune exec ./hello.exe",
        """open Atenbind.Prelude
        let ones size = Tensor.ones ~size ()
        let x, w, b, skip = ones [ 2; 3 ], ones [ 3; 3 ], ones [ 3 ], ones [ 2; 3 ]
        let () = Format.printf "%a@." Tensor.pp CODE""",
    ),
    "Go": (
        "main.go",
        "go run .",
        """package main
        import (ab "atenbind"; "fmt")
        func ones(size ...int64) *ab.Tensor { x, _ := ab.AtenOnesWith(size, ab.TensorOptions{}); return x }
        func main() {
            x, w, b, skip := ones(2, 3), ones(3, 3), ones(3), ones(2, 3)
            fmt.Println(CODE)
        }""",
    ),
    "Java": (
        "Hello.java",
        "make run",
        """import atenbind.*;
        public class Hello {
          public static void main(String[] arguments) {
            Tensor x = Tensor.ones(2, 3), w = Tensor.ones(3, 3), b = Tensor.ones(3), skip = Tensor.ones(2, 3);
            System.out.println(CODE);
          }
        }""",
    ),
    "C#": (
        "Hello.cs",
        "dotnet run",
        """using Atenbind;
        Tensor x = Tensor.Ones([2, 3]), w = Tensor.Ones([3, 3]), b = Tensor.Ones([3]), skip = Tensor.Ones([2, 3]);
        Console.WriteLine(CODE);""",
    ),
}


@takes_minutes
@pytest.mark.parametrize("title", PROGRAMS)
def test_one_expression_in_every_language(title, tmp_path):
    require(language := title.lower().replace("#", "sharp"))
    (code,) = re.findall(rf"^\| {title} \| `(.*)` \|$", (ROOT / "docs/languages.md").read_text(), re.M)
    file, command, program = PROGRAMS[title]
    atenbind("new", language, tmp_path)
    (tmp_path / file).write_text(program.replace("CODE", code))
    assert "[5., 5.]" in run("bash", "-ec", command, cwd=tmp_path, env=ONLY_THE_COMMAND).stdout


@takes_minutes
def test_kotlins_operators_scopes_and_tuples(tmp_path):
    require("java")
    need("micromamba")
    expression, destructured = quoted("java", r"\(x \* 2|val \(")
    atenbind("new", "java", tmp_path)
    (tmp_path / "main.kt").write_text(
        "import atenbind.*\nfun main() = Scope().use {\nval x = Tensor.ones(2, 3)\nval y = Tensor.ones(2, 3)\n"
        f"println({expression})\n{destructured}\nprintln(values - indices)\n}}"
    )
    script = """jar=atenbind/share/atenbind/java/atenbind.jar
        micromamba create --yes --quiet --no-deps --prefix ./kotlin --channel conda-forge kotlin
        make $jar
        kotlin/libexec/kotlin/bin/kotlinc -cp $jar -include-runtime -d main.jar main.kt
        java --enable-native-access=ALL-UNNAMED -cp main.jar:$jar MainKt"""
    output = run("bash", "-ec", script, cwd=tmp_path, env=ONLY_THE_COMMAND).stdout
    assert "[3., 3.]" in output and "[1., 1., 1.]" in output
