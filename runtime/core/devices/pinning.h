// Pinned memory, for the devices that a process has started and for a simulator that it has not.
#pragma once

#include <ATen/core/Tensor.h>

namespace ab {

// What `use_pinned_memory` calls.
void prepare_pinning();

// Whether CUDA, or another accelerator that libtorch was built for, has pinned the memory.
bool is_pinned_by_accelerator(const void* data);
// Whether the storage was pinned for the simulator before that had started.
bool is_pinned_early(const c10::Storage& storage);

}  // namespace ab
