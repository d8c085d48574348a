// Activations, norms and softmaxes.
#include "simulator/kernels/common.h"
#include "simulator/kernels/random.h"

namespace ab::kernels {
namespace {

// Checks that `x` can be halved along `dim`, and returns that axis.
int64_t gate_axis(std::string_view name, const Tensor& x, int64_t dim) {
  Check(name, x).dtype(kFloats).rank(1, 8);
  const int64_t axis = wrap_axis("dim", dim, x.dim());
  Check(name, x).multiple(axis, 2);
  return axis;
}

Sizes halved(const Tensor& x, int64_t axis) {
  Sizes sizes = x.sizes().vec();
  sizes[axis] /= 2;
  return sizes;
}

// (everything before `axis`, everything from it on).
Tensor split_at(const Tensor& x, int64_t axis) {
  return x.reshape({c10::multiply_integers(x.sizes().slice(0, axis)), c10::multiply_integers(x.sizes().slice(axis))});
}

std::tuple<Tensor, Tensor> rms_norm(std::string_view name, const Tensor& x, const Tensor& gamma, double epsilon) {
  Check(name, x).dtype(kFloats).rank(1, 8);
  Check("gamma", gamma).rank(1, x.dim());
  if (gamma.scalar_type() != at::kFloat) Check("gamma", gamma).like(x);
  const int64_t axis = x.dim() - gamma.dim();
  Check("gamma", gamma).shape(x.sizes().slice(axis));

  const Tensor weight = f32(gamma).flatten();
  Tensors rstd;
  const Tensor y = map_slices(split_at(x, axis), 0, x.scalar_type(), [&](const Tensors& rows) {
    rstd.push_back(inverse_rms(rows[0], epsilon));
    return (rows[0] * rstd.back()).mul_(weight);
  });
  Sizes reduced = x.sizes().slice(0, axis).vec();
  reduced.resize(x.dim(), 1);
  return {y.reshape(x.sizes()), at::cat(rstd).view(reduced)};
}

}  // namespace

Tensor quick_gelu(const Tensor& x, double slope) { return x * at::sigmoid(x * slope); }

Tensor inverse_rms(const Tensor& rows, double epsilon) { return (rows.square().mean(-1, true) + epsilon).rsqrt(); }

Tensor Kernels::fast_gelu(const Tensor& self) {
  Check("self", self).dtype(kFloats).rank(0, 8);
  return quick_gelu(f32(self)).to(self.scalar_type());
}

Tensor Kernels::npu_fast_gelu(const Tensor& self) { return fast_gelu(self); }

Tensor Kernels::npu_gelu(const Tensor& self, std::string_view approximate) {
  Check("self", self).dtype(kFloats).rank(0, 8);
  require_choice("approximate", approximate, {"none", "tanh"});
  return at::gelu(f32(self), approximate).to(self.scalar_type());
}

std::tuple<Tensor, Tensor> Kernels::npu_geglu(const Tensor& self, int64_t dim, int64_t approximate,
                                              bool activate_left) {
  require_range("approximate", approximate, 0, 1);
  const Tensors halves = f32(self).chunk(2, gate_axis("self", self, dim));
  const Tensor gate = at::gelu(halves[activate_left ? 0 : 1], approximate ? "tanh" : "none");
  return {(halves[activate_left ? 1 : 0] * gate).to(self.scalar_type()), gate.to(self.scalar_type())};
}

Tensor Kernels::npu_swiglu(const Tensor& self, int64_t dim) {
  const int64_t axis = gate_axis("self", self, dim);
  const auto gated = [](const Tensors& rows) {
    const Tensors halves = rows[0].chunk(2, 1);
    return at::silu(halves[0]).mul_(halves[1]);
  };
  return map_slices(split_at(self, axis), 0, self.scalar_type(), gated).reshape(halved(self, axis));
}

Tensor Kernels::npu_clipped_swiglu(const Tensor& x, const OptionalTensor& group_index, int64_t dim, double alpha,
                                   double limit, double bias, bool interleaved) {
  const int64_t axis = gate_axis("x", x, dim);
  const Tensor rows = f32(split_at(x, axis));
  Check("group_index", group_index).dtype(at::kLong).rank(1).values(0, INT32_MAX);
  require(limit > 0, "limit must be positive, not ", limit);

  const Tensors parts = interleaved ? Tensors{rows.slice(1, 0, {}, 2), rows.slice(1, 1, {}, 2)} : rows.chunk(2, 1);
  const Tensor y = quick_gelu(parts[0].clamp_max(limit), alpha) * (parts[1].clamp(-limit, limit) + bias);
  if (group_index) y.slice(0, group_index->sum().item<int64_t>()).zero_();
  return y.to(x.scalar_type()).reshape(halved(x, axis));
}

std::tuple<Tensor, Tensor> Kernels::npu_rms_norm(const Tensor& self, const Tensor& gamma, double epsilon) {
  return rms_norm("self", self, gamma, epsilon);
}

std::tuple<Tensor, Tensor, Tensor> Kernels::npu_add_rms_norm(const Tensor& x1, const Tensor& x2, const Tensor& gamma,
                                                             double epsilon) {
  Check("x1", x1).dtype(kFloats);
  Check("x2", x2).like(x1).shape(x1.sizes());
  const Tensor sum = x1 + x2;
  const auto [y, rstd] = rms_norm("x1", sum, gamma, epsilon);
  return {y, rstd, sum};
}

std::tuple<Tensor, Tensor, Tensor> Kernels::npu_group_norm_silu(const Tensor& input, const OptionalTensor& weight,
                                                                const OptionalTensor& bias, int64_t group, double eps) {
  Check("input", input).dtype(kFloats).rank(2, 8);
  const int64_t batch = input.size(0), channels = input.size(1);
  Check("weight", weight).dtype(kFloats).shape({channels});
  Check("bias", bias).dtype(kFloats).shape({channels});
  require(group > 0 && channels % group == 0, "group must divide the ", channels, " channels, but is ", group);
  require(eps > 0, "eps must be positive, not ", eps);

  const int64_t area = c10::multiply_integers(input.sizes().slice(2));
  const auto packed = [](const OptionalTensor& tensor) { return tensor ? f32(*tensor).contiguous() : Tensor(); };
  const auto [y, mean, rstd] =
      at::native_group_norm(packed(input), packed(weight), packed(bias), batch, channels, area, group, eps);
  const at::ScalarType dtype = input.scalar_type();
  return {at::silu(y).to(dtype), mean.to(dtype), rstd.to(dtype)};
}

Tensor Kernels::npu_scaled_masked_softmax(const Tensor& x, const Tensor& mask, const at::Scalar& scale,
                                          bool fixed_triu_mask) {
  unsupported(fixed_triu_mask, "fixed_triu_mask=True");
  Check("x", x).dtype(kFloats).rank(4).multiple(2, 32).multiple(3, 32);
  for (int64_t size : x.sizes().slice(2)) require_range("each of the last two sizes of x", size, 32, 4096);
  Check("mask", mask).dtype(at::kBool).broadcasts_to(x.sizes());
  return (f32(x) * scale).masked_fill(mask, -10000).softmax(-1).to(x.scalar_type());
}

Tensor Kernels::npu_softmax_cross_entropy_with_logits(const Tensor& self, const Tensor& labels) {
  Check("self", self).dtype(kFloats).rank(2);
  Check("labels", labels).like(self).shape(self.sizes());
  return (f32(self).log_softmax(1) * labels).sum(1).neg().to(self.scalar_type());
}

std::tuple<Tensor, Tensor, Tensor> Kernels::npu_dropout_with_add_softmax(const Tensor& self, const Tensor& x1,
                                                                         const at::Scalar& alpha, double prob,
                                                                         int64_t dim) {
  Check("self", self).dtype(kFloats).rank(1, 8);
  Check("x1", x1).like(self).broadcasts_to(self.sizes());
  require_probability("prob", prob);
  unsupported(dim != -1 && dim != self.dim() - 1, "dim other than the last");

  const Tensor softmax = at::add(f32(x1), f32(self), alpha).softmax(-1);
  const Tensor keep = keep_mask(self.sizes(), 1 - prob, make_generator(draw_random_state()));
  const Tensor mask = at::zeros({ceil_div(keep.numel(), 128) * 128}, at::kByte);
  mask.slice(0, 0, keep.numel()).copy_(keep.flatten());
  const at::ScalarType dtype = self.scalar_type();
  return {mask, softmax.to(dtype), (softmax * dropout_factors(keep, 1 - prob)).to(dtype)};
}

}  // namespace ab::kernels
