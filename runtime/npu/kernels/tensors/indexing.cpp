// Shapes and indexing. Results may be views here; the caller copies them.
#include <ATen/EmptyTensor.h>
#include <ATen/InferSize.h>

#include <algorithm>
#include <bit>

#include "generated/npu/tensors.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/common/quant_core.h"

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

// Returns the shape with its -1, if it has one, replaced by the size that it stands for.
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

Tuple<2> extreme(const Tensor& self, int64_t dim, bool keepdim, bool greatest) {
  Check("self", self).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kInt, at::kLong});
  const int64_t axis = wrap_axis("dim", dim, std::max<int64_t>(self.dim(), 1));
  const Shape sizes = self.dim() == 0 ? Shape() : keepdim ? Shape(self).with(axis, 1) : Shape(self).without(axis);
  if (!yields({{sizes, self.scalar_type()}, {sizes, at::kInt}})) return {};
  return greatest ? self.max(axis) : self.min(axis);
}

}  // namespace

Tensor tensors::npu_transpose(const npu_transpose_args& args) {
  if (!yields({{permuted(args.self, args.perm), args.self.scalar_type()}})) return {};
  return args.self.permute(args.perm);
}

Tensor tensors::npu_confusion_transpose(const npu_confusion_transpose_args& args) {
  const Shape reshaped = filled_in(args.shape, args.self.sym_numel()),
              moved = permuted(args.transpose_first ? Shape(args.self) : reshaped, args.perm);
  if (!yields({{args.transpose_first ? reshaped : moved, args.self.scalar_type()}})) return {};
  return (args.transpose_first ? args.self : args.self.reshape(reshaped.ints())).permute(args.perm);
}

Tensor tensors::npu_slice(const npu_slice_args& args) {
  require(std::ssize(args.offsets) == args.self.dim(), "offsets must have ", args.self.dim(), " entries, not ",
          args.offsets);
  require(std::ssize(args.size) == args.self.dim(), "size must have ", args.self.dim(), " entries, not ", args.size);
  Shape sizes = args.self;
  for (int64_t axis = 0; axis < args.self.dim(); ++axis) {
    require_range(c10::str("offsets[", axis, "]"), args.offsets[axis], 0, INT32_MAX);
    sizes = sizes.with(axis, args.size[axis] < 0 ? sizes[axis] - args.offsets[axis] : Size(args.size[axis]));
  }
  if (!yields({{sizes, args.self.scalar_type()}})) return {};
  Tensor result = args.self;
  for (int64_t axis = 0; axis < args.self.dim(); ++axis) {
    require_range(c10::str("offsets[", axis, "]"), args.offsets[axis], 0, args.self.size(axis));
    const int64_t rest = args.self.size(axis) - args.offsets[axis];
    require_range(c10::str("size[", axis, "]"), args.size[axis], -1, rest);
    result = result.narrow(axis, args.offsets[axis], args.size[axis] == -1 ? rest : args.size[axis]);
  }
  return result;
}

Tensor tensors::npu_indexing(const npu_indexing_args& args) {
  const int64_t entries = std::ssize(args.begin);
  require_range("the length of begin", entries, 0, 32);
  require(args.end.size() == args.begin.size() && args.strides.size() == args.begin.size(),
          "begin, end and strides must be equally long");
  const uint64_t used = (uint64_t{1} << entries) - 1;
  require(std::popcount(args.ellipsis_mask & used) <= 1, "ellipsis_mask must have at most one bit set");
  const int64_t skipped = args.self.dim() - entries + std::popcount((args.ellipsis_mask | args.new_axis_mask) & used);
  require(skipped >= 0, "begin has more entries than self has axes");

  // Views need no data, so the slicing itself gives the shape. It does need to know the sizes.
  Tensor result = has_data() ? args.self : at::empty(fixed_sizes(args.self), args.self.options().device(at::kMeta));
  int64_t axis = 0;
  for (int64_t i = 0; i < entries; ++i) {
    const auto has = [i](int64_t mask) { return (mask >> i) & 1; };
    if (has(args.ellipsis_mask)) {
      axis += skipped;
    } else if (has(args.new_axis_mask)) {
      result = result.unsqueeze(axis++);
    } else if (has(args.shrink_axis_mask)) {
      result = result.select(axis, wrap_axis(c10::str("begin[", i, "]"), args.begin[i], result.size(axis)));
    } else {
      require(args.strides[i] != 0, "strides must not hold 0");
      const int64_t size = result.size(axis), step = std::clamp(args.strides[i], -size - 1, size + 1);
      // A backward slice is a forward slice of the flipped axis, where index p stands at -1 - p.
      const auto bound = [&](int64_t mask, int64_t position) {
        return has(mask) ? std::nullopt : std::optional(step > 0 ? position : ~position);
      };
      if (step < 0) result = result.flip(axis);
      result = result.slice(axis++, bound(args.begin_mask, args.begin[i]), bound(args.end_mask, args.end[i]),
                            std::abs(step));
    }
  }
  if (!yields({result})) return {};
  return result;
}

