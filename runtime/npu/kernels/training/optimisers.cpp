// Optimiser steps, and the overflow flag of mixed precision.
#include "generated/npu/training.h"
#include "npu/kernels/common/kernel.h"
#include "npu/simulator/execution/body.h"

namespace ab::kernels {
namespace {

bool yields_state(const auto& args) {
  Check("var", args.var).dtype(kFloats);
  Check("grad", args.grad).dtype(kFloats).shape(args.var);
  Check("m", args.m).dtype(kFloats).shape(args.var);
  Check("v", args.v).dtype(kFloats).shape(args.var);
  return yields({itself(args.var), itself(args.m), itself(args.v)});
}

// Moves both averages on, and returns them in float32.
std::pair<Tensor, Tensor> advance_moments(const auto& args, const Tensor& grad) {
  const Tensor mean = f32(args.m).lerp(grad, 1 - args.beta1.toDouble()),
               square = f32(args.v).lerp(grad.square(), 1 - args.beta2.toDouble());
  args.m.copy_(mean);
  args.v.copy_(square);
  return {mean, square};
}

bool yields_status(const Tensor& self, at::ScalarType dtype, int64_t mode) {
  Check("self", self).dtype({at::kFloat, at::kInt});
  require_range("mode", mode, 0, 1);
  return yields({{{8}, dtype}});
}

}  // namespace

Tuple<3> training::npu_apply_adam_out(const npu_apply_adam_out_args& args) {
  if (!yields_state(args)) return {};
  const auto [mean, square] = advance_moments(args, f32(args.grad));
  const Tensor direction = args.use_nesterov == true ? mean.lerp(f32(args.grad), 1 - args.beta1.toDouble()) : mean;
  const double rate =
      args.lr.toDouble() * std::sqrt(1 - args.beta2_power.toDouble()) / (1 - args.beta1_power.toDouble());
  return {args.var.copy_(args.var - direction * rate / (square.sqrt() + args.epsilon)), args.m, args.v};
}

Tuple<3> training::npu_apply_adam_w_out(const npu_apply_adam_w_out_args& args) {
  require(args.amsgrad != true || args.max_grad_norm, "amsgrad needs max_grad_norm");
  if (args.amsgrad == true) Check("max_grad_norm", args.max_grad_norm).dtype(kFloats).shape(args.var);
  if (!yields_state(args)) return {};
  guessing(args.amsgrad == true, "npu_apply_adam_w reads max_grad_norm but does not update it");
  const auto [mean, square] = advance_moments(args, args.maximize == true ? -f32(args.grad) : f32(args.grad));
  const Tensor spread = (args.amsgrad == true ? at::maximum(square, *args.max_grad_norm) : square) /
                        (1 - args.beta2_power.toDouble() * args.beta2.toDouble());
  const double rate = args.lr.toDouble() / (1 - args.beta1_power.toDouble() * args.beta1.toDouble());
  return {args.var.copy_(f32(args.var) * (1 - args.lr.toDouble() * args.weight_decay.toDouble()) -
                         mean * rate / (spread.sqrt() + args.epsilon)),
          args.m, args.v};
}

Tuple<3> training::npu_bert_apply_adam_out(const npu_bert_apply_adam_out_args& args) {
  unsupported(args.adam_mode != 0 || args.step_size, "adam_mode other than 0, with its step_size,");
  if (!yields_state(args)) return {};
  const double limit = args.max_grad_norm.toDouble(),
               excess = limit > 0 ? std::max(args.global_grad_norm.toDouble() / limit, 1.0) : 1;
  guessing(excess > 1, "npu_bert_apply_adam clips the gradient by global_grad_norm / max_grad_norm");
  const auto [mean, square] = advance_moments(args, f32(args.grad) / excess);
  return {
      args.var.copy_(args.var - (mean / (square.sqrt() + args.epsilon) + f32(args.var) * args.weight_decay) * args.lr),
      args.m, args.v};
}

Tensor training::npu_alloc_float_status(const npu_alloc_float_status_args& args) {
  return yields_status(args.self, at::kFloat, 0) ? at::zeros({8}, at::kFloat) : Tensor();
}

Tensor training::npu_clear_float_status(const npu_clear_float_status_args& args) {
  if (yields_status(args.self, args.self.scalar_type(), args.mode)) device::overflowed(/*clear=*/true);
  return {};
}

Tensor training::npu_get_float_status(const npu_get_float_status_args& args) {
  if (!yields_status(args.self, at::kInt, args.mode)) return {};
  return at::arange(8, at::kLong).eq(0) * device::overflowed(/*clear=*/false);
}

}  // namespace ab::kernels
