#include "core/programs/recording/operators.h"

#include <algorithm>

#include "core/programs/aliasing.h"

namespace ab::programs {
namespace {

bool mentions(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != name.npos; });
}

bool is_tensor_split_by_tensor(const c10::FunctionSchema& schema) {
  return schema.name() == "aten::tensor_split" && schema.overload_name() == "tensor_indices_or_sections";
}

}  // namespace

bool is_query(const c10::FunctionSchema& schema) {
  const auto holds_tensors = [](const c10::Argument& result) {
    c10::TypePtr type = result.type();
    while (type->containedTypeSize() == 1) type = type->containedType(0);
    return type->kind() == c10::TypeKind::TensorType;
  };
  return !schema.returns().empty() && !schema.is_mutable() && std::ranges::none_of(schema.returns(), holds_tensors);
}

bool reads_values(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments) {
  const std::string& name = op.schema().name();
  // A tensor of no dimensions is the number of sections.
  if (is_tensor_split_by_tensor(op.schema())) return arguments[1].toTensor().dim() == 0;
  return is_query(op.schema()) && (op.hasTag(at::Tag::data_dependent_output) || name == "aten::is_nonzero" ||
                                   name == "aten::_nnz" || !name.starts_with("aten::"));
}

bool reads_sizes(const c10::FunctionSchema& schema) {
  return is_query(schema) && mentions(schema.name(), {"size", "stride", "numel", "storage_offset"});
}

bool splits_by_size(const c10::FunctionSchema& schema) {
  return mentions(schema.name(), {"aten::unbind", "aten::chunk", "aten::unsafe_chunk"}) ||
         (mentions(schema.name(), {"aten::split", "aten::unsafe_split"}) &&
          schema.overload_name().starts_with("Tensor"));
}

bool is_bookkeeping(const c10::FunctionSchema& schema) {
  const std::string& name = schema.name();
  return name == "aten::requires_grad_" || name == "aten::retain_grad" || name == "aten::record_stream" ||
         name.starts_with("profiler::");
}

Variation result_variation(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments, Variation given) {
  if (given != Variation::kNone && op.schema().name().starts_with("aten::squeeze")) return Variation::kRank;
  if (given != Variation::kNone) return given;
  bool has_mask = false;
  if (op.schema().name() == "aten::index") {
    for_each_tensor(arguments[1], [&](const at::Tensor& index) { has_mask |= index.element_size() == 1; });
  }
  return sizes_follow_values(op, arguments, has_mask) ? Variation::kSizes : given;
}

}  // namespace ab::programs
