#include "core/devices/shortage.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "atenbind_core.h"
#include "core/callbacks/host.h"
#include "core/handles/handles.h"

namespace ab {
namespace {

using Allocate = c10::DataPtr(c10::Allocator*, size_t);

struct Shortage {
  std::mutex mutex;
  std::vector<std::pair<ab_oom_hook, void*>> hooks;
};

Shortage& shortage() {
  static auto* const instance = new Shortage;
  return *instance;
}

// The entry for `allocate` in the allocator's virtual table, by the Itanium C++ ABI of x86-64 and of ARM.
Allocate*& allocate_entry(c10::Allocator& allocator) {
  const auto method = &c10::Allocator::allocate;
  size_t offset;
  std::memcpy(&offset, &method, sizeof offset);
  Allocate** table;
  std::memcpy(&table, static_cast<void*>(&allocator), sizeof table);
  return table[offset / sizeof(void*)];
}

// One for each class of allocator whose entry was replaced. They are written once, under the mutex.
struct Replaced {
  std::atomic<Allocate**> entry = nullptr;
  Allocate* original = nullptr;
};
std::array<Replaced, 8> replaced;

c10::DataPtr allocate_or_collect(c10::Allocator* allocator, size_t nbytes) {
  Allocate** const entry = &allocate_entry(*allocator);
  Allocate* const original = std::ranges::find_if(replaced, [&](auto& one) { return one.entry == entry; })->original;
  try {
    return original(allocator, nbytes);
  } catch (const c10::OutOfMemoryError&) {
    const std::lock_guard lock(shortage().mutex);
    if (shortage().hooks.empty()) throw;
  }
  run_oom_hooks();
  return original(allocator, nbytes);
}

}  // namespace

void run_oom_hooks() {
  std::unique_lock lock(shortage().mutex);
  const auto hooks = shortage().hooks;
  lock.unlock();
  for (const auto& [hook, context] : hooks) call_host(hook, context);
}

// The kernels of CUDA and of torch_npu reach their allocator directly, so c10::SetAllocator cannot wrap it. Its own
// callbacks do not serve either: one runs under the lock that freeing a tensor needs, and after the other the error is
// raised regardless. Nor can a failed call be repeated, if it is a backward pass or a program. So the virtual function
// itself is replaced.
void retry_after_oom_hooks(c10::Allocator& allocator) {
  const std::lock_guard lock(shortage().mutex);
  Allocate*& entry = allocate_entry(allocator);
  if (entry == allocate_or_collect) return;
  const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  auto* const page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(&entry) & ~(page_size - 1));
  // The page stays writable, since other data on it may have been so before.
  if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) {
    fail(AB_ERROR_RUNTIME, "cannot watch the device's allocator: ", std::strerror(errno));
  }
  Replaced& unused = *std::ranges::find_if(replaced, [](auto& one) { return one.entry == nullptr; });
  unused.original = entry;
  unused.entry = &entry;
  __atomic_store_n(&entry, &allocate_or_collect, __ATOMIC_RELEASE);
}

}  // namespace ab

using namespace ab;

ab_error* ab_add_oom_hook(ab_oom_hook hook, void* context) {
  return guarded(__func__, [&] {
    if (!hook) fail_null("hook");
    const std::lock_guard lock(shortage().mutex);
    shortage().hooks.emplace_back(hook, context);
  });
}

ab_error* ab_remove_oom_hook(ab_oom_hook hook, void* context) {
  return guarded(__func__, [&] {
    const std::lock_guard lock(shortage().mutex);
    const auto found = std::ranges::find(shortage().hooks, std::pair(hook, context));
    if (found == shortage().hooks.end()) fail(AB_ERROR_VALUE, "that hook was not added with that context");
    shortage().hooks.erase(found);
  });
}
