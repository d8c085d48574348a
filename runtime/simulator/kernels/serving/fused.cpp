// The prefill and decode operators, each a way to fill in an Inference.
#include "npu/serving.h"
#include "simulator/kernels/serving/inference.h"

namespace ab::kernels {
namespace {

bool has_one_query(const Tensor& query, std::string_view layout) {
  Check("query", query).rank(3, 4);
  return layout[0] == 'B' && query.sym_size(layout.starts_with("BNSD") ? 2 : 1).maybe_as_int() == 1;
}

// antiquant_scale and antiquant_offset hold the parameters of key, then those of value.
void share_antiquant(Inference& call, const OptionalTensor& scale, const OptionalTensor& offset, int64_t mode) {
  require(scale || !offset, "antiquant_offset needs antiquant_scale");
  if (!scale || !has_data()) return;
  require(scale->dim() > 0 && scale->size(0) == 2,
          "antiquant_scale must have 2 along its first axis, for key and value");
  Check("antiquant_offset", offset).shape(scale->sizes());
  int64_t index = 0;
  for (KvOperand* operand : {&call.key, &call.value}) {
    operand->scale = (*scale)[index];
    if (offset) operand->offset = (*offset)[index];
    operand->mode = mode;
    operand->scale_name = "antiquant_scale";
    operand->offset_name = "antiquant_offset";
    ++index;
  }
}

void require_fused_layout(std::string_view input_layout) {
  require_choice("input_layout", input_layout,
                 {"BSH", "BSND", "BNSD", "BNSD_BSND", "BSND_BNSD", "BSH_BNSD", "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD",
                  "TND", "NTD", "TND_NTD", "NTD_TND"});
}

}  // namespace

Tensor serving::npu_prompt_flash_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                           const OptionalTensor& /*padding_mask*/, const OptionalTensor& atten_mask,
                                           const OptionalTensor& pse_shift, at::OptionalIntArrayRef actual_seq_lengths,
                                           const OptionalTensor& deq_scale1, const OptionalTensor& quant_scale1,
                                           const OptionalTensor& deq_scale2, const OptionalTensor& quant_scale2,
                                           const OptionalTensor& quant_offset2, int64_t num_heads, double scale_value,
                                           int64_t pre_tokens, int64_t next_tokens, std::string_view input_layout,
                                           int64_t num_key_value_heads, at::OptionalIntArrayRef actual_seq_lengths_kv,
                                           int64_t sparse_mode) {
  require_choice("input_layout", input_layout, {"BSH", "BSND", "BNSD", "BNSD_BSND", "TND"});
  Check("query", query).dtype({at::kHalf, at::kBFloat16, at::kChar});
  Check("key", key).like(query);
  Check("value", value).like(query);
  return std::get<0>(infer({.query = query,
                            .key = {"key", key},
                            .value = {"value", value},
                            .layout = input_layout,
                            .heads = num_heads,
                            .kv_heads = num_key_value_heads,
                            .scale = scale_value,
                            .pse_shift = pse_shift,
                            .atten_mask = atten_mask,
                            .sparse_mode = sparse_mode,
                            .pre_tokens = pre_tokens,
                            .next_tokens = next_tokens,
                            .q_lengths = or_empty(actual_seq_lengths),
                            .kv_lengths = or_empty(actual_seq_lengths_kv),
                            .dequant_scale1 = deq_scale1,
                            .quant_scale1 = quant_scale1,
                            .dequant_scale2 = deq_scale2,
                            .quant_scale2 = quant_scale2,
                            .quant_offset2 = quant_offset2,
                            .dequant_name = "deq_scale"}));
}

