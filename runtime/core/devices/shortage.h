// The hooks with which frontends free their garbage when a device is full.
#pragma once

#include <c10/core/Allocator.h>

namespace ab {

// No lock may be held that freeing a tensor needs.
void run_oom_hooks();

// From now on, an allocation that this allocator refuses runs the hooks, and is then tried once more.
void retry_after_oom_hooks(c10::Allocator& allocator);

}  // namespace ab
