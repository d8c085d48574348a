// The allocator's figures.
#pragma once

#include "core/devices/statistics.h"
#include "npu/simulator/memory/caching_allocator.h"

namespace ab::device {

using Stats = CachingAllocator::Stats;

Stats memory_stats(DeviceIndex device);
void reset_peak_stats(DeviceIndex device);
void reset_accumulated_stats(DeviceIndex device);

}  // namespace ab::device
