// What a stub sets off when it first uses a device. All libraries of a process leave that to the first one loaded.
#pragma once

#include <c10/core/Device.h>

#include "core/handles/process.h"

namespace ab {

// What `process` points to. These members are apart, so that a change to them recompiles no stub.
struct ProcessWithDevices : Process {
  void (*start_device)(c10::Device device);
  void (*prepare_pinning)();
};

// Call this before anything is made on a device that a user or a file has named.
inline c10::Device use_device(c10::Device device) {
  if (!device.is_cpu() && !device.is_meta()) static_cast<ProcessWithDevices*>(process)->start_device(device);
  return device;
}

// Call this just before an operator that is to give pinned memory.
inline void use_pinned_memory() { static_cast<ProcessWithDevices*>(process)->prepare_pinning(); }

}  // namespace ab
