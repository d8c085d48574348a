"""Recordings against the functions that they recorded, here and through torch.export.load."""

import pytest
import torch
from operator_cases import CASES, Calls, comparable
from program_tools import assert_same, export, ours, theirs

import atenbind as ab
from atenbind.generated.python import raw


def randn(*shape, device="cpu"):
    return ours(torch.randn(shape), device)


def assert_replays(program, file, function, *args, **kwargs):
    """On new inputs: as recorded, as loaded here, and as loaded by torch."""
    args, kwargs = theirs((args, kwargs))
    expected = theirs(function(*ours(args), **ours(kwargs)))
    assert_same(program(*ours(args), **ours(kwargs)), expected)
    program.save(file)
    assert_same(ab.load_program(file)(*ours(args), **ours(kwargs)), expected)
    assert_same(ours(torch.export.load(file).module()(*args, **kwargs)), expected)


def test_tensors_that_are_closed_over_become_weights(file):
    weight, bias, table = randn(3, 4).requires_grad_(), randn(3).requires_grad_(), randn(3)

    def layer(x):
        return ab.tanh(ab.linear(x, weight, bias)) * table

    program = ab.record(layer, randn(2, 4), weights={"fc.weight": weight, "table": table})
    assert program.input_names == ["x"]
    assert program.operators == ["aten::linear", "aten::mul.Tensor", "aten::tanh"]
    assert [name for name, _ in program.named_parameters()] == ["fc.weight", "weight_2"]
    assert [name for name, _ in program.named_buffers()] == ["table"]
    assert_replays(program, file, layer, randn(2, 4))

    x = randn(2, 4)
    program(x).sum().backward()
    assert_same(weight.grad, theirs(ab.grad([layer(x).sum()], [weight])[0]))


def test_views_and_writes_keep_their_meaning(file):
    def function(x):
        y = x.clone()
        row = y[0]
        y.t().mul_(2)
        row.add_(ab.tensor([1.0, 2.0, 3.0]).neg_())
        y[1, 1:] = 5
        y[y > 4] = -1
        first, second = y.chunk(2)
        return row * 1, first - second, y.unsqueeze_(0)

    assert_replays(ab.record(function, randn(2, 3)), file, function, randn(2, 3))


def test_numbers_promote_as_they_did(file):
    def function(x, ints):
        half = x.to(ab.float16)
        return half * 2.5, 1 - half, ints / 2, ints + 1.5, ints % 3, 2**half, half > 0.1, ints & 1, ints // 2, 3 / x[0]

    inputs = lambda: (randn(4), ours(torch.randint(9, (4,), dtype=torch.int32)))  # noqa: E731
    assert_replays(ab.record(function, *inputs()), file, function, *inputs())


def test_nested_and_keyword_inputs_and_results(file):
    def function(input, batch, times, *, scale):
        return {"sum": input + batch["x"] * times, "rest": [batch["y"][0] * scale, None, input]}

    def inputs():
        return randn(2), {"x": randn(2), "y": [randn(3)]}, 3

    program = ab.record(function, *inputs(), scale=randn(3))
    assert_replays(program, file, function, *inputs(), scale=randn(3))


def test_modes_are_recorded(file):
    weight = randn(3, 3).requires_grad_()

    def function(x):
        with ab.no_grad():
            fixed = x @ weight
        with ab.autocast("cpu", ab.bfloat16):
            narrow = x @ weight
        return fixed, narrow, x @ weight

    program = ab.record(function, randn(2, 3))
    assert [result.requires_grad for result in program(randn(2, 3))] == [False, True, True]
    assert_replays(program, file, function, randn(2, 3))


def test_state_goes_on_changing():
    count = ab.zeros([1])
    program = ab.record(lambda x: x * count.add_(1), ab.ones([1]))
    assert [program(ab.ones([1])).item() for _ in range(2)] == [2, 3]


def test_a_recording_on_the_npu_loads_anywhere(file):
    gamma = randn(8, device="npu")

    def function(x):
        return x * gamma + ab.ones([8], device="npu") + ab.tensor([2.0], device="npu")

    x = randn(2, 8, device="npu")
    ab.record(function, randn(2, 8, device="npu")).save(file)
    assert_same(ab.load_program(file)(x), theirs(function(x)))
    assert_same(ab.load_program(file, "cpu")(x.cpu()), theirs(function(x)))
    fused = ab.record(lambda x: ab.ops.npu.npu_rms_norm(x, gamma)[0], randn(2, 8, device="npu"))
    assert fused.operators == ["npu::npu_rms_norm"]
    assert_same(fused(x), torch.rms_norm(theirs(x), [8], theirs(gamma), 1e-6))


