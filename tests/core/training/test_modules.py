"""Each layer against torch.nn's: its first weights, its results and its gradients, in training and in eval."""

import copy
import inspect

import pytest
import torch

import atenbind as ab
from atenbind.generated.python import raw

pytestmark = pytest.mark.filterwarnings("ignore:.*(padding='same'|LSTM with projections|dropout2d)")


def case(name, *args, x, call=None, **options):
    """`x` has the shapes of the inputs, or the tensors. `call` has the further arguments of the forward pass."""
    label = "-".join([name, *options, *(call or {})])
    return pytest.param(name, args, options, x if isinstance(x, list) else [x], call or {}, id=label)


IMAGE, IDS = (2, 4, 6, 5), torch.tensor([[1, 0, 4, 4], [2, 5, 5, 1]])
SIGNAL, VOLUME = (2, 4, 7), (2, 4, 4, 5, 4)
BY_RANK = {1: SIGNAL, 2: IMAGE, 3: VOLUME}
CAUSAL, PADDED = torch.ones(5, 5, dtype=torch.bool).triu(1), torch.arange(5) >= torch.tensor([[5], [3], [4]])
CROSS, SELF = [(4, 3, 8), (5, 3, 8), (5, 3, 8)], [(5, 3, 8), "same", "same"]
PER_HEAD = torch.linspace(-2, 2, 6 * 4 * 5).view(6, 4, 5).sin()

