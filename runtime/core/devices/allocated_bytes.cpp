// The size of a handle cannot say what it keeps alive through a graph, a view or a gradient, so the allocators are
// asked instead. Large blocks are counted as they come and go, and the many small ones are sampled.
#include "core/devices/allocated_bytes.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <malloc.h>
#include <time.h>

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "atenbind_core.h"
#include "core/devices/backend.h"

namespace ab {
namespace {

std::atomic<int64_t> large_block_bytes = 0, small_block_bytes = 0, mapped_block_bytes = 0;

// It hands on the other allocator's pointers as they are, which oneDNN's raw allocations depend on.
class CountingAllocator final : public c10::Allocator {
 public:
  // Never destroyed: storages point to their allocator.
  static CountingAllocator& instance() {
    static auto* const only = new CountingAllocator;
    return *only;
  }

  c10::DataPtr allocate(size_t nbytes) override {
    c10::DataPtr data = host_->allocate(nbytes);
    if (nbytes >= kLarge && data.compare_exchange_deleter(host_delete_, &release)) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      sizes_[data.get_context()] = nbytes;
      large_block_bytes += nbytes;
    }
    return data;
  }
  bool is_simple_data_ptr(const c10::DataPtr& data) const override { return host_->is_simple_data_ptr(data); }
  c10::DeleterFnPtr raw_deleter() const override { return host_delete_ ? &release : nullptr; }
  void copy_data(void* to, const void* from, size_t count) const override { host_->copy_data(to, from, count); }

 private:
  // From this size on, an entry in the table costs little beside filling the block.
  static constexpr size_t kLarge = 16 << 10;

  static void release(void* block) {
    CountingAllocator& self = instance();
    {
      const std::lock_guard lock(self.mutex_);
      if (const auto entry = self.sizes_.extract(block)) large_block_bytes -= entry.mapped();
    }
    self.host_delete_(block);
  }

  c10::Allocator* const host_ = c10::GetCPUAllocator();
  const c10::DeleterFnPtr host_delete_ = host_->raw_deleter();
  std::mutex mutex_;
  std::unordered_map<void*, size_t> sizes_;
};

int64_t nanoseconds_on(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

std::atomic<int64_t> next_sample_time = 0;

// This sees the nodes of graphs, programs and small tensors. malloc walks its free lists to answer, so the samples are
// spaced to take a hundredth of the time at most.
void sample_small_blocks() {
#if __GLIBC_PREREQ(2, 33)
  const int64_t start = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID), large = large_block_bytes;
  const struct mallinfo2 heap = mallinfo2();
  const auto in_use = static_cast<int64_t>(heap.uordblks + heap.hblkhd);
  small_block_bytes = std::max<int64_t>(in_use - std::max(large, large_block_bytes.load()), 0);
  const int64_t cost = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  next_sample_time = nanoseconds_on(CLOCK_MONOTONIC_COARSE) + std::clamp<int64_t>(100 * cost, 5'000'000, 500'000'000);
#endif
}

bool is_sample_due() {
  // Even reading the coarse clock costs 1% of a small operator, so it is not read on every call.
  thread_local unsigned calls = 0;
  return ++calls % 16 == 0 && nanoseconds_on(CLOCK_MONOTONIC_COARSE) >= next_sample_time.load();
}

bool start_counting() {
  c10::SetCPUAllocator(&CountingAllocator::instance());
  sample_small_blocks();
  return true;
}

// The simulated device is not among these, since its memory is the host's.
int64_t bytes_on_accelerators() {
  int64_t bytes = 0;
  try {
    for (Backend* backend : started_accelerators()) {
      c10::DeviceAllocator* allocator = backend->caching_allocator();
      if (!allocator || !allocator->initialized()) continue;
      // The first entry is the sum over the pools.
      for (int i = backend->count(); i-- > 0;) bytes += allocator->getDeviceStats(i).allocated_bytes[0].current;
    }
  } catch (const std::exception&) {
    // Ignore a failed device here. The next operator on it will fail too, and can return the error.
  }
  return bytes;
}

}  // namespace

void count_mapped_bytes(int64_t change) { mapped_block_bytes += change; }

}  // namespace ab

using namespace ab;

size_t ab_allocated_bytes(int refresh) {
  [[maybe_unused]] static const bool is_counting = start_counting();
  if (refresh || is_sample_due()) sample_small_blocks();
  return large_block_bytes + small_block_bytes + mapped_block_bytes + bytes_on_accelerators();
}
