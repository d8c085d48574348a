#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

std::optional<simd::Unary> clamp_of(const Operand& low, const Operand& high) {
  constexpr double kUnbounded = std::numeric_limits<double>::infinity();
  const std::optional<double> least = is_none(low) ? -kUnbounded : constant_number(low);
  const std::optional<double> most = is_none(high) ? kUnbounded : constant_number(high);
  // ATen has rules of its own for no bounds, crossed ones, NaN and those that float32 cannot hold.
  const auto fits = [](double bound) { return std::isinf(bound) || std::isfinite(float(bound)); };
  if (!least || !most || !(*least <= *most) || !fits(*least) || !fits(*most) || (is_none(low) && is_none(high))) {
    return std::nullopt;
  }
  return simd::Unary{simd::Unary::Kind::kClamp, float(*least), float(*most)};
}

}  // namespace

std::optional<simd::Unary> unary_of(const Step& step) {
  using enum simd::Unary::Kind;
  static const std::map<std::string, simd::Unary::Kind> kPlain{{"silu", kSilu},
                                                               {"sigmoid", kSigmoid},
                                                               {"tanh", kTanh},
                                                               {"hardsigmoid", kHardsigmoid},
                                                               {"hardswish", kHardswish},
                                                               {"exp", kExp},
                                                               {"neg", kNeg},
                                                               {"abs", kAbs},
                                                               {"sqrt", kSqrt},
                                                               {"rsqrt", kRsqrt},
                                                               {"reciprocal", kReciprocal},
                                                               {"square", kSquare}};
  if (!step.op || step.kernel) return std::nullopt;
  if (const auto found = kPlain.find(step.name); found != kPlain.end()) return simd::Unary{found->second};
  if (step.is("relu")) return clamp_of(constant(0), {});
  if (step.is("relu6")) return clamp_of(constant(0), constant(6));
  if (step.is("clamp", "hardtanh")) return clamp_of(step[1], step[2]);
  if (step.is("clamp_min")) return clamp_of(step[1], {});
  if (step.is("clamp_max")) return clamp_of({}, step[1]);
  if (step.is("gelu") && step[1].constant == "none") return simd::Unary{kGelu};
  if (step.is("gelu") && step[1].constant == "tanh") return simd::Unary{kGeluTanh};
  if (step.is("leaky_relu") && constant_number(step[1]))
    return simd::Unary{kLeakyRelu, float(*constant_number(step[1]))};
  if (step.is("pow.Tensor_Scalar") && constant_number(step[1]) == 2) return simd::Unary{kSquare};
  if (step.is("pow.Tensor_Scalar") && constant_number(step[1]) == 3) return simd::Unary{kCube};
  return std::nullopt;
}

std::optional<simd::Binary> binary_of(const Step& step) {
  using enum simd::Binary;
  if (step.is("add.Tensor", "add.Scalar") && constant_number(step[2]) == 1) return kAdd;
  if (step.is("sub.Tensor", "sub.Scalar") && constant_number(step[2]) == 1) return kSub;
  if (step.is("mul.Tensor", "mul.Scalar")) return kMul;
  if (step.is("div.Tensor", "div.Scalar")) return kDiv;
  if (step.is("maximum")) return kMaximum;
  if (step.is("minimum")) return kMinimum;
  return std::nullopt;
}

std::vector<OperandPair> either_order(const Step* step, simd::Binary operation) {
  if (!step || binary_of(*step) != operation) return {};
  return {{(*step)[0], (*step)[1]}, {(*step)[1], (*step)[0]}};
}

