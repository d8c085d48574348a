// Each tree of elementwise operators becomes one kernel, which goes over memory once.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

using kernels::Term;

bool is_elementwise(const Editor& graph, const Step& step) {
  const bool is_binary = binary_of(step).has_value();
  if ((!is_binary && !unary_of(step)) || !graph.is_float_on_cpu(step.result()) || graph.is_pinned(step.result()))
    return false;
  const auto suits = [&](const Operand& operand) {
    const std::optional<double> number = constant_number(operand);
    // ATen refuses some numbers that float32 cannot hold.
    return number ? std::isfinite(float(*number)) == std::isfinite(*number) : graph.is_float_on_cpu(operand);
  };
  return suits(step[0]) && (!is_binary || suits(step[1])) &&
         !(is_constant(step[0]) && (!is_binary || is_constant(step[1])));
}

class FormulaBuilder {
 public:
  FormulaBuilder(const Editor& graph, const Step& root) : graph_(graph), root_(root) { add_operation(root); }

  Step finish() && {
    return kernel_step("elementwise", kernels::formula(std::move(operations_)), std::move(operands_));
  }

 private:
  Term add_operation(const Step& step) {
    ++absorbed_;
    kernels::Operation operation{{}, term_of(step[0])};
    if (const std::optional<simd::Binary> binary = binary_of(step)) {
      operation.function = *binary;
      operation.b = term_of(step[1]);
    } else {
      operation.function = *unary_of(step);
    }
    operations_.push_back(operation);
    return {Term::Source::kOperation, operations_.size() - 1};
  }

  Term term_of(const Operand& operand) {
    if (const std::optional<double> number = constant_number(operand))
      return {Term::Source::kNumber, 0, float(*number)};
    if (const auto known = terms_.find(operand.slot); known != terms_.end()) return known->second;
    const Step* const source = graph_.sole_source(operand, root_);
    // A smaller tensor would be computed anew for each element that it is broadcast to.
    const bool absorbs = source && absorbed_ < kernels::kMostOperations && is_elementwise(graph_, *source) &&
                         graph_.type(operand)->is_like(*graph_.type(root_.result()));
    if (!absorbs) operands_.push_back(operand);
    const Term term = absorbs ? add_operation(*source) : Term{Term::Source::kOperand, operands_.size() - 1};
    if (operand.slot != kNoSlot) terms_[operand.slot] = term;
    return term;
  }

  const Editor& graph_;
  const Step& root_;
  size_t absorbed_ = 0;
  std::vector<kernels::Operation> operations_;
  std::vector<Operand> operands_;
  std::map<Slot, Term> terms_;
};

}  // namespace

int fuse_elementwise(Editor& graph) {
  int count = 0;
  // From the end, so that each tree is met at its root.
  for (auto step = graph.steps().rbegin(); step != graph.steps().rend(); ++step) {
    if (is_elementwise(graph, *step)) graph.replace(*step, FormulaBuilder(graph, *step).finish()), ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
