// Every operator enters the device through `issue`.
#pragma once

#include "npu/simulator/execution/execution.h"

namespace ab::device {

// Issues the operator whose arguments top the stack, on the given stream or else on its device's current one.
void issue(const Kernel& kernel, Stack* stack, Stream* stream = nullptr);

// Runs body on CPU aliases of the arguments, below autograd and autocast, and moves its results to the device. That is
// one operator to the device check, the race checker, the allocator, the timeline and a capture; what body allocates
// and drops is not charged. The schema's alias annotations say which arguments are written.
void launch(const c10::OperatorHandle& op, Stack* stack, const Body& body);

// Calls the function after the stream's earlier work and before its later work; in a graph, at each replay.
void launch_host_function(Stream& stream, std::function<void()> function);

}  // namespace ab::device
