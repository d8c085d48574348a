// From a graph's JSON to a Graph. Everything that can be checked before a call is checked here.
#pragma once

#include <set>
#include <unordered_map>

#include "core/programs/aliasing.h"
#include "core/programs/format.h"

namespace ab::programs {

inline constexpr std::string_view kHigherOrder = "torch.ops.higher_order.";

// What a program's graphs share while they are read.
struct Reading {
  Placement placement;
  std::set<std::string> operators;
  // Gathered, so that one error names them all.
  std::set<std::string> missing;
  LayoutUse layout_use = {};
  // The graph gets its tensors' types, and the blocks that mean nothing without gradients are merged into it.
  bool is_for_freezing = false;
  // A recording gives sizes as they were, even those that depend on values.
  bool is_recorded = false;
  // The number that stands for each expression of a size.
  std::map<std::string, int64_t> size_numbers = {};
};

class GraphReader {
 public:
  GraphReader(Reading& reading, bool is_nested) : reading_(reading), is_nested_(is_nested) {}
  Graph read(const Json& graph) &&;

 private:
  using Arguments = std::map<std::string, Operand>;

  struct Value {
    Slot slot;
    c10::TypeKind sort;
  };

  Operand read_operand(const Json& argument);
  Operand read_operand(std::string_view kind, const Json& value);
  Arguments read_arguments(c10::ArrayRef<Json> inputs);
  bool fit(Operand& operand, const c10::TypePtr& type, std::optional<int32_t> length);
  Slot new_slot();
  Slot define(const std::string& name, c10::TypeKind sort);
  Target read_target(const Json& output);
  std::vector<Target> read_targets(c10::ArrayRef<Json> outputs);

  void read_node(const Json& node);
  static c10::OperatorName operator_name(const std::string& target);
  std::optional<c10::OperatorHandle> resolve(const std::string& target);
  bool is_identity(const c10::OperatorHandle& op, const Arguments& arguments) const;
  // Fills in the operands. False, with the cause among the missing, if the file's call does not suit the schema.
  bool bind(Node& node, const c10::FunctionSchema& schema, Arguments arguments);
  bool read_quantized(const Json& node);
  void add_call(const c10::OperatorHandle& op, Arguments arguments, std::vector<Target> targets);
  Operand add_step(const char* name, const char* overload, Arguments arguments);
  void add_function(Function function, std::vector<Operand> operands, const Json& node);

  // In higher_order.cpp. False for an operator that it does not know.
  bool read_higher_order(std::string_view name, const Json& node);
  Graph read_subgraph(const Json& input);
  void read_method_call(c10::ArrayRef<Json> inputs, c10::ArrayRef<Json> outputs);
  bool read_with_effects(const Json& node);
  void read_functionalized(const Json& node, bool has_bases);
  Operand read_view(const std::string& prefix, Arguments& arguments, const std::vector<Operand>& bases);

  // In freezing.cpp. False for a block that must stay a graph of its own.
  bool merge_block(std::string_view name, const Json& node);
  void read_types(const Json& graph);
  void forget_varying_types();

  // Which values may share memory, and which of those are written to.
  Slot group_of(Slot slot);
  void join(const Node& node, const Operand& operand, bool is_written);
  void relax_views();

  Reading& reading_;
  const bool is_nested_;
  Graph graph_;
  std::string label_;
  std::unordered_map<std::string, Value> values_;
  std::vector<Slot> groups_;
  std::vector<Slot> written_;
  // What the graphs within the node that is being read do to their inputs.
  std::vector<Effects> inner_effects_;
};

}  // namespace ab::programs
