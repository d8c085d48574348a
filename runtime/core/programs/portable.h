// Decomposing or recording a model leaves operators in its graph that only the device of that moment has, such as the
// CPU's flash attention or cuDNN's LSTM. On another device the general operator runs in their place.
#pragma once

#include "core/programs/graph.h"

namespace ab::programs {

// The graph has been planned, so that its nodes have targets only for the results that are used.
void make_portable(Graph& graph);

}  // namespace ab::programs
