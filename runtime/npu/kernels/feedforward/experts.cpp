// Grouped products joined with the steps around them.
#include "generated/npu/feedforward.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// Integer matrices as (experts, K, N). They may be packed int4, or written out in NZ tiles: (experts, N / c, K / 16,
// 16, c).
Tensor expert_matrices(std::string_view name, const Tensor& weight, int64_t depth, int64_t columns) {
  Check(name, weight).dtype(kInt8OrInt4).shapes({{kAny, kAny, kAny}, {kAny, kAny, kAny, 16, kAny}});
  const Tensor values = unpack_int4(weight);
  const Tensor matrices = weight.dim() == 5 ? values.flatten(2, 3).transpose(1, 2).flatten(2) : values;
  Check(name, matrices).shape({kAny, depth, columns});
  return matrices;
}

// Each group of rows times its matrix, dequantised by (experts, N) or (experts, bands of K, N) scales. Rows past the
// last group are zero.
Tensor scaled_products(const Tensor& x, std::string_view name, const Tensor& weight, std::string_view scale_name,
                       const Tensor& scale, const Tensor& group_list, bool counts) {
  const Tensor rows = unpack_int4(x), matrices = expert_matrices(name, weight, rows.size(1), scale.size(-1));
  const int64_t experts = matrices.size(0), depth = rows.size(1);
  Check(scale_name, scale)
      .dtype({at::kFloat, at::kHalf, at::kBFloat16, at::kLong, at::kUInt64})
      .shapes({{experts, kAny}, {experts, kAny, kAny}});
  Check("group_list", group_list).dtype(at::kLong).shape({experts});
  const int64_t bands = scale.dim() == 3 ? scale.size(1) : 1;
  require_divides(c10::str("the groups of ", scale_name), bands, depth, "columns of x");
  const Tensor factors = read_scale(scale, {}).scale.reshape({experts, bands, scale.size(-1)});
  const Tensor y = at::zeros({rows.size(0), matrices.size(2)}, at::kFloat);
  int64_t start = 0, e = 0;
  for (int64_t size : group_sizes_of("group_list", group_list, counts, rows.size(0))) {
    for (int64_t band = 0, step = depth / bands; size > 0 && band < bands; ++band) {
      y.narrow(0, start, size) += integer_matmul(rows.narrow(0, start, size).narrow(1, band * step, step),
                                                 matrices[e].narrow(0, band * step, step), {}, factors[e][band], {});
    }
    start += size;
    ++e;
  }
  return y;
}

// A card subtracts 8 from the low half of an int8 operand, and `correction` undoes that. An exact product needs none.
void check_correction(std::string_view name, const OptionalTensor& correction, const Tensor& x, const Tensor& weight) {
  guessing(correction.has_value(), "the correction that comes with int4 weights is taken to be right, and is not read");
  require(!correction || (x.scalar_type() == at::kChar && weight.scalar_type() == at::kInt), name,
          " needs an int8 x and an int4 weight");
}

Quantized gated_products(const Tensor& x, const Tensor& weight, const Tensor& weight_scale, const Tensor& x_scale,
                         const Tensor& group_list, bool counts, const OptionalTensor& smooth_scale) {
  Check("x", x).dtype(kInt8OrInt4).rank(2);
  Check("weight_scale", weight_scale).rank(2, 3).multiple(-1, 2);
  const Size rows = x.sym_size(0), half = weight_scale.sym_size(-1) / 2;
  Check("x_scale", x_scale).dtype(at::kFloat).shape({rows});
  if (!yields({{{rows, half}, at::kChar}, {{rows}, at::kFloat}, {Shape(), at::kFloat}})) return {};
  Tensor y = swiglu(scaled_products(x, "weight", weight, "weight_scale", weight_scale, group_list, counts) *
                    x_scale.unsqueeze(1));
  if (smooth_scale) {
    const int64_t experts = group_list.numel();
    Check("smooth_scale", smooth_scale).dtype(at::kFloat).shapes({{experts}, {experts, half}});
    y = y * spread_over_groups(smooth_scale->reshape({experts, -1}),
                               group_sizes_of("group_list", group_list, counts, x.size(0)), x.size(0));
  }
  return quantize_tokens(y, at::kChar);
}

