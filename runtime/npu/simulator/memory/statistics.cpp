#include "npu/simulator/memory/statistics.h"

#include "npu/simulator/memory/allocation.h"

namespace ab::device {
namespace {

void reset(Stats& stats, void (Stat::*how)()) {
  for (const auto& [key, member] : kPooledStats) {
    for (Stat& stat : stats.*member) (stat.*how)();
  }
  for (const auto& [key, member] : kPlainStats) (stats.*member.*how)();
}

}  // namespace

Stats memory_stats(DeviceIndex device) {
  const auto held = lock();
  const CachingAllocator& allocator = allocator_of(device);
  Stats stats = allocator.stats;
  stats.max_split_size = static_cast<int64_t>(allocator.options.max_split_size);  // Unlimited becomes -1, as in torch.
  return stats;
}

void reset_peak_stats(DeviceIndex device) {
  const auto held = lock();
  reset(allocator_of(device).stats, &Stat::reset_peak);
}

void reset_accumulated_stats(DeviceIndex device) {
  const auto held = lock();
  Stats& stats = allocator_of(device).stats;
  reset(stats, &Stat::reset_accumulated);
  for (const auto& [key, member] : kStatCounters) stats.*member = 0;
}

}  // namespace ab::device
