// The library as a whole: versions, shared state, loading, device names.
#include <ATen/core/functional.h>
#include <dlfcn.h>
#include <torch/version.h>

#include <charconv>

#include "atenbind_core.h"
#include "core/devices/accelerators.h"
#include "core/devices/pinning.h"
#include "core/handles/device_use.h"
#include "core/handles/thread_settings.h"
#include "core/handles/watchers.h"
#include "core/stubs/arguments.h"
#include "core/stubs/results.h"

namespace ab {
namespace {

// Never destroyed: handles may be freed by destructors that run after ours would.
HandleWatchers* const own_watchers = new HandleWatchers;
ProcessWithDevices own_process{
    {{}, [] { start_device(c10::kPrivateUse1); }, own_watchers, new ThreadSettings, own_watchers->ledger != nullptr},
    start_device,
    prepare_pinning};

constexpr auto& kDeviceTypes = Numbering<c10::DeviceType>::kValues;

std::optional<ab_device> parse_device(std::string_view name) {
  const size_t colon = name.find(':');
  const auto type = std::ranges::find(kDeviceTypes, name.substr(0, colon), device_type_name);
  if (type == kDeviceTypes.end()) return std::nullopt;
  c10::DeviceIndex index = -1;
  if (colon != name.npos) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + colon + 1, end, index);
    if (parsed.ec != std::errc() || parsed.ptr != end || index < 0 || (*type == c10::kCPU && index > 0))
      return std::nullopt;
  }
  return encode(c10::Device(*type, index));
}

}  // namespace

Process* process = &own_process;

}  // namespace ab

using namespace ab;

int ab_abi_version() { return AB_ABI_VERSION; }

const char* ab_version() { return ATENBIND_VERSION; }

const char* ab_torch_version() { return TORCH_VERSION; }

int64_t ab_live_handles() { return process->live_handles.total(); }

ab_error* ab_load_library(const char* path) {
  return guarded(__func__, [&] {
    if (in::string(path, "path").empty()) fail(AB_ERROR_VALUE, "argument 'path' is empty");
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fail(AB_ERROR_UNAVAILABLE, static_cast<const char*>(dlerror()));
    if (void* attach = dlsym(library, "ab_private_attach")) reinterpret_cast<void (*)(Process*)>(attach)(process);
  });
}

ab_error* ab_device_parse(ab_device* result, const char* name) {
  return guarded(__func__, [&] {
    const std::optional<ab_device> device = parse_device(in::string(name, "name"));
    if (!device) {
      fail(AB_ERROR_VALUE, "'", name, "' is not a device: expected ",
           c10::Join(", ", c10::fmap(kDeviceTypes, device_type_name)), ", with an optional index as in npu:1");
    }
    out::put(result, *device);
  });
}

ab_error* ab_device_to_string(char** result, ab_device device) {
  return guarded(__func__, [&] { give(device_name(split_device(device, "device")), out::String(result)); });
}

void ab_stream_free(ab_stream self) { retire(self); }
