// Calling a kernel: on CPU aliases from inside a launch, or on tensors without data.
#pragma once

#include <memory>

#include "npu/kernels/common/random.h"
#include "npu/simulator/execution/operator.h"
#include "npu/simulator/operators/table.h"

namespace ab::npu_ops {

using device::change_tensors;
using device::for_each_tensor;

// Runs the kernel. Its errors keep their kind, but reach Python torch as RuntimeError, which is what torch_npu raises.
Stack call_kernel(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments,
                  c10::function_ref<kernels::RandomState()> random);

// Runs the kernel only until it has stated its results with `yields`, and returns those as meta tensors.
Stack call_without_data(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments);

// Gives each result contiguous memory of its own, of just its size, unless it is one of the `written` arguments.
// Kernels may return views, of their arguments or of larger temporaries, and the device charges whole storages.
void own_results(Stack& results, Values arguments, c10::ArrayRef<size_t> written);

// Puts `results` in place of the top `count` values.
void replace_top(Stack* stack, size_t count, Stack results);

// Where a forward pass leaves its random state for its backward pass. Both hold it, so that when a graph replays them,
// the backward pass sees what that replay drew.
using SharedRandomState = std::shared_ptr<kernels::RandomState>;

// Autograd sets this around its call of either pass, and the device kernel takes it.
extern thread_local SharedRandomState pending_random_state;

}  // namespace ab::npu_ops
