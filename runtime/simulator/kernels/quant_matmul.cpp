// Matrix products with quantised operands.
#include "simulator/kernels/quant_core.h"

namespace ab::kernels {
namespace {

// The float32 form of the quantised `weight` that multiplies x.
Tensor restored_operand(const Tensor& x, std::string_view name, const Tensor& weight, const Tensor& scale,
                        const OptionalTensor& offset, int64_t group) {
  const int64_t depth = x.size(-1);
  Check(name, weight).dtype(kInt8OrInt4).rank(2);
  const Tensor values = unpack_weight(weight, depth);
  Check(name, values).shape({depth, kAny});
  const int64_t columns = values.size(1);
  require(group == 0 || (group > 0 && group % 32 == 0 && group < depth),
          "antiquant_group_size must be 0 or a multiple of 32 below ", depth, ", not ", group);
  if (group) {
    Check("antiquant_scale", scale).shape({ceil_div(depth, group), columns});
  } else {
    Check("antiquant_scale", scale).shapes({{1}, {1, 1}, {columns}, {1, columns}});
  }
  const bool packed = is_packed_scale(scale);
  if (!packed) Check("antiquant_scale", scale).like(x);
  Check("antiquant_offset", offset).dtype(packed ? at::kInt : x.scalar_type()).shape(scale.sizes());
  return restore_weight(values, read_scale(scale, offset), group);
}

}  // namespace

Tensor Kernels::npu_weight_quant_batchmatmul(const Tensor& x, const Tensor& weight, const Tensor& antiquant_scale,
                                             const OptionalTensor& antiquant_offset, const OptionalTensor& quant_scale,
                                             const OptionalTensor& quant_offset, const OptionalTensor& bias,
                                             int64_t antiquant_group_size, int64_t inner_precise,
                                             std::optional<int64_t> weight_dtype) {
  require_own_dtype("weight_dtype", weight_dtype, weight);
  require_range("inner_precise", inner_precise, 0, 1);
  Check("x", x).dtype(kHalves).rank(2);
  const Tensor restored =
      restored_operand(x, "weight", weight, antiquant_scale, antiquant_offset, antiquant_group_size);
  const int64_t columns = restored.size(1);
  Check("bias", bias).dtype(x.scalar_type() == at::kHalf ? at::kHalf : at::kFloat).shapes({{columns}, {1, columns}});
  Check("quant_scale", quant_scale).dtype({at::kFloat, at::kLong, at::kUInt64}).shapes({{1}, {columns}, {1, columns}});
  require(quant_scale || !quant_offset, "quant_offset needs quant_scale");
  if (quant_scale) Check("quant_offset", quant_offset).dtype(at::kFloat).shape(quant_scale->sizes());

  const Tensor y = plus(f32(x).mm(restored), bias);
  return quant_scale ? quantize(y, read_scale(*quant_scale, quant_offset), at::kChar) : y.to(x.scalar_type());
}

Tensor Kernels::npu_quant_matmul(const Tensor& x1, const Tensor& x2, const Tensor& scale, const OptionalTensor& offset,
                                 const OptionalTensor& pertoken_scale, const OptionalTensor& bias,
                                 std::optional<int64_t> output_dtype, std::optional<int64_t> x1_dtype,
                                 std::optional<int64_t> x2_dtype, std::optional<int64_t> pertoken_scale_dtype,
                                 std::optional<int64_t> scale_dtype, at::OptionalIntArrayRef group_sizes,
                                 const OptionalTensor& y_scale) {
  require_own_dtype("x1_dtype", x1_dtype, x1);
  require_own_dtype("x2_dtype", x2_dtype, x2);
  require_own_dtype("pertoken_scale_dtype", pertoken_scale_dtype, pertoken_scale);
  require_own_dtype("scale_dtype", scale_dtype, scale);
  unsupported(group_sizes && !group_sizes->empty(), "group_sizes");
  unsupported(y_scale.has_value(), "y_scale");
  const at::ScalarType dtype =
      dtype_argument("output_dtype", output_dtype, {at::kChar, at::kHalf, at::kBFloat16, at::kInt});
  Check("x1", x1).dtype(kInt8OrInt4).rank(2, 6);
  Check("x2", x2).like(x1).rank(2, 6);
  const Tensor a = unpack_int4(x1), b = unpack_weight(x2, a.size(-1));
  require(b.size(-2) == a.size(-1), "x2 must have ", a.size(-1), " rows, not ", b.size(-2));
  require_range("the last size of x1", x1.size(-1), 1, 65535);
  require(at::are_expandable(a.sizes().slice(0, a.dim() - 2), b.sizes().slice(0, b.dim() - 2)),
          "the batch axes of x1 and x2 must broadcast, but their shapes are ", x1.sizes(), " and ", x2.sizes());
  const int64_t columns = b.size(-1);
  Check("scale", scale).dtype({at::kFloat, at::kBFloat16, at::kLong, at::kUInt64}).shapes({{1}, {columns}});
  Check("offset", offset).dtype(at::kFloat).shapes({{1}, {columns}});
  Check("pertoken_scale", pertoken_scale).dtype(at::kFloat).shape({a.size(-2)});
  Check("bias", bias).dtype({at::kInt, at::kHalf, at::kBFloat16, at::kFloat});
  if (std::max(a.dim(), b.dim()) == 3) {
    const int64_t batch = std::max(a.dim() == 3 ? a.size(0) : 1, b.dim() == 3 ? b.size(0) : 1);
    Check("bias", bias).shapes({{columns}, {batch, 1, columns}});
  } else {
    Check("bias", bias).shape({columns});
  }

  const bool floating = c10::isFloatingType(dtype);
  require(!offset || dtype == at::kChar, "offset needs output_dtype int8");
  require(!pertoken_scale || floating, "pertoken_scale needs output_dtype float16 or bfloat16");
  require(!bias || !bias->is_floating_point() || floating, "a floating bias needs output_dtype float16 or bfloat16");
  require(scale.scalar_type() != at::kBFloat16 || dtype == at::kBFloat16 || dtype == at::kInt,
          "a bfloat16 scale needs output_dtype bfloat16 or int32");
  require(!is_packed_scale(scale) || !pertoken_scale, "pertoken_scale needs a floating scale, not a packed one");

  if (dtype == at::kInt) return integer_matmul(a, b, bias, std::nullopt, std::nullopt);
  const Affine map = read_scale(scale, offset);
  const Tensor y = integer_matmul(a, b, bias, map.scale, pertoken_scale);
  return floating ? y.to(dtype) : saturate(plus(y, map.offset), at::kChar);
}

// This rank's term of the sum; the caller reduces it over the group.
Tensor Kernels::npu_mm_all_reduce_base(
    const Tensor& x1, const Tensor& x2, std::string_view /*hcom*/, std::string_view reduce_op,
    const OptionalTensor& bias, const OptionalTensor& antiquant_scale, const OptionalTensor& antiquant_offset,
    const OptionalTensor& x3, const OptionalTensor& dequant_scale, const OptionalTensor& pertoken_scale,
    const OptionalTensor& comm_quant_scale_1, const OptionalTensor& comm_quant_scale_2, int64_t antiquant_group_size,
    int64_t comm_turn, at::OptionalIntArrayRef group_sizes, std::optional<int64_t> y_dtype,
    std::optional<int64_t> x1_dtype, std::optional<int64_t> x2_dtype, std::optional<int64_t> dequant_scale_dtype,
    std::optional<int64_t> pertoken_scale_dtype, int64_t comm_quant_mode, std::optional<std::string_view> comm_mode) {
  unsupported(reduce_op != "sum", "reduce_op other than 'sum'");
  unsupported(comm_turn != 0, "comm_turn other than 0");
  unsupported(group_sizes && !group_sizes->empty(), "group_sizes");
  unsupported(comm_quant_mode != 0, "comm_quant_mode other than 0");
  unsupported(comm_mode.has_value(), "comm_mode");
  require_own_dtype("x1_dtype", x1_dtype, x1);
  require_own_dtype("x2_dtype", x2_dtype, x2);
  require_own_dtype("dequant_scale_dtype", dequant_scale_dtype, dequant_scale);
  require_own_dtype("pertoken_scale_dtype", pertoken_scale_dtype, pertoken_scale);
  Check("x1", x1).dtype({at::kHalf, at::kBFloat16, at::kChar}).rank(2, 3);
  const bool integer = x1.scalar_type() == at::kChar;
  require_together("an int8 x1", integer, "dequant_scale", dequant_scale.has_value());
  require_together("comm_quant_scale_1", comm_quant_scale_1.has_value(), "comm_quant_scale_2",
                   comm_quant_scale_2.has_value());
  require(integer || (!pertoken_scale && !comm_quant_scale_1), "pertoken_scale and comm_quant_scale_1 need an int8 x1");
  require(!integer || !antiquant_scale, "antiquant_scale needs a floating x1");
  require(antiquant_scale || (!antiquant_offset && !antiquant_group_size),
          "antiquant_offset and antiquant_group_size need antiquant_scale");

  if (!antiquant_scale) Check("x2", x2).like(x1).shape({x1.size(-1), kAny});
  const Tensor weight =
      antiquant_scale ? restored_operand(x1, "x2", x2, *antiquant_scale, antiquant_offset, antiquant_group_size) : x2;
  const Tensor rows = as_rows(x1);
  const int64_t columns = weight.size(1);
  Check("bias", bias).dtype(integer ? at::kInt : x1.scalar_type()).shape({columns});
  Check("dequant_scale", dequant_scale)
      .dtype({at::kFloat, at::kBFloat16, at::kLong, at::kUInt64})
      .shapes({{1}, {columns}, {1, columns}});
  Check("pertoken_scale", pertoken_scale).dtype(at::kFloat).elements({rows.size(0)});
  Check("comm_quant_scale_1", comm_quant_scale_1).dtype(kHalves).elements({columns});
  Check("comm_quant_scale_2", comm_quant_scale_2).dtype(kHalves).elements({columns});
  const bool brain = (integer ? *dequant_scale : x1).scalar_type() == at::kBFloat16;
  const at::ScalarType dtype = dtype_argument("y_dtype", y_dtype, brain ? at::kBFloat16 : at::kHalf);
  Sizes sizes = x1.sizes().vec();
  sizes.back() = columns;
  Check("x3", x3).dtype(dtype).shape(sizes);

  const Tensor y = integer ? integer_matmul(rows, weight, bias, read_scale(*dequant_scale, std::nullopt).scale,
                                            reshaped(pertoken_scale, {rows.size(0)}))
                           : plus(f32(rows).mm(f32(weight)), bias);
  return plus(y.view(sizes), x3).to(dtype);
}

}  // namespace ab::kernels
