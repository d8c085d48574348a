// The ways in which PT2E and torchao write quantised values, as exported and in Core ATen.
#pragma once

#include "core/programs/integers/kernels.h"
#include "core/programs/passes/editor.h"

namespace ab::programs::integers {

// Computes an operand that depends only on constants, which are not folded yet. Undefined for any other.
at::Tensor computed(const passes::Editor& graph, const Operand& operand);

// The weight of a layer, without its bias, if the operand widens a constant of int8 to float32.
std::optional<QuantizedLayer> quantized_weight(const passes::Editor& graph, const Operand& operand, bool is_transposed);

// The operands of a step that quantises float32 to one byte, or dequantises to it, by the tensor or by the row.
struct Conversion {
  Operand input, scale, zero_point;
  // Of a quantisation.
  std::optional<int64_t> least = std::nullopt, most = std::nullopt;
};

std::optional<Conversion> as_quantization(const passes::Editor& graph, const passes::Step& step);
std::optional<Conversion> as_dequantization(const passes::Editor& graph, const passes::Step& step);
// Also as Core ATen spells it. Nothing writes to the operands between there and `user`.
std::optional<Conversion> quantized_input(const passes::Editor& graph, const Operand& operand,
                                          const passes::Step& user);

// The furthest tensor that the operand is a reshape of, with the same last dimension.
Operand before_reshapes(const passes::Editor& graph, Operand operand, const passes::Step& user);
// What the step that gives the operand casts to `dtype`, if it is such a step.
std::optional<Operand> before_cast(const passes::Editor& graph, const Operand& operand, c10::ScalarType dtype);
bool holds_bytes(const passes::Editor& graph, const Operand& operand);

}  // namespace ab::programs::integers
