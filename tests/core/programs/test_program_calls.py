"""Loaded programs against the modules that they were exported from."""

import copy
import dataclasses
import re
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from program_tools import Lambda, assert_same, export, ours, theirs
from torch import nn
from torch._higher_order_ops.scan import scan
from torch.export import Dim

import atenbind as ab

both_forms = pytest.mark.parametrize("decomposed", [False, True], ids=["as exported", "decomposed"])


def network():
    return nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Tanh(), nn.Linear(6, 2))


def test_inputs_and_results_keep_their_nesting(file):
    def model(pair, table, repeat, *, scale, label=None):
        total = pair[0] + table["a"] * repeat
        return {"total": total, "parts": [pair[1] * scale, (total, None, 7)]}

    args, kwargs = ((torch.randn(2), torch.randn(3)), {"a": torch.randn(2)}, 3), {"scale": torch.randn(3)}
    program = ab.load_program(export(file, model, *args, kwargs=kwargs))
    expected = model(*args, **kwargs)
    assert_same(program(*ours(args), **ours(kwargs)), expected)
    # By keyword, and without the constant.
    assert_same(program(ours(args[0]), **ours(kwargs), table=ours(args[1])), expected)
    assert program.input_names == ["pair[0]", "pair[1]", "table['a']", "scale"]
    flat = program.run(ours([*args[0], args[1]["a"], kwargs["scale"]]))
    assert_same(flat, [expected["total"], expected["parts"][0], expected["total"], torch.tensor(7)])
    with pytest.raises(ab.ValueError, match="input repeat is 4, but was fixed as 3"):
        program(*ours(args[:2]), 4, **ours(kwargs))


def test_registered_classes_become_dicts_and_tuples(file):
    @dataclasses.dataclass
    class Result:
        logits: torch.Tensor
        pair: tuple

    pair = namedtuple("Pair", "low high")
    torch.export.register_dataclass(Result, serialized_type_name="tests.Result")
    torch.utils._pytree._register_namedtuple(pair, serialized_type_name="tests.Pair")
    x = torch.randn(3)
    program = ab.load_program(export(file, lambda x: Result(x + 1, pair(x.min(), x.max())), x))
    assert_same(program(ours(x)), {"logits": x + 1, "pair": (x.min(), x.max())})


@both_forms
def test_sizes_are_computed_at_each_call(file, decomposed):
    def model(x, y, count):
        rows, columns = x.shape
        half = x.new_ones(rows // 2) * columns**0.5 + count
        return half, y[1:] + x[:, 0], torch.arange(rows % 3 + max(count, 1)), rows * columns, x[x > 0].sum()

    rows = Dim("rows", min=4)
    shapes = ({0: rows, 1: Dim.DYNAMIC}, {0: rows + 1}, Dim.DYNAMIC)
    program = ab.load_program(
        export(file, model, torch.randn(6, 3), torch.randn(7), 5, shapes=shapes, decomposed=decomposed)
    )
    for inputs in [(torch.randn(6, 3), torch.randn(7), 5), (torch.randn(11, 7), torch.randn(12), 2)]:
        assert_same(program(*ours(inputs)), model(*inputs))


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    def model(x, y, z, *, bias):
        return x + y + bias, z.reshape(3, -1)

    rows = Dim("rows", min=3, max=8)
    shapes = {"x": {0: rows}, "y": {0: rows}, "z": {0: Dim.AUTO}, "bias": None}
    args = torch.ones(4, 2), torch.ones(4, 2), torch.ones(12)
    path = tmp_path_factory.mktemp("checked") / "model.pt2"
    return ab.load_program(export(path, model, *args, kwargs={"bias": torch.ones(2)}, shapes=shapes))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"x": torch.ones(4, 3)}, ab.ValueError, "input x has size 3 in dimension 1, but the program takes 2"),
        ({"x": torch.ones(4)}, ab.ValueError, r"input x has shape \[4\], but the program takes \[s\d+, 2\]"),
        ({"y": torch.ones(5, 2)}, ab.ValueError, r"input y has size 5 in dimension 0, .* = 4 \(s\d+ is x.shape\[0\]\)"),
        ({"x": torch.ones(9, 2), "y": torch.ones(9, 2)}, ab.ValueError, "is 9, but must be at most 8"),
        ({"x": torch.ones(2, 2), "y": torch.ones(2, 2)}, ab.ValueError, "is 2, but must be at least 3"),
        ({"z": torch.ones(13)}, ab.ValueError, r"break a condition .*z.shape\[0\] % 3"),
        ({"x": torch.ones(4, 2).double()}, ab.TypeError, "input x has dtype float64, but the program takes float32"),
        ({"x": torch.ones(4, 2, device="meta")}, ab.ValueError, "x is on device meta, but the program takes it on cpu"),
        ({"x": 3}, ab.TypeError, "input x is 3, but must be of type tensor"),
        ({"bias": ...}, ab.TypeError, "input bias is missing"),
        ({"other": 1}, ab.TypeError, r"no input 'other': the program takes \(x, y, z, \*, bias\)"),
    ],
)
def test_a_wrong_input_is_named(checked, change, error, message):
    inputs = {"x": torch.ones(4, 2), "y": torch.ones(4, 2), "z": torch.ones(12), "bias": torch.ones(2)} | change
    given = {name: ab.from_torch(x) if torch.is_tensor(x) else x for name, x in inputs.items() if x is not ...}
    with pytest.raises(error, match=message):
        checked(**given)


