// Host memory for a run without values, where only small tensors of integers are computed.
//
// Those are token ids, positions and masks, which models read on the host to choose their path.
#pragma once

#include <ATen/core/Tensor.h>

namespace ab::device {

// A CPU storage that takes no host memory until it is written.
c10::Storage untouched_storage(size_t nbytes);

// Whether a storage is the device's in a run without values. Any other holds values.
bool is_untouched_kind(const c10::Storage& host);
// Whether a tensor of this dtype, over a storage of this size, is one that is computed.
bool can_hold_values(at::ScalarType dtype, size_t nbytes);
bool holds_values(const at::Tensor& host);
// Marks the storage of a result, or of a tensor that was written, as computed or not.
void mark_values(const c10::Storage& host, bool held);
// Whether any part of the storage is left uncomputed.
bool lacks_values(const c10::Storage& host);

}  // namespace ab::device
