"""What the documentation says of each operator."""

import pytest
import torch
from aten_facts import table

from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.reference import ATEN_FACTS, notes
from atenbind.codegen.schema.model import Operator
from atenbind.codegen.schema.parser import parse_schema


def notes_of(schema):
    return str(notes(lower_all([Operator(parse_schema(schema))]).stubs[0]))


def test_notes_give_defaults_kernels_and_the_page():
    assert notes_of("aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor") == (
        "Defaults: alpha=1. Has kernels for cpu, cuda, mps, the simulated npu. "
        "See https://docs.pytorch.org/docs/stable/generated/torch.add.html"
    )
    assert notes_of("npu::fast_gelu(Tensor self) -> Tensor") == "Runs on npu, simulated or real."
    assert notes_of("mine::scale(Tensor self) -> Tensor") == ""


@pytest.mark.slow
def test_the_table_is_current_and_agrees_with_the_dispatcher():
    text = ATEN_FACTS.read_text()
    if f" {torch.__version__.partition('+')[0]}:" not in text:
        pytest.skip("the table describes another release of PyTorch")
    assert text == table(), "run tests/codegen/reference/aten_facts.py"
    computes = torch._C._dispatch_has_computed_kernel_for_dispatch_key
    for name, devices, *_ in (line.split("\t") for line in text.splitlines()[1:]):
        assert "cpu" not in devices or computes(f"aten::{name}", "CPU"), name
