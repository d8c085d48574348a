// The atb attention operators, each a way to fill in a Ragged.
#include "npu/ragged.h"
#include "simulator/kernels/common/attention_core.h"
#include "simulator/kernels/ragged/ragged.h"

namespace ab::kernels {
namespace {

Sizes lengths_in(std::string_view name, const Tensor& lengths) {
  Check(name, lengths).dtype(kIndices).rank(1);
  return has_data() ? to_sizes(lengths) : Sizes();
}

Sizes lengths_in(c10::SymIntArrayRef lengths) { return has_data() ? to_sizes(lengths) : Sizes(); }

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

std::tuple<Tensor, Tensor> latent_attention(const Tensor& q_nope, const Tensor& q_rope, const Tensor& ctkv,
                                            const Tensor& k_rope, const Tensor& block_tables,
                                            c10::SymIntArrayRef context_lens, int64_t q_headnum, double qk_scale,
                                            int64_t kv_headnum, bool return_lse, const OptionalTensor& mask,
                                            at::OptionalIntArrayRef qseqlen, bool quantised, std::string_view mask_type,
                                            std::string_view calc_type, std::string_view cache_mode) {
  unsupported(quantised || cache_mode == "int8_nzcache", "an int8 cache, with qk_descale and pv_descale,");
  require_choice("mask_type", mask_type, {"undefined", "mask_type_spec", "mask_type_free"});
  require_choice("calc_type", calc_type, {"calc_type_undefined", "calc_type_spec", "calc_type_ring"});
  require_choice("cache_mode", cache_mode, {"krope_ctkv", "nzcache"});
  require_together("return_lse", return_lse, "calc_type 'calc_type_ring'", calc_type == "calc_type_ring");
  require_together("qseqlen", qseqlen.has_value(), "calc_type 'calc_type_spec'", calc_type == "calc_type_spec");
  Check("q_nope", q_nope).dtype(kHalves).shape({kAny, q_headnum, 512});
  Check("q_rope", q_rope).like(q_nope).shape(Shape(q_nope).with(2, 64));
  Check("ctkv", ctkv).like(q_nope).rank(4);
  Check("k_rope", k_rope).like(q_nope).rank(4);
  if (!yields({q_nope,
               return_lse ? Result(Shape(q_nope).with(2, 1), q_nope.scalar_type()) : nothing(q_nope.scalar_type())}))
    return {};
  const auto by_slot = [&](const Tensor& cache) { return cache_mode == "nzcache" ? cache.transpose(1, 2) : cache; };
  Ragged call{at::cat({q_nope, q_rope}, 2), by_slot(ctkv), by_slot(ctkv), q_headnum, kv_headnum, qk_scale, {},
              to_sizes(context_lens),       block_tables};
  if (qseqlen) call.q_lengths = qseqlen->vec();
  call.masking = mask_type == "undefined"        ? Masking::kNone
                 : mask_type == "mask_type_spec" ? Masking::kPerToken
                                                 : Masking::kCausal;
  if (mask_type != "mask_type_free") call.mask = mask;
  call.key_rope = by_slot(k_rope);
  const auto [out, lse] = attend_ragged(call);
  return {out, return_lse ? lse : Tensor()};
}

}  // namespace

void ragged::private_npu_flash_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                         const Tensor& mask, const Tensor& seq_len, double scale_value,
                                         int64_t num_heads, int64_t num_kv_heads, const Tensor& out) {
  const Sizes lengths = lengths_in("seq_len", seq_len);
  attend_into(out,
              {query, key, value, num_heads, num_kv_heads, scale_value, lengths, lengths, {}, Masking::kPlain, mask});
}

Tensor ragged::private_npu_flash_attention_v2_out(const Tensor& query, const Tensor& key, const Tensor& value,
                                                  c10::SymIntArrayRef seq_len, const OptionalTensor& mask,
                                                  const OptionalTensor& slopes, int64_t /*kernel_type*/,
                                                  int64_t mask_type, double scale_value, int64_t num_heads,
                                                  int64_t num_kv_heads, const Tensor& out) {
  const Sizes lengths = lengths_in(seq_len);
  return attend_into(out, {query,
                           key,
                           value,
                           num_heads,
                           num_kv_heads,
                           scale_value,
                           lengths,
                           lengths,
                           {},
                           prefill_masking(mask_type),
                           mask,
                           slopes});
}

