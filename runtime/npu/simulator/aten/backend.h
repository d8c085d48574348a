// The simulator as PyTorch's PrivateUse1 backend.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include "npu/simulator/aten/issue.h"
#include "npu/simulator/base/compat.h"
#include "npu/simulator/streams/state.h"

namespace ab::device {

// Returns the reason why the backend cannot be registered, or an empty string if it can.
std::string obstacle();
const compat::DeviceGuard& device_guard();
// Registers the device and ATen's operators on it. Call it once, when the simulator exists.
void register_backend();

// Never destroyed: other threads may be calling operators while the process exits.
torch::Library& library(const char* name, c10::DispatchKey key);
// Where the operators of a namespace are defined. The simulator's private ones are in "atenbind".
torch::Library& definitions(std::string_view name);
// A kernel that launches the body, or the operator's CPU kernel if there is none.
torch::CppFunction launching_kernel(Body body = nullptr);

// A kernel that calls function(bound..., op, keys, stack). The bound values live as long as the kernel does.
template <typename Function, typename... Bound>
torch::CppFunction boxed_kernel(Function function, Bound... bound) {
  using Call = decltype(std::bind_front(function, bound...));
  struct Functor final : c10::OperatorKernel {
    explicit Functor(Call call) : call(std::move(call)) {}
    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) { call(op, keys, stack); }
    const Call call;
  };
  return torch::CppFunction::makeFromBoxedFunctor(std::make_unique<Functor>(std::bind_front(function, bound...)));
}

void register_accelerator_graph();
void register_aten_operators();
void register_recurrent_cells(torch::Library& aten);
void register_attention(torch::Library& aten);
void register_composites(torch::Library& aten, torch::Library& autograd);
void register_collectives();
void watch_host_reads();
void register_format_operators();
void register_autocast();
void register_profiler();

// A uint8 tensor over part of a device storage.
at::Tensor bytes_of(const c10::Storage& storage, int64_t offset, int64_t count);
void resize_storage(const c10::Storage& storage, size_t nbytes);

}  // namespace ab::device
