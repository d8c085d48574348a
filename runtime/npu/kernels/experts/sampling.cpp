#include "generated/npu/experts.h"
#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

Tensor experts::npu_top_k_top_p(const npu_top_k_top_p_args& args) {
  Check("logits", args.logits).dtype(kFloats).rank(2);
  require(args.p || args.k, "p and k must not both be None");
  if (!yields({args.logits})) return {};
  const int64_t batch = args.logits.size(0), size = args.logits.size(1);
  Check("p", args.p).dtype(kFloats).shape({batch});
  // Servers pass the size of the vocabulary for a request that sets no k.
  Check("k", args.k).dtype(at::kInt).shape({batch}).values(1, std::max<int64_t>(size, 1024));
  if (args.logits.numel() == 0) return args.logits;
  const auto [sorted, order] = f32(args.logits).sort(/*stable=*/true, 1, /*descending=*/false);
  if (args.k)
    sorted.masked_fill_(sorted.lt(sorted.gather(1, (size - args.k->to(at::kLong)).clamp_min(0).unsqueeze(1))),
                        -kInfinity);
  if (args.p) {
    const Tensor unlikely = sorted.softmax(1).cumsum(1).le(1 - f32(*args.p).unsqueeze(1));
    unlikely.select(1, -1).fill_(false);
    sorted.masked_fill_(unlikely, -kInfinity);
  }
  return at::empty(args.logits.sizes(), at::kFloat).scatter_(1, order, sorted);
}

Tuple<2> experts::npu_top_k_top_p_sample(const npu_top_k_top_p_sample_args& args) {
  const std::string_view method = args.post_sample.value_or("qSample");
  require_choice("post_sample", method, {"qSample", "multiNomial", "None"});
  unsupported(args.q && method == "multiNomial", "q with post_sample 'multiNomial'");
  require_range("ks_max", args.ks_max.value_or(1024), 1, 1024);
  Check("logits", args.logits).dtype(kFloats).rank(2);
  require_positive("the size of the vocabulary", args.logits.sym_size(1));
  const Shape batch{args.logits.sym_size(0)};
  Check("top_k", args.top_k).dtype(at::kInt).shape(batch);
  Check("top_p", args.top_p).dtype(kFloats).shape(batch);
  Check("min_ps", args.min_ps).dtype(kFloats).shape(batch);
  Check("q", args.q).dtype(at::kFloat).shape(args.logits);
  if (!yields({{batch, at::kLong}, {args.logits, at::kFloat}})) return {};

  guessing(args.q.has_value(), "q of npu_top_k_top_p_sample goes by rank in a filtered row, and otherwise by token");
  const double filler = args.input_is_logits == false ? 0 : -kInfinity;
  const auto [sorted, order] = f32(args.logits).sort(/*stable=*/true, 1, /*descending=*/true);
  const Tensor rank = at::arange(args.logits.size(1), at::kLong), k = args.top_k.unsqueeze(1),
               p = f32(args.top_p).unsqueeze(1);
  const Tensor limited = k.gt(0) & k.le(std::min(args.logits.size(1), ceil_div(args.ks_max.value_or(1024), 8) * 8));
  Tensor dropped = limited & rank.ge(k), weights = sorted.masked_fill(dropped, filler);
  if (args.input_is_logits != false) weights = weights.softmax(1);
  dropped |= p.lt(1) & (weights.cumsum(1) - weights).gt(p);
  if (args.min_ps)
    dropped |= weights.lt(weights.slice(1, 0, 1) * args.min_ps->unsqueeze(1)) | args.min_ps->ge(1).unsqueeze(1);
  dropped.select(1, 0).fill_(false);
  weights = weights.masked_fill(dropped, 0);
  if (args.q && method == "qSample") {
    // A row that nothing filters counts as unsorted, so that row's noise is indexed by token and not by rank.
    const Tensor noise = at::where(limited | p.lt(1), *args.q, args.q->gather(1, order));
    weights = weights / (noise.abs() + args.eps.value_or(1e-8));
  }
  const Tensor chosen =
      method == "multiNomial" ? weights.multinomial(1, false, args.generator) : weights.argmax(1, true);
  return {order.gather(1, chosen), args.is_need_logits == true
                                       ? at::empty_like(sorted).scatter_(1, order, sorted.masked_fill(dropped, filler))
                                       : Tensor()};
}

}  // namespace ab::kernels
