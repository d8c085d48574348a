// What is read of a graph only when it is to be frozen.
#include "core/programs/reader.h"

namespace ab::programs {

bool GraphReader::merge_block(std::string_view name, const Json& node) {
  const Json::array_t& inputs = items(node.at("inputs"));
  size_t place = 0;
  if (name == "wrap_with_set_grad_enabled") {
    place = 1;
  } else if (name == "wrap_with_autocast" && !inputs.at(2).at("arg").at("as_bool").get<bool>()) {
    place = 4;
  } else if (name != "invoke_subgraph") {
    return false;
  }
  const Json& body = inputs.at(place).at("arg").at("as_graph").at("graph");
  const auto name_of = [](const Json& argument) -> std::optional<std::string> {
    const auto& [kind, value] = choice(argument);
    if (kind == "as_tensor") return text(value.at("name"));
    if (kind.starts_with("as_sym_") && value.contains("as_name")) return text(value.at("as_name"));
    return std::nullopt;
  };
  const auto is_named = [&](const Json& argument) { return name_of(argument).has_value(); };

  const size_t first = place + (name == "invoke_subgraph" ? 2 : 1);
  const Json::array_t &parameters = items(body.at("inputs")), &results = items(body.at("outputs"));
  std::vector<Json> arguments, outputs;
  for (size_t i = first; i < inputs.size(); ++i) arguments.push_back(inputs[i].at("arg"));
  for (const Json& output : items(node.at("outputs"))) {
    if (!output.contains("as_tensors")) {
      outputs.push_back(output);
      continue;
    }
    for (const Json& item : items(output.at("as_tensors"))) outputs.push_back({{"as_tensor", item}});
  }
  if (arguments.size() != parameters.size() || outputs.size() != results.size()) return false;
  for (const Json::array_t* values : {&std::as_const(arguments), &parameters, &results, &std::as_const(outputs)}) {
    if (!std::ranges::all_of(*values, is_named)) return false;
  }

  // The block has names of its own.
  std::unordered_map<std::string, Value> other_names;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Operand given = read_operand(arguments[i]);
    other_names[*name_of(parameters[i])] = {given.slot, given.sort};
  }
  std::swap(values_, other_names);
  for (const Json& inner : items(body.at("nodes"))) read_node(inner);
  for (size_t i = 0; i < results.size(); ++i) {
    const Operand result = read_operand(results[i]);
    other_names[*name_of(outputs[i])] = {result.slot, result.sort};
  }
  read_types(body);
  std::swap(values_, other_names);
  return true;
}

void GraphReader::read_types(const Json& graph) {
  graph_.types.resize(groups_.size());
  const auto sample = [](const Json& size) -> std::optional<int64_t> {
    const Json& number = size.contains("as_expr") ? size.at("as_expr").at("hint") : size;
    return number.contains("as_int") ? std::optional(integer(number.at("as_int"))) : std::nullopt;
  };
  for (const auto& [name, meta] : fields(graph.at("tensor_values"))) {
    const auto value = values_.find(name);
    if (value == values_.end() || value->second.slot == kNoSlot || read_layout(meta.at("layout")) != at::kStrided)
      continue;
    TensorType type{read_dtype(meta.at("dtype")), reading_.placement.place(meta.at("device")), {}};
    const Json::array_t &sizes = items(meta.at("sizes")), &strides = items(meta.at("strides"));
    for (const Json& size : sizes) {
      if (size.contains("as_expr")) {
        auto& numbers = reading_.size_numbers;
        type.sizes.push_back(
            numbers.emplace(text(size.at("as_expr").at("expr_str")), -1 - std::ssize(numbers)).first->second);
      } else {
        type.sizes.push_back(integer(size.at("as_int")));
        if (type.sizes.back() < 0) malformed("'", name, "' has a negative size");
      }
    }
    double dense = 1;
    for (size_t d = std::min(sizes.size(), strides.size()); d-- > 0;) {
      const std::optional<int64_t> size = sample(sizes[d]), stride = sample(strides[d]);
      if (!size || !stride || *size == 0) break;
      type.is_contiguous = type.is_contiguous && (*size == 1 || *stride == dense);
      dense *= *size;
    }
    graph_.types[value->second.slot] = std::move(type);
  }
}

void GraphReader::forget_varying_types() {
  if (!reading_.is_recorded) return;
  for (const Node& node : graph_.nodes) {
    bool varies = !node.op, has_mask = false;
    Stack constants;
    for (const Operand& operand : node.operands) {
      constants.push_back(operand.constant);
      operand.for_each_slot([&](Slot slot) {
        const std::optional<TensorType>& type = graph_.types[slot];
        varies = varies || !type;
        has_mask = has_mask || (type && operand.slot == kNoSlot && c10::elementSize(type->dtype) == 1);
      });
    }
    if (!varies && !sizes_follow_values(*node.op, constants, has_mask)) continue;
    for (const Target& target : node.targets) {
      for (const Slot slot : target.items.value_or(std::vector{target.slot})) {
        if (slot != kNoSlot) graph_.types[slot].reset();
      }
    }
  }
}

}  // namespace ab::programs
