#include "npu/simulator/aten/formats.h"
#include "npu/simulator/capi/api.h"
#include "npu/simulator/memory/allocation.h"
#include "npu/simulator/reports/reports.h"

using namespace ab;
using namespace ab::device;

namespace {

// Guarded by the lock.
auto& raw_allocations = *new std::unordered_map<void*, c10::DataPtr>;

}  // namespace

ab_error* ab_npu_memory_summary(char** result, int device, int abbreviated) {
  return with_backend(__func__,
                      [&] { give(memory_summary(resolve_device(device), abbreviated), out::String(result)); });
}

ab_error* ab_npu_memory_snapshot(char** result) {
  return with_backend(__func__, [&] { give(memory_snapshot_json(), out::String(result)); });
}

ab_error* ab_npu_memory_fraction(double* result, int device) {
  return with_backend(__func__, [&] {
    const auto held = lock();
    out::put(result, allocator_of(resolve_device(device)).fraction);
  });
}

ab_error* ab_npu_set_memory_fraction(double fraction, int device) {
  return with_backend(__func__, [&] {
    if (!(fraction >= 0 && fraction <= 1))
      fail(AB_ERROR_VALUE, "argument 'fraction' must be from 0 to 1, not ", fraction);
    const auto held = lock();
    allocator_of(resolve_device(device)).fraction = fraction;
  });
}

ab_error* ab_npu_set_memory_capacity(int64_t nbytes, int device) {
  return with_backend(__func__, [&] {
    const auto held = lock();
    CachingAllocator& allocator = allocator_of(resolve_device(device));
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
    if (!options.conflict().empty()) report_limit("the allocator's settings", options.conflict());
    const auto held = lock();
    for (DeviceIndex device = 0; device < device_count(); ++device) allocator_of(device).set_options(options);
  });
}

ab_error* ab_npu_raw_alloc(void** result, int64_t nbytes, ab_stream stream) {
  return with_backend(__func__, [&] {
    if (nbytes < 0) fail(AB_ERROR_VALUE, "argument 'nbytes' must not be negative, but is ", nbytes);
    activate_backend();
    c10::DataPtr data = allocate(nbytes, stream_or_current(stream));
    if (result == nullptr) return;
    *result = data.get();
    const auto held = lock();
    if (nbytes != 0) raw_allocations.emplace(*result, std::move(data));
  });
}

ab_error* ab_npu_raw_delete(void* pointer) {
  return with_backend(__func__, [&] {
    if (pointer == nullptr) return;
    c10::DataPtr data;  // Freed after the lock is released.
    const auto held = lock();
    auto entry = raw_allocations.extract(pointer);
    if (!entry) fail(AB_ERROR_VALUE, "argument 'pointer' is not a live result of ab_npu_raw_alloc");
    data = std::move(entry.mapped());
  });
}

ab_error* ab_npu_borrow_memory(ab_tensor* result, void* address, int64_t nbytes) {
  return with_backend(__func__, [&] { give(borrow_memory(address, nbytes), out::Tensor(result)); });
}

ab_error* ab_npu_erase_stream(ab_tensor self, ab_stream stream) {
  return with_backend(__func__, [&] {
    const at::Tensor& tensor = in::tensor(self, "self");
    if (tensor.device().type() != kNpu) fail(AB_ERROR_VALUE, "argument 'self' must be an npu tensor");
    erase_stream(tensor.storage().data_ptr(), stream_or_current(stream));
  });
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

ab_error* ab_npu_record_memory_history(int enabled, int64_t max_entries) {
  return with_backend(__func__, [&] {
    if (enabled && max_entries < 1)
      fail(AB_ERROR_VALUE, "argument 'max_entries' must be at least 1, not ", max_entries);
    record_memory_history(enabled ? max_entries : 0);
  });
}

ab_error* ab_npu_memory_history(char** result) {
  return with_backend(__func__, [&] { give(memory_history_json(), out::String(result)); });
}
