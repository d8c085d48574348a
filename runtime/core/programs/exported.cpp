#include "core/programs/exported.h"

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <malloc.h>

#include "core/programs/loading.h"
#include "core/programs/reader.h"
#include "core/tensors/elements.h"
#include "core/weights/torch_file.h"

namespace ab::programs {
namespace {

void check_version(const Json& version) {
  if (integer(version.at("major")) == kSchemaMajor) return;
  fail(AB_ERROR_VALUE, "unknown schema version ", integer(version.at("major")), ".", integer(version.at("minor")),
       ": this release reads version ", kSchemaMajor);
}

void explaining_json_errors(c10::function_ref<void()> read) {
  try {
    read();
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    malformed(cause.substr(cause.find("] ") + 2, 200));
  }
}

void check_available(const Reading& reading) {
  if (reading.missing.empty()) return;
  fail(AB_ERROR_UNAVAILABLE, "the program calls operators that are not available:\n  ",
       c10::Join("\n  ", reading.missing));
}

// malloc keeps the memory of freed weights wherever something that lives on, such as a frozen program, lies above it.
void destroy(const Exported* program) {
  int64_t count = 0;
  for (const Weight& weight : program->weights()) count += weight.tensor.defined() ? weight.tensor.numel() : 0;
  delete program;
  if (count > 1 << 20) malloc_trim(0);
}

}  // namespace

ProgramPointer Exported::read(Records records, const WeightSource& source, std::optional<c10::Device> device,
                              const std::string& name, const ObjectSource& objects) {
  // Weights and constants must be fit for training, whatever mode the caller loads them in.
  const c10::InferenceMode ordinary_tensors(false);
  const c10::AutoGradMode no_history(false);
  const std::shared_ptr<Exported> program(new Exported, destroy);
  program->name_ = name;
  program->device_ = device;
  program->records_ = std::move(records);
  explaining_json_errors([&] {
    program->read_model(parse_json(program->records_.at(model_record(name)), model_record(name)), source, objects,
                        device);
  });
  return program;
}

void Exported::read_model(const Json& model, const WeightSource& source, const ObjectSource& objects,
                          std::optional<c10::Device> device) {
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
    if (kind == "custom_obj" && objects) {
      sources_.push_back({Party::kObjects, objects_.size()});
      objects_.push_back(objects(text(details.at("custom_obj_name"))));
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
    weights_by_name_.emplace(name, weights_.size());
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
  check_available(reading);
  operators_.assign(reading.operators.begin(), reading.operators.end());
  signature_.emplace(model, inputs, results, reading.placement, reading.layout_use);
  find_updated_weights();
  find_merged_inputs(inputs, graph);
  for (StoredWeight& weight : weights_) weight.tensor = source(weight, reading.placement.place(weight.saved_device));
}

Graph Exported::read_for_freezing() const {
  const Json model = parse_json(records_.at(model_record(name_)), model_record(name_));
  const Json& graph = model.at("graph_module").at("graph");
  Reading reading{Placement(device_, graph), {}, {}};
  reading.is_for_freezing = true;
  // torch.export has never written this version.
  reading.is_recorded = model.at("schema_version").value("minor", Json()) == 0;
  Graph read;
  explaining_json_errors([&] { read = GraphReader(reading, false).read(graph); });
  check_available(reading);
  return read;
}

void Exported::find_updated_weights() {
  std::vector<bool> is_written = effects_of(graph_).is_written;
  for (const Sink& sink : sinks_) {
    if (sink.replaced) is_written[*sink.replaced] = true;
  }
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (is_written[i] && sources_[i].party == Party::kWeights) updated_weights_.push_back(sources_[i].index);
  }
  // Nothing says whether an operator changes an object.
  updates_weights_ = !updated_weights_.empty() || !objects_.empty();
}

// Given one tensor for two inputs, export reads one of them for both. Only the stored samples show that it did.
void Exported::find_merged_inputs(const std::vector<const Json*>& inputs, const Json& graph) {
  const std::vector<bool> is_read = read_inputs(graph_);
  std::map<Json, std::vector<size_t>> read_by_description;
  std::vector<std::pair<size_t, const Json*>> unread;
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].party != Party::kCaller || !inputs[sources_[i].index]->contains("as_tensor")) continue;
    const Json& description = graph.at("tensor_values").at(text(inputs[sources_[i].index]->at("as_tensor").at("name")));
    is_read[i] ? read_by_description[description].push_back(i) : unread.push_back({i, &description});
  }
  std::erase_if(unread, [&](const auto& input) { return !read_by_description.contains(*input.second); });
  if (unread.empty() || !records_.contains(samples_record(name_))) return;

  Leaves samples;
  try {
    const auto pickle = std::make_shared<std::string>(records_.at(samples_record(name_)));
    const std::vector<c10::IValue> call = items_of(weights::read_torch_file({pickle, *pickle}, c10::kCPU), "samples");
    if (call.size() != 2) return;
    samples = signature_->parameters().bind(call[0], call[1]);
  } catch (const c10::Error&) {
    // They are absent, or hold objects of the user's classes.
    return;
  }
  for (const auto& [place, description] : unread) {
    for (const size_t other : read_by_description.at(*description)) {
      const auto &a = samples[sources_[place].index], &b = samples[sources_[other].index];
      if (a && b && a->isTensor() && b->isTensor() && is_same_view(a->toTensor(), b->toTensor())) {
        merged_inputs_.emplace_back(place, other);
        break;
      }
    }
  }
}

