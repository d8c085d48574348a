// A pass that gives quantised layers to kernels which keep their weights as integers. It comes before constants are
// folded, since that widens the weights which are left to float32.
#pragma once

#include "core/programs/passes/editor.h"

namespace ab::programs::integers {

int keep_integers(passes::Editor& graph);

}  // namespace ab::programs::integers