CASES = [
    case("Linear", 5, 3, x=IMAGE),
    case("Linear", 5, 3, bias=False, x=(5,)),
    case("Embedding", 6, 3, x=IDS),
    case("Embedding", 6, 3, padding_idx=-1, max_norm=1.0, norm_type=1.5, scale_grad_by_freq=True, x=IDS),
    case("Embedding", 6, 3, sparse=True, x=IDS),
    *(case(f"Conv{n}d", 4, 6, 3, x=x) for n, x in BY_RANK.items()),
    case("Conv2d", 4, 6, (3, 2), stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2, bias=False, x=IMAGE),
    case("Conv2d", 4, 2, (2, 3), padding="same", dilation=(1, 2), x=IMAGE[1:]),
    case("Conv2d", 4, 2, (2, 3), padding="same", padding_mode="circular", x=IMAGE),
    case("Conv2d", 4, 2, 3, padding=(1, 2), padding_mode="reflect", x=IMAGE),
    case("Conv1d", 4, 2, 3, padding="valid", padding_mode="replicate", x=SIGNAL),
    *(case(f"ConvTranspose{n}d", 4, 6, 3, x=x) for n, x in BY_RANK.items()),
    case("ConvTranspose2d", 4, 6, (2, 3), 2, 1, output_padding=(1, 0), groups=2, bias=False, dilation=2, x=IMAGE),
    *(case(f"BatchNorm{n}d", 4, x=x) for n, x in BY_RANK.items()),
    case("BatchNorm1d", 4, eps=0.1, momentum=None, affine=False, x=(6, 4)),
    case("BatchNorm2d", 4, track_running_stats=False, bias=False, x=IMAGE),
    case("LayerNorm", 5, x=IMAGE),
    case("LayerNorm", (6, 5), eps=0.1, bias=False, x=IMAGE),
    case("LayerNorm", 5, elementwise_affine=False, x=IMAGE),
    case("GroupNorm", 2, 4, x=IMAGE),
    case("GroupNorm", 2, 4, eps=0.1, affine=False, x=IMAGE),
    case("GroupNorm", 2, 4, bias=False, x=IMAGE),
    case("RMSNorm", 5, x=IMAGE),
    case("RMSNorm", (6, 5), eps=0.1, elementwise_affine=False, x=IMAGE),
    case("Dropout", x=IMAGE),
    case("Dropout", 0.2, inplace=True, x=IMAGE),
    *(case(f"Dropout{n}d", x=x) for n, x in BY_RANK.items()),
    *(case(f"Dropout{n}d", 0.3, inplace=True, x=x[1:]) for n, x in BY_RANK.items()),
    *(case(f"{kind}Pool{n}d", 2, x=x) for n, x in BY_RANK.items() for kind in ("Max", "Avg")),
    *(case(f"Adaptive{kind}Pool{n}d", 3, x=x) for n, x in BY_RANK.items() for kind in ("Max", "Avg")),
    case("MaxPool2d", (3, 2), stride=2, padding=1, dilation=(1, 2), return_indices=True, ceil_mode=True, x=IMAGE),
    case("AvgPool2d", 3, stride=(2, 1), padding=1, ceil_mode=True, count_include_pad=False, x=IMAGE),
    case("AvgPool2d", 2, divisor_override=3, x=IMAGE),
    case("AdaptiveMaxPool2d", (None, 2), return_indices=True, x=IMAGE),
    case("AdaptiveAvgPool2d", output_size=(2, None), x=IMAGE[1:]),
    *(case(name, x=IMAGE) for name in ("Flatten", "Identity", "Sigmoid", "Tanh", "GELU", "Softplus", "PReLU")),
    *(
        case(name, x=IMAGE, **options)
        for name in ("ReLU", "ReLU6", "LeakyReLU", "ELU", "SiLU", "Mish", "Hardswish", "Hardsigmoid")
        for options in ({}, {"inplace": True})
    ),
    case("Flatten", 0, end_dim=2, x=IMAGE),
    case("LeakyReLU", negative_slope=0.3, x=IMAGE),
    case("ELU", alpha=0.3, x=IMAGE),
    case("GELU", approximate="tanh", x=IMAGE),
    case("Softplus", beta=2, threshold=1, x=IMAGE),
    case("PReLU", 4, init=0.1, x=IMAGE),
    case("Softmax", 1, x=IMAGE),
    case("LogSoftmax", -1, x=IMAGE),
    *(case(name, 7, 3, x=SIGNAL) for name in ("LSTM", "GRU")),
    *(case(name, 7, 3, 2, dropout=0.4, bidirectional=True, batch_first=True, x=SIGNAL) for name in ("LSTM", "GRU")),
    case("LSTM", 7, 3, bias=False, proj_size=2, x=[SIGNAL, [(1, 4, 2), (1, 4, 3)]]),
    case("LSTM", 7, 3, batch_first=True, x=[(4, 7), [(1, 3), (1, 3)]]),
    case("GRU", 7, 3, num_layers=2, x=[(4, 7), (2, 3)]),
    case("MultiheadAttention", 8, 2, x=CROSS),
    case("MultiheadAttention", 8, 2, dropout=0.3, bias=False, x=SELF, call={"average_attn_weights": False}),
    case("MultiheadAttention", 8, 2, dropout=0.3, x=CROSS, call={"need_weights": False, "attn_mask": PER_HEAD}),
    case("MultiheadAttention", 8, 2, kdim=3, vdim=6, batch_first=True, x=[(3, 4, 8), (3, 5, 3), (3, 5, 6)]),
    case("MultiheadAttention", 8, 2, x=[(4, 8), (5, 8), (5, 8)], call={"key_padding_mask": PADDED[1]}),
    *(
        case("MultiheadAttention", 8, 2, add_bias_kv=True, add_zero_attn=True, x=SELF, call=masks | weights)
        for masks in [{"key_padding_mask": PADDED, "attn_mask": CAUSAL}]
        for weights in ({}, {"need_weights": False})
    ),
    case("TransformerEncoderLayer", 8, 2, 12, x=(5, 3, 8)),
    case("TransformerEncoderLayer", 8, 2, 12, dropout=0.0, x=(5, 8), call={"src_mask": CAUSAL, "is_causal": True}),
    case(
        "TransformerEncoderLayer", 8, 2, 12, activation="gelu", layer_norm_eps=0.1, batch_first=True, norm_first=True,
        bias=False, x=(3, 5, 8), call={"src_mask": CAUSAL, "src_key_padding_mask": PADDED},
    ),
    case("TransformerDecoderLayer", 8, 2, 12, x=CROSS[:2], call={"memory_mask": PER_HEAD}),
    case(
        "TransformerDecoderLayer", 8, 2, 12, dropout=0.0, batch_first=True, norm_first=True, x=[(3, 5, 8), (3, 5, 8)],
        call={"tgt_mask": CAUSAL, "tgt_key_padding_mask": PADDED, "memory_key_padding_mask": PADDED.flip(0)},
    ),
]  # fmt: skip


def flat(tree):
    return [leaf for item in tree for leaf in flat(item)] if isinstance(tree, tuple | list) else [tree]


def in_torch(tensor):
    if isinstance(tensor, ab.Tensor):
        return tensor.detach().to_dense().cpu().to_torch()
    return None if tensor is None else tensor.detach().to_dense()


