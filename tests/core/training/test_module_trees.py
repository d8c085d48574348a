"""Modules of one's own: their members, state dicts, moves, lifetimes and errors."""

import copy
import gc
import pickle
import threading
import weakref

import pytest
import torch

import atenbind as ab
from atenbind import nn
from atenbind.generated.python import raw


def network(library):
    nn = library.nn

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("calls", library.zeros([], dtype=library.int64))
            self.embed = nn.Embedding(7, 4)
            self.scale = nn.Parameter(library.ones([4]))
            self.register_buffer("offset", library.ones([4]), persistent=False)
            self.register_parameter("unused", None)
            self.blocks = nn.ModuleList([nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.ReLU())] * 2)
            self.heads = nn.ModuleDict({"words": nn.Linear(4, 7, bias=False)})
            self.heads["words"].weight = self.embed.weight

        def forward(self, ids):
            self.calls = self.calls + 1
            x = self.embed(ids) * self.scale + self.offset
            for block in self.blocks:
                x = x + block(x)
            return self.heads["words"](x)

    library.manual_seed(0)
    return Network()


def values(module):
    return {name: tensor.tolist() for name, tensor in module.state_dict().items()}


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_a_network_with_tied_and_shared_parts_trains_as_torchs_and_loads_there(device, tmp_path):
    trained = []
    for library, place in ((ab, device), (torch, "cpu")):
        model = network(library)
        # The optimiser is made before the move, and must still hold the model's parameters after it.
        optimizer, ids = library.optim.SGD(model.parameters(), lr=0.01), library.arange(7, device=place)
        model.to(place)
        for _ in range(3):
            model.zero_grad()
            model(ids).square().mean().backward()
            optimizer.step()
        trained.append(model.cpu())
    ours, theirs = trained
    for listing in ("named_parameters", "named_buffers", "named_children", "named_modules"):
        assert list(dict(getattr(ours, listing)())) == list(dict(getattr(theirs, listing)()))
    assert raw.layer_buffer_names(ours._handle) == list(dict(theirs.named_buffers()))
    assert list(ours.state_dict()) == list(theirs.state_dict())
    ab.save(ours.state_dict(), tmp_path / "ours.pt")
    torch.testing.assert_close(torch.load(tmp_path / "ours.pt"), dict(theirs.state_dict()))
    torch.save(theirs.state_dict(), tmp_path / "theirs.pt")
    fresh = network(ab)
    fresh.load_state_dict(ab.load(tmp_path / "theirs.pt"))
    assert values(fresh) == values(theirs)


def test_a_state_that_does_not_fit_has_every_fault_named_and_changes_nothing():
    model = network(ab)
    before, state = values(model), {name: tensor + 1 for name, tensor in model.state_dict().items()}
    del state["scale"], state["blocks.0.0.bias"]
    state |= {"extra": ab.ones([1]), 3: None}
    misfits = {"embed.weight": ab.ones([7, 5]), "calls": 4, "blocks.1.1.bias": ab.ones([4], device="meta")}
    with pytest.raises(ab.ValueError) as caught:
        model.load_state_dict(state | misfits)
    for words in (
        "missing: 'scale', 'blocks.0.0.bias'", "left over: 'extra', '3'", "'embed.weight' has shape [7, 5], but",
        "'calls' is a whole number", "'blocks.1.1.bias' has no values",
    ):  # fmt: skip
        assert words in str(caught.value)
    with pytest.raises(ab.ValueError, match=r"embed\.weight"):
        model.load_state_dict(state | misfits, strict=False)
    assert values(model) == before
    assert model.load_state_dict(state, strict=False) == (["scale", "blocks.0.0.bias"], ["extra", "3"])
    assert model.calls.item() == 1 and model.scale.tolist() == before["scale"]


