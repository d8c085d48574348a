// Removes what gives back the values that it was given: dropout in evaluation, casts to the same dtype, views of the
// whole, and copies of tensors that nothing changes.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// It returns the very tensor.
bool returns_operand(const Step& step, bool keeps_type) {
  if (step.is("dropout", "dropout_", "feature_dropout", "feature_dropout_", "alpha_dropout", "alpha_dropout_",
              "feature_alpha_dropout", "feature_alpha_dropout_")) {
    const std::optional<double> chance = constant_number(step[1]);
    return chance == 0 || (chance >= 0 && chance <= 1 && constant_integer(step[2]) == 0);
  }
  if (step.is("to.dtype", "to.device", "to.dtype_layout", "to.other")) {
    const size_t count = step.operands.size();
    const bool may_pin = step.is("to.dtype_layout") && constant_integer(step[4]) == 1;
    return keeps_type && !may_pin && constant_integer(step[count - 2]) == 0 && is_none(step[count - 1]);
  }
  return step.is("detach_", "lift_fresh") || (step.is("type_as") && keeps_type);
}

bool is_whole_slice(const Step& step, const TensorType& type) {
  const std::optional<int64_t> end = is_none(step[3]) ? INT64_MAX : constant_integer(step[3]);
  const bool is_fixed = std::ranges::all_of(type.sizes, [](int64_t size) { return size >= 0; });
  // Export takes a dynamic size to be at least 2, but a call may give less, so equal expressions prove nothing.
  return is_fixed ||
         (constant_integer(step[4]) == 1 && (is_none(step[2]) || constant_integer(step[2]) == 0) && end == INT64_MAX);
}

// It returns another tensor, with the same values.
bool copies_values(const Step& step, const TensorType& type) {
  if (step.is("slice.Tensor")) return is_whole_slice(step, type);
  if (step.is("permute")) {
    const std::optional<std::vector<int64_t>> order = constant_integers(step[1]);
    return order && std::ranges::is_sorted(*order) && (order->empty() || order->front() == 0);
  }
  if (step.is("mul.Tensor", "mul.Scalar", "div.Tensor", "div.Scalar")) {
    return constant_number(step[1]) == 1 && !c10::isComplexType(type.dtype);
  }
  // Adding zero to a floating-point number changes the sign of -0.
  if (step.is("add.Tensor", "add.Scalar"))
    return constant_number(step[1]) == 0 && c10::isIntegralType(type.dtype, false);
  return step.is("alias", "detach", "reshape", "expand", "contiguous", "clone", "lift_fresh_copy", "_to_copy");
}

}  // namespace

int remove_identities(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    if (!step.op || step.operands.empty() || step.targets.size() > 1) continue;
    const Operand given = step[0], result = step.result();
    const std::optional<TensorType> before = graph.type(given), after = graph.type(result);
    const bool keeps_type = before && after && before->is_like(*after);
    const bool is_free = !graph.is_written(given) && !graph.is_pinned(result) && !graph.is_returned(result);
    if (!returns_operand(step, keeps_type) && !(keeps_type && is_free && copies_values(step, *before))) continue;
    graph.forward(result, given);
    graph.remove(step);
    ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
