// Recurrent layers.
#include "npu/convolution.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> convolution::npu_lstm(
    const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& /*seq_mask*/, const Tensor& h,
    const Tensor& c, bool has_biases, int64_t num_layers, double dropout, bool /*train*/, bool bidirectional,
    bool batch_first, bool flag_seq, bool direction) {
  unsupported(num_layers != 1, "num_layers other than 1");
  unsupported(dropout != 0, "dropout");
  unsupported(bidirectional, "bidirectional=True");
  unsupported(batch_first, "batch_first=True");
  unsupported(flag_seq, "flag_seq=True");
  Check("input", input).dtype(kHalfOrFloat).rank(3);
  Check("h", h).rank(3);
  if (!yields(std::vector<Result>(8, {Shape(input).with(2, h.sym_size(2)), input.scalar_type()}))) return {};
  const int64_t steps = input.size(0), features = input.size(2);
  require_positive("the length of input", steps);
  Check("h", h).dtype(kHalfOrFloat).shape({1, input.size(1), kAny});
  Check("c", c).dtype(kHalfOrFloat).shape(h.sizes());
  const int64_t width = h.size(2);
  Check("weight", weight).dtype(kHalfOrFloat).shape({features + width, 4 * width});
  Check("bias", bias).dtype(kHalfOrFloat).shape({4 * width});

  const Tensors weights = f32(weight).split_with_sizes({features, width});
  const Tensor projected = f32(input).matmul(weights[0]);
  const Tensors driven = (has_biases ? projected + bias : projected).unbind();
  Tensor hidden = f32(h)[0], cell = f32(c)[0];
  std::vector<Tensors> history(7, Tensors(steps));
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t t = direction ? steps - 1 - step : step;
    const Tensors gates = at::addmm(driven[t], hidden, weights[1]).chunk(4, 1);
    const Tensor i = gates[0].sigmoid(), f = gates[1].sigmoid(), j = gates[2].tanh(), o = gates[3].sigmoid();
    cell = f * cell + i * j;
    const Tensor squashed = cell.tanh();
    hidden = o * squashed;
    auto series = history.begin();
    for (const Tensor& value : {hidden, cell, i, j, f, o, squashed}) (*series++)[t] = value;
  }
  const auto all = [&](int series) { return at::stack(history[series]); };
  return {all(0), all(0), all(1), all(2), all(3), all(4), all(5), all(6)};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> convolution::npu_gru(
    const Tensor& input, const Tensor& hx, const Tensor& weight_input, const Tensor& weight_hidden,
    const Tensor& bias_input, const Tensor& bias_hidden, const Tensor& /*seq_length*/, bool has_biases,
    int64_t num_layers, double dropout, bool /*train*/, bool bidirectional, bool batch_first) {
  unsupported(num_layers != 1, "num_layers other than 1");
  unsupported(dropout != 0, "dropout");
  unsupported(bidirectional, "bidirectional=True");
  unsupported(batch_first, "batch_first=True");
  Check("input", input).dtype(kHalfOrFloat).rank(3);
  require_positive("the length of input", input.sym_size(0));
  Check("hx", hx).dtype(kHalfOrFloat).shapes({{input.sym_size(1), kAny}, {1, input.sym_size(1), kAny}});
  const Size width = hx.sym_size(-1);
  Check("weight_input", weight_input).dtype(kHalfOrFloat).shape({input.sym_size(2), width * 3});
  Check("weight_hidden", weight_hidden).dtype(kHalfOrFloat).shape({width, width * 3});
  Check("bias_input", bias_input).dtype(kHalfOrFloat).shape({width * 3});
  Check("bias_hidden", bias_hidden).same(bias_input);
  const Result steps(Shape(input).with(2, width), bias_input.scalar_type());
  if (!yields({steps, steps, steps, steps, steps, steps})) return {};
  const auto biased = [&](const Tensor& x, const Tensor& bias) { return (has_biases ? x + bias : x).chunk(3, -1); };
  const Tensor recurrent = f32(weight_hidden);
  Tensor h = f32(hx).flatten(0, -2);
  Tensors trace;
  for (const Tensor& projected : f32(input).matmul(f32(weight_input)).unbind()) {
    const Tensors x = biased(projected, bias_input), old = biased(h.mm(recurrent), bias_hidden);
    const Tensor reset = (x[0] + old[0]).sigmoid(), update = (x[1] + old[1]).sigmoid(),
                 fresh = (x[2] + reset * old[2]).tanh();
    h = fresh.lerp(h, update);
    trace.push_back(at::stack({h, update, reset, fresh, old[2]}));
  }
  const Tensors all = at::stack(trace, 1).unbind();
  return {all[0], all[0], all[1], all[2], all[3], all[4]};
}

}  // namespace ab::kernels