def test_a_state_may_lack_the_count_of_batches_and_may_be_the_layers_own_under_other_names():
    norm = nn.BatchNorm1d(2)
    state = norm.state_dict()
    del state["num_batches_tracked"]
    norm.load_state_dict(state | {"weight": state["bias"], "bias": state["weight"]})
    assert (norm.weight.tolist(), norm.bias.tolist()) == ([0, 0], [1, 1])


def test_a_move_takes_gradients_along_and_leaves_integers_and_objects_as_they_are():
    model = network(ab)
    model(ab.arange(7)).sum().backward()
    scale = model.scale
    assert model.to("npu", ab.bfloat16) is model and model.scale is scale and model.calls.dtype is ab.int64
    for tensor in (scale, scale.grad, model.offset, model.blocks[0][1].running_var):
        assert (tensor.device.type, tensor.dtype) == ("npu", ab.bfloat16)
    for target, words in ((ab.int32, "int32"), ("meta", "cannot move in place")):
        with pytest.raises(ab.Error, match=words):
            model.to(target)
    assert model.to(ab.ones([1], dtype=ab.float64))(ab.arange(7)).dtype is ab.float64
    assert nn.LSTM(2, 3, device="npu", dtype=ab.float16).weight_hh_l0.dtype is ab.float16


def test_a_layer_that_is_moved_in_inference_mode_can_still_be_trained():
    layer = nn.Linear(2, 1)
    with ab.inference_mode():
        layer.double()
    layer(ab.ones([2], dtype=ab.float64).requires_grad_()).backward()
    assert layer.weight.grad.tolist() == [[1, 1]]


def test_a_child_can_stay_in_a_mode_of_its_own():
    class Frozen(nn.BatchNorm1d):
        def train(self, mode=True):
            return super().train(False)

    model = nn.Sequential(Frozen(2), nn.Dropout()).eval().train()
    model(ab.randn([4, 2]))
    assert [each.training for each in model.modules()] == [True, False, True]
    assert model[0].running_mean.tolist() == [0, 0]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_keeps_ties_and_modes_and_shares_nothing(duplicate):
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout().eval(), nn.Linear(3, 3))
    model[2].weight = model[0].weight
    model[0].bias.requires_grad = False
    del model[2].bias
    random, x = ab.default_generator().get_state(), ab.ones([3])
    copied = duplicate(model)
    assert ab.equal(random, ab.default_generator().get_state()) and values(copied) == values(model)
    assert copied[2].weight is copied[0].weight and ab.equal(copied(x), model(x))
    assert [each.requires_grad for each in copied.parameters()] == [True, False]
    nn.init.zeros_(copied[0].weight)
    assert copied(x).tolist() == [0, 0, 0] != model(x).tolist()


def test_containers_index_slice_and_print():
    model = nn.Sequential({"first": nn.Linear(2, 3)}).append(nn.ReLU()).extend([nn.Tanh()])
    model[-1] = nn.Sigmoid()
    assert len(model) == 3 and model[0] is model.first and model[0].in_features == 2
    assert [type(each) for each in model[1:].append(nn.Tanh())] == [nn.ReLU, nn.Sigmoid, nn.Tanh]
    assert repr(model[:2]) == (
        "Sequential(\n  (first): Linear(in_features=2, out_features=3, bias=True)\n  (1): ReLU(inplace=False)\n)"
    )
    with pytest.raises(IndexError):
        model[3]


