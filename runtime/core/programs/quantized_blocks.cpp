// torchao's operators, which have a scale and a zero point for each block of a tensor.
#include <ATen/ATen.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include "core/handles/error.h"
#include "core/programs/quantized.h"

namespace ab::programs {
namespace {

// A tensor in which each dimension is split in two: the blocks, and the elements within one.
struct Blocks {
  Blocks(const at::Tensor& whole, c10::IntArrayRef block) {
    if (std::ssize(block) != whole.dim()) fail(AB_ERROR_VALUE, "blocks of ", block, " do not suit ", whole.sizes());
    std::vector<int64_t> shape;
    for (int64_t d = 0; d < whole.dim(); ++d) {
      if (block[d] < 1 || whole.size(d) % block[d])
        fail(AB_ERROR_VALUE, "blocks of ", block, " do not divide the shape ", whole.sizes());
      counts.push_back(whole.size(d) / block[d]);
      shape.insert(shape.end(), {counts.back(), block[d]});
      broadcast.insert(broadcast.end(), {counts.back(), 1});
      within.push_back(2 * d + 1);
    }
    split = whole.reshape(shape);
  }

  at::Tensor for_each(const c10::IValue& numbers) const { return numbers.toTensor().reshape(broadcast); }

  at::Tensor split;
  std::vector<int64_t> counts, broadcast, within;
};

// The stack has the dtype, the least value and the greatest from `first` on. The dtype stands in for absent values.
std::pair<c10::Scalar, c10::Scalar> range_of_steps(const Stack& stack, size_t first) {
  const auto bound = [&](size_t place, bool is_least) -> c10::Scalar {
    if (!stack[place].isNone()) return stack[place].toScalar();
    const c10::ScalarType dtype = stack[first].toScalarType();
    if (dtype == at::kByte) return is_least ? 0 : UINT8_MAX;
    if (dtype == at::kChar) return is_least ? INT8_MIN : INT8_MAX;
    if (dtype == at::kShort) return is_least ? INT16_MIN : INT16_MAX;
    if (dtype == at::kInt) return is_least ? INT32_MIN : INT32_MAX;
    fail(AB_ERROR_TYPE, "quantising to ", dtype, " needs quant_min and quant_max");
  };
  return {bound(first + 1, true), bound(first + 2, false)};
}

void quantize_blocks(Stack& s) {
  const Blocks blocks(s[0].toTensor(), s[1].toIntVector());
  const auto [least, most] = range_of_steps(s, 4);
  at::Tensor steps = (blocks.split * blocks.for_each(s[2]).reciprocal()).round();
  if (!s[3].isNone() && s[3].toTensor().numel() > 0) steps = steps + blocks.for_each(s[3]);
  s = {steps.clamp(least, most).reshape_as(s[0].toTensor()).to(s[4].toScalarType())};
}

void dequantize_blocks(Stack& s) {
  const Blocks blocks(s[0].toTensor(), s[1].toIntVector());
  const c10::ScalarType dtype = s[7].toScalarType();
  at::Tensor steps = blocks.split.to(dtype);
  if (!s[3].isNone()) steps = steps - blocks.for_each(s[3]).to(dtype);
  s = {(steps * blocks.for_each(s[2])).reshape_as(s[0].toTensor()).to(dtype)};
}

void choose_for_blocks(Stack& s) {
  const Blocks blocks(s[0].toTensor(), s[2].toIntVector());
  const c10::ScalarType dtype = blocks.split.scalar_type();
  const std::string& mapping = s[1].toStringRef();
  const auto [least, most] = range_of_steps(s, 3);
  const double first = least.toDouble(), last = most.toDouble();
  const double smallest = dtype == at::kHalf     ? 0x1p-14
                          : dtype == at::kDouble ? std::numeric_limits<double>::min()
                                                 : std::numeric_limits<float>::min();
  const at::Tensor low = blocks.split.amin(blocks.within).clamp_max(0),
                   high = blocks.split.amax(blocks.within).clamp_min(0);
  const bool is_symmetric = mapping != "ASYMMETRIC";
  at::Tensor scale;
  if (!is_symmetric) {
    scale = (high - low) / (last - first);
  } else if (mapping == "SYMMETRIC") {
    scale = at::maximum(-low, high) / ((last - first) / 2);
  } else if (mapping == "SYMMETRIC_NO_CLIPPING_ERR") {
    const at::Tensor below = low / first, above = high / last;
    scale = at::where(below > above, below, above);
  } else {
    fail(AB_ERROR_VALUE, "unknown mapping_type '", mapping, "'");
  }
  scale = scale.clamp_min(s[6].isNone() ? smallest : s[6].toDouble());
  const at::Tensor zero = is_symmetric ? at::full_like(scale, std::trunc((last + first + 1) / 2))
                                       : (least - (low / scale).round()).clamp(least, most);
  std::vector<int64_t> shape;
  for (size_t d = 0; d < blocks.counts.size(); ++d) {
    const bool is_one_block = blocks.counts[d] == 1 && blocks.split.size(2 * d + 1) != 1;
    if (s[9].toBool() || !is_one_block) shape.push_back(blocks.counts[d]);
  }
  const c10::ScalarType usual_zero_dtype = is_symmetric ? dtype : at::kInt;
  s = {scale.reshape(shape).to(s[7].isNone() ? dtype : s[7].toScalarType()),
       zero.reshape(shape).to(s[8].isNone() ? usual_zero_dtype : s[8].toScalarType())};
}

double largest_float8(const c10::IValue& dtype) {
  if (dtype.toScalarType() == at::kFloat8_e4m3fn) return std::numeric_limits<c10::Float8_e4m3fn>::max();
  if (dtype.toScalarType() == at::kFloat8_e4m3fnuz) return std::numeric_limits<c10::Float8_e4m3fnuz>::max();
  if (dtype.toScalarType() == at::kFloat8_e5m2) return std::numeric_limits<c10::Float8_e5m2>::max();
  if (dtype.toScalarType() == at::kFloat8_e5m2fnuz) return std::numeric_limits<c10::Float8_e5m2fnuz>::max();
  fail(AB_ERROR_TYPE, dtype.toScalarType(), " is not a float8 dtype");
}

void choose_for_float8(Stack& s) {
  const Blocks blocks(s[0].toTensor(), s[1].toIntVector());
  at::Tensor largest = blocks.split.abs().amax(blocks.within);
  if (!s[4].isNone()) largest = largest.clamp_min(s[4].toDouble());
  if (!s[5].isNone()) largest = largest.clamp_max(s[5].toDouble());
  const at::Tensor scale = largest / largest_float8(s[2]);
  // The only other dtype of a scale is a power of two.
  s = {(s[3].toScalarType() == at::kFloat ? scale : scale.log2().round().exp2()).to(at::kFloat)};
}

// The scales of float8 say by their own shape how large a block is.
at::Tensor float8_scales(const Stack& s) {
  const at::Tensor& x = s[0].toTensor();
  at::Tensor scales = s[1].toTensor();
  for (int64_t d = 0; scales.dim() == x.dim() && d < x.dim(); ++d) {
    if (scales.size(d) > 1 && scales.size(d) < x.size(d))
      scales = scales.repeat_interleave(x.size(d) / scales.size(d), d);
  }
  return scales;
}

void quantize_float8(Stack& s) {
  const double largest = largest_float8(s[2]);
  s = {(s[0].toTensor().to(at::kFloat) / float8_scales(s)).clamp(-largest, largest).to(s[2].toScalarType())};
}

void dequantize_float8(Stack& s) { s = {(s[0].toTensor().to(at::kFloat) * float8_scales(s)).to(s[2].toScalarType())}; }

}  // namespace

std::vector<Composition> block_operators() {
  std::vector<Composition> all;
  const auto define = [&](const std::string& call, const char* results, Function function) {
    all.push_back({torch::jit::parseSchema(c10::str("torchao::", call, " -> ", results)), std::move(function)});
  };
  const std::string given = "(Tensor input, int[] block_size, Tensor scale, Tensor? zero_point, ",
                    range = ", Scalar? quant_min=None, Scalar? quant_max=None",
                    float32 = c10::str("=", int(at::kFloat)), float8 = c10::str("=", int(at::kFloat8_e4m3fn));
  define("quantize_affine" + given + "ScalarType output_dtype" + range + ")", "Tensor", quantize_blocks);
  define("dequantize_affine" + given + "ScalarType input_dtype" + range + ", ScalarType output_dtype" + float32 + ")",
         "Tensor", dequantize_blocks);
  define("choose_qparams_affine(Tensor input, str mapping_type, int[] block_size, ScalarType target_dtype" + range +
             ", float? eps=None, ScalarType? scale_dtype=None, ScalarType? zero_point_dtype=None, bool keepdim=False)",
         "(Tensor, Tensor)", choose_for_blocks);
  define("choose_scale_float8(Tensor tensor, int[] block_size, ScalarType float8_dtype" + float8 +
             ", ScalarType scale_dtype" + float32 + ", float? hp_value_lb=None, float? hp_value_ub=None)",
         "Tensor", choose_for_float8);
  define("quantize_affine_float8_non_decomposed(Tensor tensor, Tensor scale, ScalarType float8_dtype" + float8 + ")",
         "Tensor", quantize_float8);
  define("dequantize_affine_float8_non_decomposed(Tensor tensor, Tensor scale, ScalarType output_dtype" + float32 + ")",
         "Tensor", dequantize_float8);
  return all;
}

}  // namespace ab::programs
