// Autocast for npu, with the lists of operators that PyTorch gives every accelerator. One boxed kernel serves each
// policy: PyTorch's typed wrappers would be instantiated, and compiled, once for each operator.
#include <ATen/autocast_mode.h>

#include "core/error.h"
#include "simulator/aten/backend.h"
#include "simulator/execution/operator.h"

namespace ab::device {
namespace {

using at::autocast::CastPolicy;
using torch::jit::Stack;

constexpr auto kAutocastKey = c10::DispatchKey::AutocastPrivateUse1;

template <CastPolicy policy>
void cast_and_call(const c10::OperatorHandle& op, Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(kAutocastKey);
  const size_t count = op.schema().arguments().size();
  const std::span arguments(stack->data() + stack->size() - count, count);
  const auto each_tensor = [&](auto visit) {
    for (c10::IValue& argument : arguments) {
      unshare_list(argument);
      for_each_tensor(argument, visit);
    }
  };

  if constexpr (policy == CastPolicy::fp32_set_opt_dtype) {
    c10::IValue& dtype = arguments[op.schema().argumentIndexWithName("dtype").value()];
    if (dtype.isNone() && at::autocast::is_eligible(arguments[0].toTensor(), kNpu)) dtype = at::kFloat;
  } else {
    at::ScalarType dtype = policy == CastPolicy::fp32 ? at::kFloat : at::autocast::get_autocast_dtype(kNpu);
    if constexpr (policy == CastPolicy::promote) {
      each_tensor([&](const at::Tensor& tensor) { dtype = at::autocast::prioritize(dtype, tensor, kNpu); });
    }
    each_tensor([&](at::Tensor& tensor) { tensor = at::autocast::cached_cast(dtype, tensor, kNpu); });
  }
  op.callBoxed(stack);
}

void refuse_unsafe_loss(const c10::OperatorHandle&, Stack*) {
  fail(AB_ERROR_RUNTIME,
       "binary_cross_entropy and BCELoss are unsafe to autocast: use binary_cross_entropy_with_logits ",
       "or BCEWithLogitsLoss, or leave the autocast region first");
}

template <CastPolicy policy>
void register_policy(torch::Library& aten, std::initializer_list<const char*> names) {
  for (const char* name : names) aten.impl(name, torch::CppFunction::makeFromBoxedFunction<cast_and_call<policy>>());
}

}  // namespace

void register_autocast() {
  library("_", kAutocastKey).fallback(torch::CppFunction::makeFallthrough());
  torch::Library& aten = library("aten", kAutocastKey);
#define AB_NAME(op, ...) #op __VA_OPT__("." #__VA_ARGS__),
  register_policy<CastPolicy::lower_precision_fp>(aten, {AT_FORALL_LOWER_PRECISION_FP(AB_NAME)});
  register_policy<CastPolicy::fp32>(aten, {AT_FORALL_FP32(AB_NAME) "norm.Scalar", "norm.ScalarOpt_dim"});
  register_policy<CastPolicy::fp32_set_opt_dtype>(aten, {AT_FORALL_FP32_SET_OPT_DTYPE(AB_NAME)});
  register_policy<CastPolicy::promote>(aten, {AT_FORALL_PROMOTE(AB_NAME)});
#undef AB_NAME
  aten.impl("binary_cross_entropy", torch::CppFunction::makeFromBoxedFunction<refuse_unsafe_loss>());
}

}  // namespace ab::device
