// A batch norm in evaluation, a constant factor or a constant offset after a layer goes into the weight and bias.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// input * scale + shift, with an element of each for every channel, in float64.
struct Affine {
  at::Tensor scale, shift;
};

std::optional<Affine> of_batch_norm(const Step& step) {
  const bool is_core = step.is("_native_batch_norm_legit_no_training");
  if (!is_core && !(step.is("batch_norm") && step.is_pure)) return std::nullopt;
  const at::Tensor mean = constant_tensor(step[3]);
  const std::optional<double> epsilon = constant_number(step[is_core ? 6 : 7]);
  if (!mean.defined() || mean.dim() != 1 || !epsilon || !constant_tensor(step[4]).defined()) return std::nullopt;
  at::Tensor parts[5];
  for (size_t place = 1; place <= 4; ++place) {
    const at::Tensor given = is_none(step[place]) ? at::full_like(mean, place == 1) : constant_tensor(step[place]);
    if (!given.defined() || given.sizes() != mean.sizes() || given.is_meta()) return std::nullopt;
    parts[place] = given.cpu().to(at::kDouble);
  }
  const at::Tensor scale = parts[1] / (parts[4] + *epsilon).sqrt();
  return Affine{scale, parts[2] - parts[3] * scale};
}

// `trailing` dimensions follow the channels.
std::optional<Affine> of_arithmetic(const Step& step, const Operand& other, int64_t channels, int64_t trailing) {
  at::Tensor values = constant_tensor(other);
  if (const std::optional<double> number = constant_number(other)) values = at::full({1}, *number, at::kDouble);
  if (!values.defined() || values.is_meta() || values.is_complex()) return std::nullopt;
  const bool is_per_channel =
      values.numel() == channels && values.dim() > trailing && values.size(-1 - trailing) == channels;
  if (values.numel() != 1 && !is_per_channel) return std::nullopt;
  values = values.cpu().to(at::kDouble).flatten().expand({channels});
  if (binary_of(step) == simd::Binary::kAdd) return Affine{at::ones_like(values), values};
  return Affine{values, at::zeros_like(values)};
}

bool fold(Editor& graph, const std::set<const void*>& shared, Step& step, const Operand& input,
          const std::optional<Operand>& other) {
  Step* const layer = graph.sole_source(input, step);
  const std::optional<Weights> weights = layer ? weights_of(*layer) : std::nullopt;
  const std::optional<TensorType> before = graph.type(input), after = graph.type(step.result());
  if (!weights || !before || !after || !before->is_like(*after) || graph.is_pinned(input)) return false;
  const at::Tensor& weight = weights->weight;
  if (shared.contains(weight.const_data_ptr())) return false;
  // With fewer digits, rounding the new weights would show.
  if ((weight.scalar_type() != at::kFloat && weight.scalar_type() != at::kDouble) || weight.is_meta()) return false;
  const int64_t channels = weight.size(0), trailing = weight.dim() - 2;
  if (!other && before->rank() != trailing + 2) return false;
  const std::optional<Affine> affine = other ? of_arithmetic(step, *other, channels, trailing) : of_batch_norm(step);
  if (!affine || affine->scale.numel() != channels) return false;
  // An infinite factor would meet weights of both signs, and give NaN where the layer's result gave an infinity.
  if (!affine->scale.abs().lt(1e9).all().item<bool>()) return false;

  at::Tensor bias = affine->shift;
  if (weights->bias.defined()) bias = bias + weights->bias.cpu() * affine->scale;
  std::vector<int64_t> column(weight.dim(), 1);
  column[0] = channels;
  const auto like_weight = [&](const at::Tensor& tensor) {
    return tensor.to(weight.scalar_type()).to(weight.device());
  };
  if (!affine->scale.eq(1).all().item<bool>()) {
    graph.set_operand(*layer, 1, constant(weight * like_weight(affine->scale).reshape(column)));
  }
  graph.set_operand(*layer, 2, constant(like_weight(bias)));
  graph.forward(step.result(), input);
  return true;
}

}  // namespace

int fold_norms(Editor& graph) {
  int count = 0;
  const std::set<const void*> shared = shared_weights(graph);
  for (Step& step : graph.steps()) {
    if (!step.op || step.operands.empty() || !step.gives_only_first() || graph.is_pinned(step.result())) continue;
    bool is_folded = step.is("batch_norm", "_native_batch_norm_legit_no_training") &&
                     fold(graph, shared, step, Operand(step[0]), {});
    for (const simd::Binary operation : {simd::Binary::kMul, simd::Binary::kAdd}) {
      for (const auto& [input, other] : either_order(&step, operation)) {
        is_folded = is_folded || (is_constant(other) && fold(graph, shared, step, input, other));
      }
    }
    count += is_folded;
  }
  return count;
}

}  // namespace ab::programs::passes
