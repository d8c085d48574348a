// The figures of a caching allocator, by their names in torch's memory_stats.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <string_view>
#include <utility>

namespace ab {

using c10::CachingAllocator::Stat;
using c10::CachingAllocator::StatArray;
using c10::CachingDeviceAllocator::DeviceStats;

inline constexpr std::pair<std::string_view, StatArray DeviceStats::*> kPooledStats[] = {
    {"allocated_bytes", &DeviceStats::allocated_bytes},
    {"active_bytes", &DeviceStats::active_bytes},
    {"requested_bytes", &DeviceStats::requested_bytes},
    {"reserved_bytes", &DeviceStats::reserved_bytes},
    {"inactive_split_bytes", &DeviceStats::inactive_split_bytes},
    {"allocation", &DeviceStats::allocation},
    {"active", &DeviceStats::active},
    {"segment", &DeviceStats::segment},
    {"inactive_split", &DeviceStats::inactive_split},
};
inline constexpr std::pair<std::string_view, Stat DeviceStats::*> kPlainStats[] = {
    {"oversize_allocations", &DeviceStats::oversize_allocations},
    {"oversize_segments", &DeviceStats::oversize_segments},
};
inline constexpr std::pair<std::string_view, int64_t DeviceStats::*> kStatCounters[] = {
    {"num_alloc_retries", &DeviceStats::num_alloc_retries},       {"num_ooms", &DeviceStats::num_ooms},
    {"num_sync_all_streams", &DeviceStats::num_sync_all_streams}, {"num_device_alloc", &DeviceStats::num_device_alloc},
    {"num_device_free", &DeviceStats::num_device_free},
};
inline constexpr std::pair<std::string_view, int64_t Stat::*> kStatFields[] = {
    {"current", &Stat::current}, {"peak", &Stat::peak}, {"allocated", &Stat::allocated}, {"freed", &Stat::freed}};

}  // namespace ab
