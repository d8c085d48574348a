// A kernel states its results' shapes and dtypes once. That serves both real calls and calls without data.
#pragma once

#include "npu/kernels/common/shape.h"

namespace ab::kernels {

struct Result {
  Result(const Shape& shape, at::ScalarType dtype);
  // A new tensor with the shape and dtype of this one.
  Result(const Tensor& like);
  // An integer that the kernel returns itself. This value stands in for it where there is no data.
  explicit Result(int64_t number);
  Result(const Result& other);
  ~Result();

  Shape shape;
  at::ScalarType dtype = at::ScalarType::Undefined;
  Tensor argument;
  std::optional<int64_t> number;
};

// The empty tensor that stands for a result which was not asked for.
Result nothing(at::ScalarType dtype = at::kFloat);

// An argument that the kernel writes and returns.
Result itself(const Tensor& argument);

// States the results in order, or the elements of a list. Returns false if there is no data, and the kernel must then
// return at once; before this call, it may only check its arguments and ask for their `sym_sizes`.
//
// The caller reshapes and casts what the kernel returns to fit, and makes zeros of an undefined tensor. When one kernel
// calls another, only the first statement counts.
[[nodiscard]] bool yields(at::ArrayRef<Result> results);

// The results that `kernel` states when it is called without data.
std::vector<Result> results_of(c10::function_ref<void()> kernel);

bool has_data();

// For a result whose shape depends on values. Raises if there are none.
void require_data(std::string_view why);

// While it lives, it collects the results that the kernel on this thread states with `yields`.
class ResultCollector {
 public:
  explicit ResultCollector(bool has_data);
  ~ResultCollector();
  ResultCollector(const ResultCollector&) = delete;
  ResultCollector& operator=(const ResultCollector&) = delete;

  const std::vector<Result>& results() const;

 private:
  friend bool yields(at::ArrayRef<Result> results);
  friend bool has_data();
  bool has_data_;
  std::optional<std::vector<Result>> results_;
  ResultCollector* outer_;
};

}  // namespace ab::kernels
