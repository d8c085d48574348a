// Runs an operator in a run without values: its Meta kernel gives the shapes, and the results' memory is never touched.
#pragma once

#include "npu/simulator/execution/frame.h"

namespace ab::device {

// Takes a stack of CPU aliases, as a kernel does. It calls `compute` instead if the arguments and the results are all
// tensors that hold values.
void run_for_shapes(const Operator& op, Stack* stack, c10::function_ref<void()> compute);

// Whether the operator's indices have values, from which the race checker can tell what it touches.
bool can_follow_indices(const Operator& op, c10::ArrayRef<c10::IValue> arguments);

}  // namespace ab::device
