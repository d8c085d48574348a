// Shapes and indexing. Results may be views here; the caller copies them.
#include <ATen/InferSize.h>

#include <algorithm>
#include <bit>

#include "npu/tensors.h"
#include "simulator/kernels/common/paging.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

Shape permuted(const Shape& x, at::IntArrayRef perm) {
  Sizes axes;
  Shape result;
  for (int64_t axis : perm) {
    axes.push_back(wrap_axis("each entry of perm", axis, x.rank()));
    result = result + Shape{x[axis]};
  }
  std::ranges::sort(axes);
  require(std::ssize(axes) == x.rank() && std::ranges::adjacent_find(axes) == axes.end(), "perm must name each of the ",
          x.rank(), " axes once, not ", perm);
  return result;
}

// With its -1, if any, worked out.
Shape filled_in(const Shape& shape, const Size& elements) {
  const auto all = shape.numel().maybe_as_int(), count = elements.maybe_as_int();
  require(!all || !count || *all == *count || (*all < 0 && *count % *all == 0), "shape must hold ", elements,
          " elements, but is ", shape.sizes());
  return c10::SymIntArrayRef(at::infer_size_dv(shape.sizes(), elements));
}

Sizes fixed_sizes(const Tensor& x) {
  Sizes sizes;
  for (const Size& size : x.sym_sizes()) sizes.push_back(size.guard_int(__FILE__, __LINE__));
  return sizes;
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

std::tuple<Tensor, Tensor> extreme(const Tensor& self, int64_t dim, bool keepdim, bool greatest) {
  Check("self", self).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kInt, at::kLong});
  const int64_t axis = wrap_axis("dim", dim, std::max<int64_t>(self.dim(), 1));
  const Shape sizes = self.dim() == 0 ? Shape() : keepdim ? Shape(self).with(axis, 1) : Shape(self).without(axis);
  if (!yields({{sizes, self.scalar_type()}, {sizes, at::kInt}})) return {};
  return greatest ? self.max(axis) : self.min(axis);
}

}  // namespace

Tensor tensors::npu_transpose(const Tensor& self, at::IntArrayRef perm, bool /*require_contiguous*/) {
  if (!yields({{permuted(self, perm), self.scalar_type()}})) return {};
  return self.permute(perm);
}

Tensor tensors::npu_confusion_transpose(const Tensor& self, at::IntArrayRef perm, at::IntArrayRef shape,
                                        bool transpose_first) {
  const Shape reshaped = filled_in(shape, self.sym_numel()),
              moved = permuted(transpose_first ? Shape(self) : reshaped, perm);
  if (!yields({{transpose_first ? reshaped : moved, self.scalar_type()}})) return {};
  return (transpose_first ? self : self.reshape(reshaped.ints())).permute(perm);
}

Tensor tensors::npu_slice(const Tensor& self, at::IntArrayRef offsets, at::IntArrayRef size) {
  require(std::ssize(offsets) == self.dim(), "offsets must have ", self.dim(), " entries, not ", offsets);
  require(std::ssize(size) == self.dim(), "size must have ", self.dim(), " entries, not ", size);
  Shape sizes = self;
  for (int64_t axis = 0; axis < self.dim(); ++axis) {
    require_range(c10::str("offsets[", axis, "]"), offsets[axis], 0, INT32_MAX);
    sizes = sizes.with(axis, size[axis] < 0 ? sizes[axis] - offsets[axis] : Size(size[axis]));
  }
  if (!yields({{sizes, self.scalar_type()}})) return {};
  Tensor result = self;
  for (int64_t axis = 0; axis < self.dim(); ++axis) {
    require_range(c10::str("offsets[", axis, "]"), offsets[axis], 0, self.size(axis));
    const int64_t rest = self.size(axis) - offsets[axis];
    require_range(c10::str("size[", axis, "]"), size[axis], -1, rest);
    result = result.narrow(axis, offsets[axis], size[axis] == -1 ? rest : size[axis]);
  }
  return result;
}

Tensor tensors::npu_indexing(const Tensor& self, at::IntArrayRef begin, at::IntArrayRef end, at::IntArrayRef strides,
                             int64_t begin_mask, int64_t end_mask, int64_t ellipsis_mask, int64_t new_axis_mask,
                             int64_t shrink_axis_mask) {
  const int64_t entries = std::ssize(begin);
  require_range("the length of begin", entries, 0, 32);
  require(end.size() == begin.size() && strides.size() == begin.size(), "begin, end and strides must be equally long");
  const uint64_t used = (uint64_t{1} << entries) - 1;
  require(std::popcount(ellipsis_mask & used) <= 1, "ellipsis_mask must have at most one bit set");
  const int64_t skipped = self.dim() - entries + std::popcount((ellipsis_mask | new_axis_mask) & used);
  require(skipped >= 0, "begin has more entries than self has axes");

  // Views need no data, so the slicing itself gives the shape. It does need to know the sizes.
  Tensor result = has_data() ? self : at::empty(fixed_sizes(self), self.options().device(at::kMeta));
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
  if (!yields({result})) return {};
  return result;
}

