// The environment variables that set the simulator up.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "atenbind_types.h"
#include "npu/simulator/base/units.h"

namespace ab::device {

inline constexpr int64_t kMaxCapacity = int64_t{1} << 40;

struct Chip {
  std::string_view family;  // As ATENBIND_NPU_CHIP spells it.
  std::string_view name;
  int soc_version;
  std::string_view memory;
  int cube_cores;
  int vector_cores;
  size_t l2_cache;
};

// The names and versions are torch_npu's, from NpuVariables.h. The other figures are guesses.
inline constexpr Chip kChips[] = {{"910B", "Ascend910B1", 220, "62432MiB", 24, 48, 192 * kMiB},
                                  {"910C", "Ascend910_9391", 250, "62432MiB", 24, 48, 192 * kMiB},
                                  {"310P", "Ascend310P3", 202, "21527MiB", 8, 7, 16 * kMiB},
                                  {"950", "Ascend950", 260, "125GiB", 32, 64, 128 * kMiB}};
inline std::atomic<int> chip_index = 0;
inline const Chip& current_chip() { return kChips[chip_index]; }

// A line of the user's program. `file` is the end of its path, or empty for any line.
struct Line {
  std::string file;
  int number;
};

// The options of PYTORCH_NPU_ALLOC_CONF that the model follows.
struct AllocatorOptions {
  size_t max_split_size = SIZE_MAX;
  double garbage_collection_threshold = 0;
  bool expandable_segments = false;
  size_t large_segment = 20 * kMiB;       // For requests of 1 to 10 MiB.
  size_t large_page = 20 * kMiB;          // By which a large expandable segment grows.
  size_t non_split_rounding = 20 * kMiB;  // By how much an oversize block may exceed a request.
  bool huge_pages = false;
  double fraction = 1;
  // Pairs of (largest size that the entry covers, divisions), in rising order.
  std::vector<std::pair<size_t, size_t>> power2_divisions;

  // Returns why a card refuses this combination of options, or an empty string if it does not.
  std::string_view conflict() const;
  bool operator==(const AllocatorOptions&) const = default;
};

AllocatorOptions parse_allocator_options(std::string_view text);

struct Settings {
  std::vector<int> visible_devices;  // The physical index of each.
  int chip = 0;
  size_t capacity = 0;
  bool values = true;
  std::vector<std::pair<Line, Line>> accepted_races;
  ab_npu_check_mode races = AB_NPU_CHECK_ERROR;
  ab_npu_check_mode limits = AB_NPU_CHECK_WARN;
  AllocatorOptions allocator;
  bool launch_blocking = false;
  bool no_caching = false;
  bool saturate = false;
  bool no_fallback = false;
  int task_queue = 1;
  int streams_per_pool = 32;
  std::map<std::string, std::string> variables;  // Each with its value in effect.
  std::vector<std::string> refusals;             // What a card would refuse in them. Empty if that is an error.
  std::vector<std::string> warnings;
};

Settings read_environment();

}  // namespace ab::device
