// Between the dispatcher's stack and the kernels' C++ types. Out of line, since the generated table calls these
// hundreds of times.
#pragma once

#include <ATen/ATen.h>

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "simulator/operators/table.h"

namespace ab::npu_ops::unbox {

const at::Tensor& tensor(const c10::IValue& value);
std::optional<at::Tensor> optional_tensor(const c10::IValue& value);
std::vector<at::Tensor> tensors(const c10::IValue& value);
int64_t integer(const c10::IValue& value);
std::optional<int64_t> optional_integer(const c10::IValue& value);
std::vector<int64_t> integers(const c10::IValue& value);
c10::OptionalArray<int64_t> optional_integers(const c10::IValue& value);
double real(const c10::IValue& value);
bool boolean(const c10::IValue& value);
std::string_view string(const c10::IValue& value);
std::optional<std::string_view> optional_string(const c10::IValue& value);
at::Scalar scalar(const c10::IValue& value);
at::ScalarType dtype(const c10::IValue& value);
std::optional<at::ScalarType> optional_dtype(const c10::IValue& value);

Stack box(c10::IValue result);

template <typename... Results>
Stack box(std::tuple<Results...> results) {
  return std::apply([](auto&... result) { return Stack{c10::IValue(std::move(result))...}; }, results);
}

}  // namespace ab::npu_ops::unbox
