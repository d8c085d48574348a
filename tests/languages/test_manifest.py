import json
import re
import subprocess

import pytest
from support import ROOT, atenbind, compile_c, run


@pytest.fixture(scope="module")
def manifest():
    return json.loads((ROOT / "generated/manifest/atenbind.json").read_text())


@pytest.fixture(scope="module")
def functions(manifest):
    return {function["symbol"]: function for function in manifest["functions"]}


def test_it_lists_exactly_what_the_library_exports(functions):
    library = atenbind("config", "--library").stdout.strip()
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    exported = set(re.findall(r" T (ab_\w+)", listing))
    assert {symbol for symbol in exported if not symbol.startswith("ab_private_")} == set(functions)


def test_the_c_compiler_agrees_with_every_type_and_value(manifest, tmp_path):
    lines = ["#include <atenbind.h>"]
    # C refuses a second declaration that differs from the first.
    for function in manifest["functions"]:
        types = ", ".join(parameter["type"] for parameter in function["parameters"])
        lines.append(f"{function['returns']} {function['symbol']}({types or 'void'});")
    constants = [*manifest["constants"], *(member for enum in manifest["enums"] for member in enum["members"])]
    lines.append(f"int main(void) {{ return {' || '.join('{c_name} != {value}'.format(**c) for c in constants)}; }}")
    (tmp_path / "check.c").write_text("\n".join(lines) + "\n")
    run(compile_c(tmp_path / "check.c", tmp_path / "check"))


def test_every_parameter_belongs_to_an_argument_or_a_result(functions):
    for function in functions.values():
        carried = {name for item in function["arguments"] + function["results"] for name in item["parameters"]}
        assert carried == {parameter["name"] for parameter in function["parameters"]}, function["symbol"]


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("ab_aten_add_tensor", "owned borrowed borrowed borrowed"),
        ("ab_aten_split_tensor", "owned value borrowed value value"),
        ("ab_aten_item", "value borrowed"),
        ("ab_device_to_string", "owned value"),
        ("ab_tensor_free", "consumed"),
        ("ab_tensor_data_ptr", "borrowed borrowed"),
        ("ab_tensor_from_dlpack", "owned consumed value"),
    ],
)
def test_ownership(functions, symbol, expected):
    assert [parameter["ownership"] for parameter in functions[symbol]["parameters"]] == expected.split()


def test_defaults_keep_their_meaning(functions):
    def defaults(symbol):
        return {item["name"]: item["default"] for item in functions[symbol]["arguments"] if item["has_default"]}

    assert defaults("ab_aten_randperm") == {"dtype": "int64", "layout": None, "device": None, "pin_memory": None}
    assert defaults("ab_aten_mse_loss") == {"reduction": 1}
    assert defaults("ab_aten_conv2d")["stride"] == [1, 1]
    assert defaults("ab_aten_div_tensor_mode") == {}


def test_an_operator_cannot_take_a_name_of_the_runtime(tmp_path):
    (tmp_path / "ops.yaml").write_text("- func: tensor::free(Tensor self) -> ()\n")
    done = atenbind("generate", tmp_path / "ops.yaml", "-o", tmp_path / "out", status=2)
    assert "ops.yaml:1" in done.stderr
    assert "ab_tensor_free" in done.stderr
    assert not (tmp_path / "out").exists()


def test_every_function_of_the_runtime_has_its_sentence(functions):
    undocumented = [symbol for symbol, f in functions.items() if not f["operator"] and not f["doc"].endswith(".")]
    assert undocumented == []


def test_a_value_that_is_returned_directly_is_a_result(functions):
    direct = [f for f in functions.values() if f["returns"] not in ("void", "ab_error *")]
    assert all([item["parameters"] for item in function["results"]] == [[]] for function in direct)
    assert {f["symbol"]: f["results"][0]["kind"] for f in direct}.items() >= {
        ("ab_grad_enabled", "bool"),
        ("ab_live_handles", "int"),
        ("ab_version", "string"),
        ("ab_error_get_kind", "error_kind"),
    }


def test_the_runtime_says_what_its_c_types_cannot(functions):
    def arguments(symbol):
        return {
            item["name"]: (item["kind"], item["optional"], item["default"]) for item in functions[symbol]["arguments"]
        }

    assert arguments("ab_optimizer_sgd")["nesterov"] == ("bool", False, False)
    assert arguments("ab_tensor_set_grad")["gradient"] == ("tensor", True, None)
    assert functions["ab_set_grad_enabled"]["thread_bound"] and not functions["ab_manual_seed"]["thread_bound"]
