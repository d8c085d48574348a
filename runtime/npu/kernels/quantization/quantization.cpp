// Operators that quantise or restore one tensor.
#include "generated/npu/quantization.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

Quantized dynamic_quant(const auto& args, bool symmetric) {
  unsupported(args.dst_type_max != 0, "dst_type_max");
  require_choice("quant_mode", args.quant_mode, {"pertoken", "perchannel", "pertensor"});
  const at::ScalarType target = target_argument("dst_type", args.dst_type, {at::kChar, kInt4});
  Check("input", args.input).dtype(kHalves).rank(2, 8);
  const bool per_channel = args.quant_mode == "perchannel";
  const Result scales(args.quant_mode == "pertensor" ? Shape{1} : Shape(args.input).without(per_channel ? -2 : -1),
                      at::kFloat);
  const std::array results{stored_as("input", args.input, target), scales, scales};
  if (!yields({results.data(), symmetric ? 2u : 3u})) return {};
  Tensor x = f32(per_channel ? args.input.mT() : args.input);
  const int64_t width = x.size(-1);
  require(width > 0, "input must not be empty along the quantised axis");

  if (args.group_index) {
    require(args.smooth_scales && args.quant_mode == "pertoken",
            "group_index needs smooth_scales and quant_mode 'pertoken'");
    Check("smooth_scales", args.smooth_scales).like(args.input).shape({kAny, width});
    x = x * rows_by_group(*args.smooth_scales, *args.group_index, x.numel() / width).view(x.sizes());
  } else {
    Check("smooth_scales", args.smooth_scales).like(args.input).shape({width});
    x = times(x, args.smooth_scales);
  }

  Quantized result = quantize_rows(args.quant_mode == "pertensor" ? x.reshape({1, x.numel()}) : x, target, symmetric);
  const Tensor values = per_channel ? result.values.mT() : result.values.reshape(args.input.sizes());
  result.values = target == kInt4 ? pack_int4(values) : values;
  return result;
}

Tensor quantize_into(const auto& args, int64_t axis) {
  Check("result", args.result)
      .dtype(target_argument("dtype", static_cast<int64_t>(args.dtype), {at::kChar, at::kByte, at::kInt}))
      .shape(args.inputs);
  if (!yields({itself(args.result)})) return {};
  return args.result.copy_(quantization::npu_quantize(
      {args.inputs, args.scales, args.zero_points, static_cast<int64_t>(args.dtype), axis, true}));
}

}  // namespace

Tensor quantization::npu_quantize(const npu_quantize_args& args) {
  const at::ScalarType target = args.div_mode ? target_argument("dtype", args.dtype, {at::kChar, at::kByte, at::kInt})
                                              : target_argument("dtype", args.dtype, {at::kChar, kInt4});
  Check("self", args.self).dtype(kFloats).rank(1, 8);
  if (!yields({stored_as("self", args.self, target)})) return {};
  const int64_t along = wrap_axis("axis", args.div_mode || args.axis == -2 ? args.axis : -1, args.self.dim());
  Check("scales", args.scales).dtype(kFloats).elements({1, args.self.size(along)});
  Check("zero_points", args.zero_points)
      .dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar, at::kByte, at::kInt})
      .elements({1, args.self.size(along)});

  Sizes sizes(args.self.dim(), 1);
  sizes[along] = -1;
  const Affine map{f32(args.scales).reshape(sizes), f32(reshaped(args.zero_points, sizes))};
  return args.div_mode ? saturate(plus(f32(args.self) / map.scale, map.offset), target)
                       : quantize(args.self, map, target);
}

Tensor quantization::npu_anti_quant(const npu_anti_quant_args& args) {
  Check("x", args.x).dtype(kInt8OrInt4).rank(1, 8);
  target_argument("src_dtype", args.src_dtype, args.x.scalar_type() == at::kInt ? kInt4 : at::kChar);
  if (!yields({{unpacked(args.x), dtype_argument("dst_dtype", args.dst_dtype, kHalves)}})) return {};
  const Tensor values = unpack_int4(args.x);
  Check("scale", args.scale).dtype({at::kFloat, at::kBFloat16}).shapes({{values.size(-1)}, {1}});
  Check("offset", args.offset).like(args.scale).shape(args.scale.sizes());
  return dequantize(values, {args.scale, args.offset});
}

Tuple<2> quantization::npu_dynamic_quant(const npu_dynamic_quant_args& args) {
  const Quantized result = dynamic_quant(args, /*symmetric=*/true);
  return {result.values, result.scale};
}

Tuple<3> quantization::npu_dynamic_quant_asymmetric(const npu_dynamic_quant_asymmetric_args& args) {
  const Quantized result = dynamic_quant(args, /*symmetric=*/false);
  return {result.values, result.scale, result.offset};
}

