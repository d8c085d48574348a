// The prefill and decode operators. Each fills in an Inference from its own arguments.
#include "generated/npu/serving.h"
#include "npu/kernels/serving/inference.h"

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

// Fills in the arguments that all the operators have under the same names.
Inference inference_of(const auto& args, int64_t heads, double scale) {
  return {.query = args.query,
          .key = {"key", args.key},
          .value = {"value", args.value},
          .layout = args.input_layout,
          .heads = heads,
          .kv_heads = args.num_key_value_heads,
          .scale = scale,
          .pse_shift = args.pse_shift,
          .atten_mask = args.atten_mask};
}

// The scales of an int8 query and an int8 result. Prefill has other names for those that restore its two products.
Inference with_int8_scales(Inference call, const auto& args, const OptionalTensor& first,
                           const OptionalTensor& second) {
  call.dequant_scale1 = first;
  call.quant_scale1 = args.quant_scale1;
  call.dequant_scale2 = second;
  call.quant_scale2 = args.quant_scale2;
  call.quant_offset2 = args.quant_offset2;
  return call;
}

// Checks and fills in what both versions of the fused operator have.
Inference fused_of(const auto& args, std::string_view op, int64_t heads, double scale,
                   at::OptionalIntArrayRef q_lengths, at::OptionalIntArrayRef kv_lengths) {
  require_fused_layout(args.input_layout);
  // A paged cache and a separate rotary part have other kernels, which take other sizes.
  if (args.input_layout == "TND" && !args.block_table && !args.query_rope && args.query.dim() == 3) {
    const int64_t size = args.query.sym_size(2).maybe_as_int().value_or(64);
    card_refuses(size != 64 && size != 128 && size != 192, op,
                 "in the layout TND a card takes heads of 64, 128 or 192");
  }
  require_range("inner_precise", args.inner_precise, 0, 3);
  require_together("query_rope", args.query_rope.has_value(), "key_rope", args.key_rope.has_value());
  const bool single = has_one_query(args.query, args.input_layout);
  Inference call = inference_of(args, heads, scale);
  call.sparse_mode = args.sparse_mode;
  call.pre_tokens = args.pre_tokens;
  call.next_tokens = args.next_tokens;
  call.decoding = single && !args.query_rope;
  if (!single) call.q_lengths = or_empty(q_lengths);
  call.kv_lengths = or_empty(kv_lengths);
  call.block_table = args.block_table;
  call.block_size = args.block_size;
  call.query_rope = args.query_rope;
  call.key_rope = args.key_rope;
  return call;
}

Tuple<2> only_outputs(const auto& args, int64_t heads, const OptionalTensor& quant_scale, bool wants_lse) {
  require_fused_layout(args.input_layout);
  const Inference call{.query = args.query,
                       .key = {},
                       .value = {"value", args.value},
                       .layout = args.input_layout,
                       .heads = heads,
                       .kv_heads = args.num_key_value_heads,
                       .block_table = args.block_table,
                       .quant_scale2 = quant_scale,
                       .wants_lse = wants_lse};
  std::ignore = yields(results_of([&] { infer(call); }));
  return {};
}

}  // namespace

Tensor serving::npu_prompt_flash_attention(const npu_prompt_flash_attention_args& args) {
  require_choice("input_layout", args.input_layout, {"BSH", "BSND", "BNSD", "BNSD_BSND", "TND"});
  Check("query", args.query).dtype({at::kHalf, at::kBFloat16, at::kChar});
  Check("key", args.key).like(args.query);
  Check("value", args.value).like(args.query);
  Inference call = inference_of(args, args.num_heads, args.scale_value);
  call.sparse_mode = args.sparse_mode;
  call.pre_tokens = args.pre_tokens;
  call.next_tokens = args.next_tokens;
  call.q_lengths = or_empty(args.actual_seq_lengths);
  call.kv_lengths = or_empty(args.actual_seq_lengths_kv);
  call.dequant_name = "deq_scale";
  return std::get<0>(infer(with_int8_scales(call, args, args.deq_scale1, args.deq_scale2)));
}

