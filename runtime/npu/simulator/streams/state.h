// The devices, their streams and the host's clock, and the lock that guards them.
#pragma once

#include <c10/core/AutogradState.h>
#include <c10/core/Stream.h>

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "npu/simulator/base/findings.h"
#include "npu/simulator/base/settings.h"
#include "npu/simulator/base/site.h"
#include "npu/simulator/races/clock.h"

namespace ab::device {

struct Capture;
struct TaskUpdate;

// Something that a stream does in its turn. Returns false while it has to wait, and is then called again later.
using Work = std::function<bool()>;

struct Stream {
  Stream(DeviceIndex device, c10::StreamId id) : device(device), id(id), lane(device * kStreamIds + id) {}

  const DeviceIndex device;
  const c10::StreamId id;
  Lane lane;

  // Operators run at once, unless a capture, a task update or being blocked diverts them to run later.
  std::shared_ptr<Capture> capture;
  std::shared_ptr<TaskUpdate> update;
  bool blocked = false;  // It waits for an external event, and has a backlog.
  // 0 while operators run at once. Otherwise it is the id of the current diversion. It may be read without the lock.
  std::atomic<uint64_t> diversion = 0;
  std::list<Work> backlog;  // Guarded by Simulator::backlog_mutex.

  StreamKey key() const { return lane.now.stream; }
  c10::Stream unwrap() const { return c10::Stream(c10::Stream::UNSAFE, c10::Device(kNpu, device), id); }
};

struct Device {
  std::deque<Stream> streams;  // By id.
  std::atomic<uint32_t> streams_taken[5] = {};
  std::atomic<bool> overflowed = false;
  Nanos busy = 0;  // Time spent working since utilisation was last sampled.
  Nanos sampled_at = 0;
};

struct Simulator {
  // Guards all that is not atomic. It is never held while a kernel, a hook or a warning handler runs, or while a tensor
  // is freed: any of them may need it again, or need Python's lock.
  std::mutex mutex;
  // Taken before `mutex`, and held while backlogs run.
  std::mutex backlog_mutex;

  Settings settings;  // It changes only while the devices are unused, and is read without the lock.
  std::deque<Device> devices;
  // All threads share one host clock, since the simulator cannot see how they synchronise with each other.
  Clock host;
  Nanos host_time = 0;
  uint64_t last_id = 0;
  bool used = false;  // Whether memory was ever allocated.
  // Called under the lock when the host's clock has advanced. It returns the description of any race that it finds.
  std::string (*after_host_wait)() = nullptr;
  // Called without the lock, before the host waits for a whole device.
  void (*before_device_wait)() = nullptr;
  bool forked = false;  // This is a child of a process that had used the device.

  std::atomic<ab_npu_check_mode> sync_debug_mode = AB_NPU_CHECK_OFF;
  std::atomic<bool> several_streams = false;  // Whether the program has made a stream of its own.
  std::atomic<bool> allow_internal_format = false;
};

// Set at activation and never destroyed: tensors are still freed while the process exits.
extern Simulator* simulator;
void create_simulator();
// A setting whose environment variable has not changed keeps any value that a call gave it. The lock must be held.
void apply_settings(Settings settings);

[[nodiscard]] inline std::lock_guard<std::mutex> lock() { return std::lock_guard(simulator->mutex); }

DeviceIndex device_count();
DeviceIndex current_device();
void set_current_device(DeviceIndex device);
// Checks an index, and turns -1 into the current device.
DeviceIndex resolve_device(int64_t index);

Stream& current_stream(DeviceIndex device);
void set_current_stream(const Stream& stream);
Stream& find_stream(DeviceIndex device, c10::StreamId id);
Stream& find_stream(const c10::Stream& stream);
Stream& next_pooled_stream(DeviceIndex device, StreamKind kind);
// Returns the hccl stream of the process group with this number.
Stream& hccl_stream(DeviceIndex device, int64_t group);

// Call this before any use of the device. The lock must not be held.
inline void check_not_forked() {
  if (!simulator->forked) [[likely]]
    return;
  report_limit("fork", "a forked child cannot use a card that its parent has used: start it with the 'spawn' method");
}

// Sends this thread's backward passes to its own queue. The engine is started with no device threads (see
// aten/backend.cpp), so there is no other. It restores the flag from a snapshot for each node, which is why every entry
// point sets it.
inline void keep_backward_on_this_thread() { c10::AutogradState::get_tls_state().set_multithreading_enabled(false); }

}  // namespace ab::device