// Quantises x, then multiplies by (experts, N, K) matrices.
Tensor requantised_products(const auto& args, const Tensor& quantized_weight, const Tensor& weight_scale,
                            const Tensor& group_list) {
  unsupported(args.bias.has_value(), "bias");
  unsupported(args.x_offset.has_value(), "x_offset");
  require_choice("quant_mode", args.quant_mode.value_or("pertoken"), {"pertoken", "pertensor"});
  const bool per_tensor = args.quant_mode == "pertensor";
  require(args.x_scale || !per_tensor, "quant_mode 'pertensor' needs x_scale");
  Check("x", args.x).dtype(at::kHalf);
  Check("quantized_weight", quantized_weight).dtype(at::kChar).rank(3);
  Check("smooth_scale", args.smooth_scale).like(args.x).shape({args.x.size(1)});
  Check("x_scale", args.x_scale).dtype(kHalfOrFloat).elements({per_tensor ? 1 : args.x.size(0)});
  const Tensor smoothed = times(f32(args.x), args.smooth_scale);
  const Tensor scale = args.x_scale ? f32(*args.x_scale).flatten().unsqueeze(1)
                                    : quantize_tokens(smoothed, at::kChar).scale.unsqueeze(1);
  return scaled_products(saturate(smoothed / scale, at::kChar), "quantized_weight", quantized_weight.mT(),
                         "weight_scale", weight_scale, group_list, false) *
         scale;
}

}  // namespace

Tuple<3> feedforward::npu_grouped_matmul_swiglu_quant(const npu_grouped_matmul_swiglu_quant_args& args) {
  unsupported(args.offset.has_value(), "offset");
  check_correction("bias", args.bias, args.x, args.weight);
  const Quantized y = gated_products(args.x, args.weight, args.weight_scale, args.x_scale, args.group_list, false, {});
  return {y.values, y.scale, {}};
}

Tuple<2> feedforward::npu_grouped_matmul_swiglu_quant_v2(const npu_grouped_matmul_swiglu_quant_v2_args& args) {
  unsupported(args.bias.has_value(), "bias");
  unsupported(args.quant_mode.value_or(0) != 0, "quant_mode other than 0");
  require_range("dequant_mode", args.dequant_mode.value_or(0), 0, 1);
  require_range("group_list_type", args.group_list_type.value_or(0), 0, 1);
  // 0, the default of the earlier form, is ACL's number for float32.
  if (args.dequant_dtype != 0) dtype_argument("dequant_dtype", args.dequant_dtype, at::kFloat);
  target_argument("quant_dtype", args.quant_dtype, at::kChar);
  require(args.weight.size() == 1 && args.weight_scale.size() == 1,
          "weight and weight_scale must each hold one tensor");
  require_own_dtype("x_dtype", args.x_dtype, args.x);
  require_own_dtype("weight_dtype", args.weight_dtype, args.weight[0]);
  require_own_dtype("weight_scale_dtype", args.weight_scale_dtype, args.weight_scale[0]);
  require_own_dtype("x_scale_dtype", args.x_scale_dtype, args.x_scale);
  Check("weight_scale, with this dequant_mode,", args.weight_scale[0]).rank(2 + args.dequant_mode.value_or(0));
  for (const Tensor& matrix : args.weight_assist_matrix)
    check_correction("weight_assist_matrix", matrix, args.x, args.weight[0]);
  const Quantized y = gated_products(args.x, args.weight[0], args.weight_scale[0], args.x_scale, args.group_list,
                                     args.group_list_type == 1, args.smooth_scale);
  return {y.values, y.scale};
}