Tensor serving::npu_incre_flash_attention(const npu_incre_flash_attention_args& args) {
  require_choice("input_layout", args.input_layout, {"BSH", "BSND", "BNSD"});
  require_range("inner_precise", args.inner_precise, 0, 1);
  Check("query", args.query).dtype({at::kHalf, at::kBFloat16, at::kChar});
  require(has_one_query(args.query, args.input_layout), "query must have a sequence length of 1, but its shape is ",
          args.query.sym_sizes());
  Inference call = inference_of(args, args.num_heads, args.scale_value);
  call.decoding = true;
  call.kv_lengths = or_empty(args.actual_seq_lengths);
  call.kv_lengths_name = "actual_seq_lengths";
  call.kv_padding_size = args.kv_padding_size;
  call.block_table = args.block_table;
  call.block_size = args.block_size;
  share_antiquant(call, args.antiquant_scale, args.antiquant_offset, 0);
  return std::get<0>(infer(with_int8_scales(call, args, args.dequant_scale1, args.dequant_scale2)));
}

Tuple<2> serving::npu_fused_infer_attention_score(const npu_fused_infer_attention_score_args& args) {
  Inference call = fused_of(args, "npu::npu_fused_infer_attention_score", args.num_heads, args.scale,
                            args.actual_seq_lengths, args.actual_seq_lengths_kv);
  require_range("antiquant_mode", args.antiquant_mode, 0, 1);
  require_range("key_antiquant_mode", args.key_antiquant_mode, 0, 5);
  require(args.value_antiquant_mode == args.key_antiquant_mode ||
              (args.key_antiquant_mode == 0 && args.value_antiquant_mode == 1),
          "value_antiquant_mode must equal key_antiquant_mode, or be 1 where that is 0");
  unsupported(args.key_rope_antiquant_scale.has_value(), "key_rope_antiquant_scale");
  require_together("key_shared_prefix", args.key_shared_prefix.has_value(), "value_shared_prefix",
                   args.value_shared_prefix.has_value());
  require_together("key_antiquant_scale", args.key_antiquant_scale.has_value(), "value_antiquant_scale",
                   args.value_antiquant_scale.has_value());
  require_together("key_antiquant_offset", args.key_antiquant_offset.has_value(), "value_antiquant_offset",
                   args.value_antiquant_offset.has_value());
  require(args.key_shared_prefix || or_empty(args.actual_shared_prefix_len).empty(),
          "actual_shared_prefix_len needs key_shared_prefix");
  Check("query", args.query).dtype({at::kHalf, at::kBFloat16, at::kChar});
  call.key = {.name = "key",
              .tensor = args.key,
              .shared_prefix = args.key_shared_prefix,
              .scale = args.key_antiquant_scale,
              .offset = args.key_antiquant_offset,
              .mode = args.key_antiquant_mode,
              .scale_name = "key_antiquant_scale",
              .offset_name = "key_antiquant_offset"};
  call.value = {.name = "value",
                .tensor = args.value,
                .shared_prefix = args.value_shared_prefix,
                .scale = args.value_antiquant_scale,
                .offset = args.value_antiquant_offset,
                .mode = args.value_antiquant_mode,
                .scale_name = "value_antiquant_scale",
                .offset_name = "value_antiquant_offset"};
  call.prefix_length = or_empty(args.actual_shared_prefix_len);
  if (!has_one_query(args.query, args.input_layout)) call.query_padding_size = args.query_padding_size;
  call.kv_padding_size = args.kv_padding_size;
  // The separate key and value parameters take precedence over the shared ones.
  if (!args.key_antiquant_scale && !args.key_antiquant_offset)
    share_antiquant(call, args.antiquant_scale, args.antiquant_offset, args.antiquant_mode);
  call.wants_lse = args.softmax_lse_flag;
  return infer(with_int8_scales(call, args, args.dequant_scale1, args.dequant_scale2));
}

