#include "core/programs/reader.h"

#include "atenbind_core.h"
#include "core/handles/process.h"
#include "core/programs/arithmetic.h"
#include "core/programs/portable.h"
#include "core/programs/quantized.h"
#include "core/programs/recorder.h"
#include "core/stubs/preconditions_boxed.h"
#include "generated/runtime/namespaces.h"

namespace ab::programs {
namespace {

using Sort = c10::TypeKind;

constexpr std::string_view kAssertMetadata = "aten::_assert_tensor_metadata";

Operand constant_of(Sort sort, c10::IValue value) {
  Operand operand;
  operand.sort = sort;
  operand.constant = std::move(value);
  return operand;
}

// The type that a boxed value has.
c10::TypePtr boxed_type(const c10::TypePtr& type) {
  if (type->kind() == Sort::SymIntType || type->kind() == Sort::ScalarTypeType) return c10::IntType::get();
  if (type->kind() == Sort::SymFloatType) return c10::FloatType::get();
  if (type->kind() == Sort::SymBoolType) return c10::BoolType::get();
  if (const auto list = type->cast<c10::ListType>()) return c10::ListType::create(boxed_type(list->getElementType()));
  return type;
}

std::optional<Sort> symbolic_sort(std::string_view kind) {
  if (kind == "as_sym_int") return Sort::IntType;
  if (kind == "as_sym_float") return Sort::FloatType;
  if (kind == "as_sym_bool") return Sort::BoolType;
  return std::nullopt;
}

// An operator defined from Python goes when its torch.library.Library does. The registration keeps the handle valid.
Function while_registered(const c10::OperatorHandle& op) {
  auto registration =
      std::make_shared<c10::RegistrationHandleRAII>(c10::Dispatcher::singleton().registerName(op.operator_name()));
  return [op, registration](Stack& stack) {
    if (!op.hasSchema() || op.schema().arguments().size() != stack.size()) {
      fail(AB_ERROR_UNAVAILABLE, op.operator_name(), " was removed or redefined after the program was loaded");
    }
    op.callBoxed(&stack);
  };
}

}  // namespace

Graph GraphReader::read(const Json& graph) && {
  for (const Json& input : items(graph.at("inputs"))) {
    const Target target = read_target(input);
    if (target.items) malformed("a graph's input is a list");
    // A constant has its place among the inputs, but no name.
    if (target.slot == kNoSlot) new_slot();
  }
  graph_.input_count = groups_.size();
  for (const Json& node : items(graph.at("nodes"))) read_node(node);
  for (const Json& output : items(graph.at("outputs"))) {
    const Operand& result = graph_.outputs.emplace_back(read_operand(output));
    if (result.sort == Sort::ListType) malformed("a graph's result is a list");
    if (is_nested_ && result.slot != kNoSlot) written_.push_back(result.slot);
  }
  // What an enclosing graph does with them is not known here.
  for (Slot input = 0; is_nested_ && input < graph_.input_count; ++input) written_.push_back(input);
  graph_.slot_count = groups_.size();
  if (reading_.is_for_freezing && !is_nested_) read_types(graph), forget_varying_types();
  relax_views();
  graph_.plan();
  make_portable(graph_);
  return std::move(graph_);
}

Operand GraphReader::read_operand(const Json& argument) {
  const auto& [kind, value] = choice(argument);
  return read_operand(kind, value);
}

Operand GraphReader::read_operand(std::string_view kind, const Json& value) {
  if (kind == "as_name") {
    const auto found = values_.find(text(value));
    if (found == values_.end()) malformed("'", text(value), "' is used before it is defined");
    Operand operand;
    operand.slot = found->second.slot;
    operand.sort = found->second.sort;
    return operand;
  }
  if (kind == "as_tensor" || kind == "as_custom_obj") return read_operand("as_name", value.at("name"));
  if (kind == "as_none") return {};
  if (kind == "as_int") return constant_of(Sort::IntType, integer(value));
  if (kind == "as_float") return constant_of(Sort::FloatType, real(value));
  if (kind == "as_bool") return constant_of(Sort::BoolType, value.get<bool>());
  if (kind == "as_string") return constant_of(Sort::StringType, text(value));
  if (kind == "as_scalar_type") return constant_of(Sort::ScalarTypeType, read_dtype(value));
  if (kind == "as_layout") return constant_of(Sort::LayoutType, read_layout(value));
  if (kind == "as_memory_format") return constant_of(Sort::MemoryFormatType, read_memory_format(value));
  if (kind == "as_device") return constant_of(Sort::DeviceObjType, reading_.placement.place(value));
  if (kind == "as_complex") {
    return constant_of(Sort::ComplexType, c10::complex<double>(real(value.at("real")), real(value.at("imag"))));
  }
  if (symbolic_sort(kind) || kind == "as_optional_tensor") {
    const auto& [inner_kind, inner] = choice(value);
    if (inner_kind.ends_with('s') || inner_kind.starts_with("as_sym") || inner_kind.starts_with("as_optional")) {
      malformed("an argument ", kind, " holds ", inner_kind);
    }
    return read_operand(inner_kind, inner);
  }
  if (!value.is_array() || !kind.ends_with('s') || kind.ends_with("ss")) {
    fail(AB_ERROR_NOT_IMPLEMENTED, label_, " has an argument of the unsupported kind ", kind);
  }
  const std::string_view item_kind = kind == "as_nested_tensors" ? "as_tensors"
                                     : kind == "as_int_lists"    ? "as_ints"
                                     : kind == "as_float_lists"  ? "as_floats"
                                                                 : kind.substr(0, kind.size() - 1);
  Operand list = constant_of(Sort::ListType, {});
  for (const Json& item : items(value)) list.items.push_back(read_operand(item_kind, item));
  return list;
}

GraphReader::Arguments GraphReader::read_arguments(c10::ArrayRef<Json> inputs) {
  Arguments arguments;
  for (const Json& input : inputs) arguments[text(input.at("name"))] = read_operand(input.at("arg"));
  return arguments;
}

// Does the conversions that Python's bindings would, since the file has each argument as Python held it.
bool GraphReader::fit(Operand& operand, const c10::TypePtr& type, std::optional<int32_t> length) {
  const Sort given = operand.sort;
  const bool is_whole = given == Sort::IntType || given == Sort::BoolType;
  const bool is_number = is_whole || given == Sort::FloatType || given == Sort::ComplexType;
  const auto cast = [&](Operand::Cast how) {
    operand.cast = how;
    operand.fold();
    return true;
  };
  switch (type->kind()) {
    case Sort::OptionalType:
      return given == Sort::NoneType || fit(operand, type->expectRef<c10::OptionalType>().getElementType(), length);
    case Sort::TensorType:
      if (given == Sort::NoneType) operand.constant = at::Tensor();
      return given == Sort::TensorType || given == Sort::NoneType || (is_number && cast(Operand::Cast::kTensor));
    case Sort::IntType:
    case Sort::SymIntType:
      return given == Sort::ScalarTypeType || (is_whole && cast(Operand::Cast::kInt));
    case Sort::FloatType:
    case Sort::SymFloatType:
      return is_number && cast(Operand::Cast::kFloat);
    case Sort::BoolType:
    case Sort::SymBoolType:
      return is_whole && cast(Operand::Cast::kBool);
    case Sort::NumberType:
      return is_number;
    case Sort::DeviceObjType:
      if (given != Sort::StringType) return given == Sort::DeviceObjType;
      operand.constant = reading_.placement.place(operand.constant.toStringRef());
      return true;
    case Sort::ListType: {
      if (is_number && length) {
        std::vector<Operand> repeated(*length, operand);
        operand = constant_of(Sort::ListType, {});
        operand.items = std::move(repeated);
      }
      const c10::TypePtr& item_type = type->expectRef<c10::ListType>().getElementType();
      if (operand.sort != Sort::ListType) return false;
      for (Operand& item : operand.items) {
        if (!fit(item, item_type, std::nullopt)) return false;
      }
      operand.item_type = boxed_type(item_type);
      operand.fold();
      return true;
    }
    default:
      return given == type->kind();
  }
}

Slot GraphReader::new_slot() { return groups_.emplace_back(groups_.size()); }

Slot GraphReader::define(const std::string& name, Sort sort) {
  const auto [place, is_new] = values_.emplace(name, Value{new_slot(), sort});
  if (!is_new) malformed("'", name, "' is defined twice");
  return place->second.slot;
}

Target GraphReader::read_target(const Json& output) {
  const auto& [kind, value] = choice(output);
  Target target;
  if (kind == "as_tensor") {
    target.slot = define(text(value.at("name")), Sort::TensorType);
  } else if (kind == "as_custom_obj") {
    target.slot = define(text(value.at("name")), Sort::ClassType);
  } else if (kind == "as_tensors") {
    target.items.emplace();
    for (const Json& item : items(value)) target.items->push_back(define(text(item.at("name")), Sort::TensorType));
  } else if (const auto sort = symbolic_sort(kind); sort && value.contains("as_name")) {
    target.slot = define(text(value.at("as_name")), *sort);
  }
  return target;
}

std::vector<Target> GraphReader::read_targets(c10::ArrayRef<Json> outputs) {
  std::vector<Target> targets;
  for (const Json& output : outputs) targets.push_back(read_target(output));
  while (!targets.empty() && targets.back().slot == kNoSlot && !targets.back().items) targets.pop_back();
  return targets;
}

void GraphReader::read_node(const Json& node) {
  const std::string& target = text(node.at("target"));
  const Json::array_t &inputs = items(node.at("inputs")), &outputs = items(node.at("outputs"));
  label_ = target.starts_with("torch.ops.") ? target.substr(10) : target;
  if (node.contains("name") && node.at("name").is_string()) label_ += ", node '" + text(node.at("name")) + "'";

  if (node.contains("metadata") && node.at("metadata").contains(kGradientRefusal)) {
    const auto refuse = [cause = text(node.at("metadata").at(kGradientRefusal))](Stack& stack) {
      refuse_gradient(stack, cause);
    };
    add_function(refuse, {read_operand(inputs.at(0).at("arg"))}, node);
    if (!graph_.nodes.back().operands.empty()) graph_.nodes.back().viewed = {0};
    return;
  }
  if (target.starts_with(kHigherOrder)) {
    if (read_higher_order(std::string_view(target).substr(kHigherOrder.size()), node)) return;
    reading_.missing.insert(target + " (a higher-order operator that is not supported)");
  } else if (target.starts_with("torch.ops.")) {
    if (read_quantized(node)) return;
    if (const auto op = resolve(target)) {
      Arguments arguments = read_arguments(inputs);
      // The inputs' dtypes and devices are checked instead of those of the export, which allows moving and autocast.
      if (op->schema().name() == kAssertMetadata) {
        for (const char* pinned : {"dtype", "device", "layout"}) arguments.erase(pinned);
        std::erase_if(arguments, [](const auto& argument) { return argument.second.sort == Sort::NoneType; });
      }
      if (!is_identity(*op, arguments)) return add_call(*op, std::move(arguments), read_targets(outputs));
      if (op->schema().returns().empty()) return;
      const Operand& same = arguments.at("input");
      values_.emplace(text(node.at("outputs").at(0).at("as_tensor").at("name")), Value{same.slot, same.sort});
      return;
    }
  } else if (const Arithmetic* arithmetic = find_arithmetic(target)) {
    std::vector<Operand> operands;
    for (const Json& input : inputs) operands.push_back(read_operand(input.at("arg")));
    const auto apply = [arithmetic](Stack& stack) {
      if (!arithmetic->takes(stack.size())) malformed("'", arithmetic->name(), "' has ", stack.size(), " operands");
      stack[0] = arithmetic->function(stack);
    };
    add_function(apply, std::move(operands), node);
    graph_.nodes.back().is_pure = true;
    return;
  } else {
    reading_.missing.insert(target + " (a Python function, which run_decompositions() may remove)");
  }
  // So that the rest can be read, and its missing operators named too.
  read_targets(outputs);
}

c10::OperatorName GraphReader::operator_name(const std::string& target) {
  const size_t start = std::string_view("torch.ops.").size(), first = target.find('.', start), last = target.rfind('.');
  if (!target.starts_with("torch.ops.") || first == target.npos || first == last) {
    malformed("'", target, "' is not the name of an operator");
  }
  const std::string space = target.substr(start, first - start), overload = target.substr(last + 1);
  return {space + "::" + target.substr(first + 1, last - first - 1), overload == "default" ? "" : overload};
}

bool GraphReader::read_quantized(const Json& json) {
  const Composition* found = find_quantized(operator_name(text(json.at("target"))));
  if (!found) return false;
  reading_.operators.insert(c10::toString(found->schema.operator_name()));
  Arguments arguments = read_arguments(items(json.at("inputs")));
  Node node{label_, std::nullopt, found->function, {}, read_targets(items(json.at("outputs"))), true};
  if (bind(node, found->schema, std::move(arguments))) graph_.nodes.push_back(std::move(node));
  return true;
}

std::optional<c10::OperatorHandle> GraphReader::resolve(const std::string& target) {
  const c10::OperatorName name = operator_name(target);
  const std::string shown = c10::toString(name), space = shown.substr(0, shown.find("::"));
  reading_.operators.insert(shown);
  if (name.name == "aten::from_file") fail(AB_ERROR_VALUE, "the program calls aten::from_file, and may not open files");
  if (is_npu_operator(space)) process->activate_backend();
  const auto op = c10::Dispatcher::singleton().findSchema(name);
  if (!op) {
    reading_.missing.insert(shown + (space == "aten" ? c10::str(" (not in torch ", ab_torch_version(), ")")
                                                     : " (no loaded library registers it)"));
  }
  return op;
}

bool GraphReader::is_identity(const c10::OperatorHandle& op, const Arguments& arguments) const {
  if (op.schema().name() == kAssertMetadata) return arguments.size() == 1;
  if (op.schema().name() != "aten::dropout" || !arguments.contains("input") || !arguments.contains("train"))
    return false;
  const c10::IValue& train = arguments.at("train").constant;
  return train.isBool() && !train.toBool() && arguments.at("input").sort == Sort::TensorType;
}

bool GraphReader::bind(Node& node, const c10::FunctionSchema& schema, Arguments arguments) {
  const auto differs = [&](const auto&... how) {
    reading_.missing.insert(c10::str(schema.operator_name(), " (", how..., "; here it is ", schema, ")"));
    return false;
  };
  const bool is_factory =
      std::ranges::none_of(arguments, [](const auto& a) { return a.second.sort == Sort::TensorType; });
  for (const c10::Argument& parameter : schema.arguments()) {
    auto given = arguments.extract(parameter.name());
    Operand& operand = node.operands.emplace_back(given ? std::move(given.mapped()) : Operand());
    if (is_factory && parameter.name() == "device" && operand.sort == Sort::NoneType &&
        schema.name().starts_with("aten::")) {
      operand.constant = reading_.placement.place(std::string("cpu"));
    } else if (!given) {
      if (!parameter.default_value()) return differs("the file gives no '", parameter.name(), "'");
      operand.constant = *parameter.default_value();
    } else if (!fit(operand, parameter.real_type(), parameter.N())) {
      return differs("the file gives '", parameter.name(), "' another type");
    }
    if (parameter.alias_info()) join(node, operand, is_written(parameter));
  }
  if (!arguments.empty()) return differs("the file gives it '", arguments.begin()->first, "'");
  if (node.targets.size() > schema.returns().size()) return differs("the file expects more results");
  return true;
}

void GraphReader::add_call(const c10::OperatorHandle& op, Arguments arguments, std::vector<Target> targets) {
  const c10::FunctionSchema& schema = op.schema();
  Node node{label_, op, nullptr, {}, std::move(targets), is_pure(op)};
  if (!bind(node, schema, std::move(arguments))) return;
  node.function = find_checked_call(op);
  const bool is_built_in = node.function || schema.name().starts_with("aten::") || is_npu_operator(schema.name());
  if (!is_built_in) node.function = while_registered(op);
  find_effects(node);
  reading_.layout_use.add(node);
  graph_.nodes.push_back(std::move(node));
}

Operand GraphReader::add_step(const char* name, const char* overload, Arguments arguments) {
  Operand result = constant_of(Sort::TensorType, {});
  result.slot = new_slot();
  add_call(c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), std::move(arguments), {{result.slot, {}}});
  return result;
}

