// Kernels get their random numbers from their caller, so that a backward pass can repeat those of its forward pass.
#pragma once

#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

struct RandomState {
  uint64_t seed = 0;
  uint64_t offset = 0;
};

// While it lives, draw_random_state() on this thread calls `source`.
class RandomGuard {
 public:
  explicit RandomGuard(c10::function_ref<RandomState()> source);
  ~RandomGuard();
  RandomGuard(const RandomGuard&) = delete;
  RandomGuard& operator=(const RandomGuard&) = delete;

 private:
  friend RandomState draw_random_state();
  c10::function_ref<RandomState()> source_;
  RandomGuard* outer_;
};

// A kernel calls this at most once.
RandomState draw_random_state();

at::Generator make_generator(RandomState state);

// Whether dropout keeps the elements at these int64 positions. Each answer depends only on the state and the position,
// so every operator agrees on the mask of a seed and an offset, and may compute any part of it.
Tensor kept_at(const Tensor& positions, double keep_prob, RandomState state);

// The same for all of a tensor.
Tensor keep_mask(at::IntArrayRef sizes, double keep_prob, RandomState state);

// The float32 factors of dropout: 1 / keep_prob where kept, otherwise 0.
Tensor dropout_factors(const Tensor& keep, double keep_prob);

// The same for `x`, from a mask that holds a byte for each element.
Tensor byte_factors(const Tensor& mask, const Tensor& x, double keep_prob);

}  // namespace ab::kernels
