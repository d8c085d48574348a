// The generated table of npu:: operators.
#pragma once

#include <ATen/core/stack.h>

namespace ab::npu_ops {

using torch::jit::Stack;
using Values = c10::ArrayRef<c10::IValue>;

// The lists hold positions in the schema.
struct Declaration {
  const char* schema;
  bool in_device = false;
  Stack (*kernel)(Values) = nullptr;
  c10::IntArrayRef gradients = {};  // The arguments that get one,
  c10::IntArrayRef through = {};    // and the results that it comes from.
  c10::IntArrayRef writes = {};     // Arguments that are written although the schema does not say so.
  int64_t collective = -1;          // The argument that names the group over which the result is summed.
};

c10::ArrayRef<Declaration> declarations();

}  // namespace ab::npu_ops
