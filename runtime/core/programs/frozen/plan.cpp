#include "core/programs/frozen/plan.h"

#include <ATen/record_function.h>

#include <chrono>

#include "core/programs/frozen/replay.h"
#include "core/programs/integers/keep_integers.h"
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs {
namespace {

struct Pass {
  const char* name;
  int (*run)(passes::Editor&);
};

// Each finds the graph as those above it leave it.
const Pass kPasses[] = {
    {"remove_writes", passes::remove_writes},
    {"choose_forms", passes::choose_forms},
    {"remove_identities", passes::remove_identities},
    {"keep_integers", integers::keep_integers},
    // What an unrolled loop makes of a weight in each round is to be one constant.
    {"share_repeats", passes::share_repeats},
    {"fold_constants", passes::fold_constants},
    // A factor of 1 may only now be a constant, and a value may no longer be written.
    {"remove_identities", passes::remove_identities},
    {"share_repeats", passes::share_repeats},
    {"restore_products", passes::restore_products},
    {"fuse_attention", passes::fuse_attention},
    {"merge_views", passes::merge_views},
    {"remove_identities", passes::remove_identities},
    {"fold_norms", passes::fold_norms},
    {"fuse_norms", passes::fuse_norms},
    {"fuse_rotary", passes::fuse_rotary},
    {"merge_products", passes::merge_products},
    {"pack_weights", passes::pack_weights},
    {"fuse_activations", passes::fuse_activations},
    {"fuse_elementwise", passes::fuse_elementwise},
    {"restore_layouts", passes::restore_layouts},
    {"unbox_calls", passes::unbox_calls},
};

// Replaces the constants that still lie in the memory of the original program's weights.
void copy_weights(passes::Editor& graph, const std::vector<std::optional<c10::IValue>>& constants) {
  std::set<const void*> originals;
  const auto memory_of = [](const at::Tensor& tensor) -> const void* {
    return tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl() : nullptr;
  };
  for (const std::optional<c10::IValue>& value : constants) {
    if (value && value->isTensor()) originals.insert(memory_of(value->toTensor()));
  }
  Snapshot snapshot;
  for (passes::Step& step : graph.steps()) {
    for (Operand& operand : step.operands) {
      passes::for_each_constant_tensor(operand, [&](at::Tensor& tensor) {
        if (originals.contains(memory_of(tensor))) tensor = snapshot.copy(tensor);
      });
    }
  }
}

// Numbers the slots in the order in which they are met, so that a frame has none for the values that are gone.
class Numbering {
 public:
  size_t count() const { return numbers_.size(); }
  void renumber(Slot& slot) {
    if (slot != kNoSlot) slot = numbers_.emplace(slot, numbers_.size()).first->second;
  }
  void renumber(Operand& operand) {
    renumber(operand.slot);
    for (Operand& item : operand.items) renumber(item);
  }

 private:
  std::unordered_map<Slot, Slot> numbers_;
};

std::string shown_name(const passes::Step& step) {
  if (step.op) return c10::toString(step.op->operator_name());
  return step.kernel ? step.name : step.label.substr(0, step.label.find(','));
}

}  // namespace

at::Tensor Snapshot::copy(const at::Tensor& tensor) {
  if (!tensor.has_storage() || tensor.is_quantized() || tensor.is_nested()) return tensor.detach().clone();
  const c10::Storage& memory = tensor.storage();
  const auto [place, is_new] = copies_.emplace(memory.unsafeGetStorageImpl(), c10::Storage());
  if (is_new) place->second = at::empty({0}, tensor.options().dtype(at::kByte)).set_(memory).clone().storage();
  at::Tensor copied = at::empty({0}, tensor.options());
  copied.set_(place->second, tensor.storage_offset(), tensor.sizes(), tensor.strides());
  copied._set_conj(tensor.is_conj());
  copied._set_neg(tensor.is_neg());
  return copied;
}

Plan::Plan(Graph read, const std::vector<std::optional<c10::IValue>>& constants) {
  passes::Editor graph(std::move(read), constants);
  optimize(graph);
  copy_weights(graph, constants);
  is_replayable_ = can_replay(graph);

  Numbering numbering;
  for (Slot input : graph.inputs()) numbering.renumber(input);
  for (const passes::Step& edited : graph.steps()) {
    passes::Step& step =
        instructions_.emplace_back(edited, shown_name(edited), graph.is_returned(edited.result())).step;
    for (Operand& operand : step.operands) numbering.renumber(operand);
    const auto place = [&](Slot& slot) {
      if (graph.users(passes::in_slot(slot)).empty()) slot = kNoSlot;
      numbering.renumber(slot);
    };
    for (Target& target : step.targets) {
      place(target.slot);
      if (target.items) std::ranges::for_each(*target.items, place);
    }
  }
  slot_count_ = numbering.count();

  std::vector<bool> is_needed(slot_count_);
  for (auto instruction = instructions_.rbegin(); instruction != instructions_.rend(); ++instruction) {
    std::vector<Operand>& operands = instruction->step.operands;
    for (const Operand& operand : operands) {
      operand.for_each_slot([&](Slot slot) {
        if (!is_needed[slot]) instruction->freed.push_back(slot);
      });
    }
    mark_uses(operands, is_needed);
  }
  outputs_ = std::move(instructions_.back().step.operands);
  instructions_.pop_back();
}

void Plan::optimize(passes::Editor& graph) {
  for (const Pass& pass : kPasses) {
    const int count = pass.run(graph);
    if (count == 0) continue;
    graph.settle();
    const auto earlier = std::ranges::find(optimizations_, pass.name, &std::pair<std::string, int>::first);
    earlier == optimizations_.end() ? void(optimizations_.emplace_back(pass.name, count))
                                    : void(earlier->second += count);
  }
}

std::vector<std::string> Plan::operators() const {
  std::set<std::string> names;
  for (const Instruction& instruction : instructions_) names.insert(instruction.shown_name);
  return {names.begin(), names.end()};
}

void Plan::execute(const Instruction& instruction, Stack& frame, Stack& stack) const {
  const passes::Step& step = instruction.step;
  if (!step.kernel) return step.run(frame, stack);
  // The dispatcher tells the profiler of operators, but knows nothing of kernels.
  at::RecordFunction range(at::RecordScope::FUNCTION);
  if (range.isActive() && !step.op) range.before(instruction.shown_name.c_str());
  at::Tensor result = step.kernel->run({step.operands, frame, *pool_, instruction.is_result_kept});
  if (!step.targets.empty() && step.targets[0].slot != kNoSlot) frame[step.targets[0].slot] = std::move(result);
  for (const Slot slot : instruction.freed) frame[slot] = c10::IValue();
}

void Plan::run(Stack& stack, Seconds* seconds) const {
  using Clock = std::chrono::steady_clock;
  Stack frame = std::exchange(stack, {});
  frame.resize(slot_count_);
  stack.reserve(16);
  for (const Instruction& instruction : instructions_) {
    const Clock::time_point start = seconds ? Clock::now() : Clock::time_point();
    try {
      execute(instruction, frame, stack);
    } catch (c10::Error& error) {
      error.add_context("in " + instruction.step.label);
      throw;
    }
    if (!seconds) continue;
    const std::chrono::duration<double> taken = Clock::now() - start;
    (*seconds)[instruction.shown_name] += taken.count();
  }
  for (const Operand& output : outputs_) stack.push_back(output.take(frame));
  pool_->end_call();
}

}  // namespace ab::programs
