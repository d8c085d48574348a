#include "npu/simulator/execution/execution.h"

#include <ATen/ATen.h>

#include "npu/simulator/execution/indexing.h"
#include "npu/simulator/memory/host_limit.h"
#include "npu/simulator/streams/ordering.h"

namespace ab::device {
namespace {

constexpr StreamKey kNoStream = -1;
constexpr StreamKey kSeveralStreams = -2;
// While all work has been on one stream, there is nothing to check before an operator runs.
std::atomic<StreamKey> only_stream = kNoStream;

std::string find_race(std::span<const Use> uses, const Actor& actor, const Lane& lane, const Clock& host) {
  for (const Use& use : uses) {
    if (use.history->used_only_by(lane.now.stream)) continue;
    std::string race = use.history->check(use, actor, lane, host);
    if (!race.empty()) return race;
  }
  return {};
}

// Lists the memory that the operator uses. With a footprint, that may depend on whether the kernel has `finished`.
Uses uses_of(const Frame& frame, const Kernel& kernel, const std::optional<Footprint>& footprint, bool finished) {
  Uses uses = frame.uses();
  if (footprint) uses = footprint->narrowed(uses, finished);
  if (kernel.transfer != nullptr) uses.push_back(kernel.transfer->use());
  return uses;
}

// Checks for a race before the kernel runs, so that an operator which fails for a race has changed nothing.
void refuse_race(const Frame& frame, const Kernel& kernel, const std::optional<Footprint>& footprint,
                 const Stream& stream) {
  if (only_stream == stream.key() || race_mode != AB_NPU_CHECK_ERROR) return;
  const Uses uses = uses_of(frame, kernel, footprint, /*finished=*/false);
  std::string race;
  {
    const auto held = lock();
    race = find_race(uses, {kernel.op->name.c_str(), frame.site()}, stream.lane, simulator->host);
  }
  report_race(race);
}

void saturate(const at::Tensor& tensor, DeviceIndex device) {
  const auto dtype = tensor.scalar_type();
  if ((dtype != at::kHalf && dtype != at::kBFloat16 && dtype != at::kFloat) || tensor.isfinite().all().item<bool>())
    return;
  tensor.nan_to_num_();
  simulator->devices[device].overflowed = true;
}

void run_kernel(const Operator& op, const Body* body, Stack* stack, Stream& stream, Draws* draws) {
  // A stub or a program has checked the shapes, but could not read the device's indices.
  if (op.precondition) op.precondition(torch::jit::last(*stack, op.roles.size()));
  const auto cpu_kernel = [&] { op.handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack); };
  if (body == nullptr && op.generator < 0 && !op.widens) return cpu_kernel();
  const Running running(stream, draws);
  if (op.generator >= 0) {
    c10::IValue& generator = torch::jit::peek(*stack, op.generator, op.roles.size());
    generator = cpu_generator(running.next_random_state(generator.toOptional<at::Generator>()));
  }
  if (body != nullptr) return (*body)(stack);
  op.widens ? run_widened(op, stack, cpu_kernel) : cpu_kernel();
}

void run_saturating(const Operator& op, const Body* body, Stack* stack, Stream& stream, Draws* draws) {
  const c10::IValue* arguments = torch::jit::last(*stack, op.roles.size()).data();
  // A copy that keeps the dtype only moves bits, so it cannot overflow.
  const bool computes = !op.copies || arguments[0].toTensor().dtype() != arguments[1].toTensor().dtype();
  Stack outputs;
  for (size_t i = 0; i < op.roles.size(); ++i) {
    if (op.writes(i, arguments)) outputs.push_back(arguments[i]);
  }
  run_kernel(op, body, stack, stream, draws);
  if (!computes) return;
  outputs.insert(outputs.end(), stack->end() - op.schema.returns().size(), stack->end());
  for (const c10::IValue& output : outputs)
    for_each_tensor(output, [&](const at::Tensor& tensor) { saturate(tensor, stream.device); });
}

}  // namespace

