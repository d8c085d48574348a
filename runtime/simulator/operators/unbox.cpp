#include "simulator/operators/unbox.h"

namespace ab::npu_ops::unbox {

const at::Tensor& tensor(const c10::IValue& value) { return value.toTensor(); }

std::optional<at::Tensor> optional_tensor(const c10::IValue& value) {
  if (value.isNone() || !value.toTensor().defined()) return std::nullopt;
  return value.toTensor();
}

std::vector<at::Tensor> tensors(const c10::IValue& value) {
  return value.isNone() ? std::vector<at::Tensor>() : value.toTensorVector();
}

int64_t integer(const c10::IValue& value) { return value.toInt(); }

std::optional<int64_t> optional_integer(const c10::IValue& value) { return value.toOptional<int64_t>(); }

// Element by element, so that a list of SymInt is read too.
std::vector<int64_t> integers(const c10::IValue& value) {
  std::vector<int64_t> result;
  for (const c10::IValue& element : value.toListRef()) result.push_back(element.toInt());
  return result;
}

c10::OptionalArray<int64_t> optional_integers(const c10::IValue& value) {
  return value.isNone() ? c10::OptionalArray<int64_t>() : integers(value);
}

double real(const c10::IValue& value) { return value.toDouble(); }

bool boolean(const c10::IValue& value) { return value.toBool(); }

std::string_view string(const c10::IValue& value) { return value.toStringRef(); }

std::optional<std::string_view> optional_string(const c10::IValue& value) {
  return value.isNone() ? std::nullopt : std::optional(string(value));
}

at::Scalar scalar(const c10::IValue& value) { return value.toScalar(); }

at::ScalarType dtype(const c10::IValue& value) { return value.toScalarType(); }

std::optional<at::ScalarType> optional_dtype(const c10::IValue& value) { return value.toOptional<at::ScalarType>(); }

Stack box(c10::IValue result) { return {std::move(result)}; }

}  // namespace ab::npu_ops::unbox
