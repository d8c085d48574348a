#include "npu/simulator/aten/issue.h"

#include "npu/simulator/graphs/recording.h"

namespace ab::device {
namespace {

// Results are charged only after the kernel has made them, which is too late for one that would exhaust host memory.
// This estimate counts only the result, not scratch memory, so it can be stricter than HostLimit.
void refuse_absurd_result(const Operator& op, const Stack& stack, DeviceIndex device) {
  const double nbytes = op.result_bytes(torch::jit::last(stack, op.roles.size()));
  if (nbytes > kMiB && nbytes > static_cast<double>(device_allocator()->getMemoryInfo(device).second)) {
    fail_out_of_memory(static_cast<size_t>(std::min(nbytes, 0x1p62)), device);
  }
}

// A card copies the arguments to the host, runs the CPU's kernel there, and copies the results back.
void fall_back(Kernel kernel, Frame& frame, Stack* stack, Stream& stream) {
  const std::string& name = kernel.op->schema.name();
  if (simulator->settings.no_fallback) {
    fail(AB_ERROR_RUNTIME, name,
         " has no kernel on a card, and TORCH_NPU_FALLBACK_CPU_DISABLE=1 forbids the CPU fallback");
  }
  report_fallback(name);
  if (!may_wait_as_a_card(stream, name, "its fallback to the CPU")) return divert(kernel, frame, stack, stream);
  kernel.bytes_per_nano = kLinkBytesPerNano;
  run_now(kernel, frame, stack, stream);
  wait_for(stream);
}

}  // namespace

void issue(const Kernel& kernel, Stack* stack, Stream* chosen) {
  const Operator& op = *kernel.op;
  const auto arguments = torch::jit::last(*stack, op.roles.size());
  keep_backward_on_this_thread();
  check_not_forked();
  const bool may_wait = op.waits != Operator::Waits::kNever;
  bool waits = may_wait && op.makes_host_wait(arguments.data());
  const char* card_wait = may_wait && !waits ? op.makes_card_wait(arguments.data()) : nullptr;
  Frame frame(op, stack);
  Stream& stream = chosen != nullptr ? *chosen : current_stream(frame.device());
  // A copy to or from the host or another device only moves bytes, so limits on rank and dtype do not apply.
  if ((frame.is_unusual() || op.limits.always_checked()) && kernel.bytes_per_nano == kDeviceBytesPerNano)
    op.limits.check(op.schema, arguments);
  if (waits) {
    check_may_wait(stream,
                   op.name == "aten::_local_scalar_dense" ? "reading a value on the host with item()" : op.name);
  } else if (card_wait != nullptr) {
    waits = may_wait_as_a_card(stream, op.name, card_wait);
  }
  if (op.growth != Operator::Growth::kUnknown) refuse_absurd_result(op, *stack, stream.device);
  if (op.limits.falls_back()) return fall_back(kernel, frame, stack, stream);
  if (stream.diversion != 0 && !waits) return divert(kernel, frame, stack, stream);
  run_now(kernel, frame, stack, stream);
  if (waits) wait_for(stream);
}

void launch(const c10::OperatorHandle& op, Stack* stack, const Body& body) { issue({&describe(op), &body}, stack); }

void launch_host_function(Stream& stream, std::function<void()> function) {
  static const Operator& op = describe(c10::Dispatcher::singleton().findSchemaOrThrow("atenbind::host_function", ""));
  const Body body = [function = std::move(function)](Stack*) {
    const Running& running = Running::current();
    if (running.is_rehearsal()) return;
    report_race([&] {
      const auto held = lock();
      return pinned::settle_for(running.stream().lane);
    }());
    function();
  };
  Stack stack;
  issue({&op, &body}, &stack, &stream);
}

}  // namespace ab::device
