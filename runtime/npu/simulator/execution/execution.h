// Runs one operator on the device, and records it with the race checker, the stream's clock and the timeline.
#pragma once

#include <span>

#include "npu/simulator/execution/body.h"
#include "npu/simulator/execution/frame.h"
#include "npu/simulator/execution/generator.h"
#include "npu/simulator/memory/pinned.h"

namespace ab::device {

// An operator, and how to compute it.
struct Kernel {
  const Operator* op = nullptr;
  const Body* body = nullptr;                  // Null for the operator's CPU kernel.
  const pinned::Transfer* transfer = nullptr;  // For a copy to or from pinned memory.
  double bytes_per_nano = kDeviceBytesPerNano;
};

// Runs the operator now, and records it as `commit` does.
void run_now(const Kernel& kernel, Frame& frame, Stack* stack, Stream& stream);

// Runs the kernel on a stack of CPU aliases.
void execute(const Operator& op, const Body* body, Stack* stack, Stream& stream, Draws* draws = nullptr);
// The same for an operator that `widens`.
void run_widened(const Operator& op, Stack* stack, c10::function_ref<void()> kernel);
// The same in a run without values. It calls `compute` only if the arguments and the results all hold values.
void run_for_shapes(const Operator& op, Stack* stack, c10::function_ref<void()> compute);

// Whether the operator's indices have values, from which the race checker can tell what it touches.
bool can_follow_indices(const Operator& op, c10::ArrayRef<c10::IValue> arguments);

// Describes any race among the uses, and records them unless the race will be an error. The lock must be held.
std::string track(std::span<const Use> uses, const Actor& actor, const Lane& lane, const Clock& host);

// Where in virtual time an operator goes.
struct Slot {
  Nanos duration;
  // A replay gives the track and start from its capture, where operators may overlap. Other work queues on its stream.
  std::optional<std::pair<StreamKey, Nanos>> track_and_start = std::nullopt;
};

// Records an operator that has run: in the race checker, on the stream's clock and in the timeline.
void commit(const Operator& op, const Site& site, std::span<const Use> uses, const pinned::Transfer* transfer,
            Stream& stream, const Slot& slot, const timeline::Inputs& inputs);

}  // namespace ab::device
