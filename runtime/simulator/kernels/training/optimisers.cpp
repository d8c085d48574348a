// Optimiser steps, and the overflow flag of mixed precision.
#include "npu/training.h"
#include "simulator/execution/body.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

bool yields_state(const Tensor& grad, const Tensor& var, const Tensor& m, const Tensor& v) {
  Check("var", var).dtype(kFloats);
  Check("grad", grad).dtype(kFloats).shape(var);
  Check("m", m).dtype(kFloats).shape(var);
  Check("v", v).dtype(kFloats).shape(var);
  return yields({itself(var), itself(m), itself(v)});
}

// Moves both averages on, and returns them in float32.
std::pair<Tensor, Tensor> advance_moments(const Tensor& grad, const Tensor& m, const Tensor& v, const at::Scalar& beta1,
                                          const at::Scalar& beta2) {
  const Tensor mean = f32(m).lerp(grad, 1 - beta1.toDouble()),
               square = f32(v).lerp(grad.square(), 1 - beta2.toDouble());
  m.copy_(mean);
  v.copy_(square);
  return {mean, square};
}

bool yields_status(const Tensor& self, at::ScalarType dtype, int64_t mode) {
  Check("self", self).dtype({at::kFloat, at::kInt});
  require_range("mode", mode, 0, 1);
  return yields({{{8}, dtype}});
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> training::npu_apply_adam_out(
    const at::Scalar& beta1_power, const at::Scalar& beta2_power, const at::Scalar& lr, const at::Scalar& beta1,
    const at::Scalar& beta2, const at::Scalar& epsilon, const Tensor& grad, std::optional<bool> /*use_locking*/,
    std::optional<bool> use_nesterov, const Tensor& var, const Tensor& m, const Tensor& v) {
  if (!yields_state(grad, var, m, v)) return {};
  const auto [mean, square] = advance_moments(f32(grad), m, v, beta1, beta2);
  const Tensor direction = use_nesterov == true ? mean.lerp(f32(grad), 1 - beta1.toDouble()) : mean;
  const double rate = lr.toDouble() * std::sqrt(1 - beta2_power.toDouble()) / (1 - beta1_power.toDouble());
  return {var.copy_(var - direction * rate / (square.sqrt() + epsilon)), m, v};
}

std::tuple<Tensor, Tensor, Tensor> training::npu_apply_adam_w_out(
    const at::Scalar& beta1_power, const at::Scalar& beta2_power, const at::Scalar& lr, const at::Scalar& weight_decay,
    const at::Scalar& beta1, const at::Scalar& beta2, const at::Scalar& epsilon, const Tensor& grad,
    const OptionalTensor& max_grad_norm, std::optional<bool> amsgrad, std::optional<bool> maximize, const Tensor& var,
    const Tensor& m, const Tensor& v) {
  require(amsgrad != true || max_grad_norm, "amsgrad needs max_grad_norm");
  if (amsgrad == true) Check("max_grad_norm", max_grad_norm).dtype(kFloats).shape(var);
  if (!yields_state(grad, var, m, v)) return {};
  guessing(amsgrad == true, "npu_apply_adam_w reads max_grad_norm but does not update it");
  const auto [mean, square] = advance_moments(maximize == true ? -f32(grad) : f32(grad), m, v, beta1, beta2);
  const Tensor spread = (amsgrad == true ? at::maximum(square, *max_grad_norm) : square) /
                        (1 - beta2_power.toDouble() * beta2.toDouble());
  const double rate = lr.toDouble() / (1 - beta1_power.toDouble() * beta1.toDouble());
  return {var.copy_(f32(var) * (1 - lr.toDouble() * weight_decay.toDouble()) - mean * rate / (spread.sqrt() + epsilon)),
          m, v};
}

std::tuple<Tensor, Tensor, Tensor> training::npu_bert_apply_adam_out(
    const at::Scalar& lr, const at::Scalar& beta1, const at::Scalar& beta2, const at::Scalar& epsilon,
    const Tensor& grad, const at::Scalar& max_grad_norm, const at::Scalar& global_grad_norm,
    const at::Scalar& weight_decay, const std::optional<at::Scalar>& step_size, int64_t adam_mode, const Tensor& var,
    const Tensor& m, const Tensor& v) {
  unsupported(adam_mode != 0 || step_size, "adam_mode other than 0, with its step_size,");
  if (!yields_state(grad, var, m, v)) return {};
  const double limit = max_grad_norm.toDouble(),
               excess = limit > 0 ? std::max(global_grad_norm.toDouble() / limit, 1.0) : 1;
  guessing(excess > 1, "npu_bert_apply_adam clips the gradient by global_grad_norm / max_grad_norm");
  const auto [mean, square] = advance_moments(f32(grad) / excess, m, v, beta1, beta2);
  return {var.copy_(var - (mean / (square.sqrt() + epsilon) + f32(var) * weight_decay) * lr), m, v};
}

Tensor training::npu_alloc_float_status(const Tensor& self) {
  return yields_status(self, at::kFloat, 0) ? at::zeros({8}, at::kFloat) : Tensor();
}

Tensor training::npu_clear_float_status(const Tensor& self, int64_t mode) {
  if (yields_status(self, self.scalar_type(), mode)) device::overflowed(/*clear=*/true);
  return {};
}

Tensor training::npu_get_float_status(const Tensor& self, int64_t mode) {
  if (!yields_status(self, at::kInt, mode)) return {};
  return at::arange(8, at::kLong).eq(0) * device::overflowed(/*clear=*/false);
}

}  // namespace ab::kernels
