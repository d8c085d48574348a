// Each call three ways: directly, through its stub, and through a stub that allocates a Tensor for each result.
// Prints "name direct stub heap", in nanoseconds.
#include <ATen/Operators.h>
#include <ATen/core/IListRef.h>
#include <ATen/core/Tensor.h>
#include <atenbind.h>

#include <chrono>
#include <cstdio>
#include <functional>

#include "heap_stubs.h"

namespace {

constexpr int kCalls = 500, kRounds = 300;

template <class Call>
double nanoseconds(Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) call();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / kCalls;
}

template <class Direct, class Stub, class Heap>
void compare(const char* name, Direct direct, Stub stub, Heap heap) {
  double best[3] = {1e9, 1e9, 1e9};
  for (int round = 0; round < kRounds; ++round) {
    best[0] = std::min(best[0], nanoseconds(direct));
    best[1] = std::min(best[1], nanoseconds(stub));
    best[2] = std::min(best[2], nanoseconds(heap));
  }
  std::printf("%s %f %f %f\n", name, best[0], best[1], best[2]);
}

void check(const void* error) {
  if (error) std::abort();
}

}  // namespace

int main() {
  using namespace at::_ops;
  const int64_t four = 4, square[] = {2, 2}, first[] = {0};
  const float values[] = {1, 1, 1, 1};
  ab_tensor h;
  check(ab_tensor_from_data(&h, values, sizeof values, &four, 1, AB_FLOAT32, AB_CPU));
  at::Tensor x(
      c10::intrusive_ptr<at::TensorImpl, at::UndefinedTensorImpl>::reclaim_copy(reinterpret_cast<at::TensorImpl*>(h)));
  const at::Tensor both[] = {x, x};
  const ab_tensor handles[] = {h, h};
  at::Tensor* pointers[] = {&x, &x};
  const c10::SymIntArrayRef shape = c10::fromIntArrayRefKnownNonNegative(square);
  ab_tensor r[2];
  at::Tensor* p[2];

  // clang-format off
  compare("add", [&] { add_Tensor::call(x, x, 1); },
          [&] { check(ab_aten_add_tensor(r, h, h, nullptr)); ab_tensor_free(r[0]); },
          [&] { check(heap_add(p, &x, &x)); heap_free(p[0]); });
  compare("view", [&] { view::call(x, shape); },
          [&] { check(ab_aten_view(r, h, square, 2)); ab_tensor_free(r[0]); },
          [&] { check(heap_view(p, &x, square, 2)); heap_free(p[0]); });
  compare("cat", [&] { cat::call(at::TensorList(both), 0); },
          [&] { check(ab_aten_cat(r, handles, 2, 0)); ab_tensor_free(r[0]); },
          [&] { check(heap_cat(p, pointers, 2, 0)); heap_free(p[0]); });
  compare("sum", [&] { sum_dim_IntList::call(x, at::IntArrayRef(first), false, {}); },
          [&] { check(ab_aten_sum_dim_intlist(r, h, first, 1, 0, AB_NONE)); ab_tensor_free(r[0]); },
          [&] { check(heap_sum(p, &x, first, 1, 0)); heap_free(p[0]); });
  compare("mul_", [&] { mul__Tensor::call(x, x); },
          [&] { check(ab_aten_mul__tensor(r, h, h)); ab_tensor_free(r[0]); },
          [&] { check(heap_mul_(p, &x, &x)); heap_free(p[0]); });
  compare("topk", [&] { topk::call(x, 2, -1, true, true); },
          [&] { check(ab_aten_topk(r, h, 2, -1, 1, 1)); ab_tensor_free(r[0]); ab_tensor_free(r[1]); },
          [&] { check(heap_topk(p, &x, 2, -1, 1, 1)); heap_free(p[0]); heap_free(p[1]); });
  compare("zeros", [&] { zeros::call(shape, at::kFloat, {}, at::kCPU, {}); },
          [&] { check(ab_aten_zeros(r, square, 2, AB_FLOAT32, AB_NONE, AB_CPU, 0, 1)); ab_tensor_free(r[0]); },
          [&] { check(heap_zeros(p, square, 2, static_cast<int>(at::kFloat), 0)); heap_free(p[0]); });
  // clang-format on
}
