#include "core/programs/graph.h"

#include <ATen/ScalarOps.h>

#include <algorithm>

#include "core/handles/error.h"

namespace ab::programs {
namespace {

c10::IValue converted(const c10::IValue& number, Operand::Cast cast) {
  const c10::Scalar scalar = number.toScalar();
  if (cast == Operand::Cast::kTensor) return at::native::wrapped_scalar_tensor(scalar);
  if (cast == Operand::Cast::kInt) {
    if (number.isDouble()) fail(AB_ERROR_TYPE, "the number ", number, " stands where a whole number should");
    return scalar.toLong();
  }
  if (cast == Operand::Cast::kFloat) return scalar.toDouble();
  return scalar.toBool();
}

void store(const Target& target, c10::IValue& result, Stack& frame) {
  if (target.slot != kNoSlot) frame[target.slot] = std::move(result);
  if (!target.items) return;
  const c10::ArrayRef<c10::IValue> items = result.toListRef();
  if (items.size() != target.items->size()) {
    fail(AB_ERROR_VALUE, "the result has ", items.size(), " tensors, but had ", target.items->size(), " when exported");
  }
  for (size_t i = 0; i < items.size(); ++i) {
    if (const Slot slot = (*target.items)[i]; slot != kNoSlot) frame[slot] = items[i];
  }
}

}  // namespace

c10::IValue Operand::take(Stack& frame) const {
  if (slot != kNoSlot) {
    if (cast != Cast::kNone) return converted(frame[slot], cast);
    if (is_last_use) return std::move(frame[slot]);
    return frame[slot];
  }
  if (!item_type) return constant;
  c10::impl::GenericList list(item_type);
  list.reserve(items.size());
  for (const Operand& item : items) list.push_back(item.take(frame));
  return list;
}

void Operand::fold() {
  if (slot != kNoSlot) return;
  if (cast != Cast::kNone) constant = converted(constant, std::exchange(cast, Cast::kNone));
  if (item_type &&
      std::ranges::all_of(items, [](const Operand& item) { return item.slot == kNoSlot && !item.item_type; })) {
    Stack no_frame;
    constant = take(no_frame);
    item_type = nullptr;
    items.clear();
  }
}

void Node::run(Stack& frame, Stack& stack) const {
  for (const Operand& operand : operands) stack.push_back(operand.take(frame));
  if (function) {
    function(stack);
  } else {
    op->callBoxed(&stack);
  }
  if (stack.size() < targets.size()) {
    fail(AB_ERROR_VALUE, "there are ", stack.size(), " results, but the program expects ", targets.size());
  }
  for (size_t i = 0; i < targets.size(); ++i) store(targets[i], stack[i], frame);
  stack.clear();
}

void mark_uses(std::vector<Operand>& operands, std::vector<bool>& is_needed) {
  for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
    mark_uses(operand->items, is_needed);
    if (operand->slot == kNoSlot) continue;
    operand->is_last_use = !is_needed[operand->slot];
    is_needed[operand->slot] = true;
  }
}

void Graph::plan() {
  std::vector<bool> is_needed(slot_count);
  mark_uses(outputs, is_needed);
  std::vector<Node> kept;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    bool is_used = false;
    const auto drop_unless_needed = [&](Slot& slot) {
      if (slot != kNoSlot && !is_needed[slot]) slot = kNoSlot;
      is_used = is_used || slot != kNoSlot;
    };
    for (Target& target : node->targets) {
      drop_unless_needed(target.slot);
      if (target.items) std::ranges::for_each(*target.items, drop_unless_needed);
    }
    if (node->is_pure && !is_used) continue;
    mark_uses(node->operands, is_needed);
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  nodes = std::move(kept);
}

void Graph::run(Stack& stack) const {
  if (stack.size() != input_count) fail(AB_ERROR_VALUE, "a graph of ", input_count, " inputs is given ", stack.size());
  Stack frame = std::exchange(stack, {});
  frame.resize(slot_count);
  stack.reserve(16);
  for (const Node& node : nodes) {
    try {
      node.run(frame, stack);
    } catch (c10::Error& error) {
      error.add_context("in " + node.label);
      throw;
    }
  }
  for (const Operand& output : outputs) stack.push_back(output.take(frame));
}

bool is_written(const c10::Argument& argument) { return argument.alias_info() && argument.alias_info()->isWrite(); }

bool is_pure(const c10::OperatorHandle& op) {
  const c10::FunctionSchema& schema = op.schema();
  // The norms update their running statistics, with no mark in the schema.
  const bool keeps_statistics = schema.argumentIndexWithName("running_mean").has_value();
  // These return a token that nothing need use.
  const bool is_check = schema.name().starts_with("aten::_functional_");
  return schema.name().starts_with("aten::") && !schema.is_mutable() && !schema.returns().empty() && !is_check &&
         !keeps_statistics && !op.hasTag(at::Tag::nondeterministic_seeded);
}

}  // namespace ab::programs
