#include "npu/simulator/streams/state.h"

#include <pthread.h>

#include "core/handles/error.h"

namespace ab::device {
namespace {

struct ThreadState {
  DeviceIndex device;
  uint8_t streams[kMaxDevices];
};
thread_local ThreadState thread_state;

int pool_size(int kind) {
  const int pooled = simulator->settings.streams_per_pool;
  return std::array{1, kStreamsPerKind, 4, pooled, pooled}[kind];
}

// Take every lock before a fork, so that the child does not inherit one that another thread holds.
void lock_for_fork() {
  simulator->backlog_mutex.lock();
  simulator->mutex.lock();
  leaf_mutex.lock();
}

void unlock_after_fork() {
  leaf_mutex.unlock();
  simulator->mutex.unlock();
  simulator->backlog_mutex.unlock();
}

void start_child() {
  unlock_after_fork();
  forget_locator_calls();
  simulator->forked = simulator->used;
}

}  // namespace

Simulator* simulator = nullptr;

void create_simulator() {
  simulator = new Simulator;
  pthread_atfork(lock_for_fork, unlock_after_fork, start_child);
}

void apply_settings(Settings settings) {
  for (size_t index = simulator->devices.size(); index < settings.visible_devices.size(); ++index) {
    Device& device = simulator->devices.emplace_back();
    for (int id = 0; id < kStreamIds; ++id) device.streams.emplace_back(static_cast<DeviceIndex>(index), id);
  }
  if (settings.races != simulator->settings.races) race_mode = settings.races;
  if (settings.limits != simulator->settings.limits) limit_mode = settings.limits;
  chip_index = settings.chip;
  accept_races(settings.accepted_races);
  simulator->settings = std::move(settings);
}

DeviceIndex device_count() { return static_cast<DeviceIndex>(simulator->settings.visible_devices.size()); }
DeviceIndex current_device() { return thread_state.device; }
void set_current_device(DeviceIndex device) { thread_state.device = device; }

DeviceIndex resolve_device(int64_t index) {
  if (index == -1) index = current_device();
  if (index < 0 || index >= device_count()) {
    fail(device_count() == 0 ? AB_ERROR_UNAVAILABLE : AB_ERROR_VALUE, "invalid device npu:", index, ": ",
         static_cast<int>(device_count()), " are visible (see ATENBIND_NPU_DEVICES and ASCEND_RT_VISIBLE_DEVICES)");
  }
  return static_cast<DeviceIndex>(index);
}

Stream& current_stream(DeviceIndex device) { return simulator->devices[device].streams[thread_state.streams[device]]; }

void set_current_stream(const Stream& stream) { thread_state.streams[stream.device] = static_cast<uint8_t>(stream.id); }

Stream& find_stream(DeviceIndex device, c10::StreamId id) {
  if (id < 0 || id >= kStreamIds || id % kStreamsPerKind >= pool_size(id / kStreamsPerKind)) {
    fail(AB_ERROR_VALUE, "no NPU stream has the id ", id);
  }
  return simulator->devices[device].streams[id];
}

Stream& find_stream(const c10::Stream& stream) {
  if (stream.device_type() != kNpu) fail(AB_ERROR_VALUE, "expected a stream of an npu, not of ", stream.device());
  return find_stream(resolve_device(stream.device_index()), stream.id());
}

Stream& next_pooled_stream(DeviceIndex device, StreamKind kind) {
  simulator->several_streams = true;
  const int index = static_cast<int>(kind);
  const uint32_t slot = simulator->devices[device].streams_taken[index]++ % pool_size(index);
  Stream& stream = find_stream(device, index * kStreamsPerKind + slot);
  set_stream_origin(stream.key(), current_site().location);
  return stream;
}

Stream& hccl_stream(DeviceIndex device, int64_t group) {
  simulator->several_streams = true;
  return find_stream(device, static_cast<int>(StreamKind::kHccl) * kStreamsPerKind + group % kStreamsPerKind);
}

}  // namespace ab::device
