// An ordinary PyTorch extension: it knows nothing of atenbind.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

at::Tensor scale(const at::Tensor& self, double factor, const std::optional<at::Tensor>& shift) {
  const at::Tensor scaled = self.mul(factor);
  return shift ? scaled.add(*shift) : scaled;
}

}  // namespace

// Written in terms of other operators, so it has gradients and runs on every device.
TORCH_LIBRARY(mylib, library) {
  library.def("scale(Tensor self, float factor=2.0, *, Tensor? shift=None) -> Tensor", scale);
}
