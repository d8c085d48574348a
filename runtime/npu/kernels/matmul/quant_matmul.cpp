// Matrix products with quantised operands.
#include "generated/npu/matmul.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// A card splits each int8 into two int4, which subtracts 8 from it. The caller's offset is meant to add that back.
Tensor int8_by_int4(const Tensor& x1, const Tensor& x2, const Tensor& scale, const OptionalTensor& offset,
                    const OptionalTensor& pertoken_scale, std::optional<int64_t> output_dtype,
                    at::IntArrayRef group_sizes) {
  require(group_sizes.size() == 3 && group_sizes[0] == 0 && group_sizes[1] == 0 && group_sizes[2] > 0,
          "group_sizes must be [0, 0, rows of x2 in a group] for int8 by int4, not ", group_sizes);
  require(offset && pertoken_scale && output_dtype, "int8 by int4 needs offset, pertoken_scale and output_dtype");
  const at::ScalarType dtype = dtype_argument("output_dtype", output_dtype, kHalves);
  Check("x1", x1).rank(2);
  Check("x2", x2).rank(2);
  if (!yields({{{x1.sym_size(0), unpacked_weight(x2, x1.sym_size(1))[1]}, dtype}})) return {};
  const Tensor weight = unpack_weight(x2, x1.size(1));
  require(weight.size(0) == x1.size(1), "x2 must have ", x1.size(1), " rows, not ", weight.size(0));
  require_divides("the last of group_sizes", group_sizes[2], weight.size(0), "rows of x2");
  Check("scale", scale).dtype(kPackedScales).shape({weight.size(0) / group_sizes[2], weight.size(1)});
  Check("offset", offset).dtype(at::kFloat).shape({weight.size(1)});
  Check("pertoken_scale", pertoken_scale).dtype(at::kFloat).shape({x1.size(0), 1});
  const Tensor restored = restore_weight(weight, {read_scale(scale, {}).scale}, group_sizes[2]);
  return ((f32(x1) - 8).mm(restored) + *offset) * *pertoken_scale;
}

}  // namespace

Tensor matmul::npu_weight_quant_batchmatmul(const npu_weight_quant_batchmatmul_args& args) {
  require_own_dtype("weight_dtype", args.weight_dtype, args.weight);
  require_range("inner_precise", args.inner_precise, 0, 1);
  Check("x", args.x).dtype(kHalves).rank(2);
  Check("weight", args.weight).rank(2);
  if (!yields({{{args.x.sym_size(0), unpacked_weight(args.weight, args.x.sym_size(1))[1]},
                args.quant_scale ? at::kChar : args.x.scalar_type()}}))
    return {};
  const Tensor restored = restored_operand(args.x, "weight", args.weight, args.antiquant_scale, args.antiquant_offset,
                                           args.antiquant_group_size);
  const int64_t columns = restored.size(1);
  Check("bias", args.bias)
      .dtype(args.x.scalar_type() == at::kHalf ? at::kHalf : at::kFloat)
      .shapes({{columns}, {1, columns}});
  Check("quant_scale", args.quant_scale)
      .dtype({at::kFloat, at::kLong, at::kUInt64})
      .shapes({{1}, {columns}, {1, columns}});
  require(args.quant_scale || !args.quant_offset, "quant_offset needs quant_scale");
  if (args.quant_scale) Check("quant_offset", args.quant_offset).dtype(at::kFloat).shape(args.quant_scale->sizes());

  const Tensor y = plus(f32(args.x).mm(restored), args.bias);
  return args.quant_scale ? quantize(y, read_scale(*args.quant_scale, args.quant_offset), at::kChar) : y;
}

