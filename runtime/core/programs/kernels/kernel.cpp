#include "core/programs/kernels/kernel.h"

#include <ATen/EmptyTensor.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>

#include "core/handles/error.h"

namespace ab::programs::kernels {

bool Call::has(size_t place) const {
  return place < size() && !value(place).isNone() && !(value(place).isTensor() && !tensor(place).defined());
}

int64_t Call::integer(const Operand& operand) const {
  const c10::IValue& number = value(operand);
  if (number.isInt()) return number.toInt();
  if (!number.isBool()) fail(AB_ERROR_TYPE, "the number ", number, " stands where a whole number should");
  return number.toBool();
}

at::DimVector Call::integers(size_t place) const {
  const Operand& list = operands_[place];
  if (!list.item_type) return value(list).toDimVector();
  at::DimVector numbers;
  for (const Operand& item : list.items) numbers.push_back(integer(item));
  return numbers;
}

at::Tensor Call::floats(size_t place) const {
  const at::Tensor& given = tensor(place);
  if (!given.is_cpu() || given.scalar_type() != at::kFloat) {
    fail(AB_ERROR_TYPE, "a tensor is ", given.toString(), ", but was float32 on the CPU when exported");
  }
  if (given.layout() != at::kStrided || given.is_nested()) {
    fail(AB_ERROR_TYPE, "a frozen program takes no sparse or nested tensor where it was exported with a dense one");
  }
  // The values of these are not what their memory holds.
  if (given._is_zerotensor()) return at::zeros(given.sizes());
  return given.is_neg() ? given.resolve_neg() : given;
}

at::Tensor Call::empty(c10::IntArrayRef sizes, c10::IntArrayRef strides, c10::ScalarType dtype) const {
  const size_t bytes = at::detail::computeStorageNbytesContiguous(sizes, c10::elementSize(dtype));
  c10::Allocator* const allocator = c10::GetCPUAllocator();
  c10::Storage storage(c10::Storage::use_byte_size_t(), bytes,
                       is_result_kept_ ? allocator->allocate(bytes) : pool_.take(bytes), allocator, true);
  at::Tensor made = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CPU), c10::scalarTypeToTypeMeta(dtype));
  c10::TensorImpl& impl = *made.unsafeGetTensorImpl();
  strides.empty() ? impl.set_sizes_contiguous(sizes) : impl.set_sizes_and_strides(sizes, strides);
  return made;
}

at::Tensor Layer::residual(const Call& call, const at::Tensor& result) {
  if (!call.has(1)) return {};
  const at::Tensor given = call.floats(1);
  const bool is_alike = given.sizes() == result.sizes() &&
                        (given.strides() == result.strides() || (given.is_contiguous() && result.is_contiguous()));
  return is_alike ? given : call.empty(result.sizes(), result.strides()).copy_(given);
}

void in_parallel(int64_t count, int64_t cost, c10::function_ref<void(int64_t, int64_t)> body) {
  // About as long as it takes to wake a thread.
  constexpr double kLeastCost = 1 << 16;
  constexpr int64_t kMostShares = 1024;
  const int64_t worthwhile = std::min<double>({double(count) * cost / kLeastCost, double(count), kMostShares});
  const int64_t shares =
      worthwhile < 2 || at::in_parallel_region() ? 1 : std::min<int64_t>(worthwhile, at::get_num_threads());
  if (shares == 1) return count > 0 ? body(0, count) : void();
  // at::parallel_for is inline, and uses threads only in code that is compiled and linked with libtorch's own OpenMP.
  // An iterator's loop was. Each thread gets a stretch of these marks, and takes the shares that begin in it.
  static char marks[kMostShares];
  thread_local at::TensorIterator iterator =
      at::TensorIteratorConfig().add_owned_const_input(at::from_blob(marks, {kMostShares}, at::kChar)).build();
  const int64_t share_length = divide_up(kMostShares, shares), whole_shares = divide_up(kMostShares, share_length);
  const auto run_stretch = [&](char** data, const int64_t*, int64_t length, int64_t) {
    const auto item_at = [&](int64_t mark) { return count * divide_up(mark, share_length) / whole_shares; };
    const int64_t begin = item_at(data[0] - marks), end = item_at(data[0] - marks + length);
    if (begin < end) body(begin, end);
  };
  iterator.for_each(at::TensorIteratorBase::loop2d_t(run_stretch), share_length);
}

at::Tensor with_dense_rows(at::Tensor tensor) {
  return tensor.size(-1) == 1 || tensor.stride(-1) == 1 ? tensor : tensor.contiguous();
}

RowCursor::RowCursor(const at::Tensor& tensor, c10::IntArrayRef sizes, int64_t first_row)
    : row_(tensor.const_data_ptr<float>()) {
  // The innermost dimension comes first.
  for (int64_t back = 2; back <= std::ssize(sizes); ++back) {
    const int64_t size = sizes[sizes.size() - back];
    if (size == 1) continue;
    sizes_.push_back(size);
    strides_.push_back(back <= tensor.dim() && tensor.size(-back) != 1 ? tensor.stride(-back) : 0);
    position_.push_back(first_row % size);
    row_ += position_.back() * strides_.back();
    first_row /= size;
  }
}

const float* RowCursor::next() {
  const float* const current = row_;
  for (size_t d = 0; d < sizes_.size(); ++d) {
    if (++position_[d] < sizes_[d]) {
      row_ += strides_[d];
      break;
    }
    row_ -= (std::exchange(position_[d], 0) - 1) * strides_[d];
  }
  return current;
}

}  // namespace ab::programs::kernels
