#include "core/programs/aliasing.h"

#include <algorithm>
#include <set>

#include "core/tensors/overlaps.h"

namespace ab::programs {
namespace {

// These may return an operand or a view of it, though their schemas do not say so.
bool may_return_operand(std::string_view name) {
  static const std::set<std::string_view> kNames{"aten::_unsafe_view",
                                                 "aten::unsafe_split",
                                                 "aten::unsafe_split_with_sizes",
                                                 "aten::unsafe_chunk",
                                                 "aten::atleast_1d",
                                                 "aten::atleast_2d",
                                                 "aten::atleast_3d",
                                                 "aten::broadcast_tensors",
                                                 "aten::meshgrid",
                                                 "aten::einsum",
                                                 "aten::cartesian_prod",
                                                 "aten::sum_to_size",
                                                 "aten::type_as",
                                                 "aten::to_dense",
                                                 "aten::conj_physical",
                                                 "aten::data",
                                                 "aten::lift"};
  return kNames.contains(name) || name.ends_with("dropout");
}

// For the norms, whose schemas do not say. Empty for an operator without running statistics.
std::optional<bool> updates_statistics(const Node& node) {
  const c10::FunctionSchema& schema = node.op->schema();
  if (!schema.name().starts_with("aten::") || !schema.argumentIndexWithName("running_mean")) return std::nullopt;
  for (const char* part : {"no_training", "no_update", "functional", "backward"}) {
    if (schema.name().find(part) != std::string::npos) return false;
  }
  for (const char* name : {"training", "use_input_stats"}) {
    if (const std::optional<int> place = schema.argumentIndexWithName(name)) {
      const c10::IValue& flag = node.operands[*place].constant;
      return !flag.isBool() || flag.toBool();
    }
  }
  return true;
}

// Follows marked values back through views, to the graph's inputs.
std::vector<bool> trace_to_inputs(const Graph& graph, std::vector<bool> is_marked) {
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto has_mark = [&](Slot slot) { return slot != kNoSlot && is_marked[slot]; };
    const auto is_reached = [&](const Target& target) {
      return has_mark(target.slot) || (target.items && std::ranges::any_of(*target.items, has_mark));
    };
    if (std::ranges::none_of(node->targets, is_reached)) continue;
    for (const size_t place : node->viewed) {
      node->operands[place].for_each_slot([&](Slot slot) { is_marked[slot] = true; });
    }
  }
  is_marked.resize(graph.input_count);
  return is_marked;
}

}  // namespace

void find_effects(Node& node) {
  const c10::FunctionSchema& schema = node.op->schema();
  const std::optional<bool> has_update = updates_statistics(node);
  const bool returns_operand = may_return_operand(schema.name());
  // Later writes to `self` reach the other operand.
  const bool rebinds = schema.name() == "aten::set_" || schema.name() == "aten::set_data";
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const c10::Argument& parameter = schema.arguments()[i];
    const bool is_statistic = has_update && parameter.name().starts_with("running_");
    if (is_statistic ? *has_update : is_written(parameter) || rebinds) node.written.push_back(i);
    if (!is_statistic && (parameter.alias_info() || returns_operand)) node.viewed.push_back(i);
  }
}

void inherit_effects(Node& node, const Effects& inner) {
  const size_t count = inner.is_written.size();
  // A call then fails before the graph runs.
  if (count > node.operands.size()) return;
  // A loop may return an input in one round and write to it in the next.
  const bool writes = std::ranges::count(inner.is_written, true) > 0;
  for (size_t i = 0, place = node.operands.size() - count; i < count; ++i, ++place) {
    if (inner.is_written[i] || (writes && inner.is_viewed[i])) node.written.push_back(place);
    if (inner.is_viewed[i]) node.viewed.push_back(place);
  }
}

Effects effects_of(const Graph& graph) {
  std::vector<bool> is_changed(graph.slot_count), is_returned(graph.slot_count);
  for (const Node& node : graph.nodes) {
    for (const size_t place : node.written)
      node.operands[place].for_each_slot([&](Slot slot) { is_changed[slot] = true; });
  }
  for (const Operand& output : graph.outputs) output.for_each_slot([&](Slot slot) { is_returned[slot] = true; });
  return {trace_to_inputs(graph, std::move(is_changed)), trace_to_inputs(graph, std::move(is_returned))};
}

std::vector<bool> read_inputs(const Graph& graph) {
  std::vector<bool> is_read(graph.slot_count);
  const auto mark = [&](Slot slot) { is_read[slot] = true; };
  for (const Node& node : graph.nodes) {
    if (node.op && node.op->operator_name().name == "aten::sym_size") continue;
    for (const Operand& operand : node.operands) operand.for_each_slot(mark);
  }
  for (const Operand& output : graph.outputs) output.for_each_slot(mark);
  is_read.resize(graph.input_count);
  return is_read;
}

// ATen's tag is missing from composite operators and most out variants, and is on some that seldom need it.
bool sizes_follow_values(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments, bool has_mask) {
  const c10::FunctionSchema& schema = op.schema();
  const std::string& name = schema.name();
  if (!name.starts_with("aten::")) return true;
  if (name == "aten::index") return has_mask;
  if (name == "aten::tensor_split") return schema.overload_name() == "tensor_indices_or_sections";
  if (name == "aten::one_hot") return arguments[1].toInt() < 0;
  if (name == "aten::where") return arguments.size() == 1;
  if (name == "aten::nonzero_static") return false;
  if (name == "aten::repeat_interleave") {
    return schema.overload_name() != "self_int" && arguments[*schema.argumentIndexWithName("output_size")].isNone();
  }
  for (const char* word : {"nonzero", "unique", "bincount", "_sequence", "_from_tensor", "sparse", "indices_copy",
                           "values", "coalesce", "col_indices", "row_indices", "::indices", "::_indices"}) {
    if (name.find(word) != name.npos) return true;
  }
  return op.hasTag(at::Tag::dynamic_output_shape);
}

void LayoutUse::add(const Node& node) {
  const c10::FunctionSchema& schema = node.op->schema();
  if (!schema.name().starts_with("aten::as_strided") && !schema.name().starts_with("aten::_reshape_alias")) return;
  strides = true;
  if (const std::optional<int> place = schema.argumentIndexWithName("storage_offset")) {
    offsets = offsets || node.operands[*place].sort != c10::TypeKind::NoneType;
  }
}

bool share_storage(const at::Tensor& a, const at::Tensor& b) {
  return a.has_storage() && b.has_storage() && a.storage().is_alias_of(b.storage());
}

bool is_same_view(const at::Tensor& a, const at::Tensor& b) {
  return a.is_same(b) || (share_storage(a, b) && a.dtype() == b.dtype() && a.storage_offset() == b.storage_offset() &&
                          a.sizes() == b.sizes() && a.strides() == b.strides());
}

bool overlap(const at::Tensor& a, const at::Tensor& b) { return share_storage(a, b) && find_overlap({a, b}); }

}  // namespace ab::programs
