// The types and constants that every part of the simulator uses.
#pragma once

#include <c10/core/Device.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace ab::device {

using c10::DeviceIndex;
inline constexpr c10::DeviceType kNpu = c10::DeviceType::PrivateUse1;
inline constexpr int kMaxDevices = 32;
inline constexpr size_t kMiB = size_t{1} << 20;

// A stream's id is kind * 32 + slot, for five kinds. Its key is unique among all devices.
inline constexpr int kStreamIds = 160;
using StreamKey = int;
inline constexpr int kStreamsPerKind = 32;
enum class StreamKind { kDefault, kHccl, kSyncLaunch, kNormal, kHighPriority };
inline StreamKind kind_of(StreamKey key) { return static_cast<StreamKind>(key % kStreamIds / kStreamsPerKind); }

// 0 is the shared pool.
using PoolId = int64_t;

using Nanos = int64_t;

// The cost model. Kernels outlast their launches, so that streams fall behind the host as they do on a card.
inline constexpr Nanos kLaunchCost = 2'000;
inline constexpr Nanos kKernelOverhead = 5'000;
inline constexpr double kDeviceBytesPerNano = 1200;
inline constexpr double kLinkBytesPerNano = 25;
inline constexpr double kFlopsPerNano = 100'000;
inline constexpr Nanos kMaxHostLead = 10'000'000;
inline constexpr Nanos kPollCost = 10'000;

// Guards the tables of this folder. Nothing else is locked or called while it is held, so any code may take it.
inline std::mutex leaf_mutex;

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace ab::device
