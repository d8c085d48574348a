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

std::tuple<Tensor, Tensor> experts::npu_top_k_top_p_sample(
    const Tensor& logits, const Tensor& top_k, const Tensor& top_p, const OptionalTensor& q, std::optional<double> eps,
    std::optional<bool> is_need_logits, std::optional<int64_t> /*top_k_guess*/, const OptionalTensor& min_ps,
    std::optional<int64_t> ks_max, std::optional<bool> input_is_logits, std::optional<std::string_view> post_sample,
    const std::optional<at::Generator>& generator) {
  const std::string_view method = post_sample.value_or("qSample");
  require_choice("post_sample", method, {"qSample", "multiNomial", "None"});
  unsupported(q && method == "multiNomial", "q with post_sample 'multiNomial'");
  require_range("ks_max", ks_max.value_or(1024), 1, 1024);
  Check("logits", logits).dtype(kFloats).rank(2);
  require_positive("the size of the vocabulary", logits.sym_size(1));
  const Shape batch{logits.sym_size(0)};
  Check("top_k", top_k).dtype(at::kInt).shape(batch);
  Check("top_p", top_p).dtype(kFloats).shape(batch);
  Check("min_ps", min_ps).dtype(kFloats).shape(batch);
  Check("q", q).dtype(at::kFloat).shape(logits);
  if (!yields({{batch, at::kLong}, {logits, at::kFloat}})) return {};

  guessing(q.has_value(), "q of npu_top_k_top_p_sample goes by rank in a filtered row, and otherwise by token");
  const double filler = input_is_logits == false ? 0 : -kInfinity;
  const auto [sorted, order] = f32(logits).sort(/*stable=*/true, 1, /*descending=*/true);
  const Tensor rank = at::arange(logits.size(1), at::kLong), k = top_k.unsqueeze(1), p = f32(top_p).unsqueeze(1);
  const Tensor limited = k.gt(0) & k.le(std::min(logits.size(1), ceil_div(ks_max.value_or(1024), 8) * 8));
  Tensor dropped = limited & rank.ge(k), weights = sorted.masked_fill(dropped, filler);
  if (input_is_logits != false) weights = weights.softmax(1);
  dropped |= p.lt(1) & (weights.cumsum(1) - weights).gt(p);
  if (min_ps) dropped |= weights.lt(weights.slice(1, 0, 1) * min_ps->unsqueeze(1)) | min_ps->ge(1).unsqueeze(1);
  dropped.select(1, 0).fill_(false);
  weights = weights.masked_fill(dropped, 0);
  if (q && method == "qSample") {
    // A row that nothing filters is never sorted, so its noise goes by token and not by rank.
    const Tensor noise = at::where(limited | p.lt(1), *q, q->gather(1, order));
    weights = weights / (noise.abs() + eps.value_or(1e-8));
  }
  const Tensor chosen = method == "multiNomial" ? weights.multinomial(1, false, generator) : weights.argmax(1, true);
  return {order.gather(1, chosen), is_need_logits == true
                                       ? at::empty_like(sorted).scatter_(1, order, sorted.masked_fill(dropped, filler))
                                       : Tensor()};
}

}  // namespace ab::kernels
