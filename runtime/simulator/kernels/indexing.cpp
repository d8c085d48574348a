// Shapes and indexing. Results may be views here; the caller copies them.
#include <algorithm>
#include <bit>

#include "simulator/kernels/common.h"
#include "simulator/kernels/quant_core.h"

namespace ab::kernels {
namespace {

Tensor permuted(const Tensor& x, at::IntArrayRef perm) {
  Sizes axes;
  for (int64_t axis : perm) axes.push_back(wrap_axis("each entry of perm", axis, x.dim()));
  std::ranges::sort(axes);
  require(std::ssize(axes) == x.dim() && std::ranges::adjacent_find(axes) == axes.end(), "perm must name each of the ",
          x.dim(), " axes once, not ", perm);
  return x.permute(perm);
}

// The channels [16 * offset, 16 * offset + count) of x, with zeros for those it lacks.
Tensor channel_window(const Tensor& x, int64_t offset, int64_t count) {
  const Tensor window = f32(x.slice(1, 16 * offset, 16 * offset + count));
  return at::constant_pad_nd(window, {0, 0, 0, 0, 0, count - window.size(1)});
}

int64_t whole_number(std::string_view name, const at::Scalar& value, int64_t low) {
  require(value.isIntegral(false) || value.toDouble() == std::floor(value.toDouble()), name, " must be a whole number");
  require_range(name, value.toLong(), low, INT32_MAX);
  return value.toLong();
}

}  // namespace

Tensor Kernels::npu_transpose(const Tensor& self, at::IntArrayRef perm, bool /*require_contiguous*/) {
  return permuted(self, perm);
}

Tensor Kernels::npu_transpose_out(const Tensor& self, at::IntArrayRef perm, bool require_contiguous,
                                  const Tensor& out) {
  return write_out("out", out, npu_transpose(self, perm, require_contiguous));
}

Tensor Kernels::npu_confusion_transpose(const Tensor& self, at::IntArrayRef perm, at::IntArrayRef shape,
                                        bool transpose_first) {
  return transpose_first ? permuted(self, perm).reshape(shape) : permuted(self.reshape(shape), perm);
}

Tensor Kernels::npu_slice(const Tensor& self, at::IntArrayRef offsets, at::IntArrayRef size) {
  require(std::ssize(offsets) == self.dim(), "offsets must have ", self.dim(), " entries, not ", offsets);
  require(std::ssize(size) == self.dim(), "size must have ", self.dim(), " entries, not ", size);
  Tensor result = self;
  for (int64_t axis = 0; axis < self.dim(); ++axis) {
    require_range(c10::str("offsets[", axis, "]"), offsets[axis], 0, self.size(axis));
    const int64_t rest = self.size(axis) - offsets[axis];
    require_range(c10::str("size[", axis, "]"), size[axis], -1, rest);
    result = result.narrow(axis, offsets[axis], size[axis] == -1 ? rest : size[axis]);
  }
  return result;
}

Tensor Kernels::npu_slice_out(const Tensor& self, at::IntArrayRef offsets, at::IntArrayRef size, const Tensor& out) {
  return write_out("out", out, npu_slice(self, offsets, size));
}

Tensor Kernels::npu_indexing(const Tensor& self, at::IntArrayRef begin, at::IntArrayRef end, at::IntArrayRef strides,
                             int64_t begin_mask, int64_t end_mask, int64_t ellipsis_mask, int64_t new_axis_mask,
                             int64_t shrink_axis_mask) {
  const int64_t entries = std::ssize(begin);
  require_range("the length of begin", entries, 0, 32);
  require(end.size() == begin.size() && strides.size() == begin.size(), "begin, end and strides must be equally long");
  const uint64_t used = (uint64_t{1} << entries) - 1;
  require(std::popcount(ellipsis_mask & used) <= 1, "ellipsis_mask must have at most one bit set");
  const int64_t skipped = self.dim() - entries + std::popcount((ellipsis_mask | new_axis_mask) & used);
  require(skipped >= 0, "begin has more entries than self has axes");

  Tensor result = self;
  int64_t axis = 0;
  for (int64_t i = 0; i < entries; ++i) {
    const auto has = [i](int64_t mask) { return (mask >> i) & 1; };
    if (has(ellipsis_mask)) {
      axis += skipped;
    } else if (has(new_axis_mask)) {
      result = result.unsqueeze(axis++);
    } else if (has(shrink_axis_mask)) {
      result = result.select(axis, wrap_axis(c10::str("begin[", i, "]"), begin[i], result.size(axis)));
    } else {
      require(strides[i] != 0, "strides must not hold 0");
      const int64_t size = result.size(axis), step = std::clamp(strides[i], -size - 1, size + 1);
      // A backward slice is a forward slice of the flipped axis, where index p stands at -1 - p.
      const auto bound = [&](int64_t mask, int64_t position) {
        return has(mask) ? std::nullopt : std::optional(step > 0 ? position : ~position);
      };
      if (step < 0) result = result.flip(axis);
      result = result.slice(axis++, bound(begin_mask, begin[i]), bound(end_mask, end[i]), std::abs(step));
    }
  }
  return result;
}

Tensor Kernels::npu_indexing_out(const Tensor& self, at::IntArrayRef begin, at::IntArrayRef end,
                                 at::IntArrayRef strides, int64_t begin_mask, int64_t end_mask, int64_t ellipsis_mask,
                                 int64_t new_axis_mask, int64_t shrink_axis_mask, const Tensor& out) {
  return write_out(
      "out", out,
      npu_indexing(self, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask));
}

Tensor Kernels::npu_pad(const Tensor& input, at::IntArrayRef paddings) {
  require(std::ssize(paddings) == 2 * input.dim(), "paddings must have ", 2 * input.dim(), " entries, not ", paddings);
  for (int64_t padding : paddings) require_range("each entry of paddings", padding, 0, INT32_MAX);
  Sizes last_axis_first;
  for (int64_t axis = input.dim() - 1; axis >= 0; --axis) {
    last_axis_first.insert(last_axis_first.end(), {paddings[2 * axis], paddings[2 * axis + 1]});
  }
  return at::constant_pad_nd(input, last_axis_first);
}

Tensor Kernels::npu_one_hot(const Tensor& self, int64_t num_classes, int64_t depth, const at::Scalar& on_value,
                            const at::Scalar& off_value) {
  Check("self", self).dtype({at::kByte, at::kChar, at::kShort, at::kInt, at::kLong});
  const int64_t axis = wrap_axis("num_classes, the position of the new axis,", num_classes, self.dim() + 1);
  if (depth == -1 && self.numel() > 0) depth = std::min<int64_t>(self.max().item<int64_t>(), INT32_MAX) + 1;
  require_positive("depth", depth);
  const Tensor hot = self.unsqueeze(-1).eq(at::arange(depth, at::kLong)).movedim(-1, axis);
  return at::full(hot.sizes(), off_value, at::kFloat).masked_fill_(hot, on_value);
}

std::tuple<Tensor, Tensor> Kernels::npu_max_dim(const Tensor& self, int64_t dim, bool keepdim) {
  Check("self", self).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kInt, at::kLong});
  const auto [values, indices] = self.max(wrap_axis("dim", dim, std::max<int64_t>(self.dim(), 1)), keepdim);
  return {values, indices.to(at::kInt)};
}

