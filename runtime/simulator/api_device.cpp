// The C API for devices, settings, memory and the timeline.
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "simulator/api.h"
#include "simulator/backend.h"
#include "simulator/formats.h"
#include "simulator/json.h"
#include "simulator/memory.h"
#include "simulator/memory_report.h"
#include "simulator/streams.h"
#include "simulator/timeline.h"

using namespace ab;
using namespace ab::device;

namespace {

constexpr std::string_view kChip = "Ascend910B1";

Device& device_at(int index) { return simulator->devices[resolve_device(index)]; }

// The counts of cores and the cache size are guesses.
std::string properties(DeviceIndex device) {
  const int physical = simulator->settings.visible_devices[device];
  char uuid[40];
  std::snprintf(uuid, sizeof uuid, "00000000-0000-4000-8000-%012x", physical);
  return Json::object()
      .set("name", kChip)
      .set("total_memory", device_allocator()->getMemoryInfo(device).second)
      .set("cube_core_num", 24)
      .set("vector_core_num", 48)
      .set("multi_processor_count", 48)
      .set("L2_cache_size", 192 * kMiB)
      .set("uuid", std::string_view(uuid))
      .set("soc_version", 220)
      .set("physical_index", physical)
      .str();
}

std::atomic<bool>& overflow_flag(int device) {
  if (!simulator->settings.saturate) {
    fail(AB_ERROR_RUNTIME, "there is no overflow flag in IEEE mode: look for inf and NaN in the values instead");
  }
  return device_at(device).overflowed;
}

// Guarded by the lock.
std::unordered_map<void*, c10::DataPtr>& raw_allocations() {
  static auto* const all = new std::unordered_map<void*, c10::DataPtr>;
  return *all;
}

void write_whole(const std::string& path, const std::string& text) {
  const std::string draft = c10::str(path, ".", getpid(), ".part");
  std::ofstream file(draft, std::ios::binary);
  file << text;
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(draft.c_str());
  fail(AB_ERROR_RUNTIME, "cannot write ", path, ": ", cause);
}

const Stream* stream_or_host(ab_stream stream) { return stream != nullptr ? &stream_or_current(stream) : nullptr; }
std::string domain_or_default(const char* domain) { return domain != nullptr ? domain : "default"; }

}  // namespace

ab_error* ab_npu_init(void) {
  return with_backend(__func__, [] {});
}

ab_error* ab_npu_is_initialized(int* result) {
  return guarded(__func__, [&] { out::put(result, is_active()); });
}

ab_error* ab_npu_device_count(int* result) {
  return guarded(__func__, [&] {
    if (is_active()) return out::put(result, device_count());
    out::put(result, obstacle().empty() ? read_environment().visible_devices.size() : 0);
  });
}

ab_error* ab_npu_current_device(int* result) {
  return with_backend(__func__, [&] { out::put(result, resolve_device(-1)); });
}

ab_error* ab_npu_set_device(int device) {
  return with_backend(__func__, [&] { set_current_device(resolve_device(device)); });
}

ab_error* ab_npu_synchronize(int device) {
  return with_backend(__func__, [&] { synchronize_device(resolve_device(device)); });
}

ab_error* ab_npu_device_name(char** result, int device) {
  return with_backend(__func__, [&] {
    resolve_device(device);
    give(std::string(kChip), out::String(result));
  });
}

ab_error* ab_npu_device_properties(char** result, int device) {
  return with_backend(__func__, [&] { give(properties(resolve_device(device)), out::String(result)); });
}

ab_error* ab_npu_utilization(int* result, int device) {
  return with_backend(__func__, [&] {
    Device& sampled = device_at(device);
    const auto held = lock();
    const Nanos elapsed = simulator->host_time - std::exchange(sampled.sampled_at, simulator->host_time);
    out::put(result, std::min<Nanos>(100, 100 * std::exchange(sampled.busy, 0) / std::max<Nanos>(elapsed, 1)));
  });
}

ab_error* ab_npu_environment(char** result) {
  return with_backend(__func__, [&] { give(simulator->settings.json, out::String(result)); });
}

ab_error* ab_npu_reconfigure(void) {
  return with_backend(__func__, [] { reconfigure(read_environment()); });
}

ab_error* ab_npu_race_mode(ab_npu_check_mode* result) {
  return with_backend(__func__, [&] { out::put(result, simulator->race_mode.load()); });
}

ab_error* ab_npu_set_race_mode(ab_npu_check_mode mode) {
  return with_backend(__func__, [&] { simulator->race_mode = enum_in_range(mode, AB_NPU_CHECK_ERROR, "mode"); });
}