void ragged::private_npu_flash_attention_v3(const Tensor& query, const Tensor& key, const Tensor& value,
                                            const Tensor& mask, const Tensor& seq_len, double scale_value,
                                            int64_t num_heads, int64_t num_kv_heads, std::optional<int64_t> mask_type,
                                            const Tensor& out) {
  require_range("mask_type", mask_type.value_or(3), 3, 3);
  const Sizes lengths = lengths_in("seq_len", seq_len);
  attend_into(out,
              {query, key, value, num_heads, num_kv_heads, scale_value, lengths, lengths, {}, Masking::kCausal, mask});
}

void ragged::private_npu_flash_attention_unpad(const Tensor& query, const Tensor& key, const Tensor& value,
                                               const Tensor& seq_len, double scale_value, int64_t num_heads,
                                               int64_t num_kv_heads, const Tensor& out) {
  const Sizes lengths = lengths_in("seq_len", seq_len);
  attend_into(out, {query, key, value, num_heads, num_kv_heads, scale_value, lengths, lengths});
}

void ragged::private_npu_flash_attention_qlens(const Tensor& query, const Tensor& key_cache, const Tensor& value_cache,
                                               const Tensor& block_table, const Tensor& mask, const Tensor& seq_len,
                                               const Tensor& context_lens, int64_t num_kv_heads, int64_t num_heads,
                                               double scale_value, const Tensor& out) {
  attend_into(out, {query, key_cache, value_cache, num_heads, num_kv_heads, scale_value, lengths_in("seq_len", seq_len),
                    lengths_in("context_lens", context_lens), block_table, Masking::kCausal, mask});
}

Tensor ragged::private_npu_flash_attention_prefix_v2_out(const Tensor& query, const Tensor& key_cache,
                                                         const Tensor& value_cache, const Tensor& block_table,
                                                         const Tensor& mask, c10::SymIntArrayRef seq_len,
                                                         c10::SymIntArrayRef context_lens, const OptionalTensor& slopes,
                                                         int64_t /*kernel_type*/, int64_t mask_type,
                                                         int64_t num_kv_heads, int64_t num_heads, double scale_value,
                                                         const Tensor& out) {
  require_range("mask_type", mask_type, 3, 5);
  return attend_into(out, {query, key_cache, value_cache, num_heads, num_kv_heads, scale_value, lengths_in(seq_len),
                           lengths_in(context_lens), block_table, prefill_masking(mask_type), mask, slopes});
}

Tensor ragged::npu_self_attention_prefix_encoder(const Tensor& query, const Tensor& key, const Tensor& value,
                                                 const Tensor& block_tables, c10::SymIntArrayRef seqlen,
                                                 c10::SymIntArrayRef kv_seqlen, int64_t q_headnum, double qk_scale,
                                                 int64_t kv_headnum, const OptionalTensor& mask,
                                                 const OptionalTensor& slopes,
                                                 std::optional<std::string_view> mask_type) {
  const std::string_view type = mask_type.value_or("mask_type_causal_mask");
  // "sort" is upstream's spelling of the square root.
  require_choice("mask_type", type,
                 {"mask_type_causal_mask", "mask_type_norm_compress", "mask_type_alibi_compress",
                  "mask_type_alibi_compress_sort"});
  check_operands(query, key, value);
  if (!yields({query})) return {};
  const Masking masking = type.ends_with("sort")             ? Masking::kAlibiRoot
                          : type.ends_with("alibi_compress") ? Masking::kAlibi
                                                             : Masking::kCausal;
  Check("value", value).shape(key);
  return attend_ragged({query, key, value, q_headnum, kv_headnum, qk_scale, to_sizes(seqlen), to_sizes(kv_seqlen),
                        block_tables, masking, mask, slopes})
      .first;
}

void ragged::private_npu_paged_attention(const Tensor& query, const Tensor& key_cache, const Tensor& value_cache,
                                         int64_t num_kv_heads, int64_t num_heads, double scale_value,
                                         const Tensor& block_table, const Tensor& context_lens, const Tensor& out,
                                         const OptionalTensor& /*workspace*/) {
  attend_into(out, {query,
                    key_cache,
                    value_cache,
                    num_heads,
                    num_kv_heads,
                    scale_value,
                    {},
                    lengths_in("context_lens", context_lens),
                    block_table});
}

Tensor ragged::private_npu_paged_attention_v2_out(const Tensor& query, const Tensor& key_cache,
                                                  const Tensor& block_table, c10::SymIntArrayRef context_lens,
                                                  const OptionalTensor& value_cache, const OptionalTensor& mask,
                                                  int64_t num_kv_heads, int64_t num_heads, double scale_value,
                                                  int64_t mask_type, const OptionalTensor& /*workspace*/,
                                                  const Tensor& out) {
  require(value_cache.has_value(), "value_cache must be a tensor, not None");
  require(mask_type == 0 || mask_type == 2, "mask_type must be 0 or 2, not ", mask_type);
  return attend_into(out, {query,
                           key_cache,
                           *value_cache,
                           num_heads,
                           num_kv_heads,
                           scale_value,
                           {},
                           lengths_in(context_lens),
                           block_table,
                           mask_type ? Masking::kBias : Masking::kNone,
                           mask});
}

