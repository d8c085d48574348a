// Small patterns that several passes look for.
#pragma once

#include "core/programs/kernels/formula.h"
#include "core/programs/kernels/layers.h"
#include "core/programs/passes/editor.h"

namespace ab::programs::passes {

// What a step does to each element of operand 0.
std::optional<simd::Unary> unary_of(const Step& step);
// What it does to each pair of elements of operands 0 and 1. A sum or difference must have no factor.
std::optional<simd::Binary> binary_of(const Step& step);

// The two operands of a sum or a product, in both orders. Empty for null or another step.
using OperandPair = std::pair<Operand, Operand>;
std::vector<OperandPair> either_order(const Step* step, simd::Binary operation);

// `operand` is `result` times a number, which `factor` is multiplied by; or else it is returned as it is.
Operand without_factor(const Editor& graph, Operand operand, const Step& user, double& factor);

// Whether the operand names the last of that many dimensions, by itself or as a list of one.
bool is_last_dimension(const Operand& operand, int64_t rank);

// A linear layer or a convolution whose weight and bias are constants. They are its operands 1 and 2.
struct Weights {
  at::Tensor weight, bias;
};
std::optional<Weights> weights_of(const Step& step);
// The addresses of the weights that several layers have, as in an unrolled loop. To change one would be to copy it for
// each.
std::set<const void*> shared_weights(Editor& graph);
bool is_convolution(const Step& step);

// From lists with a number for each dimension or one for all. Empty unless they are constant and make sense.
std::optional<kernels::Window> window_of(int64_t dimensions, const Operand& size, const Operand& stride,
                                         const Operand& padding, const Operand& dilation);

// The tensors that are among the operands of a step, as constants. `change` may replace each.
void for_each_constant_tensor(Operand& operand, c10::function_ref<void(at::Tensor&)> change);

}  // namespace ab::programs::passes
