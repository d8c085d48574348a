#include "core/programs/transcript.h"

#include <c10/core/InferenceMode.h>

#include "core/weights/torch_file.h"

namespace ab::programs {
namespace {

// The version of the operators' meanings, as torch.export writes it.
constexpr int kAtenOpset = 10;

Json tensor_named(const std::string& name) { return {{"as_tensor", {{"name", name}}}}; }

Json named_argument(const std::string& name, Json argument, bool is_keyword = false) {
  return {{"name", name}, {"arg", std::move(argument)}, {"kind", is_keyword ? 2 : 1}};
}

Json make_node(const std::string& target, Json inputs) {
  return {{"target", target}, {"inputs", std::move(inputs)}, {"outputs", Json::array()}, {"metadata", Json::object()}};
}

std::optional<Json> plain_value(const c10::IValue& value) {
  if (value.isNone()) return Json{{"as_none", true}};
  if (value.isBool()) return Json{{"as_bool", value.toBool()}};
  if (value.isInt()) return Json{{"as_int", value.toInt()}};
  if (value.isDouble()) return Json{{"as_float", real_to_json(value.toDouble())}};
  if (value.isString()) return Json{{"as_string", value.toStringRef()}};
  return std::nullopt;
}

// PyTorch writes these names into Python source.
bool is_identifier(std::string_view name, std::string_view more = "") {
  const auto is_allowed = [&](unsigned char c) { return std::isalnum(c) || c == '_' || more.find(c) != more.npos; };
  return !name.empty() && std::ranges::all_of(name, is_allowed) && (!more.empty() || !std::isdigit(name[0]));
}

// Python's own words, and the names that the source of a loaded graph uses.
bool is_reserved(const std::string& name) {
  constexpr std::string_view kWords =
      " False None True and as assert async await break class continue def del elif else except finally for from "
      "global "
      "if import in is lambda nonlocal not or pass raise return try while with yield self torch pytree fx_pytree "
      "device "
      "inf nan ";
  return kWords.find(" " + name + " ") != kWords.npos;
}

const c10::StorageImpl* storage_of(const at::Tensor& tensor) {
  return tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl() : nullptr;
}

bool is_wrapped_number(const c10::IValue& value) {
  return value.isTensor() && value.toTensor().unsafeGetTensorImpl()->is_wrapped_number();
}

// Python's bindings, which run a loaded program in torch, take a number for a Tensor only in these.
bool takes_numbers(std::string_view name) {
  name.remove_prefix(name.find("::") + 2);
  if (name.ends_with('_')) name.remove_suffix(1);
  static const std::set<std::string_view> kNames{"add", "sub",    "subtract",    "mul",          "multiply",
                                                 "div", "divide", "true_divide", "floor_divide", "copy"};
  return kNames.contains(name);
}

}  // namespace

Mode grad_mode(bool is_enabled) { return {"wrap_with_set_grad_enabled", {*plain_value(is_enabled)}}; }

Mode autocast_mode(c10::DeviceType device, c10::ScalarType dtype) {
  return {"wrap_with_autocast",
          {*plain_value(c10::DeviceTypeName(device, true)), Json{{"as_scalar_type", code_of(dtype)}},
           *plain_value(true), *plain_value(false)}};
}

Transcript::Transcript(const c10::IValue& args, const c10::IValue& kwargs) {
  c10::impl::GenericDict keywords = make_dict();
  for (const auto& [name, value] : keyword_items(kwargs)) {
    if (!is_identifier(name) || is_reserved(name)) {
      fail(AB_ERROR_VALUE, "PyTorch could not load a program with the keyword '", name, "': choose another");
    }
    keywords.insert(name, value);
  }
  const c10::IValue positional = make_tuple(sequence_items(args, "argument 'args'").vec());
  std::vector<c10::IValue> leaves;
  call_ = Tree::of(make_tuple({positional, keywords}), leaves);

  bool has_samples = true;
  for (c10::IValue& leaf : leaves) {
    // Not "input_1", which PyTorch would confuse with its own name for an input that is called `input`.
    const std::string name = c10::str("arg_", inputs_.size());
    if (!leaf.isTensor()) {
      if (!plain_value(leaf)) fail(AB_ERROR_TYPE, name, " is ", describe_value(leaf), ", which a program cannot take");
      inputs_.push_back({leaf, name, false, {}});
      continue;
    }
    const at::Tensor& tensor = leaf.toTensor();
    if (known_.contains(tensor.unsafeGetTensorImpl())) {
      fail(AB_ERROR_VALUE, name, " is the same tensor as an earlier input, so their uses could not be told apart");
    }
    bind(tensor, "");
    given_.insert(storage_of(tensor));
    inputs_.push_back({leaf, name, false, tensor_meta(tensor)});
    has_samples = has_samples && tensor.layout() == at::kStrided && !tensor.is_meta();
    // A copy, so that a slice of a data set does not bring all of it into the file.
    if (has_samples) leaf = tensor.detach().to(at::kCPU, false, true);
  }
  for (size_t i = 0; i < call_.children[1].keys.size(); ++i) {
    const Tree& keyword = call_.children[1].children[i];
    if (keyword.kind == Tree::Kind::kLeaf) inputs_[keyword.first_leaf].name = call_.children[1].keys[i].toStringRef();
  }
  if (has_samples)
    weights::write_torch_file([&](std::string_view bytes) { samples_ += bytes; }, call_.unflatten(leaves));
}

std::string Transcript::unique(std::string_view stem) {
  std::string name(stem);
  for (size_t number = taken_.size(); !taken_.insert(name).second; ++number) name = c10::str(stem, "_", number);
  return name;
}

void Transcript::bind(const at::Tensor& tensor, const std::string& name) {
  known_.insert_or_assign(tensor.unsafeGetTensorImpl(), Known{decltype(Known::tensor)(tensor.getIntrusivePtr()), name});
}

Transcript::Captured& Transcript::capture(const at::Tensor& tensor, Weight::Role role) {
  if (tensor.layout() != at::kStrided || tensor.is_nested()) {
    fail(AB_ERROR_CAPTURE, "a sparse or nested tensor cannot be one of a program's weights");
  }
  const std::string name = c10::str(role == Weight::Role::kConstant ? "constant_" : "weight_", captured_.size());
  // A tensor with a history from before the recording would tie every call to that one graph.
  const at::Tensor kept = tensor.is_leaf() ? tensor : tensor.detach();
  Json meta = tensor_meta(kept);
  Captured& captured = captured_.emplace_back(Captured{{name, role, kept}, unique(name), false});
  metas_[captured.placeholder] = std::move(meta);
  given_.insert(storage_of(tensor));
  bind(tensor, captured.placeholder);
  return captured;
}

void Transcript::place(Input& input) {
  if (std::exchange(input.is_placed, true)) return;
  input.name = unique(input.name);
  if (!input.value.isTensor()) return;
  metas_[input.name] = std::move(input.meta);
  bind(input.value.toTensor(), input.name);
}

std::string Transcript::use(const at::Tensor& tensor) {
  const auto found = known_.find(tensor.unsafeGetTensorImpl());
  if (found == known_.end()) {
    if (computed_.contains(storage_of(tensor))) {
      fail(AB_ERROR_CAPTURE, "a tensor shares memory with a recorded result, but no recorded operator made it");
    }
    const bool is_trainable = tensor.requires_grad() && tensor.is_leaf();
    return capture(tensor, is_trainable ? Weight::Role::kParameter : Weight::Role::kBuffer).placeholder;
  }
  if (!found->second.name.empty()) return found->second.name;
  Input& input = *std::ranges::find_if(
      inputs_, [&](const Input& i) { return i.value.isTensor() && i.value.toTensor().is_same(tensor); });
  place(input);
  return input.name;
}

std::string Transcript::define(const at::Tensor& tensor, std::string_view stem) {
  // With a number, so that it is no word of Python's, and unlike the names that people give inputs.
  const std::string name = unique(c10::str(stem.substr(stem.find_first_not_of('_')), "_", taken_.size()));
  metas_[name] = tensor_meta(tensor);
  bind(tensor, name);
  if (tensor.has_storage() && !given_.contains(storage_of(tensor))) {
    computed_.try_emplace(storage_of(tensor), tensor.storage().getWeakStorageImpl());
  }
  return name;
}

Json Transcript::argument(const c10::IValue& value, c10::TypePtr type, Step& step) {
  using Kind = c10::TypeKind;
  if (value.isNone() || (value.isTensor() && !value.toTensor().defined())) return *plain_value({});
  if (type->kind() == Kind::OptionalType) type = type->containedType(0);
  if (value.isTensor()) return tensor_named(step.uses.emplace_back(use(value.toTensor())));
  if (value.isDevice()) return {{"as_device", device_to_json(value.toDevice())}};
  if (type->kind() == Kind::ScalarTypeType) return {{"as_scalar_type", code_of(value.toScalarType())}};
  if (type->kind() == Kind::LayoutType) return {{"as_layout", code_of(value.toLayout())}};
  if (type->kind() == Kind::MemoryFormatType) return {{"as_memory_format", code_of(value.toMemoryFormat())}};
  if (value.isComplexDouble()) {
    const c10::complex<double> number = value.toComplexDouble();
    return {{"as_complex", {{"real", real_to_json(number.real())}, {"imag", real_to_json(number.imag())}}}};
  }
  if (auto plain = plain_value(value)) return std::move(*plain);
  if (!value.isList()) fail(AB_ERROR_CAPTURE, "a program cannot hold an argument of type ", type->str());

  const c10::TypePtr item_type = type->containedType(0);
  const bool has_gaps = item_type->kind() == Kind::OptionalType;
  // A list of scalars may mix ints and floats.
  const bool is_real = std::ranges::any_of(value.toListRef(), &c10::IValue::isDouble);
  std::string kind = item_type->kind() == Kind::TensorType ? "as_tensor" : "as_int";
  Json list = Json::array();
  for (const c10::IValue& item : value.toListRef()) {
    const Json written = argument(is_real ? item.toScalar().toDouble() : item, item_type, step);
    kind = choice(written).first;
    list.push_back(has_gaps ? written : choice(written).second);
  }
  if (kind == "as_complex") fail(AB_ERROR_CAPTURE, "a program cannot hold a list of complex numbers");
  return {{has_gaps ? "as_optional_tensors" : kind + "s", std::move(list)}};
}

Transcript::Step Transcript::begin_step(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments,
                                        std::vector<Mode> modes) {
  const c10::FunctionSchema& schema = op.schema();
  Step step{{}, {}, {}, std::move(modes), is_pure(op)};
  Json inputs = Json::array();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const c10::Argument& parameter = schema.arguments()[i];
    c10::IValue value = arguments[i];
    if (is_wrapped_number(value) && takes_numbers(schema.name())) {
      value = value.toTensor().item();
    } else if (is_wrapped_number(value)) {
      // An ordinary tensor would widen the result, unless it has the dtype that the number was to take.
      c10::ScalarType dtype = at::result_type(value.toTensor(), value.toTensor());
      for (const c10::IValue& other : arguments) {
        if (other.isTensor() && other.toTensor().defined() && !is_wrapped_number(other))
          dtype = at::result_type(other.toTensor(), value.toTensor());
      }
      value = capture(value.toTensor().to(dtype, false, true), Weight::Role::kConstant).weight.tensor;
    }
    inputs.push_back(
        named_argument(parameter.name(), argument(value, parameter.real_type(), step), parameter.kwarg_only()));
  }
  std::string name = schema.name();
  name.replace(name.find("::"), 2, ".");
  step.node =
      make_node(c10::str("torch.ops.", name, ".", schema.overload_name().empty() ? "default" : schema.overload_name()),
                std::move(inputs));
  return step;
}

