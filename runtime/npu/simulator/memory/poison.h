// Fills new host memory with poison, so that reading it before writing it gives visibly wrong values.
#pragma once

#include <c10/core/Storage.h>

#include <atomic>

namespace ab::device {

// NaN as any floating-point type, and -1 as a signed integer.
inline constexpr int kPoison = 0xff;

// The bytes of poison that take up host memory although no operator has used their tensors.
inline std::atomic<size_t> all_unused_poison = 0;

// A resizable CPU storage full of poison. Either it takes up host memory only where it is written, or its size is added
// to `unused` and to all_unused_poison, which stays small.
c10::Storage poisoned_storage(size_t nbytes, std::atomic<size_t>& unused);

}  // namespace ab::device
