#include "core/programs/kernels/buffers.h"

#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>

namespace ab::programs::kernels {
namespace {

// malloc reuses smaller blocks well enough.
constexpr size_t kLeastPooledBytes = 1 << 10;
// A block serves requests down to this fraction of its size.
constexpr size_t kMostSlack = 4;
constexpr uint64_t kMostIdleCalls = 16;
constexpr uintptr_t kHugePage = 2 << 20;

}  // namespace

at::DataPtr BufferPool::take(size_t bytes) {
  if (bytes < kLeastPooledBytes) return c10::GetCPUAllocator()->allocate(bytes);
  std::unique_ptr<Block> block;
  {
    const std::lock_guard lock(mutex_);
    // The smallest that fits. Among equals it is the latest to come back, which is likeliest to be in the cache.
    auto best = idle_.end(), outgrown = idle_.end();
    for (auto idle = idle_.begin(); idle != idle_.end(); ++idle) {
      const size_t size = (*idle)->bytes;
      if (size >= bytes && size / kMostSlack <= bytes && (best == idle_.end() || size <= (*best)->bytes)) best = idle;
      if (size < bytes && size >= bytes / 2) outgrown = idle;
    }
    // A block that is a little too small gives way to the new one, so that growing shapes leave no trail of them.
    if (const auto taken = best != idle_.end() ? best : outgrown; taken != idle_.end()) {
      block = std::move(*taken);
      idle_.erase(taken);
    }
  }
  if (!block || block->bytes < bytes) {
    block.reset();
    block = std::make_unique<Block>(c10::GetCPUAllocator()->allocate(bytes), bytes);
  }
  block->lender = shared_from_this();
  void* const data = block->memory.get();
  return {data, block.release(), give_back, at::kCPU};
}

void BufferPool::give_back(void* context) {
  std::unique_ptr<Block> block(static_cast<Block*>(context));
  const std::shared_ptr<BufferPool> pool = std::move(block->lender);
  const std::lock_guard lock(pool->mutex_);
  block->last_call = pool->calls_;
  pool->idle_.push_back(std::move(block));
}

void BufferPool::end_call() {
  const std::lock_guard lock(mutex_);
  ++calls_;
  std::erase_if(idle_, [&](const auto& block) { return calls_ - block->last_call > kMostIdleCalls; });
}

at::Tensor allocate_weights(int64_t count, c10::ScalarType dtype) {
  at::Tensor memory = at::empty({count}, at::TensorOptions(at::kCPU).dtype(dtype));
  const auto start = reinterpret_cast<uintptr_t>(memory.data_ptr());
  const uintptr_t first = (start + kHugePage - 1) & -kHugePage, last = (start + memory.nbytes()) & -kHugePage;
  // This is only advice, so a refusal changes nothing.
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
  return memory;
}

}  // namespace ab::programs::kernels
