// What CUDA has and c10's interfaces lack. Its headers need the toolkit, so its functions are looked up by name.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/util/Type.h>
#include <dlfcn.h>

#include <filesystem>

#include "core/devices/backends/backends.h"
#include "core/handles/error.h"

namespace ab {
namespace {

// The library that implements libtorch's CUDA hooks. A lookup in it also searches what it is linked to.
void* cuda_library() {
  static void* const library = [] {
    Dl_info found{};
    dladdr(&typeid(at::detail::getCUDAHooks()), &found);
    return dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  }();
  return library;
}

template <class Function>
Function* cuda_function(const char* symbol) {
  if (void* address = dlsym(cuda_library(), symbol)) return reinterpret_cast<Function*>(address);
  fail(AB_ERROR_UNAVAILABLE, "the cuda backend of libtorch ", TORCH_VERSION, " has no ", c10::demangle(symbol));
}

// nvrtc opens this library by its name alone, which does not find the copy beside it in a wheel or a bundle.
void preload_nvrtc_builtins() {
  Dl_info nvrtc{};
  if (!dladdr(dlsym(cuda_library(), "nvrtcVersion"), &nvrtc)) return;
  std::error_code unreadable;
  const std::filesystem::path folder = std::filesystem::path(nvrtc.dli_fname).parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().filename().string().starts_with("libnvrtc-builtins.so.")) dlopen(entry.path().c_str(), RTLD_NOW);
  }
}

// An at::cuda::CUDAGraph, which registers no GraphImplInterface.
class CudaGraph final : public EagerGraphImpl {
 public:
  CudaGraph() { cuda_function<void(void*, bool)>("_ZN2at4cuda9CUDAGraphC1Eb")(object_, /*keep_graph=*/false); }
  ~CudaGraph() override { destroy_(object_); }

  void capture_begin(c10::MempoolId_t pool, CaptureMode mode) override {
    // The numbers are those of cudaStreamCaptureMode.
    begin_(object_, pool, mode == CaptureMode::Relaxed ? 2 : mode == CaptureMode::ThreadLocal ? 1 : 0);
    pool_ = pool;
  }
  void capture_end() override { end_(object_); }
  void replay() override { replay_(object_); }
  void reset() override { reset_(object_); }
  c10::MempoolId_t pool() const override { return pool_; }

 private:
  using Method = void(void*);
  using Begin = void(void*, c10::MempoolId_t, int);

  Begin* const begin_ = cuda_function<Begin>("_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode");
  Method* const end_ = cuda_function<Method>("_ZN2at4cuda9CUDAGraph11capture_endEv");
  Method* const replay_ = cuda_function<Method>("_ZN2at4cuda9CUDAGraph6replayEv");
  Method* const reset_ = cuda_function<Method>("_ZN2at4cuda9CUDAGraph5resetEv");
  Method* const destroy_ = cuda_function<Method>("_ZN2at4cuda9CUDAGraphD1Ev");
  c10::MempoolId_t pool_;
  // The class's size is not exported. By its header it is under 500 bytes.
  alignas(std::max_align_t) std::byte object_[4096];
};

// A c10::cuda::CUDAStream is a c10::Stream and nothing more, so the one can be passed for the other.
class CudaBackend final : public Backend {
 public:
  CudaBackend() : Backend(c10::kCUDA) {}

  std::string name(c10::DeviceIndex device) override {
    // The name is the first member of cudaDeviceProp.
    return cuda_function<const char*(c10::DeviceIndex)>("_ZN2at4cuda19getDevicePropertiesEa")(device);
  }

  c10::Stream external_stream(c10::Device device, void* native_handle) override {
    using Wrap = c10::Stream(void*, c10::DeviceIndex);
    return cuda_function<Wrap>("_ZN3c104cuda21getStreamFromExternalEP11CUstream_sta")(native_handle, device.index());
  }

  void* native_handle(c10::Stream stream) override {
    return cuda_function<void*(const c10::Stream*)>("_ZNK3c104cuda10CUDAStream6streamEv")(&stream);
  }

  bool is_capturing(c10::Stream stream) override {
    if (AB_TORCH_SINCE(2, 12)) return Backend::is_capturing(stream);
    // A cudaStreamCaptureStatus, which is 0 outside a capture.
    int status = 0;
    static auto* const ask = cuda_function<int(void*, int*)>("cudaStreamIsCapturing");
    if (const int error = ask(native_handle(stream), &status)) {
      fail(AB_ERROR_RUNTIME, "cudaStreamIsCapturing failed with CUDA error ", error);
    }
    return status != 0;
  }

 private:
  void initialise(c10::DeviceIndex) override { preload_nvrtc_builtins(); }
  std::unique_ptr<GraphImpl> new_native_graph() override { return std::make_unique<CudaGraph>(); }
};

}  // namespace

Backend& cuda_backend() {
  static auto* const instance = new CudaBackend;
  return *instance;
}

}  // namespace ab
