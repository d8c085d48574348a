// Operators that quantise or restore one tensor.
#include "npu/quantization.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

Quantized dynamic_quant(const Tensor& input, const OptionalTensor& smooth_scales, const OptionalTensor& group_index,
                        std::optional<int64_t> dst_type, std::string_view quant_mode, double dst_type_max,
                        bool symmetric) {
  unsupported(dst_type_max != 0, "dst_type_max");
  require_choice("quant_mode", quant_mode, {"pertoken", "perchannel", "pertensor"});
  const at::ScalarType target = target_argument("dst_type", dst_type, {at::kChar, kInt4});
  Check("input", input).dtype(kHalves).rank(2, 8);
  const bool per_channel = quant_mode == "perchannel";
  const Result scales(quant_mode == "pertensor" ? Shape{1} : Shape(input).without(per_channel ? -2 : -1), at::kFloat);
  const std::array results{stored_as("input", input, target), scales, scales};
  if (!yields({results.data(), symmetric ? 2u : 3u})) return {};
  Tensor x = f32(per_channel ? input.mT() : input);
  const int64_t width = x.size(-1);
  require(width > 0, "input must not be empty along the quantised axis");

  if (group_index) {
    require(smooth_scales && quant_mode == "pertoken", "group_index needs smooth_scales and quant_mode 'pertoken'");
    Check("smooth_scales", smooth_scales).like(input).shape({kAny, width});
    x = x * rows_by_group(*smooth_scales, *group_index, x.numel() / width).view(x.sizes());
  } else {
    Check("smooth_scales", smooth_scales).like(input).shape({width});
    x = times(x, smooth_scales);
  }

  Quantized result = quantize_rows(quant_mode == "pertensor" ? x.reshape({1, x.numel()}) : x, target, symmetric);
  const Tensor values = per_channel ? result.values.mT() : result.values.reshape(input.sizes());
  result.values = target == kInt4 ? pack_int4(values) : values;
  return result;
}

}  // namespace

Tensor quantization::npu_quantize(const Tensor& self, const Tensor& scales, const OptionalTensor& zero_points,
                                  int64_t dtype, int64_t axis, bool div_mode) {
  const at::ScalarType target = div_mode ? target_argument("dtype", dtype, {at::kChar, at::kByte, at::kInt})
                                         : target_argument("dtype", dtype, {at::kChar, kInt4});
  Check("self", self).dtype(kFloats).rank(1, 8);
  if (!yields({stored_as("self", self, target)})) return {};
  const int64_t along = wrap_axis("axis", div_mode || axis == -2 ? axis : -1, self.dim());
  Check("scales", scales).dtype(kFloats).elements({1, self.size(along)});
  Check("zero_points", zero_points)
      .dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar, at::kByte, at::kInt})
      .elements({1, self.size(along)});

  Sizes sizes(self.dim(), 1);
  sizes[along] = -1;
  const Affine map{f32(scales).reshape(sizes), f32(reshaped(zero_points, sizes))};
  return div_mode ? saturate(plus(f32(self) / map.scale, map.offset), target) : quantize(self, map, target);
}

Tensor quantization::npu_anti_quant(const Tensor& x, const Tensor& scale, const OptionalTensor& offset,
                                    std::optional<int64_t> dst_dtype, std::optional<int64_t> src_dtype) {
  Check("x", x).dtype(kInt8OrInt4).rank(1, 8);
  target_argument("src_dtype", src_dtype, x.scalar_type() == at::kInt ? kInt4 : at::kChar);
  if (!yields({{unpacked(x), dtype_argument("dst_dtype", dst_dtype, kHalves)}})) return {};
  const Tensor values = unpack_int4(x);
  Check("scale", scale).dtype({at::kFloat, at::kBFloat16}).shapes({{values.size(-1)}, {1}});
  Check("offset", offset).like(scale).shape(scale.sizes());
  return dequantize(values, {scale, offset});
}

std::tuple<Tensor, Tensor> quantization::npu_dynamic_quant(const Tensor& input, const OptionalTensor& smooth_scales,
                                                           const OptionalTensor& group_index,
                                                           std::optional<int64_t> dst_type, std::string_view quant_mode,
                                                           double dst_type_max) {
  const Quantized result = dynamic_quant(input, smooth_scales, group_index, dst_type, quant_mode, dst_type_max, true);
  return {result.values, result.scale};
}

std::tuple<Tensor, Tensor, Tensor> quantization::npu_dynamic_quant_asymmetric(
    const Tensor& input, const OptionalTensor& smooth_scales, const OptionalTensor& group_index,
    std::optional<int64_t> dst_type, std::string_view quant_mode, double dst_type_max) {
  const Quantized result = dynamic_quant(input, smooth_scales, group_index, dst_type, quant_mode, dst_type_max, false);
  return {result.values, result.scale, result.offset};
}

Tensor quantization::npu_group_quant(const Tensor& x, const Tensor& scale, const Tensor& group_index,
                                     const OptionalTensor& offset, std::optional<at::ScalarType> dst_dtype) {
  const auto code = static_cast<int64_t>(dst_dtype.value_or(at::kChar));
  const at::ScalarType target = target_argument("dst_dtype", code, {at::kChar, kInt4});
  Check("x", x).dtype(kFloats).rank(2);
  if (!yields({stored_as("x", x, target)})) return {};
  Check("scale", scale).dtype(kFloats).shape({kAny, x.size(1)});
  Check("offset", offset).like(scale).elements({1});
  return quantize(x, {rows_by_group(scale, group_index, x.size(0)), reshaped(offset, {1})}, target);
}

Tensor quantization::npu_convert_weight_to_int4pack(const Tensor& weight, int64_t /*inner_k_tiles*/) {
  Check("weight", weight).dtype(at::kInt).rank(2).multiple(1, 8);
  if (!yields({stored_as("weight", weight, kInt4)})) return {};
  Check("weight", weight).values(-8, 7);
  return pack_int4(weight);
}

}  // namespace ab::kernels