void ragged::private_npu_paged_attention_mla(const Tensor& query, const Tensor& key_cache, int64_t num_kv_heads,
                                             int64_t num_heads, double scale_value, const Tensor& block_table,
                                             const Tensor& context_lens, int64_t mla_vheadsize, const Tensor& out) {
  Check("key_cache", key_cache).rank(4);
  require_range("mla_vheadsize", mla_vheadsize, 1, key_cache.sym_size(3).maybe_as_int().value_or(INT32_MAX));
  const Tensor values = has_data() ? key_cache.slice(3, 0, mla_vheadsize) : key_cache;
  attend_into(out, {query,
                    key_cache,
                    values,
                    num_heads,
                    num_kv_heads,
                    scale_value,
                    {},
                    lengths_in("context_lens", context_lens),
                    block_table});
}

void ragged::private_npu_paged_attention_quant(const Tensor& query, const Tensor& key_cache, const Tensor& value_cache,
                                               int64_t num_kv_heads, int64_t num_heads, double scale_value,
                                               const Tensor& block_table, const Tensor& context_lens,
                                               int64_t quant_type, int64_t outdata_type, const Tensor& k_descale,
                                               const Tensor& v_descale, const Tensor& out) {
  unsupported(quant_type != 1 && quant_type != 3, "a quant_type other than 1 or 3");
  const bool per_head = quant_type == 3;
  Check("query", query).shape({kAny, num_heads, kAny});
  per_head ? Check("query", query).dtype(at::kChar) : Check("query", query).dtype(kHalves);
  Check("key_cache", key_cache).dtype(at::kChar).shape({kAny, kAny, num_kv_heads, kAny});
  Check("value_cache", value_cache).dtype(at::kChar).shape({kAny, kAny, num_kv_heads, kAny});
  // The number is ACL's, and -1 leaves it open.
  if (outdata_type != -1) Check("out", out).dtype(dtype_argument("outdata_type", 256 + outdata_type % 256, kHalves));
  Check("k_descale", k_descale).dtype(at::kFloat).shape({per_head ? num_heads : key_cache.sym_size(3) * num_kv_heads});
  Check("v_descale", v_descale)
      .dtype(at::kFloat)
      .shape({per_head ? num_heads : value_cache.sym_size(3) * num_kv_heads});
  if (!yields({})) return;
  guessing(per_head, "_npu_paged_attention_quant keeps its probabilities exact");
  Ragged call{per_head ? query * k_descale.unsqueeze(1) : query,
              key_cache,
              value_cache,
              num_heads,
              num_kv_heads,
              scale_value,
              {},
              lengths_in("context_lens", context_lens),
              block_table};
  if (per_head) return write_output(out, attend_ragged(call).first * v_descale.unsqueeze(1));
  call.key_scale = k_descale.reshape({num_kv_heads, 1, key_cache.size(3)});
  call.value_scale = v_descale.reshape({num_kv_heads, 1, value_cache.size(3)});
  write_output(out, attend_ragged(call).first);
}

void ragged::private_npu_paged_attention_splitfuse(const Tensor& query, const Tensor& key_cache,
                                                   const Tensor& value_cache, const Tensor& block_table,
                                                   const Tensor& context_lens, const Tensor& mask,
                                                   const Tensor& seq_len, int64_t num_kv_heads, int64_t num_heads,
                                                   double scale_value, const Tensor& out) {
  attend_into(out, {query, key_cache, value_cache, num_heads, num_kv_heads, scale_value, lengths_in("seq_len", seq_len),
                    lengths_in("context_lens", context_lens), block_table, Masking::kPerToken, mask});
}

void ragged::private_npu_paged_attention_splitfuse_v2(const Tensor& query, const Tensor& key_cache,
                                                      const Tensor& value_cache, const Tensor& block_table,
                                                      const Tensor& context_lens, const Tensor& mask,
                                                      const Tensor& seq_len, int64_t num_kv_heads, int64_t num_heads,
                                                      double scale_value, std::optional<int64_t> mask_type,
                                                      const Tensor& out) {
  require_range("mask_type", mask_type.value_or(5), 5, 5);
  private_npu_flash_attention_qlens(query, key_cache, value_cache, block_table, mask, seq_len, context_lens,
                                    num_kv_heads, num_heads, scale_value, out);
}

