#include "simulator/reports/json.h"
#include "simulator/reports/reports.h"

namespace ab::device {

// The counts of cores and the cache size are guesses.
std::string properties_json(DeviceIndex device) {
  const int physical = simulator->settings.visible_devices[device];
  char uuid[40];
  std::snprintf(uuid, sizeof uuid, "00000000-0000-4000-8000-%012x", physical);
  return to_text({
      {"name", kChip},
      {"total_memory", device_allocator()->getMemoryInfo(device).second},
      {"cube_core_num", 24},
      {"vector_core_num", 48},
      {"multi_processor_count", 48},
      {"L2_cache_size", 192 * kMiB},
      {"uuid", uuid},
      {"soc_version", 220},
      {"physical_index", physical},
  });
}

std::string environment_json() { return to_text(simulator->settings.variables); }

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
