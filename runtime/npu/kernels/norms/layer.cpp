// Layer, group and batch norms.
#include "generated/npu/norms.h"
#include "npu/kernels/common/kernel.h"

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

Tuple<3> normalise_groups(const Tensor& input, const OptionalTensor& weight, const OptionalTensor& bias, int64_t groups,
                          double eps) {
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

Tuple<3> layer_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, double epsilon) {
  Check("beta", beta).same(gamma);
  return at::native_layer_norm(x, gamma.sizes(), f32(gamma), f32(beta), epsilon);
}

// The gradients of x, gamma and beta.
Tuple<3> layer_norm_gradients(const Tensor& dy, const Tensor& x, const Tensor& gamma, const Tensor& mean,
                              const Tensor& rstd, const Shape& statistics) {
  Check("mean", mean).dtype(at::kFloat).elements({statistics.numel()});
  Check("rstd", rstd).dtype(at::kFloat).elements({statistics.numel()});
  const Tensor weight = f32(gamma).contiguous();
  return at::native_layer_norm_backward(f32(dy).contiguous(), x, gamma.sizes(), mean.contiguous(), rstd.contiguous(),
                                        weight, weight, {true, true, true});
}

}  // namespace

Tuple<3> norms::npu_group_norm_silu(const npu_group_norm_silu_args& args) {
  const Result statistics(check_groups(args.input, args.weight, args.bias, "group", args.group, args.eps),
                          args.input.scalar_type());
  if (!yields({args.input, statistics, statistics})) return {};
  const auto [y, mean, rstd] = normalise_groups(args.input, args.weight, args.bias, args.group, args.eps);
  return {at::silu(y), mean, rstd};
}

Tuple<3> norms::npu_group_norm_swish(const npu_group_norm_swish_args& args) {
  const Result statistics(
      check_groups(args.input, args.weight, args.bias, "num_groups", args.num_groups, args.eps.value_or(1e-5)),
      args.input.scalar_type());
  if (!yields({args.input, statistics, statistics})) return {};
  const auto [y, mean, rstd] =
      normalise_groups(args.input, args.weight, args.bias, args.num_groups, args.eps.value_or(1e-5));
  return {quick_gelu(y, args.swish_scale.value_or(1)), mean, rstd};
}

Tensor norms::npu_layer_norm_eval(const npu_layer_norm_eval_args& args) {
  Check("input", args.input).dtype(kFloats);
  require_range("the length of normalized_shape", std::ssize(args.normalized_shape), 1, args.input.dim());
  Check("input", args.input)
      .shape(Shape(args.input).before(-std::ssize(args.normalized_shape)) + args.normalized_shape);
  Check("weight", args.weight).dtype(kFloats).shape(args.normalized_shape);
  Check("bias", args.bias).dtype(kFloats).shape(args.normalized_shape);
  if (!yields({args.input})) return {};
  return at::layer_norm(f32(args.input), args.normalized_shape, f32(args.weight), f32(args.bias), args.eps);
}

Tuple<4> norms::npu_add_layer_norm(const npu_add_layer_norm_args& args) {
  const Result statistics = check_layer("x1", args.x1, "x2", args.x2, args.gamma);
  const Result output(args.x1, args.x1.scalar_type() == args.x2.scalar_type() ? args.x1.scalar_type() : at::kFloat);
  if (!yields({output, statistics, statistics, output})) return {};
  const Tensor sum = f32(args.x1) + args.x2;
  const auto [y, mean, rstd] = layer_norm(sum, args.gamma, args.beta, args.epsilon);
  return {y, mean, rstd, args.additional_output ? sum : Tensor()};
}

Tuple<4> norms::npu_add_layer_norm_backward(const npu_add_layer_norm_backward_args& args) {
  const Shape statistics = check_layer("x1", args.x1, "x2", args.x2, args.gamma).shape;
  Check("dy_opt", args.dy_opt).dtype(kFloats).shape(args.x1);
  Check("dsum_opt", args.dsum_opt).dtype(kFloats).shape(args.x1);
  if (!yields({args.x1, args.x1, {args.gamma, at::kFloat}, {args.gamma, at::kFloat}})) return {};
  const auto [d_sum, d_gamma, d_beta] =
      layer_norm_gradients(args.dy_opt.value_or(at::zeros_like(args.x1)), f32(args.x1) + args.x2, args.gamma, args.mean,
                           args.rstd, statistics);
  const Tensor dx = plus(d_sum, args.dsum_opt);
  return {dx, dx, d_gamma, d_beta};
}

Tuple<3> norms::npu_deep_norm(const npu_deep_norm_args& args) {
  const Result statistics = check_layer("x", args.x, "gx", args.gx, args.gamma);
  if (!yields({statistics, statistics, args.x})) return {};
  const auto [y, mean, rstd] = layer_norm(f32(args.x) * args.alpha + args.gx, args.gamma, args.beta, args.epsilon);
  return {mean, rstd, y};
}

