#include "core/handles/ledger.h"

#include <c10/core/TensorImpl.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "core/handles/error.h"

namespace ab {

Ledger* Ledger::from_environment() {
  const char* setting = std::getenv("ATENBIND_DEBUG_HANDLES");
  if (!setting || !*setting || std::string_view(setting) == "0") return nullptr;
  // Never destroyed: handles may be freed by destructors that run after ours would.
  static Ledger* const ledger = new Ledger;
  std::atexit([] { ledger->report_live(); });
  return ledger;
}

void Ledger::issue(c10::intrusive_ptr_target* handle, const char* type) {
  using Pointer = c10::intrusive_ptr<c10::intrusive_ptr_target>;
  Entry fresh{c10::weak_intrusive_ptr<c10::intrusive_ptr_target>(Pointer::reclaim_copy(handle)), type, 0};
  std::lock_guard lock(mutex_);
  ++entries_.try_emplace(handle, std::move(fresh)).first->second.count;
}

void Ledger::check(const void* handle, const char* argument) {
  std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end()) fail(AB_ERROR_VALUE, "argument '", argument, "' is not a handle");
  if (found->second.count == 0) {
    fail(AB_ERROR_VALUE, "use after free: argument '", argument, "' is a freed ", found->second.type);
  }
}

bool Ledger::retire(const void* handle, const char* type) {
  std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end() || std::string_view(found->second.type) != type) {
    std::fprintf(stderr, "atenbind: invalid free: %p is not a %s handle\n", handle, type);
    return false;
  }
  if (found->second.count == 0) {
    std::fprintf(stderr, "atenbind: double free of %s %p\n", type, handle);
    return false;
  }
  --found->second.count;
  return true;
}

void Ledger::report_live() {
  std::lock_guard lock(mutex_);
  for (const auto& [handle, entry] : entries_) {
    if (entry.count == 0) continue;
    const auto object = entry.object.lock();
    const auto* tensor = dynamic_cast<const c10::TensorImpl*>(object.get());
    const bool has_shape = tensor && !tensor->key_set().has(c10::DispatchKey::NestedTensor);
    const std::string what = has_shape ? c10::str(" ", tensor->dtype(), " ", tensor->sizes()) : "";
    std::fprintf(stderr, "atenbind: alive at exit: %s %p%s, %lld handle(s)\n", entry.type, handle, what.c_str(),
                 static_cast<long long>(entry.count));
  }
}

}  // namespace ab
