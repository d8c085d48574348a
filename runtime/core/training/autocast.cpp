#include "core/training/autocast.h"

#include <ATen/autocast_mode.h>

#include "atenbind_core.h"
#include "core/stubs/arguments.h"
#include "core/stubs/results.h"
#include "core/tensors/printing.h"

using namespace ab;

namespace {

c10::DeviceType autocast_device(ab_device device) {
  const c10::DeviceType type = split_device(device, "device").type();
  if (!at::autocast::is_autocast_available(type))
    fail(AB_ERROR_VALUE, "argument 'device' is ", type, ", which has no autocast");
  return type;
}

}  // namespace

void ab::training::update_cast_cache() {
  thread_local bool turned_off = false;
  const bool casts = std::ranges::any_of(std::array{at::kCPU, at::kPrivateUse1, at::kCUDA, at::kXPU, at::kMPS},
                                         [](c10::DeviceType type) { return at::autocast::is_autocast_enabled(type); });
  if (casts) {
    turned_off |= at::autocast::is_autocast_cache_enabled();
    at::autocast::set_autocast_cache_enabled(false);
  } else if (std::exchange(turned_off, false)) {
    at::autocast::set_autocast_cache_enabled(true);
  }
}

ab_error* ab_autocast_get(int* enabled, ab_dtype* dtype, ab_device device) {
  return guarded(__func__, [&] {
    const c10::DeviceType type = autocast_device(device);
    give(std::tuple(at::autocast::is_autocast_enabled(type), at::autocast::get_autocast_dtype(type)),
         out::Bool(enabled), out::Dtype(dtype));
  });
}

ab_error* ab_autocast_set(ab_device device, int enabled, ab_dtype dtype) {
  return guarded(__func__, [&] {
    const c10::DeviceType type = autocast_device(device);
    if (const auto lower = in::optional_dtype(dtype, "dtype")) {
      if (enabled && *lower != at::kHalf && *lower != at::kBFloat16) {
        fail(AB_ERROR_VALUE, "argument 'dtype' is ", dtype_name(*lower), ", but autocast takes float16 or bfloat16");
      }
      at::autocast::set_autocast_dtype(type, *lower);
    }
    at::autocast::set_autocast_enabled(type, enabled);
    training::update_cast_cache();
  });
}
