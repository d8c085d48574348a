// One type of device. Nearly all of it is c10's interfaces, and the rest is what those lack in some release.
#pragma once

#include <ATen/core/Generator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "atenbind_types.h"
#include "core/devices/graph_impl.h"

namespace ab {

// The base class serves any backend that libtorch knows. Backends are never destroyed.
class Backend {
 public:
  explicit Backend(c10::DeviceType type) : type(type) {}
  virtual ~Backend() = default;

  const c10::DeviceType type;

  // On CUDA this starts the driver, after which a forked child cannot use it.
  virtual int count();
  // Readies the backend for making things on `first`, or on any device if that is -1. Without a device it does nothing.
  virtual void start(c10::DeviceIndex first = -1);
  virtual bool is_started();
  // Starts it only if other code in the process has already initialised its allocator.
  void start_if_used();
  // Readies it for questions. Only the simulator needs less for those than `start`.
  virtual void prepare(c10::DeviceIndex first = -1) { start(first); }
  virtual bool is_prepared() { return is_started(); }
  // Seeds the default generator of every device, or else of the current one: now, or when the backend starts.
  virtual void seed(uint64_t seed, bool every_device);

  // The rest needs a prepared backend, and indices of devices that exist. What a backend lacks fails as unavailable.
  virtual const c10::impl::DeviceGuardImplInterface& guard();
  virtual at::Generator default_generator(c10::DeviceIndex device);
  virtual std::string name(c10::DeviceIndex device);
  // Whether the device can be asked for its current stream without being started up for that.
  virtual bool is_in_use(c10::DeviceIndex device);

  // Null if the backend's allocator keeps no cache or statistics.
  virtual c10::DeviceAllocator* caching_allocator();
  c10::DeviceAllocator& allocator();
  // The free and the total bytes.
  virtual std::pair<size_t, size_t> memory_info(c10::DeviceIndex device);

  virtual c10::Stream stream_with_id(c10::Device device, c10::StreamId id);
  virtual c10::Stream external_stream(c10::Device device, void* native_handle);
  virtual void* native_handle(c10::Stream stream);
  virtual bool is_capturing(c10::Stream stream);
  // An event with AB_EVENT_EXTERNAL among its flags, as the guard's functions take it.
  virtual void* new_external_event(ab_event_flags flags);

  // Misuse of the graph fails with AB_ERROR_CAPTURE, and destroying it abandons a capture that is still open.
  virtual std::unique_ptr<GraphImpl> new_graph();
  // The id of a pool for graphs to share. c10's pair for it is (0, id).
  virtual int64_t new_pool();

 protected:
  // Whether the libtorch that is loaded has this backend. Asking starts nothing.
  virtual bool is_built();
  // What has to happen once, ahead of libtorch's own lazy initialisation.
  virtual void initialise(c10::DeviceIndex /*first*/) {}
  // The backend's own graph, which `new_graph` puts its checks around.
  virtual std::unique_ptr<GraphImpl> new_native_graph();
  [[noreturn]] void fail_lacking(const char* what) const;

 private:
  void apply_seeds();

  std::mutex mutex_;
  std::atomic<bool> started_ = false;
  // The seeds that wait for the start. The second was given later than the first.
  std::optional<uint64_t> seed_of_every_device_, seed_of_current_device_;
};

// The prepared backend of a device, which may be the CPU. It fails as unavailable if there is no such device.
Backend& backend_of(c10::Device device);
// The backend of a type, whether or not it has devices. Null for an npu that neither a vendor nor the simulator serves.
Backend* find_backend(c10::DeviceType type);
// The same, failing as unavailable where that gives null.
Backend& require_backend(c10::DeviceType type);

// The backends other than the simulator and the host that have started. It takes no lock.
c10::ArrayRef<Backend*> started_accelerators();

// Whether a graph of ours is capturing from this stream. It does not know of the simulator's graphs.
bool is_origin_of_capture(c10::Stream stream);

// The backend that a vendor's library has, or will have once it is loaded.
Backend& vendor_backend();
// All that the core asks of the simulator, which defines it. Null in a library that was built without one.
Backend* simulated_backend();

}  // namespace ab
