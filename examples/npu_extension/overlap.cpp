// An operator that computes two halves of a sum at once, one of them on a side stream.
#include <ATen/core/Tensor.h>
#include <torch/library.h>
#include <torch_npu/csrc/core/npu/NPUEvent.h>
#include <torch_npu/csrc/core/npu/NPUGuard.h>

namespace {

at::Tensor two_products(const at::Tensor& x, const at::Tensor& left, const at::Tensor& right, bool mended) {
  const c10_npu::NPUGuard device(x.device());
  const c10_npu::NPUStream caller = c10_npu::getCurrentNPUStream();
  const c10_npu::NPUStream side = c10_npu::getNPUStreamFromPool();

  c10_npu::NPUEvent inputs_ready, product_ready;
  inputs_ready.record(caller);
  inputs_ready.block(side);

  at::Tensor second;
  {
    const c10_npu::NPUStreamGuard on_side(side);
    second = x.matmul(right);
    product_ready.record();
  }
  const at::Tensor first = x.matmul(left);

  if (mended) {
    product_ready.block(caller);
    // The side stream's allocator must not hand this memory out while the caller's stream still reads it.
    second.record_stream(caller);
  }
  return first.add(second);
}

}  // namespace

TORCH_LIBRARY(overlap, library) { library.def("two_products", &two_products); }
