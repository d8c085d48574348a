#include "npu/simulator/base/settings.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <optional>

#include "core/handles/error.h"

namespace ab::device {
namespace {

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == text.npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

// Splits at the commas that are outside square brackets.
std::vector<std::string_view> split(std::string_view text) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  bool bracketed = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !bracketed)) {
      if (const auto part = trim(text.substr(start, i - start)); !part.empty()) parts.push_back(part);
      start = i + 1;
    } else if (text[i] == '[' || text[i] == ']') {
      bracketed = text[i] == '[';
    }
  }
  return parts;
}

std::pair<std::string_view, std::string_view> key_and_value(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == text.npos) return {text, {}};
  return {trim(text.substr(0, colon)), trim(text.substr(colon + 1))};
}

template <typename T>
std::optional<T> number(std::string_view text) {
  T value;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

[[noreturn]] void reject(std::string_view name, std::string_view value, std::string_view expected) {
  fail(AB_ERROR_VALUE, name, " is '", value, "', but must be ", expected);
}

int64_t integer(std::string_view name, std::string_view value, int64_t low, int64_t high) {
  const auto parsed = number<int64_t>(value);
  if (!parsed || *parsed < low || *parsed > high) reject(name, value, c10::str("an integer from ", low, " to ", high));
  return *parsed;
}

size_t byte_size(std::string_view name, std::string_view value) {
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1},         {"B", 1},    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
      {"TiB", 0x1p40}, {"KB", 1e3}, {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12}};
  const size_t digits = std::min(value.find_first_not_of("0123456789."), value.size());
  const auto amount = number<double>(value.substr(0, digits));
  for (const auto& [unit, bytes] : kUnits) {
    if (amount && unit == trim(value.substr(digits)) && *amount * bytes >= 1 && *amount * bytes <= kMaxCapacity) {
      return static_cast<size_t>(*amount * bytes);
    }
  }
  reject(name, value, "a size such as 64MiB or 1.5GiB, of at most 1TiB");
}

bool truth(std::string_view name, std::string_view value) {
  if (value != "True" && value != "False") reject(name, value, "True or False");
  return value == "True";
}

ab_npu_check_mode check_mode(std::string_view name, std::string_view value) {
  if (value != "error" && value != "warn" && value != "off") reject(name, value, "error, warn or off");
  return value == "error" ? AB_NPU_CHECK_ERROR : value == "warn" ? AB_NPU_CHECK_WARN : AB_NPU_CHECK_OFF;
}

size_t power_of_two(std::string_view name, std::string_view value, int64_t high) {
  const auto parsed = static_cast<size_t>(integer(name, value, 0, high));
  if (parsed != 0 && !std::has_single_bit(parsed)) reject(name, value, "a power of two");
  return parsed;
}

// Either one number, or "[256:1,512:2,>:4]" with sizes in MiB.
std::vector<std::pair<size_t, size_t>> power2_divisions(std::string_view name, std::string_view value) {
  if (!value.starts_with('[') || !value.ends_with(']')) return {{SIZE_MAX, power_of_two(name, value, 1024)}};
  std::vector<std::pair<size_t, size_t>> ranges;
  for (const auto entry : split(value.substr(1, value.size() - 2))) {
    const auto [size, divisions] = key_and_value(entry);
    const size_t limit = size == ">" ? SIZE_MAX : 2 * power_of_two(name, size, 1 << 20) * kMiB;
    ranges.emplace_back(limit, power_of_two(name, divisions, 1024));
  }
  std::ranges::sort(ranges);
  return ranges;
}

// As in CANN, the list ends at the first id that names no device.
std::vector<int> visible_devices(std::string_view name, std::string_view value, int count) {
  std::vector<int> devices;
  for (const auto part : split(value)) {
    const auto id = number<int>(part);
    if (!id || std::ranges::count(devices, *id) != 0) reject(name, value, "distinct device ids between commas");
    if (*id < 0 || *id >= count) break;
    devices.push_back(*id);
  }
  return devices;
}

