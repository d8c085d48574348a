// What the author of a device operator supplies, and may use.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/stack.h>

#include <cstdint>
#include <functional>

namespace ab::device {

// Replaces an operator's arguments on the stack, all of them on the CPU, by its results. A graph keeps a copy to
// replay, so it must not capture anything that dies with the call.
using Body = std::function<void(torch::jit::Stack*)>;

// For use inside a body, before it reads or writes view[indices]. `view` is any view of an argument that is declared as
// `indexed`, and an undefined index stands for a whole axis. Calls add up, and each may raise a race. It does
// nothing for any other tensor, or outside a launch.
void touch(const at::Tensor& view, at::TensorList indices);

// For use inside a body: whether a result on the operator's device has saturated since the flag was last cleared.
bool overflowed(bool clear);

// Whether results saturate rather than overflow, and whether they have values, which they lack with --fit.
bool saturates();
bool computes_values();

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
