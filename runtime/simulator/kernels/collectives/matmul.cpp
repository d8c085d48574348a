// Matrix products joined with a collective.
#include "npu/collectives.h"
#include "simulator/kernels/common/exchange.h"
#include "simulator/kernels/common/quant_core.h"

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
at::ScalarType check_sharded(const Tensor& self, const Tensor& x2, int64_t world_size, const OptionalTensor& bias,
                             const OptionalTensor& x1_scale, const OptionalTensor& x2_scale, int64_t comm_turn,
                             std::optional<at::ScalarType> output_dtype, std::optional<std::string_view> comm_mode) {
  unsupported(comm_turn != 0, "comm_turn other than 0");
  require_choice("comm_mode", comm_mode.value_or("ai_cpu"), {"ai_cpu", "aiv"});
  require_range("world_size", world_size, 1, 64);
  Check("self", self).dtype({at::kHalf, at::kBFloat16, at::kChar}).rank(2);
  Check("x2", x2).like(self).shape({self.sym_size(1), kAny});
  const bool integer = !self.is_floating_point();
  require_together("an int8 self", integer, "x2_scale", x2_scale.has_value());
  require(integer || !x1_scale, "x1_scale needs an int8 self");
  Check("bias", bias).dtype(integer ? at::kInt : self.scalar_type()).shape({x2.sym_size(1)});
  Check("x1_scale", x1_scale).dtype(at::kFloat).shape({self.sym_size(0), 1});
  Check("x2_scale", x2_scale).dtype({at::kFloat, at::kLong}).shape({1, x2.sym_size(1)});
  const at::ScalarType usual = integer ? at::kHalf : self.scalar_type();
  return dtype_argument("output_dtype", static_cast<int64_t>(output_dtype.value_or(usual)),
                        integer ? Dtypes(kHalves) : Dtypes(usual));
}

Tensor shard_product(const Tensor& x1, const Tensor& x2, const OptionalTensor& bias, const OptionalTensor& x1_scale,
                     const OptionalTensor& x2_scale) {
  if (!x2_scale) return plus(f32(x1).mm(f32(x2)), bias);
  return integer_matmul(x1, x2, bias, read_scale(*x2_scale, {}).scale, reshaped(x1_scale, {x1.size(0)}));
}

}  // namespace

Tensor collectives::npu_mm_all_reduce_base(
    const Tensor& x1, const Tensor& x2, std::string_view hcom, std::string_view reduce_op, const OptionalTensor& bias,
    const OptionalTensor& antiquant_scale, const OptionalTensor& antiquant_offset, const OptionalTensor& x3,
    const OptionalTensor& dequant_scale, const OptionalTensor& pertoken_scale, const OptionalTensor& comm_quant_scale_1,
    const OptionalTensor& comm_quant_scale_2, int64_t antiquant_group_size, int64_t comm_turn,
    at::OptionalIntArrayRef group_sizes, std::optional<int64_t> y_dtype, std::optional<int64_t> x1_dtype,
    std::optional<int64_t> x2_dtype, std::optional<int64_t> dequant_scale_dtype,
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

  const bool brain = (integer ? *dequant_scale : x1).scalar_type() == at::kBFloat16;
  const at::ScalarType dtype = dtype_argument("y_dtype", y_dtype, brain ? at::kBFloat16 : at::kHalf);
  Check("x2", x2).rank(2);
  if (!yields({{Shape(x1).with(-1, unpacked_weight(x2, x1.sym_size(-1))[1]), dtype}})) return {};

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
  Sizes sizes = x1.sizes().vec();
  sizes.back() = columns;
  Check("x3", x3).dtype(dtype).shape(sizes);

  const Tensor y = integer ? integer_matmul(rows, weight, bias, read_scale(*dequant_scale, std::nullopt).scale,
                                            reshaped(pertoken_scale, {rows.size(0)}))
                           : plus(f32(rows).mm(f32(weight)), bias);
  return sum_over_ranks(exchange(plus(y.view(sizes), x3).to(dtype), hcom));
}

std::tuple<Tensor, Tensor> collectives::npu_all_gather_base_mm(
    const Tensor& self, const Tensor& x2, std::string_view hcom, int64_t world_size, const OptionalTensor& bias,
    const OptionalTensor& x1_scale, const OptionalTensor& x2_scale, int64_t gather_index, bool gather_output,
    int64_t comm_turn, std::optional<at::ScalarType> output_dtype, std::optional<std::string_view> comm_mode) {
  unsupported(gather_index != 0, "gather_index other than 0");
  const at::ScalarType dtype =
      check_sharded(self, x2, world_size, bias, x1_scale, x2_scale, comm_turn, output_dtype, comm_mode);
  const Shape gathered = Shape(self).with(0, self.sym_size(0) * world_size);
  if (!yields({{gathered.with(1, x2.sym_size(1)), dtype},
               gather_output ? Result(gathered, self.scalar_type()) : nothing(self.scalar_type())}))
    return {};
  Tensors rows, scales;
  for (const Tensors& theirs :
       exchange({self, x1_scale.value_or(at::ones({self.size(0), 1}, at::kFloat))}, hcom, world_size).by_rank) {
    Check(c10::str("self of rank ", rows.size()), theirs[0]).same(self);
    rows.push_back(theirs[0]);
    scales.push_back(theirs[1]);
  }
  const Tensor all = at::cat(rows);
  return {shard_product(all, x2, bias, at::cat(scales), x2_scale), gather_output ? all : Tensor()};
}

Tensor collectives::npu_mm_reduce_scatter_base(const Tensor& self, const Tensor& x2, std::string_view hcom,
                                               int64_t world_size, std::string_view reduce_op,
                                               const OptionalTensor& bias, const OptionalTensor& x1_scale,
                                               const OptionalTensor& x2_scale, int64_t comm_turn,
                                               std::optional<at::ScalarType> output_dtype,
                                               std::optional<std::string_view> comm_mode) {
  unsupported(reduce_op != "sum", "reduce_op other than 'sum'");
  const at::ScalarType dtype =
      check_sharded(self, x2, world_size, bias, x1_scale, x2_scale, comm_turn, output_dtype, comm_mode);
  require_divides("world_size", world_size, self.sym_size(0), "rows of self");
  if (!yields({{{self.sym_size(0) / world_size, x2.sym_size(1)}, dtype}})) return {};
  const Exchanged all = exchange(shard_product(self, x2, bias, x1_scale, x2_scale).to(dtype), hcom, world_size);
  return sum_over_ranks(all).tensor_split(world_size)[all.rank];
}

}  // namespace ab::kernels
