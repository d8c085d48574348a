// Linear layers that have one input, such as those of a query, a key and a value, become one layer and slices of it.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

bool can_merge(const Editor& graph, const Step& step) {
  return step.is("linear") && weights_of(step) && graph.is_float_on_cpu(step[1]) && graph.type(step.result()) &&
         graph.type(step.result())->rank() > 0 && !graph.is_pinned(step.result()) && !graph.is_returned(step.result());
}

void merge(Editor& graph, const std::vector<Step*>& layers) {
  std::vector<at::Tensor> weights, biases;
  bool has_bias = false;
  for (const Step* layer : layers) {
    const auto [weight, bias] = *weights_of(*layer);
    weights.push_back(weight);
    biases.push_back(bias.defined() ? bias : weight.new_zeros({weight.size(0)}));
    has_bias = has_bias || bias.defined();
  }
  const at::Tensor weight = at::cat(weights), bias = has_bias ? at::cat(biases) : at::Tensor();
  TensorType type = *graph.type(layers[0]->result());
  type.sizes.back() = weight.size(0);
  const Operand whole = graph.insert_before(
      *layers[0], operator_step("linear", {(*layers[0])[0], constant(weight), constant(bias)}), type);
  int64_t end = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    const int64_t start = std::exchange(end, end + weights[i].size(0));
    graph.replace(*layers[i], operator_step("slice.Tensor", {whole, constant(-1), constant(start), constant(end)}));
  }
}

}  // namespace

int merge_products(Editor& graph) {
  // By their input and its width, in the graph's order.
  std::map<std::pair<Slot, int64_t>, std::vector<Step*>> groups;
  const std::set<const void*> shared = shared_weights(graph);
  for (Step& step : graph.steps()) {
    if (!can_merge(graph, step) || step[0].slot == kNoSlot) continue;
    if (shared.contains(weights_of(step)->weight.const_data_ptr())) continue;
    std::vector<Step*>& group = groups[{step[0].slot, weights_of(step)->weight.size(1)}];
    if (group.empty() || graph.is_unchanged_between(step[0], *group[0], step)) group.push_back(&step);
  }
  int count = 0;
  for (const auto& [input, layers] : groups) {
    if (layers.size() > 1) merge(graph, layers), ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
