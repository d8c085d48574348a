// The C functions of programs.
#include <set>

#include "core/files/bytes.h"
#include "core/files/files.h"
#include "core/programs/exported.h"
#include "core/programs/recorder.h"

namespace ab {

namespace programs {
namespace {

const Program& program_of(ab_program handle) { return *in::object(handle, "self"); }

void add_tensors(const c10::IValue& value, std::vector<at::Tensor>& tensors) {
  std::vector<c10::IValue> leaves;
  Tree::of(value, leaves);
  for (c10::IValue& leaf : leaves) {
    if (leaf.isTensor()) tensors.push_back(std::move(leaf).toTensor());
    if (leaf.isScalar()) tensors.push_back(at::scalar_tensor(leaf.toScalar(), leaf.toScalar().type()));
  }
}

// A tied weight comes once, under its first name.
template <class Part>
std::vector<Part> distinct(ab_program self, Weight::Role role, Part Weight::* part) {
  std::vector<Part> parts;
  std::set<const c10::TensorImpl*> seen;
  for (const Weight& weight : program_of(self).weights()) {
    if (weight.role == role && seen.insert(weight.tensor.unsafeGetTensorImpl()).second) parts.push_back(weight.*part);
  }
  return parts;
}

std::string port_text(const Port& port) {
  std::string line = "  " + port.name + ": " + (port.dtype ? dtype_name(*port.dtype) : port.type);
  if (port.shape) line += "[" + c10::Join(", ", *port.shape) + "]";
  if (port.device) line += c10::str(" on ", *port.device);
  if (port.type == "constant") line += " " + describe_value(port.value);
  if (port.type != "constant" && !port.value.isNone()) line += c10::str(" ", port.value);
  return line + (port.is_keyword_only ? ", by keyword\n" : "\n");
}

std::string description_text(const Description& description) {
  std::string text = "inputs\n";
  for (const Port& port : description.inputs) text += port_text(port);
  text += "results\n";
  for (const Port& port : description.results) text += port_text(port);
  if (!description.checks.empty()) text += "checks\n  " + c10::Join("\n  ", description.checks) + "\n";
  text.pop_back();
  return text;
}

c10::IValue ports_value(const std::vector<Port>& ports) {
  std::vector<c10::IValue> values;
  for (const Port& port : ports) {
    c10::impl::GenericDict entry = make_dict();
    entry.insert("name", port.name);
    entry.insert("type", port.type);
    if (port.dtype) entry.insert("dtype", dtype_name(*port.dtype));
    if (port.shape) entry.insert("shape", make_list(*port.shape));
    if (port.device) entry.insert("device", port.device->str());
    if (port.type == "constant" || !port.value.isNone()) entry.insert("value", port.value);
    if (port.is_keyword_only) entry.insert("keyword_only", true);
    values.emplace_back(std::move(entry));
  }
  return make_list(values);
}

c10::IValue description_value(const Description& description) {
  const auto strings = [](const std::vector<std::string>& texts) {
    return make_list(std::vector<c10::IValue>(texts.begin(), texts.end()));
  };
  c10::impl::GenericDict value = make_dict();
  value.insert("inputs", ports_value(description.inputs));
  value.insert("results", ports_value(description.results));
  value.insert("checks", strings(description.checks));
  // Always empty: a program with a condition that cannot be checked does not load.
  value.insert("unchecked", strings({}));
  return value;
}

}  // namespace

at::Tensor Program::weight(const std::string& name) const {
  const std::vector<Weight> all = weights();
  const auto found = std::ranges::find(all, name, &Weight::name);
  return found == all.end() ? at::Tensor() : found->tensor;
}

ProgramPointer Program::method(const std::string& name) const {
  fail(AB_ERROR_INDEX, "the program has no method '", name, "': only TorchScript has methods");
}

void Program::set_training(bool) const {
  fail(AB_ERROR_NOT_IMPLEMENTED,
       "only TorchScript can change its mode: export or record the model in the mode that you need");
}

std::string dtype_name(c10::ScalarType dtype) { return std::string(c10::getDtypeNames(dtype).first); }

}  // namespace programs
}  // namespace ab

using namespace ab;
using namespace ab::programs;

