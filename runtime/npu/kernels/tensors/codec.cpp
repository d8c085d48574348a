// Lossless packing of floats. A card's format is not published, so this one stores the bytes as they are.
#include "generated/npu/tensors.h"
#include "npu/kernels/common/kernel.h"
#include "npu/simulator/execution/body.h"

namespace ab::kernels {
namespace {

Tensor bytes_of(const Tensor& x) { return x.clone(at::MemoryFormat::Contiguous).flatten().view(at::kByte); }

// Negative padding cuts off what does not fit.
Tensor fill_bytes(const Tensor& x, const Tensor& bytes) {
  const int64_t padding = static_cast<int64_t>(x.nbytes()) - bytes.numel();
  return x.copy_(at::constant_pad_nd(bytes.flatten(), {0, padding}).view(x.scalar_type()).view(x.sizes()));
}

void check_packing(const auto& args, const Tensor& x) {
  unsupported(device::saturates(), "packing floats in the mode that saturates them");
  Check("the unpacked tensor", x).dtype(kFloats);
  Check("pdf", args.pdf).dtype(at::kInt).elements({256});
  for (const Tensor& part : {args.mantissa, args.fixed, args.var}) Check("mantissa, fixed and var", part).like(x);
  if (!has_data()) return;
  Check("mantissa", args.mantissa).elements({x.numel() - x.numel() / x.element_size()});
  require(args.fixed.nbytes() + args.var.nbytes() >= static_cast<size_t>(x.numel()),
          "fixed and var must have a byte for each element");
}

}  // namespace

Tuple<4> tensors::npu_hans_encode_out(const npu_hans_encode_out_args& args) {
  check_packing(args, args.input);
  if (!yields({itself(args.pdf), itself(args.mantissa), itself(args.fixed), itself(args.var)})) return {};
  const Tensor bytes = bytes_of(args.input).view({-1, args.input.element_size()}), high = bytes.select(1, -1);
  if (args.statistic) args.pdf.copy_(high.bincount({}, 256).view(args.pdf.sizes()));
  return {args.pdf, fill_bytes(args.mantissa, bytes.slice(1, 0, -1)), fill_bytes(args.fixed, high),
          fill_bytes(args.var, high.slice(0, args.fixed.nbytes()))};
}

Tensor tensors::npu_hans_decode_out(const npu_hans_decode_out_args& args) {
  check_packing(args, args.out);
  if (!yields({itself(args.out)})) return {};
  const int64_t count = args.out.numel(), low = args.out.element_size() - 1;
  const Tensor high = at::cat({bytes_of(args.fixed), bytes_of(args.var)}).slice(0, 0, count);
  return fill_bytes(
      args.out, at::cat({bytes_of(args.mantissa).slice(0, 0, count * low).view({count, low}), high.unsqueeze(1)}, 1));
}

}  // namespace ab::kernels
