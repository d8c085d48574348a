// The fused LSTM and GRU cells. nn.LSTM and nn.GRU call them on any accelerator, and they have no CPU kernel.
#include <ATen/ATen.h>

#include "npu/simulator/aten/backend.h"

namespace ab::device {
namespace {

using at::Tensor;

// None becomes an undefined tensor.
Tensor pop(Stack* stack) { return torch::jit::pop(*stack).toOptional<Tensor>().value_or(Tensor()); }

Tensor with_bias(const Tensor& gates, const Tensor& bias) { return bias.defined() ? gates + bias : gates; }

std::vector<Tensor> split_gates(const Tensor& gates, int64_t count) {
  TORCH_CHECK(gates.dim() == 2 && gates.size(1) > 0 && gates.size(1) % count == 0, "expected gates of shape (batch, ",
              count, " * hidden), but got ", gates.sizes());
  return gates.chunk(count, 1);
}

// The workspace holds the four gates before activation.
void lstm_cell(Stack* stack) {
  const Tensor hidden_bias = pop(stack), input_bias = pop(stack), cx = pop(stack), hidden_gates = pop(stack);
  const Tensor workspace = with_bias(pop(stack), input_bias) + with_bias(hidden_gates, hidden_bias);
  const auto gates = split_gates(workspace, 4);
  const Tensor cy = gates[1].sigmoid() * cx + gates[0].sigmoid() * gates[2].tanh();
  torch::jit::push(*stack, gates[3].sigmoid() * cy.tanh(), cy, workspace);
}

void lstm_cell_backward(Stack* stack) {
  const bool has_bias = torch::jit::pop(*stack).toBool();
  const Tensor gates = pop(stack), cy = pop(stack), cx = pop(stack), grad_cy = pop(stack), grad_hy = pop(stack);
  split_gates(gates, 4);  // libtorch takes four for granted.
  const auto d = at::_thnn_differentiable_lstm_cell_backward(grad_hy.defined() ? grad_hy : at::zeros_like(cy), grad_cy,
                                                             gates, at::zeros_like(gates), {}, {}, cx, cy);
  torch::jit::push(*stack, std::get<0>(d), std::get<2>(d), has_bias ? std::get<0>(d).sum(0) : Tensor());
}

// The workspace holds two gates before activation, both parts of the candidate, and the old state.
void gru_cell(Stack* stack) {
  const Tensor hidden_bias = pop(stack), input_bias = pop(stack), hx = pop(stack);
  const auto hidden = split_gates(with_bias(pop(stack), hidden_bias), 3);
  const auto input = split_gates(with_bias(pop(stack), input_bias), 3);
  const Tensor reset = input[0] + hidden[0], update = input[1] + hidden[1];
  const Tensor candidate = (input[2] + reset.sigmoid() * hidden[2]).tanh_();
  torch::jit::push(*stack, candidate + update.sigmoid() * (hx - candidate),
                   at::cat({reset, update, input[2], hidden[2], hx}, 1));
}

void gru_cell_backward(Stack* stack) {
  const bool has_bias = torch::jit::pop(*stack).toBool();
  const auto saved = split_gates(pop(stack), 5);
  const Tensor hidden_gates = at::constant_pad_nd(saved[3], {2 * saved[3].size(1), 0});
  const auto [input, hidden, hx, unused, unused_too] = at::_thnn_differentiable_gru_cell_backward(
      pop(stack), at::cat({saved[0], saved[1], saved[2]}, 1), hidden_gates, saved[4], {}, {});
  torch::jit::push(*stack, input, hidden, hx, has_bias ? input.sum(0) : Tensor(), has_bias ? hidden.sum(0) : Tensor());
}

}  // namespace

void register_recurrent_cells(torch::Library& aten) {
  aten.impl("_thnn_fused_lstm_cell", launching_kernel(lstm_cell));
  aten.impl("_thnn_fused_lstm_cell_backward_impl", launching_kernel(lstm_cell_backward));
  aten.impl("_thnn_fused_gru_cell", launching_kernel(gru_cell));
  aten.impl("_thnn_fused_gru_cell_backward", launching_kernel(gru_cell_backward));
  torch::Library& meta = library("aten", c10::DispatchKey::Meta);  // For --fit.
  const auto run = [](Body body, auto&, auto, Stack* stack) { body(stack); };
  meta.impl("_thnn_fused_gru_cell", boxed_kernel(run, gru_cell));
  meta.impl("_thnn_fused_gru_cell_backward", boxed_kernel(run, gru_cell_backward));
}

}  // namespace ab::device
