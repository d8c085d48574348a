// Operators that PyTorch decomposes before a device sees them, but for which torch_npu has kernels of its own.
#include <ATen/ATen.h>
#include <ATen/NativeFunctions.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include "npu/simulator/aten/backend.h"

namespace ab::device {
namespace {

// Checks a card's limits for the composite operator as a whole, and not for the operators that it calls.
void run_whole(const CardLimits& limits, c10::DispatchKey composite, const c10::OperatorHandle& op, c10::DispatchKeySet,
               Stack* stack) {
  limits.check(op.schema(), torch::jit::last(*stack, op.schema().arguments().size()));
  const CardLimits::CardKernel checked(limits.has_own_derivative());
  op.callBoxedForDispatchKey(composite, *stack);
}

at::Tensor contiguous(const at::Tensor& self, at::MemoryFormat format) {
  at::Tensor result = at::native::contiguous(self, format);
  if (!result.is_same(self)) check_memory_format("aten::contiguous", format);
  return result;
}

// A card sums the gradients of the copies in float32. PyTorch's parts would round after each one.
at::Tensor repeat_interleave(const at::Tensor& self, const at::Tensor& repeats, std::optional<int64_t> dim,
                             std::optional<c10::SymInt> size) {
  static const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("aten::repeat_interleave", "self_Tensor");
  static const auto& limits = *new CardLimits(op);
  const bool widens = self.requires_grad() && at::GradMode::is_enabled() && self.element_size() == 2;
  Stack stack{widens ? self.to(at::kFloat) : self, repeats, dim, std::move(size)};
  run_whole(limits, c10::DispatchKey::CompositeImplicitAutograd, op, {}, &stack);
  return stack.back().toTensor().to(self.scalar_type());
}

at::Tensor one_hot(const at::Tensor& self, int64_t classes) {
  return at::native::one_hot(self.scalar_type() == at::kInt ? self.to(at::kLong) : self, classes);
}

}  // namespace

void register_composites(torch::Library& aten, torch::Library& autograd) {
  for (torch::Library* keyed : {&aten, &autograd}) {
    keyed->impl("contiguous", TORCH_FN(contiguous));
    keyed->impl("repeat_interleave.self_Tensor", TORCH_FN(repeat_interleave));
    keyed->impl("one_hot", TORCH_FN(one_hot));
  }
  using Key = c10::DispatchKey;
  for (const OperatorFact& row : operator_facts()) {
    if (row.fact->kind != Fact::kKernel) continue;
    const auto op = c10::Dispatcher::singleton().findSchema(torch::jit::parseName(row.name));
    if (!op || op->hasKernelForDispatchKey(Key::CPU) || op->hasKernelForDispatchKey(Key::PrivateUse1)) {
      continue;
    }
    const bool implicit = op->hasKernelForDispatchKey(Key::CompositeImplicitAutograd);
    const Key composite = implicit ? Key::CompositeImplicitAutograd : Key::CompositeExplicitAutograd;
    if (!op->hasKernelForDispatchKey(composite)) continue;
    // A composite such as add.Scalar only hands the call to another overload, which is checked anyway.
    const CardLimits limits(*op);
    if (!limits.has_own_derivative() && (!limits.restricts() || has_kernel_for_a_sibling(op->operator_name())))
      continue;
    aten.impl(row.name, boxed_kernel(run_whole, limits, composite));
    if (implicit) autograd.impl(row.name, boxed_kernel(run_whole, limits, composite));
  }
}

}  // namespace ab::device
