// The interface of a device's graphs: libtorch's from 2.12 on, and the same one of our own before that.
#pragma once

#include <c10/core/CachingDeviceAllocator.h>

#include <string>

#include "core/compat.h"

#if AB_TORCH_SINCE(2, 12)
#include <ATen/core/GraphImplInterface.h>
#endif

namespace ab {

#if AB_TORCH_SINCE(2, 12)
using CaptureMode = at::GraphCaptureMode;
using GraphImpl = at::GraphImplInterface;
#else
enum class CaptureMode { Default, Global, ThreadLocal, Relaxed };

struct GraphImpl {
  virtual ~GraphImpl() = default;
  virtual void capture_begin(c10::MempoolId_t pool, CaptureMode mode) = 0;
  virtual void capture_end() = 0;
  virtual void instantiate() = 0;
  virtual void replay() = 0;
  virtual void reset() = 0;
  virtual c10::MempoolId_t pool() const = 0;
  virtual void enable_debug_mode() = 0;
  virtual void debug_dump(const std::string& path) = 0;
};
#endif

// A graph that is ready to replay once it is captured, and that needs no debug mode.
struct EagerGraphImpl : GraphImpl {
  void instantiate() override {}
  void enable_debug_mode() override {}
  void debug_dump(const std::string&) override { TORCH_CHECK_NOT_IMPLEMENTED(false, "this graph cannot be dumped"); }
};

}  // namespace ab
