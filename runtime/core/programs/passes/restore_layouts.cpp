// What the other passes did stays inside. A tensor that was contiguous when exported is so again for the caller and for
// opaque operators, and the caller gets a copy of whatever lies in a constant.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// By slot, whether a value may lie in the memory of a constant.
std::vector<bool> views_of_constants(Editor& graph) {
  std::vector<bool> is_view(graph.slot_count());
  for (Step& step : graph.steps()) {
    bool views_one = false;
    for (const size_t place : step.viewed) {
      for_each_constant_tensor(step.operands[place], [&](at::Tensor&) { views_one = true; });
      step[place].for_each_slot([&](Slot slot) { views_one = views_one || is_view[slot]; });
    }
    step.for_each_result([&](Slot slot) { is_view[slot] = views_one; });
  }
  return is_view;
}

}  // namespace

int restore_layouts(Editor& graph) {
  int count = 0;
  const std::vector<bool> views_constant = views_of_constants(graph);
  for (Step& step : graph.steps()) {
    const bool is_last = &step == &graph.steps().back();
    if (!is_last && !is_opaque(step)) continue;
    // A tensor that is given twice stays one tensor.
    std::map<Slot, Operand> restored;
    for (size_t place = 0; place < step.operands.size(); ++place) {
      const Operand operand = step[place];
      const std::optional<TensorType> type = graph.type(operand);
      const bool is_kept =
          operand.slot == kNoSlot ? operand.constant.isTensor() && !is_none(operand) : views_constant[operand.slot];
      const bool copies = is_last && is_kept;
      const bool may_differ =
          is_last ? type && type->is_contiguous && !graph.is_pinned(operand) && !graph.may_view_input(operand)
                  : step.was_contiguous(place) && !graph.is_written(operand);
      if (!copies && !may_differ) continue;
      if (!restored.contains(operand.slot) || operand.slot == kNoSlot) {
        restored[operand.slot] =
            graph.insert_before(step, operator_step(copies ? "clone" : "contiguous", {operand}), type);
        ++count;
      }
      graph.set_operand(step, place, restored[operand.slot]);
    }
  }
  return count;
}

}  // namespace ab::programs::passes
