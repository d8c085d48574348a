#include "core/programs/passes/editor.h"

#include "core/programs/aliasing.h"
#include "core/stubs/preconditions_boxed.h"

namespace ab::programs::passes {
namespace {

Step step_of(Node node) {
  Step step;
  static_cast<Node&>(step) = std::move(node);
  if (!step.op) return step;
  const c10::FunctionSchema& schema = step.op->schema();
  step.name = c10::toString(step.op->operator_name());
  if (!step.name.starts_with("aten::")) return step;
  step.name.erase(0, 6);
  // These do more than compute only in training.
  if (schema.argumentIndexWithName("running_mean")) step.is_pure = step.written.empty();
  if (step.is("scaled_dot_product_attention")) step.is_pure = constant_number(step[4]) == 0;
  return step;
}

void substitute(Operand& operand, Slot old, const Operand& with) {
  for (Operand& item : operand.items) substitute(item, old, with);
  if (operand.slot == old) operand.slot = with.slot, operand.constant = with.constant;
  operand.fold();
}

// Whether the step slices a dynamic size, and the file gives the result's as 2.
bool cuts_two(const Editor& graph, const Step& step) {
  if (!step.is("slice.Tensor", "slice_copy.Tensor")) return false;
  const std::optional<TensorType> before = graph.type(step[0]), after = graph.type(step.result());
  for (int64_t d = 0; before && after && d < std::min(before->rank(), after->rank()); ++d) {
    if (before->sizes[d] < 0 && after->sizes[d] == 2) return true;
  }
  return false;
}

}  // namespace

Operand Step::result() const { return in_slot(targets.empty() ? kNoSlot : targets[0].slot); }

bool Step::gives_only_first() const {
  size_t count = 0;
  for_each_result([&](Slot) { ++count; });
  return count == 1 && result().slot != kNoSlot;
}

void Step::for_each_result(c10::function_ref<void(Slot)> visit) const {
  for (const Target& target : targets) {
    if (target.slot != kNoSlot) visit(target.slot);
    for (size_t i = 0; target.items && i < target.items->size(); ++i) {
      if ((*target.items)[i] != kNoSlot) visit((*target.items)[i]);
    }
  }
}

Step operator_step(const std::string& name, std::vector<Operand> operands) {
  const size_t dot = std::min(name.find('.'), name.size());
  const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(
      ("aten::" + name.substr(0, dot)).c_str(), name.substr(std::min(dot + 1, name.size())).c_str());
  const std::vector<c10::Argument>& parameters = op.schema().arguments();
  while (operands.size() < parameters.size())
    operands.push_back(constant(parameters[operands.size()].default_value().value()));
  Node node{{}, op, find_checked_call(op), std::move(operands), {}, is_pure(op)};
  find_effects(node);
  return step_of(std::move(node));
}

Step kernel_step(std::string name, std::shared_ptr<kernels::Kernel> kernel, std::vector<Operand> operands) {
  Step step;
  step.operands = std::move(operands);
  step.is_pure = true;
  step.name = std::move(name);
  step.kernel = std::move(kernel);
  return step;
}

Operand in_slot(Slot slot) {
  Operand operand;
  operand.sort = c10::TypeKind::TensorType;
  operand.slot = slot;
  return operand;
}

Operand constant(c10::IValue value) {
  Operand operand;
  operand.constant = value.isTensor() && !value.toTensor().defined() ? c10::IValue() : std::move(value);
  return operand;
}

bool is_constant(const Operand& operand) { return operand.slot == kNoSlot && !operand.item_type; }

bool is_none(const Operand& operand) {
  const c10::IValue& value = operand.constant;
  return is_constant(operand) && (value.isNone() || (value.isTensor() && !value.toTensor().defined()));
}

at::Tensor constant_tensor(const Operand& operand) {
  if (!is_constant(operand) || !operand.constant.isTensor() || is_none(operand)) return {};
  const at::Tensor& tensor = operand.constant.toTensor();
  return tensor.layout() == at::kStrided && !tensor.is_nested() && !tensor.is_quantized() ? tensor : at::Tensor();
}

std::optional<double> constant_number(const Operand& operand) {
  if (const at::Tensor tensor = constant_tensor(operand); tensor.defined()) {
    if (tensor.dim() != 0 || tensor.is_complex() || tensor.is_meta()) return std::nullopt;
    return tensor.item<double>();
  }
  const c10::IValue& value = operand.constant;
  if (!is_constant(operand) || !value.isScalar() || value.isComplexDouble()) return std::nullopt;
  return value.toScalar().toDouble();
}

std::optional<int64_t> constant_integer(const Operand& operand) {
  if (!is_constant(operand) || !(operand.constant.isInt() || operand.constant.isBool())) return std::nullopt;
  return operand.constant.toScalar().toLong();
}

std::optional<std::vector<int64_t>> constant_integers(const Operand& operand) {
  if (!is_constant(operand) || !operand.constant.isIntList()) return std::nullopt;
  return operand.constant.toIntVector();
}

Editor::Editor(Graph graph, const std::vector<std::optional<c10::IValue>>& constants) {
  graph.types.resize(graph.slot_count);
  for (std::optional<TensorType>& type : graph.types) values_.push_back({std::move(type)});
  graph.nodes.push_back({"the results", std::nullopt, nullptr, std::move(graph.outputs), {}, false});
  for (Node& node : graph.nodes) {
    Step& step = steps_.emplace_back(step_of(std::move(node)));
    step.place_ = std::prev(steps_.end());
    step.for_each_result([&](Slot slot) { values_[slot].producer = &step; });
    add_uses(step, step.operands);
    if (!is_opaque(step)) continue;
    for (const Operand& operand : step.operands) {
      const std::optional<TensorType> exported = type(operand);
      step.were_contiguous_.push_back(exported && exported->is_contiguous);
    }
  }
  steps_.back().name = "return";
  // Export takes a dynamic size to be at least 2, and so x[:2] to have two rows. A call may give one, which broadcasts.
  if (std::ranges::any_of(steps_, [&](const Step& step) { return cuts_two(*this, step); })) {
    int64_t unknown = INT64_MIN;
    for (auto& value : values_) {
      for (int64_t d = 0; value.type && d < value.type->rank(); ++d) {
        if (value.type->sizes[d] == 2) value.type->sizes[d] = ++unknown;
      }
    }
  }
  for (Slot input = 0; input < graph.input_count; ++input) {
    constants[input] ? forward(in_slot(input), constant(*constants[input])) : inputs_.push_back(input);
  }
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (is_dead(*step)) remove(*step);
  }
  settle();
}