Operand without_factor(const Editor& graph, Operand operand, const Step& user, double& factor) {
  const Step* const step = graph.source(operand, user);
  const auto is_usual = [](std::optional<double> number) { return number && *number > 1e-9 && *number < 1e9; };
  for (const auto& [rest, number] : either_order(step, simd::Binary::kMul)) {
    if (is_usual(constant_number(number)) && graph.is_float_on_cpu(rest))
      return factor *= *constant_number(number), rest;
  }
  if (step && binary_of(*step) == simd::Binary::kDiv && is_usual(constant_number((*step)[1])) &&
      graph.is_float_on_cpu((*step)[0])) {
    return factor /= *constant_number((*step)[1]), (*step)[0];
  }
  return operand;
}

bool is_last_dimension(const Operand& operand, int64_t rank) {
  std::optional<int64_t> dimension = constant_integer(operand);
  if (const auto list = constant_integers(operand); list && list->size() == 1) dimension = list->front();
  return rank > 0 && (dimension == -1 || dimension == rank - 1);
}

bool is_convolution(const Step& step) {
  return step.is("conv1d", "conv2d", "conv3d", "conv1d.padding", "conv2d.padding", "conv3d.padding") ||
         (step.is("convolution") && constant_integer(step[6]) == 0);
}

std::optional<Weights> weights_of(const Step& step) {
  if (!step.is("linear") && !is_convolution(step)) return std::nullopt;
  const at::Tensor weight = constant_tensor(step[1]), bias = constant_tensor(step[2]);
  if (!weight.defined() || weight.numel() == 0 || (step.is("linear") ? weight.dim() != 2 : weight.dim() < 3)) {
    return std::nullopt;
  }
  const bool suits = bias.defined() && bias.dim() == 1 && bias.size(0) == weight.size(0) &&
                     bias.dtype() == weight.dtype() && bias.device() == weight.device();
  return suits || is_none(step[2]) ? std::optional(Weights{weight, bias}) : std::nullopt;
}

std::set<const void*> shared_weights(Editor& graph) {
  std::set<const void*> seen, shared;
  for (const Step& step : graph.steps()) {
    const std::optional<Weights> weights = weights_of(step);
    if (weights && !seen.insert(weights->weight.const_data_ptr()).second)
      shared.insert(weights->weight.const_data_ptr());
  }
  return shared;
}

std::optional<kernels::Window> window_of(int64_t dimensions, const Operand& size, const Operand& stride,
                                         const Operand& padding, const Operand& dilation) {
  if (dimensions != 1 && dimensions != 2) return std::nullopt;
  kernels::Window window{dimensions};
  const auto read = [&](const Operand& operand, int64_t simd::Slide::* field, int64_t least) {
    const std::optional<std::vector<int64_t>> numbers = constant_integers(operand);
    if (!numbers || numbers->empty() || std::ssize(*numbers) > dimensions) return false;
    window.across.*field = numbers->back();
    if (dimensions == 2) window.down.*field = numbers->front();
    // The limit keeps every product of them far from overflowing.
    return std::ranges::all_of(*numbers, [&](int64_t number) { return number >= least && number <= 1 << 14; });
  };
  const bool is_valid = read(size, &simd::Slide::size, 1) && read(stride, &simd::Slide::stride, 1) &&
                        read(padding, &simd::Slide::padding, 0) && read(dilation, &simd::Slide::dilation, 1);
  return is_valid ? std::optional(window) : std::nullopt;
}

void for_each_constant_tensor(Operand& operand, c10::function_ref<void(at::Tensor&)> change) {
  for (Operand& item : operand.items) for_each_constant_tensor(item, change);
  if (!is_constant(operand)) return;
  const auto changed = [&](c10::IValue value) {
    if (value.isTensor() && value.toTensor().defined()) change(value.toTensor());
    return value;
  };
  if (operand.constant.isList()) {
    // A copy, since other operands may hold the same list.
    const c10::impl::GenericList list = operand.constant.toList().copy();
    for (size_t i = 0; i < list.size(); ++i) list.set(i, changed(list.get(i)));
    operand.constant = list;
  } else {
    operand.constant = changed(operand.constant);
  }
}

}  // namespace ab::programs::passes
