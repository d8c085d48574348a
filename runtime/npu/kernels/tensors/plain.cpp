// Operators that are one call of ATen each.
#include "generated/npu/tensors.h"
#include "npu/kernels/common/kernel.h"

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

Tensor tensors::npu_dtype_cast(const npu_dtype_cast_args& args) {
  require_own_dtype("input_dtype", args.input_dtype, args.self);
  Check("self", args.self).dtype(kCastable);
  return yields({{args.self, dtype_argument("dtype", args.dtype, kCastable)}}) ? args.self : Tensor();
}

Tensor tensors::private_npu_dtype_cast(const private_npu_dtype_cast_args& args) {
  return npu_dtype_cast({.self = args.self, .dtype = static_cast<int64_t>(args.dtype), .input_dtype = {}});
}

Tensor tensors::npu_dtype_cast_(const npu_dtype_cast__args& args) {
  Check("src", args.src).shape(args.self);
  return yields({itself(args.self)}) ? args.self.copy_(args.src) : Tensor();
}

Tensor tensors::npu_broadcast(const npu_broadcast_args& args) {
  require_entries("size", args.size, args.size.size(), 0);
  Check("self", args.self).broadcasts_to(args.size);
  return yields({{args.size, args.self.scalar_type()}}) ? args.self.expand(args.size) : Tensor();
}

Tensor tensors::npu_sort_v2(const npu_sort_v2_args& args) {
  Check("self", args.self).dtype(kFloats).rank(1, 8);
  const int64_t axis = wrap_axis("dim", args.dim, args.self.dim());
  return yields({args.self}) ? std::get<0>(args.self.sort(axis, args.descending)) : Tensor();
}

Tensor tensors::one_(const one__args& args) {
  Check("self", args.self).rank(0, 8);
  return yields({itself(args.self)}) ? args.self.fill_(1) : Tensor();
}

Tensor tensors::reverse(const reverse_args& args) {
  for (int64_t dim : args.axis) wrap_axis("each entry of axis", dim, args.self.dim());
  return yields({args.self}) ? args.self.flip(args.axis) : Tensor();
}

Tensor tensors::npu_gather_sparse_index(const npu_gather_sparse_index_args& args) {
  Check("input", args.input).rank(2);
  Check("index", args.index).dtype(kIndices).rank(1, 7);
  if (!yields({{Shape(args.index) + Shape{args.input.sym_size(1)}, args.input.scalar_type()}})) return {};
  Check("index", args.index).values(0, args.input.size(0) - 1);
  return (differentiating() ? f32(args.input) : args.input).index_select(0, args.index.flatten());
}

Tensor tensors::private_npu_index_add_(const private_npu_index_add__args& args) {
  Check("self", args.self).rank(1, 8);
  Check("index", args.index).dtype(kIndices).rank(1);
  Check("source", args.source).like(args.self).shape(Shape(args.self).with(0, args.index.sym_size(0)));
  if (!yields({itself(args.self)})) return {};
  Check("index", args.index).values(0, args.self.size(0) - 1);
  return args.self.index_add_(0, args.index, args.source, args.alpha);
}

Tensor tensors::repeat_interleave_backward_int(const repeat_interleave_backward_int_args& args) {
  return yields({{args.self, args.grad.scalar_type()}})
             ? sum_repeats(args.grad, args.self, at::tensor(args.repeats.expect_int()), args.dim)
             : Tensor();
}

Tensor tensors::repeat_interleave_backward_tensor(const repeat_interleave_backward_tensor_args& args) {
  return yields({{args.self, args.grad.scalar_type()}}) ? sum_repeats(args.grad, args.self, args.repeats, args.dim)
                                                        : Tensor();
}

void tensors::npu_prefetch(const npu_prefetch_args& args) {
  require_range("max_size", args.max_size, 1, INT64_MAX);
  if (yields({})) require_range("offset", args.offset, 0, static_cast<int64_t>(args.self.nbytes()) - 1);
}

Tensor tensors::npu_dtype_cast_backward(const npu_dtype_cast_backward_args& args) {
  return npu_dtype_cast({args.grad, args.input_dtype.value_or(static_cast<int64_t>(args.dtype)), args.grad_dtype});
}

Tensor tensors::private_npu_dtype_cast_backward(const private_npu_dtype_cast_backward_args& args) {
  return private_npu_dtype_cast({args.grad, args.dtype});
}

Tensor tensors::npu_view_copy(const npu_view_copy_args& args) { return npu_dtype_cast_({args.self, args.other}); }

Tensor tensors::npu_scatter(const npu_scatter_args& args) {
  const int64_t axis = wrap_axis("dim", args.dim, args.self.dim());
  Check("indices", args.indices).dtype(kIndices).shape(Shape(args.self).without(axis));
  Check("updates", args.updates).like(args.self).shape(args.indices);
  if (!yields({args.self})) return {};
  Check("indices", args.indices).values(0, args.self.size(axis) - 1);
  return args.self.scatter(axis, args.indices.to(at::kLong).unsqueeze(axis), args.updates.unsqueeze(axis));
}

}  // namespace ab::kernels
