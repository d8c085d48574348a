// The kernels of layers, for float32 on the CPU. The comment on each gives its operands.
#pragma once

#include "core/programs/kernels/kernel.h"

namespace ab::programs::kernels {

// Its copies share the weights, and each can have its own activation.
class PackedLayer : public Layer {
 public:
  virtual std::shared_ptr<Layer> copy() const = 0;
};

// A layer whose weights are yet to be packed into `size` floats.
struct Packing {
  int64_t size;
  std::function<std::shared_ptr<PackedLayer>(at::Tensor memory)> pack;
};

// (input, residual?). The bias may be undefined.
Packing linear(const at::Tensor& weight, const at::Tensor& bias);

// An image of one dimension has a window of height 1. Results have their channels last in memory.
struct Window {
  int64_t dimensions;
  simd::Slide down, across;
};

// (input, residual?), for one group.
Packing direct_convolution(const at::Tensor& weight, const at::Tensor& bias, Window window);
// The same with fewer multiplications. Empty for a layer that it does not suit.
std::optional<Packing> winograd_convolution(const at::Tensor& weight, const at::Tensor& bias, Window window);
// (input), for a group for each channel.
Packing depthwise_convolution(const at::Tensor& weight, const at::Tensor& bias, Window window);
// (input).
std::shared_ptr<Kernel> max_pooling(Window window);

// (input, weight?, bias?), over the last dimension: layer norm, or RMS norm if it is not centred.
std::shared_ptr<Kernel> normalization(int64_t length, bool is_centred, double epsilon);
// (input, cos, sin).
std::shared_ptr<Kernel> rotary_embedding();

struct AttentionOptions {
  // By default, one over the root of a head's size.
  std::optional<double> scale;
  bool is_causal = false;
  // A query whose keys are all masked gives zeros, as in scaled_dot_product_attention, and not softmax's NaNs.
  bool is_safe = true;
  // The keys and values are a cache, whose masked end is not read.
  bool reads_cache = false;
};

// (query, key, value, mask?), each [batch, heads, length, size]. Consecutive heads of the query may share one of the
// key.
std::shared_ptr<Kernel> attention(AttentionOptions options);

}  // namespace ab::programs::kernels