Tensor quantization::npu_group_quant(const npu_group_quant_args& args) {
  const auto code = static_cast<int64_t>(args.dst_dtype.value_or(at::kChar));
  const at::ScalarType target = target_argument("dst_dtype", code, {at::kChar, kInt4});
  Check("x", args.x).dtype(kFloats).rank(2);
  if (!yields({stored_as("x", args.x, target)})) return {};
  Check("scale", args.scale).dtype(kFloats).shape({kAny, args.x.size(1)});
  Check("offset", args.offset).like(args.scale).elements({1});
  return quantize(args.x, {rows_by_group(args.scale, args.group_index, args.x.size(0)), reshaped(args.offset, {1})},
                  target);
}

Tensor quantization::npu_convert_weight_to_int4pack(const npu_convert_weight_to_int4pack_args& args) {
  Check("weight", args.weight).dtype(at::kInt).rank(2).multiple(1, 8);
  if (!yields({stored_as("weight", args.weight, kInt4)})) return {};
  return pack_int4(args.weight);
}

Tensor quantization::npu_trans_quant_param(const npu_trans_quant_param_args& args) {
  require_range("round_mode", args.round_mode.value_or(0), 0, 1);
  Check("scale", args.scale).dtype(at::kFloat).rank(1, 2);
  Check("offset", args.offset).dtype(at::kFloat).rank(1, 2);
  const Shape sizes = args.offset && args.scale.dim() == 1 && args.scale.sym_size(0).maybe_as_int() == 1
                          ? Shape{args.offset->sym_numel()}
                          : Shape(args.scale);
  if (!yields({{sizes, at::kLong}})) return {};
  Check("offset", args.offset).elements({1, sizes.numel()});
  Tensor bits = args.scale.flatten().contiguous().view(at::kInt).to(at::kLong);
  // A card keeps 19 of the 32 bits. This rounds the others away, half to even.
  if (args.round_mode == 1) bits = bits + bits.bitwise_right_shift(13).bitwise_and(1) + 0xFFF;
  const Tensor words = bits.bitwise_and(int64_t{0xFFFFE000}).bitwise_or(int64_t{1} << 46);
  if (!args.offset) return words;
  return words.bitwise_or(
      args.offset->flatten().round().nan_to_num().clamp(-256, 255).to(at::kLong).bitwise_and(0x1FF).bitwise_left_shift(
          37));
}

void quantization::private_npu_quantize_per_tensor(const private_npu_quantize_per_tensor_args& args) {
  Check("x", args.x).dtype(kHalves).rank(1, 8);
  Check("scale", args.scale).like(args.x).broadcasts_to(args.x);
  Check("zero_point", args.zero_point).dtype(at::kChar);
  Check("y", args.y).dtype(at::kChar).shape(args.x);
  if (!yields({})) return;
  const OptionalTensor offset = args.zero_point.numel() ? OptionalTensor(args.zero_point) : std::nullopt;
  Check("zero_point", offset).broadcasts_to(args.x);
  args.y.copy_(saturate(plus((f32(args.x) / args.scale).round(), offset), at::kChar));
}

Tuple<2> quantization::npu_dynamic_block_quant(const npu_dynamic_block_quant_args& args) {
  constexpr int64_t kBlock = 128;
  unsupported(args.dst_type_max != 0, "dst_type_max");
  unsupported(args.row_block_size != 1 || args.col_block_size != kBlock, "a block other than 1 by 128");
  require_choice("round_mode", args.round_mode, {"rint"});
  require(args.min_scale >= 0, "min_scale must not be negative");
  Check("x", args.x).dtype(kHalves).rank(2, 3);
  if (!yields({{args.x, target_argument("dst_type", args.dst_type, at::kChar)},
               {Shape(args.x).with(-1, ceil_div(args.x.sym_size(-1), kBlock)), at::kFloat}}))
    return {};
  guessing(args.min_scale > 0, "min_scale of npu_dynamic_block_quant is a lower bound of the scale");
  const int64_t width = args.x.size(-1);
  const Tensor blocks =
      at::constant_pad_nd(f32(args.x), {0, -width & (kBlock - 1)}).unflatten(-1, {ceil_div(width, kBlock), kBlock});
  const Tensor scale = (blocks.abs().amax(-1, true) / INT8_MAX).clamp_min(args.min_scale);
  return {saturate(blocks / scale, at::kChar).flatten(-2).slice(-1, 0, width), scale};
}

