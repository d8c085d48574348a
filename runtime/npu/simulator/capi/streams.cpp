// What the simulator's streams, events and graphs have beyond those of any device.
#include "core/devices/api/objects.h"
#include "generated/runtime/closures.h"
#include "npu/simulator/aten/accelerator_graph.h"
#include "npu/simulator/aten/issue.h"
#include "npu/simulator/capi/api.h"
#include "npu/simulator/reports/reports.h"

using namespace ab;
using namespace ab::device;

namespace {

const DeviceEvent& npu_event(ab_event handle) {
  const DeviceEvent& event = in::object(handle, "event");
  if (event.device().type() != kNpu) fail(AB_ERROR_VALUE, "expected an event of an npu, not of ", event.device());
  return event;
}

}  // namespace

ab_error* ab_stream_sync_launch(ab_stream* result, int device) {
  return with_backend(__func__, [&] {
    activate_backend();
    give(next_pooled_stream(resolve_device(device), StreamKind::kSyncLaunch).unwrap(), out::Stream(result));
  });
}

ab_error* ab_stream_launch_host_function(ab_stream stream, ab_closure function) {
  return with_backend(__func__, [&] {
    activate_backend();
    launch_host_function(stream_or_current(stream), closures::HostFunction(function, "function"));
  });
}

ab_error* ab_event_reset(ab_event event, ab_stream stream) {
  return with_backend(__func__, [&] {
    auto* native = static_cast<Event*>(npu_event(event).native());
    if (!native) fail(AB_ERROR_VALUE, "only an ExternalEvent can be reset");
    native->reset(stream_or_current(stream));
  });
}

ab_error* ab_event_recorded_time(int64_t* result, ab_event event) {
  return with_backend(__func__, [&] {
    npu_event(event).require_time("the event");
    out::put(result, static_cast<Event*>(npu_event(event).native())->recorded_time("the event") / 1000);
  });
}

ab_error* ab_graph_describe(char** result, ab_graph graph) {
  return with_backend(__func__, [&] {
    const DeviceGraph& given = in::object(graph, "graph");
    const auto* own = dynamic_cast<const AcceleratorGraph*>(given.impl.get());
    if (!own) fail(AB_ERROR_VALUE, "expected a graph of an npu, not of ", given.device);
    give(graph_json(own->graph), out::String(result));
  });
}

ab_error* ab_graph_task_group_begin(ab_stream stream) {
  return with_backend(__func__, [&] { begin_task_group(stream_or_current(stream)); });
}

ab_error* ab_graph_task_group_end(int64_t* result, ab_stream stream) {
  return with_backend(__func__, [&] { out::put(result, end_task_group(stream_or_current(stream))); });
}

ab_error* ab_graph_task_update_begin(ab_stream stream, int64_t group) {
  return with_backend(__func__, [&] { begin_task_update(stream_or_current(stream), group); });
}

ab_error* ab_graph_task_update_end(ab_stream stream) {
  return with_backend(__func__, [&] { end_task_update(stream_or_current(stream)); });
}
