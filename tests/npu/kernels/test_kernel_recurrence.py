"""The recurrent layers' variants and backward steps, against torch's own layers."""

import pytest
import torch
from npu_harness import agrees, call, gradients, matches, randn, rejections, wide
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

STEPS, BATCH, FEATURES, WIDTH = 4, 3, 5, 2
X, LENGTHS, BATCH_SIZES = randn(STEPS, BATCH, FEATURES), [4, 2, 1], torch.tensor([3, 2, 1, 1])
H, C, SERIES = randn(1, BATCH, WIDTH), randn(1, BATCH, WIDTH), [randn(STEPS, BATCH, WIDTH) for _ in range(3)]
JOINED = {"input": X, "weight": randn(FEATURES + WIDTH, 4 * WIDTH), "bias": randn(4 * WIDTH)}
ONE_LAYER = {"has_biases": True, "num_layers": 1, "dropout": 0.0, "train": True, "bidirectional": False}


def layers(x, hx, params, lengths=None, **options):
    """y and the last states of torch's LSTM, or with one state of its GRU."""
    options = ONE_LAYER | options
    function, hx = (torch.lstm, hx) if len(hx) == 2 else (torch.gru, hx[0])
    if lengths is None:
        return list(function(x, hx, params, **{"batch_first": False} | options))
    packed = pack_padded_sequence(x, lengths)
    y, *last = function(packed.data, packed.batch_sizes, hx, params, **options)
    return [pad_packed_sequence(packed._replace(data=y))[0], *last]


def joined(x, weight, bias, h, c, lengths=None, backwards=False):
    params = [weight[:FEATURES].T, weight[FEATURES:].T, bias, bias * 0]
    y, h, c = layers(x, [h.repeat(2, 1, 1), c.repeat(2, 1, 1)], params * 2, lengths, bidirectional=True)
    return [y.chunk(2, 2)[backwards], h[int(backwards)], c[int(backwards)]]


PACKED = JOINED | {"batch_sizes": BATCH_SIZES, "h": H, "c": C, "batch_first": False, "flag_seq": True} | ONE_LAYER
PACKED |= {"seq_mask": (torch.arange(BATCH) < BATCH_SIZES[:, None])[..., None].half(), "direction": False}
test_lstm_data_errors = rejections("npu_lstm_data", PACKED, ("must broadcast", {"seq_mask": randn(2, 2, 2)}))


@pytest.mark.parametrize("backwards", [False, True])
def test_an_lstm_keeps_the_state_of_a_sequence_that_has_ended(backwards):
    y, h, c, *_ = call("npu_lstm_data", **PACKED | {"direction": backwards})
    exact = joined(*map(wide, (*JOINED.values(), H, C)), LENGTHS, backwards)
    agrees([y, h[backwards - 1], c[backwards - 1]], exact, torch.float32)


def joined_gradients(a, h, c, grads, *more):
    grads = [grads[0], grads[1][-1], grads[2][-1]]
    return gradients(lambda *leaves: joined(*leaves, *more), grads, a.input, a.weight, a.bias, h, c)


GATES = dict.fromkeys(["i", "j", "f", "o", "tanhc"], SERIES[0])
SAVED = dict.fromkeys(["y_output", "h_output", "c_output"], SERIES[0])
test_lstm_backward = matches(
    "npu_lstm_backward",
    JOINED | dict(zip(["grady", "gradh", "gradc"], SERIES, strict=True)) | {"hx": H, "cx": C} | SAVED | GATES,
    lambda a: joined_gradients(a, a.hx, a.cx, [a.grady, a.gradh, a.grady * 0 if a.gradc is None else a.gradc]),
    ("each gradient must have shape", {"gradh": H}),
    {"gradc": None},
)
test_lstm_data_backward = matches(
    "npu_lstm_data_backward",
    JOINED
    | dict(zip(["grady_opt", "gradh_opt", "gradc_opt"], SERIES, strict=True))
    | {"batch_sizes": BATCH_SIZES, "init_h": H, "init_c": C, "flag_direction": False}
    | dict.fromkeys("yhc", SERIES[0])
    | GATES,
    lambda a: joined_gradients(
        a, a.init_h, a.init_c, [a.grady_opt, a.gradh_opt, a.gradc_opt], LENGTHS, a.flag_direction
    ),
    ("batch_sizes must hold values", {"batch_sizes": BATCH_SIZES + 1}),
    {"flag_direction": True},
)

CELL = {"input": X[0], "w_ih": randn(FEATURES, 4 * WIDTH), "w_hh": randn(WIDTH, 4 * WIDTH), "h": H[0], "c": C[0]}
BIASES = {"b_ih": randn(4 * WIDTH), "b_hh": randn(4 * WIDTH)}


def cell(x, w_ih, w_hh, b_ih, b_hh, h, c):
    h, c = torch.lstm_cell(x, [h, c], w_ih.T, w_hh.T, b_ih, b_hh)
    return [h[None], h, c]


