// The atb attention operators. Each fills in a Ragged from its own arguments.
#include "atenbind_types.h"
#include "generated/npu/ragged.h"
#include "npu/kernels/common/attention_core.h"
#include "npu/kernels/ragged/ragged.h"

namespace ab::kernels {
namespace {

void check_operands(const Tensor& query, const Tensor& key, const Tensor& value) {
  Check("query", query).dtype(kHalves).rank(2, 3);
  Check("key", key).like(query);
  Check("value", value).like(query);
}

void write_output(const Tensor& out, const Tensor& result) {
  Check("out", out).dtype(kHalves).shapes({result, Shape(result).with(1, result.size(1) * result.size(2)).without(2)});
  out.copy_(result.view(out.sizes()));
}

// For the operators that write `out`, whether or not they return it.
Tensor attend_into(const Tensor& out, const Ragged& call) {
  check_operands(call.query, call.key, call.value);
  Check("out", out).like(call.query);
  if (yields({itself(out)})) write_output(out, attend_ragged(call).first);
  return out;
}

// ATB's numbers for the masks of its prefill operators.
Masking prefill_masking(int64_t mask_type) {
  require_range("mask_type", mask_type, 0, 8);
  unsupported(mask_type > 5, "a left-aligned or sliding-window mask_type");
  return std::array{Masking::kNone,   Masking::kPlain, Masking::kBias,
                    Masking::kCausal, Masking::kAlibi, Masking::kAlibiRoot}[mask_type];
}

Ragged prefill(const auto& args, Masking masking = Masking::kNone, const OptionalTensor& mask = {},
               const OptionalTensor& slopes = {}) {
  const Sizes lengths = lengths_of("seq_len", args.seq_len);
  return {.query = args.query,
          .key = args.key,
          .value = args.value,
          .heads = args.num_heads,
          .kv_heads = args.num_kv_heads,
          .scale = args.scale_value,
          .q_lengths = lengths,
          .kv_lengths = lengths,
          .masking = masking,
          .mask = mask,
          .slopes = slopes};
}

// One query for each sequence, over a paged cache.
Ragged decode(const auto& args, const Tensor& query, const Tensor& value_cache, Masking masking = Masking::kNone,
              const OptionalTensor& mask = {}) {
  return {.query = query,
          .key = args.key_cache,
          .value = value_cache,
          .heads = args.num_heads,
          .kv_heads = args.num_kv_heads,
          .scale = args.scale_value,
          .kv_lengths = lengths_of("context_lens", args.context_lens),
          .block_table = args.block_table,
          .masking = masking,
          .mask = mask};
}

Ragged paged_prefill(const auto& args, Masking masking, const OptionalTensor& slopes = {}) {
  Ragged call = decode(args, args.query, args.value_cache, masking, args.mask);
  call.q_lengths = lengths_of("seq_len", args.seq_len);
  call.slopes = slopes;
  return call;
}

Tuple<2> latent_attention(const auto& args, bool return_lse) {
  const std::string_view mask_type = args.mask_type.value_or("undefined");
  const std::string_view calc_type = args.calc_type.value_or("calc_type_undefined");
  const std::string_view cache_mode = args.cache_mode.value_or("krope_ctkv");
  unsupported(args.qk_descale || args.pv_descale || cache_mode == "int8_nzcache",
              "an int8 cache, with qk_descale and pv_descale,");
  require_choice("mask_type", mask_type, {"undefined", "mask_type_spec", "mask_type_free"});
  require_choice("calc_type", calc_type, {"calc_type_undefined", "calc_type_spec", "calc_type_ring"});
  require_choice("cache_mode", cache_mode, {"krope_ctkv", "nzcache"});
  require_together("return_lse", return_lse, "calc_type 'calc_type_ring'", calc_type == "calc_type_ring");
  require_together("qseqlen", args.qseqlen.has_value(), "calc_type 'calc_type_spec'", calc_type == "calc_type_spec");
  Check("q_nope", args.q_nope).dtype(kHalves).shape({kAny, args.q_headnum, 512});
  Check("q_rope", args.q_rope).like(args.q_nope).shape(Shape(args.q_nope).with(2, 64));
  Check("ctkv", args.ctkv).like(args.q_nope).rank(4);
  Check("k_rope", args.k_rope).like(args.q_nope).rank(4);
  if (!yields({args.q_nope, return_lse ? Result(Shape(args.q_nope).with(2, 1), args.q_nope.scalar_type())
                                       : nothing(args.q_nope.scalar_type())}))
    return {};
  const auto by_slot = [&](const Tensor& cache) { return cache_mode == "nzcache" ? cache.transpose(1, 2) : cache; };
  Ragged call{.query = at::cat({args.q_nope, args.q_rope}, 2),
              .key = by_slot(args.ctkv),
              .value = by_slot(args.ctkv),
              .heads = args.q_headnum,
              .kv_heads = args.kv_headnum,
              .scale = args.qk_scale,
              .kv_lengths = to_sizes(args.context_lens),
              .block_table = args.block_tables};
  if (args.qseqlen) call.q_lengths = args.qseqlen->vec();
  call.masking = mask_type == "undefined"        ? Masking::kNone
                 : mask_type == "mask_type_spec" ? Masking::kPerToken
                                                 : Masking::kCausal;
  if (mask_type != "mask_type_free") call.mask = args.mask;
  call.key_rope = by_slot(args.k_rope);
  const auto [out, lse] = attend_ragged(call);
  return {out, return_lse ? lse : Tensor()};
}

}  // namespace

void ragged::private_npu_flash_attention(const private_npu_flash_attention_args& args) {
  attend_into(args.out, prefill(args, Masking::kPlain, args.mask));
}

Tensor ragged::private_npu_flash_attention_v2_out(const private_npu_flash_attention_v2_out_args& args) {
  return attend_into(args.out, prefill(args, prefill_masking(args.mask_type), args.mask, args.slopes));
}

void ragged::private_npu_flash_attention_v3(const private_npu_flash_attention_v3_args& args) {
  require_range("mask_type", args.mask_type.value_or(3), 3, 3);
  attend_into(args.out, prefill(args, Masking::kCausal, args.mask));
}

void ragged::private_npu_flash_attention_unpad(const private_npu_flash_attention_unpad_args& args) {
  attend_into(args.out, prefill(args));
}

void ragged::private_npu_flash_attention_qlens(const private_npu_flash_attention_qlens_args& args) {
  attend_into(args.out, paged_prefill(args, Masking::kCausal));
}

Tensor ragged::private_npu_flash_attention_prefix_v2_out(const private_npu_flash_attention_prefix_v2_out_args& args) {
  require_range("mask_type", args.mask_type, 3, 5);
  return attend_into(args.out, paged_prefill(args, prefill_masking(args.mask_type), args.slopes));
}

Tensor ragged::npu_self_attention_prefix_encoder(const npu_self_attention_prefix_encoder_args& args) {
  const std::string_view type = args.mask_type.value_or("mask_type_causal_mask");
  // Upstream spells "sqrt" as "sort" here.
  require_choice("mask_type", type,
                 {"mask_type_causal_mask", "mask_type_norm_compress", "mask_type_alibi_compress",
                  "mask_type_alibi_compress_sort"});
  check_operands(args.query, args.key, args.value);
  if (!yields({args.query})) return {};
  const Masking masking = type.ends_with("sort")             ? Masking::kAlibiRoot
                          : type.ends_with("alibi_compress") ? Masking::kAlibi
                                                             : Masking::kCausal;
  Check("value", args.value).shape(args.key);
  return attend_ragged({.query = args.query,
                        .key = args.key,
                        .value = args.value,
                        .heads = args.q_headnum,
                        .kv_heads = args.kv_headnum,
                        .scale = args.qk_scale,
                        .q_lengths = to_sizes(args.seqlen),
                        .kv_lengths = to_sizes(args.kv_seqlen),
                        .block_table = args.block_tables,
                        .masking = masking,
                        .mask = args.mask,
                        .slopes = args.slopes})
      .first;
}

void ragged::private_npu_paged_attention(const private_npu_paged_attention_args& args) {
  attend_into(args.out, decode(args, args.query, args.value_cache));
}

Tensor ragged::private_npu_paged_attention_v2_out(const private_npu_paged_attention_v2_out_args& args) {
  require(args.value_cache.has_value(), "value_cache must be a tensor, not None");
  require(args.mask_type == 0 || args.mask_type == 2, "mask_type must be 0 or 2, not ", args.mask_type);
  return attend_into(args.out, decode(args, args.query, *args.value_cache,
                                      args.mask_type ? Masking::kBias : Masking::kNone, args.mask));
}

void ragged::private_npu_paged_attention_mla(const private_npu_paged_attention_mla_args& args) {
  Check("key_cache", args.key_cache).rank(4);
  require_range("mla_vheadsize", args.mla_vheadsize, 1, args.key_cache.sym_size(3).maybe_as_int().value_or(INT32_MAX));
  const Tensor values = has_data() ? args.key_cache.slice(3, 0, args.mla_vheadsize) : args.key_cache;
  attend_into(args.out, decode(args, args.query, values));
}

void ragged::private_npu_paged_attention_quant(const private_npu_paged_attention_quant_args& args) {
  unsupported(args.quant_type != 1 && args.quant_type != 3, "a quant_type other than 1 or 3");
  const bool per_head = args.quant_type == 3;
  Check("query", args.query).shape({kAny, args.num_heads, kAny});
  per_head ? Check("query", args.query).dtype(at::kChar) : Check("query", args.query).dtype(kHalves);
  Check("key_cache", args.key_cache).dtype(at::kChar).shape({kAny, kAny, args.num_kv_heads, kAny});
  Check("value_cache", args.value_cache).dtype(at::kChar).shape({kAny, kAny, args.num_kv_heads, kAny});
  // The number is ACL's, whose numbering starts with float32, or torch_npu's. -1 leaves it open.
  if (args.outdata_type != -1)
    Check("out", args.out)
        .dtype(
            dtype_argument("outdata_type", AB_NPU_DTYPE_FLOAT32 + args.outdata_type % AB_NPU_DTYPE_FLOAT32, kHalves));
  Check("k_descale", args.k_descale)
      .dtype(at::kFloat)
      .shape({per_head ? args.num_heads : args.key_cache.sym_size(3) * args.num_kv_heads});
  Check("v_descale", args.v_descale)
      .dtype(at::kFloat)
      .shape({per_head ? args.num_heads : args.value_cache.sym_size(3) * args.num_kv_heads});
  if (!yields({})) return;
  guessing(per_head, "_npu_paged_attention_quant keeps its probabilities exact");
  Ragged call = decode(args, per_head ? args.query * args.k_descale.unsqueeze(1) : args.query, args.value_cache);
  if (per_head) return write_output(args.out, attend_ragged(call).first * args.v_descale.unsqueeze(1));
  call.key_scale = args.k_descale.reshape({args.num_kv_heads, 1, args.key_cache.size(3)});
  call.value_scale = args.v_descale.reshape({args.num_kv_heads, 1, args.value_cache.size(3)});
  write_output(args.out, attend_ragged(call).first);
}

void ragged::private_npu_paged_attention_splitfuse(const private_npu_paged_attention_splitfuse_args& args) {
  attend_into(args.out, paged_prefill(args, Masking::kPerToken));
}

void ragged::private_npu_paged_attention_splitfuse_v2(const private_npu_paged_attention_splitfuse_v2_args& args) {
  require_range("mask_type", args.mask_type.value_or(5), 5, 5);
  attend_into(args.out, paged_prefill(args, Masking::kCausal));
}

Tuple<2> ragged::npu_multi_head_latent_attention_lse(const npu_multi_head_latent_attention_lse_args& args) {
  return latent_attention(args, args.return_lse);
}

Tensor ragged::npu_multi_head_latent_attention(const npu_multi_head_latent_attention_args& args) {
  return std::get<0>(latent_attention(args, false));
}

Tuple<2> ragged::npu_ring_mla(const npu_ring_mla_args& args) {
  require_choice("mask_type", args.mask_type.value_or("no_mask"), {"mask_type_triu", "no_mask"});
  require_choice("input_layout", args.input_layout.value_or("type_bsnd"), {"type_bsnd"});
  require_choice("calc_type", args.calc_type.value_or("calc_type_first_ring"),
                 {"calc_type_default", "calc_type_first_ring"});
  const bool first = args.calc_type != "calc_type_default";
  require(first || (args.pre_out && args.prev_lse), "calc_type 'calc_type_default' needs pre_out and prev_lse");
  check_operands(args.q_nope, args.k_nope, args.value);
  Check("q_nope", args.q_nope).shape({kAny, args.head_num, kAny});
  Check("q_rope", args.q_rope).like(args.q_nope).shape(Shape(args.q_nope).with(2, 64));
  Check("k_rope", args.k_rope).like(args.q_nope);
  Check("value", args.value).shape({kAny, args.kv_head_num, kAny});
  Check("seqlen", args.seqlen).dtype(kIndices).shapes({{kAny}, {2, kAny}});
  const Shape output = Shape(args.q_nope).with(2, args.value.sym_size(2)), logs{args.head_num, args.q_nope.sym_size(0)};
  Check("pre_out", args.pre_out).like(args.q_nope).shape(output);
  Check("prev_lse", args.prev_lse).dtype(at::kFloat).shape(logs);
  if (!yields({{output, args.q_nope.scalar_type()}, {logs, at::kFloat}})) return {};
  const Tensor lengths = args.seqlen.expand({2, args.seqlen.size(-1)});
  Ragged call{.query = at::cat({args.q_nope, args.q_rope}, 2),
              .key = args.k_nope,
              .value = args.value,
              .heads = args.head_num,
              .kv_heads = args.kv_head_num,
              .scale = args.qk_scale,
              .q_lengths = to_sizes(lengths[0]),
              .kv_lengths = to_sizes(lengths[1])};
  call.key_rope = args.k_rope;
  if (args.mask_type == "mask_type_triu") std::tie(call.masking, call.mask) = std::pair(Masking::kCausal, args.mask);
  auto [out, lse] = attend_ragged(call);
  if (!first) std::tie(out, lse) = merge_attention({f32(*args.pre_out), out}, {args.prev_lse->t(), lse});
  return {out, lse.t()};
}

}  // namespace ab::kernels
