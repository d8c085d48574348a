#include "simulator/indexing.h"

#include <ATen/ATen.h>
#include <ATen/ExpandUtils.h>

namespace ab::device {
namespace {

constexpr int64_t kMostPicks = 1 << 20;
constexpr int64_t kLeastCharge = 64;

std::atomic<bool> several_streams = false;
std::atomic<int64_t> one_stream_allowance = 1 << 16;

bool afford(int64_t count) {
  return count <= kMostPicks && (several_streams || (one_stream_allowance -= std::max(count, kLeastCharge)) >= 0);
}

struct AxisIndex {
  int64_t axis;
  at::Tensor index;
};
using Indices = c10::SmallVector<AxisIndex, 4>;

// The subscripts of `self[a, :, b]`, with each mask turned into positions.
Indices listed_indices(c10::ArrayRef<c10::IValue> list) {
  Indices indices;
  int64_t axis = 0;
  for (const c10::IValue& item : list) {
    if (!item.isTensor() || !item.toTensor().defined()) {
      ++axis;
    } else if (const at::Tensor& index = item.toTensor(); index.dtype() != at::kBool && index.dtype() != at::kByte) {
      indices.push_back({axis++, index});
    } else {
      if (index.dim() == 0 || !afford(index.numel())) return {};
      for (const at::Tensor& positions : index.nonzero().unbind(1)) indices.push_back({axis++, positions});
    }
  }
  return indices;
}

// Where each element of an index of this shape falls in `self`, leaving out the axis that its value decides.
std::vector<int64_t> element_offsets(const at::Tensor& self, c10::IntArrayRef shape, int64_t axis, int64_t begin) {
  std::vector<int64_t> offsets{begin};
  for (int64_t d = 0; d < self.dim(); ++d) {
    const int64_t step = d == axis ? 0 : self.stride(d) * self.element_size();
    std::vector<int64_t> finer;
    finer.reserve(offsets.size() * shape[d]);
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < shape[d]; ++i) finer.push_back(offset + i * step);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

bool add_offsets(std::vector<int64_t>& offsets, const at::Tensor& self, int64_t axis, const at::Tensor& index) {
  const at::Tensor values = index.to(at::kLong).contiguous().resolve_neg();
  const int64_t* value = values.const_data_ptr<int64_t>();
  const int64_t size = self.size(axis), step = self.stride(axis) * self.element_size();
  for (int64_t& offset : offsets) {
    const int64_t position = *value++;
    if (position < -size || position >= size) return false;
    offset += (position < 0 ? position + size : position) * step;
  }
  return true;
}

std::shared_ptr<Picks> find_picks(Operator::Indexing indexing, c10::ArrayRef<c10::IValue> arguments, int64_t begin) {
  const at::Tensor& self = arguments[0].toTensor();
  const Indices indices =
      indexing == Operator::Indexing::kSubscripts
          ? listed_indices(arguments[1].toListRef())
          : Indices{{c10::maybe_wrap_dim(arguments[1].toInt(), self.dim()), arguments[2].toTensor()}};
  if (indices.empty() || indices.back().axis >= self.dim()) return nullptr;

  at::DimVector shape, piece(self.sizes());
  for (const auto& [axis, index] : indices) {
    if (index.dtype() != at::kLong && index.dtype() != at::kInt) return nullptr;
    shape = at::infer_size_dimvector(shape, index.sizes());
    piece[axis] = 1;
  }
  const int64_t count = indices[0].index.expand(shape).numel();
  if (!afford(count)) return nullptr;

  std::vector<int64_t> offsets(count, begin);
  if (indexing == Operator::Indexing::kElements && count != 0) {
    if (std::ssize(shape) != self.dim()) return nullptr;
    std::ranges::fill(piece, 1);
    offsets = element_offsets(self, shape, indices[0].axis, begin);
  }
  for (const auto& [axis, index] : indices) {
    if (!add_offsets(offsets, self, axis, index.expand(shape))) return nullptr;
  }
  return std::make_shared<Picks>(Region::strided(0, self.element_size(), piece, self.strides()), std::move(offsets));
}

// An argument that is given twice has one use, which then stands for more than the indexed part.
bool is_repeated(const at::Tensor& self, c10::ArrayRef<c10::IValue> others) {
  return std::ranges::any_of(others, [&](const c10::IValue& other) {
    return other.isList() ? is_repeated(self, other.toListRef()) : other.isTensor() && other.toTensor().is_same(self);
  });
}

}  // namespace

std::shared_ptr<Picks> picks_of(const Operator& op, c10::ArrayRef<c10::IValue> arguments, const Uses& uses) {
  const at::Tensor& self = arguments[0].toTensor();
  if (!self.defined() || self.dim() == 0 || self.numel() == 0 || is_repeated(self, arguments.slice(1))) return nullptr;
  try {
    const HostScope scope;
    return find_picks(op.indexing, arguments, uses[0].region.begin);
  } catch (const c10::Error&) {
    return nullptr;
  }
}

bool follows_indices() {
  return (several_streams || one_stream_allowance > 0) && simulator->race_mode != AB_NPU_CHECK_OFF;
}

void expect_several_streams() { several_streams = true; }

}  // namespace ab::device