Tensor tensors::npu_pad(const npu_pad_args& args) {
  require(std::ssize(args.paddings) == 2 * args.input.dim(), "paddings must have ", 2 * args.input.dim(),
          " entries, not ", args.paddings);
  for (int64_t padding : args.paddings) require_range("each entry of paddings", padding, 0, INT32_MAX);
  Shape padded = args.input;
  Sizes last_axis_first;
  for (int64_t axis = args.input.dim() - 1; axis >= 0; --axis) {
    last_axis_first.insert(last_axis_first.end(), {args.paddings[2 * axis], args.paddings[2 * axis + 1]});
    padded = padded.with(axis, padded[axis] + (args.paddings[2 * axis] + args.paddings[2 * axis + 1]));
  }
  if (!yields({{padded, args.input.scalar_type()}})) return {};
  return at::constant_pad_nd(args.input, last_axis_first);
}

Tensor tensors::npu_one_hot(const npu_one_hot_args& args) {
  Check("self", args.self).dtype({at::kByte, at::kChar, at::kShort, at::kInt, at::kLong});
  const int64_t axis = wrap_axis("num_classes, the position of the new axis,", args.num_classes, args.self.dim() + 1);
  int64_t depth = args.depth;
  if (depth == -1) require_data("a depth of -1 follows from the values");
  if (depth == -1 && args.self.numel() > 0) depth = std::min<int64_t>(args.self.max().item<int64_t>(), INT32_MAX) + 1;
  require_positive("depth", depth);
  if (!yields({{Shape(args.self).before(axis) + Shape{depth} + Shape(args.self).from(axis), at::kFloat}})) return {};
  const Tensor hot = args.self.unsqueeze(-1).eq(at::arange(depth, at::kLong)).movedim(-1, axis);
  return at::full(hot.sizes(), args.off_value, at::kFloat).masked_fill_(hot, args.on_value);
}

Tuple<2> tensors::npu_max_dim(const npu_max_dim_args& args) { return extreme(args.self, args.dim, args.keepdim, true); }

Tensor tensors::npu_scatter_nd_update_(const npu_scatter_nd_update__args& args) {
  Check("self", args.self)
      .rank(1, 8)
      .dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kBool, at::kChar, at::kInt, at::kLong});
  Check("indices", args.indices).dtype(kIndices).rank(2, 8);
  if (!yields({itself(args.self)})) return {};
  const int64_t depth = args.indices.size(-1);
  require_range("the last size of indices", depth, 1, args.self.dim());
  Sizes sizes = args.indices.sizes().slice(0, args.indices.dim() - 1).vec();
  sizes.insert(sizes.end(), args.self.sizes().begin() + depth, args.self.sizes().end());
  Check("updates", args.updates).like(args.self).shape(sizes);

  Tensors positions;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const Tensor position = args.indices.select(-1, axis).to(at::kLong);
    Check("indices", position).values(0, args.self.size(axis) - 1);
    positions.push_back(position);
  }
  touch(args.self, positions);
  c10::List<OptionalTensor> list;
  for (const Tensor& position : positions) list.push_back(position);
  return args.self.index_put_(list, args.updates);
}

