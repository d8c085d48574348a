#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>

#include "atenbind_core.h"
#include "core/devices/accelerators.h"
#include "core/devices/backend.h"
#include "core/stubs/arguments.h"
#include "core/stubs/results.h"

using namespace ab;

namespace {

// PyTorch's generators are not thread-safe; their users take the lock.
template <class Action>
auto locked(at::Generator generator, Action action) {
  const std::lock_guard lock(generator.mutex());
  return action(generator);
}

void reseed(const at::Generator& generator, uint64_t seed) {
  locked(generator, [&](at::Generator& g) { g.set_current_seed(seed); });
}

at::Generator default_generator_of(c10::Device device) {
  Backend& backend = require_backend(device.type());
  backend.prepare(device.index());
  return backend.default_generator(device.index());
}

}  // namespace

ab_error* ab_manual_seed(uint64_t seed) {
  return guarded(__func__, [&] {
    find_backend(c10::kCPU)->seed(seed, /*every_device=*/true);
    for (const c10::DeviceType type : kBuiltInAccelerators) find_backend(type)->seed(seed, /*every_device=*/true);
    // Which of these two will serve the npu may not be known yet.
    for (Backend* npu : {simulated_backend(), &vendor_backend()}) {
      if (npu) npu->seed(seed, /*every_device=*/true);
    }
  });
}

ab_error* ab_device_manual_seed(ab_device device, uint64_t seed) {
  return guarded(__func__, [&] {
    const c10::Device target = split_device(device, "device");
    if (target.has_index()) return reseed(default_generator_of(target), seed);
    require_backend(target.type()).seed(seed, /*every_device=*/false);
  });
}

ab_error* ab_device_manual_seed_all(ab_device device, uint64_t seed) {
  return guarded(__func__,
                 [&] { require_backend(split_device(device, "device").type()).seed(seed, /*every_device=*/true); });
}

ab_error* ab_generator_new(ab_generator* result, ab_device device, uint64_t seed) {
  return guarded(__func__, [&] {
    const c10::Device target = in::device(device, "device");
    at::Generator generator =
        target.is_cpu()
            ? at::detail::createCPUGenerator()
            : at::globalContext().getAcceleratorHooksInterface(target.type()).getNewGenerator(target.index());
    generator.set_current_seed(seed);
    give(std::move(generator), out::Generator(result));
  });
}

ab_error* ab_generator_default(ab_generator* result, ab_device device) {
  return guarded(__func__, [&] { give(default_generator_of(split_device(device, "device")), out::Generator(result)); });
}

ab_error* ab_generator_device(ab_device* result, ab_generator self) {
  return guarded(__func__, [&] { give(borrow(self, "self")->device(), out::Device(result)); });
}

ab_error* ab_generator_manual_seed(ab_generator self, uint64_t seed) {
  return guarded(__func__, [&] { reseed(in::generator(self, "self"), seed); });
}

ab_error* ab_generator_initial_seed(uint64_t* result, ab_generator self) {
  return guarded(__func__, [&] {
    out::put(result, locked(in::generator(self, "self"), [](at::Generator& g) { return g.current_seed(); }));
  });
}

ab_error* ab_generator_get_state(ab_tensor* result, ab_generator self) {
  return guarded(__func__, [&] {
    give(locked(in::generator(self, "self"), [](at::Generator& g) { return g.get_state(); }), out::Tensor(result));
  });
}

ab_error* ab_generator_set_state(ab_generator self, ab_tensor state) {
  return guarded(__func__, [&] {
    locked(in::generator(self, "self"), [&](at::Generator& g) { g.set_state(in::tensor(state, "state")); });
  });
}

ab_error* ab_generator_get_offset(uint64_t* result, ab_generator self) {
  return guarded(__func__, [&] {
    out::put(result, locked(in::generator(self, "self"), [](at::Generator& g) { return g.get_offset(); }));
  });
}

ab_error* ab_generator_set_offset(ab_generator self, uint64_t offset) {
  return guarded(__func__,
                 [&] { locked(in::generator(self, "self"), [&](at::Generator& g) { g.set_offset(offset); }); });
}

void ab_generator_free(ab_generator self) { retire(self); }
