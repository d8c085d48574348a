// The kernels of quantised layers, on the CPU. The comment on each gives its operands, and results are float32.
#pragma once

#include "core/programs/kernels/layers.h"

namespace ab::programs::integers {

// weight = (steps - zero_points) * scales. The steps are [outputs, inputs, ...], and the other two [outputs, groups],
// where a group is some consecutive inputs. The scales and the bias, which may be undefined, are float32.
struct QuantizedLayer {
  at::Tensor steps, zero_points, scales, bias;

  // Whether libtorch's integer kernels can take it.
  bool is_symmetric_by_channel() const { return scales.size(1) == 1 && !zero_points.any().item<bool>(); }
};

// Without VNNI, libtorch's integer products are slower than float32, or saturate.
bool has_integer_products();

// (input, residual?), for a float32 input. The weights stay bytes, and the arithmetic is float32.
std::shared_ptr<kernels::PackedLayer> byte_linear(const QuantizedLayer& layer);

// (steps, residual?, scale, zero point), for an input of int8 or uint8. The last two are numbers, or tensors with an
// element for the whole input or for each row.
std::shared_ptr<kernels::PackedLayer> integer_linear(const QuantizedLayer& layer);

struct ConvolutionOptions {
  kernels::Window window;
  int64_t groups;
  // Of the input.
  double scale;
  int64_t zero_point;
  bool is_signed;
  std::vector<int64_t> likely_sizes;
};

// (steps, residual?), in two dimensions. The result has its channels last. Null if this libtorch has no such kernel.
std::shared_ptr<kernels::Layer> integer_convolution(const QuantizedLayer& layer, const ConvolutionOptions& options);

// (input, scale, zero point), with the last two as for integer_linear. The result keeps the input's order in memory.
std::shared_ptr<kernels::Kernel> quantization(c10::ScalarType dtype, int64_t least, int64_t most);
std::shared_ptr<kernels::Kernel> dequantization();

}  // namespace ab::programs::integers
