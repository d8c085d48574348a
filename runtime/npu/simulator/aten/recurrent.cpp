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

// The workspace holds the four gates after activation.
void lstm_cell(Stack* stack) {
  const Tensor hidden_bias = pop(stack), input_bias = pop(stack), cx = pop(stack);
  const Tensor hidden_gates = pop(stack), input_gates = pop(stack);
  Tensor workspace = with_bias(input_gates, input_bias) + with_bias(hidden_gates, hidden_bias);
  Tensor hy, cy;
  {
    const auto gates = split_gates(workspace, 4);
    cy = gates[1].sigmoid_() * cx + gates[0].sigmoid_() * gates[2].tanh_();
    hy = gates[3].sigmoid_() * cy.tanh();
  }
  torch::jit::push(*stack, std::move(hy), std::move(cy), std::move(workspace));
}

void lstm_cell_backward(Stack* stack) {
  const bool has_bias = torch::jit::pop(*stack).toBool();
  const Tensor workspace = pop(stack), cy = pop(stack), cx = pop(stack), grad_cy = pop(stack);
  Tensor grad_hy = pop(stack);
  if (!grad_hy.defined()) grad_hy = at::zeros_like(cy);
  const auto gates = split_gates(workspace, 4);
  const Tensor &input = gates[0], &forget = gates[1], &candidate = gates[2], &output = gates[3];
  const Tensor tanh_cy = cy.tanh();
  Tensor grad_cell = at::tanh_backward(grad_hy * output, tanh_cy);
  if (grad_cy.defined()) grad_cell += grad_cy;
  Tensor grad_gates =
      at::cat({at::sigmoid_backward(grad_cell * candidate, input), at::sigmoid_backward(grad_cell * cx, forget),
               at::tanh_backward(grad_cell * input, candidate), at::sigmoid_backward(grad_hy * tanh_cy, output)},
              1);
  Tensor grad_bias = has_bias ? grad_gates.sum(0) : Tensor();
  torch::jit::push(*stack, std::move(grad_gates), grad_cell * forget, std::move(grad_bias));
}

// The workspace holds the three gates after activation, the old state, and the hidden part of the candidate.
void gru_cell(Stack* stack) {
  const Tensor hidden_bias = pop(stack), input_bias = pop(stack), hx = pop(stack);
  const auto hidden = split_gates(with_bias(pop(stack), hidden_bias), 3);
  const auto input = split_gates(with_bias(pop(stack), input_bias), 3);
  const Tensor reset = (input[0] + hidden[0]).sigmoid_();
  const Tensor update = (input[1] + hidden[1]).sigmoid_();
  const Tensor candidate = (input[2] + reset * hidden[2]).tanh_();
  torch::jit::push(*stack, candidate + update * (hx - candidate),
                   at::cat({reset, update, candidate, hx, hidden[2]}, 1));
}

void gru_cell_backward(Stack* stack) {
  const bool has_bias = torch::jit::pop(*stack).toBool();
  const auto saved = split_gates(pop(stack), 5);
  const Tensor grad_hy = pop(stack);
  const Tensor &reset = saved[0], &update = saved[1], &candidate = saved[2], &hx = saved[3], &hidden = saved[4];
  const Tensor grad_update = at::sigmoid_backward(grad_hy * (hx - candidate), update);
  const Tensor grad_candidate = at::tanh_backward(grad_hy * (1 - update), candidate);
  const Tensor grad_reset = at::sigmoid_backward(grad_candidate * hidden, reset);
  Tensor grad_input = at::cat({grad_reset, grad_update, grad_candidate}, 1);
  Tensor grad_hidden = at::cat({grad_reset, grad_update, grad_candidate * reset}, 1);
  Tensor grad_input_bias = has_bias ? grad_input.sum(0) : Tensor();
  Tensor grad_hidden_bias = has_bias ? grad_hidden.sum(0) : Tensor();
  torch::jit::push(*stack, std::move(grad_input), std::move(grad_hidden), grad_hy * update, std::move(grad_input_bias),
                   std::move(grad_hidden_bias));
}

}  // namespace

void register_recurrent_cells(torch::Library& aten) {
  aten.impl("_thnn_fused_lstm_cell", launching_kernel(lstm_cell));
  aten.impl("_thnn_fused_lstm_cell_backward_impl", launching_kernel(lstm_cell_backward));
  aten.impl("_thnn_fused_gru_cell", launching_kernel(gru_cell));
  aten.impl("_thnn_fused_gru_cell_backward", launching_kernel(gru_cell_backward));
}

}  // namespace ab::device
