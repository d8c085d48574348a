// Joining attention that was computed over parts of the keys.
#include "npu/attention.h"
#include "simulator/kernels/common/attention_layout.h"

namespace ab::kernels {

std::tuple<Tensor, Tensor> attention::npu_attention_update(at::TensorList lse, at::TensorList local_out,
                                                           int64_t update_type) {
  require_range("update_type", update_type, 0, 1);
  require_range("the length of lse", std::ssize(lse), 1, 16);
  require(local_out.size() == lse.size(), "lse and local_out must be equally long");
  for (const Tensor& part : local_out) Check("local_out", part).dtype(kFloats).rank(2).same(local_out[0]);
  for (const Tensor& part : lse) Check("lse", part).dtype(at::kFloat).shape({local_out[0].sym_size(0)});
  if (!yields({local_out[0], update_type ? Result(lse[0]) : nothing()})) return {};
  const auto [out, total] = merge_attention(local_out, lse);
  return {out, update_type ? total : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> attention::npu_ring_attention_update(
    const Tensor& prev_attn_out, const Tensor& prev_softmax_max, const Tensor& prev_softmax_sum,
    const Tensor& cur_attn_out, const Tensor& cur_softmax_max, const Tensor& cur_softmax_sum,
    const OptionalTensor& actual_seq_qlen, std::string_view input_layout, std::string_view input_softmax_layout) {
  require_choice("input_layout", input_layout, {"SBH", "TND"});
  require_choice("input_softmax_layout", input_softmax_layout, {"", "SBH", "TND"});
  const bool packed = input_layout == "TND";
  require_together("input_layout TND", packed, "actual_seq_qlen", actual_seq_qlen.has_value());
  Check("prev_attn_out", prev_attn_out).dtype(kFloats).rank(3);
  Check("cur_attn_out", cur_attn_out).same(prev_attn_out);
  const Shape sizes = prev_attn_out;
  Check("prev_softmax_max", prev_softmax_max)
      .dtype(at::kFloat)
      .shape(packed ? sizes.with(2, 8) : Shape{sizes[1], kAny, sizes[0], 8});
  require_positive("the number of heads", prev_softmax_max.sym_size(1));
  Check("prev_softmax_sum", prev_softmax_sum).same(prev_softmax_max);
  Check("cur_softmax_max", cur_softmax_max).same(prev_softmax_max);
  Check("cur_softmax_sum", cur_softmax_sum).same(prev_softmax_max);
  if (!yields({prev_attn_out, prev_softmax_max, prev_softmax_max})) return {};

  guessing(packed && input_softmax_layout != "TND", "TND softmax statistics are head-major within each sequence");
  const int64_t heads = prev_softmax_max.size(1);
  const Sizes lengths =
      packed ? group_sizes_of("actual_seq_qlen", *actual_seq_qlen, false, prev_attn_out.size(0)) : Sizes();
  // As (B, N, S).
  const auto log_sum = [&](const Tensor& max, const Tensor& sum) {
    const Tensor logs = max.select(-1, 0) + sum.select(-1, 0).log();
    if (!packed) return logs;
    const Tensor by_head = logs.t().clone();
    int64_t start = 0;
    for (int64_t length : input_softmax_layout == "TND" ? Sizes() : lengths) {
      by_head.narrow(1, start, length).copy_(logs.narrow(0, start, length).reshape({heads, length}));
      start += length;
    }
    return by_head.unsqueeze(0);
  };
  const Tensor out =
      merge_attention({to_bnsd("prev_attn_out", prev_attn_out, input_layout, heads),
                       to_bnsd("cur_attn_out", cur_attn_out, input_layout, heads)},
                      {log_sum(prev_softmax_max, prev_softmax_sum), log_sum(cur_softmax_max, cur_softmax_sum)})
          .first;
  const Tensor max = at::maximum(prev_softmax_max, cur_softmax_max),
               finite = max.clamp_min(std::numeric_limits<float>::lowest());
  return {from_bnsd(out, input_layout, at::kFloat), max,
          prev_softmax_sum * (prev_softmax_max - finite).exp() + cur_softmax_sum * (cur_softmax_max - finite).exp()};
}

}  // namespace ab::kernels
