#include "simulator/memory_report.h"

#include <iomanip>
#include <sstream>

#include "core/error.h"
#include "simulator/json.h"

namespace ab::device {
namespace {

using c10::CachingAllocator::Stat;
using c10::CachingAllocator::StatArray;
using Stats = CachingAllocator::Stats;

struct PooledStat {
  std::string_view key;
  StatArray Stats::* member;
  const char* title;
};

struct PlainStat {
  std::string_view key;
  Stat Stats::* member;
  const char* title;
};

constexpr PooledStat kPooled[] = {
    {"allocated_bytes", &Stats::allocated_bytes, "Allocated memory"},
    {"active_bytes", &Stats::active_bytes, "Active memory"},
    {"requested_bytes", &Stats::requested_bytes, "Requested memory"},
    {"reserved_bytes", &Stats::reserved_bytes, "NPU reserved memory"},
    {"inactive_split_bytes", &Stats::inactive_split_bytes, "Non-releasable memory"},
    {"allocation", &Stats::allocation, "Allocations"},
    {"active", &Stats::active, "Active allocs"},
    {"segment", &Stats::segment, "NPU reserved segments"},
    {"inactive_split", &Stats::inactive_split, "Non-releasable allocs"},
};
constexpr PlainStat kPlain[] = {
    {"oversize_allocations", &Stats::oversize_allocations, "Oversize allocations"},
    {"oversize_segments", &Stats::oversize_segments, "Oversize NPU segments"},
};
constexpr std::pair<std::string_view, int64_t Stats::*> kCounters[] = {
    {"num_alloc_retries", &Stats::num_alloc_retries},       {"num_ooms", &Stats::num_ooms},
    {"num_sync_all_streams", &Stats::num_sync_all_streams}, {"num_device_alloc", &Stats::num_device_alloc},
    {"num_device_free", &Stats::num_device_free},           {"num_oom_rejections", &Stats::num_oom_rejections},
};
constexpr std::string_view kPools[] = {"all", "small_pool", "large_pool"};
constexpr std::pair<std::string_view, int64_t Stat::*> kFields[] = {
    {"current", &Stat::current}, {"peak", &Stat::peak}, {"allocated", &Stat::allocated}, {"freed", &Stat::freed}};

// Calls visit(key, value) for each figure whose key could start with `prefix`.
template <typename Visit>
void for_each_figure(const Stats& stats, std::string_view prefix, Visit visit) {
  const auto fields = [&](const std::string& key, const Stat& stat) {
    for (const auto& [field, member] : kFields) visit(key + "." + std::string(field), stat.*member);
  };
  for (const auto& [key, member, title] : kPooled) {
    if (!prefix.empty() && !prefix.starts_with(key)) continue;
    for (size_t pool = 0; pool < 3; ++pool)
      fields(std::string(key) + "." + std::string(kPools[pool]), (stats.*member)[pool]);
  }
  for (const auto& [key, member, title] : kPlain) fields(std::string(key), stats.*member);
  for (const auto& [key, member] : kCounters) visit(key, stats.*member);
  visit("max_split_size", stats.max_split_size);
}

void reset(Stats& stats, void (Stat::*how)()) {
  for (const auto& pooled : kPooled) {
    for (Stat& stat : stats.*pooled.member) (stat.*how)();
  }
  for (const auto& plain : kPlain) (stats.*plain.member.*how)();
}

// Up to six digits and a unit, which for bytes goes in steps of 1024.
std::string cell(int64_t value, bool bytes) {
  constexpr const char* kByteUnits[] = {"B  ", "KiB", "MiB", "GiB", "TiB", "PiB"};
  constexpr const char* kCountUnits[] = {"   ", "K  ", "M  ", "G  ", "T  ", "P  "};
  int unit = 0;
  for (; value >= 768 * 1024; ++unit) value /= bytes ? 1024 : 1000;
  return c10::str(std::setw(6), value, " ", (bytes ? kByteUnits : kCountUnits)[unit]);
}

Json describe_segment(DeviceIndex device, const Block* first) {
  Json blocks = Json::array();
  size_t total = 0, allocated = 0, active = 0, requested = 0;
  for (const Block* block = first; block != nullptr; block = block->next) {
    constexpr const char* kStates[] = {"inactive", "active_allocated", "active_pending_free"};
    blocks.add(Json::object()
                   .set("address", block->address)
                   .set("size", block->size)
                   .set("requested_size", block->requested)
                   .set("state", kStates[block->state]));
    total += block->size;
    requested += block->requested;
    if (block->state != Block::kFree) active += block->size;
    if (block->state == Block::kAllocated) allocated += block->size;
  }
  return Json::object()
      .set("device", +device)
      .set("address", first->address)
      .set("total_size", total)
      .set("allocated_size", allocated)
      .set("active_size", active)
      .set("requested_size", requested)
      .set("stream", first->arena.stream % kStreamIds)
      .set("segment_type", first->arena.small ? "small" : "large")
      .set("segment_pool_id", Json::array().add(0).add(first->arena.pool))
      .set("is_expandable", first->expandable)
      .set("blocks", blocks);
}

}  // namespace

Stats memory_stats(DeviceIndex device) {
  const auto held = lock();
  const CachingAllocator& allocator = simulator->devices[device].allocator;
  Stats stats = allocator.stats;
  stats.max_split_size = static_cast<int64_t>(allocator.options.max_split_size);  // No limit reads -1, as in torch.
  return stats;
}

void reset_peak_stats(DeviceIndex device) {
  const auto held = lock();
  reset(simulator->devices[device].allocator.stats, &Stat::reset_peak);
}

void reset_accumulated_stats(DeviceIndex device) {
  const auto held = lock();
  Stats& stats = simulator->devices[device].allocator.stats;
  reset(stats, &Stat::reset_accumulated);
  for (const auto& [key, member] : kCounters) stats.*member = 0;
}

int64_t memory_stat(DeviceIndex device, std::string_view key) {
  std::optional<int64_t> found;
  for_each_figure(memory_stats(device), key, [&](std::string_view name, int64_t value) {
    if (name == key) found = value;
  });
  if (!found) fail(AB_ERROR_VALUE, "no memory statistic is named '", key, "'; one is allocated_bytes.all.current");
  return *found;
}

std::string memory_stats_json(DeviceIndex device) {
  Json json = Json::object();
  for_each_figure(memory_stats(device), {}, [&](std::string_view key, int64_t value) { json.set(key, value); });
  return json.str();
}

std::string memory_summary(DeviceIndex device, bool abbreviated) {
  const Stats stats = memory_stats(device);
  std::ostringstream table;
  const auto rule = [&](char fill) { table << '|' << std::string(75, fill) << "|\n"; };
  const auto heading = [&](const std::string& text) { table << "| " << std::left << std::setw(74) << text << "|\n"; };
  const auto row = [&](std::string_view title, const Stat& stat, bool bytes) {
    table << "| " << std::left << std::setw(22) << title << '|';
    for (const auto& [field, member] : kFields) table << ' ' << cell(stat.*member, bytes) << " |";
    table << '\n';
  };

  rule('=');
  heading(c10::str("PyTorch NPU memory summary, device ID ", +device));
  heading(c10::str("NPU OOMs: ", stats.num_ooms, ", allocation retries: ", stats.num_alloc_retries));
  rule('=');
  heading("Metric                | Cur Usage  | Peak Usage | Tot Alloc  | Tot Freed");
  for (const auto& [key, member, title] : kPooled) {
    const bool bytes = key.ends_with("_bytes");
    rule('-');
    row(title, (stats.*member)[0], bytes);
    if (abbreviated) continue;
    row("      from large pool", (stats.*member)[2], bytes);
    row("      from small pool", (stats.*member)[1], bytes);
  }
  for (const auto& [key, member, title] : kPlain) {
    rule('-');
    row(title, stats.*member, false);
  }
  rule('=');
  return table.str();
}

std::string memory_snapshot_json() {
  const auto held = lock();
  Json segments = Json::array();
  for (DeviceIndex device = 0; device < device_count(); ++device) {
    for (const auto& [address, first] : simulator->devices[device].allocator.segments()) {
      segments.add(describe_segment(device, first));
    }
  }
  return segments.str();
}

}  // namespace ab::device
