// A reshape of a reshape is one reshape, and likewise for permutations.
#include "core/programs/passes/passes.h"

namespace ab::programs::passes {
namespace {

std::optional<std::vector<int64_t>> composed(const Operand& first, const Operand& second) {
  const std::optional<std::vector<int64_t>> inner = constant_integers(first);
  std::optional<std::vector<int64_t>> order = constant_integers(second);
  if (!inner || !order || inner->size() != order->size()) return std::nullopt;
  const int64_t rank = order->size();
  for (int64_t& dimension : *order) {
    if (dimension < -rank || dimension >= rank) return std::nullopt;
    dimension = ((*inner)[(dimension + rank) % rank] % rank + rank) % rank;
  }
  return order;
}

}  // namespace

int merge_views(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (!step.is("reshape", "permute") || graph.is_pinned(step.result())) continue;
    const Step* const inner = graph.source(step[0], step);
    if (!inner) continue;
    // Without the first reshape the second might not copy, and the caller would get a view of an input.
    const bool may_expose = graph.is_returned(step.result()) && graph.may_view_input(step[0]);
    if (step.is("reshape") && inner->is("reshape", "flatten.using_ints", "unsqueeze") && !may_expose) {
      graph.set_operand(step, 0, (*inner)[0]), ++count;
    } else if (step.is("permute") && inner->is("permute")) {
      if (const auto order = composed((*inner)[1], step[1])) {
        graph.replace(step, operator_step("permute", {(*inner)[0], constant(*order)})), ++count;
      }
    }
  }
  return count;
}

}  // namespace ab::programs::passes
