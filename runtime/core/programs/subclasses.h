// Weights that are tensor subclasses, as torchao's quantised ones are. Export has traced what the class does, so the
// graph needs only the plain tensors inside, which it reads as attributes.
#pragma once

#include <functional>

#include "core/programs/format.h"

namespace ab::programs {

inline constexpr std::string_view kReadsInnerTensor = "torch.ops.export.access_subclass_inner_tensor.default";

// The tensors inside a weight, by their attributes, such as ".qdata" or ".tensor_impl.scale". A plain weight has none.
using InnerTensors = std::map<std::string, at::Tensor>;
using InnerTensorSource = std::function<InnerTensors(const std::string& weight, bool is_persistent)>;

// Makes each inner tensor a weight of its own, whose name is the outer one's followed by the attribute.
void unwrap_subclasses(Json& model, const InnerTensorSource& source);

}  // namespace ab::programs
