// A vendor's PrivateUse1 library, which serves `npu` in place of the simulator.
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "atenbind_core.h"
#include "core/devices/backends/backends.h"
#include "core/stubs/arguments.h"

namespace ab {
namespace {

bool is_registered() { return c10::impl::hasDeviceGuardImpl(c10::kPrivateUse1) && at::isPrivateUse1HooksRegistered(); }

// It exists before any library is loaded, so that it can hold a seed until then.
class VendorBackend final : public Backend {
 public:
  VendorBackend() : Backend(c10::kPrivateUse1) {}

  std::atomic<bool> is_chosen = false;
  // The default finds only what was loaded globally, and stands for a library that someone else has loaded.
  std::atomic<void*> library = RTLD_DEFAULT;

  // A vendor's hooks need not say whether they are built or available.
  int count() override { return is_chosen ? guard().deviceCount() : 0; }

  std::string name(c10::DeviceIndex device) override {
    for (void* from : {library.load(), dlopen("libascendcl.so", RTLD_NOW | RTLD_NOLOAD)}) {
      const auto soc_name = reinterpret_cast<const char* (*)()>(dlsym(from, "aclrtGetSocName"));
      if (const char* name = soc_name ? soc_name() : nullptr) return name;
    }
    return Backend::name(device);
  }

 private:
  bool is_built() override { return is_chosen; }

  // torch_npu's C++ build asks for init_npu before any use, and for finalize_npu after the last.
  void initialise(c10::DeviceIndex first) override {
    const auto init = reinterpret_cast<void (*)(c10::DeviceIndex)>(dlsym(library, "_ZN9torch_npu8init_npuEa"));
    if (!init || finalize_) return;
    init(first);
    finalize_ = reinterpret_cast<void (*)()>(dlsym(library, "_ZN9torch_npu12finalize_npuEv"));
    owner_ = getpid();
    if (finalize_) std::atexit(finalize_at_exit);
  }

  static void finalize_at_exit() {
    try {
      // A forked child shares the card with its parent, and must leave it alone.
      if (getpid() == owner_) finalize_();
    } catch (const c10::Error& error) {
      std::fprintf(stderr, "atenbind: %s\n", error.what_without_backtrace());
    }
  }

  static inline void (*finalize_)() = nullptr;
  static inline pid_t owner_ = 0;
};

VendorBackend& vendor() {
  static auto* const instance = new VendorBackend;
  return *instance;
}

bool is_simulator_started() { return simulated_backend() && simulated_backend()->is_started(); }

void load_backend(const char* path) {
  // Not a lock of the vendor's backend: a library's constructors may call back into ours.
  static std::recursive_mutex loading;
  const std::lock_guard lock(loading);
  // A second backend would end the process from its constructors, so these are refused before it is opened.
  if (is_simulator_started()) {
    fail(AB_ERROR_UNAVAILABLE, "cannot load ", path, ": the simulated npu is already in use. Load the backend before ",
         "anything is made on npu, or name it in ATENBIND_BACKEND");
  }
  const bool is_taken = c10::impl::hasDeviceGuardImpl(c10::kPrivateUse1) || at::isPrivateUse1HooksRegistered();
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL | (is_taken ? RTLD_NOLOAD : 0));
  if (is_taken && (!library || (vendor().library != RTLD_DEFAULT && vendor().library != library))) {
    fail(AB_ERROR_UNAVAILABLE, "cannot load ", path, ": another backend, '", c10::get_privateuse1_backend(),
         "', already holds PyTorch's PrivateUse1 device");
  }
  if (!library) {
    const std::string cause = dlerror();
    const bool needs_python = cause.find("libtorch_python") != cause.npos || cause.find("symbol: Py") != cause.npos ||
                              cause.find("symbol: _Py") != cause.npos;
    fail(AB_ERROR_UNAVAILABLE, "cannot load the backend: ", cause,
         needs_python ? ". This library is a part of a Python package. In Python, import that package instead; "
                        "elsewhere, use the vendor's build for libtorch"
                      : "");
  }
  if (!is_registered()) {
    fail(AB_ERROR_VALUE, path, " is no backend: it does not register a device guard and hooks for PrivateUse1");
  }
  vendor().library = library;
  vendor().is_chosen = true;
}

}  // namespace

Backend& vendor_backend() { return vendor(); }

Backend* npu_backend() {
  if (vendor().is_chosen) return &vendor();
  // Asked first, since the simulator may be registering itself on another thread.
  const bool has_holder = is_registered();
  if (is_simulator_started()) return simulated_backend();
  if (const char* path = std::getenv("ATENBIND_BACKEND"); path && *path) {
    try {
      load_backend(path);
    } catch (const Error& error) {
      fail(error.kind(), "ATENBIND_BACKEND: ", error.what_without_backtrace());
    }
  } else if (has_holder && c10::get_privateuse1_backend() == "npu") {
    // The program has imported the real torch_npu, or is linked to it.
    vendor().is_chosen = true;
  }
  return vendor().is_chosen ? &vendor() : simulated_backend();
}

}  // namespace ab

ab_error* ab_load_backend(const char* path) {
  return ab::guarded(__func__, [&] {
    if (ab::in::string(path, "path").empty()) ab::fail(AB_ERROR_VALUE, "argument 'path' is empty");
    ab::load_backend(path);
  });
}
