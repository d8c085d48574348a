#include <c10/core/DeviceGuard.h>

#include "core/devices/api/objects.h"

using namespace ab;

DeviceGraph::DeviceGraph(c10::Device device)
    : device(device), backend(started_backend_of(device)), impl(backend.new_graph()) {}

ab_error* ab_device_new_graph(ab_graph* result, ab_device device) {
  return guarded(__func__, [&] { give_new(result, split_device(device, "device")); });
}

ab_error* ab_device_new_graph_pool(int64_t* result, ab_device device) {
  return guarded(__func__, [&] { out::put(result, backend_of(split_device(device, "device")).new_pool()); });
}

void ab_graph_free(ab_graph graph) { retire(graph); }

ab_error* ab_graph_capture_begin(ab_graph graph, int64_t pool, ab_graph_capture_mode mode) {
  return guarded(__func__, [&] {
    const DeviceGraph& self = in::object(graph, "graph");
    constexpr std::array kModes{CaptureMode::Global, CaptureMode::ThreadLocal, CaptureMode::Relaxed};
    if (mode < 0 || mode >= std::ssize(kModes)) {
      fail(AB_ERROR_VALUE, "argument 'mode' is ", mode, ", but must be from 0 to ", kModes.size() - 1);
    }
    if (pool < 0) fail(AB_ERROR_VALUE, "no memory pool has the id ", pool);
    const c10::DeviceGuard on_its_device(self.device);
    self.impl->capture_begin({0, pool != 0 ? pool : self.backend.new_pool()}, kModes[mode]);
  });
}

ab_error* ab_graph_capture_end(ab_graph graph) {
  return guarded(__func__, [&] { in::object(graph, "graph").impl->capture_end(); });
}

ab_error* ab_graph_replay(ab_graph graph) {
  return guarded(__func__, [&] { in::object(graph, "graph").impl->replay(); });
}

ab_error* ab_graph_reset(ab_graph graph) {
  return guarded(__func__, [&] { in::object(graph, "graph").impl->reset(); });
}

ab_error* ab_graph_pool(int64_t* result, ab_graph graph) {
  return guarded(__func__, [&] { out::put(result, in::object(graph, "graph").impl->pool().second); });
}
