// The attention operators that have gradients.
#include <algorithm>
#include <cctype>
#include <numeric>

#include "npu/attention.h"
#include "simulator/kernels/common/attention_layout.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// The lengths of packed sequences. Trailing zeros stand for sequences that take no part.
Sizes packed_lengths(std::string_view name, at::OptionalIntArrayRef totals, int64_t tokens) {
  require(totals && !totals->empty(), "input_layout TND needs ", name);
  Sizes ends = totals->vec();
  auto unused = ends.end();
  while (unused != ends.begin() && unused[-1] == 0) --unused;
  if (unused != ends.begin()) std::fill(unused, ends.end(), unused[-1]);
  return run_lengths(name, ends, tokens);
}

// One (N, S, D) tensor for each sequence. Autograd undoes a single split or unbind in a single pass.
Tensors sequences(const Tensor& bnsd, Sizes lengths, bool packed) {
  if (!packed) return bnsd.unbind();
  lengths.push_back(bnsd.size(2) - std::reduce(lengths.begin(), lengths.end()));
  return bnsd.squeeze(0).split_with_sizes(lengths, 1);
}

// In modes 7 and 8 one sequence was cut across devices, and its piece is a band: the last, or else the first.
int64_t mode_of_sequence(int64_t mode, const Sizes& lengths, int64_t index) {
  const auto empty = [](int64_t length) { return length == 0; };
  if (mode == 7) return std::all_of(lengths.begin() + index + 1, lengths.end(), empty) ? 4 : 3;
  if (mode == 8) return std::all_of(lengths.begin(), lengths.begin() + index, empty) ? 4 : 2;
  return mode;
}

// pse as (N, Sq or 1, Skv) for each sequence, or once for all. With packed tokens, those lie flat, one after another.
Tensors sequence_biases(const Tensor& pse, int64_t heads, const Sizes& queries, const Sizes& keys, bool packed) {
  const int64_t count = std::ssize(queries), rows = queries[0], columns = keys[0];
  unsupported(pse.dim() == 4 && pse.size(2) == 1024 && (packed || rows > 1024), "a compressed pse of 1024 rows");
  if (!packed) {
    Check("pse", pse)
        .shapes({{count, heads, rows, columns},
                 {count, heads, 1, columns},
                 {1, heads, rows, columns},
                 {1, heads, 1, columns}});
    return f32(pse).unbind();
  }
  Sizes sizes;
  for (int64_t b = 0; b < count; ++b) sizes.push_back(heads * queries[b] * keys[b]);
  Check("pse", pse).shape({std::reduce(sizes.begin(), sizes.end())});
  Tensors parts = f32(pse).split_with_sizes(sizes);
  for (int64_t b = 0; b < count; ++b) parts[b] = parts[b].reshape({heads, queries[b], keys[b]});
  return parts;
}

Tensor join(const Tensors& parts, bool packed) {
  if (packed) return at::cat(parts, 1).unsqueeze(0);
  return parts.size() == 1 ? parts[0].unsqueeze(0) : at::stack(parts);
}

