"""The npu target, and the data that it reads beside the declarations."""

import re
import shutil
from functools import cache

import pytest
from support import ROOT, atenbind, run

from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.npu_kernels import FOLDER, NAMESPACES, load_absences, load_kernels
from atenbind.codegen.readers import read_declarations, read_source
from atenbind.codegen.targets import npu
from atenbind.runtime.support.problems import InputError


@cache
def operators():
    declared = read_declarations(ROOT / "declarations.yaml").operators
    return {op.schema.full_name: op for op in declared if op.schema.namespace in NAMESPACES}


def generate(folder, *schemas):
    (folder / "ops.yaml").write_text("".join(f"- func: {schema}\n" for schema in schemas))
    atenbind("generate", folder / "ops.yaml", "-o", folder, "--target", "npu")
    return folder / "npu"


def test_every_upstream_operator_is_declared_and_can_be_spelled(corpus):
    for file in ("op_plugin_functions.yaml", "npu_native_functions.yaml"):
        for name, operator in read_source(corpus / "npu" / file).current.items():
            if name.startswith("npu::") and "Dimname" not in str(operator.schema):
                # A later release may have changed the operator. `int` to `SymInt` makes no new form.
                forms = (operator.schema, operators()[name].schema, *operators()[name].earlier)
                theirs, *ours = (str(form).replace("SymInt", "int") for form in forms)
                assert theirs in ours
    for stub in lower_all(operators().values()).stubs:
        assert npu.results(stub) and all(map(npu.field_type, stub.inputs))


def test_the_page_tells_computed_from_declared():
    computed, absent = (ROOT / "generated/npu/operators.md").read_text().split("## Declared without a kernel")
    for name, kernel in load_kernels().items():
        section = computed.split(f"\n### {kernel.name}\n")[1].split("\n##")[0]
        assert operators()[name].schema.local_text in section
        assert all(f"**Guess:** {note}" in section for note in kernel.guesses)
        assert all(f"**Not supported:** {note}" in section for note in kernel.unsupported)
    for name, operator in operators().items():
        assert (f"`{operator.schema.local_name}`" in absent) == (name not in load_kernels())


def test_every_unread_argument_is_listed_as_having_no_effect():
    sources = "".join(path.read_text() for path in FOLDER.rglob("*.[ch]*"))
    bodies = {}
    for name, body in re.findall(r"(\w+)\(\s*(?:\w+ call, )?const (?:\w+_args|auto)&(.*?\}\n)\n(?! )", sources, re.S):
        bodies[name] = bodies.get(name, "") + body

    def read_by(name):
        """The arguments that a function reads, itself or through the helpers that it hands them all to."""
        helpers = set(re.findall(r"(\w+)\(", bodies[name])) & takes_all - {name}
        return set(re.findall(r"\bargs\.(\w+)", bodies[name])).union(*map(read_by, helpers))

    takes_all = set(re.findall(r"(\w+)\((?:\w+ call, )?const auto& args", sources))
    unread = {}
    for stub in lower_all(operators()[name] for name in load_kernels()).stubs:
        if (name := npu.function(stub)) in bodies:
            # A factory's device is where the simulator runs the kernel.
            unread[name] = set(map(npu.field_name, stub.inputs)) - read_by(name) - {"device"}
            assert unread[name] <= set(load_kernels()[stub.schema.full_name].ignored), name
    assert len(unread) > 150 and "padding_mask" in unread["npu_fusion_attention"]


def test_gradients_are_where_upstream_has_them(corpus):
    sentence = re.search(
        r"defines a backward for:(.*?) and the format cast", (corpus / "npu/semantics.md").read_text(), re.S
    )
    spelled = sentence[1].replace("/unpermute", ", npu_moe_token_unpermute").replace("/", ", npu_")
    covered = set(re.findall(r"(\w+)[.(]", (corpus / "npu/schemas.txt").read_text()))
    ours = {kernel.name for kernel in load_kernels().values() if kernel.gradients}
    assert ours & covered == set(re.findall(r"\w+", spelled))


@pytest.mark.parametrize(
    ("file", "right", "wrong", "message"),
    [
        ("activations", "  npu_swiglu:", "  npu_swigul:", "not declared.*did you mean 'npu::npu_swiglu'"),
        ("norms", "gradients: [self, gamma]", "gradients: [self, gama]", "no argument 'gama'.*did you mean 'gamma'"),
        ("norms", "gradients: [self, gamma]", "gradient: [self, gamma]", "unknown key.*did you mean 'gradients'"),
        ("norms", "gradients: [self, gamma]", "gradients: self", "must be a list"),
        ("activations", "same_as: fast_gelu", "same_as: fast_gel", "not an operator with a kernel"),
        ("serving", "adapter: fills", "adapter: fill", "unknown adapter"),
        ("absent", "npu_dynamic_mx_quant,", "npu_dynamic_mx_qant,", "not a declared operator"),
    ],
)
def test_a_wrong_description_is_an_error_with_its_line(file, right, wrong, message, tmp_path, monkeypatch):
    path = shutil.copytree(FOLDER, tmp_path / "copy") / ("absent.yaml" if file == "absent" else f"{file}/family.yaml")
    text = path.read_text()
    path.write_text(text.replace(right, wrong, 1))
    monkeypatch.setattr(npu, "load_kernels", lambda: load_kernels(tmp_path / "copy"))
    monkeypatch.setattr(npu, "load_absences", lambda: load_absences(tmp_path / "copy"))
    line = text[: text.index(right)].count("\n") + 1
    with pytest.raises(InputError, match=f"(?s){re.escape(str(path))}:{line}: .*{message}"):
        npu.render(lower_all(operators().values()))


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
    header = generate(tmp_path, "npu::npu_swiglu(Tensor self, int dim=-1) -> Tensor") / "activations.h"
    # ATen takes many seconds to parse, and only the name of one class matters here.
    (tmp_path / "ATen").mkdir()
    (tmp_path / "ATen/ATen.h").write_text("#include <cstdint>\nnamespace at { struct Tensor {}; }\n")
    source = """#include "{}"
        at::Tensor ab::kernels::activations::npu_swiglu(const npu_swiglu_args& args) {{ return args.{}; }}"""
    compiler = ["c++", "-std=c++20", "-fsyntax-only", f"-I{tmp_path}", "-x", "c++", "-"]
    run(*compiler, input=source.format(header, "self"))
    assert "npu_swiglu" in run(*compiler, input=source.format(header, "input"), status=1).stderr
