// Storage formats. A format sets a storage's label and padded size; its elements stay in their logical order.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace ab::device {

// The padded shape of a device tensor's storage.
std::vector<int64_t> storage_sizes(const at::Tensor& self);

}  // namespace ab::device
