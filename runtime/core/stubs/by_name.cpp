#include "core/stubs/by_name.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "atenbind_core.h"
#include "core/handles/error.h"
#include "core/handles/process.h"
#include "core/stubs/preconditions_boxed.h"
#include "generated/runtime/namespaces.h"

namespace ab {
namespace {

c10::OperatorHandle find_operator(const c10::FunctionSchema& declared, const char* text) {
  const bool is_aten = declared.name().starts_with("aten::");
  if (is_npu_operator(declared.name())) process->activate_backend();
  if (const auto found = c10::Dispatcher::singleton().findSchema(declared.operator_name())) return *found;
  const std::string absent = is_aten ? c10::str("torch ", ab_torch_version(), " has no such operator")
                                     : "no loaded library registers this operator; load it with ab_load_library";
  fail(AB_ERROR_UNAVAILABLE, absent, "\n  declared:  ", text, "\n  installed: (none)");
}

c10::TypePtr required(const c10::TypePtr& type) {
  const auto optional = type->cast<c10::OptionalType>();
  return optional ? optional->getElementType() : type;
}

// type() shows SymInt, ScalarType, Layout and MemoryFormat all as int. Only the first may stand for another.
std::optional<c10::TypeKind> enum_of(const c10::Argument& argument) {
  const c10::TypeKind kind = required(argument.real_type())->kind();
  const bool is_enum = kind == c10::TypeKind::ScalarTypeType || kind == c10::TypeKind::LayoutType ||
                       kind == c10::TypeKind::MemoryFormatType;
  return is_enum ? std::optional(kind) : std::nullopt;
}

bool fits(const c10::Argument& from, const c10::Argument& to) {
  return from.type()->isSubtypeOf(*to.type()) && enum_of(from) == enum_of(to);
}

bool is_written(const c10::Argument& argument) { return argument.alias_info() && argument.alias_info()->isWrite(); }

enum class Conversion { kNone, kToFloat, kToIntList, kToOptionalTensors };

// How a value other than None gets from one type to the other, if it can.
std::optional<Conversion> conversion(const c10::Argument& from, const c10::Argument& to) {
  if (enum_of(from) != enum_of(to)) return std::nullopt;
  const c10::TypePtr given = required(from.type()), wanted = required(to.type());
  if (given->isSubtypeOf(*wanted)) return Conversion::kNone;
  if (*given == *c10::IntType::get() && *wanted == *c10::FloatType::get()) return Conversion::kToFloat;
  if (*given == *c10::IntType::get() && *wanted == *c10::ListType::ofInts()) return Conversion::kToIntList;
  if (*given == *c10::ListType::ofTensors() && *wanted == *c10::ListType::ofOptionalTensors()) {
    return Conversion::kToOptionalTensors;
  }
  return std::nullopt;
}

c10::IValue convert(c10::IValue value, Conversion how, const c10::Argument& wanted) {
  if (how == Conversion::kToFloat) return static_cast<double>(value.toInt());
  if (how == Conversion::kToIntList) return std::vector<int64_t>(wanted.N().value_or(1), value.toInt());
  if (how == Conversion::kNone) return value;
  c10::List<std::optional<at::Tensor>> tensors;
  for (const c10::IValue& tensor : value.toListRef()) tensors.push_back(tensor.toTensor());
  return tensors;
}

std::optional<size_t> index_of(const std::vector<c10::Argument>& among, const std::string& name) {
  const auto found = std::ranges::find(among, name, &c10::Argument::name);
  return name.empty() || found == among.end() ? std::nullopt : std::optional<size_t>(found - among.begin());
}

}  // namespace

// How a declared schema maps onto the registered one. Construction fails with both schemas where it cannot.
class Route {
 public:
  explicit Route(const char* declared)
      : text_(declared), declared_(torch::jit::parseSchema(declared)), operator_(find_operator(declared_, declared)) {
    match_arguments();
    match_results();
  }