void execute(const Operator& op, const Body* body, Stack* stack, Stream& stream, Draws* draws) {
  try {
    const HostGuard guard;
    const HostLimit limit(stream.device);
    if (!simulator->settings.values) [[unlikely]] {
      return run_for_shapes(op, stack, [&] { run_kernel(op, body, stack, stream, draws); });
    }
    const bool clamps = saturates() && !op.collective && !(draws != nullptr && draws->rehearsal);
    clamps ? run_saturating(op, body, stack, stream, draws) : run_kernel(op, body, stack, stream, draws);
  } catch (const c10::Error& error) {
    rethrow_host_shortage(error, stream.device);
    throw;
  }
}

bool saturates() { return simulator->settings.saturate; }

bool computes_values() { return simulator->settings.values; }

bool overflowed(bool clear) {
  const Running& running = Running::current();
  std::atomic<bool>& flag = simulator->devices[running.stream().device].overflowed;
  return clear && !running.is_rehearsal() ? flag.exchange(false) : flag.load();
}

std::string track(std::span<const Use> uses, const Actor& actor, const Lane& lane, const Clock& host) {
  const ab_npu_check_mode mode = race_mode;
  if (mode == AB_NPU_CHECK_OFF) return {};
  std::string race = find_race(uses, actor, lane, host);
  if (!race.empty() && mode == AB_NPU_CHECK_ERROR) return race;
  for (const Use& use : uses) {
    use.history->record(lane.now.stream,
                        {use.region, lane.now.epoch, actor, use.write, use.approximate, /*inherited=*/false, use.picks},
                        host);
  }
  return race;
}

void commit(const Operator& op, const Site& site, std::span<const Use> uses, const pinned::Transfer* transfer,
            Stream& stream, const Slot& slot, const timeline::Inputs& inputs) {
  std::string race;
  Point done;
  {
    const auto held = lock();
    Lane& lane = stream.lane;
    if (const StreamKey only = only_stream; only != stream.key() && only != kSeveralStreams) {
      only_stream = only == kNoStream ? stream.key() : kSeveralStreams;
    }
    race = track(uses, {op.name.c_str(), site}, lane, simulator->host);
    done = lane.now;

    if (!slot.track_and_start) {
      // A card's launch queue is finite, so the host cannot run ahead without bound.
      simulator->host_time = std::max(simulator->host_time + kLaunchCost, lane.time - kMaxHostLead);
    }
    const auto [track, start] =
        slot.track_and_start.value_or(std::pair(stream.key(), std::max(lane.time, simulator->host_time)));
    lane.time = std::max(lane.time, start + slot.duration);
    simulator->devices[stream.device].busy += slot.duration;
    if (timeline::recording) {
      const char* category = op.copies                ? "memcpy"
                             : op.collective          ? "collective"
                             : op.limits.falls_back() ? "cpu_fallback"
                                                      : "kernel";
      timeline::add({op.name, category, track, start, slot.duration, inputs, {}});
    }
  }
  if (transfer != nullptr) transfer->end(done, site);
  if (!race.empty()) report_race(race);
  if (simulator->settings.launch_blocking) wait_for(stream);
}

void run_now(const Kernel& kernel, Frame& frame, Stack* stack, Stream& stream) {
  const Operator& op = *kernel.op;
  std::optional<Footprint> footprint;
  if (frame.has_incoming()) [[unlikely]] {
    // Check for a race before waiting for the other ranks, so that it is reported however long they take.
    if (!op.has_indices()) refuse_race(frame, kernel, footprint, stream);
    frame.await_incoming();
  }
  if (op.has_indices() && can_follow_indices(op, torch::jit::last(*stack, op.roles.size()))) {
    footprint.emplace(op, torch::jit::last(*stack, op.roles.size()));
    if (frame.writes()) footprint->after_touch = [&] { refuse_race(frame, kernel, footprint, stream); };
  }
  if (frame.writes() || op.copies) refuse_race(frame, kernel, footprint, stream);
  if (kernel.transfer != nullptr) kernel.transfer->begin(frame.site());
  execute(op, kernel.body, stack, stream);
  frame.finish(stream);
  commit(op, frame.site(), uses_of(frame, kernel, footprint, /*finished=*/true), kernel.transfer, stream,
         {frame.duration(kernel.bytes_per_nano)}, timeline::recording ? frame.inputs() : timeline::Inputs());
}

}  // namespace ab::device
