#include "generated/npu/activations.h"
#include "npu/kernels/common/random.h"

namespace ab::kernels {
namespace {

// Checks the arguments of an element-wise backward operator, and states its result.
bool yields_gradient(std::string_view grad_name, const Tensor& grad, std::string_view name, const Tensor& x) {
  Check(name, x).dtype(kFloats).rank(0, 8);
  Check(grad_name, grad).same(x);
  return yields({x});
}

}  // namespace

Tensor activations::fast_gelu(const fast_gelu_args& args) {
  Check("self", args.self).dtype(kFloats).rank(0, 8);
  if (!yields({args.self})) return {};
  return quick_gelu(f32(args.self));
}

Tensor activations::npu_gelu(const npu_gelu_args& args) {
  Check("self", args.self).dtype(kFloats).rank(0, 8);
  require_choice("approximate", args.approximate, {"none", "tanh"});
  if (!yields({args.self})) return {};
  return at::gelu(f32(args.self), args.approximate);
}

Tuple<2> activations::npu_geglu(const npu_geglu_args& args) {
  require_range("approximate", args.approximate, 0, 1);
  const int64_t axis = gate_axis("self", args.self, args.dim);
  const Result half(halved(args.self, axis), args.self.scalar_type());
  if (!yields({half, half})) return {};
  guessing(args.activate_left, "activate_left swaps the halves of npu_geglu");
  const Tensors halves = f32(args.self).chunk(2, axis);
  const Tensor gate = at::gelu(halves[args.activate_left ? 0 : 1], args.approximate ? "tanh" : "none");
  return {halves[args.activate_left ? 1 : 0] * gate, gate};
}

Tensor activations::npu_swiglu(const npu_swiglu_args& args) {
  const int64_t axis = gate_axis("self", args.self, args.dim);
  if (!yields({{halved(args.self, axis), args.self.scalar_type()}})) return {};
  return map_slices(split_at(args.self, axis), 0, args.self.scalar_type(),
                    [](const Tensors& rows) { return swiglu(rows[0]); });
}

Tensor activations::npu_clipped_swiglu(const npu_clipped_swiglu_args& args) {
  const int64_t axis = gate_axis("x", args.x, args.dim);
  if (!yields({{halved(args.x, axis), args.x.scalar_type()}})) return {};
  const Tensor rows = f32(split_at(args.x, axis));
  Check("group_index", args.group_index).dtype(at::kLong).rank(1).values(0, INT32_MAX);
  require(args.limit > 0, "limit must be positive, not ", args.limit);

  const Tensors parts = args.interleaved ? Tensors{rows.slice(1, 0, {}, 2), rows.slice(1, 1, {}, 2)} : rows.chunk(2, 1);
  const Tensor y = clipped_swiglu(parts[0], parts[1], args.alpha, args.limit, args.bias);
  if (args.group_index) y.slice(0, args.group_index->sum().item<int64_t>()).zero_();
  return y;
}

Tensor activations::npu_scaled_masked_softmax(const npu_scaled_masked_softmax_args& args) {
  unsupported(args.fixed_triu_mask, "fixed_triu_mask=True");
  Check("x", args.x).dtype(kFloats).rank(4).multiple(2, 32).multiple(3, 32);
  for (const Size& size : args.x.sym_sizes().slice(2)) require_range("each of the last two sizes of x", size, 32, 4096);
  Check("mask", args.mask).dtype(at::kBool).broadcasts_to(args.x);
  if (!yields({args.x})) return {};
  return (f32(args.x) * args.scale).masked_fill(args.mask, -10000).softmax(-1);
}

Tensor activations::npu_softmax_cross_entropy_with_logits(const npu_softmax_cross_entropy_with_logits_args& args) {
  Check("self", args.self).dtype(kFloats).rank(2);
  Check("labels", args.labels).like(args.self).shape(args.self);
  if (!yields({{{args.self.sym_size(0)}, args.self.scalar_type()}})) return {};
  return (f32(args.self).log_softmax(1) * args.labels).sum(1).neg();
}

Tuple<3> activations::npu_dropout_with_add_softmax(const npu_dropout_with_add_softmax_args& args) {
  Check("self", args.self).dtype(kFloats).rank(1, 8);
  Check("x1", args.x1).like(args.self).broadcasts_to(args.self);
  require_probability("prob", args.prob);
  unsupported(args.dim != -1 && args.dim != args.self.dim() - 1, "dim other than the last");
  if (!yields({mask_for(args.self.sym_numel(), 1), args.self, args.self})) return {};

  const Tensor softmax = at::add(f32(args.x1), f32(args.self), args.alpha).softmax(-1);
  const Tensor keep = keep_mask(args.self.sizes(), 1 - args.prob, draw_random_state());
  return {padded_mask(keep), softmax, softmax * dropout_factors(keep, 1 - args.prob)};
}

Tensor activations::npu_silu(const npu_silu_args& args) {
  Check("self", args.self).dtype(kFloats);
  return yields({args.self}) ? at::silu(f32(args.self)) : Tensor();
}

Tensor activations::npu_silu_(const npu_silu__args& args) {
  Check("self", args.self).dtype(kFloats);
  return yields({itself(args.self)}) ? args.self.copy_(at::silu(f32(args.self))) : Tensor();
}

Tensor activations::npu_mish(const npu_mish_args& args) {
  Check("self", args.self).dtype(kFloats);
  return yields({args.self}) ? at::mish(f32(args.self)) : Tensor();
}

Tensor activations::npu_gelu_mul(const npu_gelu_mul_args& args) {
  const int64_t axis = gate_axis("input", args.input, -1);
  require_choice("approximate", args.approximate, {"none", "tanh"});
  card_refuses(args.input.dim() < 2 || args.input.sym_size(-1).maybe_as_int() > 1024, "npu::npu_gelu_mul",
               "a card takes an input of 2 to 8 dimensions, the last of at most 1024");
  if (!yields({{halved(args.input, axis), args.input.scalar_type()}})) return {};
  const Tensors halves = f32(args.input).chunk(2, axis);
  return at::gelu(halves[0], args.approximate) * halves[1];
}

Tensor activations::npu_gelu_backward(const npu_gelu_backward_args& args) {
  require_choice("approximate", args.approximate, {"none", "tanh"});
  if (!yields_gradient("grad_output", args.grad_output, "self", args.self)) return {};
  return at::gelu_backward(f32(args.grad_output), f32(args.self), args.approximate);
}

Tensor activations::npu_fast_gelu_backward(const npu_fast_gelu_backward_args& args) {
  return yields_gradient("grad", args.grad, "self", args.self)
             ? at::silu_backward(f32(args.grad), f32(args.self) * 1.702)
             : Tensor();
}

Tensor activations::npu_swiglu_backward(const npu_swiglu_backward_args& args) {
  const int64_t axis = gate_axis("self", args.self, args.dim);
  Check("grad_output", args.grad_output).like(args.self).shape(halved(args.self, axis));
  if (!yields({args.self})) return {};
  const Tensors halves = f32(args.self).chunk(2, axis);
  return at::cat({at::silu_backward(halves[1] * args.grad_output, halves[0]), at::silu(halves[0]) * args.grad_output},
                 axis);
}

Tensor activations::npu_scaled_masked_softmax_backward(const npu_scaled_masked_softmax_backward_args& args) {
  unsupported(args.fixed_triu_mask, "fixed_triu_mask=True");
  Check("mask", args.mask).dtype(at::kBool).broadcasts_to(args.y);
  if (!yields_gradient("y_grad", args.y_grad, "y", args.y)) return {};
  return (softmax_gradient(args.y_grad, args.y) * args.scale).masked_fill(args.mask, 0);
}

Tensor activations::npu_attn_softmax_(const npu_attn_softmax__args& args) {
  Check("self", args.self).dtype(kFloats).rank(1, 8);
  return yields({itself(args.self)}) ? args.self.copy_(f32(args.self).softmax(-1)) : Tensor();
}

Tensor activations::npu_attn_softmax_backward_(const npu_attn_softmax_backward__args& args) {
  Check("self", args.self).dtype(kFloats).rank(2, 8);
  Check("grad_output", args.grad_output).like(args.self).shape(Shape(args.self).with(-1, kAny));
  Check("values", args.values).like(args.self).shape(Shape(args.grad_output).with(-2, args.self.sym_size(-1)));
  if (!yields({itself(args.self)})) return {};
  return args.self.copy_(softmax_gradient(f32(args.grad_output).matmul(f32(args.values).mT()), args.self));
}

Tensor activations::npu_masked_softmax_with_rel_pos_bias(const npu_masked_softmax_with_rel_pos_bias_args& args) {
  Check("x", args.x).dtype(kFloats).rank(4, 5);
  const Shape scores = Shape(args.x).from(-2);
  Check("relative_pos_bias", args.relative_pos_bias).like(args.x).rank(3, 5).elements({Shape(args.x).from(-3).numel()});
  Check("atten_mask", args.atten_mask).like(args.x).rank(3, 5);
  if (!yields({args.x})) return {};
  Tensor y = f32(args.x) * args.scale_value + args.relative_pos_bias.reshape(args.x.sizes().slice(args.x.dim() - 3));
  if (args.atten_mask && args.x.numel() > 0) {
    // There is a mask for each window, and the windows repeat along the batch.
    const int64_t windows = args.atten_mask->size(args.atten_mask->dim() == 5);
    Check("atten_mask", args.atten_mask).elements({scores.numel() * windows});
    require_divides("the number of windows in atten_mask", windows, Shape(args.x).before(-3).numel(), "entries of x");
    y = y.view({-1, windows, args.x.size(-3), args.x.size(-2), args.x.size(-1)}) +
        args.atten_mask->reshape({windows, 1, args.x.size(-2), args.x.size(-1)});
  }
  return y.softmax(-1);
}

}  // namespace ab::kernels
