// Puts the simulator together on first use, and answers what the core asks of it.
#include "core/devices/accelerators.h"
#include "generated/runtime/closures.h"
#include "npu/simulator/aten/accelerator_graph.h"
#include "npu/simulator/aten/backend.h"
#include "npu/simulator/capi/api.h"
#include "npu/simulator/execution/generator.h"
#include "npu/simulator/memory/allocation.h"
#include "npu/simulator/memory/incoming.h"
#include "npu/simulator/memory/pinned.h"
#include "npu/simulator/operators/register.h"
#include "npu/simulator/reports/reports.h"
#include "npu/simulator/streams/ordering.h"

using namespace ab;
using namespace ab::device;

namespace {

std::atomic<bool> prepared = false;
std::atomic<bool> active = false;
// The backend is active, and the frontend's hook has run.
std::atomic<bool> ready = false;
std::mutex activation;
// Never destroyed: the interpreter that owns it may have ended by then.
closures::HostFunction& activation_hook = *new closures::HostFunction;

// Applies settings that differ from those in effect, or fails if that is too late.
void configure(const Settings& settings) {
  {
    const auto held = lock();
    if (settings.variables == simulator->settings.variables) return;
    if (simulator->used) fail(AB_ERROR_RUNTIME, "the npu's environment variables were changed after it was first used");
    configure_allocators(settings);
    apply_settings(settings);
  }
  for (const std::string& warning : settings.warnings) TORCH_WARN(warning);
  for (const std::string& refusal : settings.refusals) report_limit("the environment", refusal);
}

// Until the simulator is registered, it follows the environment. The caller holds `activation`.
void create_or_reconfigure() {
  if (const std::string reason = obstacle(); !reason.empty()) fail(AB_ERROR_UNAVAILABLE, reason);
  const Settings settings = read_environment();
  if (!prepared) {
    create_simulator();
    simulator->after_host_wait = pinned::settle;
    simulator->before_device_wait = await_collectives;
    prepared = true;
  }
  configure(settings);
}

void activate() {
  {
    const std::lock_guard held(activation);
    if (active) return;
    create_or_reconfigure();
    register_backend();
    npu_ops::register_all();
    register_format_operators();
    active = true;
  }
  follow_libtorch();
  for (const Backend* other : started_accelerators()) {
    TORCH_WARN("The simulated npu is now PyTorch's one accelerator, so backward passes on ",
               device_type_name(other->type), " will fail in this process.");
  }
}

// c10's interfaces serve the common API here too. They are reached directly, as they may not be registered yet.
class SimulatedBackend final : public Backend {
 public:
  SimulatedBackend() : Backend(kNpu) {}

  int count() override {
    // Wait for any activation in progress: half way through it, our backend would be mistaken for someone else's.
    const auto held = active ? std::unique_lock<std::mutex>() : std::unique_lock(activation);
    if (active) return device_count();
    return obstacle().empty() ? read_environment().visible_devices.size() : 0;
  }

  void start(DeviceIndex) override {
    if (ready) return;
    activate();
    std::unique_lock held(activation);
    const closures::HostFunction hook = activation_hook;
    // Release the lock first, since the hook may wait for an interpreter's lock.
    held.unlock();
    if (hook) hook();
    ready = true;
  }

  bool is_started() override {
    if (active) return true;
    const std::lock_guard held(activation);
    return active;
  }

  void prepare(DeviceIndex) override {
    if (active) return;
    const std::lock_guard held(activation);
    if (!active) create_or_reconfigure();
  }

  bool is_prepared() override { return prepared; }

  void seed(uint64_t seed, bool every_device) override {
    if (every_device) return seed_default_generators(seed);
    at::Generator generator = device::default_generator(current_device());
    const std::lock_guard held(generator.mutex());
    generator.set_current_seed(seed);
  }

  const c10::impl::DeviceGuardImplInterface& guard() override { return device_guard(); }
  at::Generator default_generator(DeviceIndex at) override { return device::default_generator(resolve_device(at)); }
  std::string name(DeviceIndex) override { return std::string(current_chip().name); }
  bool is_in_use(DeviceIndex) override { return true; }
  c10::DeviceAllocator* caching_allocator() override { return device_allocator(); }
  std::pair<size_t, size_t> memory_info(DeviceIndex at) override { return device_allocator()->getMemoryInfo(at); }
  c10::Stream stream_with_id(c10::Device at, c10::StreamId id) override { return find_stream(at.index(), id).unwrap(); }
  void* native_handle(c10::Stream stream) override { return device_guard().getStreamNativeHandle(stream); }
  bool is_capturing(c10::Stream stream) override { return device_guard().isStreamCapturing(stream); }
  void* new_external_event(ab_event_flags flags) override { return new Event(flags); }
  std::unique_ptr<GraphImpl> new_graph() override { return std::make_unique<AcceleratorGraph>(); }
  int64_t new_pool() override { return device::new_pool(); }
};

}  // namespace

Backend* ab::simulated_backend() {
  static auto* const instance = new SimulatedBackend;
  return instance;
}

void ab::device::prepare_simulator() {
  if (active) return;
  if (!is_npu_simulated()) fail(AB_ERROR_UNAVAILABLE, "only the simulator has this, and npu is a vendor's backend");
  simulated_backend()->prepare();
}

void ab::device::activate_backend() { simulated_backend()->start(); }

ab_error* ab_npu_set_activation_hook(ab_closure hook) {
  return guarded(__func__, [&] {
    closures::HostFunction given(hook, "hook");
    {
      const std::lock_guard held(activation);
      std::swap(activation_hook, given);
    }
    ready = false;
    if (active) activate_backend();
  });
}

ab_error* ab_npu_reconfigure(void) {
  return with_backend(__func__, [] { configure(read_environment()); });
}