def test_a_program_describes_itself(checked):
    x, _, _, bias = checked.signature["inputs"]
    assert x == {"name": "x", "type": "tensor", "dtype": "float32", "shape": [x["shape"][0], 2], "device": "cpu"}
    assert bias["keyword_only"]
    assert checked.signature["results"][0]["shape"] == x["shape"]
    assert f"{x['shape'][0]} <= 8" in checked.signature["checks"]
    assert checked.signature["unchecked"] == []
    assert re.search(r"^  bias: float32\[2\] on cpu, by keyword$", str(checked), re.M)
    assert {"aten::add.Tensor", "aten::reshape"} <= set(checked.operators)
    assert checked.kind == "exported"


@both_forms
def test_a_check_on_data_holds_at_each_call(file, decomposed):
    def model(count):
        length = count.item()
        torch._check(length >= 2)
        return torch.ones(length)

    program = ab.load_program(export(file, model, torch.tensor(3), decomposed=decomposed))
    assert program(ab.tensor(5)).shape == (5,)
    with pytest.raises(ab.Error, match=r"u\d >= 2"):
        program(ab.tensor(1))


@both_forms
def test_buffers_and_inputs_are_updated_and_constants_are_not(file, decomposed):
    def step(self, x):
        self.count.add_(1)
        x[0].mul_(2)
        return torch.tensor([1.0, 2.0]).add_(x[0]) * self.count + self.table + self.hidden

    model = Lambda(
        step, count=nn.Buffer(torch.zeros(())), hidden=nn.Buffer(torch.ones(2), persistent=False), table=torch.randn(2)
    )
    x = torch.randn(2, 2)
    program = ab.load_program(export(file, model, x.clone(), decomposed=decomposed))
    given = ours(x)
    for _ in range(3):
        assert_same(program(given), model(x))
    assert_same(given, x)
    assert_same(dict(program.named_buffers()), dict(model.named_buffers()))
    assert_same(program.weight("table"), model.table)


@both_forms
@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_training_follows_torch_and_is_saved(file, decomposed, device):
    model, x = network().train(), torch.randn(8, 4)
    program = ab.load_program(export(file, model, x, decomposed=decomposed), device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        model(x).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        program(ours(x, device)).square().mean().backward()
        with ab.no_grad():
            for parameter in program.parameters():
                parameter -= 0.1 * parameter.grad
                parameter.grad = None
    assert_same(dict(program.named_parameters()), dict(model.named_parameters()))

    # Over the file that the weights are mapped from.
    program.save(file)
    reloaded = torch.export.load(file)
    torch.testing.assert_close(reloaded.state_dict, dict(model.state_dict()))
    torch.testing.assert_close(reloaded.module()(x), copy.deepcopy(model)(x))
    assert_same(ab.load_program(file)(ours(x)), model(x))


def test_tied_weights_stay_tied_and_frozen_ones_frozen(file):
    model = nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 5))
    model[1].weight = model[0].weight
    model[1].bias.requires_grad = False
    ids = torch.tensor([1, 4])
    ab.load_program(export(file, model, ids)).save(file)
    program = ab.load_program(file)
    assert [(name, x.requires_grad) for name, x in program.named_parameters()] == [
        ("0.weight", True),
        ("1.bias", False),
    ]
    program(ours(ids)).sum().backward()
    model(ids).sum().backward()
    assert_same(program.weight("1.weight").grad, model[0].weight.grad)
    with pytest.raises(ab.IndexError, match="no weight 'absent'"):
        program.weight("absent")


