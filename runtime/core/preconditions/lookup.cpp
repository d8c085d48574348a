#include <c10/util/strides.h>
#include <fnmatch.h>

#include "core/preconditions/table.h"
#include "core/stubs/preconditions_boxed.h"

namespace ab {
namespace {

std::vector<const needs::Row*> rows_of(const c10::FunctionSchema& schema) {
  constexpr std::string_view kNamespace = "aten::";
  if (!schema.name().starts_with(kNamespace)) return {};
  const std::string name = schema.name().substr(kNamespace.size());
  const std::string overload = name + "." + (schema.overload_name().empty() ? "default" : schema.overload_name());
  const auto matches = [&](const char* pattern) {
    return fnmatch(pattern, name.c_str(), 0) == 0 || fnmatch(pattern, overload.c_str(), 0) == 0;
  };
  std::vector<const needs::Row*> rows;
  for (const needs::Row& row : needs::table()) {
    if (std::ranges::any_of(row.patterns, matches)) rows.push_back(&row);
  }
  return rows;
}

// The places of those names that the schema has.
std::vector<size_t> places_of(const std::vector<const char*>& names, const c10::FunctionSchema& schema) {
  std::vector<size_t> places;
  for (const char* name : names) {
    if (const auto place = schema.argumentIndexWithName(name)) places.push_back(*place);
  }
  return places;
}

// A nested tensor has no one shape, and a traced value has no numbers in it. Neither reaches the unchecked kernels.
bool is_concrete(const c10::IValue& value) {
  if (value.isList()) return std::ranges::all_of(value.toListRef(), is_concrete);
  if (!value.isTensor()) return !value.isSymInt() && !value.isSymFloat() && !value.isSymBool();
  const c10::TensorImpl& tensor = *value.toTensor().unsafeGetTensorImpl();
  return !tensor.is_nested() && !tensor.has_symbolic_sizes_strides();
}

struct BoundCheck {
  const needs::Check* check;
  std::vector<size_t> places;

  void run(c10::ArrayRef<c10::IValue> arguments) const {
    c10::SmallVector<needs::Argument, 12> given;
    for (size_t i = 0; i < places.size(); ++i) given.emplace_back(check->names[i], arguments[places[i]]);
    check->run(given.data());
  }
};

// An argument whose strides the kernel ignores.
struct Dense {
  size_t place;
  bool is_written;
  // Whether the kernel can read this tensor although it is not contiguous.
  bool (*can_read)(const at::Tensor&) = nullptr;
};

bool has_contiguous_rows(const at::Tensor& tensor) { return tensor.stride(-1) == 1; }

bool is_transposed(const at::Tensor& tensor) {
  return tensor.dim() == 2 && tensor.size(0) > 1 && tensor.stride(0) == 1 && tensor.stride(1) == tensor.size(0);
}

bool is_strided(const c10::IValue& value) {
  if (value.isList()) return std::ranges::any_of(value.toListRef(), is_strided);
  if (!value.isTensor() || !is_concrete(value)) return false;
  const at::Tensor& tensor = value.toTensor();
  if (!tensor.defined() || tensor.layout() != at::kStrided || tensor.numel() == 0) return false;
  // Stricter than is_contiguous, since some kernels trust the stride of a dimension of size 1.
  return tensor.strides() != c10::IntArrayRef(c10::contiguous_strides(tensor.sizes()));
}

void call_with_copies(const c10::OperatorHandle& op, const std::vector<Dense>& dense, torch::jit::Stack& stack,
                      size_t first) {
  std::vector<std::pair<at::Tensor, at::Tensor>> written;
  for (const Dense& one : dense) {
    c10::IValue& argument = stack[first + one.place];
    if (!is_strided(argument) || (one.can_read && one.can_read(argument.toTensor()))) continue;
    const auto copy_of = [&](const at::Tensor& original) {
      if (!is_strided(original)) return original;
      at::Tensor copy = original.clone(at::MemoryFormat::Contiguous);
      if (one.is_written) written.emplace_back(original, copy);
      return copy;
    };
    if (argument.isTensor()) {
      argument = copy_of(argument.toTensor());
    } else {
      std::vector<at::Tensor> tensors = argument.toTensorVector();
      std::ranges::transform(tensors, tensors.begin(), copy_of);
      argument = std::move(tensors);
    }
  }
  op.callBoxed(&stack);
  for (const auto& [original, copy] : written) {
    if (original.sizes() != copy.sizes()) original.resize_(copy.sizes());
    original.copy_(copy);
    for (c10::IValue& result : std::span(stack).subspan(first)) {
      if (result.isTensor() && result.toTensor().is_same(copy)) result = original;
    }
  }
}

}  // namespace

Precondition find_precondition(const c10::FunctionSchema& schema) {
  std::vector<BoundCheck> checks;
  for (const needs::Row* row : rows_of(schema)) {
    for (const needs::Check& check : row->checks) {
      std::vector<size_t> places = places_of(check.names, schema);
      if (places.size() == check.names.size()) checks.push_back({&check, std::move(places)});
    }
  }
  if (checks.empty()) return nullptr;
  return [checks = std::move(checks)](c10::ArrayRef<c10::IValue> arguments) {
    if (!std::ranges::all_of(arguments, is_concrete)) return;
    for (const BoundCheck& check : checks) check.run(arguments);
  };
}

CheckedCall find_checked_call(const c10::OperatorHandle& op) {
  const c10::FunctionSchema& schema = op.schema();
  std::vector<Dense> dense;
  for (const needs::Row* row : rows_of(schema)) {
    for (size_t place = 0; place < schema.arguments().size(); ++place) {
      const c10::Argument& argument = schema.arguments()[place];
      const bool is_written = argument.alias_info() && argument.alias_info()->isWrite();
      const std::string name = is_written && argument.kwarg_only() ? "out" : argument.name();
      if (std::ranges::count(row->contiguous, name)) dense.push_back({place, is_written});
      if (std::ranges::count(row->contiguous_rows, name)) dense.push_back({place, is_written, has_contiguous_rows});
      if (std::ranges::count(row->contiguous_or_transposed, name)) dense.push_back({place, is_written, is_transposed});
    }
  }
  Precondition precondition = find_precondition(schema);
  if (!precondition && dense.empty()) return nullptr;
  return [op, precondition, dense, count = schema.arguments().size()](torch::jit::Stack& stack) {
    if (precondition) precondition(torch::jit::last(stack, count));
    call_with_copies(op, dense, stack, stack.size() - count);
  };
}

}  // namespace ab
