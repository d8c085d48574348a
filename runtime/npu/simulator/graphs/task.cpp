#include "npu/simulator/graphs/task.h"

#include <cstring>

#include "core/handles/error.h"
#include "npu/simulator/execution/indexing.h"
#include "npu/simulator/memory/values.h"

namespace ab::device {
namespace {

char* host_bytes(const c10::Storage& host) { return static_cast<char*>(host.mutable_data()); }

// Snapshots the arguments, because a card copies host values when the operator is launched.
Stack freeze(const Operator& op, const Frame& frame, const Stack& stack, bool keep_host_tensors) {
  const HostGuard guard;
  Stack arguments = torch::jit::last(stack, op.roles.size()).vec();
  for (c10::IValue& argument : arguments) {
    change_tensors(argument, [&](at::Tensor& tensor) {
      const auto is_alias = [&](const Frame::Operand& operand) { return operand.alias.is_same(tensor); };
      if (keep_host_tensors || std::ranges::any_of(frame.operands(), is_alias)) return;
      const bool number = tensor.unsafeGetTensorImpl()->is_wrapped_number();
      tensor = tensor.clone();
      if (number) tensor.unsafeGetTensorImpl()->set_wrapped_number(true);
    });
  }
  return arguments;
}

}  // namespace

void Undo::prepare(const Frame& frame, uint64_t diversion) {
  for (const Frame::Operand& operand : frame.operands()) {
    const Allocation& allocation = *operand.allocation;
    // Restore another graph's captured results for now: their poison would be invalid here, as indices for instance.
    if (const auto held = lock(); !allocation.draft.empty() && save(allocation.host, 0, allocation.draft.size())) {
      std::memcpy(host_bytes(allocation.host), allocation.draft.data(), allocation.draft.size());
    }
    if (operand.write && allocation.diversion != diversion) {
      const Region region = Region::of(*operand.alias.unsafeGetTensorImpl(), 0);
      if (!region.empty()) save(allocation.host, region.begin, region.end);
    }
  }
}

bool Undo::save(const c10::Storage& host, int64_t begin, int64_t end) {
  const c10::StorageImpl* storage = host.unsafeGetStorageImpl();
  if (lacks_values(host)) return false;
  if (saved_.contains({storage, 0, host.nbytes()}) || !saved_.emplace(storage, begin, end).second) return false;
  entries_.push_back({host, begin, std::string(host_bytes(host) + begin, end - begin)});
  return true;
}

void Undo::restore() {
  saved_.clear();
  for (; !entries_.empty(); entries_.pop_back()) {
    const Entry& entry = entries_.back();
    std::memcpy(host_bytes(entry.host) + entry.begin, entry.bytes.data(), entry.bytes.size());
  }
}

Task::Task(const Kernel& kernel, Frame& frame, Stack* stack, Stream& stream)
    : op_(kernel.op),
      site_(frame.site()),
      arguments_(freeze(*op_, frame, *stack, /*keep_host_tensors=*/kernel.transfer != nullptr)) {
  if (kernel.body != nullptr) body_ = *kernel.body;
  if (kernel.transfer != nullptr) transfer_ = *kernel.transfer;
  if (transfer_ && transfer_->download()) {
    // A download makes no result, and must not write the host's memory yet, so only check the shapes.
    const HostGuard guard;
    arguments_[1].toTensor().expand_as(arguments_[0].toTensor());
  } else {
    Draws draws{.rehearsal = true};
    execute(*op_, kernel.body, stack, stream, &draws);
    draws_ = std::move(draws.noted);
  }
  frame.finish(stream);

  for (const Frame::Operand& operand : frame.operands()) {
    allocations_.push_back(c10::intrusive_ptr<Allocation>::reclaim_copy(operand.allocation));
    if (operand.result < 0) {
      aliases_.push_back(operand.alias);
      uses_.push_back(operand.allocation->use(*operand.alias.unsafeGetTensorImpl(), operand.write));
      continue;
    }
    results_.resize(operand.result + 1);
    results_.back() = host_alias(operand.tensor, *operand.allocation);
    result_uses_.push_back(operand.allocation->use(*results_.back().unsafeGetTensorImpl(), /*write=*/true));
  }
  if (!body_ && results_.size() == 1 && !simulator->settings.saturate && simulator->settings.values)
    out_variant_ = op_->out_variant();
  if (out_variant_) arguments_.emplace_back(results_[0]);
  uses_.append(result_uses_);
  if (transfer_) uses_.push_back(transfer_->use());
  duration_ = frame.duration(kernel.bytes_per_nano);
  inputs_ = frame.inputs();
}

void Task::replace(const std::shared_ptr<const Task>& captured) {
  const auto& original = captured->original_ ? captured->original_ : captured;
  const auto alike = [](const at::Tensor& a, const at::Tensor& b) {
    return a.defined() == b.defined() && (!a.defined() || (a.sizes() == b.sizes() && a.dtype() == b.dtype()));
  };
  if (!std::ranges::equal(results_, original->results_, alike)) {
    fail(AB_ERROR_CAPTURE, "a task update must not change the shapes or dtypes of the results of ", op_->name);
  }
  if (results_.empty()) return;
  original_ = original;
  uses_.append(original->result_uses_);
}

void Task::run(Stream& stream, std::optional<std::pair<StreamKey, Nanos>> track_and_start,
               ReplayContext& context) const {
  const Site site = track_and_start ? Site{context.location, site_.location, Site::kReplay} : site_;
  Stack& scratch = context.scratch;
  // The indices may have changed since it was issued.
  std::optional<Footprint> footprint;
  if (op_->has_indices() && can_follow_indices(*op_, arguments_)) footprint.emplace(*op_, arguments_);

  scratch.assign(arguments_.begin(), arguments_.end());
  if (out_variant_) {
    const HostGuard guard;
    out_variant_->redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &scratch);
  } else {
    Draws draws;
    for (auto draw = draws_.rbegin(); draw != draws_.rend(); ++draw) {
      const RandomState first = context.generators.at(draw->first.get());
      draws.due.push_back({first.seed, first.offset + draw->second});
    }
    if (transfer_) transfer_->begin(site);
    execute(*op_, body_ ? &body_ : nullptr, &scratch, stream, &draws);
    size_t place = 0;
    for (const c10::IValue& value : scratch) {
      if (place >= results_.size()) break;
      for_each_tensor(value, [&](const at::Tensor& computed) {
        if (place < results_.size() && results_[place].defined()) store(computed, results_[place]);
        ++place;
      });
    }
  }
  for (size_t place = 0; original_ && place < results_.size(); ++place) {
    if (results_[place].defined()) store(results_[place], original_->results_[place]);
  }
  const Uses narrowed = footprint ? footprint->narrowed(uses_, /*finished=*/true) : Uses();
  commit(*op_, site, footprint ? narrowed : uses_, transfer_ ? &*transfer_ : nullptr, stream,
         {duration_, track_and_start}, inputs_);
}

void Task::store(const at::Tensor& computed, const at::Tensor& result) const {
  if (computed.sizes() != result.sizes()) {
    fail(AB_ERROR_CAPTURE, op_->name, " gave a result of shape ", result.sizes(), " when it was issued, and of ",
         computed.sizes(), " when it ran: a shape that depends on values cannot be captured");
  }
  if (lacks_values(computed.storage())) return mark_values(result.storage(), false);
  const size_t nbytes = result.storage().nbytes();
  if (computed.strides() == result.strides() && computed.storage_offset() == result.storage_offset() &&
      computed.storage().nbytes() == nbytes && computed.is_conj() == result.is_conj() && !computed.is_neg()) {
    if (nbytes != 0) std::memcpy(host_bytes(result.storage()), computed.storage().data(), nbytes);
  } else {
    const HostGuard guard;
    result.copy_(computed);
  }
}

}  // namespace ab::device