def test_grad_mode_and_autocast_hold_within_their_blocks(file):
    def forward(self, x):
        with torch.no_grad():
            fixed = self.layer(x)
        with torch.autocast("cpu", torch.bfloat16):
            narrow = self.layer(x)
        return fixed, narrow, self.layer(x)

    model, x = Lambda(forward, layer=nn.Linear(3, 3)), torch.randn(2, 3)
    export(file, model, x)
    for device in ["cpu", "npu"]:
        results = ab.load_program(file, device)(ours(x, device))
        assert [result.requires_grad for result in results] == [False, True, True]
        assert_same(results, model(x))


@both_forms
def test_control_flow_follows_the_data(file, decomposed):
    def model(x, limit):
        chosen = torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x.cos() * 2, (x,))
        start = torch.zeros((), dtype=torch.int64), chosen
        count, grown = torch.while_loop(lambda i, y: i < limit, lambda i, y: (i + 1, y * 2 + x), start)
        return count, grown, scan(lambda total, row: (total + row, total * row), torch.ones(()), x)

    program = ab.load_program(export(file, model, torch.ones(3), torch.tensor(2), decomposed=decomposed))
    for x, limit in [(torch.rand(3), 3), (-torch.rand(3), 0)]:
        grown = x.sin() if x.sum() > 0 else x.cos() * 2
        for _ in range(limit):
            grown = grown * 2 + x
        scanned = 1 + x.sum(), (1 + x.cumsum(0) - x) * x
        assert_same(program(ours(x), ab.tensor(limit)), (torch.tensor(limit), grown, scanned))


@both_forms
def test_operators_with_effects_run(file, decomposed):
    x = torch.randn(3, 3)
    program = ab.load_program(export(file, lambda x: torch.linalg.inv(x), x, decomposed=decomposed))
    assert_same(program(ours(x)), x.inverse())
    with pytest.raises(ab.LinAlgError, match="singular"):
        program(ours(torch.zeros(3, 3)))


@both_forms
def test_a_users_operators_run_and_may_write(file, decomposed):
    with torch.library._scoped_library("mine", "FRAGMENT") as library:
        library.define("shift(Tensor(a!) x, float by) -> Tensor")
        library.impl("shift", lambda x, by: x.add_(by).sum(), "CompositeExplicitAutograd")

        def model(x):
            y = x * 2
            return torch.ops.mine.shift(y[1:], 0.5), y

        x = torch.randn(3)
        program = ab.load_program(export(file, model, x, decomposed=decomposed))
        assert_same(program(ours(x)), model(x))
    with pytest.raises(ab.UnavailableError, match="mine::shift was removed"):
        program(ours(x))
    with pytest.raises(ab.UnavailableError, match=r"mine::shift \(no loaded library registers it\)"):
        ab.load_program(file)


def test_a_program_exported_on_the_npu_calls_its_operators(file):
    ab.npu.init()
    x, gamma = torch.randn(2, 8), torch.randn(8)
    export(file, lambda x, gamma: torch.ops.npu.npu_rms_norm(x, gamma)[0], x.to("npu"), gamma.to("npu"))
    result = ab.load_program(file)(*ours((x, gamma), "npu"))
    assert result.device.type == "npu"
    assert_same(result, nn.functional.rms_norm(x, [8], gamma, 1e-6))


@pytest.mark.usefixtures("unfrozen_only")
def test_each_intermediate_is_freed_after_its_last_use(file):
    def chain(x):
        for _ in range(20):
            x = x.sin()
        return x

    x = torch.ones(1 << 16)
    program, given = ab.load_program(export(file, chain, x), "npu"), ours(x, "npu")
    ab.npu.synchronize()
    ab.npu.reset_peak_memory_stats()
    before = ab.npu.memory_allocated()
    program(given)
    assert ab.npu.max_memory_allocated() - before == pytest.approx(2 * x.nbytes, rel=0.01)


def test_threads_share_a_program(file):
    model = network().eval()
    program = ab.load_program(export(file, model, torch.randn(3, 4), shapes=({0: Dim("batch")},)))
    batches = [torch.randn(1 + size % 9, 4) for size in range(200)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(program, ours(batches)))
    torch.testing.assert_close(theirs(results), [model(x) for x in batches])


def test_a_failure_names_its_node(file):
    program = ab.load_program(export(file, nn.Embedding(4, 2), torch.tensor([1])))
    with pytest.raises(ab.IndexError, match=r"(?s)out of range.*aten\.embedding"):
        program(ab.tensor([9]))
