// The state that every library of stubs in a process shares.
#pragma once

#include <atomic>
#include <cstdint>

namespace ab {

class Ledger;

struct Process {
  std::atomic<int64_t> live_handles;
  void (*activate_backend)();
  Ledger* ledger;  // Null unless ATENBIND_DEBUG_HANDLES is set.
};

// This library's own, until ab_load_library points it at the loader's.
[[gnu::visibility("hidden")]] extern Process* process;

}  // namespace ab