void Transcript::end_step(Step step, const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> results) {
  const std::string stem = op.schema().name().substr(op.schema().name().find("::") + 2);
  for (const c10::IValue& result : results) {
    Json output = *plain_value({});
    if (result.isTensor() && result.toTensor().defined()) {
      output = tensor_named(step.results.emplace_back(define(result.toTensor(), stem)));
    } else if (result.isTensorList()) {
      output = {{"as_tensors", Json::array()}};
      for (const c10::IValue& item : result.toListRef()) {
        output["as_tensors"].push_back({{"name", step.results.emplace_back(define(item.toTensor(), stem))}});
      }
    }
    step.node["outputs"].push_back(std::move(output));
  }
  steps_.push_back(std::move(step));
}

void Transcript::add_fresh(const at::Tensor& tensor) {
  static const auto copy = c10::Dispatcher::singleton().findSchemaOrThrow("aten::lift_fresh_copy", "");
  const c10::InferenceMode ordinary_tensors(false);
  const at::Tensor constant = capture(tensor.detach().clone(), Weight::Role::kConstant).weight.tensor;
  end_step(begin_step(copy, {c10::IValue(constant)}, {}), copy, {c10::IValue(tensor)});
}

void Transcript::name(const std::string& name, const at::Tensor& tensor) {
  for (Input& input : inputs_) {
    if (!input.value.isTensor() || !input.value.toTensor().is_same(tensor)) continue;
    if (!is_identifier(name)) fail(AB_ERROR_VALUE, "'", name, "' cannot name an input: it is not an identifier");
    if (input.is_placed) fail(AB_ERROR_VALUE, "an input must be named before an operator uses it");
    input.name = is_reserved(name) ? name + "_" : name;
    return;
  }
  if (!is_identifier(name, ".") || ("." + name + ".").find("..") != name.npos) {
    fail(AB_ERROR_VALUE, "'", name, "' cannot name a weight: use letters, digits and underscores, with dots between");
  }
  for (const Captured& other : captured_) {
    const std::string theirs = other.weight.name + ".", ours = name + ".";
    if (other.is_named && (theirs.starts_with(ours) || ours.starts_with(theirs))) {
      fail(AB_ERROR_VALUE, "the name '", name, "' clashes with '", other.weight.name, "'");
    }
  }
  const std::string placeholder = use(tensor);
  const auto found = std::ranges::find_if(captured_, [&](const Captured& captured) {
    return captured.placeholder == placeholder || captured.weight.tensor.is_same(tensor);
  });
  if (found == captured_.end()) fail(AB_ERROR_VALUE, "'", name, "' cannot name a tensor that the recording computed");
  // A tied weight keeps its first name.
  if (!std::exchange(found->is_named, true)) found->weight.name = name;
}

