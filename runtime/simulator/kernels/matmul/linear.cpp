// Floating-point matrix products.
#include "npu/matmul.h"
#include "simulator/kernels/common/kernel.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

bool is_order(at::OptionalIntArrayRef perm, at::IntArrayRef order, bool by_default) {
  return perm ? *perm == order : by_default;
}

}  // namespace

Tensor matmul::npu_linear(const Tensor& input, const Tensor& weight, const OptionalTensor& bias) {
  Check("input", input).dtype(kFloats).rank(2);
  Check("weight", weight).like(input).shape({kAny, input.sym_size(1)});
  Check("bias", bias).dtype(kFloats).shape({weight.sym_size(0)});
  if (!yields({{{input.sym_size(0), weight.sym_size(0)}, input.scalar_type()}})) return {};
  return at::linear(f32(input), f32(weight), f32(bias));
}

Tensor matmul::npu_bmmV2(const Tensor& self, const Tensor& mat2, at::IntArrayRef output_sizes) {
  Check("self", self).dtype(kFloats).rank(1, 8);
  Check("mat2", mat2).like(self).rank(1, 8);
  const Size rows = mat2.sym_size(mat2.dim() == 1 ? 0 : -2);
  require(rows == self.sym_size(-1), "mat2 must have ", self.sym_size(-1), " rows, not ", rows);
  const Shape product = mat2.dim() == 1   ? Shape(self).without(-1)
                        : self.dim() == 1 ? Shape(mat2).without(-2)
                                          : batch_shape(self, mat2) + Shape{self.sym_size(-2), mat2.sym_size(-1)};
  require(output_sizes.empty() || Shape(output_sizes).numel() == product.numel(),
          "output_sizes must be empty or fit the product, ", product.sizes(), ", but is ", output_sizes);
  if (!yields({{output_sizes.empty() ? product : Shape(output_sizes), self.scalar_type()}})) return {};
  return f32(self).matmul(f32(mat2));
}

Tensor matmul::npu_transpose_batchmatmul(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                                         const OptionalTensor& scale, at::OptionalIntArrayRef perm_x1,
                                         at::OptionalIntArrayRef perm_x2, at::OptionalIntArrayRef perm_y,
                                         std::optional<int64_t> batch_split_factor) {
  unsupported(bias.has_value(), "bias");
  const bool batch_second = is_order(perm_x1, {1, 0, 2}, false);
  unsupported(!batch_second && !is_order(perm_x1, {0, 1, 2}, true), "perm_x1 other than [0, 1, 2] or [1, 0, 2]");
  unsupported(!is_order(perm_x2, {0, 1, 2}, true), "perm_x2 other than [0, 1, 2]");
  unsupported(!is_order(perm_y, {1, 0, 2}, true), "perm_y other than [1, 0, 2]");
  Check("input", input).dtype(kFloats).rank(3);
  const Size batch = input.sym_size(batch_second), rows = input.sym_size(!batch_second);
  Check("weight", weight).like(input).shape({batch, input.sym_size(2), kAny}).multiple(1, 16).multiple(2, 16);
  const Size columns = batch * weight.sym_size(2);
  Check("scale", scale).dtype(kPackedScales).shape({columns});
  const int64_t split = batch_split_factor.value_or(1);
  require_divides("batch_split_factor", split, batch, "matrices of the batch");
  unsupported(scale && split != 1, "scale with batch_split_factor");
  const Shape sizes = scale       ? Shape{rows, 1, columns}
                      : split > 1 ? Shape{split, rows, columns / split}
                                  : Shape{rows, batch, weight.sym_size(2)};
  if (!yields({{sizes, scale ? at::kChar : input.scalar_type()}})) return {};

  const Tensor y = f32(batch_second ? input.transpose(0, 1) : input).bmm(f32(weight)).transpose(0, 1).flatten(1);
  if (scale) return quantize(y, read_scale(*scale, std::nullopt), at::kChar);
  return y.unflatten(1, {split, y.size(1) / split}).transpose(0, 1);
}

void matmul::private_npu_matmul_add_fp32(const Tensor& x, const Tensor& weight, const Tensor& C) {
  Check("x", x).dtype(kHalves).rank(2, 3);
  Check("weight", weight).like(x).shape(Shape(x).with(-1, kAny));
  Check("C", C).dtype(at::kFloat).shape(Shape(weight).with(-2, x.sym_size(-1)));
  if (yields({})) C.add_(f32(x).mT().matmul(f32(weight)));
}

}  // namespace ab::kernels