  torch::jit::Stack call(torch::jit::Stack stack) const {
    if (!same_arguments_) stack = rearrange(std::move(stack));
    if (checked_call_) {
      checked_call_(stack);
    } else {
      operator_.callBoxed(&stack);
    }
    if (same_results_) return stack;
    torch::jit::Stack results;
    for (const size_t source : result_sources_) results.push_back(stack.at(source));
    return results;
  }

  bool is_stale() const { return is_stale_.load(std::memory_order_acquire); }
  void forget(const c10::OperatorHandle& gone) {
    if (gone.operator_name() == declared_.operator_name()) is_stale_.store(true, std::memory_order_release);
  }

 private:
  struct Source {
    size_t index;
    Conversion conversion;
    bool packs_the_rest = false;
  };

  [[noreturn]] void refuse(const std::string& reason) const {
    fail(AB_ERROR_UNAVAILABLE, reason, "\n  declared:  ", text_, "\n  installed: ", operator_.schema());
  }

  // The declared argument of the same name, or one that kept its place, type and default under another. `atenbind diff`
  // tells a rename in the same way.
  std::optional<size_t> predecessor(size_t place) const {
    const auto& ours = declared_.arguments();
    const auto& theirs = operator_.schema().arguments();
    if (const auto named = index_of(ours, theirs[place].name())) return named;
    if (place >= ours.size() || index_of(theirs, ours[place].name())) return std::nullopt;
    const bool is_alike = fits(ours[place], theirs[place]) && fits(theirs[place], ours[place]) &&
                          ours[place].default_value() == theirs[place].default_value();
    return is_alike ? std::optional(place) : std::nullopt;
  }

  // torch_npu's build gives an operator with several out arguments one list of them instead. This finds the first of
  // the declared arguments that `wanted` stands for, if it is such a list.
  std::optional<size_t> first_packed_into(const c10::Argument& wanted) const {
    const auto& ours = declared_.arguments();
    const size_t count = declared_.returns().size();
    if (wanted.name() != "out" || *wanted.type() != *c10::ListType::ofTensors() || index_of(ours, "out") || count < 2 ||
        count > ours.size()) {
      return std::nullopt;
    }
    const bool are_outputs = std::all_of(ours.end() - count, ours.end(), [&](const c10::Argument& one) {
      return one.is_out() && *one.type() == *c10::TensorType::get() &&
             !index_of(operator_.schema().arguments(), one.name());
    });
    return are_outputs ? std::optional(ours.size() - count) : std::nullopt;
  }

  void match_arguments() {
    const auto& ours = declared_.arguments();
    const auto& theirs = operator_.schema().arguments();
    dropped_.resize(ours.size());
    std::iota(dropped_.begin(), dropped_.end(), 0);
    for (size_t i = 0; i < theirs.size(); ++i) {
      const std::string quoted = "argument '" + theirs[i].name() + "'";
      const std::optional<size_t> index = predecessor(i);
      same_arguments_ = same_arguments_ && index == i && fits(ours[i], theirs[i]);
      if (const auto first = first_packed_into(theirs[i])) {
        sources_.push_back(Source{*first, Conversion::kNone, /*packs_the_rest=*/true});
        std::erase_if(dropped_, [&](size_t place) { return place >= *first; });
        continue;
      }
      if (!index) {
        if (!theirs[i].default_value()) refuse("the new " + quoted + " has no default");
        sources_.emplace_back();
        continue;
      }
      const std::optional<Conversion> how = conversion(ours[*index], theirs[i]);
      if (!how) refuse(quoted + " has another type");
      if (is_written(ours[*index]) && !is_written(theirs[i])) refuse(quoted + " is no longer written to");
      sources_.push_back(Source{*index, *how});
      std::erase(dropped_, *index);
    }
    for (const size_t i : dropped_) {
      if (!ours[i].default_value()) refuse("argument '" + ours[i].name() + "' no longer exists");
      same_arguments_ = false;
    }
  }

