// The higher-order operators: functions that run graphs. Their lists of operands arrive flattened.
#pragma once

#include "core/programs/graph.h"

namespace ab::programs {

struct Autocast {
  c10::DeviceType device;
  std::optional<c10::ScalarType> dtype;
  bool is_enabled;
  std::optional<bool> caches;
};

Function with_grad_mode(bool is_enabled, Graph body);
Function with_autocast(Autocast settings, Graph body);
// The operands: the condition, then the branches' inputs.
Function cond(Graph if_true, Graph if_false);
// The operands: `carried` values that the body replaces, then those that stay.
Function while_loop(Graph condition, Graph body, size_t carried);
// The operands: `carried` values, `scanned` tensors to take a row of at a time, then those that stay.
Function scan(Graph body, size_t carried, size_t scanned);

}  // namespace ab::programs