std::tuple<Tensor, Tensor> ragged::npu_multi_head_latent_attention_lse(
    const Tensor& q_nope, const Tensor& q_rope, const Tensor& ctkv, const Tensor& k_rope, const Tensor& block_tables,
    c10::SymIntArrayRef context_lens, int64_t q_headnum, double qk_scale, int64_t kv_headnum, bool return_lse,
    const OptionalTensor& mask, at::OptionalIntArrayRef qseqlen, const OptionalTensor& qk_descale,
    const OptionalTensor& pv_descale, std::optional<std::string_view> mask_type,
    std::optional<std::string_view> calc_type, std::optional<std::string_view> cache_mode,
    const OptionalTensor& /*workspace*/) {
  return latent_attention(q_nope, q_rope, ctkv, k_rope, block_tables, context_lens, q_headnum, qk_scale, kv_headnum,
                          return_lse, mask, qseqlen, qk_descale || pv_descale, mask_type.value_or("undefined"),
                          calc_type.value_or("calc_type_undefined"), cache_mode.value_or("krope_ctkv"));
}

Tensor ragged::npu_multi_head_latent_attention(
    const Tensor& q_nope, const Tensor& q_rope, const Tensor& ctkv, const Tensor& k_rope, const Tensor& block_tables,
    c10::SymIntArrayRef context_lens, int64_t q_headnum, double qk_scale, int64_t kv_headnum,
    const OptionalTensor& mask, at::OptionalIntArrayRef qseqlen, const OptionalTensor& qk_descale,
    const OptionalTensor& pv_descale, std::optional<std::string_view> mask_type,
    std::optional<std::string_view> calc_type, std::optional<std::string_view> cache_mode) {
  return std::get<0>(npu_multi_head_latent_attention_lse(q_nope, q_rope, ctkv, k_rope, block_tables, context_lens,
                                                         q_headnum, qk_scale, kv_headnum, false, mask, qseqlen,
                                                         qk_descale, pv_descale, mask_type, calc_type, cache_mode, {}));
}

std::tuple<Tensor, Tensor> ragged::npu_ring_mla(const Tensor& q_nope, const Tensor& q_rope, const Tensor& k_nope,
                                                const Tensor& k_rope, const Tensor& value, const Tensor& mask,
                                                const Tensor& seqlen, int64_t head_num, int64_t kv_head_num,
                                                const OptionalTensor& pre_out, const OptionalTensor& prev_lse,
                                                double qk_scale, std::optional<std::string_view> /*kernel_type*/,
                                                std::optional<std::string_view> mask_type,
                                                std::optional<std::string_view> input_layout,
                                                std::optional<std::string_view> calc_type) {
  require_choice("mask_type", mask_type.value_or("no_mask"), {"mask_type_triu", "no_mask"});
  require_choice("input_layout", input_layout.value_or("type_bsnd"), {"type_bsnd"});
  require_choice("calc_type", calc_type.value_or("calc_type_first_ring"),
                 {"calc_type_default", "calc_type_first_ring"});
  const bool first = calc_type != "calc_type_default";
  require(first || (pre_out && prev_lse), "calc_type 'calc_type_default' needs pre_out and prev_lse");
  check_operands(q_nope, k_nope, value);
  Check("q_nope", q_nope).shape({kAny, head_num, kAny});
  Check("q_rope", q_rope).like(q_nope).shape(Shape(q_nope).with(2, 64));
  Check("k_rope", k_rope).like(q_nope);
  Check("value", value).shape({kAny, kv_head_num, kAny});
  Check("seqlen", seqlen).dtype(kIndices).shapes({{kAny}, {2, kAny}});
  const Shape output = Shape(q_nope).with(2, value.sym_size(2)), logs{head_num, q_nope.sym_size(0)};
  Check("pre_out", pre_out).like(q_nope).shape(output);
  Check("prev_lse", prev_lse).dtype(at::kFloat).shape(logs);
  if (!yields({{output, q_nope.scalar_type()}, {logs, at::kFloat}})) return {};
  const Tensor lengths = seqlen.expand({2, seqlen.size(-1)});
  Ragged call{at::cat({q_nope, q_rope}, 2), k_nope, value, head_num, kv_head_num, qk_scale, to_sizes(lengths[0]),
              to_sizes(lengths[1])};
  call.key_rope = k_rope;
  if (mask_type == "mask_type_triu") std::tie(call.masking, call.mask) = std::pair(Masking::kCausal, mask);
  auto [out, lse] = attend_ragged(call);
  if (!first) std::tie(out, lse) = merge_attention({f32(*pre_out), out}, {prev_lse->t(), lse});
  return {out, lse.t()};
}

}  // namespace ab::kernels
