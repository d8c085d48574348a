"""Graphs that hold one device's own operators, on another device."""

import pytest
import torch
from program_tools import Lambda, assert_same, edited, export, ours
from torch import nn
from torch.nn.functional import scaled_dot_product_attention as attention

import atenbind as ab

aten = torch.ops.aten


def assert_runs_on(devices, file, inputs, expected):
    for device in devices:
        assert_same(ab.load_program(file, device)(*ours(inputs, device)), expected, atol=1e-5, rtol=1e-4)


def test_the_flash_attention_of_the_cpu_moves(file):
    def attend(query, key, mask):
        flash = aten._scaled_dot_product_flash_attention_for_cpu
        causal = flash(query, key, key, 0.0, True, attn_mask=mask, scale=0.3)[0]
        return causal, flash(query, key, key)[0].transpose(1, 2).reshape(2, 3, 32)

    inputs = torch.randn(2, 3, 4, 8).transpose(1, 2), torch.randn(2, 2, 5, 8), torch.randn(3, 5)
    assert_runs_on(["cpu", "npu"], export(file, attend, *inputs), inputs, attend(*inputs))
    # Like a real accelerator, and unlike the simulator, the meta device has no such kernel.
    assert ab.load_program(file, "meta")(*ours(inputs, "meta"))[1].shape == (2, 3, 32)


@pytest.mark.parametrize("has_biases", [True, False])
def test_the_lstm_of_onednn_moves(file, has_biases):
    lstm = nn.LSTM(3, 4, bias=has_biases, bidirectional=True)

    def layers(self, x, state):
        results = []
        for is_reversed, weights in enumerate(self.lstm.all_weights):
            options = bool(is_reversed), [], 2, 4, 1, has_biases, False, False, False
            results += aten.mkldnn_rnn_layer(x, *(weights * 2)[:4], state, -state, *options)[:3]
        return torch.cat(results[::3], -1), (torch.cat(results[1::3]), torch.cat(results[2::3]))

    x, state = torch.randn(5, 2, 3), torch.randn(1, 2, 4)
    expected = lstm(x, (state.repeat(2, 1, 1), -state.repeat(2, 1, 1)))
    assert_runs_on(["npu"], export(file, Lambda(layers, lstm=lstm), x, state), (x, state), expected)


def test_the_attention_kernels_of_accelerators_move_to_the_cpu(file):
    def attend(query, key, bias):
        return [
            aten._scaled_dot_product_flash_attention(query, key, key, 0.0, True)[0],
            aten._scaled_dot_product_efficient_attention(query, key, key, bias, False, scale=0.5)[0],
            aten._scaled_dot_product_cudnn_attention(query, key, key, None, False, 0.0, True)[0],
            aten._scaled_dot_product_fused_attention_overrideable(query, key, key, bias)[0],
        ]

    query, key, bias = inputs = torch.randn(1, 2, 3, 8), torch.randn(1, 2, 5, 8), torch.randn(1, 2, 3, 5)
    expected = [
        attention(query, key, key, torch.ones(3, 5, dtype=torch.bool).tril(2)),
        attention(query, key, key, bias, scale=0.5),
        attention(query, key, key, is_causal=True),
        attention(query, key, key, bias),
    ]
    assert_runs_on(["cpu"], export(file, attend, *inputs), inputs, expected)


@pytest.mark.parametrize(("mode", "kind"), [(1, nn.RNN), (2, nn.LSTM), (3, nn.GRU)])
def test_the_recurrent_layers_of_cudnn_move(file, mode, kind):
    def recur(self, x, state):
        weights, cell = list(self.layer.parameters()), -state if mode == 2 else None
        return aten._cudnn_rnn(x, weights, 4, None, state, cell, mode, 4, 0, 2, True, 0.0, False, False, [], None)[:2]

    layer, x, state = kind(3, 4, 2, batch_first=True), torch.randn(2, 5, 3), torch.randn(2, 2, 4)
    output, last = layer(x, (state, -state) if mode == 2 else state)
    expected = output, last[0] if mode == 2 else last
    assert_runs_on(["cpu", "npu"], export(file, Lambda(recur, layer=layer), x, state), (x, state), expected)


def test_fused_cells_recorded_on_the_npu_move_to_the_cpu(file):
    def cells(x, state, lstm, gru):
        def gates(weights):
            return x @ weights[0].t(), state @ weights[1].t()

        hidden, cell, _ = ab.ops.aten._thnn_fused_lstm_cell(*gates(lstm), -state, *lstm[2:])
        return hidden, cell, ab.ops.aten._thnn_fused_gru_cell(*gates(gru), state, *gru[2:])[0]

    lstm, gru, x, state = nn.LSTMCell(3, 4), nn.GRUCell(3, 4), torch.randn(2, 3), torch.randn(2, 4)
    inputs = x, state, list(lstm.parameters()), list(gru.parameters())
    ab.record(cells, *ours(inputs, "npu")).save(file)
    assert_runs_on(["cpu", "npu"], file, inputs, (*lstm(x, (state, -state)), gru(x, state)))


def test_the_batch_norm_of_cudnn_moves(file, tmp_path):
    def use_cudnn(model):
        (node,) = model["graph_module"]["graph"]["nodes"]
        node["target"] = "torch.ops.aten.cudnn_batch_norm.default"
        node["inputs"][-2]["name"], node["inputs"][-1]["name"] = "exponential_average_factor", "epsilon"

    def normalize(x, weight, bias, mean, variance):
        return aten.native_batch_norm(x, weight, bias, mean, variance, False, 0.1, 1e-3)[0]

    inputs = torch.randn(2, 3, 4), torch.randn(3), torch.randn(3), torch.randn(3), torch.rand(3)
    moved = edited(export(file, normalize, *inputs), tmp_path / "cudnn.pt2", use_cudnn)
    assert_runs_on(["cpu"], moved, inputs, normalize(*inputs))