def trace(library, module, shapes, call, device="cpu"):
    """Everything that two steps in training and one in eval give."""
    source, found = torch.Generator().manual_seed(1), []

    def convert(value):
        return ab.from_torch(value).to(device) if library is ab and torch.is_tensor(value) else value

    def make(shape):
        if isinstance(shape, list):
            return [make(each) for each in shape]
        if torch.is_tensor(shape):
            return convert(shape)
        leaves.append(convert(3 * torch.randn(shape, generator=source)).requires_grad_())
        return leaves[-1] * 1

    for training in (True, True, False):
        leaves, inputs = [], []
        for shape in shapes:
            inputs.append(inputs[0] if isinstance(shape, str) else make(shape))
        library.manual_seed(2)
        results = flat(module.train(training)(*inputs, **{key: convert(value) for key, value in call.items()}))
        scored = [result for result in results if result is not None and result.requires_grad]
        sum((result * convert(torch.randn(result.shape, generator=source))).sum() for result in scored).backward()
        gradients = [tensor.grad for tensor in (*leaves, *module.parameters())]
        found += [*results, *flat(inputs), *gradients, *module.state_dict().values()]
        found = [None if tensor is None else in_torch(tensor).clone() for tensor in found]
        module.zero_grad()
    return found


def both(make):
    """Our module and torch's, made from the same seed, with weights that are then moved off their first values."""
    ab.manual_seed(0)
    ours = make(ab.nn)
    torch.manual_seed(0)
    theirs = make(torch.nn)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert [name for name, _ in ours.named_modules()] == [name for name, _ in theirs.named_modules()]
    assert raw.layer_parameter_names(ours._handle) == [name for name, _ in theirs.named_parameters()]
    torch.testing.assert_close({k: in_torch(v) for k, v in ours.state_dict().items()}, dict(theirs.state_dict()))
    for parameter in theirs.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    ours.load_state_dict({name: ab.from_torch(tensor) for name, tensor in theirs.state_dict().items()})
    return ours, theirs


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, rtol=2e-4, atol=2e-4)


@pytest.mark.parametrize(("name", "args", "options", "shapes", "call"), CASES)
def test_a_layer_and_its_copy_match_torch(name, args, options, shapes, call):
    ours, theirs = both(lambda nn: getattr(nn, name)(*args, **options))
    copied, expected = copy.deepcopy(ours), trace(torch, theirs, shapes, call)
    assert_same(trace(ab, ours, shapes, call), expected)
    assert_same(trace(ab, copied, shapes, call), expected)


ON_DEVICE = ("Embedding", "Conv2d", "BatchNorm2d", "RMSNorm", "LSTM", "GRU", "MultiheadAttention-key_padding_mask")


@pytest.mark.parametrize(
    ("name", "args", "options", "shapes", "call"),
    [each for each in CASES if each.id in ON_DEVICE or each.values[2].get("dropout") == 0],
)
def test_a_layer_matches_torch_on_the_simulator(name, args, options, shapes, call):
    ours, theirs = both(lambda nn: getattr(nn, name)(*args, **options))
    assert_same(trace(ab, ours.to("npu"), shapes, call, "npu"), trace(torch, theirs, shapes, call))


def encoder(nn):
    layer = nn.TransformerEncoderLayer(8, 2, 12, activation=nn.PReLU())
    return nn.TransformerEncoder(layer, 2, nn.LayerNorm(8), enable_nested_tensor=False)


def decoder(nn):
    return nn.TransformerDecoder(nn.TransformerDecoderLayer(8, 2, 12), 2, nn.LayerNorm(8))


@pytest.mark.parametrize(
    ("make", "shapes", "call", "stack", "run"),
    [
        (encoder, [(5, 3, 8)], {"mask": CAUSAL}, raw.layer_transformer_encoder, raw.layer_encode),
        (decoder, [(5, 3, 8), (4, 3, 8)], {"tgt_mask": CAUSAL}, raw.layer_transformer_decoder, raw.layer_decode),
    ],
)
def test_a_stack_matches_torch_in_python_and_in_the_runtime(make, shapes, call, stack, run):
    ours, theirs = both(make)
    expected = trace(torch, theirs, shapes, call)
    assert_same(trace(ab, ours, shapes, call), expected)
    whole = stack([layer._handle for layer in ours.layers], ours.norm._handle)
    assert raw.layer_parameter_names(whole) == list(theirs.state_dict())
    ours.forward = lambda *inputs, **masks: run(whole, *inputs, *masks.values())
    assert_same(trace(ab, ours, shapes, call), expected)


