// Core ATen writes `linear` and `matmul` as products of two or three dimensions between reshapes. This undoes that, and
// makes any product with a constant matrix a linear layer.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// The operand, and each tensor that it is a reshape of, nearest first.
std::vector<Operand> unreshaped(const Editor& graph, const Operand& operand, const Step& user) {
  std::vector<Operand> forms{operand};
  for (const Step* step; (step = graph.source(forms.back(), user)) && step->is("reshape");) forms.push_back((*step)[0]);
  return forms;
}

std::optional<Step> as_linear(const Editor& graph, const Step& step) {
  const bool has_bias = step.is("addmm") && constant_number(step[3]) == 1 && constant_number(step[4]) == 1;
  if (!has_bias && !step.is("mm", "matmul")) return std::nullopt;
  const at::Tensor matrix = constant_tensor(step[has_bias + 1]),
                   bias = has_bias ? constant_tensor(step[0]) : at::Tensor();
  const std::optional<TensorType> input = graph.type(step[has_bias]);
  if (!matrix.defined() || matrix.dim() != 2 || !input || input->rank() < 2) return std::nullopt;
  if (has_bias && !(bias.defined() && bias.dim() == 1 && bias.size(0) == matrix.size(1))) return std::nullopt;
  return operator_step("linear", {step[has_bias], constant(matrix.t()), constant(bias)});
}

// The first form of the operand that has those sizes in front, and then as many last sizes as `kept` unchanged.
std::optional<Operand> with_leading_sizes(const Editor& graph, const Operand& operand, const Step& user,
                                          c10::IntArrayRef leading, int64_t kept) {
  const std::optional<TensorType> flat = graph.type(operand);
  if (!flat || flat->rank() < kept) return std::nullopt;
  std::vector<int64_t> wanted = leading.vec();
  wanted.insert(wanted.end(), flat->sizes.end() - kept, flat->sizes.end());
  for (const Operand& form : unreshaped(graph, operand, user)) {
    if (const auto type = graph.type(form); type && type->sizes == wanted) return form;
  }
  return std::nullopt;
}

std::optional<Step> without_reshapes(const Editor& graph, const Step& step) {
  const Step* const product = step.is("reshape") ? graph.sole_source(step[0], step) : nullptr;
  if (!product || !product->is("linear", "bmm")) return std::nullopt;
  const int64_t kept = product->is("linear") ? 1 : 2;
  const std::optional<TensorType> flat = graph.type(step[0]), type = graph.type(step.result());
  if (!flat || !type || flat->rank() != kept + 1 || type->rank() <= kept ||
      !std::equal(flat->sizes.begin() + 1, flat->sizes.end(), type->sizes.end() - kept)) {
    return std::nullopt;
  }
  const c10::IntArrayRef leading = c10::IntArrayRef(type->sizes).slice(0, type->rank() - kept);
  const std::optional<Operand> left = with_leading_sizes(graph, (*product)[0], step, leading, kept);
  if (!left) return std::nullopt;
  if (kept == 1)
    return weights_of(*product) ? std::optional(operator_step("linear", {*left, (*product)[1], (*product)[2]}))
                                : std::nullopt;
  const std::optional<Operand> right = with_leading_sizes(graph, (*product)[1], step, leading, kept);
  return right ? std::optional(operator_step("matmul", {*left, *right})) : std::nullopt;
}

}  // namespace

int restore_products(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (!step.gives_only_first() || graph.is_pinned(step.result())) continue;
    std::optional<Step> restored = as_linear(graph, step);
    if (!restored) restored = without_reshapes(graph, step);
    if (restored) graph.replace(step, std::move(*restored)), ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
