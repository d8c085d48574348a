// The allocator's figures, in the forms that torch.npu gives them.
#pragma once

#include <string>
#include <string_view>

#include "simulator/simulator.h"

namespace ab::device {

CachingAllocator::Stats memory_stats(DeviceIndex device);
void reset_peak_stats(DeviceIndex device);
void reset_accumulated_stats(DeviceIndex device);

int64_t memory_stat(DeviceIndex device, std::string_view key);
std::string memory_stats_json(DeviceIndex device);
std::string memory_summary(DeviceIndex device, bool abbreviated);
std::string memory_snapshot_json();

}  // namespace ab::device
