// A constant matrix, laid out so that a product reads it from end to end.
#pragma once

#include "core/programs/kernels/kernel.h"

namespace ab::programs::kernels {

// The left side of a product, and where its result goes.
struct Rows {
  int64_t count;
  // Gives the starts of the rows from `first` on.
  c10::function_ref<void(int64_t first, std::span<const float*> starts)> locate;
  // Which elements of a row are multiplied, counted from its start.
  std::span<const simd::Run> runs;
  // Dense.
  float* out;
  const float* residual;
  simd::Unary activation;
};

// Panels of columns, one after another, and then the bias.
class PackedMatrix {
 public:
  // The floats of memory that it needs.
  static int64_t size(int64_t columns, int64_t depth);
  // `weight` is [columns, depth], and the bias may be undefined.
  PackedMatrix(const at::Tensor& weight, const at::Tensor& bias, at::Tensor memory);

  int64_t columns() const { return columns_; }
  int64_t depth() const { return depth_; }
  // The weight that it was made from.
  at::Tensor unpacked() const;
  void multiply(const Rows& rows) const;

 private:
  int64_t columns_, depth_;
  at::Tensor memory_;
  const float* bias_ = nullptr;
};

}  // namespace ab::programs::kernels