ab_error* ab_npu_race_count(int64_t* result) {
  return with_backend(__func__, [&] { out::put(result, simulator->race_count.load()); });
}

ab_error* ab_npu_sync_debug_mode(ab_npu_check_mode* result) {
  return with_backend(__func__, [&] { out::put(result, simulator->sync_debug_mode.load()); });
}

ab_error* ab_npu_set_sync_debug_mode(ab_npu_check_mode mode) {
  return with_backend(__func__, [&] { simulator->sync_debug_mode = enum_in_range(mode, AB_NPU_CHECK_ERROR, "mode"); });
}

ab_error* ab_npu_supports_inf_nan(int* result) {
  return with_backend(__func__, [&] { out::put(result, !simulator->settings.saturate); });
}

ab_error* ab_npu_overflow_flag(int* result, int device) {
  return with_backend(__func__, [&] { out::put(result, overflow_flag(device).load()); });
}

ab_error* ab_npu_clear_overflow_flag(int device) {
  return with_backend(__func__, [&] { device_at(device).overflowed = false; });
}

ab_error* ab_npu_allow_internal_format(int* result) {
  return with_backend(__func__, [&] { out::put(result, simulator->allow_internal_format.load()); });
}

ab_error* ab_npu_set_allow_internal_format(int allow) {
  return with_backend(__func__, [&] { simulator->allow_internal_format = allow != 0; });
}

ab_error* ab_npu_storage_sizes(int64_t** result, int* result_len, ab_tensor self) {
  return with_backend(__func__, [&] { give(storage_sizes(in::tensor(self, "self")), out::Ints(result, result_len)); });
}

ab_error* ab_npu_memory_stat(int64_t* result, int device, const char* key) {
  return with_backend(__func__, [&] { out::put(result, memory_stat(resolve_device(device), in::string(key, "key"))); });
}

ab_error* ab_npu_memory_stats(char** result, int device) {
  return with_backend(__func__, [&] { give(memory_stats_json(resolve_device(device)), out::String(result)); });
}

ab_error* ab_npu_memory_summary(char** result, int device, int abbreviated) {
  return with_backend(__func__,
                      [&] { give(memory_summary(resolve_device(device), abbreviated), out::String(result)); });
}

ab_error* ab_npu_memory_snapshot(char** result) {
  return with_backend(__func__, [&] { give(memory_snapshot_json(), out::String(result)); });
}

ab_error* ab_npu_mem_get_info(int64_t* free_bytes, int64_t* total_bytes, int device) {
  return with_backend(__func__, [&] {
    const auto [free, total] = device_allocator()->getMemoryInfo(resolve_device(device));
    out::put(free_bytes, free);
    out::put(total_bytes, total);
  });
}

ab_error* ab_npu_reset_peak_memory_stats(int device) {
  return with_backend(__func__, [&] { reset_peak_stats(resolve_device(device)); });
}

ab_error* ab_npu_reset_accumulated_memory_stats(int device) {
  return with_backend(__func__, [&] { reset_accumulated_stats(resolve_device(device)); });
}

ab_error* ab_npu_empty_cache(void) { return with_backend(__func__, empty_cache); }

ab_error* ab_npu_memory_fraction(double* result, int device) {
  return with_backend(__func__, [&] {
    const auto held = lock();
    out::put(result, device_at(device).allocator.fraction);
  });
}

ab_error* ab_npu_set_memory_fraction(double fraction, int device) {
  return with_backend(__func__, [&] {
    if (!(fraction >= 0 && fraction <= 1))
      fail(AB_ERROR_VALUE, "argument 'fraction' must be from 0 to 1, not ", fraction);
    const auto held = lock();
    device_at(device).allocator.fraction = fraction;
  });
}

ab_error* ab_npu_set_memory_capacity(int64_t nbytes, int device) {
  return with_backend(__func__, [&] {
    const auto held = lock();
    CachingAllocator& allocator = device_at(device).allocator;
    const auto least = std::max<int64_t>(1, allocator.capacity - allocator.free_on_device());
    if (nbytes < least || nbytes > kMaxCapacity) {
      fail(AB_ERROR_VALUE, "argument 'nbytes' is ", nbytes, ", but must be from ", least, ", which is in use, to 2^40");
    }
    allocator.capacity = nbytes;
  });
}

