// The allocator's statistics, in the formats that torch.npu reports them in.
#include <iomanip>
#include <sstream>

#include "core/devices/statistics.h"
#include "npu/simulator/reports/json.h"
#include "npu/simulator/reports/reports.h"

namespace ab::device {
namespace {

// The summary's rows, for kPooledStats and for kPlainStats.
constexpr std::array kPooledTitles{"Allocated memory",    "Active memory",         "Requested memory",
                                   "NPU reserved memory", "Non-releasable memory", "Allocations",
                                   "Active allocs",       "NPU reserved segments", "Non-releasable allocs"};
constexpr std::array kPlainTitles{"Oversize allocations", "Oversize NPU segments"};
static_assert(kPooledTitles.size() == std::size(kPooledStats) && kPlainTitles.size() == std::size(kPlainStats));

// Up to six digits and a unit, which for bytes goes in steps of 1024.
std::string cell(int64_t value, bool bytes) {
  constexpr const char* kByteUnits[] = {"B  ", "KiB", "MiB", "GiB", "TiB", "PiB"};
  constexpr const char* kCountUnits[] = {"   ", "K  ", "M  ", "G  ", "T  ", "P  "};
  int unit = 0;
  for (; value >= 768 * 1024; ++unit) value /= bytes ? 1024 : 1000;
  return c10::str(std::setw(6), value, " ", (bytes ? kByteUnits : kCountUnits)[unit]);
}

Json frames_of(const Site& site) {
  Json frames = Json::array();
  for (const Location* location : {site.origin, site.location}) {
    if (location != nullptr)
      frames.push_back({{"filename", location->file}, {"line", location->line}, {"name", location->function}});
  }
  return frames;
}

Json describe_segment(DeviceIndex device, const Block* first, bool with_frames) {
  Json blocks = Json::array();
  size_t total = 0, allocated = 0, active = 0, requested = 0;
  for (const Block* block = first; block != nullptr; block = block->next) {
    constexpr const char* kStates[] = {"inactive", "active_allocated", "active_pending_free"};
    blocks.push_back({{"address", block->address},
                      {"size", block->size},
                      {"requested_size", block->requested},
                      {"state", kStates[block->state]}});
    if (with_frames) blocks.back()["frames"] = frames_of(block->state == Block::kFree ? Site() : block->site);
    total += block->size;
    requested += block->requested;
    if (block->state != Block::kFree) active += block->size;
    if (block->state == Block::kAllocated) allocated += block->size;
  }
  return {
      {"device", +device},
      {"address", first->address},
      {"total_size", total},
      {"allocated_size", allocated},
      {"active_size", active},
      {"requested_size", requested},
      {"stream", first->arena.stream % kStreamIds},
      {"segment_type", first->arena.small ? "small" : "large"},
      {"segment_pool_id", {0, first->arena.pool}},
      {"is_expandable", first->expandable},
      {"blocks", std::move(blocks)},
  };
}

// The lock must be held.
Json describe_segments(bool with_frames) {
  Json segments = Json::array();
  for (DeviceIndex device = 0; device < device_count(); ++device) {
    for (const auto& [address, first] : allocator_of(device).segments())
      segments.push_back(describe_segment(device, first, with_frames));
  }
  return segments;
}

}  // namespace

std::string memory_summary(DeviceIndex device, bool abbreviated) {
  const DeviceStats stats = device_allocator()->getDeviceStats(device);
  std::ostringstream table;
  const auto rule = [&](char fill) { table << '|' << std::string(75, fill) << "|\n"; };
  const auto heading = [&](const std::string& text) { table << "| " << std::left << std::setw(74) << text << "|\n"; };
  const auto row = [&](std::string_view title, const Stat& stat, bool bytes) {
    table << "| " << std::left << std::setw(22) << title << '|';
    for (const auto& [field, member] : kStatFields) table << ' ' << cell(stat.*member, bytes) << " |";
    table << '\n';
  };

  rule('=');
  heading(c10::str("PyTorch NPU memory summary, device ID ", +device));
  heading(c10::str("NPU OOMs: ", stats.num_ooms, ", allocation retries: ", stats.num_alloc_retries));
  rule('=');
  heading("Metric                | Cur Usage  | Peak Usage | Tot Alloc  | Tot Freed");
  for (size_t i = 0; i < kPooledTitles.size(); ++i) {
    const auto& [key, member] = kPooledStats[i];
    const bool bytes = key.ends_with("_bytes");
    rule('-');
    row(kPooledTitles[i], (stats.*member)[0], bytes);
    if (abbreviated) continue;
    row("      from large pool", (stats.*member)[2], bytes);
    row("      from small pool", (stats.*member)[1], bytes);
  }
  for (size_t i = 0; i < kPlainTitles.size(); ++i) {
    rule('-');
    row(kPlainTitles[i], stats.*kPlainStats[i].second, false);
  }
  rule('=');
  return table.str();
}

std::string memory_snapshot_json() {
  const auto held = lock();
  return to_text(describe_segments(/*with_frames=*/false));
}

std::string memory_history_json() {
  const auto held = lock();
  Json traces = Json::array();
  for (DeviceIndex device = 0; device < device_count(); ++device) {
    Json& trace = traces.emplace_back(Json::array());
    for (const Action& action : allocator_of(device).history) {
      trace.push_back({{"action", action.name},
                       {action.name == std::string_view("oom") ? "device_free" : "addr", action.address},
                       {"size", action.size},
                       {"stream", action.stream % kStreamIds},
                       {"time_us", action.time / 1000},
                       {"frames", frames_of(action.site)}});
    }
  }
  return to_text({{"segments", describe_segments(/*with_frames=*/true)}, {"device_traces", std::move(traces)}});
}

}  // namespace ab::device
