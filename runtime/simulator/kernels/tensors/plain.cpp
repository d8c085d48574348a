// Operators that are one call of ATen each.
#include "npu/tensors.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

constexpr std::array kCastable{at::kFloat, at::kHalf, at::kBFloat16,     at::kDouble,
                               at::kChar,  at::kByte, at::kShort,        at::kInt,
                               at::kLong,  at::kBool, at::kComplexFloat, at::kComplexDouble};

// Without `dim`, the gradient is that of the flattened tensor.
Tensor sum_repeats(const Tensor& grad, const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim) {
  const Tensor total = at::zeros(dim ? self.sizes() : at::IntArrayRef(self.numel()), at::kFloat);
  const int64_t axis = wrap_axis("dim", dim.value_or(0), total.dim());
  Check("repeats", repeats).dtype(kIndices).rank(0, 1).elements({1, total.size(axis)}).values(0, grad.numel());
  const Tensor counts = repeats.expand({total.size(axis)}).to(at::kLong);
  Check("grad", grad).dtype(kFloats).shape(Shape(total).with(axis, counts.sum().item<int64_t>()));
  return total.index_add_(axis, at::repeat_interleave(counts), f32(grad));
}

}  // namespace

Tensor tensors::npu_dtype_cast(const Tensor& self, int64_t dtype, std::optional<int64_t> input_dtype) {
  require_own_dtype("input_dtype", input_dtype, self);
  Check("self", self).dtype(kCastable);
  return yields({{self, dtype_argument("dtype", dtype, kCastable)}}) ? self : Tensor();
}

Tensor tensors::private_npu_dtype_cast(const Tensor& self, at::ScalarType dtype) {
  return npu_dtype_cast(self, static_cast<int64_t>(dtype), {});
}

Tensor tensors::npu_dtype_cast_(const Tensor& self, const Tensor& src) {
  Check("src", src).shape(self);
  return yields({itself(self)}) ? self.copy_(src) : Tensor();
}

Tensor tensors::npu_broadcast(const Tensor& self, at::IntArrayRef size) {
  require_entries("size", size, size.size(), 0);
  Check("self", self).broadcasts_to(size);
  return yields({{size, self.scalar_type()}}) ? self.expand(size) : Tensor();
}

Tensor tensors::npu_sort_v2(const Tensor& self, int64_t dim, bool descending) {
  Check("self", self).dtype(kFloats).rank(1, 8);
  const int64_t axis = wrap_axis("dim", dim, self.dim());
  return yields({self}) ? std::get<0>(self.sort(axis, descending)) : Tensor();
}

Tensor tensors::one_(const Tensor& self) {
  Check("self", self).rank(0, 8);
  return yields({itself(self)}) ? self.fill_(1) : Tensor();
}

Tensor tensors::reverse(const Tensor& self, at::IntArrayRef axis) {
  for (int64_t dim : axis) wrap_axis("each entry of axis", dim, self.dim());
  return yields({self}) ? self.flip(axis) : Tensor();
}

Tensor tensors::npu_gather_sparse_index(const Tensor& input, const Tensor& index) {
  Check("input", input).rank(2);
  Check("index", index).dtype(kIndices).rank(1, 7);
  if (!yields({{Shape(index) + Shape{input.sym_size(1)}, input.scalar_type()}})) return {};
  Check("index", index).values(0, input.size(0) - 1);
  return (differentiating() ? f32(input) : input).index_select(0, index.flatten());
}

Tensor tensors::private_npu_index_add_(const Tensor& self, const Tensor& index, const Tensor& source,
                                       const at::Scalar& alpha) {
  Check("self", self).rank(1, 8);
  Check("index", index).dtype(kIndices).rank(1);
  Check("source", source).like(self).shape(Shape(self).with(0, index.sym_size(0)));
  if (!yields({itself(self)})) return {};
  Check("index", index).values(0, self.size(0) - 1);
  return self.index_add_(0, index, source, alpha);
}

Tensor tensors::repeat_interleave_backward_int(const Tensor& grad, const Tensor& self, c10::SymInt repeats,
                                               std::optional<int64_t> dim) {
  return yields({{self, grad.scalar_type()}}) ? sum_repeats(grad, self, at::tensor(repeats.expect_int()), dim)
                                              : Tensor();
}

Tensor tensors::repeat_interleave_backward_tensor(const Tensor& grad, const Tensor& self, const Tensor& repeats,
                                                  std::optional<int64_t> dim) {
  return yields({{self, grad.scalar_type()}}) ? sum_repeats(grad, self, repeats, dim) : Tensor();
}

void tensors::npu_prefetch(const Tensor& self, const OptionalTensor& /*dependency*/, int64_t max_size, int64_t offset) {
  require_range("max_size", max_size, 1, INT64_MAX);
  if (yields({})) require_range("offset", offset, 0, static_cast<int64_t>(self.nbytes()) - 1);
}

}  // namespace ab::kernels
