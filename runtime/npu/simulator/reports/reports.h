// What the simulator knows, as JSON and as tables. api.yaml describes each format.
#pragma once

#include <string>
#include <string_view>

#include "npu/simulator/graphs/graph.h"

namespace ab::device {

// Writes the file whole or not at all.
void write_report(std::string_view path, std::string_view text);

std::string properties_json(DeviceIndex device);
std::string environment_json();
std::string findings_json(bool clear);
std::string strings_json(const std::vector<std::string>& strings);
std::string graph_json(const Graph& graph);
std::string timeline_json();

std::string memory_summary(DeviceIndex device, bool abbreviated);
std::string memory_snapshot_json();
std::string memory_history_json();

}  // namespace ab::device
