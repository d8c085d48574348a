// Which memory a graph writes to, and what it assumes of the memory that it is given.
#pragma once

#include "core/programs/graph.h"

namespace ab::programs {

// For each of a graph's inputs: whether a run may write to its memory, and whether a result may share that memory.
struct Effects {
  std::vector<bool> is_written, is_viewed;
};

// Fills in `written` and `viewed` of a node that calls an operator.
void find_effects(Node& node);
// Adds to them for a node whose last operands are the inputs of a graph.
void inherit_effects(Node& node, const Effects& inner);
Effects effects_of(const Graph& graph);

// For each of a graph's inputs, whether anything but its sizes is read.
std::vector<bool> read_inputs(const Graph& graph);

// Whether the sizes of a call's results may depend on its tensors' values. Only arguments other than tensors are read;
// `has_mask` says whether an index is a mask.
bool sizes_follow_values(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments, bool has_mask);

// as_strided addresses memory with numbers that export worked out from the layout of the samples.
struct LayoutUse {
  bool strides = false, offsets = false;

  void add(const Node& node);
};

bool share_storage(const at::Tensor& a, const at::Tensor& b);
bool is_same_view(const at::Tensor& a, const at::Tensor& b);
// Whether they have a byte in common.
bool overlap(const at::Tensor& a, const at::Tensor& b);

}  // namespace ab::programs
