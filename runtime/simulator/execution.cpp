#include "simulator/execution.h"

#include <ATen/ATen.h>

#include "core/error.h"
#include "simulator/capture.h"
#include "simulator/generator.h"
#include "simulator/host_limit.h"
#include "simulator/indexing.h"
#include "simulator/streams.h"

namespace ab::device {
namespace {

constexpr StreamKey kNoStream = -1;
constexpr StreamKey kSeveralStreams = -2;
// While all work has been on one stream, there is nothing to check before an operator runs.
std::atomic<StreamKey> only_stream = kNoStream;

std::string find_race(std::span<const Use> uses, const Operator& op, const Lane& lane, const Clock& host) {
  for (const Use& use : uses) {
    if (use.history->used_only_by(lane.now.stream)) continue;
    std::string race = use.history->check(use, op.name.c_str(), lane, host);
    if (!race.empty()) return race;
  }
  return {};
}

Uses uses_of(const Frame& frame, const Kernel& kernel, const std::shared_ptr<Picks>& picks) {
  Uses uses = frame.uses();
  if (picks) uses[0].picks = picks;
  if (kernel.transfer != nullptr) uses.push_back(kernel.transfer->use());
  return uses;
}

// So that an operator that fails for a race has changed nothing.
void refuse_race(const Frame& frame, const Kernel& kernel, const std::shared_ptr<Picks>& picks, const Stream& stream) {
  if (only_stream == stream.key() || simulator->race_mode != AB_NPU_CHECK_ERROR) return;
  const Uses uses = uses_of(frame, kernel, picks);
  std::string race;
  {
    const auto held = lock();
    race = find_race(uses, *kernel.op, stream.lane, simulator->host);
  }
  report_race(race);
}

// Results are charged after the kernel has made them, which is too late for one that would swamp the host. These
// estimates know a result from scratch, so they can be stricter than HostLimit, which covers every operator.
void refuse_absurd_result(const Operator& op, const Stack& stack, DeviceIndex device) {
  const double nbytes = op.result_bytes(torch::jit::last(stack, op.roles.size()));
  if (nbytes > kMiB && nbytes > static_cast<double>(device_allocator()->getMemoryInfo(device).second)) {
    fail_out_of_memory(static_cast<size_t>(std::min(nbytes, 0x1p62)), device);
  }
}

void saturate(at::Tensor& tensor, DeviceIndex device) {
  const auto dtype = tensor.scalar_type();
  if ((dtype != at::kHalf && dtype != at::kBFloat16 && dtype != at::kFloat) || tensor.isfinite().all().item<bool>())
    return;
  tensor.nan_to_num_();
  simulator->devices[device].overflowed = true;
}

void run_kernel(const Operator& op, const Body* body, Stack* stack, DeviceIndex device, bool rehearsal) {
  constexpr c10::DispatchKeySet kCpu(c10::DispatchKey::CPU);
  if (body == nullptr && op.generator < 0) return op.handle.redispatchBoxed(kCpu, stack);
  const RandomScope random(device, rehearsal);
  if (op.generator >= 0) {
    c10::IValue& generator = torch::jit::peek(*stack, op.generator, op.roles.size());
    generator = cpu_generator(random.next(generator.toOptional<at::Generator>()));
  }
  body != nullptr ? (*body)(stack) : op.handle.redispatchBoxed(kCpu, stack);
}

void run_saturating(const Operator& op, const Body* body, Stack* stack, DeviceIndex device) {
  const c10::IValue* arguments = torch::jit::last(*stack, op.roles.size()).data();
  // A plain copy moves bits, whatever they mean.
  const bool computes = !op.copies || arguments[0].toTensor().dtype() != arguments[1].toTensor().dtype();
  Stack outputs;
  for (size_t i = 0; i < op.roles.size(); ++i) {
    if (op.writes(i, arguments)) outputs.push_back(arguments[i]);
  }
  run_kernel(op, body, stack, device, /*rehearsal=*/false);
  if (!computes) return;
  outputs.insert(outputs.end(), stack->end() - op.schema.returns().size(), stack->end());
  for (c10::IValue& output : outputs) for_each_tensor(output, [&](at::Tensor& tensor) { saturate(tensor, device); });
}

}  // namespace

void execute(const Operator& op, const Body* body, Stack* stack, DeviceIndex device, bool rehearsal) {
  try {
    const HostScope scope;
    const HostLimit limit(device);
    if (simulator->settings.saturate && !rehearsal) return run_saturating(op, body, stack, device);
    run_kernel(op, body, stack, device, rehearsal);
  } catch (const c10::Error& error) {
    rethrow_host_shortage(error, device);
    throw;
  }
}

std::string track(std::span<const Use> uses, const Operator& op, const Lane& lane, const Clock& host) {
  const ab_npu_check_mode mode = simulator->race_mode;
  if (mode == AB_NPU_CHECK_OFF) return {};
  std::string race = find_race(uses, op, lane, host);
  if (!race.empty() && mode == AB_NPU_CHECK_ERROR) return race;
  for (const Use& use : uses) {
    use.history->record(lane.now.stream,
                        {use.region, lane.now.epoch, op.name.c_str(), use.write, /*inherited=*/false, use.picks}, host);
  }
  return race;
}

void commit(const Operator& op, std::span<const Use> uses, const pinned::Transfer* transfer, Stream& stream,
            const Slot& slot, const timeline::Inputs& inputs) {
  std::string race;
  Point done;
  {
    const auto held = lock();
    Lane& lane = stream.lane;
    if (const StreamKey only = only_stream; only != stream.key() && only != kSeveralStreams) {
      only_stream = only == kNoStream ? stream.key() : kSeveralStreams;
    }
    race = track(uses, op, lane, simulator->host);
    done = lane.now;

    if (!slot.track_and_start) {
      // A card's launch queue is finite, so the host cannot run ahead without bound.
      simulator->host_time = std::max(simulator->host_time + kLaunchCost, lane.time - kMaxHostLead);
    }
    const auto [track, start] =
        slot.track_and_start.value_or(std::pair(stream.key(), std::max(lane.time, simulator->host_time)));
    lane.time = std::max(lane.time, start + slot.duration);
    simulator->devices[stream.device].busy += slot.duration;
    if (timeline::recording) timeline::add_operator(op.name.c_str(), op.copies, track, start, slot.duration, inputs);
  }
  if (transfer != nullptr) transfer->end(done);
  if (!race.empty()) report_race(race);
  if (simulator->settings.launch_blocking) wait_for(stream);
}

void issue(const Kernel& kernel, Stack* stack, Stream* chosen) {
  const Operator& op = *kernel.op;
  keep_backward_on_this_thread();
  const bool waits =
      op.waits != Operator::Waits::kNever && op.makes_host_wait(torch::jit::last(*stack, op.roles.size()).data());
  Frame frame(op, stack);
  Stream& stream = chosen != nullptr ? *chosen : current_stream(frame.device());
  if (waits)
    check_may_wait(stream,
                   op.name == "aten::_local_scalar_dense" ? "reading a value on the host with item()" : op.name);
  if (op.growth != Operator::Growth::kUnknown) refuse_absurd_result(op, *stack, stream.device);
  if (stream.diversion != 0 && !waits) return divert(kernel, frame, stack, stream);

  std::shared_ptr<Picks> picks;
  if (op.indexing != Operator::Indexing::kNone && follows_indices()) {
    picks = picks_of(op, torch::jit::last(*stack, op.roles.size()), frame.uses());
  }
  if (frame.writes() || op.copies) refuse_race(frame, kernel, picks, stream);
  if (kernel.transfer != nullptr) kernel.transfer->begin();
  execute(op, kernel.body, stack, stream.device);
  frame.finish(stream);
  commit(op, uses_of(frame, kernel, picks), kernel.transfer, stream, {frame.duration(kernel.bytes_per_nano)},
         timeline::recording ? frame.inputs() : timeline::Inputs());
  if (waits) wait_for(stream);
}

void launch(const c10::OperatorHandle& op, Stack* stack, const Body& body) { issue({&describe(op), &body}, stack); }

}  // namespace ab::device
