// SwiGLU with a quantised result.
#include "generated/npu/quantization.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// A parameter with a row, or one value, for each group, as float32 that broadcasts over the rows.
OptionalTensor by_group(std::string_view name, const OptionalTensor& table, const std::optional<Sizes>& groups,
                        int64_t rows, int64_t width) {
  if (!table) return table;
  const int64_t count = groups ? std::ssize(*groups) : 1;
  require_positive("the number of groups", count);
  Check(name, table).dtype({at::kFloat, at::kHalf, at::kBFloat16, at::kInt}).elements({count, count * width});
  const Tensor matrix = f32(*table).reshape({count, table->numel() / count});
  return groups ? spread_over_groups(matrix, *groups, rows) : matrix;
}

bool yields_gated(const Tensor& x, at::ScalarType target, int64_t quant_mode) {
  require_range("quant_mode", quant_mode, 0, 1);
  Check("x", x).rank(2, 8).multiple(-1, 2);
  return yields({stored_as("half of x", halved(x, -1), target), {Shape(x).without(-1), at::kFloat}});
}

// Rows past the last group are zero.
Tensor grouped_rows(const Tensor& y, const std::optional<Sizes>& groups) {
  if (groups) y.slice(0, c10::sum_integers(*groups)).zero_();
  return y;
}

}  // namespace

Tuple<2> quantization::npu_swiglu_quant(const npu_swiglu_quant_args& args) {
  const at::ScalarType target =
      target_argument("dst_type", static_cast<int64_t>(args.dst_type.value_or(at::kChar)), {at::kChar, kInt4});
  require_range("group_list_type", args.group_list_type, 0, 1);
  Check("x", args.x).dtype(kFloats);
  if (!yields_gated(args.x, target, args.quant_mode)) return {};
  Tensor y = swiglu(f32(as_rows(args.x)), args.activate_left);
  std::optional<Sizes> groups;
  if (args.group_index) groups = group_sizes_of("group_index", *args.group_index, args.group_list_type == 1, y.size(0));
  y = times(grouped_rows(y, groups), by_group("smooth_scales", args.smooth_scales, groups, y.size(0), y.size(1)));
  if (args.quant_mode == 0)
    return {saturate(plus(y, by_group("offsets", args.offsets, groups, y.size(0), y.size(1))), target), {}};
  // Unlike the other operators, this one returns the factor that it multiplied by.
  const Quantized result = quantize_tokens(y, target);
  return {result.values, result.scale.reciprocal().masked_fill(result.scale.eq(0), 0)};
}

Tuple<2> quantization::npu_dequant_swiglu_quant(const npu_dequant_swiglu_quant_args& args) {
  unsupported(args.round_mode.value_or(0) != 0, "round_mode other than 0");
  unsupported(args.activate_dim.value_or(-1) != -1 && args.activate_dim != args.x.dim() - 1,
              "activate_dim other than the last");
  require_range("swiglu_mode", args.swiglu_mode, 0, 2);
  Check("x", args.x).dtype({at::kInt, at::kHalf, at::kBFloat16});
  require(!args.x.is_floating_point() || (!args.activation_scale && !args.bias),
          "activation_scale and bias need an int32 x");
  require(!args.group_index || (!args.bias && !args.quant_offset), "group_index takes no bias and no quant_offset");
  if (!yields_gated(args.x, target_argument("dst_type", args.dst_type, at::kChar), args.quant_mode)) return {};
  Tensor y = f32(as_rows(args.x));
  const int64_t rows = y.size(0), half = y.size(1) / 2;
  std::optional<Sizes> groups;
  if (args.group_index) groups = group_sizes_of("group_index", *args.group_index, true, rows);
  Check("activation_scale", args.activation_scale).dtype(at::kFloat).elements({rows});
  Check("bias", args.bias).dtype(at::kInt).elements({2 * half});
  y = times(plus(y, reshaped(args.bias, {2 * half})),
            by_group("weight_scale", args.weight_scale, groups, rows, 2 * half));
  y = times(y, reshaped(args.activation_scale, {rows, 1}));
  if (args.swiglu_mode == 0) {
    y = swiglu(y, args.activate_left);
  } else {
    const Tensors parts =
        args.swiglu_mode == 1 ? y.reshape({rows, half, 2}).unbind(2) : y.reshape({rows, 2, half}).unbind(1);
    const bool left = args.swiglu_mode == 1 || args.activate_left;
    y = clipped_swiglu(parts[!left], parts[left], args.glu_alpha, args.clamp_limit, args.glu_bias);
  }
  const OptionalTensor smooth = by_group("quant_scale", args.quant_scale, groups, rows, half);
  if (args.quant_mode == 0) {
    return {saturate(grouped_rows(plus(smooth ? y / *smooth : y,
                                       by_group("quant_offset", args.quant_offset, groups, rows, half)),
                                  groups),
                     at::kChar),
            {}};
  }
  const Quantized result = quantize_tokens(times(grouped_rows(y, groups), smooth), at::kChar);
  return {result.values, result.scale};
}

}  // namespace ab::kernels
