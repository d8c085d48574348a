// The one use of autograd's C++ interface, whose headers are slow to compile.
#pragma once

#include <ATen/ATen.h>

#include <functional>
#include <vector>

namespace ab::kernels {

// Maps (inputs, the gradient of each differentiable output, which inputs need one) to a gradient for each input.
// Gradients in both directions may be undefined, which means zero.
using Backward = std::function<std::vector<at::Tensor>(at::TensorList inputs, at::TensorList grads,
                                                       const std::vector<bool>& needed)>;

// Runs `forward` as one autograd node over `inputs`. `differentiable` lists the positions of the outputs that carry a
// gradient. `backward` must not hold on to tensors that autograd tracks.
std::vector<at::Tensor> with_gradient(at::TensorList inputs, at::IntArrayRef differentiable,
                                      c10::function_ref<std::vector<at::Tensor>()> forward, Backward backward);

// The gradient of each of `inputs`; undefined for one that no output depends on.
std::vector<at::Tensor> differentiate(at::TensorList outputs, at::TensorList grads, at::TensorList inputs);

}  // namespace ab::kernels
