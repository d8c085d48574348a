#include "simulator/aten/issue.h"

#include "simulator/aten/launch.h"
#include "simulator/graphs/recording.h"

namespace ab::device {
namespace {

// Results are charged after the kernel has made them, which is too late for one that would swamp the host. These
// estimates know a result from scratch, so they can be stricter than HostLimit, which covers every operator.
void refuse_absurd_result(const Operator& op, const Stack& stack, DeviceIndex device) {
  const double nbytes = op.result_bytes(torch::jit::last(stack, op.roles.size()));
  if (nbytes > kMiB && nbytes > static_cast<double>(device_allocator()->getMemoryInfo(device).second)) {
    fail_out_of_memory(static_cast<size_t>(std::min(nbytes, 0x1p62)), device);
  }
}

}  // namespace

void issue(const Kernel& kernel, Stack* stack, Stream* chosen) {
  const Operator& op = *kernel.op;
  keep_backward_on_this_thread();
  const bool waits =
      op.waits != Operator::Waits::kNever && op.makes_host_wait(torch::jit::last(*stack, op.roles.size()).data());
  Frame frame(op, stack);
  Stream& stream = chosen != nullptr ? *chosen : current_stream(frame.device());
  if (waits) {
    check_may_wait(stream,
                   op.name == "aten::_local_scalar_dense" ? "reading a value on the host with item()" : op.name);
  }
  if (op.growth != Operator::Growth::kUnknown) refuse_absurd_result(op, *stack, stream.device);
  if (stream.diversion != 0 && !waits) return divert(kernel, frame, stack, stream);
  run_now(kernel, frame, stack, stream);
  if (waits) wait_for(stream);
}

void launch(const c10::OperatorHandle& op, Stack* stack, const Body& body) { issue({&describe(op), &body}, stack); }

void declare_writes(const c10::OperatorHandle& op, const std::vector<size_t>& arguments) {
  for (const size_t index : arguments) describe(op).roles.at(index) = Operator::Role::kWrite;
}

void declare_indexed(const c10::OperatorHandle& op, const std::vector<size_t>& arguments) {
  describe(op).indexed = arguments;
}

void declare_host_arguments(const c10::OperatorHandle& op, const std::vector<size_t>& arguments) {
  for (const size_t index : arguments) describe(op).roles.at(index) = Operator::Role::kReadAnywhere;
}

}  // namespace ab::device
