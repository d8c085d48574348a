// Sampling tokens.
#include "npu/experts.h"
#include "simulator/kernels/common/kernel.h"

namespace ab::kernels {

Tensor experts::npu_top_k_top_p(const Tensor& logits, const OptionalTensor& p, const OptionalTensor& k) {
  Check("logits", logits).dtype(kFloats).rank(2);
  require(p || k, "p and k must not both be None");
  if (!yields({logits})) return {};
  const int64_t batch = logits.size(0), size = logits.size(1);
  Check("p", p).dtype(kFloats).shape({batch});
  // Servers pass the size of the vocabulary for a request that sets no k.
  Check("k", k).dtype(at::kInt).shape({batch}).values(1, std::max<int64_t>(size, 1024));
  if (logits.numel() == 0) return logits;
  const auto [sorted, order] = f32(logits).sort(/*stable=*/true, 1, /*descending=*/false);
  if (k)
    sorted.masked_fill_(sorted.lt(sorted.gather(1, (size - k->to(at::kLong)).clamp_min(0).unsqueeze(1))), -kInfinity);
  if (p) {
    const Tensor unlikely = sorted.softmax(1).cumsum(1).le(1 - f32(*p).unsqueeze(1));
    unlikely.select(1, -1).fill_(false);
    sorted.masked_fill_(unlikely, -kInfinity);
  }
  return at::empty(logits.sizes(), at::kFloat).scatter_(1, order, sorted);
}

}  // namespace ab::kernels
