// Matrix products joined with a collective.
#include "generated/npu/collectives.h"
#include "npu/kernels/common/exchange.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// Summed in the order of the ranks, so that they all get the same bits.
Tensor sum_over_ranks(const Exchanged& all) {
  Tensor total = f32(all.by_rank[0][0]);
  for (size_t rank = 1; rank < all.by_rank.size(); ++rank) {
    Check(c10::str("the product of rank ", rank), all.by_rank[rank][0]).same(all.by_rank[0][0]);
    total = total + all.by_rank[rank][0];
  }
  return total;
}

// Checks the operands of a product around a gather or a scatter, and returns the dtype of its result.
at::ScalarType check_sharded(const auto& args) {
  unsupported(args.comm_turn != 0, "comm_turn other than 0");
  require_choice("comm_mode", args.comm_mode.value_or("ai_cpu"), {"ai_cpu", "aiv"});
  require_range("world_size", args.world_size, 1, 64);
  Check("self", args.self).dtype({at::kHalf, at::kBFloat16, at::kChar}).rank(2);
  Check("x2", args.x2).like(args.self).shape({args.self.sym_size(1), kAny});
  const bool integer = !args.self.is_floating_point();
  require_together("an int8 self", integer, "x2_scale", args.x2_scale.has_value());
  require(integer || !args.x1_scale, "x1_scale needs an int8 self");
  Check("bias", args.bias).dtype(integer ? at::kInt : args.self.scalar_type()).shape({args.x2.sym_size(1)});
  Check("x1_scale", args.x1_scale).dtype(at::kFloat).shape({args.self.sym_size(0), 1});
  Check("x2_scale", args.x2_scale).dtype({at::kFloat, at::kLong}).shape({1, args.x2.sym_size(1)});
  const at::ScalarType usual = integer ? at::kHalf : args.self.scalar_type();
  return dtype_argument("output_dtype", static_cast<int64_t>(args.output_dtype.value_or(usual)),
                        integer ? Dtypes(kHalves) : Dtypes(usual));
}

Tensor shard_product(const Tensor& x1, const Tensor& x2, const OptionalTensor& bias, const OptionalTensor& x1_scale,
                     const OptionalTensor& x2_scale) {
  if (!x2_scale) return plus(f32(x1).mm(f32(x2)), bias);
  return integer_matmul(x1, x2, bias, read_scale(*x2_scale, {}).scale, reshaped(x1_scale, {x1.size(0)}));
}

}  // namespace

