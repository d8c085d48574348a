#include "core/programs/subclasses.h"

namespace ab::programs {
namespace {

struct Wrapper {
  // For errors.
  std::string weight;
  // By attribute: the name of each inner tensor in one graph, and its description.
  std::map<std::string, std::pair<std::string, Json>> inner;
};

// By their names in one graph.
using Wrappers = std::map<std::string, Wrapper>;

Json tensor_argument(const std::string& name) { return {{"as_tensor", {{"name", name}}}}; }

// Appends the inputs that take the place of the graph's input `name`, and returns them as that graph knows them.
Wrapper add_inner_inputs(Json& graph, const std::string& name, Wrapper wrapper, Json& inputs) {
  Json& values = graph.at("tensor_values");
  for (auto& [attribute, inner] : wrapper.inner) {
    auto& [inner_name, description] = inner;
    inner_name = name + attribute;
    std::ranges::replace(inner_name, '.', '_');
    while (values.contains(inner_name)) inner_name += '_';
    values[inner_name] = description;
    inputs.push_back(tensor_argument(inner_name));
  }
  return wrapper;
}

// `tensor` is {"name": ...}, as in a list of tensors.
const Wrapper* find_wrapper(const Wrappers& wrappers, const Json& tensor) {
  const auto found = wrappers.find(text(tensor.at("name")));
  return found == wrappers.end() ? nullptr : &found->second;
}

const Wrapper* wrapper_in(const Wrappers& wrappers, const Json& argument) {
  return argument.contains("as_tensor") ? find_wrapper(wrappers, argument.at("as_tensor")) : nullptr;
}

void unwrap_nodes(Json& graph, Wrappers wrappers);

// The last operands of a higher-order operator are the inputs of each of its graphs.
void unwrap_operands(Json& node, const Wrappers& wrappers) {
  std::vector<const Wrapper*> operands;
  Json inputs = Json::array();
  for (Json& input : node.at("inputs")) {
    const auto& [kind, value] = choice(input.at("arg"));
    if (const Wrapper* wrapper = wrapper_in(wrappers, input.at("arg"))) {
      operands.push_back(wrapper);
      for (const auto& [attribute, inner] : wrapper->inner) {
        input["arg"] = tensor_argument(inner.first);
        inputs.push_back(input);
      }
      continue;
    }
    if (kind == "as_tensors") {
      Json tensors = Json::array();
      for (const Json& tensor : items(value)) {
        const Wrapper* wrapper = operands.emplace_back(find_wrapper(wrappers, tensor));
        if (!wrapper) tensors.push_back(tensor);
        if (!wrapper) continue;
        for (const auto& [attribute, inner] : wrapper->inner) tensors.push_back({{"name", inner.first}});
      }
      input["arg"]["as_tensors"] = std::move(tensors);
    } else {
      operands.resize(operands.size() + (value.is_array() ? value.size() : 1));
    }
    inputs.push_back(std::move(input));
  }
  for (Json& input : inputs) {
    if (!input.at("arg").contains("as_graph")) continue;
    Json &graph = input["arg"]["as_graph"].at("graph"), unwrapped = Json::array();
    const Json::array_t& given = items(graph.at("inputs"));
    if (given.size() > operands.size()) malformed("a graph has more inputs than its operator has operands");
    Wrappers within;
    for (size_t i = 0; i < given.size(); ++i) {
      const Wrapper* wrapper = operands[operands.size() - given.size() + i];
      if (!wrapper) unwrapped.push_back(given[i]);
      if (!wrapper) continue;
      const std::string& name = text(given[i].at("as_tensor").at("name"));
      within[name] = add_inner_inputs(graph, name, *wrapper, unwrapped);
    }
    graph["inputs"] = std::move(unwrapped);
    unwrap_nodes(graph, std::move(within));
  }
  node["inputs"] = std::move(inputs);
}

// Returns whether the node is still needed, which it is not if the attribute is itself a subclass.
bool unwrap_access(Json& node, const Wrapper& outer, Wrappers& wrappers) {
  const std::string attribute = "." + text(node.at("inputs").at(1).at("arg").at("as_string"));
  if (const auto found = outer.inner.find(attribute); found != outer.inner.end()) {
    node["target"] = "torch.ops.aten.alias.default";
    node["inputs"] = Json::array({{{"name", "self"}, {"arg", tensor_argument(found->second.first)}, {"kind", 1}}});
    return true;
  }
  Wrapper nested{outer.weight + attribute, {}};
  for (const auto& [path, inner] : outer.inner) {
    if (path.starts_with(attribute + ".")) nested.inner[path.substr(attribute.size())] = inner;
  }
  if (nested.inner.empty()) malformed("it reads '", nested.weight, "', which is not stored");
  wrappers.emplace(text(node.at("outputs").at(0).at("as_tensor").at("name")), std::move(nested));
  return false;
}

void refuse_whole(const Wrappers& wrappers, const Json& argument, const std::string& user) {
  const Wrapper* wrapper = wrapper_in(wrappers, argument);
  if (argument.contains("as_tensors")) {
    for (const Json& tensor : items(argument.at("as_tensors"))) {
      if (!wrapper) wrapper = find_wrapper(wrappers, tensor);
    }
  }
  if (!wrapper) return;
  fail(AB_ERROR_NOT_IMPLEMENTED, "weight '", wrapper->weight, "' is a tensor subclass that goes whole to ", user,
       ", which needs the class's Python code: save the program after run_decompositions()");
}

void unwrap_nodes(Json& graph, Wrappers wrappers) {
  Json nodes = Json::array();
  for (Json& node : graph.at("nodes")) {
    const std::string target = text(node.at("target"));
    const Wrapper* first =
        items(node.at("inputs")).empty() ? nullptr : wrapper_in(wrappers, node.at("inputs").at(0).at("arg"));
    if (first && target == "torch.ops.aten._assert_tensor_metadata.default") continue;
    if (first && target == kReadsInnerTensor && !unwrap_access(node, *first, wrappers)) continue;
    if (target.starts_with("torch.ops.higher_order.")) unwrap_operands(node, wrappers);
    for (const Json& input : node.at("inputs")) refuse_whole(wrappers, input.at("arg"), target);
    nodes.push_back(std::move(node));
  }
  for (const Json& output : graph.at("outputs")) refuse_whole(wrappers, output, "a graph's results");
  graph["nodes"] = std::move(nodes);
}

}  // namespace

void unwrap_subclasses(Json& model, const InnerTensorSource& source) {
  Json &graph = model.at("graph_module").at("graph"), &specs = model["graph_module"].at("signature").at("input_specs");
  Json inputs = Json::array(), unwrapped_specs = Json::array();
  Wrappers wrappers;
  for (size_t i = 0; i < items(specs).size(); ++i) {
    const auto& [kind, details] = choice(specs[i]);
    const Json& input = graph.at("inputs").at(i);
    const bool is_weight = kind == "parameter" || kind == "buffer" || kind == "tensor_constant";
    const bool is_persistent = kind == "parameter" || (kind == "buffer" && details.at("persistent").get<bool>());
    const InnerTensors tensors = is_weight ? source(text(details.at(kind + "_name")), is_persistent) : InnerTensors();
    if (tensors.empty()) {
      inputs.push_back(input);
      unwrapped_specs.push_back(specs[i]);
      continue;
    }
    const std::string& name = text(input.at("as_tensor").at("name"));
    Wrapper wrapper{text(details.at(kind + "_name")), {}};
    for (const auto& [attribute, tensor] : tensors) {
      Json& description = wrapper.inner[attribute].second = tensor_meta(tensor);
      description["device"] = graph.at("tensor_values").at(name).at("device");
    }
    wrappers[name] = add_inner_inputs(graph, name, wrapper, inputs);
    for (const auto& [attribute, inner] : wrappers[name].inner) {
      Json spec = specs[i];
      spec[kind]["arg"] = {{"name", inner.first}};
      spec[kind][kind + "_name"] = wrapper.weight + attribute;
      unwrapped_specs.push_back(std::move(spec));
    }
  }
  graph["inputs"] = std::move(inputs);
  specs = std::move(unwrapped_specs);
  unwrap_nodes(graph, std::move(wrappers));
}

}  // namespace ab::programs
