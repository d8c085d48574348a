// Cross entropy, whole or over a vocabulary that is split between ranks.
#include "generated/npu/training.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/common/quant_core.h"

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

Tuple<4> training::npu_cross_entropy_loss(const npu_cross_entropy_loss_args& args) {
  unsupported(args.lse_square_scale_for_zloss != 0 || args.return_zloss, "the z-loss");
  check_cross_entropy("input", args.input, args.target, args.weight, args.reduction, args.label_smoothing);
  const at::ScalarType dtype = args.input.scalar_type();
  if (!yields({{{args.reduction == "none" ? args.input.sym_size(0) : 1}, dtype},
               args.input,
               nothing(dtype),
               nothing(dtype)}))
    return {};
  const Tensor logits = f32(args.input);
  return {cross_entropy(logits, args.target, args.weight, args.reduction, args.ignore_index, args.label_smoothing),
          logits.detach().log_softmax(1),
          {},
          {}};
}

Tensor training::npu_cross_entropy_loss_backward(const npu_cross_entropy_loss_backward_args& args) {
  const auto holds = [](const OptionalTensor& tensor) { return tensor && tensor->sym_numel().maybe_as_int() != 0; };
  unsupported(args.lse_square_scale_for_zloss != 0 || holds(args.grad_zloss) || holds(args.lse_for_zloss),
              "the z-loss");
  check_cross_entropy("log_prob", args.log_prob, args.target, args.weight, args.reduction, args.label_smoothing);
  Check("grad_loss", args.grad_loss)
      .like(args.log_prob)
      .elements({args.reduction == "none" ? args.log_prob.sym_size(0) : 1});
  if (!yields({args.log_prob})) return {};
  return pull_back(f32(args.log_prob), f32(args.grad_loss), [&](const Tensors& in) {
    return Tensors{cross_entropy(in[0], savable(args.target), args.weight ? savable(*args.weight) : args.weight,
                                 args.reduction, args.ignore_index, args.label_smoothing)};
  })[0];
}

Tuple<6> training::npu_fused_linear_online_max_sum(const npu_fused_linear_online_max_sum_args& args) {
  check_vocabulary(args.input, args.weight);
  require_range("vocab_start_index", args.vocab_start_index, 0, INT32_MAX);
  require_range("vocab_end_index", args.vocab_end_index, args.vocab_start_index, INT32_MAX);
  const Size rows = args.input.sym_size(0);
  Check("target", args.target).dtype(kIndices).shape({rows});
  const Result per_row({rows}, at::kFloat);
  if (!yields({per_row,
               per_row,
               per_row,
               {{ceil_div(rows, 8)}, at::kByte},
               args.target,
               {args.return_logits ? Shape{rows, args.weight.sym_size(0)} : Shape{0}, args.input.scalar_type()}}))
    return {};
  const Tensor outside = args.target.lt(args.vocab_start_index) | args.target.gt(args.vocab_end_index),
               local = (args.target - args.vocab_start_index).masked_fill(outside, 0);
  Check("target, less vocab_start_index,", local).values(0, args.weight.size(0) - 1);
  const Tensor logits = f32(args.input).mm(f32(args.weight).t()), max = logits.amax(1),
               shifted = logits - max.unsqueeze(1);
  const Tensor predicted = shifted.gather(1, local.to(at::kLong).unsqueeze(1)).squeeze(1).masked_fill(outside, 0);
  return {max,       shifted.exp().sum(1),
          predicted, pack_bits(at::constant_pad_nd(outside, {0, -args.input.size(0) & 7}, true)),
          local,     args.return_logits ? logits : Tensor()};
}

Tuple<2> training::npu_fused_cross_entropy_loss_with_max_sum(
    const npu_fused_cross_entropy_loss_with_max_sum_args& args) {
  unsupported(args.label_smoothing.value_or(0) != 0 || args.input || args.weight,
              "label_smoothing, with input and weight,");
  Check("logits_max", args.logits_max).dtype(at::kFloat).rank(1);
  Check("sum_exp_logits", args.sum_exp_logits).same(args.logits_max);
  Check("predicted_logits", args.predicted_logits).same(args.logits_max);
  Check("vocab_parallel_logits", args.vocab_parallel_logits).dtype(kFloats).shape({args.logits_max.sym_size(0), kAny});
  if (!yields(
          {args.logits_max, args.vocab_parallel_logits ? Result(*args.vocab_parallel_logits, at::kFloat) : nothing()}))
    return {};
  return {args.sum_exp_logits.log() - args.predicted_logits,
          args.vocab_parallel_logits
              ? probabilities_of(*args.vocab_parallel_logits, args.logits_max, args.sum_exp_logits)
              : Tensor()};
}

Tuple<2> training::npu_fused_linear_cross_entropy_loss_with_max_sum_backward(
    const npu_fused_linear_cross_entropy_loss_with_max_sum_backward_args& args) {
  unsupported(args.label_smoothing != 0, "label_smoothing");
  require(args.softmax || (args.logits_max && args.sum_exp_logits),
          "without softmax, logits_max and sum_exp_logits must be given");
  check_vocabulary(args.input, args.weight);
  const Size rows = args.input.sym_size(0);
  Check("grad", args.grad).dtype(at::kFloat).shape({rows});
  Check("target_mask", args.target_mask).dtype(at::kByte).rank(1);
  Check("masked_target", args.masked_target).dtype(kIndices).shape({rows});
  Check("logits_max", args.logits_max).same(args.grad);
  Check("sum_exp_logits", args.sum_exp_logits).same(args.grad);
  Check("softmax", args.softmax).dtype(at::kFloat).shape({rows, args.weight.sym_size(0)});
  if (!yields({args.input, args.weight})) return {};
  require(args.target_mask.numel() * 8 >= args.input.size(0), "target_mask must have a bit for each row of input");
  Check("masked_target", args.masked_target).values(0, args.weight.size(0) - 1);
  const Tensor x = f32(args.input), w = f32(args.weight),
               hit = f32(bits_at(args.target_mask, at::arange(x.size(0), at::kLong))) - 1;
  const Tensor probabilities =
      args.softmax ? *args.softmax : probabilities_of(x.mm(w.t()), *args.logits_max, *args.sum_exp_logits);
  const Tensor d_logits =
      probabilities.scatter_add(1, args.masked_target.to(at::kLong).unsqueeze(1), hit.unsqueeze(1)) *
      args.grad.unsqueeze(1);
  return {d_logits.mm(w), d_logits.t().mm(x)};
}

}  // namespace ab::kernels
