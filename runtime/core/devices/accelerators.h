// The process's devices as a whole.
#pragma once

#include <c10/core/Device.h>

#include <array>
#include <string>

namespace ab {

// The accelerators that libtorch itself may have been built for. One build has at most one of them.
inline constexpr std::array kBuiltInAccelerators{c10::kCUDA, c10::kXPU, c10::kMPS};

inline bool is_host(c10::Device device) { return device.is_cpu() || device.is_meta(); }

// These say "npu" even while c10 does not know that name, or knows the device by a vendor's.
std::string device_type_name(c10::DeviceType type);
std::string device_name(c10::Device device);

// Gives a device that has no index that of the current one of its type.
c10::Device with_index(c10::Device device);
int count_devices(c10::DeviceType type);
bool is_npu_simulated();

// What `use_device` calls.
void start_device(c10::Device device);
// For a tensor that arrives from elsewhere: starts its device's backend, unless that would be the simulator.
void follow_device(c10::Device device);
// Starts the built-in accelerator if other code, such as Python's torch or a loader in libtorch, is using it.
void follow_libtorch();

}  // namespace ab
