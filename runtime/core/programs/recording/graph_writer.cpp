// Operators as the graph's nodes.
#include "core/programs/recording/graph_writer.h"

#include <c10/core/GradMode.h>

namespace ab::programs {
namespace {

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

Json tensor_named(const std::string& name) { return {{"as_tensor", {{"name", name}}}}; }

Json named_argument(const std::string& name, Json argument, bool is_keyword) {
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

Mode no_grad_mode() { return {"wrap_with_set_grad_enabled", {*plain_value(false)}}; }

Mode autocast_mode(c10::DeviceType device, c10::ScalarType dtype) {
  return {"wrap_with_autocast",
          {*plain_value(c10::DeviceTypeName(device, true)), Json{{"as_scalar_type", code_of(dtype)}},
           *plain_value(true), *plain_value(false)}};
}

std::string GraphWriter::unique(std::string_view stem) {
  std::string name(stem);
  for (size_t number = taken_.size(); !taken_.insert(name).second; ++number) name = c10::str(stem, "_", number);
  return name;
}

std::string GraphWriter::define(const at::Tensor& tensor, std::string_view stem, Variation variation) {
  // With a number, so that it is no word of Python's, and unlike the names that people give inputs.
  const std::string name = unique(c10::str(stem.substr(stem.find_first_not_of('_')), "_", taken_.size()));
  if (tensor.dim() == 0 && variation == Variation::kSizes) variation = Variation::kNone;
  values_[name] = {tensor_meta(tensor), memory_of(tensor), variation};
  watch_.add_result(tensor, variation != Variation::kNone);
  bind(tensor, name);
  return name;
}

Json GraphWriter::argument(const c10::IValue& value, c10::TypePtr type, Step& step) {
  using Kind = c10::TypeKind;
  if (value.isNone() || (value.isTensor() && !value.toTensor().defined())) return *plain_value({});
  if (type->kind() == Kind::OptionalType) type = type->containedType(0);
  if (value.isTensor()) {
    step.uses.push_back(use(value.toTensor()));
    const size_t weight = known_.at(value.toTensor().unsafeGetTensorImpl()).captured;
    if (weight != kNowhere && !value.toTensor().requires_grad()) captured_[weight].was_used_without_grad = true;
    return tensor_named(step.uses.back());
  }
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

GraphWriter::Step GraphWriter::begin_step(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments,
                                          std::vector<Mode> modes) {
  const c10::FunctionSchema& schema = op.schema();
  Step step;
  step.modes = std::move(modes);
  step.is_pure = is_pure(op);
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
    const size_t first_use = step.uses.size();
    inputs.push_back(
        named_argument(parameter.name(), argument(value, parameter.real_type(), step), parameter.kwarg_only()));
    if (is_written(parameter)) step.written.insert(step.written.end(), step.uses.begin() + first_use, step.uses.end());
    if (step.is_pure) continue;
    for_each_tensor(value, [&](const at::Tensor& tensor) { watch_.before_effect(tensor, is_written(parameter)); });
  }
  for (const std::string& name : step.uses) step.variation = std::max(step.variation, values_.at(name).variation);
  step.variation = result_variation(op, arguments, step.variation);
  std::string name = schema.name();
  name.replace(name.find("::"), 2, ".");
  step.node =
      make_node(c10::str("torch.ops.", name, ".", schema.overload_name().empty() ? "default" : schema.overload_name()),
                std::move(inputs));
  return step;
}

void GraphWriter::end_step(Step step, const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> results) {
  const std::string stem = op.schema().name().substr(op.schema().name().find("::") + 2);
  for (const c10::IValue& result : results) {
    Json output = *plain_value({});
    if (result.isTensor() && result.toTensor().defined()) {
      output = tensor_named(step.results.emplace_back(define(result.toTensor(), stem, step.variation)));
    } else if (result.isTensorList()) {
      output = {{"as_tensors", Json::array()}};
      for (const c10::IValue& item : result.toListRef()) {
        output["as_tensors"].push_back(
            {{"name", step.results.emplace_back(define(item.toTensor(), stem, step.variation))}});
      }
    }
    step.node["outputs"].push_back(std::move(output));
  }
  steps_.push_back(std::move(step));
}

at::Tensor GraphWriter::emit(const char* name, const char* overload, Stack arguments) {
  const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
  for (const c10::Argument& parameter : c10::ArrayRef(op.schema().arguments()).slice(arguments.size())) {
    arguments.push_back(parameter.default_value().value());
  }
  Step step = begin_step(op, arguments, {});
  const c10::AutoGradMode no_history(false);
  const c10::impl::ExcludeDispatchKeyGuard no_casts(c10::autocast_dispatch_keyset);
  op.callBoxed(&arguments);
  end_step(std::move(step), op, arguments);
  return arguments[0].toTensor();
}

}  // namespace ab::programs
