// What the functions of atenbind_npu.h share.
#pragma once

#include "atenbind_npu.h"
#include "core/devices/backend.h"
#include "core/stubs/arguments.h"
#include "core/stubs/results.h"
#include "npu/simulator/streams/state.h"

namespace ab::device {

// Creates the simulator's state, and leaves PyTorch alone. It fails if a vendor's backend serves the npu.
void prepare_simulator();
// Also registers it with PyTorch, whose accelerator it then is. This is only for making something on the npu.
void activate_backend();

// The body of a C function that needs the simulator.
template <typename Body>
ab_error* with_backend(const char* name, Body&& body) noexcept {
  return guarded(name, [&] {
    prepare_simulator();
    body();
  });
}

inline Stream& stream_or_current(ab_stream stream, const char* name = "stream") {
  return stream != nullptr ? find_stream(in::stream(stream, name)) : current_stream(resolve_device(-1));
}

inline int32_t enum_in_range(int32_t value, int32_t highest, const char* name) {
  if (value < 0 || value > highest) {
    fail(AB_ERROR_VALUE, "argument '", name, "' is ", value, ", but must be from 0 to ", highest);
  }
  return value;
}

}  // namespace ab::device
