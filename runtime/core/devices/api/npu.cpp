// The same functions for an npu that is given by its index, whichever backend serves it.
#include "core/devices/accelerators.h"
#include "core/devices/api/objects.h"

using namespace ab;

namespace {

c10::Device npu_at(int index = -1) {
  Backend& backend = require_backend(c10::kPrivateUse1);
  backend.prepare(index >= 0 && index < backend.count() ? index : -1);
  if (index < -1 || std::max(index, 0) >= backend.count()) {
    fail(backend.count() == 0 ? AB_ERROR_UNAVAILABLE : AB_ERROR_VALUE, "invalid device npu:", index == -1 ? 0 : index,
         ": ", backend.count(), " are visible",
         is_npu_simulated() ? " (see ATENBIND_NPU_DEVICES and ASCEND_RT_VISIBLE_DEVICES)" : "");
  }
  return with_index({c10::kPrivateUse1, static_cast<c10::DeviceIndex>(index)});
}

template <class Action>
ab_error* on_npu(const char* name, int index, Action action) {
  return guarded(name, [&] {
    const c10::Device device = npu_at(index);
    action(backend_of(device), device);
  });
}

}  // namespace

ab_error* ab_npu_init(void) {
  return guarded(__func__, [] { start_device(c10::kPrivateUse1); });
}

ab_error* ab_npu_is_initialized(int* result) {
  return guarded(__func__, [&] {
    Backend* backend = find_backend(c10::kPrivateUse1);
    out::put(result, backend && backend->is_started());
  });
}

ab_error* ab_npu_is_simulated(int* result) {
  return guarded(__func__, [&] { out::put(result, is_npu_simulated()); });
}

ab_error* ab_npu_device_count(int* result) {
  return guarded(__func__, [&] { out::put(result, count_devices(c10::kPrivateUse1)); });
}

ab_error* ab_npu_current_device(int* result) {
  return guarded(__func__, [&] { out::put(result, npu_at().index()); });
}

ab_error* ab_npu_set_device(int device) {
  return on_npu(__func__, device, [](Backend& npu, c10::Device at) { npu.guard().setDevice(at); });
}

ab_error* ab_npu_synchronize(int device) {
  return on_npu(__func__, device, [](Backend& npu, c10::Device at) { npu.guard().synchronizeDevice(at.index()); });
}

ab_error* ab_npu_device_name(char** result, int device) {
  return on_npu(__func__, device,
                [&](Backend& npu, c10::Device at) { give(npu.name(at.index()), out::String(result)); });
}

ab_error* ab_npu_memory_stat(int64_t* result, int device, const char* key) {
  return guarded(__func__, [&] { out::put(result, memory_figure(npu_at(device), in::string(key, "key"))); });
}

ab_error* ab_npu_memory_stats(char** result, int device) {
  return guarded(__func__, [&] {
    std::string json;
    for (const auto& [key, figure] : memory_figures(npu_at(device))) {
      json += c10::str(json.empty() ? "{\"" : ",\"", key, "\":", figure);
    }
    give(json + "}", out::String(result));
  });
}

ab_error* ab_npu_mem_get_info(int64_t* free_bytes, int64_t* total_bytes, int device) {
  return guarded(__func__, [&] { give_memory_info(free_bytes, total_bytes, npu_at(device)); });
}

ab_error* ab_npu_reset_peak_memory_stats(int device) {
  return on_npu(__func__, device, [](Backend& npu, c10::Device at) { npu.allocator().resetPeakStats(at.index()); });
}

ab_error* ab_npu_reset_accumulated_memory_stats(int device) {
  return on_npu(__func__, device,
                [](Backend& npu, c10::Device at) { npu.allocator().resetAccumulatedStats(at.index()); });
}

ab_error* ab_npu_empty_cache(void) {
  return guarded(__func__, [] {
    Backend& npu = require_backend(c10::kPrivateUse1);
    npu.prepare();
    if (auto* allocator = npu.caching_allocator()) allocator->emptyCache();
  });
}

ab_error* ab_npu_pool_new_id(int64_t* result) {
  return on_npu(__func__, -1, [&](Backend& npu, c10::Device) { out::put(result, npu.new_pool()); });
}

ab_error* ab_npu_add_oom_hook(ab_npu_oom_hook hook, void* context) { return ab_add_oom_hook(hook, context); }

ab_error* ab_npu_remove_oom_hook(ab_npu_oom_hook hook, void* context) { return ab_remove_oom_hook(hook, context); }

ab_error* ab_stream_from_pool(ab_stream* result, int device, int priority) {
  return guarded(__func__, [&] { give(new_stream(npu_at(device), priority), out::Stream(result)); });
}

ab_error* ab_stream_default(ab_stream* result, int device) {
  return guarded(__func__, [&] { give(default_stream_of(npu_at(device)), out::Stream(result)); });
}

ab_error* ab_stream_current(ab_stream* result, int device) {
  return guarded(__func__, [&] { give(current_stream_of(npu_at(device)), out::Stream(result)); });
}

ab_error* ab_stream_from_id(ab_stream* result, int device, int64_t id) {
  return guarded(__func__, [&] { give(stream_with_id(npu_at(device), id), out::Stream(result)); });
}

ab_error* ab_event_new(ab_event* result, ab_event_flags flags) {
  return guarded(__func__, [&] { give_new(result, c10::Device(c10::kPrivateUse1), flags); });
}

ab_error* ab_graph_new(ab_graph* result) {
  return guarded(__func__, [&] { give_new(result, c10::Device(c10::kPrivateUse1)); });
}