std::string Exported::name_of(const Source& source) const {
  if (source.party == Party::kWeights) return "weight " + weights_[source.index].name;
  return "input " + signature_->parameters().leaf_names()[source.index];
}

void Exported::check_sharing(const Stack& stack) const {
  for (const auto& [unread, read] : merged_inputs_) {
    const at::Tensor &a = stack[unread].toTensor(), &b = stack[read].toTensor();
    if (is_same_view(a, b) || a.is_meta() || a.equal(b)) continue;
    fail(AB_ERROR_VALUE, name_of(sources_[unread]), " differs from ", name_of(sources_[read]),
         ", but the program was exported with one tensor for both: export it with a different tensor for each");
  }
  // These updates are made after the graph has run, so a tensor over the same memory would miss them.
  for (const auto& [is_returned, place] : sinks_) {
    for (size_t other = 0; place && other < stack.size(); ++other) {
      const bool is_given = sources_[other].party == Party::kCaller || sources_[*place].party == Party::kCaller;
      if (!is_given || other == *place || !stack[other].isTensor()) continue;
      if (!overlap(stack[*place].toTensor(), stack[other].toTensor())) continue;
      fail(AB_ERROR_VALUE, name_of(sources_[other]), " shares memory with ", name_of(sources_[*place]),
           ", which the program updates: pass a copy");
    }
  }
}

at::Tensor Exported::weight(const std::string& name) const {
  const auto found = weights_by_name_.find(name);
  return found == weights_by_name_.end() ? at::Tensor() : weights_[found->second].tensor;
}

c10::IValue Exported::call(const c10::IValue& args, const c10::IValue& kwargs) const {
  return evaluate(signature_->parameters().bind(args, kwargs), [&](Stack& stack) { run_graph(stack); });
}

c10::IValue Exported::run(at::TensorList inputs) const {
  return evaluate(signature_->from_tensors(inputs), [&](Stack& stack) { run_graph(stack); });
}

c10::IValue Exported::evaluate(Leaves inputs, c10::function_ref<void(Stack&)> run_graph) const {
  signature_->check(inputs);
  if (!objects_.empty() && is_recording())
    fail(AB_ERROR_CAPTURE,
         "a program that holds an object of a C++ class cannot be recorded: its state would be fixed");
  const auto value = [&](const Source& source) {
    if (source.party == Party::kToken) return c10::IValue();
    if (source.party == Party::kObjects) return objects_[source.index].object;
    return source.party == Party::kWeights ? c10::IValue(weights_[source.index].tensor) : *inputs[source.index];
  };
  const auto turn = take_turn();
  Stack stack;
  stack.reserve(graph_.slot_count);
  for (const Source& source : sources_) stack.push_back(value(source));
  check_sharing(stack);
  for (const auto& [is_returned, place] : sinks_) {
    // The backward pass may need the value from before the update, as batch normalisation's does.
    if (place && c10::GradMode::is_enabled()) stack[*place] = stack[*place].toTensor().clone();
  }
  run_graph(stack);

  std::vector<c10::IValue> results;
  for (size_t i = 0; i < stack.size(); ++i) {
    if (sinks_[i].is_returned) results.push_back(std::move(stack[i]));
    if (!sinks_[i].replaced) continue;
    const Source& source = sources_[*sinks_[i].replaced];
    const c10::AutoGradMode history(c10::GradMode::is_enabled() && source.party == Party::kCaller);
    value(source).toTensor().copy_(stack[i].toTensor());
  }
  for (c10::IValue& result : results) {
    // The next call, which may be another thread's, must not change this one's results.
    const auto is_viewed = [&](size_t place) { return share_storage(weights_[place].tensor, result.toTensor()); };
    if (result.isTensor() && std::ranges::any_of(updated_weights_, is_viewed)) result = result.toTensor().clone();
  }
  return signature_->results().unflatten(results);
}

void Exported::save(const std::string& path) const {
  const auto turn = take_turn();
  save_archive(path, name_, records_, weights_, objects_);
}

ExtraFiles Exported::extra_files() const {
  ExtraFiles files;
  for (const auto& [name, contents] : records_) {
    if (name.starts_with(kExtraFolder)) files[name.substr(kExtraFolder.size())] = contents;
  }
  return files;
}

}  // namespace ab::programs
