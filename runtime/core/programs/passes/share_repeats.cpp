// A step that repeats an earlier one takes its results.
#include "core/programs/aliasing.h"
#include "core/programs/passes/passes.h"

namespace ab::programs::passes {
namespace {

bool is_same_constant(const c10::IValue& a, const c10::IValue& b) {
  if (a.isTensor() && b.isTensor()) {
    const at::Tensor &x = a.toTensor(), &y = b.toTensor();
    if (!x.defined() || !y.defined() || x.is_same(y)) return x.is_same(y);
    const auto is_number = [](const at::Tensor& t) { return t.unsafeGetTensorImpl()->is_wrapped_number(); };
    if (is_number(x) && is_number(y)) return is_same_constant(x.item(), y.item());
    // Conjugates and negations share their memory with other values.
    return x.key_set() == y.key_set() && x.layout() == at::kStrided && is_same_view(x, y);
  }
  if (a.isList() && b.isList()) return std::ranges::equal(a.toListRef(), b.toListRef(), is_same_constant);
  // By their bits, since 0.0 and -0.0 are equal but not the same.
  if (a.isDouble() && b.isDouble()) return std::bit_cast<int64_t>(a.toDouble()) == std::bit_cast<int64_t>(b.toDouble());
  return a.tagKind() == b.tagKind() && !a.isComplexDouble() && a == b;
}

bool is_same_operand(const Operand& a, const Operand& b) {
  if (a.slot != kNoSlot || b.slot != kNoSlot) return a.slot == b.slot && a.cast == b.cast;
  return bool(a.item_type) == bool(b.item_type) && std::ranges::equal(a.items, b.items, is_same_operand) &&
         (a.item_type || is_same_constant(a.constant, b.constant));
}

}  // namespace

int share_repeats(Editor& graph) {
  int count = 0;
  // By the operator, the slots that it reads, and the memory of a weight that comes first.
  std::map<std::tuple<std::string, std::vector<Slot>, const void*>, std::vector<Step*>> earlier;
  for (Step& step : graph.steps()) {
    // The caller may write to one result, and must not find another changed.
    const Operand result = step.result();
    if (!step.op || step.kernel || !step.is_pure || !step.gives_only_first() || graph.is_written(result) ||
        graph.is_returned(result)) {
      continue;
    }
    std::vector<Slot> slots;
    for (const Operand& operand : step.operands) operand.for_each_slot([&](Slot slot) { slots.push_back(slot); });
    const at::Tensor first = step.operands.empty() ? at::Tensor() : constant_tensor(step[0]);
    const void* const memory = first.defined() && first.dim() > 0 ? first.const_data_ptr() : nullptr;
    std::vector<Step*>& alike = earlier[{step.name, std::move(slots), memory}];
    const auto same = std::ranges::find_if(alike, [&](const Step* other) {
      return std::ranges::equal(step.operands, other->operands, is_same_operand) && graph.source(other->result(), step);
    });
    if (same == alike.end()) {
      alike.push_back(&step);
    } else {
      graph.forward(result, (*same)->result()), ++count;
    }
  }
  return count;
}

}  // namespace ab::programs::passes
