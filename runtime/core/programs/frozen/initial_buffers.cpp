#include "core/programs/frozen/initial_buffers.h"

#include <ATen/ATen.h>

#include "core/programs/frozen/plan.h"

namespace ab::programs {
namespace {

// By its bytes, since -0.0 equals zero. A tensor that leaves some of its storage out may have those read by as_strided.
bool is_all_zeros(const at::Tensor& tensor) {
  if (!tensor.has_storage() || tensor.is_meta() || tensor.is_quantized() || tensor.is_nested()) return false;
  if (!tensor.is_non_overlapping_and_dense() || tensor.nbytes() != tensor.storage().nbytes()) return false;
  return !at::empty({0}, tensor.options().dtype(at::kByte)).set_(tensor.storage()).any().item<bool>();
}

}  // namespace

InitialBuffers::InitialBuffers(const std::vector<StoredWeight>& buffers) {
  Snapshot snapshot;
  for (const StoredWeight& buffer : buffers) {
    const at::Tensor& tensor = buffer.tensor;
    const auto shares_it = [&](const StoredWeight& other) { return share_storage(other.tensor, tensor); };
    const bool is_blank = std::ranges::count_if(buffers, shares_it) == 1 && is_all_zeros(tensor);
    kept_.push_back({is_blank ? at::empty_strided(tensor.sizes(), tensor.strides(), tensor.options().device(at::kMeta))
                              : snapshot.copy(tensor),
                     tensor.device()});
  }
}

void InitialBuffers::restore(std::vector<StoredWeight>& buffers) const {
  Snapshot snapshot;
  for (size_t i = 0; i < kept_.size(); ++i) {
    const auto& [tensor, device] = kept_[i];
    buffers.at(i).tensor =
        tensor.is_meta() ? at::empty_strided(tensor.sizes(), tensor.strides(), tensor.options().device(device)).zero_()
                         : snapshot.copy(tensor);
  }
}

}  // namespace ab::programs
