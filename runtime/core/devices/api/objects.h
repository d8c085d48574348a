// What the handles of events and graphs stand for.
#pragma once

#include "atenbind_core.h"
#include "core/devices/backend.h"
#include "core/stubs/objects.h"

namespace ab {

// c10::Event is not safe to share between threads, and cannot hold an event that its backend made beforehand.
class DeviceEvent {
 public:
  // If the device has no index, the first record gives it one.
  DeviceEvent(c10::Device device, ab_event_flags flags);
  DeviceEvent(const DeviceEvent&) = delete;
  ~DeviceEvent();

  void record(c10::Stream stream);
  void block(c10::Stream stream) const;
  bool query() const;
  void synchronize() const;
  double milliseconds_until(const DeviceEvent& end) const;

  c10::Device device() const { return {backend_.type, index_}; }
  // The backend's own event, which is null until it is first recorded.
  void* native() const { return native_; }
  // Fails unless the event can tell a time. `role` names it in the error.
  void require_time(const char* role) const;

 private:
  void check_type(c10::Stream stream) const;

  Backend& backend_;
  const bool timing_;
  std::atomic<c10::DeviceIndex> index_;
  std::atomic<void*> native_ = nullptr;
};

struct DeviceGraph {
  explicit DeviceGraph(c10::Device device);

  // If it has no index, each capture is on the current device.
  const c10::Device device;
  Backend& backend;
  const std::unique_ptr<GraphImpl> impl;
};

AB_HANDLE(event, DeviceEvent);
AB_HANDLE(graph, DeviceGraph);

// The backend of a device on which a stream, an event or a graph is about to be made.
Backend& started_backend_of(c10::Device device);

c10::Stream new_stream(c10::Device device, int priority);
c10::Stream default_stream_of(c10::Device device);
c10::Stream current_stream_of(c10::Device device);
c10::Stream stream_with_id(c10::Device device, int64_t id);
// For NULL, the current stream of that device.
c10::Stream given_or_current(ab_stream stream, c10::Device device, const char* name = "stream");

// The keys of torch's memory_stats that begin as `prefix` does, with their figures.
std::vector<std::pair<std::string, int64_t>> memory_figures(c10::Device device, std::string_view prefix = {});
int64_t memory_figure(c10::Device device, std::string_view key);
void give_memory_info(int64_t* free_bytes, int64_t* total_bytes, c10::Device device);

}  // namespace ab