Tuple<2> quantization::npu_kronecker_quant(const npu_kronecker_quant_args& args) {
  unsupported(args.dst_type_max.value_or(0) != 0, "dst_type_max");
  target_argument("dst_dtype", args.dst_dtype, {at::kInt, kInt4});
  const double ratio = args.clip_ratio.value_or(1);
  require(ratio > 0 && ratio <= 1, "clip_ratio must be above 0 and at most 1, not ", ratio);
  Check("x", args.x).dtype(kHalves).rank(3);
  Check("kronecker_p1", args.kronecker_p1).like(args.x).shape({args.x.sym_size(1), args.x.sym_size(1)});
  Check("kronecker_p2", args.kronecker_p2).like(args.x).shape({args.x.sym_size(2), args.x.sym_size(2)});
  if (!yields({stored_as("x", args.x, kInt4), {{args.x.sym_size(0)}, at::kFloat}})) return {};
  const Tensor y = f32(args.kronecker_p1).matmul(f32(args.x).matmul(f32(args.kronecker_p2)));
  const Tensor scale = y.abs().amax({1, 2}, true) * (ratio / 7);
  return {saturate(y / scale, kInt4), scale};
}

Tuple<2> quantization::npu_rotate_quant(const npu_rotate_quant_args& args) {
  unsupported(
      args.alpha || args.scale_alg.value_or(0) != 0 || args.dst_type_max.value_or(0) != 0 || args.transpose_y == true,
      "alpha, scale_alg, dst_type_max or transpose_y");
  unsupported(args.round_mode.value_or("rint") != "rint", "a round_mode other than 'rint'");
  require(wrap_axis("axis", args.axis.value_or(-1), 2) == 1, "axis must be the last");
  const at::ScalarType target = target_argument("dst_dtype", args.dst_dtype, {at::kChar, kInt4});
  Check("x", args.x).dtype(kHalves).rank(2);
  Check("rotation", args.rotation).like(args.x).rank(2).shape({args.rotation.sym_size(1), args.rotation.sym_size(1)});
  require_divides("the size of rotation", args.rotation.sym_size(0), args.x.sym_size(1), "columns of x");
  if (!yields({stored_as("x", args.x, target), {{args.x.sym_size(0)}, at::kFloat}})) return {};
  const int64_t side = args.rotation.size(0);
  const Quantized result = quantize_tokens(
      f32(args.x).unflatten(1, {args.x.size(1) / side, side}).matmul(f32(args.rotation)).flatten(1), target);
  return {result.values, result.scale};
}

Tensor quantization::private_quantize_per_channel_impl_out(const private_quantize_per_channel_impl_out_args& args) {
  return quantize_into(args, args.axis);
}

Tensor quantization::private_quantize_per_tensor_impl_out(const private_quantize_per_tensor_impl_out_args& args) {
  Check("scales", args.scales).elements({1});
  return quantize_into(args, -1);
}

Tensor quantization::npu_dequant_bias(const npu_dequant_bias_args& args) {
  Check("x", args.x).dtype(at::kInt).rank(2);
  const at::ScalarType dtype =
      dtype_argument("output_dtype", static_cast<int64_t>(args.output_dtype.value_or(at::kHalf)), kHalves);
  Check("weight_scale", args.weight_scale).dtype(dtype == at::kHalf ? at::kFloat : dtype).shape({args.x.sym_size(1)});
  Check("activation_scale", args.activation_scale).dtype(at::kFloat).shape({args.x.sym_size(0)});
  Check("bias", args.bias).dtype({at::kInt, at::kHalf, at::kBFloat16, at::kFloat}).shape(args.weight_scale);
  return yields({{args.x, dtype}}) ? scale_sums(args.x, args.bias, args.weight_scale, args.activation_scale) : Tensor();
}

Tuple<2> quantization::npu_ifmr(const npu_ifmr_args& args) {
  Check("data", args.data).dtype(kHalfOrFloat);
  for (const Tensor& end : {args.data_min, args.data_max})
    Check("data_min and data_max", end).like(args.data).elements({1});
  Check("cumsum", args.cumsum).dtype(at::kInt).rank(1);
  const double steps = std::round((args.search_end - args.search_start) / args.search_step) + 1;
  require(steps >= 1 && steps <= 4096, "search_step must lead from search_start to search_end in at most 4096 steps");
  if (!yields({args.data_min, args.data_min})) return {};
  const Tensor x = f32(args.data).flatten(), least = f32(args.data_min).flatten();
  const auto quantile = [&](double share) {
    return least.lerp(f32(args.data_max).flatten(), f32((args.cumsum / x.numel()).lt(share)).mean());
  };
  const Tensor low = quantile(1 - args.min_percentile), high = quantile(args.max_percentile);
  const Tensor factors = at::arange(steps, at::kFloat) * args.search_step + args.search_start;
  const Tensor scales =
      args.with_offset ? (factors * high.relu() - low.clamp_max(0)) / 255 : factors * high.maximum(low.abs()) / 127;
  const Tensor offsets = args.with_offset ? -(low.clamp_max(0) / scales).round() - 128 : at::zeros_like(scales);
  const Tensor losses = at::empty_like(scales);
  for (int64_t i = 0; i < steps; ++i)
    losses[i] = ((saturate(x / scales[i] + offsets[i], at::kChar) - offsets[i]) * scales[i] - x).square().sum();
  return {scales.take(losses.argmin()), offsets.take(losses.argmin())};
}

}  // namespace ab::kernels
