#include "npu/kernels/common/random.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cmath>
namespace ab::kernels {
namespace {

// Number `index` of the SplitMix64 sequence that starts at `start`.
uint64_t split_mix(uint64_t start, uint64_t index) {
  uint64_t bits = start + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

uint64_t key_of(RandomState state) { return split_mix(split_mix(state.seed, 0), state.offset); }

}  // namespace

at::Generator make_generator(RandomState state) {
  // The CPU generator reads 32 bits of its seed.
  return at::detail::createCPUGenerator(key_of(state) >> 32);
}

Tensor kept_at(const Tensor& positions, double keep_prob, RandomState state) {
  const Tensor dense = positions.contiguous(), kept = at::empty(dense.sizes(), at::kBool);
  const uint64_t key = key_of(state), threshold = std::llround(keep_prob * 0x1p32);
  const int64_t* position = dense.const_data_ptr<int64_t>();
  bool* flag = kept.data_ptr<bool>();
  for (int64_t i = 0, count = dense.numel(); i < count; ++i) flag[i] = split_mix(key, position[i]) >> 32 < threshold;
  return kept;
}

Tensor keep_mask(at::IntArrayRef sizes, double keep_prob, RandomState state) {
  return kept_at(at::arange(c10::multiply_integers(sizes), at::kLong), keep_prob, state).view(sizes);
}

Tensor dropout_factors(const Tensor& keep, double keep_prob) { return f32(keep) * (keep_prob > 0 ? 1 / keep_prob : 0); }

Tensor byte_factors(const Tensor& mask, const Tensor& x, double keep_prob) {
  require_probability("the probability", keep_prob);
  Check("mask", mask).dtype(at::kByte).rank(1);
  require(mask.numel() >= x.numel(), "mask must hold a byte for each of the ", x.numel(), " elements");
  return dropout_factors(mask.slice(0, 0, x.numel()).ne(0), keep_prob).view(x.sizes());
}

}  // namespace ab::kernels