Tensor tensors::npu_stride_add(const npu_stride_add_args& args) {
  Check("self", args.self).dtype(kHalfOrFloat).rank(4);
  Check("other", args.other)
      .like(args.self)
      .shape({args.self.sym_size(0), kAny, args.self.sym_size(2), args.self.sym_size(3)});
  const int64_t channels = 16 * whole_number("c1_len", args.c1_len, 1);
  if (!yields({{Shape(args.self).with(1, channels), args.self.scalar_type()}})) return {};
  return channel_window(args.self, whole_number("offset1", args.offset1, 0), channels) +
         channel_window(args.other, whole_number("offset2", args.offset2, 0), channels);
}

Tensor tensors::npu_sign_bits_pack(const npu_sign_bits_pack_args& args) {
  Check("self", args.self).dtype(kHalfOrFloat).rank(1);
  const Size bytes = ceil_div(args.self.sym_size(0), 8);
  require_divides("size", args.size, bytes, "packed bytes");
  if (!yields({{{args.size, bytes / args.size}, at::kByte}})) return {};
  return pack_bits(args.self.ge(0));
}

Tensor tensors::npu_sign_bits_unpack(const npu_sign_bits_unpack_args& args) {
  Check("input", args.input).dtype(at::kByte).rank(1);
  dtype_argument("dtype", static_cast<int64_t>(args.dtype), kHalfOrFloat);
  const Size count = args.input.sym_size(0) * 8;
  require_divides("size", args.size, count, "unpacked values");
  if (!yields({{{args.size, count / args.size}, args.dtype}})) return {};
  return f32(bits_at(args.input, at::arange(8 * args.input.numel(), at::kLong))) * 2 - 1;
}

Tuple<2> tensors::npu_min_dim(const npu_min_dim_args& args) {
  return extreme(args.self, args.dim, args.keepdim, false);
}

Tensor tensors::npu_reshape(const npu_reshape_args& args) {
  return yields({{filled_in(args.shape, args.self.sym_numel()), args.self.scalar_type()}}) ? args.self : Tensor();
}

Tensor tensors::npu_confusion_transpose_backward(const npu_confusion_transpose_backward_args& args) {
  const Shape moved = permuted(args.transpose_first ? Shape(args.grad) : Shape(args.shape), args.perm);
  if (!yields({{filled_in(args.shape, args.grad.sym_numel()), args.grad.scalar_type()}})) return {};
  const Sizes inverse = to_sizes(at::tensor(args.perm).remainder(moved.rank()).argsort());
  return (args.transpose_first ? args.grad : args.grad.reshape(moved.ints())).permute(inverse);
}

Tensor tensors::npu_stride_copy(const npu_stride_copy_args& args) {
  require_entries("shape", args.shape, args.shape.size(), 0);
  require_entries("stride", args.stride, args.shape.size(), 0);
  if (!yields({{args.shape, args.self.scalar_type()}})) return {};
  const Tensor view =
      args.self.as_strided(args.shape, args.stride, whole_number("storage_offset", args.storage_offset, 0));
  const auto end = [](const Tensor& x) {
    return at::detail::computeStorageNbytes(x.sizes(), x.strides(), 1, x.storage_offset());
  };
  // The race checker takes the call to read only self.
  unsupported(view.storage_offset() < args.self.storage_offset() || end(view) > end(args.self), "reading outside self");
  return view;
}

Tensor tensors::npu_masked_fill_range(const npu_masked_fill_range_args& args) {
  Check("self", args.self).rank(1, 3);
  Check("value", args.value).like(args.self).rank(1);
  Check("start", args.start).dtype(at::kInt).shape({args.value.sym_size(0), kAny});
  Check("end", args.end).same(args.start);
  const int64_t axis = wrap_axis("axis", args.axis, args.self.dim());
  if (!yields({args.self})) return {};
  const Tensor result = args.self.clone(), rows = axis == 0 ? result.unsqueeze(0) : result.movedim(axis, 1);
  require_range("the second size of start", args.start.size(1), 0, rows.size(0));
  const Sizes starts = to_sizes(args.start.clamp_min(0)), ends = to_sizes(args.end.clamp_min(0));
  for (int64_t i = 0, count = args.start.size(1); i < std::ssize(starts); ++i)
    rows[i % count].slice(0, starts[i], ends[i]).fill_(args.value[i / count]);
  return result;
}

}  // namespace ab::kernels
