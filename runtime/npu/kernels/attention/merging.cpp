// Joining attention that was computed over parts of the keys.
#include "generated/npu/attention.h"
#include "npu/kernels/common/attention_layout.h"

namespace ab::kernels {

Tuple<2> attention::npu_attention_update(const npu_attention_update_args& args) {
  require_range("update_type", args.update_type, 0, 1);
  require_range("the length of lse", std::ssize(args.lse), 1, 16);
  require(args.local_out.size() == args.lse.size(), "lse and local_out must be equally long");
  for (const Tensor& part : args.local_out) Check("local_out", part).dtype(kFloats).rank(2).same(args.local_out[0]);
  for (const Tensor& part : args.lse) Check("lse", part).dtype(at::kFloat).shape({args.local_out[0].sym_size(0)});
  if (!yields({args.local_out[0], args.update_type ? Result(args.lse[0]) : nothing()})) return {};
  const auto [out, total] = merge_attention(args.local_out, args.lse);
  return {out, args.update_type ? total : Tensor()};
}

Tuple<3> attention::npu_ring_attention_update(const npu_ring_attention_update_args& args) {
  require_choice("input_layout", args.input_layout, {"SBH", "TND"});
  require_choice("input_softmax_layout", args.input_softmax_layout, {"", "SBH", "TND"});
  const bool packed = args.input_layout == "TND";
  require_together("input_layout TND", packed, "actual_seq_qlen", args.actual_seq_qlen.has_value());
  Check("prev_attn_out", args.prev_attn_out).dtype(kFloats).rank(3);
  Check("cur_attn_out", args.cur_attn_out).same(args.prev_attn_out);
  const Shape sizes = args.prev_attn_out;
  Check("prev_softmax_max", args.prev_softmax_max)
      .dtype(at::kFloat)
      .shape(packed ? sizes.with(2, 8) : Shape{sizes[1], kAny, sizes[0], 8});
  require_positive("the number of heads", args.prev_softmax_max.sym_size(1));
  Check("prev_softmax_sum", args.prev_softmax_sum).same(args.prev_softmax_max);
  Check("cur_softmax_max", args.cur_softmax_max).same(args.prev_softmax_max);
  Check("cur_softmax_sum", args.cur_softmax_sum).same(args.prev_softmax_max);
  if (!yields({args.prev_attn_out, args.prev_softmax_max, args.prev_softmax_max})) return {};

  guessing(packed && args.input_softmax_layout != "TND", "TND softmax statistics are head-major within each sequence");
  const int64_t heads = args.prev_softmax_max.size(1);
  const Sizes lengths =
      packed ? group_sizes_of("actual_seq_qlen", *args.actual_seq_qlen, false, args.prev_attn_out.size(0)) : Sizes();
  // As (B, N, S).
  const auto log_sum = [&](const Tensor& max, const Tensor& sum) {
    const Tensor logs = max.select(-1, 0) + sum.select(-1, 0).log();
    if (!packed) return logs;
    const Tensor by_head = logs.t().clone();
    int64_t start = 0;
    for (int64_t length : args.input_softmax_layout == "TND" ? Sizes() : lengths) {
      by_head.narrow(1, start, length).copy_(logs.narrow(0, start, length).reshape({heads, length}));
      start += length;
    }
    return by_head.unsqueeze(0);
  };
  const Tensor out = merge_attention({to_bnsd("prev_attn_out", args.prev_attn_out, args.input_layout, heads),
                                      to_bnsd("cur_attn_out", args.cur_attn_out, args.input_layout, heads)},
                                     {log_sum(args.prev_softmax_max, args.prev_softmax_sum),
                                      log_sum(args.cur_softmax_max, args.cur_softmax_sum)})
                         .first;
  const Tensor max = at::maximum(args.prev_softmax_max, args.cur_softmax_max),
               finite = max.clamp_min(std::numeric_limits<float>::lowest());
  return {from_bnsd(out, args.input_layout, at::kFloat), max,
          args.prev_softmax_sum * (args.prev_softmax_max - finite).exp() +
              args.cur_softmax_sum * (args.cur_softmax_max - finite).exp()};
}

}  // namespace ab::kernels
