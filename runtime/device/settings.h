// The environment variables that set the simulator up.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "atenbind_npu.h"

namespace ab::device {

inline constexpr int kMaxDevices = 32;
inline constexpr int64_t kMaxCapacity = int64_t{1} << 40;
inline constexpr size_t kMiB = size_t{1} << 20;

// The options of PYTORCH_NPU_ALLOC_CONF.
struct AllocatorOptions {
  size_t max_split_size = SIZE_MAX;
  double garbage_collection_threshold = 0;
  bool expandable_segments = false;
  // Pairs of (largest size that the entry covers, divisions), in rising order.
  std::vector<std::pair<size_t, size_t>> power2_divisions;
};

AllocatorOptions parse_allocator_options(std::string_view text);

struct Settings {
  std::vector<int> visible_devices;  // The physical index of each.
  size_t capacity;
  ab_npu_check_mode races;
  AllocatorOptions allocator;
  bool launch_blocking;
  bool no_caching;
  bool saturate;
  int task_queue;
  std::string json;  // Every variable with its value in effect.
};

// Reads the environment on the first call. A bad value fails that call and every later one until it is mended.
const Settings& settings();

}  // namespace ab::device
