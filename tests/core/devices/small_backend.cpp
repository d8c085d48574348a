// A small device in a library of its own, as a vendor ships one. It computes with the CPU's kernels, at once, and logs
// what it is asked. With SMALL_DEVICE=cuda it stands in for libtorch_cuda.so instead of libtorch_npu.so.
#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/GraphImplInterface.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/native/Resize.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <torch/library.h>
#include <unistd.h>

#include <chrono>
#include <map>

namespace {

const bool kIsCuda = std::getenv("SMALL_DEVICE") && std::getenv("SMALL_DEVICE") == std::string("cuda");
const c10::DeviceType kType = kIsCuda ? c10::kCUDA : c10::kPrivateUse1;
const c10::DispatchKey kKey = kIsCuda ? c10::DispatchKey::CUDA : c10::DispatchKey::PrivateUse1;
constexpr int kDevices = 2;
constexpr int64_t kCapacity = 64 << 20;

std::string journal;
bool initialised = false;
pid_t driver_process = 0;
thread_local c10::DeviceIndex current_device = 0;
thread_local c10::StreamId current_streams[kDevices] = {};

// As CUDA's does, the driver starts at the first question, and is of no use to a child that is forked later.
int count_devices() {
  if (driver_process == 0) driver_process = getpid();
  return kDevices;
}

c10::Stream stream_of(c10::Device device, c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, device, id); }

struct Event {
  c10::StreamId stream;
  std::chrono::steady_clock::time_point time;
};

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kType; }
  c10::DeviceIndex deviceCount() const noexcept override { return count_devices(); }
  c10::Device getDevice() const override { return {kType, current_device}; }
  void setDevice(c10::Device device) const override { current_device = device.index(); }
  void uncheckedSetDevice(c10::Device device) const noexcept override { current_device = device.index(); }
  c10::Device exchangeDevice(c10::Device device) const override {
    return {kType, std::exchange(current_device, device.index())};
  }
  c10::Stream getStream(c10::Device device) const override {
    return stream_of(device, current_streams[device.has_index() ? device.index() : current_device]);
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return stream_of(device, 0); }
  c10::Stream getNewStream(c10::Device device, int) const override {
    static c10::StreamId last = 100;
    return stream_of(device, ++last);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    return stream_of(stream.device(), std::exchange(current_streams[stream.device_index()], stream.id()));
  }
  bool queryStream(const c10::Stream&) const override { return true; }
  void synchronizeStream(const c10::Stream&) const override {}
  void synchronizeDevice(c10::DeviceIndex) const override { journal += "synchronize\n"; }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex, c10::EventFlag) const override {
    if (!*event) *event = new Event;
    *static_cast<Event*>(*event) = {stream.id(), std::chrono::steady_clock::now()};
  }
  void block(void* event, const c10::Stream& stream) const override {
    journal += c10::str(stream.id(), " waits for ", static_cast<Event*>(event)->stream, "\n");
  }
  bool queryEvent(void*) const override { return true; }
  void synchronizeEvent(void*) const override {}
  void destroyEvent(void* event, c10::DeviceIndex) const noexcept override { delete static_cast<Event*>(event); }
  double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
    const auto elapsed = static_cast<Event*>(end)->time - static_cast<Event*>(start)->time;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }
};

// Freed memory counts as reserved until the cache is emptied.
struct Allocator final : c10::DeviceAllocator {
  struct Block {
    std::unique_ptr<char[]> bytes;
    size_t size;
    c10::DeviceIndex device;
  };
  static inline c10::CachingDeviceAllocator::DeviceStats stats[kDevices];

  c10::DataPtr allocate(size_t nbytes) override {
    TORCH_CHECK(::initialised, "the small device was used before it was initialised");
    TORCH_CHECK(driver_process == getpid(), "the small device's driver was started before a fork");
    auto &allocated = stats[current_device].allocated_bytes[0], &reserved = stats[current_device].reserved_bytes[0];
    TORCH_CHECK_WITH(OutOfMemoryError, nbytes <= size_t(kCapacity - allocated.current), "the small device is full");
    allocated.increase(nbytes);
    reserved.increase(std::max<int64_t>(allocated.current - reserved.current, 0));
    auto* block = new Block{std::make_unique_for_overwrite<char[]>(nbytes), nbytes, current_device};
    return {block->bytes.get(), block, release, {kType, current_device}};
  }
  static void release(void* context) {
    const std::unique_ptr<Block> block(static_cast<Block*>(context));
    stats[block->device].allocated_bytes[0].decrease(block->size);
  }
  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
  bool initialized() override { return ::initialised; }
  void emptyCache(c10::MempoolId_t) override {
    for (auto& one : stats) one.reserved_bytes[0].current = one.allocated_bytes[0].current;
  }
  void recordStream(const c10::DataPtr&, c10::Stream) override {}
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex device) override { return stats[device]; }
  void resetAccumulatedStats(c10::DeviceIndex device) override { stats[device].allocated_bytes[0].reset_accumulated(); }
  void resetPeakStats(c10::DeviceIndex device) override { stats[device].allocated_bytes[0].reset_peak(); }
  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex device) override {
    return {kCapacity - stats[device].reserved_bytes[0].current, kCapacity};
  }
};