ab_error* ab_program_run(ab_tensor** result, int* result_len, ab_program self, const ab_tensor* inputs,
                         int inputs_len) {
  return guarded(__func__, [&] {
    if (is_recording()) record_program_inputs(in::tensors(inputs, inputs_len, "inputs"));
    std::vector<at::Tensor> tensors;
    add_tensors(program_of(self).run(in::tensors(inputs, inputs_len, "inputs")), tensors);
    give(std::move(tensors), out::Tensors(result, result_len));
  });
}

ab_error* ab_program_call(ab_value* result, ab_program self, ab_value args, ab_value kwargs) {
  return guarded(__func__, [&] {
    if (is_recording())
      record_program_inputs(make_tuple({optional_value(args, "args"), optional_value(kwargs, "kwargs")}));
    give_new(result, program_of(self).call(optional_value(args, "args"), optional_value(kwargs, "kwargs")));
  });
}

ab_error* ab_program_method_names(char*** result, int* result_len, ab_program self) {
  return guarded(__func__, [&] { give(program_of(self).method_names(), out::Strings(result, result_len)); });
}

ab_error* ab_program_method(ab_program* result, ab_program self, const char* name) {
  return guarded(__func__, [&] { give_new(result, program_of(self).method(std::string(in::string(name, "name")))); });
}

ab_error* ab_program_set_training(ab_program self, int training) {
  return guarded(__func__, [&] { program_of(self).set_training(training); });
}

ab_error* ab_program_extra_files(ab_value* result, ab_program self) {
  return guarded(__func__, [&] {
    const Unrecorded reading;
    const c10::impl::GenericDict files = make_dict();
    for (auto& [name, contents] : program_of(self).extra_files()) {
      const auto data = std::make_shared<std::string>(std::move(contents));
      files.insert(stored_key(name), Bytes(data, *data).tensor(at::kByte, {int64_t(data->size())}, at::kCPU, 1));
    }
    give_new(result, files);
  });
}

ab_error* ab_program_get_kind(ab_program_kind* result, ab_program self) {
  return guarded(__func__, [&] { out::put(result, program_of(self).kind()); });
}

ab_error* ab_program_input_names(char*** result, int* result_len, ab_program self) {
  return guarded(__func__, [&] { give(program_of(self).input_names(), out::Strings(result, result_len)); });
}

ab_error* ab_program_describe(char** result, ab_program self) {
  return guarded(__func__, [&] { give(description_text(program_of(self).describe()), out::String(result)); });
}

ab_error* ab_program_signature(ab_value* result, ab_program self) {
  return guarded(__func__, [&] { give_new(result, description_value(program_of(self).describe())); });
}

ab_error* ab_program_operators(char*** result, int* result_len, ab_program self) {
  return guarded(__func__, [&] { give(program_of(self).operators(), out::Strings(result, result_len)); });
}

ab_error* ab_program_parameter_names(char*** result, int* result_len, ab_program self) {
  return guarded(__func__, [&] {
    give(distinct(self, Weight::Role::kParameter, &Weight::name), out::Strings(result, result_len));
  });
}

ab_error* ab_program_parameters(ab_tensor** result, int* result_len, ab_program self) {
  return guarded(__func__, [&] {
    give(distinct(self, Weight::Role::kParameter, &Weight::tensor), out::Tensors(result, result_len));
  });
}

ab_error* ab_program_buffer_names(char*** result, int* result_len, ab_program self) {
  return guarded(__func__,
                 [&] { give(distinct(self, Weight::Role::kBuffer, &Weight::name), out::Strings(result, result_len)); });
}

ab_error* ab_program_buffers(ab_tensor** result, int* result_len, ab_program self) {
  return guarded(__func__, [&] {
    give(distinct(self, Weight::Role::kBuffer, &Weight::tensor), out::Tensors(result, result_len));
  });
}

ab_error* ab_program_weight(ab_tensor* result, ab_program self, const char* name) {
  return guarded(__func__, [&] {
    at::Tensor found = program_of(self).weight(std::string(in::string(name, "name")));
    if (!found.defined()) fail(AB_ERROR_INDEX, "the program has no weight '", name, "'");
    give(std::move(found), out::Tensor(result));
  });
}

void ab_program_free(ab_program self) { retire(self); }
