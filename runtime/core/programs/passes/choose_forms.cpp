// Where exported and Core ATen graphs say one thing in several ways, this chooses one for the other passes.
#include <numeric>

#include "core/programs/passes/passes.h"

namespace ab::programs::passes {
namespace {

std::optional<Step> as_permutation(const Editor& graph, const Step& step) {
  const std::optional<TensorType> type = graph.type(step[0]);
  if (!type || type->rank() < 2 || (step.is("t") && type->rank() > 2)) return std::nullopt;
  const int64_t rank = type->rank();
  const std::optional<int64_t> a = step.is("transpose.int") ? constant_integer(step[1]) : -1;
  const std::optional<int64_t> b = step.is("transpose.int") ? constant_integer(step[2]) : -2;
  if (!a || !b || std::min(*a, *b) < -rank || std::max(*a, *b) >= rank) return std::nullopt;
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[(*a + rank) % rank], order[(*b + rank) % rank]);
  return operator_step("permute", {step[0], constant(order)});
}

std::optional<Step> usual_form(const Editor& graph, const Step& step) {
  if (!step.gives_only_first()) return std::nullopt;
  // A view is impossible for some layouts, and the passes change layouts.
  if (step.is("view", "_unsafe_view") && !graph.is_written(step[0])) return operator_step("reshape", step.operands);
  if (step.is("transpose.int", "t", "mT")) return as_permutation(graph, step);
  if (step.is("native_layer_norm")) return operator_step("layer_norm", step.operands);
  if (step.is("max_pool2d_with_indices")) return operator_step("max_pool2d", step.operands);
  if (step.is("_softmax") && constant_integer(step[2]) == 0) return operator_step("softmax.int", {step[0], step[1]});
  return std::nullopt;
}

}  // namespace

int choose_forms(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (std::optional<Step> usual = usual_form(graph, step)) graph.replace(step, std::move(*usual)), ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
