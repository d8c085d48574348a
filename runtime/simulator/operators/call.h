// Calling a kernel on CPU aliases, from inside a launch.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "simulator/kernels/random.h"
#include "simulator/operators/table.h"

namespace ab::npu_ops {

// The tensors of a tensor, an optional tensor or a list of them.
void for_each_tensor(const c10::IValue& value, c10::function_ref<void(const at::Tensor&)> visit);

// Runs the kernel. Its errors keep their kind, but reach Python torch as RuntimeError, which is what torch_npu raises.
Stack call_kernel(const Declaration& declaration, Values arguments, c10::function_ref<kernels::RandomState()> random);

// Gives each result contiguous memory of its own, of just its size, unless it is one of the `written` arguments.
// Kernels may return views, of their arguments or of larger temporaries, and the device charges whole storages.
void own_results(Stack& results, Values arguments, c10::ArrayRef<size_t> written);

// Where a forward pass leaves its random state for its backward pass. Both hold it, so that when a graph replays them,
// the backward pass sees what that replay drew.
using SharedRandomState = std::shared_ptr<kernels::RandomState>;

// The autograd kernel sets this around its redispatch, and the device kernel takes it.
extern thread_local SharedRandomState pending_random_state;

}  // namespace ab::npu_ops
