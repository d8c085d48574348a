#include "core/files/files.h"
#include "npu/simulator/reports/json.h"
#include "npu/simulator/reports/reports.h"

namespace ab::device {

void write_report(std::string_view path, std::string_view text) {
  about_file(path, [&] {
    AtomicFile file(path);
    file.write(text);
    file.commit();
  });
}

std::string properties_json(DeviceIndex device) {
  const int physical = simulator->settings.visible_devices[device];
  const Chip& chip = current_chip();
  char uuid[40];
  std::snprintf(uuid, sizeof uuid, "00000000-0000-4000-8000-%012x", physical);
  return to_text({
      {"name", chip.name},
      {"total_memory", device_allocator()->getMemoryInfo(device).second},
      {"cube_core_num", chip.cube_cores},
      {"vector_core_num", chip.vector_cores},
      {"multi_processor_count", chip.vector_cores},
      {"L2_cache_size", chip.l2_cache},
      {"uuid", uuid},
      {"soc_version", chip.soc_version},
      {"physical_index", physical},
  });
}

std::string environment_json() { return to_text(simulator->settings.variables); }

std::string findings_json(bool clear) {
  constexpr const char* kKinds[] = {"races", "limits", "fallbacks", "guesses", "unknown_limits"};
  Json report;
  for (const char* kind : kKinds) report[kind] = Json::array();
  for (const auto& [kind, message, count] : findings(clear))
    report[kKinds[kind]].push_back({{"message", message}, {"count", count}});
  Json& peaks = report["peak_memory"] = Json::array();
  Json& holders = report["peak_holders"] = Json::array();
  const auto held = lock();
  for (DeviceIndex device = 0; device < device_count(); ++device) {
    CachingAllocator& allocator = allocator_of(device);
    peaks.push_back(allocator.peak);
    if (!simulator->settings.values) note_peak(allocator);
    holders.push_back(allocator.peak_holders);
    if (!clear) continue;
    allocator.peak = allocator.stats.allocated_bytes[0].current;
    allocator.peak_is_new = true;
  }
  return to_text(report);
}

std::string strings_json(const std::vector<std::string>& strings) { return to_text(strings); }

std::string graph_json(const Graph& graph) {
  constexpr const char* kSteps[] = {"wait", "record", "reset"};
  const auto program = graph.program("debug_dump");
  const auto held = lock();
  Json nodes = Json::array();
  for (const Node& node : *program) {
    Json item = {{"kind", node.flag ? kSteps[node.step] : "operator"}, {"stream", node.stream % kStreamIds}};
    if (node.task) item["name"] = node.task->op().name;
    if (node.group != 0) item["task_group"] = node.group;
    nodes.push_back(std::move(item));
  }
  return to_text(nodes);
}

}  // namespace ab::device
