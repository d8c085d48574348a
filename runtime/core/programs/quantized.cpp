#include "core/programs/quantized.h"

#include <ATen/ATen.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include "core/handles/error.h"

namespace ab::programs {
namespace {

using at::Tensor;

// Some overloads pass a number as a tensor of one element.
c10::Scalar number_in(const c10::IValue& value) {
  return value.isTensor() ? value.toTensor().item() : value.toScalar();
}

Tensor widened(const c10::IValue& input) {
  const Tensor& x = input.toTensor();
  if (x.scalar_type() != at::kFloat && x.scalar_type() != at::kHalf && x.scalar_type() != at::kBFloat16)
    fail(AB_ERROR_TYPE, "the input to quantise must be float32, float16 or bfloat16, not ", x.scalar_type());
  return x.to(at::kFloat);
}

// The stack has the least value, the greatest and the dtype from `first` on.
Tensor saturated(const Tensor& steps, const Stack& stack, size_t first) {
  return steps.clamp(number_in(stack[first]), number_in(stack[first + 1])).to(stack[first + 2].toScalarType());
}

c10::ScalarType result_dtype(const c10::IValue& dtype) { return dtype.isNone() ? at::kFloat : dtype.toScalarType(); }

// One number for each channel, shaped to broadcast against the input. The axis is the fourth argument.
Tensor along_axis(const Stack& stack, size_t position) {
  std::vector<int64_t> shape(stack[0].toTensor().dim(), 1);
  shape.at(c10::maybe_wrap_dim(stack[3].toInt(), int64_t(shape.size()), false)) = -1;
  return stack[position].toTensor().reshape(shape);
}

Tensor column(const c10::IValue& numbers) { return numbers.toTensor().reshape({-1, 1}); }

// A row for each group of the last dimension. The size of a group is the seventh argument.
Tensor grouped(const Stack& stack) {
  const Tensor& x = stack[0].toTensor();
  const int64_t size = std::min(stack[6].toInt(), x.size(-1));
  if (size < 1 || x.size(-1) % size) fail(AB_ERROR_VALUE, "groups of ", size, " do not divide the shape ", x.sizes());
  return x.reshape({-1, size});
}

void quantize_per_tensor(Stack& s) {
  s = {saturated((widened(s[0]) * (1 / number_in(s[1]).toDouble())).round() + number_in(s[2]), s, 3)};
}

void dequantize_per_tensor(Stack& s) {
  s = {(s[0].toTensor().to(result_dtype(s[6])) - number_in(s[2])) * number_in(s[1])};
}

void quantize_per_channel(Stack& s) {
  s = {saturated((widened(s[0]) * along_axis(s, 1).reciprocal()).round() + along_axis(s, 2), s, 4)};
}

void dequantize_per_channel(Stack& s) {
  const Tensor steps = s[2].isNone() ? s[0].toTensor() : s[0].toTensor() - along_axis(s, 2);
  s = {(steps * along_axis(s, 1)).to(result_dtype(s[7]))};
}

void quantize_per_token(Stack& s) {
  s = {saturated((s[0].toTensor() * s[1].toTensor().reciprocal() + s[2].toTensor()).round(), s, 3)};
}

void dequantize_per_token(Stack& s) {
  s = {((s[0].toTensor() - s[2].toTensor()) * s[1].toTensor()).to(s[6].toScalarType())};
}

void quantize_per_group(Stack& s) {
  s = {saturated((grouped(s) * column(s[1]).reciprocal() + column(s[2])).round(), s, 3).reshape_as(s[0].toTensor())};
}

void dequantize_per_group(Stack& s) {
  const Tensor steps = s[2].isNone() ? grouped(s) : grouped(s) - column(s[2]);
  s = {(steps * column(s[1])).reshape_as(s[0].toTensor()).to(s[7].toScalarType())};
}

// The scale and zero point whose range covers the input's values and zero.
void choose_for_tensor(Stack& s, bool is_symmetric) {
  const auto [least, most] = s[0].toTensor().detach().aminmax();
  const Tensor low = least.clamp_max(0).reshape({1}), high = most.clamp_min(0).reshape({1});
  const int64_t first = s[1].toInt(), last = s[2].toInt();
  const double steps = double(last) - double(first);
  const Tensor exact = is_symmetric ? at::maximum(-low, high) / (steps / 2) : (high - low) / steps;
  const Tensor scale = exact.to(at::kFloat).clamp_min(s[3].toDouble());
  const Tensor zero = is_symmetric ? at::full_like(scale, s[4].toScalarType() == at::kByte ? 128 : 0)
                                   : (first - (low / scale).round()).clamp(first, last);
  s = {scale.to(at::kDouble), zero.to(at::kLong)};
}

void choose_for_tokens(Stack& s) {
  if (s[1].toScalarType() != at::kChar) fail(AB_ERROR_TYPE, "scales for each token are chosen only for int8");
  const Tensor largest = s[0].toTensor().abs().amax(-1, true);
  const Tensor scales =
      (largest.scalar_type() == at::kHalf ? largest.to(at::kFloat) : largest).clamp_min(1e-5) / INT8_MAX;
  s = {scales, at::zeros_like(scales)};
}

void choose_asymmetric_for_tokens(Stack& s) {
  const Tensor low = s[0].toTensor().amin(-1, true).clamp_max(0), high = s[0].toTensor().amax(-1, true).clamp_min(0);
  const Tensor scales = ((high - low) / double(INT8_MAX - INT8_MIN)).clamp_min(std::numeric_limits<float>::epsilon());
  const Tensor below = low / scales, above = high / scales;
  const Tensor zeros = at::where((below + INT8_MIN) + (above + INT8_MAX) > 0, INT8_MIN - below, INT8_MAX - above);
  s = {scales.to(at::kDouble), zeros.clamp(INT8_MIN, INT8_MAX).round().to(at::kLong)};
}

std::vector<Composition> quantized_operators() {
  std::vector<Composition> all = block_operators();
  const auto define = [&](const std::string& name, const std::string& parameters, Function function) {
    const char* results = name.find("choose") == name.npos ? "Tensor" : "(Tensor, Tensor)";
    all.push_back({torch::jit::parseSchema(
                       c10::str("quantized_decomposed::", name, "(Tensor input, ", parameters, ") -> ", results)),
                   std::move(function)});
  };
  const std::string range = "int quant_min, int quant_max, ", dtype = "ScalarType dtype",
                    out = ", *, ScalarType? out_dtype=None", output = ", ScalarType output_dtype",
                    tensors = "Tensor scales, Tensor zero_points, ", optional = "Tensor scales, Tensor? zero_points, ";
  for (const auto& [overload, numbers] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "float scale, int zero_point, " + range},
           {".tensor", "Tensor scale, Tensor zero_point, " + range},
           {".tensor2", "Tensor scale, Tensor zero_point, Tensor quant_min, Tensor quant_max, "}}) {
    define("quantize_per_tensor" + overload, numbers + dtype, quantize_per_tensor);
    define("dequantize_per_tensor" + overload, numbers + dtype + out, dequantize_per_tensor);
  }
  define("quantize_per_channel", tensors + "int axis, " + range + dtype, quantize_per_channel);
  define("dequantize_per_channel", optional + "int axis, " + range + dtype + out, dequantize_per_channel);
  define("quantize_per_token", tensors + range + dtype, quantize_per_token);
  define("dequantize_per_token", tensors + range + dtype + output, dequantize_per_token);
  define("quantize_per_channel_group", tensors + range + dtype + ", int group_size", quantize_per_group);
  define("dequantize_per_channel_group", optional + range + dtype + ", int group_size" + output, dequantize_per_group);
  define("choose_qparams.tensor", range + "float eps, " + dtype, [](Stack& s) { choose_for_tensor(s, false); });
  define("choose_qparams_symmetric.tensor", range + "float eps, " + dtype,
         [](Stack& s) { choose_for_tensor(s, true); });
  define("choose_qparams_per_token", dtype, choose_for_tokens);
  define("choose_qparams_per_token_asymmetric", dtype, choose_asymmetric_for_tokens);
  define("convert_element_type.no_fuse", dtype,
         [](Stack& s) { s = {s[0].toTensor().to(s[1].toScalarType(), false, true)}; });
  return all;
}

}  // namespace

const Composition* find_quantized(const c10::OperatorName& name) {
  if (!name.name.starts_with("quantized_decomposed::") && !name.name.starts_with("torchao::")) return nullptr;
  // Never destroyed, since a program may be running on another thread as the process exits.
  static const auto& kOperators = *new std::vector(quantized_operators());
  const auto found = std::ranges::find_if(kOperators, [&](auto& each) { return each.schema.operator_name() == name; });
  return found == kOperators.end() ? nullptr : &*found;
}

}  // namespace ab::programs
