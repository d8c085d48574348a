// Reading a tensor's elements directly. `what` names the tensor in errors.
#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

namespace ab {

// Fails for a sparse, nested or quantised tensor.
void check_dense(const at::Tensor& tensor, std::string_view what);

// Fails unless there is memory behind each element.
void check_memory(const at::Tensor& tensor, std::string_view what);

// The values in row-major order on the CPU: the tensor itself where it is so already.
at::Tensor host_elements(const at::Tensor& tensor, std::string_view what);

}  // namespace ab