@pytest.mark.parametrize("options", [{}, {"need_weights": False}, {"key_padding_mask": ab.from_torch(PADDED)}])
def test_causal_attention_needs_no_mask(options):
    attention, x = ab.nn.MultiheadAttention(8, 2), ab.randn([5, 3, 8])
    masked, _ = attention(x, x, x, attn_mask=ab.from_torch(CAUSAL), **options)
    assert_same(in_torch(attention(x, x, x, is_causal=True, **options)[0]), in_torch(masked))


def test_every_layer_has_a_case():
    layers = {name for name, kind in vars(ab.nn).items() if inspect.isclass(kind) and hasattr(kind, "_make")}
    assert layers == {each.values[0] for each in CASES}


def defaults(function):
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


@pytest.mark.parametrize("name", sorted({each.values[0] for each in CASES}))
def test_the_defaults_are_torchs_in_python_and_in_every_other_language(name):
    kind = getattr(ab.nn, name)
    ours, theirs = defaults(kind), defaults(torch.nn.RNNBase if name in ("LSTM", "GRU") else getattr(torch.nn, name))
    if "activation" in theirs:
        theirs["activation"] = theirs["activation"].__name__
    assert {key: theirs.get(key) for key in ours} == ours
    assert [key for key in theirs if key in ours] == [key for key in ours if key in theirs]
    for key, declared in defaults(raw.layer_conv if name[:-2] == "Conv" else kind._make).items():
        assert key == "same_padding" or declared in (ours[key], (ours[key],))


INITIALISERS = [
    ("constant_", (0.5,)), ("zeros_", ()), ("ones_", ()), ("uniform_", ()), ("uniform_", (-2, 3)), ("normal_", (1, 2)),
    ("xavier_uniform_", (2,)), ("xavier_normal_", ()), ("kaiming_uniform_", ()), ("kaiming_uniform_", (0.5,)),
    ("kaiming_normal_", (0, "fan_out", "relu")), ("kaiming_normal_", (0, "fan_in", "selu")), ("orthogonal_", (2,)),
    ("dirac_", (2,)), ("eye_", ()), ("sparse_", (0.4,)),
]  # fmt: skip


@pytest.mark.parametrize(("name", "args"), INITIALISERS)
def test_an_initialiser_gives_torchs_values(name, args):
    for shape in [(6, 4), (4, 6)] if name in ("eye_", "sparse_") else [(8, 2, 3), (4, 6, 3, 3)]:
        ab.manual_seed(0)
        weight = ab.nn.Parameter(ab.full(shape, 7.0))
        assert getattr(ab.nn.init, name)(weight, *args) is weight and weight.is_leaf
        torch.manual_seed(0)
        torch.testing.assert_close(in_torch(weight), getattr(torch.nn.init, name)(torch.empty(shape), *args))
    assert defaults(getattr(ab.nn.init, name)) == defaults(getattr(torch.nn.init, name))


@pytest.mark.parametrize(
    "name", [name for name in ab.nn.init.__all__ if "generator" in defaults(getattr(ab.nn.init, name))]
)
def test_an_initialiser_draws_only_from_its_generator(name):
    before, args = ab.default_generator().get_state(), [0.5] * (name == "sparse_")
    one, two = (getattr(ab.nn.init, name)(ab.empty([6, 4]), *args, generator=ab.Generator(seed=3)) for _ in range(2))
    assert ab.equal(one, two) and ab.equal(before, ab.default_generator().get_state())


@pytest.mark.parametrize("device", ["cpu", "npu"])
@pytest.mark.parametrize(("mean", "std", "a", "b"), [(0, 1, -2, 2), (1, 0.02, -2, 2), (0, 1, 9, 10), (3, 2, -9, -1)])
def test_a_truncated_normal_has_the_quantiles_of_its_formula(mean, std, a, b, device):
    ab.manual_seed(0)
    drawn = in_torch(ab.nn.init.trunc_normal_(ab.empty([20_000], device=device), mean, std, a, b)).double().sort()[0]
    grid = torch.linspace(a, b, 40_001, dtype=torch.float64)
    shares = (-(((grid - mean) / std) ** 2) / 2).softmax(0).cumsum(0)
    assert a <= drawn[0] and drawn[-1] <= b
    assert (shares[torch.searchsorted(grid, drawn)] - torch.linspace(0, 1, len(drawn))).abs().max() < 0.02


def test_the_gains_are_torchs():
    for args in [("linear",), ("conv_transpose2d",), ("sigmoid",), ("tanh",), ("leaky_relu",), ("leaky_relu", 0.2)]:
        assert ab.nn.init.calculate_gain(*args) == pytest.approx(torch.nn.init.calculate_gain(*args))
