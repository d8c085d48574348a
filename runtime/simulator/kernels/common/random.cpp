#include "simulator/kernels/common/random.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/PhiloxRNGEngine.h>

#include <utility>

namespace ab::kernels {
namespace {

thread_local RandomScope* current_scope = nullptr;

}  // namespace

RandomScope::RandomScope(c10::function_ref<RandomState()> source)
    : source_(source), outer_(std::exchange(current_scope, this)) {}

RandomScope::~RandomScope() { current_scope = outer_; }

RandomState draw_random_state() {
  TORCH_INTERNAL_ASSERT(current_scope, "a kernel drew random numbers outside a RandomScope");
  return current_scope->source_();
}

at::Generator make_generator(RandomState state, uint64_t stream) {
  // The CPU generator reads 32 bits of its seed, so the three numbers are hashed into that many.
  return at::detail::createCPUGenerator(at::Philox4_32(state.seed, stream, state.offset)());
}

Tensor keep_mask(at::IntArrayRef sizes, double keep_prob, const at::Generator& generator) {
  return at::empty(sizes, at::kBool).bernoulli_(keep_prob, generator);
}

Tensor dropout_factors(const Tensor& keep, double keep_prob) { return f32(keep) * (keep_prob > 0 ? 1 / keep_prob : 0); }

}  // namespace ab::kernels
