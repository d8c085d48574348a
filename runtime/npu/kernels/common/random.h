// Kernels get their random numbers from their caller, so that a backward pass can repeat those of its forward pass.
#pragma once

#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

struct RandomState {
  uint64_t seed = 0;
  uint64_t offset = 0;
};

// The caller of a kernel sets this, and the kernel calls it at most once.
inline thread_local c10::function_ref<RandomState()> draw_random_state;

at::Generator make_generator(RandomState state);

// Whether dropout keeps the elements at these int64 positions. Each answer depends only on the state and the position,
// so every operator agrees on the mask of a seed and an offset, and may compute any part of it.
Tensor kept_at(const Tensor& positions, double keep_prob, RandomState state);

// The same for all of a tensor.
Tensor keep_mask(at::IntArrayRef sizes, double keep_prob, RandomState state);

// A mask holds a multiple of 128 entries.
inline Result mask_for(const Size& elements, int64_t per_byte = 8) {
  return {{ceil_div(elements, 128) * (128 / per_byte)}, at::kByte};
}

inline Tensor padded_mask(const Tensor& keep) { return at::constant_pad_nd(keep.flatten(), {0, -keep.numel() & 127}); }

// The float32 factors of dropout: 1 / keep_prob where kept, otherwise 0.
Tensor dropout_factors(const Tensor& keep, double keep_prob);

// The same for `x`, from a mask that holds a byte for each element.
Tensor byte_factors(const Tensor& mask, const Tensor& x, double keep_prob);

}  // namespace ab::kernels
