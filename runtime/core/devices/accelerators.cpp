// Which devices there are, and which is current. No question here registers the simulator with PyTorch.
#include "core/devices/accelerators.h"

#include "atenbind_core.h"
#include "core/devices/backend.h"
#include "core/stubs/arguments.h"
#include "core/stubs/results.h"

namespace ab {
namespace {

bool is_present(c10::Device device) { return std::max<int>(device.index(), 0) < count_devices(device.type()); }

}  // namespace

std::string device_type_name(c10::DeviceType type) {
  return type == c10::kPrivateUse1 ? "npu" : c10::DeviceTypeName(type, true);
}

std::string device_name(c10::Device device) {
  const std::string type = device_type_name(device.type());
  return device.has_index() ? c10::str(type, ":", +device.index()) : type;
}

int count_devices(c10::DeviceType type) {
  Backend* backend = find_backend(type);
  return backend ? backend->count() : 0;
}

bool is_npu_simulated() { return simulated_backend() && find_backend(c10::kPrivateUse1) == simulated_backend(); }

Backend& require_backend(c10::DeviceType type) {
  if (Backend* backend = find_backend(type)) return *backend;
  fail(AB_ERROR_UNAVAILABLE, "there is no npu: this library was built with --no-simulator, and no backend is loaded");
}

Backend& backend_of(c10::Device device) {
  Backend& backend = require_backend(device.type());
  backend.prepare(device.index());
  if (std::max<int>(device.index(), 0) >= backend.count()) {
    fail(AB_ERROR_UNAVAILABLE, "there is no ", device_name(device), ": this libtorch sees ", backend.count(),
         " devices of its type");
  }
  return backend;
}

c10::Device with_index(c10::Device device) {
  if (is_host(device)) return device.type();
  return device.has_index() ? device : backend_of(device).guard().getDevice();
}

void start_device(c10::Device device) {
  if (device.is_privateuseone() || std::ranges::count(kBuiltInAccelerators, device.type())) {
    require_backend(device.type()).start(device.index());
  }
}

void follow_device(c10::Device device) {
  if (!device.is_privateuseone()) return start_device(device);
  if (find_backend(c10::kPrivateUse1) == &vendor_backend()) vendor_backend().start(device.index());
}

void follow_libtorch() {
  for (const c10::DeviceType type : kBuiltInAccelerators) find_backend(type)->start_if_used();
}

}  // namespace ab

using namespace ab;

ab_error* ab_device_accelerator(ab_device* result) {
  return guarded(__func__, [&] {
    c10::DeviceType found = c10::kCPU;
    for (const c10::DeviceType type : kBuiltInAccelerators) {
      if (count_devices(type) > 0) found = type;
    }
    // As in PyTorch, a vendor's device comes first.
    if (!is_npu_simulated() && count_devices(c10::kPrivateUse1) > 0) found = c10::kPrivateUse1;
    give(c10::Device(found), out::Device(result));
  });
}

ab_error* ab_device_is_available(int* result, ab_device device) {
  return guarded(__func__, [&] { out::put(result, is_present(split_device(device, "device"))); });
}

ab_error* ab_device_count(int* result, ab_device device) {
  return guarded(__func__, [&] { out::put(result, count_devices(split_device(device, "device").type())); });
}

ab_error* ab_device_name(char** result, ab_device device) {
  return guarded(__func__, [&] {
    const c10::Device target = with_index(split_device(device, "device"));
    give(backend_of(target).name(target.index()), out::String(result));
  });
}

ab_error* ab_device_current(ab_device* result, ab_device device) {
  return guarded(__func__, [&] { give(with_index(split_device(device, "device").type()), out::Device(result)); });
}

ab_error* ab_device_set_current(ab_device device) {
  return guarded(__func__, [&] {
    const c10::Device target = split_device(device, "device");
    const auto& guard = backend_of(target).guard();
    if (target.has_index()) guard.setDevice(target);
  });
}

ab_error* ab_device_synchronize(ab_device device) {
  return guarded(__func__, [&] {
    const c10::Device target = with_index(split_device(device, "device"));
    if (!is_host(target)) backend_of(target).guard().synchronizeDevice(target.index());
  });
}
