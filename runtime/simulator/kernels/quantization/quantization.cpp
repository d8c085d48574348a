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

Tensor quantization::npu_trans_quant_param(const Tensor& scale, const OptionalTensor& offset,
                                           std::optional<int64_t> round_mode) {
  require_range("round_mode", round_mode.value_or(0), 0, 1);
  Check("scale", scale).dtype(at::kFloat).rank(1, 2);
  Check("offset", offset).dtype(at::kFloat).rank(1, 2);
  const Shape sizes =
      offset && scale.dim() == 1 && scale.sym_size(0).maybe_as_int() == 1 ? Shape{offset->sym_numel()} : Shape(scale);
  if (!yields({{sizes, at::kLong}})) return {};
  Check("offset", offset).elements({1, sizes.numel()});
  Tensor bits = scale.flatten().contiguous().view(at::kInt).to(at::kLong);
  // A card keeps 19 of the 32 bits. This rounds the others away, half to even.
  if (round_mode == 1) bits = bits + bits.bitwise_right_shift(13).bitwise_and(1) + 0xFFF;
  const Tensor words = bits.bitwise_and(int64_t{0xFFFFE000}).bitwise_or(int64_t{1} << 46);
  if (!offset) return words;
  return words.bitwise_or(
      offset->flatten().round().nan_to_num().clamp(-256, 255).to(at::kLong).bitwise_and(0x1FF).bitwise_left_shift(37));
}

void quantization::private_npu_quantize_per_tensor(const Tensor& x, const Tensor& scale, const Tensor& zero_point,
                                                   const Tensor& y) {
  Check("x", x).dtype(kHalves).rank(1, 8);
  Check("scale", scale).like(x).broadcasts_to(x);
  Check("zero_point", zero_point).dtype(at::kChar);
  Check("y", y).dtype(at::kChar).shape(x);
  if (!yields({})) return;
  const OptionalTensor offset = zero_point.numel() ? OptionalTensor(zero_point) : std::nullopt;
  Check("zero_point", offset).broadcasts_to(x);
  y.copy_(saturate(plus((f32(x) / scale).round(), offset), at::kChar));
}

std::tuple<Tensor, Tensor> quantization::npu_dynamic_block_quant(const Tensor& x, double min_scale,
                                                                 std::string_view round_mode, int64_t dst_type,
                                                                 int64_t row_block_size, int64_t col_block_size,
                                                                 double dst_type_max) {
  constexpr int64_t kBlock = 128;
  unsupported(dst_type_max != 0, "dst_type_max");
  unsupported(row_block_size != 1 || col_block_size != kBlock, "a block other than 1 by 128");
  require_choice("round_mode", round_mode, {"rint"});
  require(min_scale >= 0, "min_scale must not be negative");
  Check("x", x).dtype(kHalves).rank(2, 3);
  if (!yields({{x, target_argument("dst_type", dst_type, at::kChar)},
               {Shape(x).with(-1, ceil_div(x.sym_size(-1), kBlock)), at::kFloat}}))
    return {};
  guessing(min_scale > 0, "min_scale of npu_dynamic_block_quant is a lower bound of the scale");
  const int64_t width = x.size(-1);
  const Tensor blocks =
      at::constant_pad_nd(f32(x), {0, -width & (kBlock - 1)}).unflatten(-1, {ceil_div(width, kBlock), kBlock});
  const Tensor scale = (blocks.abs().amax(-1, true) / INT8_MAX).clamp_min(min_scale);
  return {saturate(blocks / scale, at::kChar).flatten(-2).slice(-1, 0, width), scale};
}

std::tuple<Tensor, Tensor> quantization::npu_kronecker_quant(const Tensor& x, const Tensor& kronecker_p1,
                                                             const Tensor& kronecker_p2,
                                                             std::optional<double> clip_ratio,
                                                             std::optional<int64_t> dst_dtype,
                                                             std::optional<double> dst_type_max) {
  unsupported(dst_type_max.value_or(0) != 0, "dst_type_max");
  target_argument("dst_dtype", dst_dtype, {at::kInt, kInt4});
  const double ratio = clip_ratio.value_or(1);
  require(ratio > 0 && ratio <= 1, "clip_ratio must be above 0 and at most 1, not ", ratio);
  Check("x", x).dtype(kHalves).rank(3);
  Check("kronecker_p1", kronecker_p1).like(x).shape({x.sym_size(1), x.sym_size(1)});
  Check("kronecker_p2", kronecker_p2).like(x).shape({x.sym_size(2), x.sym_size(2)});
  if (!yields({stored_as("x", x, kInt4), {{x.sym_size(0)}, at::kFloat}})) return {};
  const Tensor y = f32(kronecker_p1).matmul(f32(x).matmul(f32(kronecker_p2)));
  const Tensor scale = y.abs().amax({1, 2}, true) * (ratio / 7);
  return {saturate(y / scale, kInt4), scale};
}

std::tuple<Tensor, Tensor> quantization::npu_rotate_quant(
    const Tensor& x, const Tensor& rotation, const OptionalTensor& alpha, std::optional<int64_t> dst_dtype,
    std::optional<int64_t> axis, std::optional<std::string_view> round_mode, std::optional<int64_t> scale_alg,
    std::optional<double> dst_type_max, std::optional<bool> transpose_y) {
  unsupported(alpha || scale_alg.value_or(0) != 0 || dst_type_max.value_or(0) != 0 || transpose_y == true,
              "alpha, scale_alg, dst_type_max or transpose_y");
  unsupported(round_mode.value_or("rint") != "rint", "a round_mode other than 'rint'");
  require(wrap_axis("axis", axis.value_or(-1), 2) == 1, "axis must be the last");
  const at::ScalarType target = target_argument("dst_dtype", dst_dtype, {at::kChar, kInt4});
  Check("x", x).dtype(kHalves).rank(2);
  Check("rotation", rotation).like(x).rank(2).shape({rotation.sym_size(1), rotation.sym_size(1)});
  require_divides("the size of rotation", rotation.sym_size(0), x.sym_size(1), "columns of x");
  if (!yields({stored_as("x", x, target), {{x.sym_size(0)}, at::kFloat}})) return {};
  const int64_t side = rotation.size(0);
  const Quantized result =
      quantize_tokens(f32(x).unflatten(1, {x.size(1) / side, side}).matmul(f32(rotation)).flatten(1), target);
  return {result.values, result.scale};
}

}  // namespace ab::kernels
