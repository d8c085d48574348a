// The state that every library of stubs in a process shares.
#pragma once

#include <atomic>
#include <cstdint>

namespace ab {

class Ledger;

// A counter that spares the thread which made it the cost of an atomic addition, a twentieth of a `view`.
class HandleCount {
 public:
  [[gnu::always_inline]] void add(int64_t change) {
    if (__builtin_thread_pointer() == first_thread_) [[likely]] {
      on_first_thread_.store(on_first_thread_.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
    } else {
      elsewhere_.fetch_add(change, std::memory_order_relaxed);
    }
  }
  int64_t total() const { return on_first_thread_.load() + elsewhere_.load(); }

 private:
  const void* const first_thread_ = __builtin_thread_pointer();
  // Each on a cache line of its own, apart from what every call reads.
  alignas(64) std::atomic<int64_t> on_first_thread_ = 0;
  alignas(64) std::atomic<int64_t> elsewhere_ = 0;
};

struct Process {
  HandleCount live_handles;
  void (*activate_backend)();
  Ledger* ledger;  // Null unless ATENBIND_DEBUG_HANDLES is set.
};

// This library's own, until ab_load_library points it at the loader's.
[[gnu::visibility("hidden")]] extern Process* process;

}  // namespace ab