class Doubled(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return 2 * self.inner(x)


def test_the_runtime_calls_a_child_that_is_written_in_python():
    layer, x = nn.TransformerEncoderLayer(4, 2, 6, bias=False).eval(), ab.randn([3, 4])
    expected = copy.deepcopy(layer)
    expected.linear2.weight.data.mul_(2)
    layer.linear2 = Doubled(layer.linear2)
    assert ab.allclose(layer(x), expected(x), atol=1e-5) and "linear2.inner.weight" in layer.state_dict()

    class Overriding(nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    layer.linear2 = Overriding(6, 4)
    with pytest.raises(TypeError, match="'linear2' overrides"):
        layer(x)


@pytest.mark.parametrize("hooked", [False, True])
def test_a_module_is_freed_even_if_its_weight_has_its_method_as_a_hook(hooked):
    gc.collect()
    before, model = ab.live_handles(), network(ab)
    model.layer = nn.TransformerEncoderLayer(4, 2, 6, activation=Doubled(nn.ReLU()))
    model.layer(ab.ones([2, 4])).sum().backward()
    if hooked:
        model.embed.weight.register_hook(model.forward)
    alive = weakref.ref(model)
    del model
    if hooked:
        gc.collect()
    assert alive() is None and ab.live_handles() == before


def test_a_recording_of_a_module_runs_as_the_module():
    model = nn.Sequential(nn.Conv1d(2, 4, 1, bias=False), nn.BatchNorm1d(4, affine=False), nn.Linear(4, 4, bias=False))
    model.extend([nn.RMSNorm(4), nn.TransformerEncoderLayer(4, 2, 6, batch_first=True, bias=False)]).eval()
    program, x = ab.record(model, ab.randn([3, 2, 4]), weights=dict(model.named_parameters())), ab.randn([3, 2, 4])
    assert ab.allclose(program(x), model(x), atol=1e-6)


def test_a_layer_of_another_language_has_its_members_its_mode_and_lets_go_of_its_function():
    def residual(inner):
        def forward(x, training):
            return x + training * raw.layer_forward(inner, x)

        return raw.layer_new(["inner"], [inner], forward), weakref.ref(forward)

    block, function = residual(raw.layer_linear(2, 2))
    net, x = raw.layer_sequential([block, raw.layer_relu()], ["block", "act"]), ab.tensor([1.0, -2.0])
    raw.layer_set_buffer(block, "steps", ab.zeros([1]))
    raw.layer_set_parameter(block, "gain", ab.ones([1]))
    weight, bias = (raw.layer_weight(net, f"block.inner.{name}") for name in ("weight", "bias"))
    assert ab.allclose(raw.layer_forward(net, x), (x + weight @ x + bias).relu())
    raw.layer_eval(net)
    assert not raw.layer_is_training(raw.layer_child(net, "block.inner"))
    assert [each.tolist() for each in raw.layer_run(net, [x])] == [[1, 0]]
    assert raw.layer_buffer_names(net) == ["block.steps"]
    assert [each.requires_grad for each in raw.layer_parameters(net)] == [True] * 3
    assert raw.layer_to_string(net).splitlines()[2] == "    block.inner: Linear weight[2, 2] bias[2]"
    del block, net
    assert function() is None


def test_threads_may_call_a_layer_while_another_replaces_its_weight():
    layer, x, seen = nn.Linear(2, 1, bias=False), ab.ones([2]), set()
    nn.init.zeros_(layer.weight)
    caller = threading.Thread(target=lambda: seen.update(layer(x).item() for _ in range(300)))
    caller.start()
    for step in range(300):
        layer.weight = nn.Parameter(ab.full([1, 2], float(step % 2)))
    caller.join()
    assert seen and seen <= {0, 2}


def nested(depth):
    layer = raw.layer_identity()
    for _ in range(depth):
        layer = raw.layer_sequential([layer])
    return layer


def without(module, name):
    setattr(module, name, None)
    return module


X = ab.ones([3, 4])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: nn.Linear(0, 2), "'in_features' has 0"),
        (lambda: nn.Linear(2.5, 2), "'in_features' must be an int"),
        (lambda: nn.Conv2d(3, 4, 3, groups=2), "'groups' is 2"),
        (lambda: nn.Conv2d(3, 4, (3, 3, 3)), "'kernel_size' has 3 numbers"),
        (lambda: nn.Conv2d(3, 4, 3, stride=2**40), "'stride' has"),
        (lambda: nn.Conv2d(3, 4, 3, stride=2, padding="same"), "'stride' of 1"),
        (lambda: nn.Conv2d(3, 4, 3, padding_mode="wrap"), "'padding_mode' is 'wrap'"),
        (lambda: raw.layer_conv(1, 1, []), "1 to 3 dimensions"),
        (lambda: nn.Embedding(3, 2, padding_idx=3), "'padding_idx' is 3"),
        (lambda: nn.Embedding(3, 2, max_norm=1.0)(ab.tensor([7])), "range"),
        (lambda: nn.Dropout(1.5), "'p' is 1.5"),
        (lambda: nn.Dropout1d()(X[None, None]), "Dropout1d needs 2 or 3 dimensions"),
        (lambda: nn.GroupNorm(3, 4), "'num_groups' is 3"),
        (lambda: nn.MultiheadAttention(5, 2), "must divide"),
        (lambda: nn.BatchNorm2d(4)(X), "needs 4 dimensions"),
        (lambda: nn.BatchNorm1d(4)(X[:1]), "more than one value"),
        (lambda: nn.BatchNorm1d(5)(X), "5 channels"),
        (lambda: without(nn.BatchNorm1d(4), "running_var").eval()(X), "running_var"),
        (lambda: nn.LSTM(5, 2)(X), "5 features"),
        (lambda: nn.LSTM(4, 2)(X, [ab.ones([1, 2])]), "'c' must have shape"),
        (lambda: nn.GRU(4, 2)(X, ab.ones([1, 3])), r"'h' must have shape \[1, 2\]"),
        (lambda: nn.MultiheadAttention(4, 2)(X, X, X[:2]), "attention needs a query"),
        (lambda: nn.MultiheadAttention(4, 2)(X, X, X, attn_mask=X), r"attention mask has shape \[3, 4\]"),
        (lambda: nn.MultiheadAttention(4, 2)(X, X, X, ab.arange(3)), "key padding mask is int64"),
        (lambda: raw.layer_forward(raw.layer_multihead_attention(4, 2), X), "takes 3 to 5 inputs"),
        (lambda: raw.layer_encode(raw.layer_relu(), X), "needs a TransformerEncoder"),
        (lambda: without(nn.Linear(4, 2), "weight")(X), "no parameter or buffer 'weight'"),
        (lambda: setattr(nn.Linear(4, 2), "weight", X), "'weight' must be a Parameter"),
        (lambda: setattr(nn.Dropout(), "p", 0.1), "'p' is fixed"),
        (lambda: nn.Module().add_module("a.b", nn.ReLU()), "has no dot"),
        (lambda: nn.Linear(4, 2).register_buffer("weight", X), "'weight' already"),
        (lambda: nn.ModuleDict({"train": nn.ReLU()}), "'train' already"),
        (lambda: (inner := nn.Sequential()).append(nn.Sequential(inner)), "contain itself"),
        (lambda: raw.layer_set_parameter(raw.layer_relu(), "w", ab.arange(2)), "must be floating-point"),
        (lambda: nn.Sequential(ab.relu), "must be a Module"),
        (lambda: nn.ModuleList()(X), "no 'forward'"),
        (lambda: setattr(nn.Module.__new__(nn.Module), "child", nn.ReLU()), r"super\(\).__init__"),
        (lambda: raw.layer_sequential([raw.layer_relu()] * 2, ["a", "a"]), "given twice"),
        (lambda: raw.layer_forward(nested(300), X), "limit of 200"),
        (lambda: raw.layer_parameters(nested(300)), "limit of 200"),
        (lambda: nn.init.xavier_normal_(X[0]), "needs 2 or more"),
        (lambda: nn.init.kaiming_normal_(X, nonlinearity="swish"), "'swish'"),
        (lambda: nn.init.trunc_normal_(X, a=1, b=0), "'a' below 'b'"),
    ],
)
def test_a_mistake_is_named(fault, words):
    with pytest.raises((ab.Error, AttributeError), match=words):
        fault()
