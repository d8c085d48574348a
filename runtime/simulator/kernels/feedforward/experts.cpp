// Grouped products joined with the steps around them.
#include "npu/feedforward.h"
#include "simulator/kernels/common/quant_core.h"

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

// What a card adds to undo its shift of the low half of an int8 operand by 8, which an exact product does not need.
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
Tensor requantised_products(const Tensor& x, const Tensor& quantized_weight, const Tensor& weight_scale,
                            const Tensor& group_list, const OptionalTensor& bias, const OptionalTensor& x_scale,
                            const OptionalTensor& x_offset, const OptionalTensor& smooth_scale,
                            std::optional<std::string_view> quant_mode) {
  unsupported(bias.has_value(), "bias");
  unsupported(x_offset.has_value(), "x_offset");
  require_choice("quant_mode", quant_mode.value_or("pertoken"), {"pertoken", "pertensor"});
  const bool per_tensor = quant_mode == "pertensor";
  require(x_scale || !per_tensor, "quant_mode 'pertensor' needs x_scale");
  Check("x", x).dtype(at::kHalf);
  Check("quantized_weight", quantized_weight).dtype(at::kChar).rank(3);
  Check("smooth_scale", smooth_scale).like(x).shape({x.size(1)});
  Check("x_scale", x_scale).dtype(kHalfOrFloat).elements({per_tensor ? 1 : x.size(0)});
  const Tensor smoothed = times(f32(x), smooth_scale);
  const Tensor scale =
      x_scale ? f32(*x_scale).flatten().unsqueeze(1) : quantize_tokens(smoothed, at::kChar).scale.unsqueeze(1);
  return scaled_products(saturate(smoothed / scale, at::kChar), "quantized_weight", quantized_weight.mT(),
                         "weight_scale", weight_scale, group_list, false) *
         scale;
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> feedforward::npu_grouped_matmul_swiglu_quant(
    const Tensor& x, const Tensor& weight, const Tensor& group_list, const Tensor& weight_scale, const Tensor& x_scale,
    const OptionalTensor& bias, const OptionalTensor& offset) {
  unsupported(offset.has_value(), "offset");
  check_correction("bias", bias, x, weight);
  const Quantized y = gated_products(x, weight, weight_scale, x_scale, group_list, false, {});
  return {y.values, y.scale, {}};
}

std::tuple<Tensor, Tensor> feedforward::npu_grouped_matmul_swiglu_quant_v2(
    const Tensor& x, at::TensorList weight, at::TensorList weight_scale, const Tensor& x_scale,
    const Tensor& group_list, const OptionalTensor& smooth_scale, at::TensorList weight_assist_matrix,
    const OptionalTensor& bias, std::optional<int64_t> dequant_mode, std::optional<int64_t> dequant_dtype,
    std::optional<int64_t> quant_mode, std::optional<int64_t> quant_dtype, std::optional<int64_t> group_list_type,
    at::OptionalIntArrayRef /*tuning_config*/, std::optional<int64_t> x_dtype, std::optional<int64_t> weight_dtype,
    std::optional<int64_t> weight_scale_dtype, std::optional<int64_t> x_scale_dtype) {
  unsupported(bias.has_value(), "bias");
  unsupported(quant_mode.value_or(0) != 0, "quant_mode other than 0");
  require_range("dequant_mode", dequant_mode.value_or(0), 0, 1);
  require_range("group_list_type", group_list_type.value_or(0), 0, 1);
  // 0, the default, is ACL's number for float32.
  if (dequant_dtype != 0) dtype_argument("dequant_dtype", dequant_dtype, at::kFloat);
  target_argument("quant_dtype", quant_dtype, at::kChar);
  require(weight.size() == 1 && weight_scale.size() == 1, "weight and weight_scale must each hold one tensor");
  require_own_dtype("x_dtype", x_dtype, x);
  require_own_dtype("weight_dtype", weight_dtype, weight[0]);
  require_own_dtype("weight_scale_dtype", weight_scale_dtype, weight_scale[0]);
  require_own_dtype("x_scale_dtype", x_scale_dtype, x_scale);
  Check("weight_scale, with this dequant_mode,", weight_scale[0]).rank(2 + dequant_mode.value_or(0));
  for (const Tensor& matrix : weight_assist_matrix) check_correction("weight_assist_matrix", matrix, x, weight[0]);
  const Quantized y =
      gated_products(x, weight[0], weight_scale[0], x_scale, group_list, group_list_type == 1, smooth_scale);
  return {y.values, y.scale};
}

Tensor feedforward::npu_grouped_matmul_finalize_routing(
    const Tensor& x, const Tensor& w, const Tensor& group_list, const OptionalTensor& scale, const OptionalTensor& bias,
    const OptionalTensor& offset, const OptionalTensor& pertoken_scale, const OptionalTensor& shared_input,
    const OptionalTensor& logit, const OptionalTensor& row_index, std::optional<at::ScalarType> dtype,
    std::optional<double> shared_input_weight, std::optional<int64_t> shared_input_offset,
    std::optional<int64_t> output_bs, std::optional<int64_t> group_list_type, at::OptionalIntArrayRef /*tuning_config*/,
    std::optional<int64_t> x_dtype, std::optional<int64_t> w_dtype, std::optional<int64_t> scale_dtype,
    std::optional<int64_t> pertoken_scale_dtype) {
  unsupported(offset.has_value(), "offset");
  unsupported(dtype.value_or(at::kFloat) != at::kFloat, "a dtype other than float32");
  require_own_dtype("x_dtype", x_dtype, x);
  require_own_dtype("w_dtype", w_dtype, w);
  require_own_dtype("scale_dtype", scale_dtype, scale);
  require_own_dtype("pertoken_scale_dtype", pertoken_scale_dtype, pertoken_scale);
  require_range("group_list_type", group_list_type.value_or(1), 0, 1);
  require_range("output_bs", output_bs.value_or(0), 0, 1 << 20);
  require(scale && row_index, "scale and row_index must be tensors, not None");
  check_correction("bias", bias, x, w);
  Check("x", x).dtype(at::kChar).rank(2);
  Check("scale", scale).rank(2, 3);
  const Shape each{x.sym_size(0)}, sizes{output_bs.value_or(0) ? Size(*output_bs) : each[0], scale->sym_size(-1)};
  Check("pertoken_scale", pertoken_scale).dtype(at::kFloat).shape(each);
  Check("logit", logit).dtype(at::kFloat).shape(each);
  Check("row_index", row_index).dtype(kIndices).shape(each);
  Check("shared_input", shared_input).dtype(at::kBFloat16).shape({kAny, sizes[1]});
  if (!yields({{sizes, at::kFloat}})) return {};
  const Tensor out = at::zeros(sizes.ints(), at::kFloat),
               y = scaled_products(x, "w", w, "scale", *scale, group_list, group_list_type != 0);
  Check("row_index", row_index).values(0, out.size(0) - 1);
  out.index_add_(0, *row_index,
                 times(times(y, reshaped(pertoken_scale, {x.size(0), 1})), reshaped(logit, {x.size(0), 1})));
  if (!shared_input) return out;
  require_range("shared_input_offset", shared_input_offset.value_or(0), 0, out.size(0) - shared_input->size(0));
  out.narrow(0, shared_input_offset.value_or(0), shared_input->size(0))
      .add_(*shared_input, shared_input_weight.value_or(1));
  return out;
}

Tensor feedforward::npu_grouped_matmul_add_(const Tensor& self, const Tensor& x, const Tensor& weight,
                                            const Tensor& group_list, bool transpose_x, bool transpose_weight,
                                            int64_t group_type, std::optional<int64_t> group_list_type) {
  unsupported(!transpose_x || transpose_weight || group_type != 2,
              "anything but transpose_x=True, transpose_weight=False and group_type=2");
  require_range("group_list_type", group_list_type.value_or(0), 0, 1);
  Check("x", x).dtype(kHalves).rank(2);
  Check("weight", weight).like(x).shape({x.sym_size(0), kAny});
  const Shape sizes{group_list.sym_numel(), x.sym_size(1), weight.sym_size(1)};
  Check("self", self).dtype(at::kFloat).shapes({sizes, {sizes[0] * sizes[1], sizes[2]}});
  if (!yields({itself(self)})) return {};
  const Tensor by_group = self.dim() == 3 ? self : self.unflatten(0, {group_list.numel(), x.size(1)});
  int64_t start = 0, group = 0;
  for (int64_t size : group_sizes_of("group_list", group_list, group_list_type == 1, x.size(0))) {
    by_group[group++].addmm_(f32(x.narrow(0, start, size)).t(), f32(weight.narrow(0, start, size)));
    start += size;
  }
  return self;
}

Tensor feedforward::npu_quant_grouped_matmul_dequant(const Tensor& x, const Tensor& quantized_weight,
                                                     const Tensor& weight_scale, const Tensor& group_list,
                                                     const OptionalTensor& bias, const OptionalTensor& x_scale,
                                                     const OptionalTensor& x_offset, const OptionalTensor& smooth_scale,
                                                     std::optional<std::string_view> quant_mode) {
  Check("x", x).rank(2);
  Check("weight_scale", weight_scale).rank(2);
  if (!yields({{{x.sym_size(0), weight_scale.sym_size(1)}, x.scalar_type()}})) return {};
  return requantised_products(x, quantized_weight, weight_scale, group_list, bias, x_scale, x_offset, smooth_scale,
                              quant_mode);
}

Tensor feedforward::npu_quant_matmul_dequant(const Tensor& x, const Tensor& quantized_weight,
                                             const Tensor& weight_scale, const OptionalTensor& bias,
                                             const OptionalTensor& x_scale, const OptionalTensor& x_offset,
                                             const OptionalTensor& smooth_scale,
                                             std::optional<std::string_view> quant_mode) {
  Check("x", x).rank(2);
  Check("weight_scale", weight_scale).rank(1);
  if (!yields({{{x.sym_size(0), weight_scale.sym_size(0)}, x.scalar_type()}})) return {};
  return requantised_products(x, quantized_weight.unsqueeze(0), weight_scale.unsqueeze(0), at::tensor(x.size(0)), bias,
                              x_scale, x_offset, smooth_scale, quant_mode);
}

}  // namespace ab::kernels