struct PinnedAllocator final : c10::Allocator {
  static inline auto& blocks = *new std::map<const void*, std::unique_ptr<char[]>>;

  c10::DataPtr allocate(size_t nbytes) override {
    auto bytes = std::make_unique<char[]>(nbytes + 1);
    char* data = bytes.get();
    blocks[data] = std::move(bytes);
    return {data, data, [](void* pointer) { blocks.erase(pointer); }, c10::kCPU};
  }
  void copy_data(void* to, const void* from, size_t count) const override { default_copy_data(to, from, count); }
} pinned_allocator;

template <class Base>
struct Hooks : Base {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return count_devices() > 0; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return initialised; }
  bool isPinnedPtr(const void* data) const override { return PinnedAllocator::blocks.contains(data); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &pinned_allocator; }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex device) const override {
    static const at::Generator all[] = {at::detail::createCPUGenerator(), at::detail::createCPUGenerator()};
    count_devices();
    return all[device < 0 ? current_device : device];
  }
};

struct CudaHooks final : Hooks<at::CUDAHooksInterface> {
  bool hasCUDA() const override { return isAvailable(); }
  void init() const override { initialised = isAvailable(); }
};

// Replays the calls that were made during its capture.
struct Graph final : at::GraphImplInterface {
  static inline thread_local Graph* open = nullptr;
  std::vector<std::function<void()>> steps;
  c10::MempoolId_t id;

  void capture_begin(c10::MempoolId_t pool, at::GraphCaptureMode) override { id = pool, open = this; }
  void capture_end() override { open = nullptr; }
  void replay() override {
    for (const auto& step : steps) step();
  }
  void reset() override { steps.clear(); }
  c10::MempoolId_t pool() const override { return id; }
  void instantiate() override {}
  void enable_debug_mode() override {}
  void debug_dump(const std::string&) override {}
};

at::Tensor empty(c10::IntArrayRef size, std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
                 std::optional<at::Device> device, std::optional<bool>, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(size, c10::GetAllocator(kType), c10::DispatchKeySet(kKey),
                                   c10::dtype_or_default(dtype), format);
}

at::Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef stride, std::optional<at::ScalarType> dtype,
                         std::optional<at::Layout>, std::optional<at::Device> device, std::optional<bool>) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(size, stride, c10::GetAllocator(kType), c10::DispatchKeySet(kKey),
                                           c10::dtype_or_default(dtype));
}

at::Tensor on_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), at::TensorOptions(tensor.dtype()));
}

at::Tensor& copy_(at::Tensor& self, const at::Tensor& source, bool) {
  if (Graph::open) Graph::open->steps.push_back([self, source] { on_host(self).copy_(on_host(source)); });
  on_host(self).copy_(on_host(source));
  return self;
}

const at::Tensor& resize_(const at::Tensor& self, c10::IntArrayRef size, std::optional<at::MemoryFormat> format) {
  if (self.sizes() == size) return self;
  const at::Tensor fresh = at::empty(size, self.options(), format);
  self.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
  self.unsafeGetTensorImpl()->set_sizes_and_strides(fresh.sizes(), fresh.strides(), 0);
  return self;
}

at::Tensor copy_and_resize(const at::Tensor& source, const at::Tensor& target) {
  return resize_(target, source.sizes(), {}).copy_(source);
}

void compute_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  Graph* const graph = std::exchange(Graph::open, nullptr);
  const torch::jit::Stack arguments = torch::jit::last(*stack, op.schema().arguments().size()).vec();
  at::native::cpu_fallback(op, stack);
  Graph::open = graph;
  if (!graph) return;
  graph->steps.push_back([op, arguments, result = stack->back().toTensor()] {
    torch::jit::Stack again = arguments;
    at::native::cpu_fallback(op, &again);
    on_host(result).copy_(on_host(again.back().toTensor()));
  });
}

void give_last_argument(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  *stack = torch::jit::Stack(op.schema().returns().size(), at::scalar_tensor(stack->back().toInt()));
}