// Such as "model.py:12+loader.py:40", with commas between several.
std::vector<std::pair<Line, Line>> pairs_of_lines(std::string_view name, std::string_view value) {
  const auto line = [&](std::string_view text) {
    const size_t colon = text.rfind(':');
    const auto parsed = colon == text.npos || colon == 0 ? std::nullopt : number<int>(text.substr(colon + 1));
    if (!parsed) reject(name, value, "lines such as model.py:12 or model.py:12+loader.py:40, between commas");
    return Line{std::string(text.substr(0, colon)), *parsed};
  };
  std::vector<std::pair<Line, Line>> pairs;
  for (const auto pair : split(value)) {
    const size_t plus = std::min(pair.find('+', pair.find(':')), pair.size());
    pairs.emplace_back(line(pair.substr(0, plus)), plus == pair.size() ? Line{} : line(pair.substr(plus + 1)));
  }
  return pairs;
}

}  // namespace

Settings read_environment() {
  Settings result;
  const auto text = [&](const char* name, std::string_view fallback) {
    const char* raw = std::getenv(name);
    const std::string_view value = raw != nullptr && *raw != '\0' ? trim(raw) : fallback;
    result.variables[name] = value;
    return value;
  };
  const auto level = [&](const char* name, const char* fallback, int high) {
    return static_cast<int>(integer(name, text(name, fallback), 0, high));
  };

  const int count = level("ATENBIND_NPU_DEVICES", "2", kMaxDevices);
  std::string all;
  for (int i = 0; i < count; ++i) all += (i == 0 ? "" : ",") + std::to_string(i);
  // If the variable is set but empty, it hides every device.
  const char* visible = "ASCEND_RT_VISIBLE_DEVICES";
  result.visible_devices = visible_devices(visible, text(visible, std::getenv(visible) ? "" : all), count);
  const auto family = text("ATENBIND_NPU_CHIP", kChips[0].family);
  const Chip* chip = std::ranges::find(kChips, family, &Chip::family);
  if (chip == std::end(kChips)) reject("ATENBIND_NPU_CHIP", family, "910B, 910C, 310P or 950");
  result.chip = static_cast<int>(chip - kChips);
  result.capacity = byte_size("ATENBIND_NPU_MEMORY", text("ATENBIND_NPU_MEMORY", chip->memory));
  const auto values = text("ATENBIND_NPU_VALUES", "on");
  if (values != "on" && values != "off") reject("ATENBIND_NPU_VALUES", values, "on or off");
  result.values = values == "on";
  result.accepted_races = pairs_of_lines("ATENBIND_NPU_ACCEPT_RACES", text("ATENBIND_NPU_ACCEPT_RACES", ""));

  result.races = check_mode("ATENBIND_NPU_RACES", text("ATENBIND_NPU_RACES", "error"));
  result.limits = check_mode("ATENBIND_NPU_LIMITS", text("ATENBIND_NPU_LIMITS", "warn"));

  const auto own_options = text("PYTORCH_NPU_ALLOC_CONF", ""), shared_options = text("PYTORCH_ALLOC_CONF", "");
  try {
    result.allocator = parse_allocator_options(own_options.empty() ? shared_options : own_options);
  } catch (const Error& error) {
    if (!own_options.empty()) throw;
    // This shared variable may have been meant for another device, so a bad value is not always an error.
    result.refusals.push_back("PYTORCH_ALLOC_CONF is read as a card reads it, and " + error.msg());
  }
  if (!own_options.empty() && !shared_options.empty()) {
    result.refusals.emplace_back("a card takes only one of PYTORCH_NPU_ALLOC_CONF and PYTORCH_ALLOC_CONF");
  }
  if (const auto conflict = result.allocator.conflict(); !conflict.empty()) result.refusals.emplace_back(conflict);
  if (result.limits == AB_NPU_CHECK_ERROR && !result.refusals.empty()) {
    fail(AB_ERROR_VALUE, "NPU limit: ", result.refusals.front());
  }
  result.no_fallback = text("TORCH_NPU_FALLBACK_CPU_DISABLE", "0") == "1";
  result.no_caching = level("PYTORCH_NO_NPU_MEMORY_CACHING", "0", 1);
  result.launch_blocking = level("ASCEND_LAUNCH_BLOCKING", "0", 1);
  result.task_queue = level("TASK_QUEUE_ENABLE", "1", 2);
  if (result.launch_blocking) result.task_queue = 0;
  const auto streams = text("STREAMS_PER_DEVICE", "32");
  if (streams != "8" && streams != "32") {
    result.warnings.push_back(c10::str("STREAMS_PER_DEVICE is '", streams, "', which is neither 8 nor 32: 32 is used"));
    result.variables["STREAMS_PER_DEVICE"] = "32";
  }
  result.streams_per_pool = streams == "8" ? 8 : 32;
  result.saturate = level("INF_NAN_MODE_FORCE_DISABLE", "0", 1);
  const bool asks_to_saturate = !level("INF_NAN_MODE_ENABLE", "1", 1);
  if (asks_to_saturate && !result.saturate && family != "310P") {
    fail(AB_ERROR_VALUE, "INF_NAN_MODE_ENABLE=0 is not supported on Ascend", family,
         ": unset it, or force saturation with INF_NAN_MODE_FORCE_DISABLE=1");
  }
  result.saturate |= asks_to_saturate;
  // These change no result on a card either, but a value that a card refuses must fail here too.
  level("COMBINED_ENABLE", "0", 1);
  level("ASCEND_GLOBAL_LOG_LEVEL", "3", 4);
  return result;
}