std::optional<TensorType> Editor::type(const Operand& operand) const {
  if (operand.slot != kNoSlot) return values_[operand.slot].type;
  const at::Tensor tensor = constant_tensor(operand);
  if (!tensor.defined()) return std::nullopt;
  return TensorType{tensor.scalar_type(), tensor.device(), tensor.sizes().vec(), tensor.is_contiguous()};
}

bool Editor::is_float_on_cpu(const Operand& operand) const {
  const std::optional<TensorType> known = type(operand);
  return known && known->dtype == at::kFloat && known->device.is_cpu();
}

Step* Editor::producer(const Operand& operand) const {
  Step* const step = operand.slot == kNoSlot ? nullptr : values_[operand.slot].producer;
  return step && step->result().slot == operand.slot ? step : nullptr;
}

const std::vector<Step*>& Editor::users(const Operand& operand) const {
  static const std::vector<Step*> kNone;
  return operand.slot == kNoSlot ? kNone : values_[operand.slot].users;
}

bool Editor::is_unchanged_between(const Operand& operand, const Step& first, const Step& second) const {
  bool may_change = false;
  operand.for_each_slot([&](Slot slot) { may_change = may_change || values_[slot].is_written; });
  return !may_change || first.writes_before_ == second.writes_before_;
}

Step* Editor::source(const Operand& operand, const Step& user) const {
  Step* const step = producer(operand);
  if (!step || !step->is_pure || !is_unchanged_between(operand, *step, user)) return nullptr;
  const auto is_unchanged = [&](const Operand& read) { return is_unchanged_between(read, *step, user); };
  return std::ranges::all_of(step->operands, is_unchanged) ? step : nullptr;
}