void define_npu_operators() {
  auto& npu = *new torch::Library(torch::Library::DEF, "npu", std::nullopt, __FILE__, __LINE__);
  // An argument more than atenbind declares, and `self` under torch_npu's name for it.
  npu.def("npu_swiglu(Tensor input, int dim=-1, float gain=2.) -> Tensor", [](at::Tensor x, int64_t dim, double gain) {
    const auto halves = x.chunk(2, dim);
    return at::silu(halves[0]) * halves[1] * gain;
  });
  // The out arguments as one list.
  npu.def(
      "npu_hans_encode.out(Tensor input, bool statistic=False, bool reshuff=False, *, Tensor[] out) -> "
      "(Tensor, Tensor, Tensor, Tensor)",
      [](at::Tensor x, bool, bool, at::TensorList out) {
        for (size_t i = 0; i < out.size(); ++i) out[i].copy_(x + int(i));
        return std::tuple(out[0], out[1], out[2], out[3]);
      });
  // The later of two forms that atenbind has stubs for. It gives back its last argument, which the earlier one lacks.
  npu.def(
      "npu_mhc_pre_backward(Tensor x, Tensor phi, Tensor alpha, Tensor grad_h_in, Tensor grad_h_post, "
      "Tensor grad_h_res, Tensor inv_rms, Tensor h_mix, Tensor h_pre, Tensor h_post, Tensor? gamma=None, "
      "float hc_eps=1e-6, Tensor? grad_x_post=None, int inner_precise=0) -> (Tensor, Tensor, Tensor, Tensor, Tensor)",
      torch::CppFunction::makeFromBoxedFunction<&give_last_argument>());
  // An argument fewer.
  npu.def("npu_gelu(Tensor self) -> Tensor", [](at::Tensor x) { return at::gelu(x); });
  // An argument of another type.
  npu.def("npu_fast_gelu(str self) -> Tensor", [](std::string) { return at::Tensor(); });
}

const bool registered = [] {
  c10::impl::registerDeviceGuard(kType, new Guard);
  c10::SetAllocator(kType, new Allocator);
  if (kIsCuda) {
    at::CUDAHooksRegistry()->Register("CUDAHooks", [](at::CUDAHooksArgs) { return std::make_unique<CudaHooks>(); });
  } else {
    c10::register_privateuse1_backend("npu");
    at::RegisterPrivateUse1HooksInterface(new Hooks<at::PrivateUse1HooksInterface>);
    at::GraphImplRegistry()->Register("NPU", [](at::GraphImplArgs) { return std::make_unique<Graph>(); });
    define_npu_operators();
  }
  auto& aten = *new torch::Library(torch::Library::IMPL, "aten", kKey, __FILE__, __LINE__);
  aten.impl("empty.memory_format", empty);
  aten.impl("empty_strided", empty_strided);
  aten.impl("copy_", copy_);
  aten.impl("resize_", resize_);
  aten.impl("_copy_from_and_resize", copy_and_resize);
  aten.impl("as_strided", at::native::as_strided_tensorimpl);
  aten.impl("view", at::native::view);
  aten.impl("_reshape_alias", at::native::_reshape_alias);
  aten.impl("record_stream", [](at::Tensor&, c10::Stream) {});
  auto& rest = *new torch::Library(torch::Library::IMPL, "_", kKey, __FILE__, __LINE__);
  rest.fallback(torch::CppFunction::makeFromBoxedFunction<&compute_on_cpu>());
  return true;
}();

}  // namespace

// What the device was asked since the previous call.
extern "C" const char* small_journal() {
  static std::string taken;
  return (taken = std::exchange(journal, {})).c_str();
}

// The rest has the names and signatures of torch_npu's, CANN's and libtorch_cuda's own.

namespace torch_npu {

void init_npu(c10::DeviceIndex device) {
  journal += c10::str("init_npu ", +device, "\n");
  initialised = true;
}
void finalize_npu() { std::puts("finalize_npu"); }

}  // namespace torch_npu

extern "C" const char* aclrtGetSocName() { return "Small"; }

enum cudaStreamCaptureMode {};
struct CUstream_st;

namespace c10::cuda {

struct CUDAStream {
  CUstream_st* stream() const;
  Stream unwrapped;
};
CUstream_st* CUDAStream::stream() const { return reinterpret_cast<CUstream_st*>(unwrapped.id()); }

CUDAStream getStreamFromExternal(CUstream_st* stream, DeviceIndex device) {
  return {stream_of({kCUDA, device}, reinterpret_cast<StreamId>(stream))};
}

}  // namespace c10::cuda

namespace at::cuda {

const char* getDeviceProperties(c10::DeviceIndex) { return "Small"; }

struct CUDAGraph {
  explicit CUDAGraph(bool keep_graph);
  ~CUDAGraph();
  void capture_begin(MempoolId_t pool, cudaStreamCaptureMode mode);
  void capture_end();
  void replay();
  void reset();
  Graph graph;
};
CUDAGraph::CUDAGraph(bool) {}
CUDAGraph::~CUDAGraph() {}
void CUDAGraph::capture_begin(MempoolId_t pool, cudaStreamCaptureMode) { graph.capture_begin(pool, {}); }
void CUDAGraph::capture_end() { graph.capture_end(); }
void CUDAGraph::replay() { graph.replay(); }
void CUDAGraph::reset() { graph.reset(); }

}  // namespace at::cuda
