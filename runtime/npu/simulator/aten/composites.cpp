// Operators that PyTorch decomposes before a device sees them, but for which torch_npu has kernels of its own.
#include <ATen/ATen.h>
#include <ATen/NativeFunctions.h>

#include "npu/simulator/aten/backend.h"
#include "npu/simulator/execution/frame.h"

namespace ab::device {
namespace {

// Checks a card's limits for the composite operator as a whole, and not for the operators that it calls.
class WholeKernel final : public c10::OperatorKernel {
 public:
  WholeKernel(const c10::OperatorHandle& handle, c10::DispatchKey composite) : limits_(handle), composite_(composite) {}

  void operator()(const c10::OperatorHandle& handle, c10::DispatchKeySet, Stack* stack) {
    limits_.check(handle.schema(), torch::jit::last(*stack, handle.schema().arguments().size()));
    const CardLimits::CardKernel checked(limits_.has_own_derivative());
    handle.callBoxedForDispatchKey(composite_, *stack);
  }

 private:
  const CardLimits limits_;
  const c10::DispatchKey composite_;
};

at::Tensor contiguous(const at::Tensor& self, at::MemoryFormat format) {
  at::Tensor result = at::native::contiguous(self, format);
  if (!result.is_same(self)) check_memory_format("aten::contiguous", format);
  return result;
}

// A card sums the gradients of the copies in float32. PyTorch's parts would round after each one.
at::Tensor repeat_interleave(const at::Tensor& self, const at::Tensor& repeats, std::optional<int64_t> dim,
                             std::optional<c10::SymInt> size) {
  static const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("aten::repeat_interleave", "self_Tensor");
  static WholeKernel whole(op, c10::DispatchKey::CompositeImplicitAutograd);
  const bool widens = self.requires_grad() && at::GradMode::is_enabled() && self.element_size() == 2;
  Stack stack{widens ? self.to(at::kFloat) : self, repeats, dim, std::move(size)};
  whole(op, {}, &stack);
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
    const std::string_view full = row.name, base = full.substr(0, full.find('.'));
    const std::string overload(full.substr(std::min(base.size() + 1, full.size())));
    const auto op = c10::Dispatcher::singleton().findSchema({std::string(base), overload});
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
    for (torch::Library* keyed : {&aten, &autograd}) {
      if (keyed == &autograd && !implicit) continue;
      keyed->impl(row.name, torch::CppFunction::makeFromBoxedFunctor(std::make_unique<WholeKernel>(*op, composite)));
    }
  }
}

}  // namespace ab::device
