// Gives layer norm and RMS norm over the last dimension to one kernel. RMS norm is usually written out.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

struct Norm {
  Operand input, weight, bias;
  bool is_centred;
  double epsilon;
};

std::optional<Norm> norm_operator(const Step& step) {
  if (!step.is("layer_norm", "rms_norm")) return std::nullopt;
  const bool is_centred = step.is("layer_norm");
  const std::optional<std::vector<int64_t>> shape = constant_integers(step[1]);
  const Operand& given = step[is_centred ? 4 : 3];
  const std::optional<double> epsilon = is_none(given) ? std::numeric_limits<float>::epsilon() : constant_number(given);
  if (!shape || shape->size() != 1 || !epsilon) return std::nullopt;
  return Norm{step[0], step[2], is_centred ? step[3] : Operand(), is_centred, *epsilon};
}

// x * rsqrt(mean(x ** 2) + epsilon).
std::optional<Norm> written_rms_norm(const Editor& graph, const Step* product, const Step& root) {
  for (const auto& [input, factor] : either_order(product, simd::Binary::kMul)) {
    const Step* const inverse = graph.source(factor, root);
    const std::optional<TensorType> type = graph.type(input);
    if (!inverse || !inverse->is("rsqrt") || !type || input.slot == kNoSlot) continue;
    for (const auto& [variance, epsilon] : either_order(graph.source((*inverse)[0], root), simd::Binary::kAdd)) {
      const Step* const mean = graph.source(variance, root);
      if (!mean || !mean->is("mean.dim") || !constant_number(epsilon) || !is_last_dimension((*mean)[1], type->rank()) ||
          constant_integer((*mean)[2]) != 1 || !is_none((*mean)[3])) {
        continue;
      }
      const Step* const square = graph.source((*mean)[0], root);
      if (!square || square->operands.empty() || (*square)[0].slot != input.slot) continue;
      const std::optional<simd::Unary> function = unary_of(*square);
      if ((function && function->kind == simd::Unary::Kind::kSquare) ||
          (binary_of(*square) == simd::Binary::kMul && (*square)[1].slot == input.slot)) {
        return Norm{input, {}, {}, false, *constant_number(epsilon)};
      }
    }
  }
  return std::nullopt;
}

std::optional<Norm> weighted_rms_norm(const Editor& graph, const Step& step) {
  for (const auto& [normalized, weight] : either_order(&step, simd::Binary::kMul)) {
    std::optional<Norm> norm = written_rms_norm(graph, graph.sole_source(normalized, step), step);
    if (norm && !is_none(weight)) return norm->weight = weight, norm;
  }
  return std::nullopt;
}

bool apply_norm(Editor& graph, Step& step, const std::optional<Norm>& norm) {
  if (!norm || !graph.is_float_on_cpu(norm->input) || !graph.is_float_on_cpu(step.result())) return false;
  const TensorType type = *graph.type(norm->input);
  if (type.rank() == 0 || type.sizes.back() <= 0 || graph.is_pinned(step.result())) return false;
  const std::vector row{type.sizes.back()};
  for (const Operand& operand : {norm->weight, norm->bias}) {
    if (!is_none(operand) && !(graph.is_float_on_cpu(operand) && graph.type(operand)->sizes == row)) return false;
  }
  if (step.is("layer_norm", "rms_norm") && constant_integers(step[1]) != row) return false;
  graph.replace(step, kernel_step(norm->is_centred ? "layer_norm" : "rms_norm",
                                  kernels::normalization(row[0], norm->is_centred, norm->epsilon),
                                  {norm->input, norm->weight, norm->bias}));
  return true;
}

}  // namespace

int fuse_norms(Editor& graph) {
  int count = 0;
  // From the end, so that a norm's weight is met before the rest of it.
  for (auto step = graph.steps().rbegin(); step != graph.steps().rend(); ++step) {
    count += apply_norm(graph, *step, norm_operator(*step)) ||
             apply_norm(graph, *step, weighted_rms_norm(graph, *step)) ||
             apply_norm(graph, *step, written_rms_norm(graph, &*step, *step));
  }
  return count;
}

}  // namespace ab::programs::passes