Tensor serving::npu_incre_flash_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                          const OptionalTensor& /*padding_mask*/, const OptionalTensor& atten_mask,
                                          const OptionalTensor& pse_shift, at::OptionalIntArrayRef actual_seq_lengths,
                                          const OptionalTensor& antiquant_scale, const OptionalTensor& antiquant_offset,
                                          const OptionalTensor& block_table, const OptionalTensor& dequant_scale1,
                                          const OptionalTensor& quant_scale1, const OptionalTensor& dequant_scale2,
                                          const OptionalTensor& quant_scale2, const OptionalTensor& quant_offset2,
                                          const OptionalTensor& kv_padding_size, int64_t num_heads, double scale_value,
                                          std::string_view input_layout, int64_t num_key_value_heads,
                                          int64_t block_size, int64_t inner_precise) {
  require_choice("input_layout", input_layout, {"BSH", "BSND", "BNSD"});
  require_range("inner_precise", inner_precise, 0, 1);
  Check("query", query).dtype({at::kHalf, at::kBFloat16, at::kChar});
  require(has_one_query(query, input_layout), "query must have a sequence length of 1, but its shape is ",
          query.sym_sizes());
  Inference call{.query = query,
                 .key = {"key", key},
                 .value = {"value", value},
                 .layout = input_layout,
                 .heads = num_heads,
                 .kv_heads = num_key_value_heads,
                 .scale = scale_value,
                 .pse_shift = pse_shift,
                 .atten_mask = atten_mask,
                 .decoding = true,
                 .kv_lengths = or_empty(actual_seq_lengths),
                 .kv_lengths_name = "actual_seq_lengths",
                 .kv_padding_size = kv_padding_size,
                 .block_table = block_table,
                 .block_size = block_size,
                 .dequant_scale1 = dequant_scale1,
                 .quant_scale1 = quant_scale1,
                 .dequant_scale2 = dequant_scale2,
                 .quant_scale2 = quant_scale2,
                 .quant_offset2 = quant_offset2};
  share_antiquant(call, antiquant_scale, antiquant_offset, 0);
  return std::get<0>(infer(call));
}