Tensor feedforward::npu_grouped_matmul_finalize_routing(const npu_grouped_matmul_finalize_routing_args& args) {
  unsupported(args.offset.has_value(), "offset");
  unsupported(args.dtype.value_or(at::kFloat) != at::kFloat, "a dtype other than float32");
  require_own_dtype("x_dtype", args.x_dtype, args.x);
  require_own_dtype("w_dtype", args.w_dtype, args.w);
  require_own_dtype("scale_dtype", args.scale_dtype, args.scale);
  require_own_dtype("pertoken_scale_dtype", args.pertoken_scale_dtype, args.pertoken_scale);
  require_range("group_list_type", args.group_list_type.value_or(1), 0, 1);
  require_range("output_bs", args.output_bs.value_or(0), 0, 1 << 20);
  require(args.scale && args.row_index, "scale and row_index must be tensors, not None");
  check_correction("bias", args.bias, args.x, args.w);
  Check("x", args.x).dtype(at::kChar).rank(2);
  Check("scale", args.scale).rank(2, 3);
  const Shape each{args.x.sym_size(0)},
      sizes{args.output_bs.value_or(0) ? Size(*args.output_bs) : each[0], args.scale->sym_size(-1)};
  Check("pertoken_scale", args.pertoken_scale).dtype(at::kFloat).shape(each);
  Check("logit", args.logit).dtype(at::kFloat).shape(each);
  Check("row_index", args.row_index).dtype(kIndices).shape(each);
  Check("shared_input", args.shared_input).dtype(at::kBFloat16).shape({kAny, sizes[1]});
  if (!yields({{sizes, at::kFloat}})) return {};
  const Tensor out = at::zeros(sizes.ints(), at::kFloat),
               y = scaled_products(args.x, "w", args.w, "scale", *args.scale, args.group_list,
                                   args.group_list_type != 0);
  Check("row_index", args.row_index).values(0, out.size(0) - 1);
  out.index_add_(
      0, *args.row_index,
      times(times(y, reshaped(args.pertoken_scale, {args.x.size(0), 1})), reshaped(args.logit, {args.x.size(0), 1})));
  if (!args.shared_input) return out;
  require_range("shared_input_offset", args.shared_input_offset.value_or(0), 0,
                out.size(0) - args.shared_input->size(0));
  out.narrow(0, args.shared_input_offset.value_or(0), args.shared_input->size(0))
      .add_(*args.shared_input, args.shared_input_weight.value_or(1));
  return out;
}

Tensor feedforward::npu_grouped_matmul_add_(const npu_grouped_matmul_add__args& args) {
  unsupported(!args.transpose_x || args.transpose_weight || args.group_type != 2,
              "anything but transpose_x=True, transpose_weight=False and group_type=2");
  require_range("group_list_type", args.group_list_type.value_or(0), 0, 1);
  Check("x", args.x).dtype(kHalves).rank(2);
  Check("weight", args.weight).like(args.x).shape({args.x.sym_size(0), kAny});
  const Shape sizes{args.group_list.sym_numel(), args.x.sym_size(1), args.weight.sym_size(1)};
  Check("self", args.self).dtype(at::kFloat).shapes({sizes, {sizes[0] * sizes[1], sizes[2]}});
  if (!yields({itself(args.self)})) return {};
  const Tensor by_group =
      args.self.dim() == 3 ? args.self : args.self.unflatten(0, {args.group_list.numel(), args.x.size(1)});
  int64_t start = 0, group = 0;
  for (int64_t size : group_sizes_of("group_list", args.group_list, args.group_list_type == 1, args.x.size(0))) {
    by_group[group++].addmm_(f32(args.x.narrow(0, start, size)).t(), f32(args.weight.narrow(0, start, size)));
    start += size;
  }
  return args.self;
}

Tensor feedforward::npu_quant_grouped_matmul_dequant(const npu_quant_grouped_matmul_dequant_args& args) {
  Check("x", args.x).rank(2);
  Check("weight_scale", args.weight_scale).rank(2);
  if (!yields({{{args.x.sym_size(0), args.weight_scale.sym_size(1)}, args.x.scalar_type()}})) return {};
  return requantised_products(args, args.quantized_weight, args.weight_scale, args.group_list);
}

Tensor feedforward::npu_quant_matmul_dequant(const npu_quant_matmul_dequant_args& args) {
  Check("x", args.x).rank(2);
  Check("weight_scale", args.weight_scale).rank(1);
  if (!yields({{{args.x.sym_size(0), args.weight_scale.sym_size(0)}, args.x.scalar_type()}})) return {};
  return requantised_products(args, args.quantized_weight.unsqueeze(0), args.weight_scale.unsqueeze(0),
                              at::tensor(args.x.size(0)));
}

}  // namespace ab::kernels
