#include <ATen/Context.h>

#include "core/devices/accelerators.h"
#include "core/devices/backends/backends.h"
#include "core/devices/shortage.h"
#include "core/handles/error.h"

namespace ab {
namespace {

// It only grows, so readers need no lock. There is room for the built-in accelerators and a vendor's.
std::array<Backend*, kBuiltInAccelerators.size() + 1> started;
std::atomic<size_t> started_count = 0;

void note_started(Backend* backend) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  started.at(started_count) = backend;
  ++started_count;
}

const at::AcceleratorHooksInterface& hooks_of(c10::DeviceType type) {
  return at::globalContext().getAcceleratorHooksInterface(type);
}

// The CPU and the meta device. Their work is done when a call returns, so their one stream is always idle.
class HostBackend final : public Backend {
 public:
  using Backend::Backend;
  int count() override { return 1; }
  void start(c10::DeviceIndex) override {}
  bool is_started() override { return true; }
  c10::DeviceAllocator* caching_allocator() override { return nullptr; }
  bool is_capturing(c10::Stream) override { return false; }

  void seed(uint64_t seed, bool) override {
    at::Generator generator = default_generator(-1);
    const std::lock_guard lock(generator.mutex());
    generator.set_current_seed(seed);
  }
};

}  // namespace

Backend* find_backend(c10::DeviceType type) {
  static Backend *const cpu = new HostBackend(c10::kCPU), *const meta = new HostBackend(c10::kMeta);
  static Backend *const xpu = new Backend(c10::kXPU), *const mps = new Backend(c10::kMPS);
  switch (type) {
    case c10::kPrivateUse1:
      return npu_backend();
    case c10::kCUDA:
      return &cuda_backend();
    case c10::kXPU:
      return xpu;
    case c10::kMPS:
      return mps;
    case c10::kCPU:
      return cpu;
    case c10::kMeta:
      return meta;
    default:
      fail(AB_ERROR_UNAVAILABLE, "atenbind does not support ", type, " devices");
  }
}

c10::ArrayRef<Backend*> started_accelerators() { return {started.data(), started_count.load()}; }

void Backend::fail_lacking(const char* what) const {
  fail(AB_ERROR_UNAVAILABLE, "the ", device_type_name(type), " backend of libtorch ", TORCH_VERSION, " has no ", what);
}

// Fake tensors register a stand-in guard when CUDA is absent, so the guard does not tell.
bool Backend::is_built() { return hooks_of(type).isBuilt(); }

int Backend::count() { return is_built() && hooks_of(type).isAvailable() ? guard().deviceCount() : 0; }

bool Backend::is_started() { return started_; }

void Backend::start(c10::DeviceIndex first) {
  if (started_ || count() == 0) return;
  {
    const std::lock_guard lock(mutex_);
    if (started_) return;
    initialise(first >= 0 && first < count() ? first : 0);
  }
  // This takes no lock of ours, since the torch_npu of a wheel runs Python code here.
  at::globalContext().lazyInitDevice(type);
  const std::lock_guard lock(mutex_);
  if (started_) return;
  retry_after_oom_hooks(*c10::GetAllocator(type));
  apply_seeds();
  note_started(this);
  started_ = true;
}

void Backend::start_if_used() {
  if (is_built() && caching_allocator() && caching_allocator()->initialized()) start();
}

void Backend::seed(uint64_t seed, bool every_device) {
  start_if_used();
  const std::lock_guard lock(mutex_);
  seed_of_current_device_ = seed;
  if (every_device) seed_of_every_device_ = std::exchange(seed_of_current_device_, {});
  if (started_) apply_seeds();
}

void Backend::apply_seeds() {
  const auto reseed = [&](c10::DeviceIndex device, uint64_t seed) {
    at::Generator generator = default_generator(device);
    const std::lock_guard lock(generator.mutex());
    generator.set_current_seed(seed);
  };
  if (const auto seed = std::exchange(seed_of_every_device_, {})) {
    for (int device = 0; device < count(); ++device) reseed(device, *seed);
  }
  if (const auto seed = std::exchange(seed_of_current_device_, {})) reseed(guard().getDevice().index(), *seed);
}

const c10::impl::DeviceGuardImplInterface& Backend::guard() { return *c10::impl::getDeviceGuardImpl(type); }

at::Generator Backend::default_generator(c10::DeviceIndex device) {
  return at::globalContext().defaultGenerator({type, device});
}

std::string Backend::name(c10::DeviceIndex) { fail_lacking("names for its devices"); }

bool Backend::is_in_use(c10::DeviceIndex device) { return hooks_of(type).hasPrimaryContext(device); }

c10::DeviceAllocator* Backend::caching_allocator() {
  return dynamic_cast<c10::DeviceAllocator*>(c10::GetAllocator(type));
}

c10::DeviceAllocator& Backend::allocator() {
  if (c10::DeviceAllocator* found = caching_allocator()) return *found;
  fail_lacking("caching allocator");
}

std::pair<size_t, size_t> Backend::memory_info([[maybe_unused]] c10::DeviceIndex device) {
#if AB_TORCH_SINCE(2, 10)
  return allocator().getMemoryInfo(device);
#else
  fail_lacking("figure for free memory, which needs 2.10");
#endif
}

c10::Stream Backend::stream_with_id(c10::Device device, c10::StreamId id) {
  return c10::Stream(c10::Stream::UNSAFE, device, id);
}

c10::Stream Backend::external_stream(c10::Device, void*) { fail_lacking("streams from other libraries"); }

void* Backend::native_handle([[maybe_unused]] c10::Stream stream) {
#if AB_TORCH_SINCE(2, 12)
  return guard().getStreamNativeHandle(stream);
#else
  fail_lacking("native handles of streams, which need 2.12");
#endif
}

bool Backend::is_capturing(c10::Stream stream) {
  // c10 answers false for a backend that cannot tell, such as torch_npu.
  if (is_origin_of_capture(stream)) return true;
#if AB_TORCH_SINCE(2, 12)
  return guard().isStreamCapturing(stream);
#else
  return false;
#endif
}

void* Backend::new_external_event(ab_event_flags) { fail_lacking("external events"); }

std::unique_ptr<GraphImpl> Backend::new_graph() { return checked_graph(*this, new_native_graph()); }

std::unique_ptr<GraphImpl> Backend::new_native_graph() {
#if AB_TORCH_SINCE(2, 12)
  if (at::has_graph_impl(type)) return at::create_graph_impl(type);
#endif
  fail_lacking("graphs");
}

int64_t Backend::new_pool() {
  // An allocator makes a pool when it first sees the id. Those that the backend hands out itself count from 1.
  static std::atomic<int64_t> last = int64_t{1} << 40;
  return ++last;
}

}  // namespace ab
