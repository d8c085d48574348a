"""OCaml's threads, domains and runtime lock, and its raw layer. `make test-ocaml5` runs this on OCaml 5."""

import math
import shutil
from pathlib import Path

import pytest
from language_toolchains import require
from support import atenbind, run

pytestmark = pytest.mark.toolchain

PROGRAMS = Path(__file__).parent / "programs"
OPERATORS = """
    add.Tensor arange.default cat.default item.default logit.default mm.default randn.default requires_grad_.default
    unbind.int
"""
DUNE = """
(executable (name parallel) (modules parallel) (libraries atenbind threads.posix unix))
(executable (name raw) (modules raw) (libraries atenbind atenbind.raw))
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require("ocaml")
    folder = tmp_path_factory.mktemp("ocaml")
    atenbind("generate", "--target=ocaml", *(f"--only={name}" for name in OPERATORS.split()), "-o", folder / "bindings")
    for name in ("parallel.ml", "raw.ml"):
        shutil.copy(PROGRAMS / name, folder)
    (folder / "dune").write_text(DUNE)
    (folder / "dune-project").write_text("(lang dune 2.9)\n")
    environment = {"PKG_CONFIG_PATH": atenbind("config", "--pkg-config-dir").stdout.strip()}

    def output(name, *arguments):
        done = run("dune", "exec", "--root", ".", f"./{name}.exe", *arguments, cwd=folder, env=environment, timeout=600)
        return done.stdout.split()

    return output


def test_a_tensor_that_several_domains_have_read_can_be_freed(program):
    assert program("parallel", "share") == ["1"]


def test_a_call_sees_its_tensor_or_a_freed_one_whichever_domain_frees_it(program):
    wrong, left = program("parallel", "free")
    assert (wrong, left) == ("0", "0")


def test_hooks_on_several_domains_give_their_own_results_and_exceptions(program):
    assert program("parallel", "hooks") == ["300"]


def test_an_interrupt_just_before_a_hook_is_not_lost(program):
    assert program("parallel", "interrupts") == ["0"]


def test_threads_and_domains_go_on_during_a_long_operator_even_on_small_arguments(program):
    assert program("parallel", "long") == ["true"] * 6


def test_short_calls_keep_the_runtime_lock(program):
    [interrupted] = program("parallel", "short")
    # The scheduler's own tick still switches threads now and then.
    assert int(interrupted) < 100


def test_long_lists_pass_both_ways(program):
    assert program("parallel", "lists") == ["300000", "1"]


def test_the_raw_layer_shares_handles_with_the_safe_one(program, tmp_path):
    if "ctypes.stubs" not in run("dune", "installed-libraries", "--root=.", cwd=tmp_path).stdout:
        pytest.skip("this OCaml has no Ctypes")
    assert program("raw") == ["2", "4", f"{math.log(0.75 / 0.25):.4f}", "aten::add.Tensor", "1"]
