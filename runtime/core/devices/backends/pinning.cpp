// libtorch pins memory only for its accelerator, and the simulator becomes that only once something is made on it. A
// program may pin its batches sooner. Those are marked here, and the simulator takes them over when it copies them.
#include "core/devices/pinning.h"

#include <ATen/Context.h>
#include <ATen/ops/_pin_memory.h>
#include <ATen/ops/_pin_memory_native.h>
#include <ATen/ops/is_pinned_native.h>
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>

#include "core/devices/accelerators.h"
#include "core/devices/backend.h"

namespace ab {
namespace {

// It is in the thread's set of keys from `prepare_pinning` until the next operator.
constexpr auto kPinningKey = c10::DispatchKey::TESTING_ONLY_GenericWrapper;

class EarlyAllocator final : public c10::Allocator {
 public:
  static void release(void* owner) { delete static_cast<c10::DataPtr*>(owner); }

  c10::DataPtr allocate(size_t nbytes) override {
    auto* owner = new c10::DataPtr(c10::GetCPUAllocator()->allocate(nbytes));
    return {owner->get(), owner, release, c10::kCPU};
  }
  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
};

bool is_too_early_to_pin() {
  return is_npu_simulated() && !simulated_backend()->is_started() &&
         std::ranges::none_of(kBuiltInAccelerators, count_devices);
}

at::Tensor pin_on_cpu(const at::Tensor& self, std::optional<c10::Device> device) {
  if (device || !is_too_early_to_pin()) return at::native::_pin_memory(self, device);
  static auto* const allocator = new EarlyAllocator;
  const size_t nbytes = at::detail::computeStorageNbytes(self.sizes(), self.strides(), self.itemsize());
  const c10::Storage storage(c10::Storage::use_byte_size_t(), nbytes, allocator, /*resizable=*/true);
  return at::empty({0}, self.options()).set_(storage, 0, self.sizes(), self.strides()).copy_(self);
}

bool is_pinned_on_cpu(const at::Tensor& self, std::optional<c10::Device> device) {
  const bool asks_npu = !device || device->is_privateuseone();
  return (asks_npu && is_pinned_early(self.storage()) && is_npu_simulated()) || at::native::is_pinned(self, device);
}

// A factory asks libtorch's accelerator for the memory itself, so it is told not to pin, and its result is pinned.
void pin_result(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  c10::impl::tls_set_dispatch_key_included(kPinningKey, false);
  const auto place = op.schema().argumentIndexWithName("pin_memory");
  c10::IValue* flag = place ? &torch::jit::peek(*stack, *place, op.schema().arguments().size()) : nullptr;
  const bool pins = flag && flag->isBool() && flag->toBool() && is_too_early_to_pin();
  if (pins) *flag = false;
  op.callBoxed(stack);
  if (pins) stack->back() = at::_pin_memory(stack->back().toTensor());
}

void register_early_pinning() {
  // Never destroyed: other threads may be calling operators while the process exits.
  static auto& on_cpu = *new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  static auto& any = *new torch::Library(torch::Library::IMPL, "_", kPinningKey, __FILE__, __LINE__);
  on_cpu.impl("_pin_memory", TORCH_FN(pin_on_cpu));
  on_cpu.impl("is_pinned", TORCH_FN(is_pinned_on_cpu));
  any.fallback(torch::CppFunction::makeFromBoxedFunction<&pin_result>());
}

}  // namespace

void prepare_pinning() {
  if (is_too_early_to_pin()) {
    static std::once_flag registered;
    std::call_once(registered, register_early_pinning);
    c10::impl::tls_set_dispatch_key_included(kPinningKey, true);
  } else if (!is_npu_simulated()) {
    vendor_backend().start();
  }
}

bool is_pinned_by_accelerator(const void* data) {
  return std::ranges::any_of(kBuiltInAccelerators,
                             [&](c10::DeviceType type) { return at::globalContext().isPinnedPtr(data, type); });
}

bool is_pinned_early(const c10::Storage& storage) {
  return storage.unsafeGetStorageImpl()->_mutable_data_ptr_no_checks().get_deleter() == EarlyAllocator::release;
}

}  // namespace ab
