// Kernels get their random numbers from their caller, so that a backward pass can repeat those of its forward pass.
#pragma once

#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {

struct RandomState {
  uint64_t seed = 0;
  uint64_t offset = 0;
};

// While it lives, `source` answers draw_random_state() on this thread.
class RandomScope {
 public:
  explicit RandomScope(c10::function_ref<RandomState()> source);
  ~RandomScope();
  RandomScope(const RandomScope&) = delete;
  RandomScope& operator=(const RandomScope&) = delete;

 private:
  friend RandomState draw_random_state();
  c10::function_ref<RandomState()> source_;
  RandomScope* outer_;
};

// A kernel calls this at most once.
RandomState draw_random_state();

// One of the independent streams of numbers that a state stands for.
at::Generator make_generator(RandomState state, uint64_t stream = 0);

// A bool tensor, true with probability `keep_prob`.
Tensor keep_mask(at::IntArrayRef sizes, double keep_prob, const at::Generator& generator);

// The float32 factors of dropout: 1 / keep_prob where kept, otherwise 0.
Tensor dropout_factors(const Tensor& keep, double keep_prob);

}  // namespace ab::kernels