Tensor collectives::npu_mm_all_reduce_base(const npu_mm_all_reduce_base_args& args) {
  unsupported(args.reduce_op != "sum", "reduce_op other than 'sum'");
  unsupported(args.comm_turn != 0, "comm_turn other than 0");
  unsupported(args.group_sizes && !args.group_sizes->empty(), "group_sizes");
  unsupported(args.comm_quant_mode != 0, "comm_quant_mode other than 0");
  unsupported(args.comm_mode.has_value(), "comm_mode");
  require_own_dtype("x1_dtype", args.x1_dtype, args.x1);
  require_own_dtype("x2_dtype", args.x2_dtype, args.x2);
  require_own_dtype("dequant_scale_dtype", args.dequant_scale_dtype, args.dequant_scale);
  require_own_dtype("pertoken_scale_dtype", args.pertoken_scale_dtype, args.pertoken_scale);
  Check("x1", args.x1).dtype({at::kHalf, at::kBFloat16, at::kChar}).rank(2, 3);
  const bool integer = args.x1.scalar_type() == at::kChar;
  require_together("an int8 x1", integer, "dequant_scale", args.dequant_scale.has_value());
  require_together("comm_quant_scale_1", args.comm_quant_scale_1.has_value(), "comm_quant_scale_2",
                   args.comm_quant_scale_2.has_value());
  require(integer || (!args.pertoken_scale && !args.comm_quant_scale_1),
          "pertoken_scale and comm_quant_scale_1 need an int8 x1");
  require(!integer || !args.antiquant_scale, "antiquant_scale needs a floating x1");
  require(args.antiquant_scale || (!args.antiquant_offset && !args.antiquant_group_size),
          "antiquant_offset and antiquant_group_size need antiquant_scale");

  const bool brain = (integer ? *args.dequant_scale : args.x1).scalar_type() == at::kBFloat16;
  const at::ScalarType dtype = dtype_argument("y_dtype", args.y_dtype, brain ? at::kBFloat16 : at::kHalf);
  Check("x2", args.x2).rank(2);
  if (!yields({{Shape(args.x1).with(-1, unpacked_weight(args.x2, args.x1.sym_size(-1))[1]), dtype}})) return {};

  if (!args.antiquant_scale) Check("x2", args.x2).like(args.x1).shape({args.x1.size(-1), kAny});
  const Tensor weight = args.antiquant_scale ? restored_operand(args.x1, "x2", args.x2, *args.antiquant_scale,
                                                                args.antiquant_offset, args.antiquant_group_size)
                                             : args.x2;
  const Tensor rows = as_rows(args.x1);
  const int64_t columns = weight.size(1);
  Check("bias", args.bias).dtype(integer ? at::kInt : args.x1.scalar_type()).shape({columns});
  Check("dequant_scale", args.dequant_scale)
      .dtype({at::kFloat, at::kBFloat16, at::kLong, at::kUInt64})
      .shapes({{1}, {columns}, {1, columns}});
  Check("pertoken_scale", args.pertoken_scale).dtype(at::kFloat).elements({rows.size(0)});
  Check("comm_quant_scale_1", args.comm_quant_scale_1).dtype(kHalves).elements({columns});
  Check("comm_quant_scale_2", args.comm_quant_scale_2).dtype(kHalves).elements({columns});
  Sizes sizes = args.x1.sizes().vec();
  sizes.back() = columns;
  Check("x3", args.x3).dtype(dtype).shape(sizes);

  const Tensor y = integer
                       ? integer_matmul(rows, weight, args.bias, read_scale(*args.dequant_scale, std::nullopt).scale,
                                        reshaped(args.pertoken_scale, {rows.size(0)}))
                       : plus(f32(rows).mm(f32(weight)), args.bias);
  return sum_over_ranks(exchange(plus(y.view(sizes), args.x3).to(dtype), args.hcom));
}

Tuple<2> collectives::npu_all_gather_base_mm(const npu_all_gather_base_mm_args& args) {
  unsupported(args.gather_index != 0, "gather_index other than 0");
  const at::ScalarType dtype = check_sharded(args);
  const Shape gathered = Shape(args.self).with(0, args.self.sym_size(0) * args.world_size);
  if (!yields({{gathered.with(1, args.x2.sym_size(1)), dtype},
               args.gather_output ? Result(gathered, args.self.scalar_type()) : nothing(args.self.scalar_type())}))
    return {};
  Tensors rows, scales;
  for (const Tensors& theirs :
       exchange({args.self, args.x1_scale.value_or(at::ones({args.self.size(0), 1}, at::kFloat))}, args.hcom,
                args.world_size)
           .by_rank) {
    Check(c10::str("self of rank ", rows.size()), theirs[0]).same(args.self);
    rows.push_back(theirs[0]);
    scales.push_back(theirs[1]);
  }
  const Tensor all = at::cat(rows);
  return {shard_product(all, args.x2, args.bias, at::cat(scales), args.x2_scale), args.gather_output ? all : Tensor()};
}

Tensor collectives::npu_mm_reduce_scatter_base(const npu_mm_reduce_scatter_base_args& args) {
  unsupported(args.reduce_op != "sum", "reduce_op other than 'sum'");
  const at::ScalarType dtype = check_sharded(args);
  require_divides("world_size", args.world_size, args.self.sym_size(0), "rows of self");
  if (!yields({{{args.self.sym_size(0) / args.world_size, args.x2.sym_size(1)}, dtype}})) return {};
  const Exchanged all = exchange(shard_product(args.self, args.x2, args.bias, args.x1_scale, args.x2_scale).to(dtype),
                                 args.hcom, args.world_size);
  return sum_over_ranks(all).tensor_split(args.world_size)[all.rank];
}

}  // namespace ab::kernels