Tuple<4> norms::npu_deep_norm_backward(const npu_deep_norm_backward_args& args) {
  const Shape statistics = check_layer("x", args.x, "gx", args.gx, args.gamma).shape;
  Check("dy", args.dy).same(args.x);
  if (!yields({args.x, args.gx, {args.gamma, at::kFloat}, {args.gamma, at::kFloat}})) return {};
  const auto [d_sum, d_gamma, d_beta] =
      layer_norm_gradients(args.dy, f32(args.x) * args.alpha + args.gx, args.gamma, args.mean, args.rstd, statistics);
  return {d_sum * args.alpha, d_sum, d_beta, d_gamma};
}

Tuple<2> norms::batch_norm_reduce(const batch_norm_reduce_args& args) {
  Check("input", args.input).dtype(kFloats).rank(2, 5);
  const Result channels({args.input.sym_size(1)}, at::kFloat);
  if (!yields({channels, channels})) return {};
  const Tensor rows = f32(args.input).transpose(0, 1).flatten(1);
  return {rows.sum(1), rows.square().sum(1)};
}

Tuple<2> norms::batch_norm_gather_stats_update(const batch_norm_gather_stats_update_args& args) {
  Check("input", args.input).rank(2, 5);
  Check("counts", args.counts).rank(1);
  const Result channels({args.input.sym_size(1)}, args.mean.scalar_type());
  for (const Tensor& sums : {args.mean, args.invstd})
    Check("mean and invstd", sums).dtype(kHalfOrFloat).shape(Shape(args.counts) + channels.shape);
  for (const auto& kept : {args.running_mean, args.running_var})
    Check("running_mean and running_var", kept).dtype(kFloats).shape(channels.shape);
  if (!yields({channels, channels})) return {};
  const Tensor count = f32(args.counts).sum(), mean = f32(args.mean).sum(0) / count,
               variance = f32(args.invstd).sum(0) / count - mean.square();
  if (args.running_mean) args.running_mean->copy_(f32(*args.running_mean).lerp(mean, args.momentum));
  if (args.running_var)
    args.running_var->copy_(f32(*args.running_var).lerp(variance * count / (count - 1), args.momentum));
  return {mean, (variance + args.eps).rsqrt()};
}

Tuple<3> norms::npu_layernorm_grad(const npu_layernorm_grad_args& args) {
  const Tensor gamma = args.weight ? *args.weight : args.input.new_ones(args.normalized_shape);
  const Shape statistics = check_layer("input", args.input, "grad_out", args.grad_out, gamma).shape;
  for (const auto& part : {args.weight, args.bias}) Check("weight and bias", part).shape(args.normalized_shape);
  if (!yields({args.input, gamma, gamma})) return {};
  return layer_norm_gradients(args.grad_out, f32(args.input), gamma, args.mean, args.rstd, statistics);
}

Tuple<3> norms::npu_group_norm_swish_grad(const npu_group_norm_swish_grad_args& args) {
  const Shape groups = check_groups(args.input, args.weight, args.bias, "num_groups", args.num_groups, 1);
  for (const Tensor& part : {args.mean, args.rstd}) Check("mean and rstd", part).dtype(kFloats).shape(groups);
  Check("grad", args.grad).same(args.input);
  require(args.grad_input_mask.size() == 3, "the mask must have an entry for each result");
  if (!yields({args.input, args.weight, args.bias})) return {};
  const Tensor rstd = f32(args.rstd).unsqueeze(2), weight = f32(args.weight).unsqueeze(1);
  const Tensor x = (f32(args.input).reshape({args.input.size(0), args.num_groups, -1}) - args.mean.unsqueeze(2)) * rstd;
  const Tensor by_channel = x.reshape({x.size(0), weight.size(0), -1}),
               y = by_channel * weight + args.bias.unsqueeze(1);
  const Tensor dy = at::silu_backward(f32(args.grad).reshape(y.sizes()), y * args.swish_scale.value_or(1));
  const Tensor d = (dy * weight).reshape(x.sizes());
  return {(d - d.mean(2, true) - x * (d * x).mean(2, true)) * rstd,
          args.grad_input_mask[1] ? (dy * by_channel).sum(at::IntArrayRef{0, 2}) : Tensor(),
          args.grad_input_mask[2] ? dy.sum(at::IntArrayRef{0, 2}) : Tensor()};
}

Tensor norms::npu_normalize_batch(const npu_normalize_batch_args& args) {
  Check("self", args.self).dtype(at::kFloat).rank(3);
  Check("seq_len", args.seq_len).dtype(at::kInt).shape({args.self.sym_size(0)});
  require_range("normalize_type", args.normalize_type, 0, 1);
  if (!yields({args.self})) return {};
  Check("seq_len", args.seq_len).values(1, args.self.size(2));
  const Tensor counted =
      at::arange(args.self.size(2), at::kLong).lt(args.seq_len.view({-1, 1, 1})).expand_as(args.self);
  const auto total = [&](const Tensor& x) {
    return x.where(counted, 0).sum(args.normalize_type ? Sizes{1, 2} : Sizes{2}, true);
  };
  const Tensor count = total(f32(counted)), centred = args.self - total(args.self) / count;
  return centred / ((total(centred.square()) / (count - 1)).sqrt() + 1e-5);
}

}  // namespace ab::kernels
