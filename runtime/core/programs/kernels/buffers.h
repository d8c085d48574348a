// The memory of a frozen program. Large blocks from malloc come fresh from the system, which clears them page by page
// at every call; these are kept for the next result instead.
#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <mutex>
#include <vector>

namespace ab::programs::kernels {

// Threads and sessions share one. A block that is in use keeps the pool alive.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  // The block comes back when the pointer is destroyed.
  at::DataPtr take(size_t bytes);
  // Frees the blocks that recent calls have not needed.
  void end_call();

 private:
  struct Block {
    at::DataPtr memory;
    size_t bytes;
    uint64_t last_call = 0;
    std::shared_ptr<BufferPool> lender = nullptr;
  };

  static void give_back(void* block);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> idle_;
  uint64_t calls_ = 0;
};

struct Scratch {
  at::DataPtr memory;

  float* data() const { return static_cast<float*>(memory.get()); }
};

// Memory for packed weights, in huge pages where the system gives them. Weights are read from end to end at every call,
// and small pages then cost a walk of the page table every 4 kB.
at::Tensor allocate_weights(int64_t count, c10::ScalarType dtype = at::kFloat);

}  // namespace ab::programs::kernels
