// Finds the rotary embedding, x * cos + cat(-second half of x, first half of x) * sin, and gives it to one kernel.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// Whether the operand is one half of `whole`, along the last dimension: a slice, or a piece of a split.
bool is_half(const Editor& graph, const Operand& operand, const Operand& whole, int64_t which, const Step& root) {
  const TensorType type = *graph.type(whole);
  const int64_t half = type.sizes.back() / 2;
  if (const Step* const slice = graph.source(operand, root); slice && slice->is("slice.Tensor")) {
    const std::optional<int64_t> start = is_none((*slice)[2]) ? 0 : constant_integer((*slice)[2]);
    const std::optional<int64_t> end = is_none((*slice)[3]) ? 2 * half : constant_integer((*slice)[3]);
    return (*slice)[0].slot == whole.slot && is_last_dimension((*slice)[1], type.rank()) && start == which * half &&
           end && std::min(*end, 2 * half) == (which + 1) * half && constant_integer((*slice)[4]) == 1;
  }
  return std::ranges::any_of(graph.users(whole), [&](const Step* split) {
    if (!split->is("chunk", "split.Tensor", "split_with_sizes") || graph.is_written(whole) || split->targets.empty())
      return false;
    const std::optional<std::vector<Slot>>& pieces = split->targets[0].items;
    const std::optional<TensorType> piece = graph.type(operand);
    return pieces && pieces->size() == 2 && (*pieces)[which] == operand.slot && operand.slot != kNoSlot && piece &&
           is_last_dimension((*split)[2], type.rank()) && piece->rank() > 0 && piece->sizes.back() == half;
  });
}

bool is_rotation(const Editor& graph, const Operand& operand, const Operand& input, const Step& root) {
  const Step* const joined = graph.source(operand, root);
  if (!joined || !joined->is("cat") || (*joined)[0].items.size() != 2) return false;
  const std::vector<Operand>& halves = (*joined)[0].items;
  const Step* const negated = graph.source(halves[0], root);
  return is_last_dimension((*joined)[1], graph.type(input)->rank()) && negated && negated->is("neg") &&
         is_half(graph, (*negated)[0], input, 1, root) && is_half(graph, halves[1], input, 0, root);
}

// The input, the cosines and the sines.
std::optional<std::vector<Operand>> find_rotary(const Editor& graph, const Step& step) {
  const auto length = [&](const Operand& operand) -> int64_t {
    const bool has_rows = graph.is_float_on_cpu(operand) && graph.type(operand)->rank() > 0;
    return has_rows ? graph.type(operand)->sizes.back() : 0;
  };
  for (const auto& [straight, turned] : either_order(&step, simd::Binary::kAdd)) {
    for (const auto& [input, cos] : either_order(graph.sole_source(straight, step), simd::Binary::kMul)) {
      if (input.slot == kNoSlot || length(input) <= 0 || length(input) % 2 || length(cos) != length(input)) continue;
      for (const auto& [rotated, sin] : either_order(graph.sole_source(turned, step), simd::Binary::kMul)) {
        if (length(sin) == length(input) && is_rotation(graph, rotated, input, step))
          return std::vector{input, cos, sin};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

int fuse_rotary(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (graph.is_pinned(step.result())) continue;
    if (std::optional<std::vector<Operand>> operands = find_rotary(graph, step)) {
      graph.replace(step, kernel_step("rotary_embedding", kernels::rotary_embedding(), std::move(*operands))), ++count;
    }
  }
  return count;
}

}  // namespace ab::programs::passes
