"""The npu target, and the data that it reads beside the declarations."""

import re
from functools import cache

import pytest
from support import ROOT, atenbind, run

from atenbind.codegen.npu_kernels import load_kernels
from atenbind.codegen.readers import read_declarations


@cache
def declared():
    schemas = (operator.schema for operator in read_declarations(ROOT / "declarations.yaml").operators)
    return {schema.full_name: schema for schema in schemas if schema.namespace == "npu"}


def generate(folder, *schemas):
    (folder / "ops.yaml").write_text("".join(f"- func: {schema}\n" for schema in schemas))
    atenbind("generate", folder / "ops.yaml", "-o", folder, "--target", "npu")
    return folder / "npu"


def test_every_declaration_has_a_kernel_and_a_section_of_the_page():
    assert set(load_kernels()) == set(declared())
    page = (ROOT / "generated/npu/operators.md").read_text()
    assert "without a kernel" not in page
    for name, kernel in load_kernels().items():
        section = page.split(f"\n### {kernel.name}\n")[1].split("\n##")[0]
        assert declared()[name].local_text in section
        assert all(f"**Guess:** {note}" in section for note in kernel.guesses)
        assert all(f"**Not supported:** {note}" in section for note in kernel.unsupported)


def test_every_unread_argument_is_listed_as_having_no_effect():
    sources = "".join(path.read_text() for path in (ROOT / "runtime/simulator/kernels").glob("*.cpp"))
    definitions = dict(re.findall(r"Kernels::(\w+)\(([^{]*)\{", sources))
    for name, kernel in load_kernels().items():
        assert set(kernel.ignored) <= {
            a.name for n, s in declared().items() if s.name == kernel.name for a in s.arguments
        }
        if not kernel.in_device:
            unread = re.findall(r"/\*(\w+)\*/", definitions[declared()[name].local_name.replace(".", "_")])
            assert set(unread) <= {*kernel.ignored, kernel.collective}


def test_gradients_are_where_upstream_has_them(corpus):
    sentence = re.search(
        r"defines a backward for:(.*?) and the format cast", (corpus / "npu/semantics.md").read_text(), re.S
    )
    spelled = sentence[1].replace("/unpermute", ", npu_moe_token_unpermute").replace("/", ", npu_")
    assert {kernel.name for kernel in load_kernels().values() if kernel.gradients} == set(re.findall(r"\w+", spelled))


@pytest.mark.parametrize(
    "schema", ["npu::npu_new(Tensor x) -> Tensor", "npu::npu_swiglu(Tensor x, float? y) -> Tensor"]
)
def test_a_declaration_that_fits_no_kernel_is_still_defined(schema, tmp_path):
    folder = generate(tmp_path, schema)
    table = (folder / "table.cpp").read_text()
    assert schema in table
    assert ".kernel" not in table
    assert "Declared without a kernel" in (folder / "operators.md").read_text()


def test_a_kernel_that_disagrees_with_its_declaration_does_not_compile(tmp_path):
    header = generate(tmp_path, "npu::npu_swiglu(Tensor self, int dim=-1) -> Tensor") / "kernels.h"
    # ATen takes many seconds to parse, and only the name of one class matters here.
    (tmp_path / "ATen").mkdir()
    (tmp_path / "ATen/ATen.h").write_text("#include <cstdint>\nnamespace at { struct Tensor {}; }\n")
    source = '#include "{}"\nat::Tensor ab::kernels::Kernels::npu_swiglu(const at::Tensor& self, {}) {{ return self; }}'
    compiler = ["c++", "-std=c++20", "-fsyntax-only", f"-I{tmp_path}", "-x", "c++", "-"]
    run(*compiler, input=source.format(header, "int64_t"))
    assert "npu_swiglu" in run(*compiler, input=source.format(header, "double"), status=1).stderr
