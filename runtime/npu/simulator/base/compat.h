// The differences between the supported releases of libtorch in the interfaces that a backend implements.
#pragma once

#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <array>

#include "core/compat.h"

namespace ab::compat {

// These bases declare what later releases added, so that `override` holds on all of them.

#if AB_TORCH_SINCE(2, 10)
using DeviceAllocator = c10::DeviceAllocator;
#else
struct DeviceAllocator : c10::DeviceAllocator {
  virtual std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex device) = 0;
};
#endif

struct DeviceGuard : c10::impl::DeviceGuardImplInterface {
#if AB_TORCH_SINCE(2, 10)
  c10::DeviceCapability getDeviceCapability(c10::Device) const override { return {}; }
#endif
#if !AB_TORCH_SINCE(2, 12)
  virtual void* getStreamNativeHandle(const c10::Stream stream) const = 0;
  virtual bool isStreamCapturing(const c10::Stream& stream) const = 0;
#endif
};

// The figures for pinned memory that count blocks, and those that count bytes: in use, then held.
#if AB_TORCH_SINCE(2, 10)
inline auto host_counts(at::HostStats& stats) { return std::array{&stats.active_requests, &stats.allocations}; }
inline auto host_sizes(at::HostStats& stats) { return std::array{&stats.active_bytes, &stats.allocated_bytes}; }
#else
inline auto host_counts(at::HostStats& stats) { return std::array{&stats.allocation, &stats.segment}; }
inline auto host_sizes(at::HostStats& stats) { return std::array{&stats.allocated_bytes, &stats.reserved_bytes}; }
#endif

}  // namespace ab::compat
