#include "npu/simulator/memory/values.h"

#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>

#include "npu/simulator/base/units.h"

namespace ab::device {
namespace {

constexpr size_t kMostComputedBytes = kMiB;
constexpr size_t kMappedFrom = 64 << 10;

class UntouchedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t nbytes) override {
    if (nbytes < kMappedFrom) return c10::GetCPUAllocator()->allocate(nbytes);
    void* start = mmap(nullptr, nbytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    // These are the CPU allocator's words, by which a shortage of the host is recognised.
    TORCH_CHECK(start != MAP_FAILED, "can't allocate memory: you tried to allocate ", nbytes, " bytes");
    return c10::InefficientStdFunctionContext::makeDataPtr(
        start, [nbytes](void* pointer) { munmap(pointer, nbytes); }, c10::kCPU);
  }
  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
};

// A storage's allocator says whether it holds values, since kernels and replays see only the storage.
c10::Allocator* marker(bool held) {
  static auto* const instances = new UntouchedAllocator[2];
  return &instances[held];
}

}  // namespace

c10::Storage untouched_storage(size_t nbytes) {
  return c10::Storage(c10::Storage::use_byte_size_t(), static_cast<int64_t>(nbytes),
                      marker(nbytes <= kMostComputedBytes), /*resizable=*/true);
}

bool is_untouched_kind(const c10::Storage& host) { return lacks_values(host) || host.allocator() == marker(true); }

bool can_hold_values(at::ScalarType dtype, size_t nbytes) {
  return nbytes == 0 || (c10::isIntegralType(dtype, /*includeBool=*/true) && nbytes <= kMostComputedBytes);
}

bool holds_values(const at::Tensor& host) {
  const c10::Storage& storage = host.storage();
  return !is_untouched_kind(storage) || host.numel() == 0 ||
         (!lacks_values(storage) && can_hold_values(host.scalar_type(), storage.nbytes()));
}

void mark_values(const c10::Storage& host, bool held) { host.unsafeGetStorageImpl()->set_allocator(marker(held)); }

bool lacks_values(const c10::Storage& host) { return host.allocator() == marker(false); }

}  // namespace ab::device
