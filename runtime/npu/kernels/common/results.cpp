#include "npu/kernels/common/results.h"

#include <utility>

namespace ab::kernels {
namespace {

thread_local ResultCollector* current_results = nullptr;

}  // namespace

Result::Result(const Shape& shape, at::ScalarType dtype) : shape(shape), dtype(dtype) {}
Result::Result(const Tensor& like) : Result(like, like.scalar_type()) {}
Result::Result(int64_t number) : number(number) {}
Result::Result(const Result& other) = default;
Result::~Result() = default;

Result nothing(at::ScalarType dtype) { return {Shape{0}, dtype}; }

Result itself(const Tensor& argument) {
  Result result(argument);
  result.argument = argument;
  return result;
}

bool yields(at::ArrayRef<Result> results) {
  if (!current_results->results_) current_results->results_.emplace(results.begin(), results.end());
  return has_data();
}

std::vector<Result> results_of(c10::function_ref<void()> kernel) {
  const ResultCollector collector(/*has_data=*/false);
  kernel();
  return collector.results();
}

bool has_data() { return !current_results || current_results->has_data_; }

void require_data(std::string_view why) {
  TORCH_CHECK_NOT_IMPLEMENTED(has_data(), "a call without data is not supported: ", why);
}

ResultCollector::ResultCollector(bool has_data) : has_data_(has_data), outer_(std::exchange(current_results, this)) {}

ResultCollector::~ResultCollector() { current_results = outer_; }

const std::vector<Result>& ResultCollector::results() const {
  TORCH_INTERNAL_ASSERT(results_, "a kernel did not call yields");
  return *results_;
}

}  // namespace ab::kernels
