// The C API for devices and their settings.
#include "npu/simulator/aten/formats.h"
#include "npu/simulator/capi/api.h"
#include "npu/simulator/reports/reports.h"
#include "npu/simulator/streams/ordering.h"

using namespace ab;
using namespace ab::device;

namespace {

Device& device_at(int index) { return simulator->devices[resolve_device(index)]; }

}  // namespace

ab_error* ab_npu_device_properties(char** result, int device) {
  return with_backend(__func__, [&] { give(properties_json(resolve_device(device)), out::String(result)); });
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
  return with_backend(__func__, [&] { give(environment_json(), out::String(result)); });
}

ab_error* ab_npu_supports_inf_nan(int* result) {
  return with_backend(__func__, [&] { out::put(result, !simulator->settings.saturate); });
}

ab_error* ab_npu_overflow_flag(int* result, int device) {
  return with_backend(__func__, [&] {
    if (!simulator->settings.saturate) {
      fail(AB_ERROR_RUNTIME, "there is no overflow flag in IEEE mode: look for inf and NaN in the values instead");
    }
    out::put(result, device_at(device).overflowed.load());
  });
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