  // By name where the names are still there, so that results which changed places are not swapped.
  void match_results() {
    const auto& ours = declared_.returns();
    const auto& theirs = operator_.schema().returns();
    same_results_ = ours.size() == theirs.size();
    for (size_t i = 0; i < ours.size(); ++i) {
      std::optional<size_t> source = index_of(theirs, ours[i].name());
      if (!source && ours.size() == theirs.size() && !index_of(ours, theirs[i].name())) source = i;
      if (!source || !fits(theirs[*source], ours[i])) refuse("the results differ");
      same_results_ = same_results_ && source == i;
      result_sources_.push_back(*source);
    }
    // An operator that returned nothing worked by its effects, which a new result may have replaced.
    if (ours.empty() && !theirs.empty()) refuse("the results differ");
  }

  torch::jit::Stack rearrange(torch::jit::Stack arguments) const {
    for (const size_t i : dropped_) {
      const c10::Argument& gone = declared_.arguments()[i];
      if (arguments[i].isTensor() || arguments[i] != *gone.default_value()) {
        refuse("argument '" + gone.name() + "' no longer exists, so only its default can be passed");
      }
    }
    torch::jit::Stack stack;
    for (const c10::Argument& wanted : operator_.schema().arguments()) {
      const std::optional<Source>& source = sources_[stack.size()];
      if (source && source->packs_the_rest) {
        c10::List<at::Tensor> outputs;
        for (size_t i = source->index; i < arguments.size(); ++i) outputs.push_back(arguments[i].toTensor());
        stack.emplace_back(std::move(outputs));
      } else if (source && !arguments[source->index].isNone()) {
        stack.push_back(convert(std::move(arguments[source->index]), source->conversion, wanted));
      } else if (source && wanted.type()->kind() == c10::TypeKind::OptionalType) {
        stack.emplace_back();
      } else if (wanted.default_value()) {
        stack.push_back(*wanted.default_value());
      } else {
        refuse("argument '" + wanted.name() + "' can no longer be None");
      }
    }
    return stack;
  }

  const char* text_;
  c10::FunctionSchema declared_;
  c10::OperatorHandle operator_;
  CheckedCall checked_call_ = find_checked_call(operator_);
  // For each registered argument, the declared one that supplies it; none where its default does.
  std::vector<std::optional<Source>> sources_;
  // Declared arguments that no longer exist. The call goes through while they are at their defaults.
  std::vector<size_t> dropped_;
  std::vector<size_t> result_sources_;
  bool same_arguments_ = true;
  bool same_results_ = true;
  std::atomic<bool> is_stale_ = false;
};

namespace {

// Owns every route. An operator defined from Python goes when its torch.library.Library does, and may come back with
// another schema; the dispatcher's handle to it would dangle.
class Routes {
 public:
  // Never destroyed, since other threads may be calling while the process exits.
  static Routes& instance() {
    static Routes* const routes = new Routes;
    return *routes;
  }

  const Route* add(std::unique_ptr<Route> route) {
    const std::lock_guard lock(mutex_);
    return routes_.emplace_back(std::move(route)).get();
  }

 private:
  struct Listener final : c10::OpRegistrationListener {
    explicit Listener(Routes& owner) : owner(owner) {}
    void onOperatorRegistered(const c10::OperatorHandle&) override {}
    void onOperatorDeregistered(const c10::OperatorHandle& gone) override {
      const std::lock_guard lock(owner.mutex_);
      for (const auto& route : owner.routes_) route->forget(gone);
    }
    Routes& owner;
  };

  std::mutex mutex_;
  std::vector<std::unique_ptr<Route>> routes_;
  c10::RegistrationHandleRAII registration_ =
      c10::Dispatcher::singleton().addRegistrationListener(std::make_unique<Listener>(*this));
};

}  // namespace

Boxed::~Boxed() = default;

Boxed call_by_name(NamedOperator& op, std::initializer_list<Unboxed> arguments) {
  const Route* route = op.cached.load(std::memory_order_acquire);
  if (!route || route->is_stale()) [[unlikely]] {
    route = Routes::instance().add(std::make_unique<Route>(op.declared));
    op.cached.store(route, std::memory_order_release);
  }
  torch::jit::Stack stack;
  stack.reserve(arguments.size());
  for (const Unboxed& argument : arguments) stack.push_back(argument.box(argument.value));
  return {route->call(std::move(stack))};
}

}  // namespace ab
