#include "npu/simulator/aten/backend.h"

#include <ATen/core/CachingHostAllocator.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/csrc/autograd/engine.h>

#include "core/devices/accelerators.h"
#include "core/devices/backend.h"
#include "core/devices/pinning.h"
#include "npu/simulator/execution/generator.h"
#include "npu/simulator/memory/allocation.h"
#include "npu/simulator/memory/host_limit.h"
#include "npu/simulator/memory/pinned.h"
#include "npu/simulator/streams/ordering.h"

namespace ab::device {
namespace {

DeviceIndex index_of(c10::Device device) { return resolve_device(device.index()); }
Event& event_of(void* event) { return *static_cast<Event*>(event); }

class Guard final : public compat::DeviceGuard {
 public:
  c10::DeviceType type() const override { return kNpu; }
  DeviceIndex deviceCount() const noexcept override { return device_count(); }
  c10::Device getDevice() const override { return {kNpu, current_device()}; }
  void setDevice(c10::Device device) const override { set_current_device(index_of(device)); }
  void uncheckedSetDevice(c10::Device device) const noexcept override { set_current_device(device.index()); }

  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device previous = getDevice();
    setDevice(device);
    return previous;
  }

  c10::Stream getStream(c10::Device device) const override {
    if (c10::impl::hasDeviceGuardImpl(kNpu)) keep_backward_on_this_thread();
    return current_stream(index_of(device)).unwrap();
  }

  c10::Stream exchangeStream(c10::Stream stream) const override {
    const c10::Stream previous = getStream(stream.device());
    set_current_stream(find_stream(stream));
    return previous;
  }

  c10::Stream getDefaultStream(c10::Device device) const override { return find_stream(index_of(device), 0).unwrap(); }
  c10::Stream getNewStream(c10::Device device, int priority) const override {
    return getStreamFromGlobalPool(device, priority < 0);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool high_priority) const override {
    return next_pooled_stream(index_of(device), high_priority ? StreamKind::kHighPriority : StreamKind::kNormal)
        .unwrap();
  }

  void* getStreamNativeHandle(const c10::Stream stream) const override { return &find_stream(stream); }
  bool queryStream(const c10::Stream& stream) const override { return query(find_stream(stream)); }
  bool isStreamCapturing(const c10::Stream& stream) const override { return is_capturing(find_stream(stream)); }
  void synchronizeStream(const c10::Stream& stream) const override { synchronize(find_stream(stream)); }
  void synchronizeDevice(DeviceIndex device) const override { synchronize_device(resolve_device(device)); }
  void recordDataPtrOnStream(const c10::DataPtr& data, const c10::Stream& stream) const override {
    record_stream(data, find_stream(stream));
  }

  void record(void** event, const c10::Stream& stream, DeviceIndex, c10::EventFlag flag) const override {
    // The lowest bit is BACKEND_DEFAULT, which 2.16 calls TIMING and lets other flags join.
    const bool timing = static_cast<int>(flag) & 1;
    if (*event == nullptr) *event = new Event(timing ? AB_EVENT_TIMING : AB_EVENT_DEFAULT);
    event_of(*event).record(find_stream(stream));
  }
  void block(void* event, const c10::Stream& stream) const override {
    if (event != nullptr) event_of(event).block(find_stream(stream));
  }
  void synchronizeEvent(void* event) const override {
    if (event != nullptr) event_of(event).synchronize();
  }
  bool queryEvent(void* event) const override { return event == nullptr || event_of(event).query(); }
  void destroyEvent(void* event, DeviceIndex) const noexcept override { delete static_cast<Event*>(event); }
  double elapsedTime(void* start, void* end, DeviceIndex) const override {
    TORCH_CHECK(start != nullptr && end != nullptr, "both events must be recorded first");
    return event_of(start).milliseconds_until(event_of(end));
  }
};

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return device_count() > 0; }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  DeviceIndex deviceCount() const override { return device_count(); }
  DeviceIndex getCurrentDevice() const override { return current_device(); }
  void setCurrentDevice(DeviceIndex device) const override { set_current_device(resolve_device(device)); }
  DeviceIndex exchangeDevice(DeviceIndex device) const override {
    return Guard().exchangeDevice({kNpu, device}).index();
  }
  DeviceIndex maybeExchangeDevice(DeviceIndex device) const override { return exchangeDevice(device); }
  // Device memory is host memory, so an address does not reveal its device.
  c10::Device getDeviceFromPtr(void*) const override { return {kNpu, current_device()}; }

  const at::Generator& getDefaultGenerator(DeviceIndex device) const override {
    return default_generator(resolve_device(device));
  }
  at::Generator getNewGenerator(DeviceIndex device) const override { return new_generator(resolve_device(device)); }

  bool isPinnedPtr(const void* data) const override { return pinned::contains(data) || is_pinned_by_accelerator(data); }
  // What a real accelerator pins serves both devices, and ours would serve only the simulator.
  c10::Allocator* getPinnedMemoryAllocator() const override {
    follow_libtorch();
    if (started_accelerators().empty()) return pinned::allocator();
    return at::globalContext().getPinnedMemoryAllocator(started_accelerators()[0]->type);
  }
  void resizePrivateUse1Bytes(const c10::Storage& storage, size_t nbytes) const override {
    resize_storage(storage, nbytes);
  }
};