std::tuple<Tensor, Tensor> serving::npu_fused_infer_attention_score(
    const Tensor& query, const Tensor& key, const Tensor& value, const OptionalTensor& pse_shift,
    const OptionalTensor& atten_mask, at::OptionalIntArrayRef actual_seq_lengths,
    at::OptionalIntArrayRef actual_seq_lengths_kv, const OptionalTensor& dequant_scale1,
    const OptionalTensor& quant_scale1, const OptionalTensor& dequant_scale2, const OptionalTensor& quant_scale2,
    const OptionalTensor& quant_offset2, const OptionalTensor& antiquant_scale, const OptionalTensor& antiquant_offset,
    const OptionalTensor& key_antiquant_scale, const OptionalTensor& key_antiquant_offset,
    const OptionalTensor& value_antiquant_scale, const OptionalTensor& value_antiquant_offset,
    const OptionalTensor& block_table, const OptionalTensor& query_padding_size, const OptionalTensor& kv_padding_size,
    const OptionalTensor& key_shared_prefix, const OptionalTensor& value_shared_prefix,
    at::OptionalIntArrayRef actual_shared_prefix_len, const OptionalTensor& query_rope, const OptionalTensor& key_rope,
    const OptionalTensor& key_rope_antiquant_scale, int64_t num_heads, double scale, int64_t pre_tokens,
    int64_t next_tokens, std::string_view input_layout, int64_t num_key_value_heads, int64_t sparse_mode,
    int64_t inner_precise, int64_t block_size, int64_t antiquant_mode, int64_t key_antiquant_mode,
    int64_t value_antiquant_mode, bool softmax_lse_flag) {
  require_fused_layout(input_layout);
  require_range("inner_precise", inner_precise, 0, 3);
  require_range("antiquant_mode", antiquant_mode, 0, 1);
  require_range("key_antiquant_mode", key_antiquant_mode, 0, 5);
  require(value_antiquant_mode == key_antiquant_mode || (key_antiquant_mode == 0 && value_antiquant_mode == 1),
          "value_antiquant_mode must equal key_antiquant_mode, or be 1 where that is 0");
  unsupported(key_rope_antiquant_scale.has_value(), "key_rope_antiquant_scale");
  require_together("query_rope", query_rope.has_value(), "key_rope", key_rope.has_value());
  require_together("key_shared_prefix", key_shared_prefix.has_value(), "value_shared_prefix",
                   value_shared_prefix.has_value());
  require_together("key_antiquant_scale", key_antiquant_scale.has_value(), "value_antiquant_scale",
                   value_antiquant_scale.has_value());
  require_together("key_antiquant_offset", key_antiquant_offset.has_value(), "value_antiquant_offset",
                   value_antiquant_offset.has_value());
  require(key_shared_prefix || or_empty(actual_shared_prefix_len).empty(),
          "actual_shared_prefix_len needs key_shared_prefix");
  Check("query", query).dtype({at::kHalf, at::kBFloat16, at::kChar});
  const bool single = has_one_query(query, input_layout);
  Inference call{.query = query,
                 .key = {"key", key, key_shared_prefix, key_antiquant_scale, key_antiquant_offset, key_antiquant_mode,
                         "key_antiquant_scale", "key_antiquant_offset"},
                 .value = {"value", value, value_shared_prefix, value_antiquant_scale, value_antiquant_offset,
                           value_antiquant_mode, "value_antiquant_scale", "value_antiquant_offset"},
                 .layout = input_layout,
                 .heads = num_heads,
                 .kv_heads = num_key_value_heads,
                 .scale = scale,
                 .pse_shift = pse_shift,
                 .atten_mask = atten_mask,
                 .sparse_mode = sparse_mode,
                 .pre_tokens = pre_tokens,
                 .next_tokens = next_tokens,
                 .decoding = single && !query_rope,
                 .q_lengths = single ? at::IntArrayRef() : or_empty(actual_seq_lengths),
                 .kv_lengths = or_empty(actual_seq_lengths_kv),
                 .prefix_length = or_empty(actual_shared_prefix_len),
                 .query_padding_size = single ? std::nullopt : query_padding_size,
                 .kv_padding_size = kv_padding_size,
                 .block_table = block_table,
                 .block_size = block_size,
                 .query_rope = query_rope,
                 .key_rope = key_rope,
                 .dequant_scale1 = dequant_scale1,
                 .quant_scale1 = quant_scale1,
                 .dequant_scale2 = dequant_scale2,
                 .quant_scale2 = quant_scale2,
                 .quant_offset2 = quant_offset2};
  // The separate parameters win when both forms are given.
  if (!key_antiquant_scale && !key_antiquant_offset)
    share_antiquant(call, antiquant_scale, antiquant_offset, antiquant_mode);
  call.wants_lse = softmax_lse_flag;
  return infer(call);
}

