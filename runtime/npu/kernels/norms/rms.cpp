#include "generated/npu/norms.h"
#include "npu/kernels/common/quant_core.h"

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

Tuple<2> rms_norm(const Tensor& x, const Tensor& gamma, double epsilon, at::ScalarType dtype) {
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

Tuple<2> norms::npu_rms_norm(const npu_rms_norm_args& args) {
  if (!yields({args.self, check_rms("self", args.self, args.gamma)})) return {};
  return rms_norm(args.self, args.gamma, args.epsilon, args.self.scalar_type());
}

Tuple<3> norms::npu_add_rms_norm(const npu_add_rms_norm_args& args) {
  const Result statistics = check_rms("x1", args.x1, args.gamma);
  Check("x2", args.x2).same(args.x1);
  if (!yields({args.x1, statistics, args.x1})) return {};
  const Tensor sum = args.x1 + args.x2;
  const auto [y, rstd] = rms_norm(sum, args.gamma, args.epsilon, sum.scalar_type());
  return {y, rstd, sum};
}

Tuple<2> norms::npu_gemma_rms_norm(const npu_gemma_rms_norm_args& args) {
  if (!yields({args.self, check_rms("self", args.self, args.gamma)})) return {};
  return rms_norm(args.self, f32(args.gamma) + 1, args.epsilon, args.self.scalar_type());
}

Tuple<2> norms::npu_rms_norm_backward(const npu_rms_norm_backward_args& args) {
  Check("rstd", args.rstd).dtype(at::kFloat).elements({check_rms("self", args.self, args.gamma).shape.numel()});
  Check("dy", args.dy).same(args.self);
  if (!yields({args.self, {args.gamma, at::kFloat}})) return {};
  const int64_t axis = args.self.dim() - args.gamma.dim();
  const Tensor factor = args.rstd.reshape({args.rstd.numel(), 1}), normed = split_at(args.self, axis) * factor;
  const Tensor grad = f32(split_at(args.dy, axis)), scaled = grad * args.gamma.flatten();
  return {(scaled - normed * (scaled * normed).mean(1, true)) * factor, (grad * normed).sum(0)};
}

Tuple<4> norms::npu_add_rms_norm_cast(const npu_add_rms_norm_cast_args& args) {
  Check("x1", args.x1).dtype(kHalves);
  Check("x2", args.x2).same(args.x1);
  if (!yields({{args.x1, at::kFloat}, args.x1, check_rms("x1", args.x1, args.gamma), args.x1})) return {};
  const Tensor sum = args.x1 + args.x2;
  const auto [y, rstd] = rms_norm(sum, args.gamma, args.epsilon, at::kFloat);
  return {y, y, rstd, sum};
}

Tensor norms::npu_add_rms_norm_v2(const npu_add_rms_norm_v2_args& args) {
  Check("x2", args.x2).same(args.x1);
  if (!yields({check_rms("x1", args.x1, args.gamma)})) return {};
  const auto [y, rstd, sum] =
      npu_add_rms_norm({.x1 = args.x1, .x2 = args.x2, .gamma = args.gamma, .epsilon = args.epsilon});
  args.x1.copy_(y.view(args.x1.sizes()));
  args.x2.copy_(sum);
  return rstd;
}

Tensor norms::npu_rms_norm_quant(const npu_rms_norm_quant_args& args) {
  const at::ScalarType target = target_argument("dst_dtype", args.dst_dtype, {at::kChar, kInt4});
  Check("x", args.x).dtype(kHalves).rank(1, 8);
  if (!yields({stored_as("x", args.x, target)})) return {};
  return rms_norm_quant(args.x, args.gamma, args.beta, args.scale, args.offset, args.epsilon, target);
}

void norms::private_npu_quant_rms_norm(const private_npu_quant_rms_norm_args& args) {
  Check("self", args.self).dtype(kHalves).rank(1, 8);
  Check("output", args.output).dtype(at::kChar).shape(args.self);
  if (yields({}))
    args.output.copy_(rms_norm_quant(args.self, args.gamma, args.beta, args.scale, args.offset, args.eps, at::kChar));
}

Tuple<3> norms::npu_add_rms_norm_quant(const npu_add_rms_norm_quant_args& args) {
  const Result quantised(args.x1, target_argument("dst_type", args.dst_type, at::kChar));
  Check("x1", args.x1).dtype(kHalves);
  check_rms("x1", args.x1, args.gamma);
  Check("x2", args.x2).same(args.x1);
  require(args.scales2 || !args.zero_points2, "zero_points2 needs scales2");
  if (!yields({quantised, quantised, args.x1})) return {};
  const Tensor sum = f32(args.x1) + args.x2, y = split_at(shifted_rms_norm(sum, args.gamma, args.beta, args.epsilon),
                                                          args.x1.dim() - args.gamma.dim());
  const auto quantised_by = [&](const std::string& number, const Tensor& scales, const OptionalTensor& zero_points) {
    Check("scales" + number, scales).dtype(kFloats).elements({1, args.gamma.numel()});
    Check("zero_points" + number, zero_points)
        .dtype({at::kInt, at::kHalf, at::kBFloat16, at::kFloat})
        .elements({scales.numel()});
    return saturate(
        plus(args.div_mode ? y / scales.flatten() : y * scales.flatten(), reshaped(zero_points, {scales.numel()})),
        at::kChar);
  };
  return {quantised_by("1", args.scales1, args.zero_points1),
          args.scales2 ? quantised_by("2", *args.scales2, args.zero_points2) : Tensor(), sum};
}

Tuple<5> norms::npu_add_rms_norm_dynamic_quant(const npu_add_rms_norm_dynamic_quant_args& args) {
  const at::ScalarType target = target_argument("y_dtype", args.y_dtype, {at::kChar, kInt4});
  Check("x1", args.x1).dtype(kHalves).rank(2, 8);
  Check("x2", args.x2).same(args.x1);
  Check("gamma", args.gamma).like(args.x1).shape({args.x1.sym_size(-1)});
  Check("smooth_scale1", args.smooth_scale1).same(args.gamma);
  Check("smooth_scale2", args.smooth_scale2).same(args.gamma);
  require(!args.output_mask || args.output_mask->size() == 2, "output_mask must have 2 entries");
  require(args.output_mask || args.smooth_scale1 || !args.smooth_scale2,
          "smooth_scale2 needs smooth_scale1 or output_mask");
  const bool first = !args.output_mask || (*args.output_mask)[0],
             second = args.output_mask ? (*args.output_mask)[1] : args.smooth_scale2.has_value();
  const Result values = stored_as("x1", args.x1, target), scales(Shape(args.x1).without(-1), at::kFloat);
  const auto if_wanted = [](bool wanted, const Result& result) {
    return wanted ? result : Result(Shape(), result.dtype);
  };
  if (!yields({if_wanted(first, values), if_wanted(second, values), args.x1, if_wanted(first, scales),
               if_wanted(second, scales)}))
    return {};
  const Tensor sum = f32(args.x1) + args.x2, y = shifted_rms_norm(sum, args.gamma, args.beta, args.epsilon);
  const Quantized one = first ? quantize_tokens(times(y, args.smooth_scale1), target) : Quantized();
  const Quantized two = second ? quantize_tokens(times(y, args.smooth_scale2), target) : Quantized();
  return {one.values, two.values, sum, one.scale, two.scale};
}

}  // namespace ab::kernels