test_lstm_cell = matches(
    "npu_lstm_cell",
    CELL | BIASES,
    lambda a: [*cell(a.input, a.w_ih, a.w_hh, a.b_ih, a.b_hh, a.h, a.c), *[None] * 5],
    ("must be given together", {"b_hh": None}),
)
CELL_GATES = dict(zip(GATES, call("npu_lstm_cell", **CELL | BIASES)[3:], strict=True))
test_lstm_cell_backward = matches(
    "npu_lstm_cell_backward",
    CELL | {"grady": SERIES[0][:1], "gradh": SERIES[1][0], "gradc": SERIES[2][0]} | SAVED | CELL_GATES,
    lambda a: gradients(
        cell, [a.grady, a.gradh, a.gradc], a.input, a.w_ih, a.w_hh, *map(wide, BIASES.values()), a.h, a.c
    ),
    ("w_hh must have shape", {"w_hh": X[0]}),
)

GRU = {"weight_input": randn(FEATURES, 3 * WIDTH), "weight_hidden": randn(WIDTH, 3 * WIDTH), "input": X}
GRU |= {"bias_input": randn(3 * WIDTH), "bias_hidden": randn(3 * WIDTH), "hx": H}
test_gru_backward = matches(
    "npu_gru_backward",
    GRU
    | {"grady": SERIES[0], "gradh": SERIES[1], "seq_length": H}
    | dict.fromkeys(["y_output", "h_output", "output_updata", "output_reset", "output_new", "hidden_new"], SERIES[0]),
    lambda a: gradients(
        lambda w, u, x, b, d, h: layers(x, [h], [w.T, u.T, b, d]),
        [a.grady, a.gradh[-1:]],
        *(getattr(a, name) for name in GRU),
    ),
    ("the state's weight must have shape", {"weight_hidden": X[0]}),
)


def stack(module, states, saved):
    """The tests of two bidirectional layers, forward and backward."""
    name, options = f"_{module.__name__.lower()}_npu", {"num_layers": 2, "bidirectional": True}
    params = [item.detach() for item in module(FEATURES, WIDTH, **options).parameters()]
    hx = [randn(4, BATCH, WIDTH) for _ in states]
    given = ONE_LAYER | options | {"input": X, "hx": hx if len(hx) == 2 else hx[0], "params": params}
    packed = {"input": X.flatten(0, 1), "batch_sizes": BATCH_SIZES}
    grads = {"grad_y": randn(STEPS, BATCH, 2 * WIDTH)} | {key: randn(4, BATCH, WIDTH) for key in states}

    def run(a, x, *rest):
        if a.batch_sizes is not None:
            return layers(x.view(X.shape), rest[: len(hx)], rest[len(hx) :], LENGTHS, **options)
        return layers(x, rest[: len(hx)], rest[len(hx) :], batch_first=a.batch_first, **options)

    def forward(a):
        return [*run(a, a.input, *map(wide, hx + params)), *[None] * len(saved)]

    def backward(a):
        seeds = [getattr(a, key) for key in grads]
        x, *rest = gradients(lambda *leaves: run(a, *leaves), seeds, a.input, *map(wide, hx + params))
        return [x, rest[:2] if len(hx) == 2 else rest[0], rest[len(hx) :]]

    too_few = ("params must hold 16", {"params": params[1:]})
    return (
        matches(name, given, forward, too_few, packed, {"input": X.transpose(0, 1), "batch_first": True}),
        matches(f"{name}_backward", given | grads | dict.fromkeys(saved, H), backward, too_few, packed),
    )


test_lstm_stack, test_lstm_stack_backward = stack(torch.nn.LSTM, ["grad_hy", "grad_cy"], [*"ijfohc", "tanhc"])
test_gru_stack, test_gru_stack_backward = stack(torch.nn.GRU, ["grad_h"], ["r", "z", "n", "h_n", "h"])


def test_a_stack_returns_its_gates_in_upstreams_order():
    lstm, gru = (
        [item.detach() for item in kind(FEATURES, WIDTH).parameters()] for kind in (torch.nn.LSTM, torch.nn.GRU)
    )
    y, _, _, i, j, f, o, h, c, tanhc = call("_lstm_npu", X, [H, C], lstm, **ONE_LAYER)
    torch.testing.assert_close([h[0], h, tanhc, c[:, 0]], [y, o * tanhc, c.tanh(), f[:, 0] * C + (i * j)[:, 0]])
    y, _, r, z, n, h_n, h = call("_gru_npu", X, H, gru, **ONE_LAYER)
    fresh = torch.tanh(X @ gru[0][-WIDTH:].T + gru[2][-WIDTH:] + r * h_n)
    torch.testing.assert_close([h[0], n, h[:, 0]], [y, fresh, n[:, 0].lerp(H, z[:, 0])])