Tensor matmul::npu_quant_matmul(const npu_quant_matmul_args& args) {
  require_own_dtype("x1_dtype", args.x1_dtype, args.x1);
  require_own_dtype("x2_dtype", args.x2_dtype, args.x2);
  require_own_dtype("pertoken_scale_dtype", args.pertoken_scale_dtype, args.pertoken_scale);
  require_own_dtype("scale_dtype", args.scale_dtype, args.scale);
  unsupported(args.y_scale.has_value(), "y_scale");
  if (args.group_sizes && !args.group_sizes->empty()) {
    unsupported(args.x1.scalar_type() != at::kChar || args.x2.scalar_type() != at::kInt,
                "unless x1 is int8 and x2 int4, group_sizes");
    unsupported(args.bias.has_value(), "with group_sizes, bias");
    return int8_by_int4(args.x1, args.x2, args.scale, args.offset, args.pertoken_scale, args.output_dtype,
                        *args.group_sizes);
  }
  const at::ScalarType dtype =
      dtype_argument("output_dtype", args.output_dtype, {at::kChar, at::kHalf, at::kBFloat16, at::kInt});
  Check("x1", args.x1).dtype(kInt8OrInt4).rank(2, 6);
  Check("x2", args.x2).like(args.x1).rank(2, 6);
  const Shape left = unpacked(args.x1), right = unpacked_weight(args.x2, left[-1]);
  if (!yields({{batch_shape(left, right) + Shape{left[-2], right[-1]}, dtype}})) return {};
  const Tensor a = unpack_int4(args.x1), b = unpack_weight(args.x2, a.size(-1));
  require(b.size(-2) == a.size(-1), "x2 must have ", a.size(-1), " rows, not ", b.size(-2));
  require_range("the last size of x1", args.x1.size(-1), 1, 65535);
  require(at::are_expandable(a.sizes().slice(0, a.dim() - 2), b.sizes().slice(0, b.dim() - 2)),
          "the batch axes of x1 and x2 must broadcast, but their shapes are ", args.x1.sizes(), " and ",
          args.x2.sizes());
  const int64_t columns = b.size(-1);
  Check("scale", args.scale).dtype({at::kFloat, at::kBFloat16, at::kLong, at::kUInt64}).shapes({{1}, {columns}});
  Check("offset", args.offset).dtype(at::kFloat).shapes({{1}, {columns}});
  Check("pertoken_scale", args.pertoken_scale).dtype(at::kFloat).shape({a.size(-2)});
  Check("bias", args.bias).dtype({at::kInt, at::kHalf, at::kBFloat16, at::kFloat});
  if (std::max(a.dim(), b.dim()) == 3) {
    const int64_t batch = std::max(a.dim() == 3 ? a.size(0) : 1, b.dim() == 3 ? b.size(0) : 1);
    Check("bias", args.bias).shapes({{columns}, {batch, 1, columns}});
  } else {
    Check("bias", args.bias).shape({columns});
  }

  const bool floating = c10::isFloatingType(dtype);
  require(!args.offset || dtype == at::kChar, "offset needs output_dtype int8");
  require(!args.pertoken_scale || floating, "pertoken_scale needs output_dtype float16 or bfloat16");
  require(!args.bias || !args.bias->is_floating_point() || floating,
          "a floating bias needs output_dtype float16 or bfloat16");
  require(args.scale.scalar_type() != at::kBFloat16 || dtype == at::kBFloat16 || dtype == at::kInt,
          "a bfloat16 scale needs output_dtype bfloat16 or int32");
  require(!is_packed_scale(args.scale) || !args.pertoken_scale,
          "pertoken_scale needs a floating scale, not a packed one");

  guessing(dtype == at::kInt, "an int32 result of npu_quant_matmul is not scaled");
  if (dtype == at::kInt) return integer_matmul(a, b, args.bias, std::nullopt, std::nullopt);
  const Affine map = read_scale(args.scale, args.offset);
  const Tensor y = integer_matmul(a, b, args.bias, map.scale, args.pertoken_scale);
  return floating ? y : saturate(plus(y, map.offset), at::kChar);
}

Tensor matmul::npu_quant_matmul_gelu(const npu_quant_matmul_gelu_args& args) {
  require_choice("approximate", args.approximate.value_or("gelu_erf"), {"gelu_erf", "gelu_tanh"});
  Check("x2_scale", args.x2_scale).dtype({at::kFloat, at::kBFloat16});
  const bool brain =
      args.x2_scale.scalar_type() == at::kBFloat16 || (args.bias && args.bias->scalar_type() == at::kBFloat16);
  const Tensor y = npu_quant_matmul({.x1 = args.x1,
                                     .x2 = args.x2,
                                     .scale = args.x2_scale,
                                     .offset = {},
                                     .pertoken_scale = args.x1_scale,
                                     .bias = args.bias,
                                     .output_dtype = static_cast<int64_t>(brain ? at::kBFloat16 : at::kHalf),
                                     .y_scale = {}});
  return has_data() ? at::gelu(y, args.approximate == "gelu_tanh" ? "tanh" : "none") : y;
}

Tensor matmul::npu_quant_matmul_reduce_sum(const npu_quant_matmul_reduce_sum_args& args) {
  require(args.x1_scale && args.x2_scale, "x1_scale and x2_scale must be tensors, not None");
  Check("x1", args.x1).dtype(at::kChar).rank(3);
  Check("x2", args.x2).dtype(at::kChar).shape({args.x1.sym_size(0), args.x1.sym_size(2), kAny});
  Check("x1_scale", args.x1_scale).dtype(at::kFloat).shape(Shape(args.x1).without(2));
  Check("x2_scale", args.x2_scale).dtype(at::kBFloat16).shape({args.x2.sym_size(2)});
  if (!yields({{{args.x1.sym_size(1), args.x2.sym_size(2)}, at::kBFloat16}})) return {};
  return integer_matmul(args.x1, args.x2, {}, args.x2_scale, args.x1_scale).sum(0);
}

}  // namespace ab::kernels
