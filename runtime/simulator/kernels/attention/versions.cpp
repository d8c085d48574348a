// The operators of training attention, each a way to fill in a Fusion.
#include "npu/attention.h"
#include "simulator/kernels/attention/fusion.h"
#include "simulator/kernels/common/gradient.h"

namespace ab::kernels {
namespace {

RandomState state_of(int64_t seed, int64_t offset) {
  return {static_cast<uint64_t>(seed), static_cast<uint64_t>(offset)};
}

// A forward operator takes seed 0 for none.
std::optional<RandomState> chosen_state(int64_t seed, int64_t offset) {
  return seed ? std::optional(state_of(seed, offset)) : std::nullopt;
}

Sizes integers_in(std::string_view name, const OptionalTensor& tensor) {
  Check(name, tensor).dtype(kIndices).rank(0, 1);
  return tensor && has_data() ? to_sizes(*tensor) : Sizes();
}

// The gradients of the operands that `members` point to, empty for those that are None.
Tensors fusion_gradients(Fusion call, const Tensor& dy, at::ArrayRef<OptionalTensor Fusion::*> members) {
  Tensors inputs{call.query, call.key, call.value};
  std::vector<Result> results(inputs.begin(), inputs.end());
  for (auto member : members)
    results.push_back(call.*member ? Result(*(call.*member)) : nothing(call.query.scalar_type()));
  if (!yields(results)) return Tensors(results.size());
  for (auto member : members) inputs.push_back((call.*member).value_or(at::empty({0}, call.query.scalar_type())));
  for (const Tensor& input : inputs) Check("each operand", input).dtype(kFloats);
  return pull_back(inputs, dy, [&](const Tensors& leaves) {
    std::tie(call.query, call.key, call.value) = std::tie(leaves[0], leaves[1], leaves[2]);
    for (size_t i = 0; i < members.size(); ++i) {
      if (call.*members[i]) call.*members[i] = leaves[3 + i];
    }
    const Tensor out = std::get<0>(fuse(call));
    Check("dy", dy).same(out);
    return Tensors{out};
  });
}

void refuse_start_indices(at::OptionalIntArrayRef q_start_idx, at::OptionalIntArrayRef kv_start_idx) {
  const auto moved = [](at::OptionalIntArrayRef list) { return std::ranges::any_of(or_empty(list), std::identity()); };
  unsupported(moved(q_start_idx) || moved(kv_start_idx), "q_start_idx or kv_start_idx other than 0");
}

}  // namespace

Fused attention::npu_fusion_attention(const Tensor& query, const Tensor& key, const Tensor& value, int64_t head_num,
                                      std::string_view input_layout, const OptionalTensor& pse,
                                      const OptionalTensor& /*padding_mask*/, const OptionalTensor& atten_mask,
                                      double scale, double keep_prob, int64_t pre_tokens, int64_t next_tokens,
                                      int64_t inner_precise, at::OptionalIntArrayRef prefix,
                                      at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen,
                                      int64_t sparse_mode, bool /*gen_mask_parallel*/, bool /*sync*/,
                                      std::string_view softmax_layout, const OptionalTensor& sink,
                                      const OptionalTensor& dropout_mask, int64_t seed, int64_t offset) {
  return fuse({query,
               key,
               value,
               head_num,
               input_layout,
               pse,
               atten_mask,
               scale,
               keep_prob,
               pre_tokens,
               next_tokens,
               inner_precise,
               or_empty(prefix),
               or_empty(actual_seq_qlen),
               or_empty(actual_seq_kvlen),
               sparse_mode,
               softmax_layout,
               sink,
               dropout_mask,
               chosen_state(seed, offset)});
}

Fused attention::npu_fusion_attention_v2(
    const Tensor& query, const Tensor& key, const Tensor& value, int64_t head_num, std::string_view input_layout,
    const OptionalTensor& pse, const OptionalTensor& /*padding_mask*/, const OptionalTensor& atten_mask,
    const OptionalTensor& query_rope, const OptionalTensor& key_rope, double scale, double keep_prob,
    int64_t pre_tokens, int64_t next_tokens, int64_t inner_precise, at::OptionalIntArrayRef prefix,
    at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen, int64_t sparse_mode,
    bool /*gen_mask_parallel*/, bool /*sync*/, int64_t pse_type, at::OptionalIntArrayRef q_start_idx,
    at::OptionalIntArrayRef kv_start_idx, std::string_view softmax_layout, const OptionalTensor& sink,
    const OptionalTensor& dropout_mask, int64_t seed, int64_t offset) {
  refuse_start_indices(q_start_idx, kv_start_idx);
  return fuse({query,
               key,
               value,
               head_num,
               input_layout,
               pse,
               atten_mask,
               scale,
               keep_prob,
               pre_tokens,
               next_tokens,
               inner_precise,
               or_empty(prefix),
               or_empty(actual_seq_qlen),
               or_empty(actual_seq_kvlen),
               sparse_mode,
               softmax_layout,
               sink,
               dropout_mask,
               chosen_state(seed, offset),
               pse_type,
               query_rope,
               key_rope});
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> attention::npu_fusion_attention_v3(
    const Tensor& query, const Tensor& key, const Tensor& value, int64_t head_num, std::string_view input_layout,
    const OptionalTensor& pse, const OptionalTensor& /*padding_mask*/, const OptionalTensor& atten_mask, double scale,
    double keep_prob, int64_t pre_tokens, int64_t next_tokens, int64_t inner_precise, at::OptionalIntArrayRef prefix,
    const OptionalTensor& actual_seq_qlen, const OptionalTensor& actual_seq_kvlen, int64_t sparse_mode,
    bool /*gen_mask_parallel*/, bool /*sync*/, std::string_view softmax_layout, const OptionalTensor& sink) {
  const Sizes q_ends = integers_in("actual_seq_qlen", actual_seq_qlen),
              kv_ends = integers_in("actual_seq_kvlen", actual_seq_kvlen);
  Fusion call{query,          key,        value,       head_num,      input_layout,     pse,    atten_mask, scale,
              keep_prob,      pre_tokens, next_tokens, inner_precise, or_empty(prefix), q_ends, kv_ends,    sparse_mode,
              softmax_layout, sink};
  call.seeds_as_tensors = true;
  const auto [out, max, sum, empty, seed, offset, scores] = fuse(call);
  if (!has_data()) return {};
  return {out, max, sum, empty, at::tensor(seed), at::tensor(offset)};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> attention::npu_fusion_attention_grad(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& dy, int64_t head_num,
    std::string_view input_layout, const OptionalTensor& pse, const OptionalTensor& /*padding_mask*/,
    const OptionalTensor& atten_mask, const OptionalTensor& softmax_max, const OptionalTensor& softmax_sum,
    const OptionalTensor& /*softmax_in*/, const OptionalTensor& attention_in, double scale_value, double keep_prob,
    int64_t pre_tokens, int64_t next_tokens, int64_t inner_precise, int64_t seed, int64_t offset, int64_t /*numels*/,
    at::OptionalIntArrayRef prefix, at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen,
    int64_t sparse_mode, bool /*gen_mask_parallel*/, bool /*sync*/, std::string_view softmax_layout,
    const OptionalTensor& sink) {
  const Tensors d = fusion_gradients({query,
                                      key,
                                      value,
                                      head_num,
                                      input_layout,
                                      pse,
                                      atten_mask,
                                      scale_value,
                                      keep_prob,
                                      pre_tokens,
                                      next_tokens,
                                      inner_precise,
                                      or_empty(prefix),
                                      or_empty(actual_seq_qlen),
                                      or_empty(actual_seq_kvlen),
                                      sparse_mode,
                                      softmax_layout,
                                      sink,
                                      {},
                                      state_of(seed, offset),
                                      1,
                                      {},
                                      {},
                                      softmax_max,
                                      softmax_sum,
                                      attention_in},
                                     dy, {&Fusion::pse, &Fusion::sink});
  return {d[0], d[1], d[2], d[3], d[4]};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> attention::npu_fusion_attention_grad_v2(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& dy, int64_t head_num,
    std::string_view input_layout, const OptionalTensor& pse, const OptionalTensor& /*padding_mask*/,
    const OptionalTensor& atten_mask, const OptionalTensor& softmax_max, const OptionalTensor& softmax_sum,
    const OptionalTensor& /*softmax_in*/, const OptionalTensor& attention_in, const OptionalTensor& query_rope,
    const OptionalTensor& key_rope, double scale_value, double keep_prob, int64_t pre_tokens, int64_t next_tokens,
    int64_t inner_precise, int64_t seed, int64_t offset, int64_t /*numels*/, at::OptionalIntArrayRef prefix,
    at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen, int64_t sparse_mode,
    bool /*gen_mask_parallel*/, bool /*sync*/, int64_t pse_type, at::OptionalIntArrayRef q_start_idx,
    at::OptionalIntArrayRef kv_start_idx, std::string_view softmax_layout, const OptionalTensor& sink) {
  refuse_start_indices(q_start_idx, kv_start_idx);
  const Tensors d = fusion_gradients({query,
                                      key,
                                      value,
                                      head_num,
                                      input_layout,
                                      pse,
                                      atten_mask,
                                      scale_value,
                                      keep_prob,
                                      pre_tokens,
                                      next_tokens,
                                      inner_precise,
                                      or_empty(prefix),
                                      or_empty(actual_seq_qlen),
                                      or_empty(actual_seq_kvlen),
                                      sparse_mode,
                                      softmax_layout,
                                      sink,
                                      {},
                                      state_of(seed, offset),
                                      pse_type,
                                      query_rope,
                                      key_rope,
                                      softmax_max,
                                      softmax_sum,
                                      attention_in},
                                     dy, {&Fusion::pse, &Fusion::query_rope, &Fusion::key_rope, &Fusion::sink});
  return {d[0], d[1], d[2], d[3], d[4], d[5], d[6]};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> attention::npu_fusion_attention_grad_v3(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& dy, int64_t head_num,
    std::string_view input_layout, const OptionalTensor& pse, const OptionalTensor& /*padding_mask*/,
    const OptionalTensor& atten_mask, const OptionalTensor& softmax_max, const OptionalTensor& softmax_sum,
    const OptionalTensor& /*softmax_in*/, const OptionalTensor& attention_in, double scale_value, double keep_prob,
    int64_t pre_tokens, int64_t next_tokens, int64_t inner_precise, const OptionalTensor& seed,
    const OptionalTensor& offset, at::OptionalIntArrayRef prefix, const OptionalTensor& actual_seq_qlen,
    const OptionalTensor& actual_seq_kvlen, int64_t sparse_mode, bool /*gen_mask_parallel*/, bool /*sync*/,
    std::string_view softmax_layout, const OptionalTensor& sink) {
  const Sizes q_ends = integers_in("actual_seq_qlen", actual_seq_qlen),
              kv_ends = integers_in("actual_seq_kvlen", actual_seq_kvlen);
  const auto number = [](std::string_view name, const OptionalTensor& tensor) {
    const Sizes values = integers_in(name, tensor);
    return values.empty() ? 0 : values[0];
  };
  return npu_fusion_attention_grad(query, key, value, dy, head_num, input_layout, pse, {}, atten_mask, softmax_max,
                                   softmax_sum, {}, attention_in, scale_value, keep_prob, pre_tokens, next_tokens,
                                   inner_precise, number("seed", seed), number("offset", offset), 0, prefix, q_ends,
                                   kv_ends, sparse_mode, false, false, softmax_layout, sink);
}

}  // namespace ab::kernels
