// Checks of gradients for overflow, and for the silent faults of a card.
#include "generated/npu/training.h"
#include "npu/kernels/common/kernel.h"
#include "npu/simulator/execution/body.h"

namespace ab::kernels {
namespace {

double number_in(std::string_view name, const Tensor& x) {
  Check(name, x).elements({1});
  return x.item<double>();
}

// A result of 1 is a fault, and 2 a warning. Returns it, and whether the check goes on to update its state.
std::pair<int64_t, bool> verdict(const auto& args, double value, bool fault, bool warning, int64_t detect) {
  require_range("npu_asd_detect", detect, 1, 3);
  guessing(true, "the formulas of the silent checks, of which upstream gives only an outline");
  fault |= !std::isfinite(value);
  if (fault && detect > 1) args.input_grad.zero_();
  return {fault ? 1 : warning ? 2 : 0, !fault || detect == 1};
}

// `kept` holds the last value, the least and the greatest.
std::pair<int64_t, bool> check_jump(const auto& args, const Tensors& kept, const Tensor& step, int64_t detect) {
  const double value = number_in("val", args.val), steps = number_in("the step", step);
  const double least = number_in("the least value", kept[1]), most = number_in("the greatest value", kept[2]);
  const double change = value - number_in("the last value", kept[0]);
  const double jump = steps >= args.c_min_steps && most > least ? change / (most - least) : 0;
  const auto found = verdict(args, value, value > args.c_thresh_l1 || jump > args.c_coeff_l1,
                             value > args.c_thresh_l2 || jump > args.c_coeff_l2, detect);
  const double next[]{value, steps ? std::min(least, value) : value, steps ? std::max(most, value) : value};
  for (int i = 0; found.second && i < 3; ++i) kept[i].fill_(next[i]);
  return found;
}

}  // namespace

bool training::private_amp_foreach_non_finite_check(const private_amp_foreach_non_finite_check_args& args) {
  require_data("its result is whether any value overflowed");
  for (const Tensor& grad : args.scaled_grads) Check("each of scaled_grads", grad).dtype(kFloats);
  const auto overflows = [](const Tensor& grad) { return !grad.isfinite().all().item<bool>(); };
  return yields({Result(0)}) &&
         (device::overflowed(/*clear=*/true) || std::ranges::any_of(args.scaled_grads, overflows));
}

Tensor training::private_npu_silent_check(const private_npu_silent_check_args& args) {
  if (!yields({args.val_counter})) return {};
  return at::tensor(check_jump(args, {args.pre_val, args.min_val, args.max_val}, args.val_counter, 2).first);
}

Tensor training::private_npu_silent_check_v2(const private_npu_silent_check_v2_args& args) {
  Check("sfda", args.sfda).dtype(at::kFloat).shape({3});
  if (!yields({{args.step, at::kInt}})) return {};
  const auto [result, goes_on] = check_jump(args, args.sfda.unbind(), args.step, args.npu_asd_detect);
  args.step.add_(int64_t{goes_on});
  return at::tensor(result);
}

Tensor training::private_npu_silent_check_v3(const private_npu_silent_check_v3_args& args) {
  require(args.betal > 0 && args.betal < 1, "betal must be between 0 and 1, not ", args.betal);
  if (!yields({{args.step, at::kInt}})) return {};
  const double value = number_in("val", args.val), steps = number_in("step", args.step),
               average = number_in("avg", args.avg);
  const double usual = steps ? average / (1 - std::pow(args.betal, steps)) : average;
  const auto [result, goes_on] =
      verdict(args, value, value > usual * args.c_thresh_l1, value > usual * args.c_thresh_l2, args.npu_asd_detect);
  if (goes_on) args.avg.copy_(at::tensor(average * args.betal + value * (1 - args.betal))[0]);
  args.step.add_(int64_t{goes_on});
  return at::tensor(result);
}

}  // namespace ab::kernels
