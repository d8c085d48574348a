// A layer adds its residual and applies its activation while each tile of the result is still in registers.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// The step of the layer that gives the operand, if it has no activation yet and `step` can take its place.
const Step* open_layer(const Editor& graph, const Operand& operand, const Step& step) {
  const Step* const source = graph.sole_source(operand, step);
  const auto* const layer = source ? dynamic_cast<const kernels::Layer*>(source->kernel.get()) : nullptr;
  if (!layer || layer->activation.kind != simd::Unary::Kind::kIdentity || graph.is_pinned(operand)) return nullptr;
  const std::optional<TensorType> before = graph.type(operand), after = graph.type(step.result());
  return before && after && before->is_like(*after) ? source : nullptr;
}

kernels::Layer& layer_of(const Step& step) { return static_cast<kernels::Layer&>(*step.kernel); }

bool fuse_activation(Editor& graph, Step& step, const Operand& input, simd::Unary activation) {
  const Step* const layer = open_layer(graph, input, step);
  if (!layer) return false;
  layer_of(*layer).activation = activation;
  graph.replace(step, kernel_step(layer->name, layer->kernel, layer->operands));
  return true;
}

bool fuse_residual(Editor& graph, Step& step) {
  for (const auto& [input, residual] : either_order(&step, simd::Binary::kAdd)) {
    const Step* const layer = open_layer(graph, input, step);
    if (!layer || !layer_of(*layer).takes_residual() || input.slot == residual.slot) continue;
    if (layer->operands.size() > 1 && !is_none((*layer)[1])) continue;
    if (!graph.type(residual) || !graph.type(residual)->is_like(*graph.type(input))) continue;
    std::vector<Operand> operands = layer->operands;
    operands.resize(std::max<size_t>(operands.size(), 2));
    operands[1] = residual;
    graph.replace(step, kernel_step(layer->name, layer->kernel, std::move(operands)));
    return true;
  }
  return false;
}

// Core ATen writes SiLU as x * sigmoid(x).
void restore_silu(Editor& graph, Step& step) {
  for (const auto& [input, gate] : either_order(&step, simd::Binary::kMul)) {
    const Step* const sigmoid = graph.sole_source(gate, step);
    if (sigmoid && sigmoid->is("sigmoid") && input.slot != kNoSlot && (*sigmoid)[0].slot == input.slot &&
        graph.is_float_on_cpu(input)) {
      return graph.replace(step, operator_step("silu", {input}));
    }
  }
}

}  // namespace

int fuse_activations(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (graph.is_pinned(step.result())) continue;
    restore_silu(graph, step);
    const std::optional<simd::Unary> activation = unary_of(step);
    count += activation ? fuse_activation(graph, step, step[0], *activation) : fuse_residual(graph, step);
  }
  return count;
}

}  // namespace ab::programs::passes
