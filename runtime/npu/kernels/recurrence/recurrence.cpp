// LSTM and GRU layers, and their gradients.
#include "generated/npu/recurrence.h"
#include "npu/kernels/common/gradient.h"

namespace ab::kernels {
namespace {

// One direction of one time-major layer. The weights are (inputs, gates * width).
struct Layer {
  Tensor input, w_input, w_hidden;
  Tensors state;  // h, and for an LSTM also c.
  OptionalTensor b_input = {}, b_hidden = {};
  bool reversed = false;
  OptionalTensor mask = {};  // It broadcasts to (steps, batch, width). Where it is 0, y is 0 and the state stays.
};

Tensors lstm_step(const Tensors& gates, const Tensor& c) {
  const Tensor i = gates[0].sigmoid(), f = gates[1].sigmoid(), j = gates[2].tanh(), o = gates[3].sigmoid();
  const Tensor cell = f * c + i * j, squashed = cell.tanh();
  return {o * squashed, cell, i, j, f, o, squashed};
}

Tensors gru_step(const Tensors& x, const Tensors& old, const Tensor& h) {
  const Tensor reset = (x[0] + old[0]).sigmoid(), update = (x[1] + old[1]).sigmoid();
  const Tensor fresh = (x[2] + reset * old[2]).tanh();
  return {fresh.lerp(h, update), update, reset, fresh, old[2]};
}

// Returns y and then the results of a step, each for every step.
Tensors unroll(const Layer& layer) {
  const bool lstm = layer.state.size() == 2;
  Check("input", layer.input).dtype(kHalfOrFloat).rank(3);
  const int64_t steps = layer.input.size(0), batch = layer.input.size(1), width = layer.state[0].size(-1);
  require_positive("the length of input", steps);
  require_positive("the width of the state", width);
  Tensors state, trace(steps);
  for (const Tensor& part : layer.state) {
    Check("each state", part).dtype(kHalfOrFloat).shapes({{batch, width}, {1, batch, width}});
    state.push_back(f32(part).flatten(0, -2));
  }
  const int64_t gates = (lstm ? 4 : 3) * width;
  Check("the input's weight", layer.w_input).dtype(kHalfOrFloat).shape({layer.input.size(2), gates});
  Check("the state's weight", layer.w_hidden).dtype(kHalfOrFloat).shape({width, gates});
  for (const auto& bias : {layer.b_input, layer.b_hidden}) Check("each bias", bias).dtype(kHalfOrFloat).shape({gates});
  Check("the mask of the sequences", layer.mask).rank(3).broadcasts_to({steps, batch, width});
  const Tensors driven = plus(f32(layer.input).matmul(f32(layer.w_input)), layer.b_input).unbind();
  const Tensor recurrent = f32(layer.w_hidden);
  for (int64_t step = 0; step < steps; ++step) {
    const int64_t t = layer.reversed ? steps - 1 - step : step;
    const Tensor own = plus(state[0].mm(recurrent), layer.b_hidden);
    Tensors now = lstm ? lstm_step((driven[t] + own).chunk(4, 1), state[1])
                       : gru_step(driven[t].chunk(3, 1), own.chunk(3, 1), state[0]);
    const Tensor live = layer.mask ? layer.mask->expand({steps, batch, width})[t].ne(0) : at::ones({}, at::kBool);
    for (size_t k = 0; k < state.size(); ++k) state[k] = now[k] = now[k].where(live, state[k]);
    now.insert(now.begin(), now[0] * live);
    trace[t] = at::stack(now);
  }
  return at::stack(trace, 1).unbind();
}

// From how many sequences each step has.
Tensor packed_mask(const Tensor& batch_sizes, int64_t batch) {
  Check("batch_sizes", batch_sizes).dtype(kIndices).rank(1).values(0, batch);
  return at::arange(batch, at::kLong).lt(batch_sizes.unsqueeze(1)).unsqueeze(2);
}

// Checks what the operators of one layer share, and states `count` results of a value for each step.
bool yields_steps(const auto& args, std::string_view name, const Tensor& h, size_t count, at::ScalarType dtype) {
  unsupported(args.num_layers != 1, "num_layers other than 1");
  unsupported(args.dropout != 0, "dropout");
  unsupported(args.bidirectional, "bidirectional=True");
  unsupported(args.batch_first, "batch_first=True");
  Check("input", args.input).rank(3);
  Check(name, h).rank(2, 3);
  return yields(std::vector<Result>(count, {Shape(args.input).with(2, h.sym_size(-1)), dtype}));
}

// `in` holds the input, both weights joined, the bias, h and c.
Layer joined_lstm(const Tensors& in, bool reversed, const OptionalTensor& mask = {}) {
  Check("input", in[0]).rank(3);
  Check("h", in[3]).rank(3);
  Check("weight", in[1]).shape({in[0].size(2) + in[3].size(2), 4 * in[3].size(2)});
  const Tensors weights = in[1].split_with_sizes({in[0].size(2), in[3].size(2)});
  return {in[0], weights[0], weights[1], {in[3], in[4]}, in[2], {}, reversed, mask};
}

// The gradients of `inputs`, from those of y and of each state. Upstream takes the last step of the latter.
Tensors layer_gradients(const Tensors& inputs, const std::vector<OptionalTensor>& grads,
                        c10::function_ref<Layer(const Tensors&)> layer_of) {
  return gradients_of(inputs, at::ones({}, at::kFloat), [&](const Tensors& in) {
    const Layer layer = layer_of(in);
    const Tensors series = unroll(layer);
    Tensor total = at::zeros({}, at::kFloat);
    for (size_t k = 0; k < grads.size(); ++k) {
      Check("each gradient", grads[k]).dtype(kHalfOrFloat).shape(series[k]);
      if (!grads[k]) continue;
      const Tensor grad = savable(*grads[k]);
      total = total + (k == 0 ? series[0] * grad : series[k][layer.reversed ? 0 : -1] * grad[-1]).sum();
    }
    return total;
  });
}

// PyTorch's stack of layers. Returns y, each last state, and then the results of a step for every layer and step.
Tensors stack_layers(const auto& args, Tensor x, const Tensors& hx, const Tensors& params) {
  unsupported(args.dropout != 0 && args.train && args.num_layers > 1, "dropout");
  require_range("num_layers", args.num_layers, 1, 1024);
  const int64_t directions = 1 + args.bidirectional, count = directions * args.num_layers;
  const int64_t each = args.has_biases ? 4 : 2;
  require(std::ssize(params) == count * each, "params must hold ", count * each, " tensors, not ", params.size());
  for (const Tensor& state : hx) Check("hx", state).shape({count, kAny, kAny}).shape(hx[0]);
  const bool packed = args.batch_sizes && args.batch_sizes->sym_numel().maybe_as_int() != 0;
  const bool swapped = args.batch_first == true;
  require(!packed || !swapped, "batch_sizes cannot go with batch_first");
  const Size batch = hx[0].sym_size(1), width = hx[0].sym_size(2);
  Check("input", x).rank(packed ? 2 : 3);
  const Size steps = packed ? args.batch_sizes->sym_numel() : x.sym_size(swapped);
  const at::ScalarType dtype = x.scalar_type();
  std::vector<Result> results{{Shape{swapped ? batch : steps, swapped ? steps : batch, width * directions}, dtype}};
  for (const Tensor& state : hx) results.emplace_back(state, dtype);
  for (size_t k = 0; k < 3 + 2 * hx.size(); ++k)
    results.push_back(args.train ? Result({count, steps, batch, width}, dtype) : nothing(dtype));
  if (!yields(results)) return {};
  if (packed) Check("input", x).shape({steps * batch, kAny});
  x = packed ? x.unflatten(0, Shape{steps, batch}.ints()) : x.transpose(0, swapped);
  Tensors all, last;
  for (int64_t n = 0; n < count; ++n) {
    const Tensor* own = &params[n * each];
    for (const Tensor& weight : {own[0], own[1]}) Check("each weight", weight).rank(2);
    Layer layer{x, own[0].t(), own[1].t(), {}, {}, {}, n % directions == 1};
    for (const Tensor& state : hx) layer.state.push_back(state[n]);
    if (args.has_biases) std::tie(layer.b_input, layer.b_hidden) = std::tie(own[2], own[3]);
    if (packed) layer.mask = packed_mask(*args.batch_sizes, x.size(1));
    all.push_back(at::stack(unroll(layer)));
    last.push_back(all.back().narrow(0, 1, hx.size()).select(1, layer.reversed ? 0 : -1));
    if (n % directions == directions - 1) x = layer.reversed ? at::cat({all[n - 1][0], all[n][0]}, 2) : all[n][0];
  }
  Tensors found = at::stack(last, 1).unbind();
  found.insert(found.begin(), x.transpose(0, swapped));
  for (const Tensor& series : at::stack(all, 1).slice(0, 1).unbind()) found.push_back(args.train ? series : Tensor());
  return found;
}

// The gradients of the input, of each state, and of the parameters.
Tensors stack_gradients(const auto& args, const Tensors& hx, const Tensors& grads) {
  Tensors inputs = hx;
  inputs.insert(inputs.begin(), args.input);
  inputs.insert(inputs.end(), args.params.begin(), args.params.end());
  Tensors found = gradients_of(inputs, at::ones({}, at::kFloat), [&](const Tensors& in) {
    const auto first = in.begin() + grads.size();
    const Tensors results = stack_layers(args, in[0], {in.begin() + 1, first}, {first, in.end()});
    Tensor total = at::zeros({}, at::kFloat);
    for (size_t k = 0; k < grads.size(); ++k) {
      Check("each gradient", grads[k]).dtype(kHalfOrFloat).shape(results[k]);
      total = total + (results[k] * savable(grads[k])).sum();
    }
    return total;
  });
  found.resize(inputs.size());
  return found;
}

}  // namespace

Tuple<8> recurrence::npu_lstm(const npu_lstm_args& args) {
  if (!yields_steps(args, "h", args.h, 8, args.input.scalar_type())) return {};
  guessing(args.flag_seq, "past its sequence's end, an LSTM's y is 0 and its state stays");
  Layer layer = joined_lstm({args.input, args.weight, args.bias, args.h, args.c}, args.direction);
  if (!args.has_biases) layer.b_input.reset();
  if (args.flag_seq) layer.mask = args.seq_mask;
  return as_tuple<8>(unroll(layer));
}

Tuple<5> recurrence::npu_lstm_backward(const npu_lstm_backward_args& args) {
  return as_tuple<5>(layer_gradients({args.input, args.weight, args.bias, args.hx, args.cx},
                                     {args.grady, args.gradh, args.gradc},
                                     [](const Tensors& in) { return joined_lstm(in, false); }));
}

Tuple<5> recurrence::npu_lstm_data_backward(const npu_lstm_data_backward_args& args) {
  return as_tuple<5>(layer_gradients({args.input, args.weight, args.bias, args.init_h, args.init_c},
                                     {args.grady_opt, args.gradh_opt, args.gradc_opt}, [&](const Tensors& in) {
                                       Check("input", in[0]).rank(3);
                                       return joined_lstm(in, args.flag_direction,
                                                          packed_mask(args.batch_sizes, in[0].size(1)));
                                     }));
}

Tuple<8> recurrence::npu_lstm_cell(const npu_lstm_cell_args& args) {
  require_together("b_ih", args.b_ih.has_value(), "b_hh", args.b_hh.has_value());
  Check("h", args.h).rank(2);
  const Result state(args.h, args.input.scalar_type()), step(Shape{1} + args.h, state.dtype);
  if (!yields({step, state, state, step, step, step, step, step})) return {};
  return as_tuple<8>(unroll({args.input.unsqueeze(0), args.w_ih, args.w_hh, {args.h, args.c}, args.b_ih, args.b_hh}));
}

// It is not given the biases, so it must start from the gates.
Tuple<7> recurrence::npu_lstm_cell_backward(const npu_lstm_cell_backward_args& args) {
  Check("input", args.input).dtype(kHalfOrFloat).rank(2);
  Check("h", args.h).dtype(kHalfOrFloat).shape({args.input.sym_size(0), kAny});
  const Result bias({args.h.sym_size(1) * 4}, args.i.scalar_type());
  Check("w_ih", args.w_ih).dtype(kHalfOrFloat).shape(Shape{args.input.sym_size(1)} + bias.shape);
  Check("w_hh", args.w_hh).dtype(kHalfOrFloat).shape(Shape{args.h.sym_size(1)} + bias.shape);
  if (!yields({args.input, args.w_ih, args.w_hh, bias, bias, args.h, args.c})) return {};
  const auto read = [&](const OptionalTensor& x) {
    Check("each state, gate and gradient", x).dtype(kHalfOrFloat).shapes({args.h, Shape{1} + args.h});
    return x ? f32(*x).flatten(0, -2) : at::zeros(args.h.sizes(), at::kFloat);
  };
  const Tensor i = read(args.i), j = read(args.j), f = read(args.f), o = read(args.o), squashed = read(args.tanhc);
  const Tensor dh = read(args.grady) + read(args.gradh), dc = read(args.gradc) + at::tanh_backward(dh * o, squashed);
  const Tensor d = at::cat({at::sigmoid_backward(dc * j, i), at::sigmoid_backward(dc * read(args.c), f),
                            at::tanh_backward(dc * i, j), at::sigmoid_backward(dh * squashed, o)},
                           1);
  return {d.mm(f32(args.w_ih).t()),
          f32(args.input).t().mm(d),
          f32(args.h).t().mm(d),
          d.sum(0),
          d.sum(0),
          d.mm(f32(args.w_hh).t()),
          dc * f};
}

Tuple<6> recurrence::npu_gru(const npu_gru_args& args) {
  if (!yields_steps(args, "hx", args.hx, 6, args.bias_input.scalar_type())) return {};
  Layer layer{args.input, args.weight_input, args.weight_hidden, {args.hx}};
  if (args.has_biases) std::tie(layer.b_input, layer.b_hidden) = std::tie(args.bias_input, args.bias_hidden);
  return as_tuple<6>(unroll(layer));
}

Tuple<6> recurrence::npu_gru_backward(const npu_gru_backward_args& args) {
  Check("hx", args.hx).rank(2, 3);
  return as_tuple<6>(layer_gradients(
      {args.weight_input, args.weight_hidden, args.input, args.bias_input, args.bias_hidden, args.hx},
      {args.grady, args.gradh}, [](const Tensors& in) { return Layer{in[2], in[0], in[1], {in[5]}, in[3], in[4]}; }));
}

Tuple<10> recurrence::private_lstm_npu(const private_lstm_npu_args& args) {
  require(args.hx.size() == 2, "hx must hold h and c");
  const auto [y, hy, cy, h, c, i, j, f, o, tanhc] =
      as_tuple<10>(stack_layers(args, args.input, args.hx.vec(), args.params.vec()));
  return {y, hy, cy, i, j, f, o, h, c, tanhc};
}

std::tuple<Tensor, Tensors, Tensors> recurrence::private_lstm_npu_backward(const private_lstm_npu_backward_args& args) {
  require(args.hx.size() == 2, "hx must hold h and c");
  const Tensors d = stack_gradients(args, args.hx.vec(), {args.grad_y, args.grad_hy, args.grad_cy});
  return {d[0], {d[1], d[2]}, {d.begin() + 3, d.end()}};
}

Tuple<7> recurrence::private_gru_npu(const private_gru_npu_args& args) {
  const auto [y, hy, h, update, reset, fresh, old] =
      as_tuple<7>(stack_layers(args, args.input, {args.hx}, args.params.vec()));
  return {y, hy, reset, update, fresh, old, h};
}

std::tuple<Tensor, Tensor, Tensors> recurrence::private_gru_npu_backward(const private_gru_npu_backward_args& args) {
  const Tensors d = stack_gradients(args, {args.hx}, {args.grad_y, args.grad_h});
  return {d[0], d[1], {d.begin() + 2, d.end()}};
}

}  // namespace ab::kernels
