// ATen's own operators, called without boxing. That pays for those that do next to no work, such as views.
#pragma once

#include "core/programs/kernels/kernel.h"

namespace ab::programs::kernels {

// By a name such as "slice.Tensor". It takes the operator's operands, on any device. Null if there is none.
std::shared_ptr<Kernel> unboxed(std::string_view name);

}  // namespace ab::programs::kernels
