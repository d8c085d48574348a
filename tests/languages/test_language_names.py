import itertools
import re

import pytest
from support import ROOT, python

from atenbind.codegen.abi.api import runtime_api
from atenbind.codegen.abi.functions import operator_functions
from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.schema.model import Operator
from atenbind.codegen.schema.parser import parse_schema
from atenbind.codegen.targets import ocaml, render_target
from atenbind.codegen.targets.go import names as go
from atenbind.codegen.targets.methods import tensor_methods
from atenbind.codegen.targets.rust import wrappers as rust


def test_no_two_symbols_share_a_go_name():
    names = ["".join(letters) for size in range(1, 7) for letters in itertools.product("xns_1", repeat=size)]
    names = [name for name in names if name[0] != "1"]
    assert len(set(map(go.exported, names))) == len(names)


@pytest.mark.parametrize("target", ["ocaml", "rust", "go", "java", "csharp", "manifest"])
def test_new_operators_change_no_line_of_an_older_one(target):
    def lines(*schemas):
        files = render_target(target, lower_all(Operator(parse_schema(schema)) for schema in schemas))
        return {
            (path, line.rstrip(",")) for path, text in files.items() for line in text.splitlines() if "scale" in line
        }

    old = "scale.Tensor(Tensor self, Tensor by) -> Tensor"
    new = ("scale(Tensor self) -> Tensor", "scale_.Tensor(Tensor(a!) self) -> ()", "_scale.Tensor(int n) -> int")
    assert lines(old)
    assert lines(old) <= lines(*new, old)


def method_names(*schemas):
    operators = [Operator(parse_schema(schema), is_method=True) for schema in schemas]
    methods = tensor_methods(operator_functions(lower_all(operators)), taken={"shape"})
    return {method.name: method.function.label for method in methods}


def test_a_new_overload_takes_no_name_from_a_method():
    old = ("softmax.int(Tensor self, int dim) -> Tensor", "a_b(Tensor self) -> Tensor")
    new = ("softmax(Tensor self) -> Tensor", "shape(Tensor self) -> Tensor", "a::b(Tensor self) -> Tensor")
    before = {"softmax": "aten::softmax.int", "softmax_int": "aten::softmax.int", "a_b": "aten::a_b"}
    assert method_names(*old) == before
    assert method_names(*new, *old) == before | {"softmax_op": "aten::softmax", "shape_op": "aten::shape"}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("rust/src/methods.rs", "clone is_contiguous numel where"),
        ("ocaml/src/methods.ml", "is_contiguous numel set"),
        ("go/methods.go", "IsContiguous Numel"),
    ],
)
def test_only_these_methods_give_way(file, expected):
    """A new function of the runtime's tensor must not take a name that a released method has."""
    renamed = re.findall(r"(?:fn|let|\)) (\w+)(?:_op|Op)[( ]", (ROOT / "generated" / file).read_text())
    assert sorted(renamed) == expected.split()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("java/src/atenbind/Tensor.java", "isContiguous numel"),
        ("csharp/Tensor.Methods.cs", "IsContiguous Numel"),
    ],
)
def test_only_these_methods_give_way_in_java_and_csharp(file, expected):
    renamed = re.findall(r"public [^(]* (\w+)Op\(", (ROOT / "generated" / file).read_text())
    assert sorted(set(renamed)) == expected.split()


def source(pattern):
    return "".join(path.read_text() for path in ROOT.glob(pattern))


def test_the_rust_target_knows_the_hand_written_methods():
    blocks = re.findall(r"(?ms)^impl Tensor \{$.*?^\}$", source("runtime/languages/rust/src/*.rs"))
    assert set(re.findall(r"\bfn (\w+)", "".join(blocks))) == set(rust.HAND_WRITTEN_METHODS.split())


def test_the_ocaml_target_knows_the_hand_written_methods():
    folder = "runtime/languages/ocaml/src"
    names = re.findall(r"(?m)^(?:let|  val) (\w+)", source(f"{folder}/data.ml") + source(f"{folder}/handle.mli"))
    modules = re.findall(r"(?ms)^module (?:Of_tensor|Tensor) = struct$.*?^end$", source(f"{folder}/*.ml"))
    names += re.findall(r"(?m)^  let (\w+)", "".join(modules))
    assert set(names) == set(ocaml.HAND_WRITTEN_METHODS.split())


def test_the_go_target_knows_what_its_package_declares():
    text = "".join(render_target("go", lower_all([])).values())
    declared = set(re.findall(r"(?m)^(?:func|type|const|var) ([A-Z]\w*)", text))
    # A function's `_weighed` form has a small letter after an underscore, as no operator's name does.
    assert {name.removesuffix("_weighed") for name in declared} <= go.runtime_names()
    assert go.runtime_names() - declared == set(map(go.exported, runtime_api().callbacks))
    assert set(re.findall(r"(?m)^func \(\w+ \*Tensor\) ([A-Z]\w*)", text)) == go.runtime_methods()


NEW_ENTRIES = """
atenbind_lamp.h:
  doc: Lamps.
  handles:
    lamp: A source of light.
  enums:
    hue: {doc: The colour of a light., members: {warm: 0, cold: 1}}
  functions:
    Lamps:
      - {func: "lamp_dim(lamp self, hue hue=cold, bool fade=False, tensor? curve=None) -> bool", doc: Lowers the light.}
      - {func: lamp_free(lamp self), infallible: true, consumes: self, doc: Gives up a handle.}
"""


@pytest.mark.parametrize(
    ("target", "signature"),
    [
        ("rust", "pub fn dim(&self, hue: Option<Hue>, fade: Option<bool>, curve: Option<&Tensor>) -> Result<bool>"),
        ("go", "func (self *Lamp) Dim(hue *Hue, fade *bool, curve *Tensor) (_ bool, err error)"),
        ("java", "public boolean dim(Hue hue, boolean fade, Tensor curve)"),
        ("csharp", "public bool Dim(Hue hue = Own::Hue.Cold, bool fade = false, Tensor? curve = null)"),
        (
            "ocaml",
            "let dim ?(hue : Hue.t = Hue.Cold) ?(fade : bool = false) ?(curve : Tensor.t option)",
        ),
    ],
)
def test_an_entry_of_the_runtime_appears_typed_and_documented(target, signature, tmp_path):
    (tmp_path / "api.yaml").write_text((ROOT / "runtime/api.yaml").read_text() + NEW_ENTRIES)
    script = f"""
        from pathlib import Path
        from atenbind.codegen.abi import api, lowering
        from atenbind.codegen.targets import render_target

        api.RUNTIME = Path.cwd()
        print(*render_target({target!r}, lowering.lower_all([])).values())
    """
    text = python(script, cwd=tmp_path).stdout
    for expected in (signature, "Lowers the light.", "A source of light.", "The colour of a light."):
        assert expected in text