// The autograd engine counts devices once, and starts a thread for each. Those threads abort the process when they ask
// for Python's lock during its exit, and forbid backward in a forked child; and had a CPU backward come first, there
// would be none for us. So it always counts before we exist, and our backward passes run on the calling thread.
void start_autograd_without_device_threads() {
  try {
    torch::autograd::Engine::get_default_engine().initialize_device_threads_pool();
  } catch (const c10::Error&) {
    // This is a fork of a process with another device's threads. Backward will say so; the rest still works.
  }
}

// For operators with no autograd kernel of their own. libtorch registers this itself from 2.10 on.
void register_autograd_fallback() {
  constexpr auto key = c10::DispatchKey::AutogradPrivateUse1;
  if (!c10::Dispatcher::singleton().hasBackendFallbackForDispatchKey(key))
    library("_", key).fallback(torch::autograd::basicAutogradNotImplementedFallback());
}

}  // namespace

const compat::DeviceGuard& device_guard() {
  static auto* const instance = new Guard;
  return *instance;
}

void register_backend() {
  start_autograd_without_device_threads();

  c10::register_privateuse1_backend("npu");
  c10::SetAllocator(kNpu, device_allocator());
  install_host_limit();
  at::setHostAllocator(kNpu, pinned::allocator());
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  const c10::impl::DeviceGuardImplRegistrar registrar(kNpu, &device_guard());
  at::globalContext().lazyInitDevice(kNpu);
  register_accelerator_graph();
  register_autograd_fallback();
  register_aten_operators();
  definitions("atenbind").def("host_function() -> ()");
  register_collectives();
  watch_host_reads();
  register_autocast();
  register_profiler();
}

std::string obstacle() {
  const bool renamed = c10::is_privateuse1_backend_registered() && c10::get_privateuse1_backend() != "npu";
  if (!renamed && !c10::impl::hasDeviceGuardImpl(kNpu) && !at::isPrivateUse1HooksRegistered()) return {};
  return c10::str("the simulated npu is unavailable: another backend, '", c10::get_privateuse1_backend(),
                  "', already holds PyTorch's PrivateUse1 device");
}

torch::Library& definitions(std::string_view name) {
  static auto& all = *new std::map<std::string, torch::Library>;
  const std::string key(name);
  return all.try_emplace(key, torch::Library::FRAGMENT, key, std::nullopt, __FILE__, __LINE__).first->second;
}

torch::Library& library(const char* name, c10::DispatchKey key) {
  // Listed so that a leak checker can see that they are still in use.
  static auto& all = *new std::list<torch::Library>;
  return all.emplace_back(torch::Library::IMPL, name, key, __FILE__, __LINE__);
}

}  // namespace ab::device
