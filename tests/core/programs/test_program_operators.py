"""Every Core ATen operator inside a loaded program."""

import pytest
import torch
from operator_cases import CASES, Calls, comparable
from program_tools import assert_same, edited, export, listed_operators, ours, theirs
from torch.export import Dim

import atenbind as ab

# Export writes these two as arithmetic on sizes, and the offset only where shapes are dynamic.
ABOUT_SIZES = {"sym_numel", "sym_stride.int", "sym_storage_offset"}
# The device has a generator of its own.
RANDOM = {"rand", "randn", "randperm"}


@pytest.fixture(scope="module")
def calls():
    return Calls(CASES)


@pytest.fixture(scope="module")
def path(calls, tmp_path_factory):
    return export(tmp_path_factory.mktemp("operators") / "model.pt2", calls, calls.inputs())


def test_the_program_has_every_core_operator(path, corpus):
    core = listed_operators(corpus / "listings" / "core-aten-2.7.txt")
    assert len(core) == 190
    assert set(core) - {name.removeprefix("aten::") for name in ab.load_program(path).operators} == ABOUT_SIZES


def test_the_operators_about_sizes_run(file):
    def change(document):
        _, first, second = sorted(document["graph_module"]["graph"]["nodes"], key=lambda node: len(node["inputs"]))
        first["target"] = "torch.ops.aten.sym_stride.int"
        second["target"], second["inputs"] = "torch.ops.aten.sym_numel.default", second["inputs"][:1]

    shapes = ({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},)
    export(file, lambda x: (*x.shape, x.storage_offset()), torch.ones(5, 3)[1:], shapes=shapes)
    program, x = ab.load_program(edited(file, file, change)), torch.ones(7, 4)[2:]
    assert {name.removeprefix("aten::") for name in program.operators} == ABOUT_SIZES
    assert program(ab.from_torch(x)) == (x.stride(0), x.numel(), x.storage_offset())


@pytest.mark.usefixtures("unfrozen_only")
@pytest.mark.parametrize("is_frozen", [False, True])
@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_every_operator_gives_torchs_result(calls, path, device, is_frozen):
    program = ab.load_program(path, device).freeze() if is_frozen else ab.load_program(path, device)
    torch.manual_seed(1)
    expected = calls(calls.inputs())
    torch.manual_seed(1)
    results = theirs(program(ours(calls.inputs(), device)))
    assert results.keys() == expected.keys()
    for name in expected:
        if name in RANDOM and device == "npu":
            results[name], expected[name] = results[name] * 0, expected[name] * 0
        assert_same({name: comparable(name, results[name])}, {name: comparable(name, expected[name])})