Tensor Kernels::npu_scatter_nd_update_(const Tensor& self, const Tensor& indices, const Tensor& updates) {
  Check("self", self)
      .rank(1, 8)
      .dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kBool, at::kChar, at::kInt, at::kLong});
  Check("indices", indices).dtype(kIndices).rank(2, 8);
  const int64_t depth = indices.size(-1);
  require_range("the last size of indices", depth, 1, self.dim());
  Sizes sizes = indices.sizes().slice(0, indices.dim() - 1).vec();
  sizes.insert(sizes.end(), self.sizes().begin() + depth, self.sizes().end());
  Check("updates", updates).like(self).shape(sizes);

  c10::List<OptionalTensor> positions;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const Tensor position = indices.select(-1, axis).to(at::kLong);
    Check("indices", position).values(0, self.size(axis) - 1);
    positions.push_back(position);
  }
  return self.index_put_(positions, updates);
}

Tensor Kernels::npu_scatter_nd_update(const Tensor& self, const Tensor& indices, const Tensor& updates) {
  return npu_scatter_nd_update_(self.clone(), indices, updates);
}

Tensor Kernels::npu_stride_add(const Tensor& self, const Tensor& other, const at::Scalar& offset1,
                               const at::Scalar& offset2, const at::Scalar& c1_len) {
  Check("self", self).dtype(kHalfOrFloat).rank(4);
  Check("other", other).like(self).shape({self.size(0), kAny, self.size(2), self.size(3)});
  const int64_t channels = 16 * whole_number("c1_len", c1_len, 1);
  return (channel_window(self, whole_number("offset1", offset1, 0), channels) +
          channel_window(other, whole_number("offset2", offset2, 0), channels))
      .to(self.scalar_type());
}

Tensor Kernels::npu_sign_bits_pack(const Tensor& self, int64_t size) {
  Check("self", self).dtype(kHalfOrFloat).rank(1);
  const Tensor bytes = pack_bits(self.ge(0));
  require(size > 0 && bytes.numel() % size == 0, "size must divide the ", bytes.numel(), " packed bytes, but is ",
          size);
  return bytes.view({size, bytes.numel() / size});
}

Tensor Kernels::npu_sign_bits_unpack(const Tensor& input, int64_t size, at::ScalarType dtype) {
  Check("input", input).dtype(at::kByte).rank(1);
  dtype_argument("dtype", static_cast<int64_t>(dtype), kHalfOrFloat);
  const int64_t count = 8 * input.numel();
  require(size > 0 && count % size == 0, "size must divide the ", count, " unpacked values, but is ", size);
  return (bits_at(input, at::arange(count, at::kLong)).to(dtype) * 2 - 1).view({size, count / size});
}

}  // namespace ab::kernels
