// The older float16 attention operators.
#include "npu/attention.h"
#include "simulator/kernels/common/attention_layout.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {

Tensor attention::npu_fused_attention_score(const Tensor& query_layer, const Tensor& key_layer,
                                            const Tensor& value_layer, const Tensor& attention_mask,
                                            const at::Scalar& scale, double keep_prob, bool query_transpose,
                                            bool key_transpose, bool bmm_score_transpose_a, bool bmm_score_transpose_b,
                                            bool value_transpose, bool dx_transpose) {
  unsupported(query_transpose, "query_transpose=True");
  unsupported(key_transpose, "key_transpose=True");
  unsupported(bmm_score_transpose_a, "bmm_score_transpose_a=True");
  unsupported(bmm_score_transpose_b, "bmm_score_transpose_b=True");
  unsupported(value_transpose, "value_transpose=True");
  unsupported(dx_transpose, "dx_transpose=True");
  require_probability("keep_prob", keep_prob);
  Check("query_layer", query_layer).dtype(at::kHalf).rank(4);
  Check("value_layer", value_layer).rank(4);
  if (!yields({{{query_layer.sym_size(0) * query_layer.sym_size(2), query_layer.sym_size(1) * value_layer.sym_size(3)},
                at::kHalf}}))
    return {};
  guessing(true, "npu_fused_attention_score adds attention_mask to the scaled scores");
  require(query_layer.numel() > 0, "query_layer must not be empty");
  const int64_t batch = query_layer.size(0), heads = query_layer.size(1);
  Check("key_layer", key_layer).dtype(at::kHalf).shape({batch, heads, kAny, query_layer.size(3)});
  Check("value_layer", value_layer).dtype(at::kHalf).shape({batch, heads, key_layer.size(2), kAny});
  const Sizes scores{batch, heads, query_layer.size(2), key_layer.size(2)};
  Check("attention_mask", attention_mask).dtype(at::kHalf).broadcasts_to(scores);

  AttentionOptions options{.scale = scale.toDouble(), .dropout = {.keep_prob = keep_prob}};
  if (keep_prob < 1) options.dropout.state = draw_random_state();
  const Tensors queries = query_layer.unbind(), keys = key_layer.unbind(), values = value_layer.unbind();
  Tensors outs;
  for (int64_t b = 0; b < batch; ++b, options.dropout.first += heads * scores[2] * scores[3]) {
    outs.push_back(attend({queries[b], keys[b], values[b], attention_mask.expand(scores)[b], {}}, options).out);
  }
  return from_bnsd(at::stack(outs), "BSH", at::kHalf).flatten(0, 1);
}

// It returns its probabilities, so there is nothing for the tiled core to save.
std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> attention::npu_multi_head_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& query_weight, const Tensor& key_weight,
    const Tensor& value_weight, const Tensor& attn_mask, const Tensor& out_proj_weight,
    const OptionalTensor& query_bias, const OptionalTensor& key_bias, const OptionalTensor& value_bias,
    const OptionalTensor& out_proj_bias, const OptionalTensor& dropout_mask, int64_t attn_head_num,
    int64_t attn_dim_per_head, int64_t src_len, int64_t tgt_len, double dropout_prob, bool /*softmax_use_float*/) {
  unsupported(dropout_mask && dropout_mask->numel() > 0, "dropout_mask");
  require_probability("dropout_prob", dropout_prob);
  const auto aligned = [](std::string_view name, int64_t size) {
    require_positive(name, size);
    require(size % 16 == 0, name, " must be a multiple of 16, not ", size);
  };
  aligned("attn_head_num", attn_head_num);
  aligned("attn_dim_per_head", attn_dim_per_head);
  aligned("src_len", src_len);
  aligned("tgt_len", tgt_len);
  const int64_t width = attn_head_num * attn_dim_per_head;
  Check("query", query).dtype(at::kHalf).shape({kAny, width}).multiple(0, tgt_len);
  const Shape per_query{query.sym_size(0) / tgt_len, attn_head_num, tgt_len, attn_dim_per_head};
  const Result keys(per_query.with(2, src_len), at::kHalf), scores(per_query.with(3, src_len), at::kHalf);
  if (!yields(
          {query, {{scores.shape.numel() / 8}, at::kByte}, {per_query, at::kHalf}, keys, keys, scores, scores, query}))
    return {};
  const int64_t batch = query.size(0) / tgt_len;
  Check("key", key).dtype(at::kHalf).shape({batch * src_len, width});
  Check("value", value).dtype(at::kHalf).shape(key.sizes());
  Check("attn_mask", attn_mask).dtype(kHalfOrFloat).broadcasts_to({batch, attn_head_num, tgt_len, src_len});

  const auto project = [&](const std::string& name, const Tensor& x, const Tensor& weight, const OptionalTensor& bias) {
    Check(name + "_weight", weight).dtype(at::kHalf).shape({width, width});
    Check(name + "_bias", bias).dtype(at::kHalf).shape({width});
    return at::linear(f32(x), f32(weight), f32(bias));
  };
  const auto split = [&](const Tensor& x, int64_t length) {
    return x.view({batch, length, attn_head_num, attn_dim_per_head}).transpose(1, 2);
  };
  const Tensor q = split(project("query", query, query_weight, query_bias), tgt_len) / std::sqrt(attn_dim_per_head);
  const Tensor k = split(project("key", key, key_weight, key_bias), src_len);
  const Tensor v = split(project("value", value, value_weight, value_bias), src_len);
  const Tensor softmax = (q.matmul(k.mT()) + attn_mask).softmax(-1);
  const double keep_prob = 1 - dropout_prob;
  const Tensor keep =
      keep_prob < 1 ? keep_mask(softmax.sizes(), keep_prob, draw_random_state()) : at::ones(softmax.sizes(), at::kBool);
  const Tensor dropped = softmax * dropout_factors(keep, keep_prob);
  const Tensor context = from_bnsd(dropped.matmul(v), "BSH", at::kFloat).flatten(0, 1);
  const Tensor y = project("out_proj", context, out_proj_weight, out_proj_bias);

  return {y, pack_bits(keep), q, k, v, softmax, dropped, context};
}

}  // namespace ab::kernels