Step* Editor::sole_source(const Operand& operand, const Step& user) const {
  Step* const step = source(operand, user);
  if (!step || !step->gives_only_first()) return nullptr;
  const std::vector<Step*>& all = users(operand);
  return std::ranges::all_of(all, [&](const Step* one) { return one == all[0]; }) ? step : nullptr;
}

void Editor::replace(Step& step, Step with) {
  with.label = std::move(step.label);
  with.targets = std::move(step.targets);
  if (with.op != step.op && with.targets.size() > 1) with.targets.resize(1);
  with.place_ = step.place_;
  with.writes_before_ = step.writes_before_;
  std::vector<Operand> old = std::move(step.operands);
  step = std::move(with);
  add_uses(step, step.operands);
  drop_uses(step, std::move(old));
}

void Editor::set_operand(Step& step, size_t place, Operand operand) {
  add_uses(step, {operand});
  drop_uses(step, {std::exchange(step.operands.at(place), std::move(operand))});
}

Operand Editor::insert_before(Step& step, Step added, std::optional<TensorType> type) {
  const auto place = steps_.insert(step.place_, std::move(added));
  place->place_ = place;
  place->label = step.label;
  place->writes_before_ = step.writes_before_;
  place->targets = {{Slot(values_.size()), {}}};
  Value value{std::move(type), &*place};
  for (const size_t viewed : place->viewed) {
    value.is_written = value.is_written || is_written((*place)[viewed]);
    value.may_view_input = value.may_view_input || may_view_input((*place)[viewed]);
  }
  values_.push_back(std::move(value));
  add_uses(*place, place->operands);
  return place->result();
}

void Editor::forward(const Operand& old, const Operand& with) {
  const Slot slot = old.slot;
  if (slot == kNoSlot) return;
  const Operand kept = with;
  for (Step* user : std::exchange(values_[slot].users, {})) {
    for (Operand& operand : user->operands) substitute(operand, slot, kept);
    if (kept.slot != kNoSlot) values_[kept.slot].users.push_back(user);
  }
  for (const auto which : {&Value::is_returned, &Value::shows_layout}) {
    if (kept.slot != kNoSlot && values_[slot].*which) values_[kept.slot].*which = true;
  }
  if (Step* const step = values_[slot].producer; step && is_dead(*step)) remove(*step);
}

void Editor::remove(Step& step) {
  step.for_each_result([&](Slot slot) { values_[slot].producer = nullptr; });
  std::vector<Operand> operands = std::move(step.operands);
  static_cast<Node&>(step) = {};
  step.name.clear();
  step.kernel = nullptr;
  if (!operands.empty()) drop_uses(step, std::move(operands));
}

void Editor::add_uses(Step& step, const std::vector<Operand>& operands) {
  for (const Operand& operand : operands)
    operand.for_each_slot([&](Slot slot) { values_[slot].users.push_back(&step); });
}

void Editor::drop_uses(Step& step, std::vector<Operand> operands) {
  // A list and not recursion, since a chain of dead steps can be as long as the graph.
  std::vector<std::pair<Step*, std::vector<Operand>>> waiting;
  waiting.emplace_back(&step, std::move(operands));
  while (!waiting.empty()) {
    const auto last = std::move(waiting.back());
    waiting.pop_back();
    for (const Operand& operand : last.second) {
      operand.for_each_slot([&](Slot slot) {
        Value& value = values_[slot];
        value.users.erase(std::ranges::find(value.users, last.first));
        if (!value.producer || !is_dead(*value.producer)) return;
        waiting.emplace_back(value.producer, std::exchange(value.producer->operands, {}));
        remove(*value.producer);
      });
    }
  }
}

bool Editor::is_dead(const Step& step) const {
  bool is_used = false;
  step.for_each_result([&](Slot slot) { is_used = is_used || !values_[slot].users.empty(); });
  return step.is_pure && !is_used;
}

void Editor::settle() {
  steps_.remove_if([](const Step& step) { return step.name.empty() && !step.function; });
  size_t writes = 0;
  for (Step& step : steps_) {
    step.writes_before_ = writes;
    writes += !step.written.empty();
  }
  find_written();
  find_returned_and_pinned();
}

}  // namespace ab::programs::passes
