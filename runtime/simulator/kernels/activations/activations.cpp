// Activations and softmaxes.
#include "npu/activations.h"
#include "simulator/kernels/common/kernel.h"
#include "simulator/kernels/common/random.h"

namespace ab::kernels {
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
  const Tensors halves = f32(self).chunk(2, axis);
  const Tensor gate = at::gelu(halves[activate_left ? 0 : 1], approximate ? "tanh" : "none");
  return {halves[activate_left ? 1 : 0] * gate, gate};
}

Tensor activations::npu_swiglu(const Tensor& self, int64_t dim) {
  const int64_t axis = gate_axis("self", self, dim);
  if (!yields({{halved(self, axis), self.scalar_type()}})) return {};
  const auto gated = [](const Tensors& rows) {
    const Tensors halves = rows[0].chunk(2, 1);
    return at::silu(halves[0]).mul_(halves[1]);
  };
  return map_slices(split_at(self, axis), 0, self.scalar_type(), gated);
}

Tensor activations::npu_clipped_swiglu(const Tensor& x, const OptionalTensor& group_index, int64_t dim, double alpha,
                                       double limit, double bias, bool interleaved) {
  const int64_t axis = gate_axis("x", x, dim);
  if (!yields({{halved(x, axis), x.scalar_type()}})) return {};
  const Tensor rows = f32(split_at(x, axis));
  Check("group_index", group_index).dtype(at::kLong).rank(1).values(0, INT32_MAX);
  require(limit > 0, "limit must be positive, not ", limit);

  const Tensors parts = interleaved ? Tensors{rows.slice(1, 0, {}, 2), rows.slice(1, 1, {}, 2)} : rows.chunk(2, 1);
  const Tensor y = quick_gelu(parts[0].clamp_max(limit), alpha) * (parts[1].clamp(-limit, limit) + bias);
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
  const Tensor keep = keep_mask(self.sizes(), 1 - prob, make_generator(draw_random_state()));
  const Tensor mask = at::zeros({ceil_div(keep.numel(), 128) * 128}, at::kByte);
  mask.slice(0, 0, keep.numel()).copy_(keep.flatten());
  return {mask, softmax, softmax * dropout_factors(keep, 1 - prob)};
}

}  // namespace ab::kernels
