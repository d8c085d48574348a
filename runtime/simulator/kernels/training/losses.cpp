// Cross entropy, whole or over a vocabulary that is split between ranks.
#include "npu/training.h"
#include "simulator/kernels/common/gradient.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

void check_cross_entropy(std::string_view name, const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                         std::string_view reduction, double label_smoothing) {
  require_choice("reduction", reduction, {"mean", "sum", "none"});
  require_probability("label_smoothing", label_smoothing);
  Check(name, input).dtype(kFloats).rank(2);
  Check("target", target).dtype(at::kLong).shape({input.sym_size(0)});
  Check("weight", weight).dtype(at::kFloat).shape({input.sym_size(1)});
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const OptionalTensor& weight,
                     std::string_view reduction, int64_t ignore_index, double label_smoothing) {
  Check("target", target.masked_fill(target.eq(ignore_index), 0)).values(0, logits.size(1) - 1);
  const auto mode = reduction == "none"  ? at::Reduction::None
                    : reduction == "sum" ? at::Reduction::Sum
                                         : at::Reduction::Mean;
  return at::cross_entropy_loss(logits, target, weight, mode, ignore_index, label_smoothing);
}

void check_vocabulary(const Tensor& input, const Tensor& weight) {
  Check("input", input).dtype(kHalves).rank(2);
  Check("weight", weight).like(input).shape({kAny, input.sym_size(1)});
  require_positive("the number of rows of weight", weight.sym_size(0));
}