void GraphReader::add_function(Function function, std::vector<Operand> operands, const Json& json) {
  Node node{label_, std::nullopt, std::move(function), {}, {}, false};
  for (const Target& target : read_targets(items(json.at("outputs")))) {
    for (const Slot slot : target.items.value_or(std::vector{target.slot})) node.targets.push_back({slot, {}});
  }
  for (Operand& operand : operands) {
    std::ranges::move(operand.items, std::back_inserter(node.operands));
    if (operand.sort != Sort::ListType) node.operands.push_back(std::move(operand));
  }
  Operand tensors;
  for (const Operand& operand : node.operands) {
    if (operand.sort == Sort::ListType) malformed(label_, " has a list within a list");
    if (operand.sort == Sort::TensorType) tensors.items.push_back(operand);
  }
  for (const Effects& effects : std::exchange(inner_effects_, {})) inherit_effects(node, effects);
  // A subgraph may return any of its operands, or write to it.
  join(node, tensors, true);
  graph_.nodes.push_back(std::move(node));
}

Slot GraphReader::group_of(Slot slot) {
  while (groups_[slot] != slot) slot = groups_[slot] = groups_[groups_[slot]];
  return slot;
}

void GraphReader::join(const Node& node, const Operand& operand, bool is_written) {
  std::optional<Slot> shared;
  const auto add = [&](Slot slot) {
    if (slot == kNoSlot) return;
    if (is_written) written_.push_back(slot);
    if (!shared) shared = slot;
    const Slot root = group_of(*shared);
    groups_[group_of(slot)] = root;
  };
  operand.for_each_slot(add);
  for (const Target& target : node.targets) std::ranges::for_each(target.items.value_or(std::vector{target.slot}), add);
}

// Export drops a `contiguous()` that did nothing for its sample. With another input or device, the `view` after it may
// be impossible. A copy serves as well, as long as nothing writes to that memory.
void GraphReader::relax_views() {
  std::vector<bool> is_changed(groups_.size());
  for (const Slot slot : written_) is_changed[group_of(slot)] = true;
  const auto view = c10::Dispatcher::singleton().findSchemaOrThrow("aten::view", "");
  const auto reshape = c10::Dispatcher::singleton().findSchemaOrThrow("aten::reshape", "");
  for (Node& node : graph_.nodes) {
    if (node.op != view || node.operands[0].slot == kNoSlot || is_changed[group_of(node.operands[0].slot)]) continue;
    node.function = [view, reshape](Stack& stack) {
      (stack[0].toTensor().is_contiguous() ? view : reshape).callBoxed(&stack);
    };
  }
}

}  // namespace ab::programs