Json Transcript::graph(const std::vector<Step>& steps, Json inputs, Json outputs) {
  Json nodes = Json::array(), values = Json::object();
  for (const Json& input : inputs) {
    if (!input.contains("as_tensor")) continue;
    const std::string& name = text(input.at("as_tensor").at("name"));
    values[name] = metas_.at(name);
  }
  for (const Step& step : steps) {
    nodes.push_back(step.node);
    for (const std::string& name : step.results) values[name] = metas_.at(name);
  }
  return {{"inputs", std::move(inputs)},      {"outputs", std::move(outputs)},
          {"nodes", std::move(nodes)},        {"tensor_values", std::move(values)},
          {"sym_int_values", Json::object()}, {"sym_bool_values", Json::object()}};
}

// `later` has the names that are used after the body. The others stay inside, to be freed there.
Transcript::Step Transcript::wrap(const std::vector<Step>& body, const Mode& mode, const std::set<std::string>& later) {
  Step outer{{}, {}, {}, {}, false};
  std::set<std::string> seen;
  Json inputs = Json::array(), outputs = Json::array(), arguments = Json::array();
  for (const Step& step : body) {
    for (const std::string& name : step.uses) {
      if (seen.insert(name).second) inputs.push_back(tensor_named(outer.uses.emplace_back(name)));
    }
    for (const std::string& name : step.results) {
      seen.insert(name);
      if (later.contains(name)) outputs.push_back(tensor_named(outer.results.emplace_back(name)));
    }
  }
  Json results = outputs;
  if (outputs.empty() && !seen.empty()) {
    // PyTorch cannot load a node of this kind that has no result.
    outputs.push_back(tensor_named(*seen.begin()));
    results.push_back(tensor_named(outer.results.emplace_back(unique("unused"))));
    metas_[outer.results[0]] = metas_.at(*seen.begin());
  }
  for (const Json& setting : mode.arguments) arguments.push_back(named_argument("", setting));
  const Json subgraph{{"name", unique("submod")}, {"graph", graph(body, inputs, std::move(outputs))}};
  arguments.push_back(named_argument("", {{"as_graph", subgraph}}));
  for (const Json& input : inputs) arguments.push_back(named_argument("", input));
  outer.node = make_node("torch.ops.higher_order." + mode.wrapper, std::move(arguments));
  outer.node["outputs"] = std::move(results);
  outer.node["is_hop_single_tensor_return"] = false;
  return outer;
}

