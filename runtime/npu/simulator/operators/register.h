// Joins the kernels to the dispatcher and the device.
#pragma once

#include "npu/simulator/aten/backend.h"
#include "npu/simulator/operators/table.h"

namespace ab::npu_ops {

// Defines every npu:: and atb:: schema and registers the kernels, except the device's own. Call it once.
void register_all();

using Positions = std::vector<size_t>;

void implement(const c10::OperatorHandle& op, c10::DispatchKey key, torch::CppFunction kernel);

// Defines an operator of the `atenbind` namespace with the arguments of `op`, none of them written, and `more`. It
// returns a list of tensors.
c10::OperatorHandle define_derived(const c10::OperatorHandle& op, std::string_view suffix,
                                   c10::ArrayRef<c10::Argument> more = {});

// Defines atenbind::NAME_backward, the name under which the device sees the backward pass, and returns the operator's
// autograd kernel.
torch::CppFunction autograd_kernel(const Declaration& declaration, const c10::OperatorHandle& op);

// Defines atenbind::NAME_functional, which calls the operator on copies of the `written` arguments and returns its
// results, then the copies. Returns the kernel that puts this in the operator's place.
torch::CppFunction functionalize_kernel(const c10::OperatorHandle& op, const Positions& written);

}  // namespace ab::npu_ops