// Row statistics, (N, S) for each sequence, as the hardware stores them: every value in 8 lanes.
Tensor statistics(Tensors parts, bool packed, bool token_major) {
  const int64_t heads = parts[0].size(0);
  for (Tensor& part : parts) part = !packed ? part : (token_major ? part.t() : part).reshape({-1, heads});
  const Tensor values = packed ? at::cat(parts) : at::stack(parts);
  return values.unsqueeze(-1).repeat_interleave(8, -1);
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor, int64_t, int64_t, int64_t> attention::npu_fusion_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, int64_t head_num, std::string_view input_layout,
    const OptionalTensor& pse, const OptionalTensor& /*padding_mask*/, const OptionalTensor& atten_mask, double scale,
    double keep_prob, int64_t pre_tockens, int64_t next_tockens, int64_t inner_precise, at::OptionalIntArrayRef prefix,
    at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen, int64_t sparse_mode,
    bool /*gen_mask_parallel*/, bool /*sync*/, std::string_view softmax_layout, const OptionalTensor& sink,
    const OptionalTensor& dropout_mask, int64_t seed, int64_t offset) {
  std::string layout(input_layout);
  for (char& letter : layout) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  require_choice("input_layout", layout, {"BSH", "SBH", "BSND", "BNSD", "TND"});
  const bool packed = layout == "TND";
  require_choice("softmax_layout", softmax_layout, {"", "TND"});
  require(packed || softmax_layout.empty(), "softmax_layout needs input_layout TND");
  require_range("head_num", head_num, 1, 256);
  require_range("inner_precise", inner_precise, 0, 3);
  require_range("sparse_mode", sparse_mode, 0, packed ? 8 : 6);
  unsupported(packed && sparse_mode == 5, "sparse_mode 5 with input_layout TND");
  require(keep_prob > 0 && keep_prob <= 1, "keep_prob must be above 0 and at most 1, not ", keep_prob);

  Check("query", query).dtype(kFloats);
  Check("key", key).like(query).rank(std::ssize(layout));
  Check("value", value).like(query);
  const Shape q_sizes = bnsd_shape("query", query, layout, head_num);
  require_range("the head size of query", q_sizes[3], 1, 768);
  const Shape v_sizes = bnsd_shape("value", value, layout, (key.sym_size(-1) / q_sizes[3]).max(1));
  const Result lanes(packed ? Shape{q_sizes[2], head_num, 8} : q_sizes.with(3, 8), at::kFloat);
  if (!yields({{laid_out(q_sizes.with(3, v_sizes[3]), layout), query.scalar_type()},
               lanes,
               lanes,
               {{0}, query.scalar_type()},
               Result(Size(seed)),
               Result(Size(offset)),
               Result(q_sizes.with(3, v_sizes[2]).numel())}))
    return {};

  const Tensor q = to_bnsd("query", query, layout, head_num);
  const int64_t batch = q.size(0), width = q.size(3);
  require_positive("the batch size of query", batch);

  const Tensor k = to_bnsd("key", key, layout, layout.back() == 'H' ? std::max<int64_t>(key.size(2) / width, 1) : kAny);
  Check("key, as (B, N, S, D),", k).shape({batch, kAny, kAny, width});
  require(k.size(1) > 0 && head_num % k.size(1) == 0, "the ", k.size(1), " heads of key must divide head_num");
  const Tensor v = to_bnsd("value", value, layout, k.size(1));
  Check("value, as (B, N, S, D),", v).shape({batch, k.size(1), k.size(2), kAny});
  require_range("the head size of value", v.size(3), 1, width);

  const auto given = [](at::OptionalIntArrayRef list) { return list && !list->empty(); };
  require(packed || (!given(actual_seq_qlen) && !given(actual_seq_kvlen)),
          "actual_seq_qlen and actual_seq_kvlen need input_layout TND");
  const Sizes q_lengths =
      packed ? packed_lengths("actual_seq_qlen", actual_seq_qlen, q.size(2)) : Sizes(batch, q.size(2));
  const Sizes kv_lengths =
      packed ? packed_lengths("actual_seq_kvlen", actual_seq_kvlen, k.size(2)) : Sizes(batch, k.size(2));
  require(q_lengths.size() == kv_lengths.size(), "actual_seq_qlen and actual_seq_kvlen must be equally long");
  const int64_t count = std::ssize(q_lengths), rows = std::ranges::max(q_lengths),
                columns = std::ranges::max(kv_lengths);
  const int64_t scores =
      head_num * std::inner_product(q_lengths.begin(), q_lengths.end(), kv_lengths.begin(), int64_t{});

  Check("pse", pse).like(query);
  unsupported(pse && sparse_mode >= 7, "pse with sparse_mode 7 or 8");
  const Tensors biases = pse ? sequence_biases(*pse, head_num, q_lengths, kv_lengths, packed) : Tensors();
  Check("sink", sink).dtype(at::kFloat).shape({head_num});
  Check("atten_mask", atten_mask).dtype({at::kBool, at::kByte});
  OptionalTensor mask;
  if (atten_mask && (sparse_mode <= 1 || sparse_mode == 5)) {
    if (packed) Check("atten_mask", atten_mask).shape({rows, columns});
    Check("atten_mask", atten_mask)
        .shapes({{rows, columns}, {1, 1, rows, columns}, {batch, 1, rows, columns}, {batch, head_num, rows, columns}});
    mask = atten_mask->expand({count, atten_mask->dim() == 4 ? atten_mask->size(1) : 1, rows, columns});
  } else if (atten_mask) {
    check_fixed_mask(*atten_mask, sparse_mode);
  }
  const bool prefixed = atten_mask && (sparse_mode == 5 || sparse_mode == 6);
  require(!prefixed || (prefix && std::ssize(*prefix) == count), "prefix must have an entry for each of the ", count,
          " sequences");

  AttentionOptions options{.scale = scale, .bias_scale = scale};
  Dropout& dropout = options.dropout;
  dropout = {keep_prob, {static_cast<uint64_t>(seed), static_cast<uint64_t>(offset)}, 0, dropout_mask, 0};
  Check("dropout_mask", dropout_mask).dtype(at::kByte);
  require(!dropout_mask || dropout_mask->numel() * 8 >= scores, "dropout_mask must hold a bit for each of the ", scores,
          " scores");
  if (keep_prob < 1 && !dropout_mask && seed == 0) dropout.state = draw_random_state();

  const Tensors queries = sequences(q, q_lengths, packed), keys = sequences(k, kv_lengths, packed);
  const Tensors values = sequences(v, kv_lengths, packed);
  Tensors outs, maxima, sums;
  for (int64_t b = 0; b < std::ssize(queries); ++b) {
    const bool spare = b == count;  // The packed tokens that belong to no sequence.
    const int64_t length = queries[b].size(1), kv_length = spare ? 0 : kv_lengths[b];
    if (atten_mask && !spare) {
      options.band =
          sparse_band(mode_of_sequence(sparse_mode, q_lengths, b), pre_tockens, next_tockens, length, kv_length);
      if (mask) options.excluded = (*mask)[b].slice(1, 0, length).slice(2, 0, kv_length);
      if (prefixed) require_range("each entry of prefix", options.band.prefix = (*prefix)[b], 0, kv_length);
    }
    const OptionalTensor bias = pse && !spare ? biases[b % biases.size()] : OptionalTensor();
    const Attention result =
        attend({queries[b], keys[b].slice(1, 0, kv_length), values[b].slice(1, 0, kv_length), bias, sink}, options);
    outs.push_back(result.out);
    maxima.push_back(result.max);
    sums.push_back(result.sum);
    dropout.first_bit += head_num * length * kv_length;
    ++dropout.stream;
  }
  return {from_bnsd(join(outs, packed), layout, query.scalar_type()),
          statistics(maxima, packed, !softmax_layout.empty()),
          statistics(sums, packed, !softmax_layout.empty()),
          at::empty({0}, query.scalar_type()),
          static_cast<int64_t>(dropout.state.seed),
          static_cast<int64_t>(dropout.state.offset),
          scores};
}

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
  for (int64_t b = 0; b < batch; ++b, ++options.dropout.stream) {
    outs.push_back(attend({queries[b], keys[b], values[b], attention_mask.expand(scores)[b], {}}, options).out);
  }
  return from_bnsd(join(outs, false), "BSH", at::kHalf).flatten(0, 1);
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
  const Tensor keep = keep_prob < 1 ? keep_mask(softmax.sizes(), keep_prob, make_generator(draw_random_state()))
                                    : at::ones(softmax.sizes(), at::kBool);
  const Tensor dropped = softmax * dropout_factors(keep, keep_prob);
  const Tensor context = from_bnsd(dropped.matmul(v), "BSH", at::kFloat).flatten(0, 1);
  const Tensor y = project("out_proj", context, out_proj_weight, out_proj_bias);

  return {y, pack_bits(keep), q, k, v, softmax, dropped, context};
}

}  // namespace ab::kernels
