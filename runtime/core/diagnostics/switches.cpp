// libtorch's switches for the whole process: determinism, precision, cuDNN and anomaly detection.
#include <torch/csrc/autograd/anomaly_mode.h>

#include "atenbind_core.h"
#include "core/stubs/objects.h"

using namespace ab;

ab_error* ab_use_deterministic_algorithms(int enabled, int warn_only) {
  return guarded(__func__, [&] { at::globalContext().setDeterministicAlgorithms(enabled, warn_only); });
}

ab_error* ab_deterministic_algorithms(int* enabled, int* warn_only) {
  return guarded(__func__, [&] {
    out::put(enabled, at::globalContext().deterministicAlgorithms());
    out::put(warn_only, at::globalContext().deterministicAlgorithmsWarnOnly());
  });
}

// In the order of at::Float32MatmulPrecision.
static constexpr std::string_view kPrecisions[] = {"highest", "high", "medium"};

ab_error* ab_set_float32_matmul_precision(const char* precision) {
  return guarded(__func__, [&] {
    // libtorch only warns of another word.
    if (!std::ranges::count(kPrecisions, in::string(precision, "precision"))) {
      fail(AB_ERROR_VALUE, "argument 'precision' is \"", precision, R"(", but must be "highest", "high" or "medium")");
    }
    at::globalContext().setFloat32MatmulPrecision(precision);
  });
}

ab_error* ab_get_float32_matmul_precision(char** result) {
  return guarded(__func__, [&] {
    give(std::string(kPrecisions[static_cast<int>(at::globalContext().float32MatmulPrecision())]), out::String(result));
  });
}

namespace {

struct Flag {
  bool (*get)(const at::Context&);
  void (at::Context::*set)(bool);
};

const Flag& backend_flag(ab_backend_flag flag) {
  using C = at::Context;
  // In the order of ab_backend_flag.
  static constexpr Flag kFlags[] = {
      {[](const C& context) { return context.userEnabledCuDNN(); }, &C::setUserEnabledCuDNN},
      {[](const C& context) { return context.benchmarkCuDNN(); }, &C::setBenchmarkCuDNN},
      {[](const C& context) { return context.deterministicCuDNN(); }, &C::setDeterministicCuDNN},
      {[](const C& context) { return context.allowTF32CuDNN(); }, &C::setAllowTF32CuDNN},
      {[](const C& context) { return context.allowTF32CuBLAS(); }, &C::setAllowTF32CuBLAS},
  };
  if (flag < 0 || flag >= std::ssize(kFlags)) {
    fail(AB_ERROR_VALUE, "argument 'flag' is ", flag, ", which is no ab_backend_flag");
  }
  return kFlags[flag];
}

}  // namespace

ab_error* ab_get_backend_flag(int* result, ab_backend_flag flag) {
  return guarded(__func__, [&] { out::put(result, backend_flag(flag).get(at::globalContext())); });
}

ab_error* ab_set_backend_flag(ab_backend_flag flag, int enabled) {
  return guarded(__func__, [&] { (at::globalContext().*backend_flag(flag).set)(enabled); });
}

ab_error* ab_set_detect_anomaly(int enabled, int check_nan) {
  return guarded(__func__, [&] { torch::autograd::AnomalyMode::set_enabled(enabled, check_nan); });
}

ab_error* ab_get_detect_anomaly(int* enabled, int* check_nan) {
  return guarded(__func__, [&] {
    out::put(enabled, torch::autograd::AnomalyMode::is_enabled());
    out::put(check_nan, torch::autograd::AnomalyMode::should_check_nan());
  });
}
