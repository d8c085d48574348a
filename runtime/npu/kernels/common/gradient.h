// Wraps autograd's C++ interface, so that other kernel files need not compile its slow headers.
#pragma once

#include <functional>

#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

// Maps (inputs, the gradient of each differentiable output, which inputs need one) to a gradient for each input.
// Gradients in both directions may be undefined, which means zero.
using Backward = std::function<Tensors(at::TensorList inputs, at::TensorList grads, const std::vector<bool>& needed)>;

// Runs `forward` as one autograd node over `inputs`. `differentiable` lists the positions of the outputs that carry a
// gradient. `backward` must not hold on to tensors that autograd tracks.
Tensors with_gradient(at::TensorList inputs, at::IntArrayRef differentiable, c10::function_ref<Tensors()> forward,
                      Backward backward);

// Calls `forward` on copies of `inputs` that autograd tracks, whatever the caller's modes, and returns the gradient of
// each input given that of each output. An undefined one among `grads` means zero.
Tensors pull_back(at::TensorList inputs, at::TensorList grads, c10::function_ref<Tensors(const Tensors&)> forward);

// For an operator whose results are the gradients of `inputs`, given that of forward's result. It states them, and
// returns none if there is no data.
Tensors gradients_of(const Tensors& inputs, const Tensor& grad, c10::function_ref<Tensor(const Tensors&)> forward);

// Returns a tensor that autograd may save inside such a `forward`. One made in inference mode is copied.
Tensor savable(const Tensor& tensor);

}  // namespace ab::kernels
