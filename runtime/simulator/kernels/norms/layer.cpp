// Layer, group and batch norms.
#include "npu/norms.h"
#include "simulator/kernels/norms/statistics.h"

namespace ab::kernels {
namespace {

// Returns the shape of each group's mean.
Shape check_groups(const Tensor& input, const OptionalTensor& weight, const OptionalTensor& bias, std::string_view name,
                   int64_t groups, double eps) {
  Check("input", input).dtype(kFloats).rank(2, 8);
  Check("weight", weight).dtype(kFloats).shape({input.sym_size(1)});
  Check("bias", bias).dtype(kFloats).shape({input.sym_size(1)});
  require_divides(name, groups, input.sym_size(1), "channels");
  require(eps > 0, "eps must be positive, not ", eps);
  return {input.sym_size(0), groups};
}

std::tuple<Tensor, Tensor, Tensor> normalise_groups(const Tensor& input, const OptionalTensor& weight,
                                                    const OptionalTensor& bias, int64_t groups, double eps) {
  const int64_t area = c10::multiply_integers(input.sizes().slice(2));
  const auto packed = [](const OptionalTensor& tensor) { return tensor ? f32(*tensor).contiguous() : Tensor(); };
  return at::native_group_norm(packed(input), packed(weight), packed(bias), input.size(0), input.size(1), area, groups,
                               eps);
}

// Checks a norm over the axes of gamma, and returns its statistics.
Result check_layer(std::string_view name, const Tensor& x, std::string_view other_name, const Tensor& other,
                   const Tensor& gamma) {
  Check(name, x).dtype(kFloats).rank(1, 8);
  Check(other_name, other).dtype(kFloats).shape(x);
  Check("gamma", gamma).dtype(kFloats).rank(1, x.dim()).shape(Shape(x).from(-gamma.dim()));
  return {reduced(x, x.dim() - gamma.dim()), at::kFloat};
}

std::tuple<Tensor, Tensor, Tensor> layer_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                                              double epsilon) {
  Check("beta", beta).same(gamma);
  return at::native_layer_norm(x, gamma.sizes(), f32(gamma), f32(beta), epsilon);
}

// The gradients of x, gamma and beta.
std::tuple<Tensor, Tensor, Tensor> layer_norm_gradients(const Tensor& dy, const Tensor& x, const Tensor& gamma,
                                                        const Tensor& mean, const Tensor& rstd,
                                                        const Shape& statistics) {
  Check("mean", mean).dtype(at::kFloat).elements({statistics.numel()});
  Check("rstd", rstd).dtype(at::kFloat).elements({statistics.numel()});
  const Tensor weight = f32(gamma).contiguous();
  return at::native_layer_norm_backward(f32(dy).contiguous(), x, gamma.sizes(), mean.contiguous(), rstd.contiguous(),
                                        weight, weight, {true, true, true});
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> norms::npu_group_norm_silu(const Tensor& input, const OptionalTensor& weight,
                                                              const OptionalTensor& bias, int64_t group, double eps) {
  const Result statistics(check_groups(input, weight, bias, "group", group, eps), input.scalar_type());
  if (!yields({input, statistics, statistics})) return {};
  const auto [y, mean, rstd] = normalise_groups(input, weight, bias, group, eps);
  return {at::silu(y), mean, rstd};
}

std::tuple<Tensor, Tensor, Tensor> norms::npu_group_norm_swish(const Tensor& input, int64_t num_groups,
                                                               const Tensor& weight, const Tensor& bias,
                                                               std::optional<double> eps,
                                                               std::optional<double> swish_scale) {
  const Result statistics(check_groups(input, weight, bias, "num_groups", num_groups, eps.value_or(1e-5)),
                          input.scalar_type());
  if (!yields({input, statistics, statistics})) return {};
  const auto [y, mean, rstd] = normalise_groups(input, weight, bias, num_groups, eps.value_or(1e-5));
  return {quick_gelu(y, swish_scale.value_or(1)), mean, rstd};
}

Tensor norms::npu_layer_norm_eval(const Tensor& input, at::IntArrayRef normalized_shape, const OptionalTensor& weight,
                                  const OptionalTensor& bias, double eps) {
  Check("input", input).dtype(kFloats);
  require_range("the length of normalized_shape", std::ssize(normalized_shape), 1, input.dim());
  Check("input", input).shape(Shape(input).before(-std::ssize(normalized_shape)) + normalized_shape);
  Check("weight", weight).dtype(kFloats).shape(normalized_shape);
  Check("bias", bias).dtype(kFloats).shape(normalized_shape);
  if (!yields({input})) return {};
  return at::layer_norm(f32(input), normalized_shape, f32(weight), f32(bias), eps);
}

std::tuple<Tensor, Tensor, Tensor, Tensor> norms::npu_add_layer_norm(const Tensor& x1, const Tensor& x2,
                                                                     const Tensor& gamma, const Tensor& beta,
                                                                     double epsilon, bool additional_output) {
  const Result statistics = check_layer("x1", x1, "x2", x2, gamma);
  const Result output(x1, x1.scalar_type() == x2.scalar_type() ? x1.scalar_type() : at::kFloat);
  if (!yields({output, statistics, statistics, output})) return {};
  const Tensor sum = f32(x1) + x2;
  const auto [y, mean, rstd] = layer_norm(sum, gamma, beta, epsilon);
  return {y, mean, rstd, additional_output ? sum : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> norms::npu_add_layer_norm_backward(const OptionalTensor& dy_opt,
                                                                              const Tensor& x1, const Tensor& x2,
                                                                              const Tensor& rstd, const Tensor& mean,
                                                                              const Tensor& gamma,
                                                                              const OptionalTensor& dsum_opt) {
  const Shape statistics = check_layer("x1", x1, "x2", x2, gamma).shape;
  Check("dy_opt", dy_opt).dtype(kFloats).shape(x1);
  Check("dsum_opt", dsum_opt).dtype(kFloats).shape(x1);
  if (!yields({x1, x1, {gamma, at::kFloat}, {gamma, at::kFloat}})) return {};
  const auto [d_sum, d_gamma, d_beta] =
      layer_norm_gradients(dy_opt.value_or(at::zeros_like(x1)), f32(x1) + x2, gamma, mean, rstd, statistics);
  const Tensor dx = plus(d_sum, dsum_opt);
  return {dx, dx, d_gamma, d_beta};
}

std::tuple<Tensor, Tensor, Tensor> norms::npu_deep_norm(const Tensor& x, const Tensor& gx, const Tensor& beta,
                                                        const Tensor& gamma, double alpha, double epsilon) {
  const Result statistics = check_layer("x", x, "gx", gx, gamma);
  if (!yields({statistics, statistics, x})) return {};
  const auto [y, mean, rstd] = layer_norm(f32(x) * alpha + gx, gamma, beta, epsilon);
  return {mean, rstd, y};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> norms::npu_deep_norm_backward(const Tensor& dy, const Tensor& x,
                                                                         const Tensor& gx, const Tensor& gamma,
                                                                         const Tensor& mean, const Tensor& rstd,
                                                                         double alpha) {
  const Shape statistics = check_layer("x", x, "gx", gx, gamma).shape;
  Check("dy", dy).same(x);
  if (!yields({x, gx, {gamma, at::kFloat}, {gamma, at::kFloat}})) return {};
  const auto [d_sum, d_gamma, d_beta] = layer_norm_gradients(dy, f32(x) * alpha + gx, gamma, mean, rstd, statistics);
  return {d_sum * alpha, d_sum, d_beta, d_gamma};
}

std::tuple<Tensor, Tensor> norms::batch_norm_reduce(const Tensor& input, double /*eps*/) {
  Check("input", input).dtype(kFloats).rank(2, 5);
  const Result channels({input.sym_size(1)}, at::kFloat);
  if (!yields({channels, channels})) return {};
  const Tensor rows = f32(input).transpose(0, 1).flatten(1);
  return {rows.sum(1), rows.square().sum(1)};
}

}  // namespace ab::kernels