Tuple<2> serving::npu_fused_infer_attention_score_v2(const npu_fused_infer_attention_score_v2_args& args) {
  Inference call = fused_of(args, "npu::npu_fused_infer_attention_score_v2", args.num_query_heads, args.softmax_scale,
                            args.actual_seq_qlen, args.actual_seq_kvlen);
  require_range("num_query_heads", args.num_query_heads, 1, 256);
  require_range("key_quant_mode", args.key_quant_mode, 0, 5);
  require(args.value_quant_mode == args.key_quant_mode || (args.key_quant_mode == 0 && args.value_quant_mode == 1),
          "value_quant_mode must equal key_quant_mode, or be 1 where that is 0");
  unsupported(args.dequant_scale_query || args.query_quant_mode != 0, "dequant_scale_query or query_quant_mode");
  unsupported(args.dequant_scale_key_rope.has_value(), "dequant_scale_key_rope");
  unsupported(args.quant_scale_p.has_value(), "quant_scale_p");
  require_own_dtype("query_dtype", args.query_dtype, args.query);
  require_own_dtype("key_dtype", args.key_dtype, args.key);
  require_own_dtype("value_dtype", args.value_dtype, args.value);
  require_own_dtype("query_rope_dtype", args.query_rope_dtype, args.query_rope);
  require_own_dtype("key_rope_dtype", args.key_rope_dtype, args.key_rope);
  require_own_dtype("key_shared_prefix_dtype", args.key_shared_prefix_dtype, {});
  require_own_dtype("value_shared_prefix_dtype", args.value_shared_prefix_dtype, {});
  require_own_dtype("dequant_scale_query_dtype", args.dequant_scale_query_dtype, args.dequant_scale_query);
  require_own_dtype("dequant_scale_key_dtype", args.dequant_scale_key_dtype, args.dequant_scale_key);
  require_own_dtype("dequant_scale_value_dtype", args.dequant_scale_value_dtype, args.dequant_scale_value);
  require_own_dtype("dequant_scale_key_rope_dtype", args.dequant_scale_key_rope_dtype, args.dequant_scale_key_rope);
  require_together("dequant_scale_key", args.dequant_scale_key.has_value(), "dequant_scale_value",
                   args.dequant_scale_value.has_value());
  require(args.quant_scale_out || !args.quant_offset_out, "quant_offset_out needs quant_scale_out");
  Check("query", args.query).dtype(kHalves);
  dtype_argument("out_dtype", args.out_dtype, args.quant_scale_out ? at::kChar : args.query.scalar_type());
  Check("learnable_sink", args.learnable_sink).dtype(kFloats).shape({args.num_query_heads});
  call.key = {.name = "key",
              .tensor = args.key,
              .scale = args.dequant_scale_key,
              .offset = args.dequant_offset_key,
              .mode = args.key_quant_mode,
              .scale_name = "dequant_scale_key",
              .offset_name = "dequant_offset_key"};
  call.value = {.name = "value",
                .tensor = args.value,
                .scale = args.dequant_scale_value,
                .offset = args.dequant_offset_value,
                .mode = args.value_quant_mode,
                .scale_name = "dequant_scale_value",
                .offset_name = "dequant_offset_value"};
  call.q_lengths_name = "actual_seq_qlen";
  call.kv_lengths_name = "actual_seq_kvlen";
  call.quant_scale2 = args.quant_scale_out;
  call.quant_offset2 = args.quant_offset_out;
  call.wants_lse = args.return_softmax_lse;
  call.sink = args.learnable_sink;
  return infer(call);
}

Tuple<2> serving::private_npu_fused_infer_attention_score_infer_output(
    const private_npu_fused_infer_attention_score_infer_output_args& args) {
  return only_outputs(args, args.num_heads, args.quant_scale2, args.softmax_lse_flag);
}

Tuple<2> serving::private_npu_fused_infer_attention_score_v2_infer_output(
    const private_npu_fused_infer_attention_score_v2_infer_output_args& args) {
  require_own_dtype("query_dtype", args.query_dtype, args.query);
  require_own_dtype("value_dtype", args.value_dtype, args.value);
  dtype_argument("out_dtype", args.out_dtype, args.quant_scale_out ? at::kChar : args.query.scalar_type());
  return only_outputs(args, args.num_query_heads, args.quant_scale_out, args.return_softmax_lse);
}

}  // namespace ab::kernels
