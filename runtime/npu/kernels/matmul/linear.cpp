// Floating-point matrix products.
#include "generated/npu/matmul.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

bool is_order(at::OptionalIntArrayRef perm, at::IntArrayRef order, bool by_default) {
  return perm ? *perm == order : by_default;
}

}  // namespace

Tensor matmul::npu_linear(const npu_linear_args& args) {
  Check("input", args.input).dtype(kFloats).rank(2);
  Check("weight", args.weight).like(args.input).shape({kAny, args.input.sym_size(1)});
  Check("bias", args.bias).dtype(kFloats).shape({args.weight.sym_size(0)});
  if (!yields({{{args.input.sym_size(0), args.weight.sym_size(0)}, args.input.scalar_type()}})) return {};
  return at::linear(f32(args.input), f32(args.weight), f32(args.bias));
}

Tensor matmul::npu_bmmV2(const npu_bmmV2_args& args) {
  Check("self", args.self).dtype(kFloats).rank(1, 8);
  Check("mat2", args.mat2).like(args.self).rank(1, 8);
  const Size rows = args.mat2.sym_size(args.mat2.dim() == 1 ? 0 : -2);
  require(rows == args.self.sym_size(-1), "mat2 must have ", args.self.sym_size(-1), " rows, not ", rows);
  const Shape product = args.mat2.dim() == 1 ? Shape(args.self).without(-1)
                        : args.self.dim() == 1
                            ? Shape(args.mat2).without(-2)
                            : batch_shape(args.self, args.mat2) + Shape{args.self.sym_size(-2), args.mat2.sym_size(-1)};
  require(args.output_sizes.empty() || Shape(args.output_sizes).numel() == product.numel(),
          "output_sizes must be empty or fit the product, ", product.sizes(), ", but is ", args.output_sizes);
  if (!yields({{args.output_sizes.empty() ? product : Shape(args.output_sizes), args.self.scalar_type()}})) return {};
  return f32(args.self).matmul(f32(args.mat2));
}

Tensor matmul::npu_transpose_batchmatmul(const npu_transpose_batchmatmul_args& args) {
  unsupported(args.bias.has_value(), "bias");
  const bool batch_second = is_order(args.perm_x1, {1, 0, 2}, false);
  unsupported(!batch_second && !is_order(args.perm_x1, {0, 1, 2}, true), "perm_x1 other than [0, 1, 2] or [1, 0, 2]");
  unsupported(!is_order(args.perm_x2, {0, 1, 2}, true), "perm_x2 other than [0, 1, 2]");
  unsupported(!is_order(args.perm_y, {1, 0, 2}, true), "perm_y other than [1, 0, 2]");
  Check("input", args.input).dtype(kFloats).rank(3);
  const Size batch = args.input.sym_size(batch_second), rows = args.input.sym_size(!batch_second);
  Check("weight", args.weight)
      .like(args.input)
      .shape({batch, args.input.sym_size(2), kAny})
      .multiple(1, 16)
      .multiple(2, 16);
  const Size columns = batch * args.weight.sym_size(2);
  Check("scale", args.scale).dtype(kPackedScales).shape({columns});
  const int64_t split = args.batch_split_factor.value_or(1);
  require_divides("batch_split_factor", split, batch, "matrices of the batch");
  unsupported(args.scale && split != 1, "scale with batch_split_factor");
  const Shape sizes = args.scale  ? Shape{rows, 1, columns}
                      : split > 1 ? Shape{split, rows, columns / split}
                                  : Shape{rows, batch, args.weight.sym_size(2)};
  if (!yields({{sizes, args.scale ? at::kChar : args.input.scalar_type()}})) return {};

  const Tensor y =
      f32(batch_second ? args.input.transpose(0, 1) : args.input).bmm(f32(args.weight)).transpose(0, 1).flatten(1);
  if (args.scale) return quantize(y, read_scale(*args.scale, std::nullopt), at::kChar);
  return y.unflatten(1, {split, y.size(1) / split}).transpose(0, 1);
}

void matmul::private_npu_matmul_add_fp32(const private_npu_matmul_add_fp32_args& args) {
  Check("x", args.x).dtype(kHalves).rank(2, 3);
  Check("weight", args.weight).like(args.x).shape(Shape(args.x).with(-1, kAny));
  Check("C", args.C).dtype(at::kFloat).shape(Shape(args.weight).with(-2, args.x.sym_size(-1)));
  if (yields({})) args.C.add_(f32(args.x).mT().matmul(f32(args.weight)));
}

Tensor matmul::npu_batch_gather_matmul_(const npu_batch_gather_matmul__args& args) {
  Check("self", args.self).dtype(at::kHalf).rank(2);
  Check("weight_b", args.weight_b).like(args.self).rank(4);
  const Shape b = args.weight_b;
  Check("x", args.x).like(args.self).shape({args.self.sym_size(0), args.weight_a ? kAny : b[3]});
  Check("weight_a", args.weight_a).like(args.self).shape({b[0], b[1], b[3], args.x.sym_size(1)});
  Check("indices", args.indices).dtype(at::kInt).shape({args.self.sym_size(0)});
  if (!yields({itself(args.self)})) return {};
  Check("indices", args.indices).values(-1, args.weight_b.size(0) - 1);
  require_range("layer_idx", args.layer_idx, 0, args.weight_b.size(1) - 1);
  Check("weight_b", args.weight_b)
      .shape(b.with(2, args.y_slice_size == -1 ? args.self.size(1) : std::max<int64_t>(args.y_slice_size, 0)));
  require_range("y_offset", args.y_offset, 0, args.self.size(1) - args.weight_b.size(2));
  const auto through = [&](const Tensor& weight, const Tensor& x) {
    return f32(weight.select(1, args.layer_idx).index_select(0, args.indices.clamp_min(0))).bmm(x);
  };
  const Tensor x = f32(args.x).unsqueeze(2), y = args.self.narrow(1, args.y_offset, args.weight_b.size(2));
  const Tensor change = through(args.weight_b, args.weight_a ? through(*args.weight_a, x) : x).squeeze(2) * args.scale;
  y.add_(change.where(args.indices.ge(0).unsqueeze(1), 0));
  return args.self;
}

Tensor matmul::private_npu_matmul_abft_verify(const private_npu_matmul_abft_verify_args& args) {
  constexpr int64_t kSegment = 256;
  Check("a", args.a).dtype(kFloats).rank(2);
  Check("b", args.b).like(args.a).shape({args.a.sym_size(1), kAny});
  Check("c", args.c).dtype(at::kFloat).shape({args.a.sym_size(0), args.b.sym_size(1)});
  Check("checksum_weight", args.checksum_weight).like(args.a).shape({args.b.sym_size(1)});
  require(args.e_max >= 0, "e_max must not be negative");
  if (!yields({{{ceil_div(args.a.sym_size(0), 8) * ceil_div(args.b.sym_size(1), kSegment)}, at::kByte}})) return {};
  guessing(true, "a checksum may be off by e_max times the root of its terms' squares");
  const auto segments = [&](const Tensor& x) {
    return at::constant_pad_nd(x * args.checksum_weight, {0, -x.size(1) & (kSegment - 1)}).unflatten(1, {-1, kSegment});
  };
  const Tensor exact = segments(args.a.to(at::kDouble).mm(args.b.to(at::kDouble)));
  const Tensor right = (segments(args.c) - exact).sum(2).abs().le(exact.norm(2, 2) * args.e_max);
  return pack_bits(at::constant_pad_nd(right.t(), {0, -right.size(0) & 7}, true));
}

}  // namespace ab::kernels
