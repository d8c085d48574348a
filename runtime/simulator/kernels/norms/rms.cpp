// RMS norms.
#include "npu/norms.h"
#include "simulator/kernels/common/quant_core.h"
#include "simulator/kernels/norms/statistics.h"

namespace ab::kernels {
namespace {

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

// The norm in float32, plus beta, with the shape of x.
Tensor shifted_rms_norm(const Tensor& x, const Tensor& gamma, const OptionalTensor& beta, double epsilon) {
  Check("beta", beta).like(gamma).elements({gamma.numel()});
  return plus(rms_normed(split_at(x, x.dim() - gamma.dim()), gamma.flatten(), epsilon), reshaped(beta, {gamma.numel()}))
      .view(x.sizes());
}

Tensor rms_norm_quant(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Tensor& scale,
                      const Tensor& offset, double epsilon, at::ScalarType target) {
  Check("gamma", gamma).like(x).shapes({{x.size(-1)}, {1, x.size(-1)}});
  Check("scale", scale).like(x).shape({1});
  Check("offset", offset).dtype(at::kChar).shape({1});
  guessing(true, "the RMS norms with one quantisation scale divide by it");
  return saturate(shifted_rms_norm(x, gamma.flatten(), beta, epsilon) / scale + offset, target);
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

std::tuple<Tensor, Tensor> norms::npu_gemma_rms_norm(const Tensor& self, const Tensor& gamma, double epsilon) {
  if (!yields({self, check_rms("self", self, gamma)})) return {};
  return rms_norm(self, f32(gamma) + 1, epsilon, self.scalar_type());
}

std::tuple<Tensor, Tensor> norms::npu_rms_norm_backward(const Tensor& dy, const Tensor& self, const Tensor& gamma,
                                                        const Tensor& rstd) {
  Check("rstd", rstd).dtype(at::kFloat).elements({check_rms("self", self, gamma).shape.numel()});
  Check("dy", dy).same(self);
  if (!yields({self, {gamma, at::kFloat}})) return {};
  const int64_t axis = self.dim() - gamma.dim();
  const Tensor factor = rstd.reshape({rstd.numel(), 1}), normed = split_at(self, axis) * factor;
  const Tensor grad = f32(split_at(dy, axis)), scaled = grad * gamma.flatten();
  return {(scaled - normed * (scaled * normed).mean(1, true)) * factor, (grad * normed).sum(0)};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> norms::npu_add_rms_norm_cast(const Tensor& x1, const Tensor& x2,
                                                                        const Tensor& gamma, double epsilon) {
  Check("x1", x1).dtype(kHalves);
  Check("x2", x2).same(x1);
  if (!yields({{x1, at::kFloat}, x1, check_rms("x1", x1, gamma), x1})) return {};
  const Tensor sum = x1 + x2;
  const auto [y, rstd] = rms_norm(sum, gamma, epsilon, at::kFloat);
  return {y, y, rstd, sum};
}

Tensor norms::npu_add_rms_norm_v2(const Tensor& x1, const Tensor& x2, const Tensor& gamma, double epsilon) {
  Check("x2", x2).same(x1);
  if (!yields({check_rms("x1", x1, gamma)})) return {};
  const auto [y, rstd, sum] = npu_add_rms_norm(x1, x2, gamma, epsilon);
  x1.copy_(y.view(x1.sizes()));
  x2.copy_(sum);
  return rstd;
}

Tensor norms::npu_rms_norm_quant(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Tensor& scale,
                                 const Tensor& offset, double epsilon, std::optional<int64_t> dst_dtype) {
  const at::ScalarType target = target_argument("dst_dtype", dst_dtype, {at::kChar, kInt4});
  Check("x", x).dtype(kHalves).rank(1, 8);
  if (!yields({stored_as("x", x, target)})) return {};
  return rms_norm_quant(x, gamma, beta, scale, offset, epsilon, target);
}

void norms::private_npu_quant_rms_norm(const Tensor& self, const Tensor& gamma, const Tensor& beta, const Tensor& scale,
                                       const Tensor& offset, const Tensor& output, double eps) {
  Check("self", self).dtype(kHalves).rank(1, 8);
  Check("output", output).dtype(at::kChar).shape(self);
  if (yields({})) output.copy_(rms_norm_quant(self, gamma, beta, scale, offset, eps, at::kChar));
}

std::tuple<Tensor, Tensor, Tensor> norms::npu_add_rms_norm_quant(
    const Tensor& x1, const Tensor& x2, const Tensor& gamma, const Tensor& scales1, const OptionalTensor& zero_points1,
    const OptionalTensor& beta, const OptionalTensor& scales2, const OptionalTensor& zero_points2, int64_t /*axis*/,
    double epsilon, bool div_mode, std::optional<int64_t> dst_type) {
  const Result quantised(x1, target_argument("dst_type", dst_type, at::kChar));
  Check("x1", x1).dtype(kHalves);
  check_rms("x1", x1, gamma);
  Check("x2", x2).same(x1);
  require(scales2 || !zero_points2, "zero_points2 needs scales2");
  if (!yields({quantised, quantised, x1})) return {};
  const Tensor sum = f32(x1) + x2, y = split_at(shifted_rms_norm(sum, gamma, beta, epsilon), x1.dim() - gamma.dim());
  const auto quantised_by = [&](const std::string& number, const Tensor& scales, const OptionalTensor& zero_points) {
    Check("scales" + number, scales).dtype(kFloats).elements({1, gamma.numel()});
    Check("zero_points" + number, zero_points)
        .dtype({at::kInt, at::kHalf, at::kBFloat16, at::kFloat})
        .elements({scales.numel()});
    return saturate(
        plus(div_mode ? y / scales.flatten() : y * scales.flatten(), reshaped(zero_points, {scales.numel()})),
        at::kChar);
  };
  return {quantised_by("1", scales1, zero_points1), scales2 ? quantised_by("2", *scales2, zero_points2) : Tensor(),
          sum};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> norms::npu_add_rms_norm_dynamic_quant(
    const Tensor& x1, const Tensor& x2, const Tensor& gamma, const OptionalTensor& smooth_scale1,
    const OptionalTensor& smooth_scale2, const OptionalTensor& beta, double epsilon,
    at::OptionalArrayRef<bool> output_mask, std::optional<int64_t> y_dtype) {
  const at::ScalarType target = target_argument("y_dtype", y_dtype, {at::kChar, kInt4});
  Check("x1", x1).dtype(kHalves).rank(2, 8);
  Check("x2", x2).same(x1);
  Check("gamma", gamma).like(x1).shape({x1.sym_size(-1)});
  Check("smooth_scale1", smooth_scale1).same(gamma);
  Check("smooth_scale2", smooth_scale2).same(gamma);
  require(!output_mask || output_mask->size() == 2, "output_mask must have 2 entries");
  require(output_mask || smooth_scale1 || !smooth_scale2, "smooth_scale2 needs smooth_scale1 or output_mask");
  const bool first = !output_mask || (*output_mask)[0],
             second = output_mask ? (*output_mask)[1] : smooth_scale2.has_value();
  const Result values = stored_as("x1", x1, target), scales(Shape(x1).without(-1), at::kFloat);
  const auto if_wanted = [](bool wanted, const Result& result) {
    return wanted ? result : Result(Shape(), result.dtype);
  };
  if (!yields({if_wanted(first, values), if_wanted(second, values), x1, if_wanted(first, scales),
               if_wanted(second, scales)}))
    return {};
  const Tensor sum = f32(x1) + x2, y = shifted_rms_norm(sum, gamma, beta, epsilon);
  const Quantized one = first ? quantize_tokens(times(y, smooth_scale1), target) : Quantized();
  const Quantized two = second ? quantize_tokens(times(y, smooth_scale2), target) : Quantized();
  return {one.values, two.values, sum, one.scale, two.scale};
}

}  // namespace ab::kernels
