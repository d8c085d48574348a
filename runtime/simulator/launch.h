// Runs a CPU computation as one operator of the simulated device.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/stack.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace ab::device {

// Replaces an operator's arguments on the stack, all of them on the CPU, by its results. A graph keeps a copy to
// replay, so it must not capture anything that dies with the call.
using Body = std::function<void(torch::jit::Stack*)>;

// Runs body on CPU aliases of the arguments, below autograd and autocast, and moves its results to the device. That is
// one operator to the device check, the race checker, the allocator, the timeline and a capture; what body allocates
// and drops is not charged. The schema's alias annotations say which arguments are written.
void launch(const c10::OperatorHandle& op, torch::jit::Stack* stack, const Body& body);

// Marks arguments, by position, that the operator writes although its schema does not say so. Call it before the first
// launch.
void declare_writes(const c10::OperatorHandle& op, const std::vector<size_t>& arguments);

// A point in a device generator's sequence.
struct RandomState {
  uint64_t seed;
  uint64_t offset;
};

// For use inside a body: takes the next point from the default generator of the operator's device. Each replay of a
// graph gets a new one, and the capture itself uses none up.
RandomState next_random_state();

// A CPU generator whose numbers depend on the state alone, so that a backward pass can draw them again.
at::Generator cpu_generator(RandomState state);

}  // namespace ab::device
