// Views are called directly, since boxing their arguments takes as long as making them.
#include "core/programs/kernels/unboxed.h"
#include "core/programs/passes/passes.h"

namespace ab::programs::passes {

int unbox_calls(Editor& graph) {
  int count = 0;
  for (Step& step : graph.steps()) {
    // A function checks preconditions, and a cast makes a tensor of a number.
    if (!step.op || step.kernel || step.function || step.operands.empty() || step[0].cast != Operand::Cast::kNone)
      continue;
    step.kernel = kernels::unboxed(step.name);
    count += step.kernel != nullptr;
  }
  return count;
}

}  // namespace ab::programs::passes