ab_error* ab_npu_set_allocator_settings(const char* settings) {
  return with_backend(__func__, [&] {
    const AllocatorOptions options = parse_allocator_options(in::string(settings, "settings"));
    const auto held = lock();
    for (Device& device : simulator->devices) device.allocator.options = options;
  });
}

ab_error* ab_npu_raw_alloc(void** result, int64_t nbytes, ab_stream stream) {
  return with_backend(__func__, [&] {
    if (nbytes < 0) fail(AB_ERROR_VALUE, "argument 'nbytes' must not be negative, but is ", nbytes);
    c10::DataPtr data = allocate(nbytes, stream_or_current(stream));
    if (result == nullptr) return;
    *result = data.get();
    const auto held = lock();
    if (nbytes != 0) raw_allocations().emplace(*result, std::move(data));
  });
}

ab_error* ab_npu_raw_delete(void* pointer) {
  return with_backend(__func__, [&] {
    if (pointer == nullptr) return;
    c10::DataPtr data;  // Freed after the lock is released.
    const auto held = lock();
    auto entry = raw_allocations().extract(pointer);
    if (!entry) fail(AB_ERROR_VALUE, "argument 'pointer' is not a live result of ab_npu_raw_alloc");
    data = std::move(entry.mapped());
  });
}

ab_error* ab_npu_erase_stream(ab_tensor self, ab_stream stream) {
  return with_backend(__func__, [&] {
    const at::Tensor& tensor = in::tensor(self, "self");
    if (tensor.device().type() != kNpu) fail(AB_ERROR_VALUE, "argument 'self' must be an npu tensor");
    erase_stream(tensor.storage().data_ptr(), stream_or_current(stream));
  });
}

ab_error* ab_npu_add_oom_hook(ab_npu_oom_hook hook, void* context) {
  return guarded(__func__, [&] {
    if (hook == nullptr) fail_null("hook");
    add_oom_hook(hook, context);
  });
}

ab_error* ab_npu_remove_oom_hook(ab_npu_oom_hook hook, void* context) {
  return guarded(__func__, [&] { remove_oom_hook(hook, context); });
}

ab_error* ab_npu_pool_new_id(int64_t* result) {
  return with_backend(__func__, [&] { out::put(result, new_pool()); });
}

ab_error* ab_npu_pool_retain(int64_t pool) {
  return with_backend(__func__, [&] { retain_pool(pool); });
}

ab_error* ab_npu_pool_release(int64_t pool) {
  return with_backend(__func__, [&] { release_pool(pool); });
}

ab_error* ab_npu_pool_use_count(int64_t* result, int64_t pool) {
  return with_backend(__func__, [&] { out::put(result, pool_use_count(pool)); });
}

ab_error* ab_npu_pool_begin(int64_t pool, int device) {
  return with_backend(__func__, [&] { begin_pool(pool, resolve_device(device)); });
}

ab_error* ab_npu_pool_end(int64_t pool, int device) {
  return with_backend(__func__, [&] { end_pool(pool, resolve_device(device)); });
}

ab_error* ab_npu_host_time(double* result) {
  return with_backend(__func__, [&] {
    const auto held = lock();
    out::put(result, simulator->host_time / 1e3);
  });
}

ab_error* ab_npu_timeline_start(void) { return with_backend(__func__, timeline::start); }

ab_error* ab_npu_timeline_stop(void) { return with_backend(__func__, timeline::stop); }

ab_error* ab_npu_timeline_is_recording(int* result) {
  return with_backend(__func__, [&] { out::put(result, timeline::recording.load()); });
}

ab_error* ab_npu_timeline_json(char** result) {
  return with_backend(__func__, [&] { give(timeline::json(), out::String(result)); });
}

ab_error* ab_npu_timeline_export(const char* path) {
  return with_backend(__func__, [&] { write_whole(std::string(in::string(path, "path")), timeline::json()); });
}

ab_error* ab_npu_mark(const char* message, ab_stream stream, const char* domain) {
  return with_backend(__func__, [&] {
    timeline::mark(std::string(in::string(message, "message")), stream_or_host(stream), domain_or_default(domain));
  });
}

ab_error* ab_npu_range_start(int64_t* result, const char* message, ab_stream stream, const char* domain) {
  return with_backend(__func__, [&] {
    const std::string text(in::string(message, "message"));
    out::put(result, timeline::start_range(text, stream_or_host(stream), domain_or_default(domain)));
  });
}

ab_error* ab_npu_range_end(int64_t range, const char* domain) {
  return with_backend(__func__, [&] { timeline::end_range(range, domain_or_default(domain)); });
}
