#include "core/by_name.h"

#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include "core/error.h"
#include "core/process.h"

namespace ab {
namespace {

c10::OperatorHandle find_operator(const c10::FunctionSchema& declared, const char* text) {
  const bool is_aten = declared.name().starts_with("aten::");
  if (declared.name().starts_with("npu::")) process->activate_backend();
  if (const auto found = c10::Dispatcher::singleton().findSchema(declared.operator_name())) return *found;
  const std::string absent = is_aten ? c10::str("torch ", ab_torch_version(), " has no such operator")
                                     : "no loaded library registers this operator; load it with ab_load_library";
  fail(AB_ERROR_UNAVAILABLE, absent, "\n  declared:  ", text, "\n  installed: (none)");
}

// type() shows SymInt, ScalarType, Layout and MemoryFormat all as int. Only the first may stand for another.
bool is_enum(const c10::Argument& argument) {
  const auto optional = argument.real_type()->cast<c10::OptionalType>();
  const c10::TypeKind kind = (optional ? optional->getElementType() : argument.real_type())->kind();
  return kind == c10::TypeKind::ScalarTypeType || kind == c10::TypeKind::LayoutType ||
         kind == c10::TypeKind::MemoryFormatType;
}

bool fits(const c10::Argument& from, const c10::Argument& to) {
  return from.type()->isSubtypeOf(*to.type()) && is_enum(from) == is_enum(to);
}

bool is_written(const c10::Argument& argument) { return argument.alias_info() && argument.alias_info()->isWrite(); }

// Whether some values of `from` suit `to`: an optional that became required, or a number that became a list of one.
bool may_fit(const c10::Argument& from, const c10::Argument& to) {
  const auto required = [](const c10::TypePtr& type) {
    const auto optional = type->cast<c10::OptionalType>();
    return optional ? optional->getElementType() : type;
  };
  const c10::TypePtr given = required(from.type()), wanted = required(to.type());
  const auto list = wanted->cast<c10::ListType>();
  const bool widened = list && *given == *c10::IntType::get() && *list->getElementType() == *given;
  return is_enum(from) == is_enum(to) && (widened || given->isSubtypeOf(*wanted));
}

}  // namespace

Route::Route(const char* declared)
    : text_(declared), declared_(torch::jit::parseSchema(declared)), operator_(find_operator(declared_, declared)) {
  match_arguments();
  match_results();
}

void Route::refuse(const std::string& reason) const {
  fail(AB_ERROR_UNAVAILABLE, reason, "\n  declared:  ", text_, "\n  installed: ", operator_.schema());
}

void Route::match_arguments() {
  const auto& ours = declared_.arguments();
  const auto& theirs = operator_.schema().arguments();
  std::vector<bool> used(ours.size());
  for (size_t i = 0; i < theirs.size(); ++i) {
    std::optional<size_t> source = declared_.argumentIndexWithName(theirs[i].name());
    // A rename keeps the place and the type, and the number of arguments.
    if (!source && ours.size() == theirs.size() && !operator_.schema().argumentIndexWithName(ours[i].name()) &&
        *ours[i].type() == *theirs[i].type() && ours[i].default_value() == theirs[i].default_value()) {
      source = i;
    }
    if (source) {
      if (!may_fit(ours[*source], theirs[i])) refuse("argument '" + theirs[i].name() + "' has another type");
      if (is_written(ours[*source]) && !is_written(theirs[i])) {
        refuse("argument '" + theirs[i].name() + "' is no longer written to");
      }
      used[*source] = true;
    } else if (!theirs[i].default_value()) {
      refuse("the new argument '" + theirs[i].name() + "' has no default");
    }
    same_order_ = same_order_ && source == i && fits(ours[i], theirs[i]);
    sources_.push_back(source);
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    if (used[i]) continue;
    if (!ours[i].default_value()) refuse("argument '" + ours[i].name() + "' no longer exists");
    dropped_.push_back(i);
    same_order_ = false;
  }
}

void Route::match_results() const {
  const auto& ours = declared_.returns();
  const auto& theirs = operator_.schema().returns();
  if (!std::equal(theirs.begin(), theirs.end(), ours.begin(), ours.end(), fits)) refuse("the results differ");
}

torch::jit::Stack Route::rearrange(torch::jit::Stack arguments) const {
  for (const size_t i : dropped_) {
    const c10::Argument& gone = declared_.arguments()[i];
    if (arguments[i].isTensor() || arguments[i] != *gone.default_value()) {
      refuse("argument '" + gone.name() + "' no longer exists, so only its default can be passed");
    }
  }
  torch::jit::Stack stack;
  for (const c10::Argument& wanted : operator_.schema().arguments()) {
    const std::optional<size_t> source = sources_[stack.size()];
    c10::IValue value = source ? std::move(arguments[*source]) : *wanted.default_value();
    if (value.isInt() && !value.type()->isSubtypeOf(*wanted.type())) {
      value = std::vector<int64_t>(wanted.N().value_or(1), value.toInt());
    } else if (value.isNone() && wanted.type()->kind() != c10::TypeKind::OptionalType) {
      if (!wanted.default_value()) refuse("argument '" + wanted.name() + "' can no longer be None");
      value = *wanted.default_value();
    }
    stack.push_back(std::move(value));
  }
  return stack;
}

torch::jit::Stack Route::call(torch::jit::Stack arguments) const {
  if (!same_order_) arguments = rearrange(std::move(arguments));
  operator_.callBoxed(&arguments);
  return arguments;
}

}  // namespace ab