Tensor tensors::npu_pad(const Tensor& input, at::IntArrayRef paddings) {
  require(std::ssize(paddings) == 2 * input.dim(), "paddings must have ", 2 * input.dim(), " entries, not ", paddings);
  for (int64_t padding : paddings) require_range("each entry of paddings", padding, 0, INT32_MAX);
  Shape padded = input;
  Sizes last_axis_first;
  for (int64_t axis = input.dim() - 1; axis >= 0; --axis) {
    last_axis_first.insert(last_axis_first.end(), {paddings[2 * axis], paddings[2 * axis + 1]});
    padded = padded.with(axis, padded[axis] + (paddings[2 * axis] + paddings[2 * axis + 1]));
  }
  if (!yields({{padded, input.scalar_type()}})) return {};
  return at::constant_pad_nd(input, last_axis_first);
}

Tensor tensors::npu_one_hot(const Tensor& self, int64_t num_classes, int64_t depth, const at::Scalar& on_value,
                            const at::Scalar& off_value) {
  Check("self", self).dtype({at::kByte, at::kChar, at::kShort, at::kInt, at::kLong});
  const int64_t axis = wrap_axis("num_classes, the position of the new axis,", num_classes, self.dim() + 1);
  if (depth == -1) require_data("a depth of -1 follows from the values");
  if (depth == -1 && self.numel() > 0) depth = std::min<int64_t>(self.max().item<int64_t>(), INT32_MAX) + 1;
  require_positive("depth", depth);
  if (!yields({{Shape(self).before(axis) + Shape{depth} + Shape(self).from(axis), at::kFloat}})) return {};
  const Tensor hot = self.unsqueeze(-1).eq(at::arange(depth, at::kLong)).movedim(-1, axis);
  return at::full(hot.sizes(), off_value, at::kFloat).masked_fill_(hot, on_value);
}

std::tuple<Tensor, Tensor> tensors::npu_max_dim(const Tensor& self, int64_t dim, bool keepdim) {
  return extreme(self, dim, keepdim, true);
}

Tensor tensors::npu_scatter_nd_update_(const Tensor& self, const Tensor& indices, const Tensor& updates) {
  Check("self", self)
      .rank(1, 8)
      .dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kBool, at::kChar, at::kInt, at::kLong});
  Check("indices", indices).dtype(kIndices).rank(2, 8);
  if (!yields({itself(self)})) return {};
  const int64_t depth = indices.size(-1);
  require_range("the last size of indices", depth, 1, self.dim());
  Sizes sizes = indices.sizes().slice(0, indices.dim() - 1).vec();
  sizes.insert(sizes.end(), self.sizes().begin() + depth, self.sizes().end());
  Check("updates", updates).like(self).shape(sizes);

  Tensors positions;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const Tensor position = indices.select(-1, axis).to(at::kLong);
    Check("indices", position).values(0, self.size(axis) - 1);
    positions.push_back(position);
  }
  touch(self, positions);
  c10::List<OptionalTensor> list;
  for (const Tensor& position : positions) list.push_back(position);
  return self.index_put_(list, updates);
}

Tensor tensors::npu_stride_add(const Tensor& self, const Tensor& other, const at::Scalar& offset1,
                               const at::Scalar& offset2, const at::Scalar& c1_len) {
  Check("self", self).dtype(kHalfOrFloat).rank(4);
  Check("other", other).like(self).shape({self.sym_size(0), kAny, self.sym_size(2), self.sym_size(3)});
  const int64_t channels = 16 * whole_number("c1_len", c1_len, 1);
  if (!yields({{Shape(self).with(1, channels), self.scalar_type()}})) return {};
  return channel_window(self, whole_number("offset1", offset1, 0), channels) +
         channel_window(other, whole_number("offset2", offset2, 0), channels);
}

Tensor tensors::npu_sign_bits_pack(const Tensor& self, int64_t size) {
  Check("self", self).dtype(kHalfOrFloat).rank(1);
  const Size bytes = ceil_div(self.sym_size(0), 8);
  require_divides("size", size, bytes, "packed bytes");
  if (!yields({{{size, bytes / size}, at::kByte}})) return {};
  return pack_bits(self.ge(0));
}

Tensor tensors::npu_sign_bits_unpack(const Tensor& input, int64_t size, at::ScalarType dtype) {
  Check("input", input).dtype(at::kByte).rank(1);
  dtype_argument("dtype", static_cast<int64_t>(dtype), kHalfOrFloat);
  const Size count = input.sym_size(0) * 8;
  require_divides("size", size, count, "unpacked values");
  if (!yields({{{size, count / size}, dtype}})) return {};
  return f32(bits_at(input, at::arange(8 * input.numel(), at::kLong))) * 2 - 1;
}

std::tuple<Tensor, Tensor> tensors::npu_min_dim(const Tensor& self, int64_t dim, bool keepdim) {
  return extreme(self, dim, keepdim, false);
}

Tensor tensors::npu_reshape(const Tensor& self, at::IntArrayRef shape, bool /*can_refresh*/) {
  return yields({{filled_in(shape, self.sym_numel()), self.scalar_type()}}) ? self : Tensor();
}

}  // namespace ab::kernels