Tensor probabilities_of(const Tensor& logits, const Tensor& max, const Tensor& sum) {
  return (logits - max.unsqueeze(1)).exp_().div_(sum.unsqueeze(1));
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor> training::npu_cross_entropy_loss(
    const Tensor& input, const Tensor& target, const OptionalTensor& weight, std::string_view reduction,
    int64_t ignore_index, double label_smoothing, double lse_square_scale_for_zloss, bool return_zloss) {
  unsupported(lse_square_scale_for_zloss != 0 || return_zloss, "the z-loss");
  check_cross_entropy("input", input, target, weight, reduction, label_smoothing);
  const at::ScalarType dtype = input.scalar_type();
  if (!yields({{{reduction == "none" ? input.sym_size(0) : 1}, dtype}, input, nothing(dtype), nothing(dtype)}))
    return {};
  const Tensor logits = f32(input);
  return {cross_entropy(logits, target, weight, reduction, ignore_index, label_smoothing),
          logits.detach().log_softmax(1),
          {},
          {}};
}

Tensor training::npu_cross_entropy_loss_backward(const Tensor& grad_loss, const Tensor& log_prob, const Tensor& target,
                                                 const OptionalTensor& weight, const OptionalTensor& grad_zloss,
                                                 const OptionalTensor& lse_for_zloss, std::string_view reduction,
                                                 int64_t ignore_index, double label_smoothing,
                                                 double lse_square_scale_for_zloss) {
  const auto holds = [](const OptionalTensor& tensor) { return tensor && tensor->sym_numel().maybe_as_int() != 0; };
  unsupported(lse_square_scale_for_zloss != 0 || holds(grad_zloss) || holds(lse_for_zloss), "the z-loss");
  check_cross_entropy("log_prob", log_prob, target, weight, reduction, label_smoothing);
  Check("grad_loss", grad_loss).like(log_prob).elements({reduction == "none" ? log_prob.sym_size(0) : 1});
  if (!yields({log_prob})) return {};
  return pull_back(f32(log_prob), f32(grad_loss), [&](const Tensors& in) {
    return Tensors{cross_entropy(in[0], savable(target), weight ? savable(*weight) : weight, reduction, ignore_index,
                                 label_smoothing)};
  })[0];
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> training::npu_fused_linear_online_max_sum(
    const Tensor& input, const Tensor& weight, const Tensor& target, int64_t vocab_start_index, int64_t vocab_end_index,
    bool return_logits) {
  check_vocabulary(input, weight);
  require_range("vocab_start_index", vocab_start_index, 0, INT32_MAX);
  require_range("vocab_end_index", vocab_end_index, vocab_start_index, INT32_MAX);
  const Size rows = input.sym_size(0);
  Check("target", target).dtype(kIndices).shape({rows});
  const Result per_row({rows}, at::kFloat);
  if (!yields({per_row,
               per_row,
               per_row,
               {{ceil_div(rows, 8)}, at::kByte},
               target,
               {return_logits ? Shape{rows, weight.sym_size(0)} : Shape{0}, input.scalar_type()}}))
    return {};
  const Tensor outside = target.lt(vocab_start_index) | target.gt(vocab_end_index),
               local = (target - vocab_start_index).masked_fill(outside, 0);
  Check("target, less vocab_start_index,", local).values(0, weight.size(0) - 1);
  const Tensor logits = f32(input).mm(f32(weight).t()), max = logits.amax(1), shifted = logits - max.unsqueeze(1);
  const Tensor predicted = shifted.gather(1, local.to(at::kLong).unsqueeze(1)).squeeze(1).masked_fill(outside, 0);
  return {max,       shifted.exp().sum(1),
          predicted, pack_bits(at::constant_pad_nd(outside, {0, -input.size(0) & 7}, true)),
          local,     return_logits ? logits : Tensor()};
}

std::tuple<Tensor, Tensor> training::npu_fused_cross_entropy_loss_with_max_sum(
    const Tensor& logits_max, const Tensor& sum_exp_logits, const Tensor& predicted_logits,
    std::optional<double> label_smoothing, const OptionalTensor& input, const OptionalTensor& weight,
    const OptionalTensor& vocab_parallel_logits) {
  unsupported(label_smoothing.value_or(0) != 0 || input || weight, "label_smoothing, with input and weight,");
  Check("logits_max", logits_max).dtype(at::kFloat).rank(1);
  Check("sum_exp_logits", sum_exp_logits).same(logits_max);
  Check("predicted_logits", predicted_logits).same(logits_max);
  Check("vocab_parallel_logits", vocab_parallel_logits).dtype(kFloats).shape({logits_max.sym_size(0), kAny});
  if (!yields({logits_max, vocab_parallel_logits ? Result(*vocab_parallel_logits, at::kFloat) : nothing()})) return {};
  return {sum_exp_logits.log() - predicted_logits,
          vocab_parallel_logits ? probabilities_of(*vocab_parallel_logits, logits_max, sum_exp_logits) : Tensor()};
}

std::tuple<Tensor, Tensor> training::npu_fused_linear_cross_entropy_loss_with_max_sum_backward(
    const Tensor& grad, const Tensor& input, const Tensor& weight, const Tensor& target_mask,
    const Tensor& masked_target, double label_smoothing, const OptionalTensor& logits_max,
    const OptionalTensor& sum_exp_logits, const OptionalTensor& softmax) {
  unsupported(label_smoothing != 0, "label_smoothing");
  require(softmax || (logits_max && sum_exp_logits), "without softmax, logits_max and sum_exp_logits must be given");
  check_vocabulary(input, weight);
  const Size rows = input.sym_size(0);
  Check("grad", grad).dtype(at::kFloat).shape({rows});
  Check("target_mask", target_mask).dtype(at::kByte).shape({ceil_div(rows, 8)});
  Check("masked_target", masked_target).dtype(kIndices).shape({rows});
  Check("logits_max", logits_max).same(grad);
  Check("sum_exp_logits", sum_exp_logits).same(grad);
  Check("softmax", softmax).dtype(at::kFloat).shape({rows, weight.sym_size(0)});
  if (!yields({input, weight})) return {};
  Check("masked_target", masked_target).values(0, weight.size(0) - 1);
  const Tensor x = f32(input), w = f32(weight), hit = f32(bits_at(target_mask, at::arange(x.size(0), at::kLong))) - 1;
  const Tensor probabilities = softmax ? *softmax : probabilities_of(x.mm(w.t()), *logits_max, *sum_exp_logits);
  const Tensor d_logits =
      probabilities.scatter_add(1, masked_target.to(at::kLong).unsqueeze(1), hit.unsqueeze(1)) * grad.unsqueeze(1);
  return {d_logits.mm(w), d_logits.t().mm(x)};
}

}  // namespace ab::kernels
