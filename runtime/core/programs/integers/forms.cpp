#include "core/programs/integers/forms.h"

#include <ATen/ATen.h>

#include "core/programs/passes/patterns.h"

namespace ab::programs::integers {

using namespace passes;

namespace {

// Longer than any chain of views, casts and scales that a quantiser writes.
constexpr int kLongestChain = 12;

// These are functions of ours rather than operators, so only their labels name them.
bool calls(const Step& step, std::string_view name) {
  return step.function && !step.op && !step.kernel && step.is_pure && step.label.starts_with(name);
}

bool is_view(const Step& step) {
  return step.is("reshape", "permute", "alias", "detach", "flatten.using_ints", "unsqueeze", "contiguous");
}

bool is_cast(const Step& step) { return step.is("to.dtype", "to.dtype_layout", "to.device", "_to_copy"); }

// Runs a step with `first` as its first operand. The others must be constants.
at::Tensor applied(const Step& step, const at::Tensor& first) {
  Stack stack{first};
  for (size_t place = 1; place < step.operands.size(); ++place) {
    if (!is_constant(step[place])) return {};
    stack.push_back(step[place].constant);
  }
  step.op->callBoxed(&stack);
  return stack.at(0).toTensor();
}

at::Tensor computed_within(const Editor& graph, const Operand& operand, int depth) {
  const Step* const step = graph.producer(operand);
  if (!step) return constant_tensor(operand);
  if (depth == kLongestChain || graph.is_written(operand) || !(is_view(*step) || is_cast(*step))) return {};
  const at::Tensor first = computed_within(graph, (*step)[0], depth + 1);
  return first.defined() ? applied(*step, first) : first;
}

// A number or a tensor.
at::Tensor computed_numbers(const Editor& graph, const Operand& operand) {
  if (is_constant(operand) && !operand.constant.isTensor()) {
    const std::optional<double> number = is_none(operand) ? 0 : constant_number(operand);
    return number ? at::scalar_tensor(*number, at::kFloat) : at::Tensor();
  }
  const at::Tensor numbers = computed(graph, operand);
  return numbers.defined() && numbers.is_cpu() && !numbers.is_complex() ? numbers.to(at::kFloat) : at::Tensor();
}

// (steps - zero_points) * scales, in which all three have one shape. Repeated elements take no memory, until a reshape
// has to copy them.
struct Affine {
  at::Tensor steps, zero_points, scales;
  bool is_scaled;
};

// Gives each element of `steps` the numbers of its block.
std::optional<Affine> in_blocks(const at::Tensor& steps, c10::IntArrayRef block, const at::Tensor& zero_points,
                                const at::Tensor& scales) {
  if (std::ssize(block) != steps.dim() || !zero_points.defined() || !scales.defined()) return std::nullopt;
  std::vector<int64_t> split, counts;
  for (int64_t d = 0; d < steps.dim(); ++d) {
    if (block[d] < 1 || steps.size(d) % block[d]) return std::nullopt;
    split.insert(split.end(), {steps.size(d) / block[d], block[d]});
    counts.insert(counts.end(), {steps.size(d) / block[d], 1});
  }
  const auto spread = [&](const at::Tensor& numbers) {
    return (numbers.numel() == 1 ? numbers.reshape({}) : numbers.reshape(counts)).expand(split).reshape(steps.sizes());
  };
  return Affine{steps, spread(zero_points), spread(scales), true};
}

std::optional<Affine> of_dequantization(const Editor& graph, const Step& step) {
  const bool is_affine = calls(step, "torchao.dequantize_affine.");
  if (!is_affine && !calls(step, "quantized_decomposed.dequantize_per_")) return std::nullopt;
  const at::Tensor steps = computed(graph, step[0]);
  if (!steps.defined() || steps.scalar_type() != at::kChar || steps.dim() < 2) return std::nullopt;
  std::vector<int64_t> block = steps.sizes().vec();
  if (is_affine) {
    block = constant_integers(step[1]).value_or(std::vector<int64_t>());
  } else if (calls(step, "quantized_decomposed.dequantize_per_channel.") && constant_integer(step[3])) {
    block.at(c10::maybe_wrap_dim(*constant_integer(step[3]), steps.dim())) = 1;
  } else if (calls(step, "quantized_decomposed.dequantize_per_channel_group.") && constant_integer(step[6])) {
    block.assign(steps.dim(), 1);
    block.back() = std::min(*constant_integer(step[6]), steps.size(-1));
  } else if (!calls(step, "quantized_decomposed.dequantize_per_tensor.")) {
    return std::nullopt;
  }
  return in_blocks(steps, block, computed_numbers(graph, step[is_affine + 2]),
                   computed_numbers(graph, step[is_affine + 1]));
}

std::optional<Affine> affine_of(const Editor& graph, const Operand& operand, int depth) {
  const Step* const step = graph.producer(operand);
  if (!step || depth == kLongestChain || graph.is_written(operand) || !graph.is_float_on_cpu(operand)) return {};
  if (const std::optional<Operand> narrow = before_cast(graph, operand, at::kFloat)) {
    const at::Tensor steps = holds_bytes(graph, *narrow) ? computed(graph, *narrow) : at::Tensor();
    if (!steps.defined() || steps.scalar_type() != at::kChar) return std::nullopt;
    const at::Tensor zero = at::zeros({}, at::kFloat);
    return Affine{steps, zero.expand_as(steps), (zero + 1).expand_as(steps), false};
  }
  const std::optional<simd::Binary> operation = binary_of(*step);
  const bool scales = operation == simd::Binary::kMul, shifts = operation == simd::Binary::kSub;
  if (!is_view(*step) && !scales && !shifts) return of_dequantization(graph, *step);
  std::optional<Affine> affine = affine_of(graph, (*step)[0], depth + 1);
  if (!affine) return std::nullopt;
  if (is_view(*step)) {
    for (at::Tensor* part : {&affine->steps, &affine->zero_points, &affine->scales}) {
      if (!(*part = applied(*step, *part)).defined()) return std::nullopt;
    }
    return affine;
  }
  const at::Tensor numbers = computed_numbers(graph, (*step)[1]);
  if (affine->is_scaled || !numbers.defined() || !at::is_expandable_to(numbers.sizes(), affine->steps.sizes()))
    return {};
  if (shifts && affine->zero_points.any().item<bool>()) return std::nullopt;
  (scales ? affine->scales : affine->zero_points) = numbers.expand_as(affine->steps);
  affine->is_scaled = scales;
  return affine;
}

// The longest stretch such that the numbers change only where one ends, along any row of the matrix.
int64_t group_length(const at::Tensor& numbers) {
  int64_t length = numbers.size(1);
  if (numbers.stride(1) == 0) return length;
  const at::Tensor changes = numbers.slice(1, 1).ne(numbers.slice(1, 0, -1)).any(0).nonzero().contiguous();
  for (int64_t i = 0; i < changes.numel(); ++i) length = std::gcd(length, changes.const_data_ptr<int64_t>()[i] + 1);
  return length;
}

// Whether a block of torchao's is a row, or the whole tensor.
bool is_by_row(const Editor& graph, const Operand& tensor, const Operand& block) {
  const std::optional<TensorType> type = graph.type(tensor);
  const std::optional<std::vector<int64_t>> sizes = constant_integers(block);
  if (!type || !sizes || sizes->empty() || std::ssize(*sizes) != type->rank()) return false;
  return *sizes == type->sizes || (sizes->back() == type->sizes.back() &&
                                   std::all_of(sizes->begin(), sizes->end() - 1, [](int64_t n) { return n == 1; }));
}

bool is_whole(const Editor& graph, const Operand& zero_point) {
  const std::optional<TensorType> type = graph.type(zero_point);
  return !type || c10::isIntegralType(type->dtype, false);
}

// It has an element for each row of `tensor`, and broadcasts so.
bool is_column_of(const Editor& graph, const Operand& numbers, const Operand& tensor) {
  const std::optional<TensorType> type = graph.type(numbers);
  std::optional<TensorType> rows = graph.type(tensor);
  if (!type || !rows || rows->rank() == 0) return false;
  rows->sizes.back() = 1;
  return type->sizes == rows->sizes;
}

}  // namespace

at::Tensor computed(const Editor& graph, const Operand& operand) { return computed_within(graph, operand, 0); }

bool holds_bytes(const Editor& graph, const Operand& operand) {
  const std::optional<TensorType> type = graph.type(operand);
  return type && type->device.is_cpu() && (type->dtype == at::kChar || type->dtype == at::kByte);
}

std::optional<Operand> before_cast(const Editor& graph, const Operand& operand, c10::ScalarType dtype) {
  const Step* const step = graph.producer(operand);
  const std::optional<TensorType> type = graph.type(operand);
  return step && is_cast(*step) && type && type->dtype == dtype ? std::optional((*step)[0]) : std::nullopt;
}

Operand before_reshapes(const Editor& graph, Operand operand, const Step& user) {
  for (const Step* step; (step = graph.source(operand, user)) && step->is("reshape"); operand = (*step)[0]) {
    const std::optional<TensorType> before = graph.type((*step)[0]), after = graph.type(operand);
    if (!before || !after || before->rank() == 0 || after->rank() == 0 || before->sizes.back() != after->sizes.back())
      break;
  }
  return operand;
}

std::optional<QuantizedLayer> quantized_weight(const Editor& graph, const Operand& operand, bool is_transposed) {
  const std::optional<Affine> affine = affine_of(graph, operand, 0);
  if (!affine || affine->steps.dim() < 2 || affine->steps.numel() == 0) return std::nullopt;
  if (is_transposed && affine->steps.dim() != 2) return std::nullopt;
  const auto by_output = [&](const at::Tensor& tensor) { return is_transposed ? tensor.t() : tensor; };
  at::Tensor zero_points = by_output(affine->zero_points).flatten(1), scales = by_output(affine->scales).flatten(1);
  const int64_t length = std::gcd(group_length(zero_points), group_length(scales));
  zero_points = zero_points.slice(1, 0, {}, length), scales = scales.slice(1, 0, {}, length);
  // Shorter groups would save little memory.
  const bool is_compact = length >= 16 || scales.size(1) == 1;
  if (!is_compact || !zero_points.to(at::kChar).to(at::kFloat).equal(zero_points)) return std::nullopt;
  return QuantizedLayer{by_output(affine->steps), zero_points.to(at::kChar), scales.contiguous(), {}};
}

std::optional<Conversion> as_quantization(const Editor& graph, const Step& step) {
  std::optional<Conversion> found;
  if (calls(step, "quantized_decomposed.quantize_per_tensor.")) {
    found = {step[0], step[1], step[2], constant_integer(step[3]), constant_integer(step[4])};
  } else if (calls(step, "torchao.quantize_affine.") && is_by_row(graph, step[0], step[1]) &&
             graph.is_float_on_cpu(step[2])) {
    found = {step[0], step[2], step[3], constant_integer(step[5]), constant_integer(step[6])};
  }
  const bool suits = found && found->least && found->most && found->least <= found->most &&
                     is_whole(graph, found->zero_point) && graph.is_float_on_cpu(step[0]) &&
                     holds_bytes(graph, step.result());
  return suits ? found : std::nullopt;
}

std::optional<Conversion> as_dequantization(const Editor& graph, const Step& step) {
  std::optional<Conversion> found;
  if (calls(step, "quantized_decomposed.dequantize_per_tensor.") ||
      (calls(step, "quantized_decomposed.dequantize_per_token.") && is_column_of(graph, step[1], step[0]) &&
       is_column_of(graph, step[2], step[0]))) {
    found = {step[0], step[1], step[2]};
  } else if (calls(step, "torchao.dequantize_affine.") && is_by_row(graph, step[0], step[1])) {
    found = {step[0], step[2], step[3]};
  }
  const bool suits = found && is_whole(graph, found->zero_point) && holds_bytes(graph, step[0]) &&
                     graph.is_float_on_cpu(step.result());
  return suits ? found : std::nullopt;
}

std::optional<Conversion> quantized_input(const Editor& graph, const Operand& operand, const Step& user) {
  const Step* const step = graph.source(operand, user);
  if (!step) return std::nullopt;
  if (binary_of(*step) != simd::Binary::kMul) return as_dequantization(graph, *step);
  const Step* const difference = graph.source((*step)[0], user);
  if (!difference || binary_of(*difference) != simd::Binary::kSub) return std::nullopt;
  const std::optional<Operand> steps = before_cast(graph, (*difference)[0], at::kFloat),
                               zero_point = before_cast(graph, (*difference)[1], at::kFloat);
  const bool suits = steps && zero_point && graph.source((*difference)[0], user) &&
                     graph.source((*difference)[1], user) && holds_bytes(graph, *steps) &&
                     holds_bytes(graph, *zero_point) && is_column_of(graph, *zero_point, *steps) &&
                     is_column_of(graph, (*step)[1], *steps);
  return suits ? std::optional(Conversion{*steps, (*step)[1], *zero_point}) : std::nullopt;
}

}  // namespace ab::programs::integers
