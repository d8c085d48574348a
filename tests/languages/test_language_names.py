import itertools

import pytest

from atenbind.codegen.abi.lowering import lower_all
from atenbind.codegen.schema.model import Operator
from atenbind.codegen.schema.parser import parse_schema
from atenbind.codegen.targets import go, render_target


def test_no_two_symbols_share_a_go_name():
    names = ["".join(letters) for size in range(1, 7) for letters in itertools.product("xns_1", repeat=size)]
    names = [name for name in names if name[0] != "1"]
    assert len(set(map(go.exported, names))) == len(names)


@pytest.mark.parametrize("target", ["ocaml", "rust", "go", "manifest"])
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
