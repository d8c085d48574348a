// RMS norms.
#include "npu/norms.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

// The shape of a norm's statistics over the axes from `axis` on.
Shape reduced(const Tensor& x, int64_t axis) { return Shape(x).before(axis) + Sizes(x.dim() - axis, 1); }

// Checks the arguments, and returns the shape and dtype of the reciprocal RMS.
Result check_rms(std::string_view name, const Tensor& x, const Tensor& gamma) {
  Check(name, x).dtype(kFloats).rank(1, 8);
  Check("gamma", gamma).rank(1, x.dim());
  if (gamma.scalar_type() != at::kFloat) Check("gamma", gamma).like(x);
  const int64_t axis = x.dim() - gamma.dim();
  Check("gamma", gamma).shape(Shape(x).from(axis));
  return {reduced(x, axis), at::kFloat};
}

std::tuple<Tensor, Tensor> rms_norm(const Tensor& x, const Tensor& gamma, double epsilon, at::ScalarType dtype) {
  const Tensor weight = f32(gamma).flatten();
  Tensors rstd;
  const Tensor y = map_slices(split_at(x, x.dim() - gamma.dim()), 0, dtype, [&](const Tensors& rows) {
    rstd.push_back(inverse_rms(rows[0], epsilon));
    return (rows[0] * rstd.back()).mul_(weight);
  });
  return {y, at::cat(rstd)};
}

}  // namespace

std::tuple<Tensor, Tensor> norms::npu_rms_norm(const Tensor& self, const Tensor& gamma, double epsilon) {
  if (!yields({self, check_rms("self", self, gamma)})) return {};
  return rms_norm(self, gamma, epsilon, self.scalar_type());
}

std::tuple<Tensor, Tensor, Tensor> norms::npu_add_rms_norm(const Tensor& x1, const Tensor& x2, const Tensor& gamma,
                                                           double epsilon) {
  const Result statistics = check_rms("x1", x1, gamma);
  Check("x2", x2).same(x1);
  if (!yields({x1, statistics, x1})) return {};
  const Tensor sum = x1 + x2;
  const auto [y, rstd] = rms_norm(sum, gamma, epsilon, sum.scalar_type());
  return {y, rstd, sum};
}

}  // namespace ab::kernels
