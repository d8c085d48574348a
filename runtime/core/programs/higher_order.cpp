// Reading the nodes of torch.ops.higher_order, which have no schemas.
#include <ATen/core/custom_class.h>
#include <ATen/core/function.h>

#include "core/programs/control.h"
#include "core/programs/reader.h"

namespace ab::programs {

Graph GraphReader::read_subgraph(const Json& input) {
  Graph graph = GraphReader(reading_, true).read(input.at("arg").at("as_graph").at("graph"));
  inner_effects_.push_back(effects_of(graph));
  return graph;
}

bool GraphReader::read_higher_order(std::string_view name, const Json& node) {
  if (reading_.is_for_freezing && !is_nested_ && merge_block(name, node)) return true;
  const Json& inputs = node.at("inputs");
  const auto argument = [&](size_t index) -> const Json& { return inputs.at(index).at("arg"); };
  const auto graph = [&](size_t index) { return read_subgraph(inputs.at(index)); };
  const auto length = [&](size_t index) { return items(choice(argument(index)).second).size(); };
  const auto add = [&](Function function, size_t first, std::vector<Operand> operands = {}) {
    for (size_t i = first; i < items(inputs).size(); ++i) {
      if (const std::string& keyword = text(inputs.at(i).at("name")); !keyword.empty()) {
        fail(AB_ERROR_NOT_IMPLEMENTED, label_, " has the unsupported argument '", keyword, "'");
      }
      operands.push_back(read_operand(argument(i)));
    }
    add_function(std::move(function), std::move(operands), node);
  };

  if (name == "wrap_with_set_grad_enabled") {
    add(with_grad_mode(argument(0).at("as_bool").get<bool>(), graph(1)), 2);
  } else if (name == "wrap_with_autocast") {
    Autocast settings{reading_.placement.place_type(text(argument(0).at("as_string"))), std::nullopt,
                      argument(2).at("as_bool").get<bool>(), std::nullopt};
    if (!argument(1).contains("as_none")) settings.dtype = read_dtype(argument(1).at("as_scalar_type"));
    if (!argument(3).contains("as_none")) settings.caches = argument(3).at("as_bool").get<bool>();
    add(with_autocast(settings, graph(4)), 5);
  } else if (name == "cond") {
    add(cond(graph(1), graph(2)), 3, {read_operand(argument(0))});
  } else if (name == "while_loop") {
    add(while_loop(graph(0), graph(1), length(2)), 2);
  } else if (name == "scan") {
    add(scan(graph(0), length(1), length(2)), 1);
  } else if (name == "map_impl") {
    add(scan(graph(0), 0, length(1)), 1);
  } else if (name == "invoke_subgraph") {
    add([body = graph(0)](Stack& stack) { body.run(stack); }, 2);
  } else if (name == "auto_functionalized" || name == "auto_functionalized_v2") {
    read_functionalized(node, name.ends_with("_v2"));
  } else if (name == "call_torchbind") {
    read_method_call(items(inputs), items(node.at("outputs")));
  } else {
    return name == "with_effects" && read_with_effects(node);
  }
  return true;
}

// The inputs are an object of a C++ class, the name of a method, and its arguments.
void GraphReader::read_method_call(c10::ArrayRef<Json> inputs, c10::ArrayRef<Json> outputs) {
  const std::string& class_name = text(inputs.at(0).at("arg").at("as_custom_obj").at("class_fqn"));
  const std::string& name = text(inputs.at(1).at("arg").at("as_string"));
  const c10::ClassTypePtr type = torch::getCustomClass(class_name);
  torch::jit::Function* method = type ? type->findMethod(name) : nullptr;
  Node node{label_, std::nullopt, nullptr, {}, read_targets(outputs), false};
  if (!method) return void(reading_.missing.insert(class_name + "." + name + " (no loaded library registers it)"));
  const c10::FunctionSchema& schema = method->getSchema();
  Arguments arguments{{schema.arguments().at(0).name(), read_operand(inputs[0].at("arg"))}};
  for (size_t i = 2; i < inputs.size(); ++i) {
    const std::string& keyword = text(inputs[i].at("name"));
    const bool is_positional = keyword.empty() && i - 1 < schema.arguments().size();
    arguments[is_positional ? schema.arguments()[i - 1].name() : keyword] = read_operand(inputs[i].at("arg"));
  }
  // A method's several results are one tuple in its schema.
  std::vector<Target> targets = std::exchange(node.targets, {});
  if (!bind(node, schema, std::move(arguments))) return;
  node.targets = std::move(targets);
  node.function = [method](Stack& stack) {
    method->run(stack);
    if (stack.at(0).isTuple()) stack = stack[0].toTupleRef().elements().vec();
  };
  // The schema does not say which tensors the object keeps, returns or changes.
  for (const Operand& operand : node.operands) join(node, operand, true);
  graph_.nodes.push_back(std::move(node));
}

// Decomposing wraps an operator with a side effect, such as a check of linalg's. A token goes in before the operator,
// and comes out before its results.
bool GraphReader::read_with_effects(const Json& node) {
  const Json& inputs = node.at("inputs");
  const std::string& target = text(inputs.at(1).at("arg").at("as_operator"));
  const bool is_method = target == std::string(kHigherOrder) + "call_torchbind";
  if (target.starts_with(kHigherOrder) && !is_method) return false;
  const Operand token = read_operand(inputs.at(0).at("arg"));
  values_.emplace(text(node.at("outputs").at(0).at("as_tensor").at("name")), Value{token.slot, token.sort});
  const c10::ArrayRef<Json> outputs = c10::ArrayRef<Json>(items(node.at("outputs"))).slice(1);
  if (is_method) return read_method_call(c10::ArrayRef<Json>(items(inputs)).slice(2), outputs), true;
  const auto op = resolve(target);
  if (!op) return read_targets(outputs), true;
  Arguments arguments;
  for (size_t i = 2; i < inputs.size(); ++i) {
    const std::string& keyword = text(inputs.at(i).at("name"));
    const std::vector<c10::Argument>& parameters = op->schema().arguments();
    const bool is_positional = keyword.empty() && i - 2 < parameters.size();
    arguments[is_positional ? parameters[i - 2].name() : keyword] = read_operand(inputs.at(i).at("arg"));
  }
  add_call(*op, std::move(arguments), read_targets(outputs));
  return true;
}

// Decomposing wraps a user's operator that writes to its arguments. This unwraps it: copies, then a call on the copies.
// The node's results are the operator's, or one None, and then the copies.
void GraphReader::read_functionalized(const Json& node, bool has_bases) {
  const c10::ArrayRef<Json> inputs = items(node.at("inputs")), outputs = items(node.at("outputs"));
  const auto op = resolve(text(node.at("inputs").at(0).at("arg").at("as_operator")));
  if (!op) {
    read_targets(outputs);
    return;
  }
  Arguments arguments = read_arguments(inputs.slice(1));
  std::vector<Operand> copies;
  const auto copy = [&](Operand& tensor) {
    if (tensor.sort == c10::TypeKind::TensorType) tensor = add_step("aten::clone", "", {{"self", tensor}});
    copies.push_back(tensor);
  };
  if (auto bases = arguments.extract("_all_bases")) std::ranges::for_each(bases.mapped().items, copy);

  for (const c10::Argument& parameter : op->schema().arguments()) {
    if (!is_written(parameter)) continue;
    Operand& written = arguments[parameter.name()];
    const std::string prefix = "_" + parameter.name();
    if (!has_bases && written.sort == c10::TypeKind::ListType) {
      std::ranges::for_each(written.items, copy);
    } else if (!has_bases) {
      copy(written);
    } else if (auto length = arguments.extract(prefix + "_length"); !length) {
      written = read_view(prefix, arguments, copies);
    } else if (!length.mapped().constant.isNone()) {
      written.sort = c10::TypeKind::ListType;
      for (int64_t i = 0; i < length.mapped().constant.toInt(); ++i) {
        written.items.push_back(read_view(c10::str(prefix, "_", i), arguments, copies));
      }
    }
  }

  const size_t own = std::min(outputs.size(), std::max<size_t>(op->schema().returns().size(), 1));
  add_call(*op, std::move(arguments), read_targets(outputs.slice(0, own)));
  size_t next = 0;
  for (const Target& target : read_targets(outputs.slice(own))) {
    for (const Slot slot : target.items.value_or(std::vector{target.slot})) {
      if (next == copies.size()) malformed(label_, " has more results than copies");
      Node pass{label_, std::nullopt, [](Stack&) {}, {copies[next++]}, {{slot, {}}}, true};
      pass.viewed = {0};
      join(pass, pass.operands[0], true);
      graph_.nodes.push_back(std::move(pass));
    }
  }
}

// The arguments that begin with `prefix` say which view of which base a written argument is.
Operand GraphReader::read_view(const std::string& prefix, Arguments& arguments, const std::vector<Operand>& bases) {
  const auto take = [&](const char* suffix) {
    auto found = arguments.extract(prefix + suffix);
    if (!found) malformed(label_, " lacks '", prefix, suffix, "'");
    return std::move(found.mapped());
  };
  const c10::IValue index = take("_base_index").constant;
  if (index.isNone()) return {};
  if (static_cast<uint64_t>(index.toInt()) >= bases.size()) malformed(label_, " has no base ", index.toInt());
  const Operand& base = bases[index.toInt()];
  if (arguments.contains(prefix + "_slice_dim")) {
    return add_step(
        "aten::slice", "Tensor",
        {{"self", base}, {"dim", take("_slice_dim")}, {"start", take("_slice_start")}, {"end", take("_slice_end")}});
  }
  if (arguments.contains(prefix + "_storage_offset")) {
    return add_step("aten::as_strided", "",
                    {{"self", base},
                     {"size", take("_size")},
                     {"stride", take("_stride")},
                     {"storage_offset", take("_storage_offset")}});
  }
  arguments.erase(prefix + "_alias");
  return base;
}

}  // namespace ab::programs
