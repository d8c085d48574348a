"""The extractor, on a made-up checkout in the manner of Ascend's, and the tables that it wrote from the real ones."""

import subprocess
from functools import partial

import pytest
import yaml
from support import manual_commands, run_script

from atenbind.codegen.npu_limits import CHIPS, load_facts, overloads_by_kernel, read_facts, revisions
from atenbind.codegen.readers import read_declarations
from atenbind.runtime.support.paths import DECLARATIONS
from atenbind.runtime.support.problems import InputError

KERNEL = """
static const size_t MOST = 5;  // } A brace in a comment.
static const std::initializer_list<op::DataType> ASCEND910B_LIST = {op::DataType::DT_FLOAT, op::DataType::DT_BF16};
static const std::initializer_list<op::DataType> REGBASE_LIST = {op::DataType::DT_FLOAT, op::DataType::DT_DOUBLE};
static const std::initializer_list<op::DataType> PLAIN_LIST = {op::DataType::DT_FLOAT};
static bool Fine(const aclTensor* given) {
  auto chosenList = IsNew() ? REGBASE_LIST : IsOld() ? PLAIN_LIST : ASCEND910B_LIST;
  OP_CHECK_DTYPE_NOT_SUPPORT(given, chosenList, return false);
  OP_CHECK_MAX_DIM(given, MOST, return false);
}
aclnnStatus aclnnBendGetWorkspaceSize(const aclTensor* x, aclTensor* y, uint64_t* size, aclOpExecutor** executor) {
  return Fine(x);
}
"""
PAGE = "<tr><td>x</td><td></td><td></td><td>FLOAT、INT8</td><td>ND</td><td>0-4</td><td></td></tr>"
OPERATORS = """
static void launch(const at::Tensor& from, at::Tensor& to) { EXEC_NPU_CMD(aclnnBend, from, to); }
at::Tensor twist(const at::Tensor& self) { auto flat = self.contiguous(); launch(flat, result); }
at::Tensor twist(const at::Tensor& self, const at::Scalar& by) { auto wide = self.to(at::kFloat); launch(self, wide); }
at::Tensor shake(const at::Tensor& self) { gen->philox_engine_inputs(4); EXEC_NPU_CMD(aclnnSecret, self); }
at::Tensor late(const at::Tensor& self) {
  TORCH_CHECK(c10_npu::GetSocVersion() >= c10_npu::SocVersion::Ascend950, "no");
  return at::twist(self);
}
"""
FUNCTIONS = [
    {"func": "bend(Tensor self) -> Tensor", "op_api": "all_version", "gen_opapi": {"exec": "aclnnBend"}},
    {"func": "gone(Tensor self) -> Tensor", "op_api": ["v2.1", "v2.5"]},
    {"func": "twist.Scalar(Tensor self, Scalar by) -> Tensor", "op_api": ["v2.1", "newest"]},
    *({"func": f"{name}(Tensor self) -> Tensor", "op_api": "all_version"} for name in ("twist", "shake", "late")),
]
FILES = {
    "ops-math/bend/op_api/aclnn_bend.cpp": KERNEL,
    "ops-math/bend/docs/aclnnBend.md": PAGE,
    "ops-math/bend/tests/aclnn_secret.cpp": KERNEL.replace("Bend", "Secret"),
    "op-plugin/op_plugin/ops/opapi/All.cpp": OPERATORS,
    "op-plugin/op_plugin/config/op_plugin_functions.yaml": yaml.dump({"official": FUNCTIONS, "custom": []}),
    "op-plugin/op_plugin/config/derivatives.yaml": "backward: [{name: 'twist(Tensor self)', version: all_version}]",
    "pytorch/torch_npu/csrc/aten/npu_native_functions.yaml": "supported: [view]",
}


def test_the_extractor_follows_arguments_to_the_checks_of_their_kernel(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    extract = partial(run_script, manual_commands("limits"), tmp_path)
    for name in ("ops-nn", "ops-cv"):
        (tmp_path / name).mkdir()
    assert "is not a git checkout" in extract(status=1).stderr and not (tmp_path / "extracted.tsv").exists()
    for name in ("ops-math", "ops-nn", "ops-cv", "op-plugin", "pytorch"):
        git = ["git", "-C", tmp_path / name, "-c", "user.name=a", "-c", "user.email=a@b"]
        subprocess.run([*git, "init", "-q"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "none"], check=True)
    extract()
    facts = {
        (fact.operator.removeprefix("aten::"), fact.kind, chip): fact.value
        for fact in read_facts(tmp_path / "extracted.tsv")
        for chip in fact.chips
    }
    taken = ["int8 bfloat16 float32"] * 2 + ["int8 float32", "int8 bfloat16 float32 float64"]
    for name in ("bend", "twist"):
        assert [facts[name, "dtypes", chip] for chip in CHIPS] == taken and facts[name, "rank", "950"] == "5"
    on_910b = {(name, kind): value for (name, kind, chip), value in facts.items() if chip == "910B"}
    assert ("twist.Scalar", "dtypes") not in on_910b and ("late", "absent", "950") not in facts
    assert {("twist", "derivative"), ("shake", "uncapturable"), ("late", "absent")} <= on_910b.keys()
    assert {name: value for (name, kind), value in on_910b.items() if kind == "kernel"} == {
        **dict.fromkeys(["bend", "twist", "twist.Scalar"], "read"),
        **{"late": "composed", "shake": "unread", "view": "unread"},
    }


def test_a_bad_row_is_an_error_with_its_line(tmp_path):
    (tmp_path / "rows.tsv").write_text("# A note.\naten::neg\tdtypes\tself\tall\tfloat23\tsomewhere\n")
    with pytest.raises(InputError, match=r"rows.tsv:2: 'float23' is not one of"):
        list(read_facts(tmp_path / "rows.tsv"))


def test_the_tables_cover_nine_tenths_and_every_fact_has_a_revision():
    by_kernel = overloads_by_kernel()
    assert len(by_kernel["unread"]) * 10 <= sum(map(len, by_kernel.values())) and len(by_kernel["read"]) > 700
    assert {fact.source.partition("/")[0] for fact in load_facts()} == revisions().keys()


@pytest.mark.slow
def test_the_tables_name_real_arguments():
    schemas = {operator.schema.full_name: operator.schema for operator in read_declarations(DECLARATIONS).operators}
    facts = [fact for fact in load_facts() if fact.argument and fact.operator in schemas]
    names = {name: {argument.name for argument in schema.arguments} for name, schema in schemas.items()}
    assert len(facts) > 1000 and [fact for fact in facts if fact.argument not in names[fact.operator]] == []