std::tuple<Tensor, Tensor> serving::npu_fused_infer_attention_score_v2(
    const Tensor& query, const Tensor& key, const Tensor& value, const OptionalTensor& query_rope,
    const OptionalTensor& key_rope, const OptionalTensor& pse_shift, const OptionalTensor& atten_mask,
    at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen,
    const OptionalTensor& block_table, const OptionalTensor& dequant_scale_query,
    const OptionalTensor& dequant_scale_key, const OptionalTensor& dequant_offset_key,
    const OptionalTensor& dequant_scale_value, const OptionalTensor& dequant_offset_value,
    const OptionalTensor& dequant_scale_key_rope, const OptionalTensor& quant_scale_out,
    const OptionalTensor& quant_offset_out, const OptionalTensor& quant_scale_p, const OptionalTensor& learnable_sink,
    int64_t num_query_heads, int64_t num_key_value_heads, double softmax_scale, int64_t pre_tokens, int64_t next_tokens,
    std::string_view input_layout, int64_t sparse_mode, int64_t block_size, int64_t query_quant_mode,
    int64_t key_quant_mode, int64_t value_quant_mode, int64_t inner_precise, bool return_softmax_lse,
    std::optional<int64_t> query_dtype, std::optional<int64_t> key_dtype, std::optional<int64_t> value_dtype,
    std::optional<int64_t> query_rope_dtype, std::optional<int64_t> key_rope_dtype,
    std::optional<int64_t> key_shared_prefix_dtype, std::optional<int64_t> value_shared_prefix_dtype,
    std::optional<int64_t> dequant_scale_query_dtype, std::optional<int64_t> dequant_scale_key_dtype,
    std::optional<int64_t> dequant_scale_value_dtype, std::optional<int64_t> dequant_scale_key_rope_dtype,
    std::optional<int64_t> out_dtype) {
  require_fused_layout(input_layout);
  require_range("num_query_heads", num_query_heads, 1, 256);
  require_range("inner_precise", inner_precise, 0, 3);
  require_range("key_quant_mode", key_quant_mode, 0, 5);
  require(value_quant_mode == key_quant_mode || (key_quant_mode == 0 && value_quant_mode == 1),
          "value_quant_mode must equal key_quant_mode, or be 1 where that is 0");
  unsupported(dequant_scale_query || query_quant_mode != 0, "dequant_scale_query or query_quant_mode");
  unsupported(dequant_scale_key_rope.has_value(), "dequant_scale_key_rope");
  unsupported(quant_scale_p.has_value(), "quant_scale_p");
  require_own_dtype("query_dtype", query_dtype, query);
  require_own_dtype("key_dtype", key_dtype, key);
  require_own_dtype("value_dtype", value_dtype, value);
  require_own_dtype("query_rope_dtype", query_rope_dtype, query_rope);
  require_own_dtype("key_rope_dtype", key_rope_dtype, key_rope);
  require_own_dtype("key_shared_prefix_dtype", key_shared_prefix_dtype, {});
  require_own_dtype("value_shared_prefix_dtype", value_shared_prefix_dtype, {});
  require_own_dtype("dequant_scale_query_dtype", dequant_scale_query_dtype, dequant_scale_query);
  require_own_dtype("dequant_scale_key_dtype", dequant_scale_key_dtype, dequant_scale_key);
  require_own_dtype("dequant_scale_value_dtype", dequant_scale_value_dtype, dequant_scale_value);
  require_own_dtype("dequant_scale_key_rope_dtype", dequant_scale_key_rope_dtype, dequant_scale_key_rope);
  require_together("query_rope", query_rope.has_value(), "key_rope", key_rope.has_value());
  require_together("dequant_scale_key", dequant_scale_key.has_value(), "dequant_scale_value",
                   dequant_scale_value.has_value());
  require(quant_scale_out || !quant_offset_out, "quant_offset_out needs quant_scale_out");
  Check("query", query).dtype(kHalves);
  dtype_argument("out_dtype", out_dtype, quant_scale_out ? at::kChar : query.scalar_type());
  Check("learnable_sink", learnable_sink).dtype(kFloats).shape({num_query_heads});
  const bool single = has_one_query(query, input_layout);
  return infer({.query = query,
                .key = {"key",
                        key,
                        {},
                        dequant_scale_key,
                        dequant_offset_key,
                        key_quant_mode,
                        "dequant_scale_key",
                        "dequant_offset_key"},
                .value = {"value",
                          value,
                          {},
                          dequant_scale_value,
                          dequant_offset_value,
                          value_quant_mode,
                          "dequant_scale_value",
                          "dequant_offset_value"},
                .layout = input_layout,
                .heads = num_query_heads,
                .kv_heads = num_key_value_heads,
                .scale = softmax_scale,
                .pse_shift = pse_shift,
                .atten_mask = atten_mask,
                .sparse_mode = sparse_mode,
                .pre_tokens = pre_tokens,
                .next_tokens = next_tokens,
                .decoding = single && !query_rope,
                .q_lengths = single ? at::IntArrayRef() : or_empty(actual_seq_qlen),
                .kv_lengths = or_empty(actual_seq_kvlen),
                .q_lengths_name = "actual_seq_qlen",
                .kv_lengths_name = "actual_seq_kvlen",
                .block_table = block_table,
                .block_size = block_size,
                .query_rope = query_rope,
                .key_rope = key_rope,
                .quant_scale2 = quant_scale_out,
                .quant_offset2 = quant_offset_out,
                .wants_lse = return_softmax_lse,
                .sink = learnable_sink});
}

}  // namespace ab::kernels