// The steps that matter for `needed`, which gains all that they use. Neighbours in the same modes become one subgraph.
std::vector<Transcript::Step> Transcript::take_steps(std::set<std::string>& needed) {
  std::vector<Step> kept;
  while (!steps_.empty()) {
    const std::vector<Mode> modes = steps_.back().modes;
    std::vector<Step> run;
    std::set<std::string> within;
    for (; !steps_.empty() && steps_.back().modes == modes; steps_.pop_back()) {
      Step& step = steps_.back();
      const auto is_used = [&](const std::string& name) { return needed.contains(name) || within.contains(name); };
      if (step.is_pure && std::ranges::none_of(step.results, is_used)) continue;
      within.insert(step.uses.begin(), step.uses.end());
      run.push_back(std::move(step));
    }
    std::ranges::reverse(run);
    for (const Mode& mode : modes) {
      if (!run.empty()) run = {wrap(run, mode, needed)};
    }
    needed.merge(within);
    std::move(run.rbegin(), run.rend(), std::back_inserter(kept));
  }
  std::ranges::reverse(kept);
  return kept;
}

ProgramPointer Transcript::finish(const c10::IValue& results) {
  std::vector<c10::IValue> leaves;
  const Tree result_tree = Tree::of(results, leaves);
  std::set<std::string> needed;
  Json inputs = Json::array(), outputs = Json::array(), input_specs = Json::array(), output_specs = Json::array();
  for (const c10::IValue& leaf : leaves) {
    if (!leaf.isTensor() && (leaf.isString() || !plain_value(leaf))) {
      fail(AB_ERROR_TYPE, "a result is ", describe_value(leaf), ", which a program cannot give");
    }
    outputs.push_back(leaf.isTensor() ? tensor_named(*needed.insert(use(leaf.toTensor())).first) : *plain_value(leaf));
    output_specs.push_back({{"user_output", {{"arg", outputs.back()}}}});
  }
  const std::vector<Step> steps = take_steps(needed);

  // torch.export wants the parameters first, then the buffers, then the constants.
  std::ranges::stable_sort(captured_, {}, [](const Captured& captured) { return captured.weight.role; });
  std::map<std::string, at::Tensor> weights;
  for (const Captured& captured : captured_) {
    if (captured.is_named) weights[captured.weight.name] = captured.weight.tensor;
  }
  for (auto& [weight, placeholder, is_named] : captured_) {
    if (!is_named && !needed.contains(placeholder)) continue;
    while (!is_named && !weights.emplace(weight.name, weight.tensor).second) weight.name += "_";
    const std::string kind = weight.role == Weight::Role::kParameter ? "parameter"
                             : weight.role == Weight::Role::kBuffer  ? "buffer"
                                                                     : "tensor_constant";
    inputs.push_back(tensor_named(placeholder));
    input_specs.push_back({{kind, {{"arg", {{"name", placeholder}}}, {kind + "_name", weight.name}}}});
    if (kind == "buffer") input_specs.back()[kind]["persistent"] = true;
  }
  for (Input& input : inputs_) {
    place(input);
    inputs.push_back(input.value.isTensor() ? tensor_named(input.name) : *plain_value(input.value));
    input_specs.push_back(input.value.isTensor()
                              ? Json{{"user_input", {{"arg", inputs.back()}}}}
                              : Json{{"constant_input", {{"name", input.name}, {"value", inputs.back()}}}});
  }
  Json names = Json::array();
  for (const Tree& tree : call_.children[0].children) {
    names.push_back(tree.kind == Tree::Kind::kLeaf ? inputs_[tree.first_leaf].name
                                                   : unique(c10::str("args_", names.size())));
  }
  for (const c10::IValue& keyword : call_.children[1].keys) names.push_back(keyword.toStringRef());

  const Json call{{"inputs", Json::array()},
                  {"outputs", Json::array()},
                  {"in_spec", call_.spec()},
                  {"out_spec", result_tree.spec()},
                  {"forward_arg_names", names}};
  Json module{{"signature", {{"input_specs", input_specs}, {"output_specs", output_specs}}}};
  module["graph"] = graph(steps, std::move(inputs), std::move(outputs));
  module["module_call_graph"].push_back({{"fqn", ""}, {"signature", call}});
  const Json model{
      {"graph_module", std::move(module)},      {"opset_version", {{"aten", kAtenOpset}}},
      {"range_constraints", Json::object()},    {"schema_version", {{"major", kSchemaMajor}, {"minor", 0}}},
      {"verifiers", Json::array({"TRAINING"})}, {"torch_version", ab_torch_version()}};
  const auto source = [&](const StoredWeight& weight, c10::Device) { return weights.at(weight.name); };
  return Exported::read({{kModelRecord, model.dump()}, {kSamplesRecord, std::move(samples_)}}, source, std::nullopt);
}

}  // namespace ab::programs
