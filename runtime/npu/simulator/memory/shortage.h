// Running out of memory.
#pragma once

#include <c10/util/Exception.h>

#include "npu/simulator/base/units.h"

namespace ab::device {

// Raises the out-of-memory error for a request that cannot be met. `note` says why, where the figures do not.
[[noreturn]] void fail_out_of_memory(size_t nbytes, DeviceIndex device, std::string_view note = {});
// Turns the host's own failure to allocate into that error, and lets any other pass.
void rethrow_host_shortage(const c10::Error& error, DeviceIndex device);

class CachingAllocator;
// Notes which lines hold the memory, if nothing has been freed since a new peak. The lock must be held.
void note_peak(CachingAllocator& allocator);

}  // namespace ab::device