def test_a_loaded_program_can_be_part_of_a_recording(file, tmp_path):
    inner = ab.load_program(export(tmp_path / "inner.pt2", torch.nn.Linear(3, 2), torch.randn(4, 3)))

    def function(x):
        return inner(x * 2).softmax(1)

    assert_replays(ab.record(function, randn(4, 3)), file, function, randn(4, 3))


@pytest.mark.slow
@pytest.mark.usefixtures("unfrozen_only")
def test_every_operator_is_recorded_from_torch_too(file):
    # These give numbers, or write to what they are given.
    names = [name for name in CASES if not name.startswith(("sym_", "_local_scalar_dense"))]
    calls = Calls(names)

    def function(inputs):
        results = calls(torch.utils._pytree.tree_map(ab.Tensor.to_torch, inputs))
        return torch.utils._pytree.tree_map_only(torch.Tensor, ab.from_torch, results)

    ab.record(function, ours(calls.inputs())).save(file)
    loaded = ab.load_program(file)
    programs = [lambda inputs, program=program: theirs(program(ours(inputs))) for program in (loaded, loaded.freeze())]
    for run in [*programs, torch.export.load(file).module()]:
        torch.manual_seed(1)
        expected = calls(calls.inputs())
        torch.manual_seed(1)
        results = run(calls.inputs())
        for name in names:
            torch.testing.assert_close(
                {name: comparable(name, results[name])}, {name: comparable(name, expected[name])}
            )


@pytest.mark.parametrize(
    ("read", "operator"),
    [
        (lambda x: x.sum().item(), "aten::item"),
        (lambda x: bool(x.sum() > 0), "aten::is_nonzero"),
        (lambda x: ab.equal(x, x), "aten::equal"),
        (lambda x: x.tolist()[0], "ab_tensor_copy_data"),
        (lambda x: float(x.numpy()[0]), "ab_tensor_to_dlpack"),
    ],
)
def test_reading_a_value_is_refused_unless_it_may_be_frozen(read, operator):
    first, second = ab.tensor([2.0, 3.0]), ab.tensor([-5.0, 1.0])
    with pytest.raises(ab.Error, match=f"(?s){operator}.*read while recording.*freeze_reads"):
        ab.record(lambda x: x * read(x), first)
    program = ab.record(lambda x: x * read(x), first, freeze_reads=True)
    assert program(second).tolist() == (second * read(first)).tolist()


@pytest.mark.parametrize("read", [torch.Tensor.item, torch.Tensor.tolist, torch.Tensor.numpy])
def test_reading_a_value_through_torch_is_refused(read):
    with pytest.raises(RuntimeError, match="read while recording"):
        ab.record(lambda x: x * float(read(x.to_torch())), ab.tensor(2.0))


def test_misuse_is_named_and_ends_the_recording():
    x, weight = randn(2), randn(2).requires_grad_()
    generator = ab.Generator()
    for function, args, options, message in [
        (lambda x: ab.record(ab.neg, x), [x], {}, "already recording"),
        (lambda x, y: x + y, [x, x], {}, "same tensor as an earlier input"),
        (lambda x: (x * weight).sum().backward(), [x], {}, "backward pass cannot be recorded"),
        (lambda x: ab.bernoulli(x.sigmoid(), generator=generator), [x], {}, "(?s)bernoulli.*Generator"),
        (lambda x: "text", [x], {}, "a result is 'text'"),
        (lambda x: x, [x], {"weights": {"a b": weight}}, "'a b' cannot name a weight"),
        (lambda x: x, [x], {"weights": {"a": weight, "a.b": randn(1)}}, "'a.b' clashes with 'a'"),
        (lambda x: x, [x], {"weights": {"a.b.c": weight, "a0": randn(1), "a": randn(1)}}, "'a' clashes with 'a.b.c'"),
    ]:
        with pytest.raises(ab.Error, match=message):
            ab.record(function, *args, **options)
        assert x.tolist()


@pytest.mark.parametrize("name", ["self", "class", "input", "torch", "add_1", "weight_0"])
def test_any_name_of_an_input_loads_in_torch(file, name):
    x, weight = randn(2), randn(2)
    raw.record_begin([x])
    raw.record_name(name, x)
    raw.record_end([x + weight + x]).save(file)
    assert_same(x + weight + x, torch.export.load(file).module()(theirs(x)))
