// Activations and softmaxes.
#include "npu/activations.h"
#include "simulator/kernels/common/kernel.h"
#include "simulator/kernels/common/random.h"

namespace ab::kernels {
namespace {

// Checks the arguments of an element-wise backward operator, and states its result.
bool yields_gradient(std::string_view grad_name, const Tensor& grad, std::string_view name, const Tensor& x) {
  Check(name, x).dtype(kFloats).rank(0, 8);
  Check(grad_name, grad).same(x);
  return yields({x});
}

Tensor softmax_gradient(const Tensor& grad, const Tensor& probabilities) {
  return at::_softmax_backward_data(f32(grad), f32(probabilities), -1, at::kFloat);
}

}  // namespace

Tensor activations::fast_gelu(const Tensor& self) {
  Check("self", self).dtype(kFloats).rank(0, 8);
  if (!yields({self})) return {};
  return quick_gelu(f32(self));
}

Tensor activations::npu_gelu(const Tensor& self, std::string_view approximate) {
  Check("self", self).dtype(kFloats).rank(0, 8);
  require_choice("approximate", approximate, {"none", "tanh"});
  if (!yields({self})) return {};
  return at::gelu(f32(self), approximate);
}

std::tuple<Tensor, Tensor> activations::npu_geglu(const Tensor& self, int64_t dim, int64_t approximate,
                                                  bool activate_left) {
  require_range("approximate", approximate, 0, 1);
  const int64_t axis = gate_axis("self", self, dim);
  const Result half(halved(self, axis), self.scalar_type());
  if (!yields({half, half})) return {};
  guessing(activate_left, "activate_left swaps the halves of npu_geglu");
  const Tensors halves = f32(self).chunk(2, axis);
  const Tensor gate = at::gelu(halves[activate_left ? 0 : 1], approximate ? "tanh" : "none");
  return {halves[activate_left ? 1 : 0] * gate, gate};
}

Tensor activations::npu_swiglu(const Tensor& self, int64_t dim) {
  const int64_t axis = gate_axis("self", self, dim);
  if (!yields({{halved(self, axis), self.scalar_type()}})) return {};
  return map_slices(split_at(self, axis), 0, self.scalar_type(), [](const Tensors& rows) { return swiglu(rows[0]); });
}

Tensor activations::npu_clipped_swiglu(const Tensor& x, const OptionalTensor& group_index, int64_t dim, double alpha,
                                       double limit, double bias, bool interleaved) {
  const int64_t axis = gate_axis("x", x, dim);
  if (!yields({{halved(x, axis), x.scalar_type()}})) return {};
  const Tensor rows = f32(split_at(x, axis));
  Check("group_index", group_index).dtype(at::kLong).rank(1).values(0, INT32_MAX);
  require(limit > 0, "limit must be positive, not ", limit);

  const Tensors parts = interleaved ? Tensors{rows.slice(1, 0, {}, 2), rows.slice(1, 1, {}, 2)} : rows.chunk(2, 1);
  const Tensor y = clipped_swiglu(parts[0], parts[1], alpha, limit, bias);
  if (group_index) y.slice(0, group_index->sum().item<int64_t>()).zero_();
  return y;
}

Tensor activations::npu_scaled_masked_softmax(const Tensor& x, const Tensor& mask, const at::Scalar& scale,
                                              bool fixed_triu_mask) {
  unsupported(fixed_triu_mask, "fixed_triu_mask=True");
  Check("x", x).dtype(kFloats).rank(4).multiple(2, 32).multiple(3, 32);
  for (const Size& size : x.sym_sizes().slice(2)) require_range("each of the last two sizes of x", size, 32, 4096);
  Check("mask", mask).dtype(at::kBool).broadcasts_to(x);
  if (!yields({x})) return {};
  return (f32(x) * scale).masked_fill(mask, -10000).softmax(-1);
}

Tensor activations::npu_softmax_cross_entropy_with_logits(const Tensor& self, const Tensor& labels) {
  Check("self", self).dtype(kFloats).rank(2);
  Check("labels", labels).like(self).shape(self);
  if (!yields({{{self.sym_size(0)}, self.scalar_type()}})) return {};
  return (f32(self).log_softmax(1) * labels).sum(1).neg();
}

std::tuple<Tensor, Tensor, Tensor> activations::npu_dropout_with_add_softmax(const Tensor& self, const Tensor& x1,
                                                                             const at::Scalar& alpha, double prob,
                                                                             int64_t dim) {
  Check("self", self).dtype(kFloats).rank(1, 8);
  Check("x1", x1).like(self).broadcasts_to(self);
  require_probability("prob", prob);
  unsupported(dim != -1 && dim != self.dim() - 1, "dim other than the last");
  if (!yields({{{ceil_div(self.sym_numel(), 128) * 128}, at::kByte}, self, self})) return {};

  const Tensor softmax = at::add(f32(x1), f32(self), alpha).softmax(-1);
  const Tensor keep = keep_mask(self.sizes(), 1 - prob, draw_random_state());
  const Tensor mask = at::zeros({ceil_div(keep.numel(), 128) * 128}, at::kByte);
  mask.slice(0, 0, keep.numel()).copy_(keep.flatten());
  return {mask, softmax, softmax * dropout_factors(keep, 1 - prob)};
}

Tensor activations::npu_silu(const Tensor& self) {
  Check("self", self).dtype(kFloats);
  return yields({self}) ? at::silu(f32(self)) : Tensor();
}

Tensor activations::npu_silu_(const Tensor& self) {
  Check("self", self).dtype(kFloats);
  return yields({itself(self)}) ? self.copy_(at::silu(f32(self))) : Tensor();
}

Tensor activations::npu_mish(const Tensor& self) {
  Check("self", self).dtype(kFloats);
  return yields({self}) ? at::mish(f32(self)) : Tensor();
}

Tensor activations::npu_gelu_mul(const Tensor& input, std::string_view approximate) {
  const int64_t axis = gate_axis("input", input, -1);
  require_choice("approximate", approximate, {"none", "tanh"});
  if (!yields({{halved(input, axis), input.scalar_type()}})) return {};
  const Tensors halves = f32(input).chunk(2, axis);
  return at::gelu(halves[0], approximate) * halves[1];
}

Tensor activations::npu_gelu_backward(const Tensor& grad_output, const Tensor& self, std::string_view approximate) {
  require_choice("approximate", approximate, {"none", "tanh"});
  if (!yields_gradient("grad_output", grad_output, "self", self)) return {};
  return at::gelu_backward(f32(grad_output), f32(self), approximate);
}

Tensor activations::npu_fast_gelu_backward(const Tensor& grad, const Tensor& self) {
  return yields_gradient("grad", grad, "self", self) ? at::silu_backward(f32(grad), f32(self) * 1.702) : Tensor();
}

Tensor activations::npu_swiglu_backward(const Tensor& grad_output, const Tensor& self, int64_t dim) {
  const int64_t axis = gate_axis("self", self, dim);
  Check("grad_output", grad_output).like(self).shape(halved(self, axis));
  if (!yields({self})) return {};
  const Tensors halves = f32(self).chunk(2, axis);
  return at::cat({at::silu_backward(halves[1] * grad_output, halves[0]), at::silu(halves[0]) * grad_output}, axis);
}

Tensor activations::npu_scaled_masked_softmax_backward(const Tensor& y_grad, const Tensor& y, const Tensor& mask,
                                                       const at::Scalar& scale, bool fixed_triu_mask) {
  unsupported(fixed_triu_mask, "fixed_triu_mask=True");
  Check("mask", mask).dtype(at::kBool).broadcasts_to(y);
  if (!yields_gradient("y_grad", y_grad, "y", y)) return {};
  return (softmax_gradient(y_grad, y) * scale).masked_fill(mask, 0);
}

Tensor activations::npu_attn_softmax_(const Tensor& self) {
  Check("self", self).dtype(kFloats).rank(1, 8);
  return yields({itself(self)}) ? self.copy_(f32(self).softmax(-1)) : Tensor();
}

Tensor activations::npu_attn_softmax_backward_(const Tensor& self, const Tensor& grad_output, const Tensor& values) {
  Check("self", self).dtype(kFloats).rank(2, 8);
  Check("grad_output", grad_output).like(self).shape(Shape(self).with(-1, kAny));
  Check("values", values).like(self).shape(Shape(grad_output).with(-2, self.sym_size(-1)));
  if (!yields({itself(self)})) return {};
  return self.copy_(softmax_gradient(f32(grad_output).matmul(f32(values).mT()), self));
}

Tensor activations::npu_masked_softmax_with_rel_pos_bias(const Tensor& x, const OptionalTensor& atten_mask,
                                                         const Tensor& relative_pos_bias, double scale_value,
                                                         int64_t /*inner_precision_mode*/) {
  Check("x", x).dtype(kFloats).rank(4, 5);
  const Shape scores = Shape(x).from(-2);
  Check("relative_pos_bias", relative_pos_bias).like(x).rank(3, 5).elements({Shape(x).from(-3).numel()});
  Check("atten_mask", atten_mask).like(x).rank(3, 5);
  if (!yields({x})) return {};
  Tensor y = f32(x) * scale_value + relative_pos_bias.reshape(x.sizes().slice(x.dim() - 3));
  if (atten_mask && x.numel() > 0) {
    // There is a mask for each window, and the windows repeat along the batch.
    const int64_t windows = atten_mask->size(atten_mask->dim() == 5);
    Check("atten_mask", atten_mask).elements({scores.numel() * windows});
    require_divides("the number of windows in atten_mask", windows, Shape(x).before(-3).numel(), "entries of x");
    y = y.view({-1, windows, x.size(-3), x.size(-2), x.size(-1)}) +
        atten_mask->reshape({windows, 1, x.size(-2), x.size(-1)});
  }
  return y.softmax(-1);
}

}  // namespace ab::kernels
