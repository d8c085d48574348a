#include "npu/simulator/execution/indexing.h"

#include <ATen/ATen.h>
#include <ATen/ExpandUtils.h>

namespace ab::device {
namespace {

using Arguments = c10::ArrayRef<c10::IValue>;
// The indices of self[a, :, b], with an undefined tensor for the colon. An empty list means the whole tensor.
using Subscripts = std::vector<at::Tensor>;

constexpr int64_t kMostPicks = 1 << 20;
constexpr int64_t kLeastCharge = 64;

// Until a second stream exists, only this many indices are tracked, so long single-stream programs stay fast.
std::atomic<int64_t> one_stream_allowance = 1 << 16;

bool afford(int64_t count) {
  return count <= kMostPicks &&
         (simulator->several_streams || (one_stream_allowance -= std::max(count, kLeastCharge)) >= 0);
}

// Each mask is turned into positions.
Subscripts listed_subscripts(Arguments arguments) {
  Subscripts indices;
  for (const c10::IValue& item : arguments[1].toListRef()) {
    const at::Tensor index = item.isTensor() ? item.toTensor() : at::Tensor();
    if (!index.defined() || (index.dtype() != at::kBool && index.dtype() != at::kByte)) {
      indices.push_back(index);
    } else {
      if (index.dim() == 0 || !afford(index.numel())) return {};
      for (const at::Tensor& positions : index.nonzero().unbind(1)) indices.push_back(positions);
    }
  }
  return indices;
}

// As in index_select.
Subscripts slice_subscripts(Arguments arguments) {
  const at::Tensor& self = arguments[0].toTensor();
  Subscripts indices(c10::maybe_wrap_dim(arguments[1].toInt(), self.dim()));
  indices.push_back(arguments[2].toTensor());
  return indices;
}

// As in gather: along the other axes, each element of the index stands for its own position.
Subscripts element_subscripts(Arguments arguments) {
  const at::Tensor &self = arguments[0].toTensor(), &index = arguments[2].toTensor();
  if (index.numel() == 0) return slice_subscripts(arguments);
  if (index.dim() != self.dim() || index.numel() > kMostPicks) return {};
  const int64_t axis = c10::maybe_wrap_dim(arguments[1].toInt(), self.dim());
  Subscripts indices;
  for (int64_t d = 0; d < self.dim(); ++d) {
    at::DimVector shape(self.dim(), 1);
    shape[d] = index.size(d);
    indices.push_back(d == axis ? index : at::arange(index.size(d), at::kLong).view(shape));
  }
  return indices;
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

int64_t first_byte(const c10::TensorImpl& tensor) { return tensor.storage_offset() * tensor.itemsize(); }

std::shared_ptr<Picks> find_picks(const at::Tensor& view, at::TensorList indices) {
  if (std::ssize(indices) > view.dim()) return nullptr;
  at::DimVector shape, piece(view.sizes());
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    if (!indices[axis].defined()) continue;
    if (indices[axis].dtype() != at::kLong && indices[axis].dtype() != at::kInt) return nullptr;
    shape = at::infer_size_dimvector(shape, indices[axis].sizes());
    piece[axis] = 1;
  }
  if (view.numel() == 0) return std::make_shared<Picks>(Region(), std::vector<int64_t>());
  const int64_t count = c10::multiply_integers(shape);
  if (count < 0 || !afford(count)) return nullptr;

  std::vector<int64_t> offsets(count, first_byte(*view.unsafeGetTensorImpl()));
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    if (indices[axis].defined() && !add_offsets(offsets, view, axis, indices[axis].expand(shape))) return nullptr;
  }
  return std::make_shared<Picks>(Region::strided(0, view.element_size(), piece, view.strides()), std::move(offsets));
}

int occurrences(const at::Tensor& tensor, Arguments values) {
  int count = 0;
  const auto count_it = [&](const at::Tensor& other) { count += other.is_same(tensor); };
  for (const c10::IValue& value : values) for_each_tensor(value, count_it);
  return count;
}

bool follows_indices() {
  return race_mode != AB_NPU_CHECK_OFF && (simulator->several_streams || one_stream_allowance > 0);
}

thread_local Footprint* current_footprint = nullptr;

}  // namespace

Footprint::Footprint(const Operator& op, Arguments arguments) : outer_(current_footprint) {
  const auto add_argument = [&](const at::Tensor& tensor) {
    // A tensor that is passed twice has only one use, which must then cover more than the indexed part.
    indexed_.push_back({.argument = tensor, .whole = !follows_indices() || occurrences(tensor, arguments) != 1});
  };
  for (const size_t position : op.indexed) for_each_tensor(arguments[position], add_argument);
  if (op.indexing != Operator::Indexing::kNone && arguments[0].toTensor().defined()) {
    add_argument(arguments[0].toTensor());
    try {
      const HostGuard guard;
      const Subscripts indices = indexed_[0].whole                                ? Subscripts()
                                 : op.indexing == Operator::Indexing::kSubscripts ? listed_subscripts(arguments)
                                 : op.indexing == Operator::Indexing::kSlices     ? slice_subscripts(arguments)
                                                                                  : element_subscripts(arguments);
      indexed_[0].whole |= indices.empty();
      add(indexed_[0].argument, indices);
    } catch (const c10::Error&) {
      indexed_[0].whole = true;  // The indices are invalid, and the kernel will raise the error.
    }
  }
  current_footprint = this;
}

Footprint::~Footprint() { current_footprint = outer_; }

void Footprint::add(const at::Tensor& view, at::TensorList indices) {
  std::optional<std::shared_ptr<Picks>> picks;
  for (Indexed& indexed : indexed_) {
    if (indexed.whole || !view.is_alias_of(indexed.argument)) continue;
    const Region seen = Region::of(*view.unsafeGetTensorImpl(), 0);
    if (!seen.empty() && !seen.overlaps(Region::of(*indexed.argument.unsafeGetTensorImpl(), 0))) continue;
    if (!picks) picks = find_picks(view, indices);
    indexed.picks.push_back(*picks);
    indexed.whole = *picks == nullptr;
  }
  if (picks && after_touch) after_touch();
}

Uses Footprint::narrowed(const Uses& uses, bool finished) const {
  Uses result;
  for (const Use& use : uses) {
    const auto is_it = [&](const Indexed& each) { return each.argument.unsafeGetTensorImpl() == use.tensor; };
    const auto indexed = std::ranges::find_if(indexed_, is_it);
    if (indexed == indexed_.end() || indexed->whole || (finished && indexed->picks.empty())) {
      result.emplace_back(use).approximate = indexed != indexed_.end();
      continue;
    }
    for (const auto& picks : indexed->picks) {
      if (picks->count() == 0) continue;
      Use& part = result.emplace_back(use);
      part.picks = picks->shifted(use.region.begin - first_byte(*use.tensor));
      part.region = part.picks->bounds();
      if (picks->count() == 1) part.picks = nullptr;
    }
  }
  return result;
}

void touch(const at::Tensor& view, at::TensorList indices) {
  if (current_footprint != nullptr) current_footprint->add(view, indices);
}

}  // namespace ab::device
