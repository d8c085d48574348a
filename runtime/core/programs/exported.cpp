#include "core/programs/exported.h"

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include "core/programs/reader.h"

namespace ab::programs {
namespace {

void check_version(const Json& version) {
  if (integer(version.at("major")) == kSchemaMajor) return;
  fail(AB_ERROR_VALUE, "unknown schema version ", integer(version.at("major")), ".", integer(version.at("minor")),
       ": this release reads version ", kSchemaMajor);
}

}  // namespace

ProgramPointer Exported::read(Records records, const WeightSource& source, std::optional<c10::Device> device) {
  // Weights and constants must be fit for training, whatever mode the caller loads them in.
  const c10::InferenceMode ordinary_tensors(false);
  const c10::AutoGradMode no_history(false);
  auto program = std::make_shared<Exported>();
  program->records_ = std::move(records);
  try {
    program->read_model(parse_json(program->records_.at(kModelRecord), kModelRecord), source, device);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    malformed(cause.substr(cause.find("] ") + 2, 200));
  }
  return program;
}

void Exported::read_model(const Json& model, const WeightSource& source, std::optional<c10::Device> device) {
  check_version(model.at("schema_version"));
  const Json &module = model.at("graph_module"), &graph = module.at("graph");
  const Json::array_t& input_specs = items(module.at("signature").at("input_specs"));
  const Json::array_t& output_specs = items(module.at("signature").at("output_specs"));
  if (input_specs.size() != items(graph.at("inputs")).size() ||
      output_specs.size() != items(graph.at("outputs")).size()) {
    malformed("its signature does not match its graph");
  }

  std::vector<const Json*> inputs, results;
  // By the names that the output specs use.
  std::map<std::string, size_t> weight_places, input_places;
  for (const Json& spec : input_specs) {
    const auto& [kind, details] = choice(spec);
    const Json& input = graph.at("inputs").at(sources_.size());
    if (kind == "user_input" || kind == "constant_input") {
      if (input.contains("as_tensor")) input_places[text(input.at("as_tensor").at("name"))] = sources_.size();
      sources_.push_back({Party::kCaller, inputs.size()});
      inputs.push_back(&input);
      continue;
    }
    if (kind == "token") {
      sources_.push_back({Party::kToken});
      continue;
    }
    if (kind != "parameter" && kind != "buffer" && kind != "tensor_constant") {
      fail(AB_ERROR_NOT_IMPLEMENTED, "the program has an input of the kind '", kind, "', which is not supported");
    }
    const std::string& name = text(details.at(kind + "_name"));
    const auto role = kind == "parameter" ? Weight::Role::kParameter
                      : kind == "buffer"  ? Weight::Role::kBuffer
                                          : Weight::Role::kConstant;
    const bool is_persistent = kind == "parameter" || (kind == "buffer" && details.at("persistent").get<bool>());
    const Json& saved = graph.at("tensor_values").at(text(input.at("as_tensor").at("name"))).at("device");
    const Json index = saved.at("index").is_null() ? Json() : Json(integer(saved.at("index")));
    weight_places[name] = sources_.size();
    sources_.push_back({Party::kWeights, weights_.size()});
    weights_.push_back({{name, role, {}}, is_persistent, {{"type", text(saved.at("type"))}, {"index", index}}});
  }

  for (const Json& spec : output_specs) {
    const auto& [kind, details] = choice(spec);
    if (kind == "user_output" || kind == "loss_output") {
      results.push_back(&graph.at("outputs").at(sinks_.size()));
      sinks_.push_back({.is_returned = true});
    } else if (kind == "token") {
      sinks_.emplace_back();
    } else if (kind == "buffer_mutation" || kind == "parameter_mutation" || kind == "user_input_mutation") {
      const std::string& name = text(details.at(kind.substr(0, kind.rfind('_')) + "_name"));
      const auto& places = kind == "user_input_mutation" ? input_places : weight_places;
      if (!places.contains(name)) malformed("it updates '", name, "', which it does not have");
      sinks_.push_back({.replaced = places.at(name)});
    } else {
      fail(AB_ERROR_NOT_IMPLEMENTED, "the program has a result of the kind '", kind, "', which is not supported");
    }
  }

  Reading reading{Placement(device, graph), {}, {}};
  graph_ = GraphReader(reading, false).read(graph);
  if (!reading.missing.empty()) {
    fail(AB_ERROR_UNAVAILABLE, "the program calls operators that are not available:\n  ",
         c10::Join("\n  ", reading.missing));
  }
  operators_.assign(reading.operators.begin(), reading.operators.end());
  signature_.emplace(model, inputs, results, reading.placement);
  for (StoredWeight& weight : weights_) weight.tensor = source(weight, reading.placement.place(weight.saved_device));
}

c10::IValue Exported::call(const c10::IValue& args, const c10::IValue& kwargs) const {
  return evaluate(signature_->parameters().bind(args, kwargs));
}

c10::IValue Exported::run(at::TensorList inputs) const { return evaluate(signature_->from_tensors(inputs)); }

c10::IValue Exported::evaluate(Leaves inputs) const {
  signature_->check(inputs);
  const auto value = [&](const Source& source) {
    if (source.party == Party::kToken) return c10::IValue();
    return source.party == Party::kWeights ? c10::IValue(weights_[source.index].tensor) : *inputs[source.index];
  };
  Stack stack;
  stack.reserve(graph_.slot_count);
  for (const Source& source : sources_) stack.push_back(value(source));
  for (const auto& [is_returned, place] : sinks_) {
    // The backward pass may need the value from before the update, as batch normalisation's does.
    if (place && c10::GradMode::is_enabled()) stack[*place] = stack[*place].toTensor().clone();
  }
  graph_.run(stack);

  std::vector<c10::IValue> results;
  for (size_t i = 0; i < stack.size(); ++i) {
    if (sinks_[i].is_returned) results.push_back(std::move(stack[i]));
    if (!sinks_[i].replaced) continue;
    const Source& source = sources_[*sinks_[i].replaced];
    const c10::AutoGradMode history(c10::GradMode::is_enabled() && source.party == Party::kCaller);
    value(source).toTensor().copy_(stack[i].toTensor());
  }
  return signature_->results().unflatten(results);
}

void Exported::save(const std::string& path) const { save_archive(path, records_, weights_); }

}  // namespace ab::programs