std::string_view AllocatorOptions::conflict() const {
  if (!expandable_segments || (max_split_size == SIZE_MAX && garbage_collection_threshold == 0)) return {};
  return "a card refuses expandable_segments with max_split_size_mb or garbage_collection_threshold";
}

// The keys are those of torch_npu's NPUAllocatorConfig.cpp.
AllocatorOptions parse_allocator_options(std::string_view text) {
  constexpr int64_t kMostMiB = int64_t{1} << 30;
  AllocatorOptions options;
  std::optional<size_t> large_segment;
  for (const auto entry : split(text)) {
    const auto [key, value] = key_and_value(entry);
    const std::string name = c10::str("the PYTORCH_NPU_ALLOC_CONF option ", key);
    if (key == "max_split_size_mb") {
      options.max_split_size = integer(name, value, 21, kMostMiB) * kMiB;
    } else if (key == "max_non_split_rounding_mb") {
      options.non_split_rounding = integer(name, value, 20, kMostMiB) * kMiB;
    } else if (key == "large_segment_size_mb") {
      large_segment = integer(name, value, 11, kMostMiB) * kMiB;
    } else if (key == "segment_size_mb") {
      options.large_page = integer(name, value, 20, 512) * kMiB;
    } else if (key == "page_size") {
      if (value != "1g") reject(name, value, "1g");
      options.huge_pages = true;
    } else if (key == "garbage_collection_threshold") {
      options.garbage_collection_threshold = number<double>(value).value_or(0);
      if (!(options.garbage_collection_threshold > 0 && options.garbage_collection_threshold < 1)) {
        reject(name, value, "above 0 and below 1");
      }
    } else if (key == "per_process_memory_fraction") {
      options.fraction = number<double>(value).value_or(-1);
      if (!(options.fraction >= 0 && options.fraction <= 1)) reject(name, value, "from 0 to 1");
    } else if (key == "expandable_segments") {
      options.expandable_segments = truth(name, value);
    } else if (key == "roundup_power2_divisions") {
      options.power2_divisions = power2_divisions(name, value);
    } else if (key == "base_addr_aligned_kb") {
      integer(name, value, 0, 16);  // It only aligns addresses, which are never used as pointers here.
    } else if (is_one_of(key, {"pinned_use_background_threads", "pin_memory_expandable_segments", "pinned_mem_register",
                               "multi_stream_lazy_reclaim", "release_lock_on_npumalloc", "throw_on_npumalloc_oom"})) {
      truth(name, value);  // These and the next tune the driver and the cache of pinned memory, which are not modelled.
    } else if (is_one_of(key, {"pinned_max_round_threshold_mb", "pinned_max_cached_size_mb",
                               "pinned_reserve_segment_size_mb"})) {
      integer(name, value, 0, kMostMiB);
    } else {
      fail(AB_ERROR_VALUE, name, " is not supported by torch_npu; the usual ones are max_split_size_mb, ",
           "garbage_collection_threshold, expandable_segments and roundup_power2_divisions");
    }
  }
  if (large_segment) options.large_segment = options.large_page = *large_segment;
  return options;
}

}  // namespace ab::device
