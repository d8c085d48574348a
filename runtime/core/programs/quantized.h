// The operators with which PT2E and torchao quantise, and which they define only in Python. They are kept out of the
// dispatcher, where they would clash with those definitions in a process that has both.
#pragma once

#include "core/programs/graph.h"

namespace ab::programs {

struct Composition {
  c10::FunctionSchema schema;
  Function function;
};

// In quantized_blocks.cpp.
std::vector<Composition> block_operators();

// By a name such as "quantized_decomposed::quantize_per_tensor.tensor". Null if there is none.
const Composition* find_quantized(const c10::OperatorName& name);

}  // namespace ab::programs
