#include <ATen/Parallel.h>
#include <ATen/ThreadLocalState.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "atenbind_core.h"
#include "core/devices/accelerators.h"
#include "core/devices/backend.h"
#include "core/handles/thread_settings.h"
#include "core/stubs/results.h"
#include "core/training/autocast.h"

using namespace ab;

struct ab_thread_state_s {
  at::ThreadLocalState modes;
  // The current device of each type, and the current stream of each device. What was not yet in use is left out.
  std::vector<c10::Device> devices;
  std::vector<c10::Stream> streams;
};

namespace {

// OpenMP ends the process when it cannot start a thread.
constexpr int kMostThreads = 1024;

int checked_count(int count) {
  if (count < 1 || count > kMostThreads) {
    fail(AB_ERROR_VALUE, "argument 'count' is ", count, ", but must be from 1 to ", kMostThreads);
  }
  return count;
}

std::vector<Backend*> backends_in_use() {
  std::vector<Backend*> backends = started_accelerators().vec();
  Backend* simulator = simulated_backend();
  if (simulator && simulator->is_prepared() && is_npu_simulated() && simulator->count() > 0) {
    backends.push_back(simulator);
  }
  return backends;
}

std::vector<c10::Device> devices_in_use(Backend& backend) {
  std::vector<c10::Device> devices;
  for (c10::DeviceIndex i = 0; i < backend.count(); ++i) {
    if (backend.is_in_use(i)) devices.emplace_back(backend.type, i);
  }
  return devices;
}

}  // namespace

ab_error* ab_get_num_threads(int* result) {
  return guarded(__func__, [&] { out::put(result, at::get_num_threads()); });
}

ab_error* ab_set_num_threads(int count) {
  return guarded(__func__, [&] { process->thread_settings->set_num_threads(checked_count(count)); });
}

ab_error* ab_get_num_interop_threads(int* result) {
  return guarded(__func__, [&] { out::put(result, at::get_num_interop_threads()); });
}

ab_error* ab_set_num_interop_threads(int count) {
  return guarded(__func__, [&] { at::set_num_interop_threads(checked_count(count)); });
}

ab_error* ab_thread_state_save(ab_thread_state* result) {
  return guarded(__func__, [&] {
    auto state = std::make_unique<ab_thread_state_s>();
    for (Backend* backend : backends_in_use()) {
      const auto& guard = backend->guard();
      state->devices.push_back(guard.getDevice());
      for (const c10::Device device : devices_in_use(*backend)) state->streams.push_back(guard.getStream(device));
    }
    if (result) *result = state.release();
  });
}

ab_error* ab_thread_state_restore(ab_thread_state state) {
  return guarded(__func__, [&] {
    if (!state) fail_null("state");
    at::ThreadLocalState::setThreadLocalState(state->modes);
    training::update_cast_cache();
    for (Backend* backend : backends_in_use()) {
      const auto& guard = backend->guard();
      for (const c10::Device device : devices_in_use(*backend)) {
        const auto saved = std::ranges::find(state->streams, device, &c10::Stream::device);
        const c10::Stream stream = saved != state->streams.end() ? *saved : guard.getDefaultStream(device);
        guard.exchangeStream(stream);
      }
      const auto saved = std::ranges::find(state->devices, backend->type, &c10::Device::type);
      const c10::Device device = saved != state->devices.end() ? *saved : c10::Device(backend->type, 0);
      // On CUDA, making a device current takes memory on it.
      if (guard.getDevice() != device) guard.setDevice(device);
    }
  });
}

void ab_thread_state_free(ab_thread_state state) { delete state; }
