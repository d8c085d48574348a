// Attention over chosen keys.
#include "npu/sparse.h"
#include "simulator/kernels/common/attention_core.h"
#include "simulator/kernels/common/gradient.h"
#include "simulator/kernels/sparse/sequences.h"

namespace ab::kernels {
namespace {

struct Selection {
  Tensor query, indices;  // (..., N, D) and (..., Nkv, count)
  Sequences queries;
  int64_t value_width, block_size;
  double scale;
  bool causal;
  OptionalTensor sinks;
};

// `read` gives a sequence's (tokens, Nkv, D) keys and values. The results are laid out like the query.
Attention attend_selected(const Selection& call, c10::function_ref<std::pair<Tensor, Tensor>(int64_t)> read) {
  const Shape rows = Shape(call.query).without(-1);
  const Attention all{at::zeros((rows + Shape{call.value_width}).ints(), at::kFloat),
                      at::full(rows.ints(), -kInfinity, at::kFloat), at::zeros(rows.ints(), at::kFloat)};
  const int64_t kv_heads = call.indices.size(-2), group = call.query.size(-2) / kv_heads;
  for (int64_t b = 0; b < call.queries.count(); ++b) {
    const auto [keys, values] = read(b);
    for (int64_t head = 0; head < kv_heads; ++head) {
      const auto own = [&](const Tensor& x) {
        return call.queries.of(x, b).narrow(1, head * group, group).transpose(0, 1);
      };
      const Tensor q = own(call.query), bias = choice_bias(call.queries.of(call.indices, b).select(1, head),
                                                           call.block_size, q.size(1), keys.size(0), call.causal);
      const Attention part = attend(
          {q, keys.select(1, head).unsqueeze(0), values.select(1, head).unsqueeze(0), bias.unsqueeze(0), call.sinks},
          {.scale = call.scale});
      own(all.out).copy_(part.out);
      own(all.max).copy_(part.max);
      own(all.sum).copy_(part.sum);
    }
  }
  return all;
}

void check_sparse(const Tensor& query, const Tensor& key, const Tensor& sparse_indices, int64_t sparse_block_size,
                  std::string_view layout_query, std::string_view layout_kv, int64_t sparse_mode,
                  int64_t attention_mode, const OptionalTensor& sinks) {
  require(sparse_mode == 0 || sparse_mode == 3, "sparse_mode must be 0 or 3, not ", sparse_mode);
  require(attention_mode == 0 || attention_mode == 2, "attention_mode must be 0 or 2, not ", attention_mode);
  require_range("sparse_block_size", sparse_block_size, 1, 128);
  Check("query", query).dtype(kHalves).rank(check_layouts(layout_query, "layout_kv", layout_kv));
  require_positive("the number of heads of query", query.sym_size(-2));
  Check("key", key).rank(layout_kv == "TND" ? 3 : 4).shape(Shape(key).with(-2, 1));
  Check("sparse_indices", sparse_indices).dtype(at::kInt).shape(Shape(query).with(-2, 1).with(-1, kAny));
  Check("sinks", sinks).dtype(at::kFloat).shape({query.sym_size(-2)});
}

struct Blocks {
  Tensor mask;
  at::IntArrayRef shape, q_lengths, kv_lengths;
  std::string_view q_layout, kv_layout;
  int64_t kv_heads;
  double scale;
  OptionalTensor known_out = {}, known_lse = {};
};

std::tuple<Tensor, Tensor> attend_blocks(const Tensor& query, const Tensor& key, const Tensor& value,
                                         const Blocks& blocks) {
  require_choice("q_input_layout", blocks.q_layout, {"TND", "BNSD"});
  require_choice("kv_input_layout", blocks.kv_layout, blocks.q_layout);
  require_entries("block_shape", blocks.shape, 2, 1);
  const bool packed = blocks.q_layout == "TND";
  Check("query", query).dtype(kHalves).rank(std::ssize(blocks.q_layout));
  require_divides("num_key_value_heads", blocks.kv_heads, query.sym_size(1), "heads");
  require_positive("the number of heads of query", query.sym_size(1));
  Check("key", key).like(query).shape(Shape(query).with(1, blocks.kv_heads).with(packed ? 0 : 2, kAny));
  Check("value", value).like(query).shape(Shape(key).with(-1, kAny));
  const Shape output = Shape(query).with(-1, value.sym_size(-1)), logs = output.with(-1, 1);
  Check("attention_out", blocks.known_out).shape(output);
  Check("softmax_lse", blocks.known_lse).dtype(at::kFloat).shape(logs);
  if (!yields({{output, query.scalar_type()}, {logs, at::kFloat}})) return {};

  const auto by_token = [&](const Tensor& x) { return packed ? x : x.transpose(1, 2); };
  const auto sequences = [&](const Tensor& x, std::string_view name, at::IntArrayRef lengths) {
    return Sequences(by_token(x), packed ? "TND" : "BSND", name,
                     packed ? to_sizes(at::tensor(lengths).cumsum(0)) : lengths.vec());
  };
  const Sequences queries = sequences(query, "actual_seq_lengths", blocks.q_lengths),
                  keys = sequences(key, "actual_seq_lengths_kv", blocks.kv_lengths);
  Check("block_sparse_mask", blocks.mask)
      .dtype({at::kChar, at::kByte, at::kBool})
      .shape({queries.count(), query.size(1), kAny, kAny});
  const Tensor out = at::zeros(output.ints(), at::kFloat), lse = at::full(logs.ints(), -kInfinity, at::kFloat);
  for (int64_t b = 0; b < queries.count(); ++b) {
    const auto own = [&](const Sequences& all, const Tensor& x) { return all.of(by_token(x), b).transpose(0, 1); };
    const Tensor q = own(queries, query), k = own(keys, key);
    Tensor hidden = blocks.mask[b].eq(0);
    for (int64_t axis : {1, 2}) {
      const int64_t length = (axis == 1 ? q : k).size(1), step = blocks.shape[axis - 1];
      require(hidden.size(axis) >= ceil_div(length, step), "block_sparse_mask must cover the blocks of sequence ", b);
      hidden = hidden.index_select(axis, at::arange(length, at::kLong).div(step, "floor"));
    }
    AttentionOptions options{.scale = blocks.scale, .excluded = hidden};
    if (blocks.known_lse) {
      const Tensor known = own(queries, *blocks.known_lse).squeeze(2);
      options.known = {f32(own(queries, *blocks.known_out)), known, at::ones_like(known)};
    }
    const Attention part = attend({q, k, own(keys, value)}, options);
    own(queries, out).copy_(part.out);
    own(queries, lse).copy_((part.max + part.sum.log()).unsqueeze(2));
  }
  return {out, lse};
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> sparse::npu_sparse_flash_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& sparse_indices, double scale_value,
    const OptionalTensor& block_table, const OptionalTensor& actual_seq_lengths_query,
    const OptionalTensor& actual_seq_lengths_kv, const OptionalTensor& query_rope, const OptionalTensor& key_rope,
    int64_t sparse_block_size, std::string_view layout_query, std::string_view layout_kv, int64_t sparse_mode,
    int64_t pre_tokens, int64_t next_tokens, int64_t attention_mode, bool return_softmax_lse,
    const OptionalTensor& sinks) {
  require_whole_band(pre_tokens, next_tokens);
  check_sparse(query, key, sparse_indices, sparse_block_size, layout_query, layout_kv, sparse_mode, attention_mode,
               sinks);
  require_together("query_rope", query_rope.has_value(), "key_rope", key_rope.has_value());
  Check("key", key).like(query).shape(Shape(key).with(-1, query.sym_size(-1)));
  Check("value", value).same(key);
  Check("query_rope", query_rope).like(query).shape(Shape(query).with(-1, 64));
  Check("key_rope", key_rope).like(query).shape(Shape(key).with(-1, 64));
  const Result statistics =
      return_softmax_lse
          ? Result(Shape(query).before(-3) + Shape{1, query.sym_size(-3), query.sym_size(-2)}, at::kFloat)
          : nothing();
  if (!yields({query, statistics, statistics})) return {};
  const Sequences queries(query, layout_query, "actual_seq_lengths_query",
                          lengths_of("actual_seq_lengths_query", actual_seq_lengths_query));
  const Sequences keys(key, layout_kv, "actual_seq_lengths_kv",
                       lengths_of("actual_seq_lengths_kv", actual_seq_lengths_kv), block_table);
  const Attention result = attend_selected(
      {query_rope ? at::cat({query, *query_rope}, -1) : query, sparse_indices, queries, value.size(-1),
       sparse_block_size, scale_value, sparse_mode == 3, sinks},
      [&](int64_t b) {
        return std::pair(key_rope ? at::cat({keys.of(key, b), keys.of(*key_rope, b)}, -1) : keys.of(key, b),
                         keys.of(value, b));
      });
  return {result.out, return_softmax_lse ? result.max : Tensor(), return_softmax_lse ? result.sum : Tensor()};
}

Tensor sparse::npu_kv_quant_sparse_flash_attention(
    const Tensor& query, const Tensor& key, const Tensor& /*value*/, const Tensor& sparse_indices, double scale_value,
    int64_t key_quant_mode, int64_t value_quant_mode, const OptionalTensor& key_dequant_scale,
    const OptionalTensor& value_dequant_scale, const OptionalTensor& block_table,
    const OptionalTensor& actual_seq_lengths_query, const OptionalTensor& actual_seq_lengths_kv,
    int64_t sparse_block_size, std::string_view layout_query, std::string_view layout_kv, int64_t sparse_mode,
    int64_t pre_tokens, int64_t next_tokens, int64_t attention_mode, int64_t quant_scale_repo_mode, int64_t tile_size,
    int64_t rope_head_dim, std::optional<int64_t> key_dtype, std::optional<int64_t> value_dtype,
    const OptionalTensor& sinks) {
  constexpr int64_t kLatent = 512, kRope = 64, kTile = 128;
  unsupported(key_dequant_scale || value_dequant_scale, "key_dequant_scale or value_dequant_scale");
  require(key_quant_mode == 2 && value_quant_mode == 2, "key_quant_mode and value_quant_mode must be 2");
  require(quant_scale_repo_mode == 1 && tile_size == kTile && rope_head_dim == kRope,
          "quant_scale_repo_mode, tile_size and rope_head_dim must be 1, 128 and 64");
  require_own_dtype("key_dtype", key_dtype, key);
  require_own_dtype("value_dtype", value_dtype, key);
  require_whole_band(pre_tokens, next_tokens);
  check_sparse(query, key, sparse_indices, sparse_block_size, layout_query, layout_kv, sparse_mode, attention_mode,
               sinks);
  Check("query", query).shape(Shape(query).with(-1, kLatent + kRope));
  Check("key", key).dtype(at::kChar).shape(Shape(key).with(-1, kLatent + 2 * kRope + 4 * kLatent / kTile));
  if (!yields({{Shape(query).with(-1, kLatent), query.scalar_type()}})) return {};
  const Sequences queries(query, layout_query, "actual_seq_lengths_query",
                          lengths_of("actual_seq_lengths_query", actual_seq_lengths_query));
  const Sequences keys(key, layout_kv, "actual_seq_lengths_kv",
                       lengths_of("actual_seq_lengths_kv", actual_seq_lengths_kv), block_table);
  return attend_selected(
             {query, sparse_indices, queries, kLatent, sparse_block_size, scale_value, sparse_mode == 3, sinks},
             [&](int64_t b) {
               const Tensor bytes = keys.of(key, b).clone(at::MemoryFormat::Contiguous);
               const Tensor scales = bytes.slice(2, kLatent + 2 * kRope).view(at::kFloat),
                            latent = bytes.slice(2, 0, kLatent) * scales.repeat_interleave(kTile, 2);
               return std::pair(
                   at::cat({latent, f32(bytes.narrow(2, kLatent, 2 * kRope).view(query.scalar_type()))}, 2), latent);
             })
      .out;
}

std::tuple<Tensor, Tensor, Tensor> sparse::npu_nsa_select_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& topk_indices, double scale_value,
    int64_t head_num, int64_t select_block_size, int64_t select_block_count, const OptionalTensor& atten_mask,
    at::OptionalIntArrayRef actual_seq_qlen, at::OptionalIntArrayRef actual_seq_kvlen) {
  unsupported(atten_mask.has_value(), "atten_mask");
  require_range("head_num", head_num, 1, 256);
  require_range("select_block_size", select_block_size, 1, 128);
  Check("query", query).dtype(kHalves).shape({kAny, head_num, kAny});
  Check("key", key).like(query).shape({kAny, kAny, query.sym_size(2)});
  require_divides("the heads of key", key.sym_size(1), head_num, "heads");
  Check("value", value).like(query).shape(Shape(key).with(2, kAny));
  Check("topk_indices", topk_indices).dtype(at::kInt).shape({query.sym_size(0), key.sym_size(1), select_block_count});
  const Result lanes(Shape(query).with(2, 8), at::kFloat);
  if (!yields({{Shape(query).with(2, value.sym_size(2)), query.scalar_type()}, lanes, lanes})) return {};
  const Sequences queries(query, "TND", "actual_seq_qlen", or_empty(actual_seq_qlen).vec()),
      keys(key, "TND", "actual_seq_kvlen", or_empty(actual_seq_kvlen).vec());
  const Attention result =
      attend_selected({query, topk_indices, queries, value.size(2), select_block_size, scale_value, false, {}},
                      [&](int64_t b) { return std::pair(keys.of(key, b), keys.of(value, b)); });
  return {result.out, result.max.repeat_interleave(8), result.sum.repeat_interleave(8)};
}

std::tuple<Tensor, Tensor> sparse::npu_block_sparse_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& block_sparse_mask,
    at::IntArrayRef block_shape, std::string_view q_input_layout, std::string_view kv_input_layout,
    int64_t num_key_value_heads, double scale_value, int64_t /*inner_precise*/,
    at::OptionalIntArrayRef actual_seq_lengths, at::OptionalIntArrayRef actual_seq_lengths_kv,
    std::optional<int64_t> softmax_lse_flag) {
  require_range("softmax_lse_flag", softmax_lse_flag.value_or(0), 0, 1);
  const auto [out, lse] =
      attend_blocks(query, key, value,
                    {block_sparse_mask, block_shape, or_empty(actual_seq_lengths), or_empty(actual_seq_lengths_kv),
                     q_input_layout, kv_input_layout, num_key_value_heads, scale_value});
  return {out, softmax_lse_flag == 1 ? lse : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> sparse::npu_block_sparse_attention_backward(
    const Tensor& d_out, const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& attention_out,
    const Tensor& softmax_lse, const Tensor& block_sparse_mask, at::OptionalIntArrayRef block_shape,
    at::OptionalIntArrayRef actual_seq_lengths, at::OptionalIntArrayRef actual_seq_lengths_kv,
    std::string_view q_input_layout, std::string_view kv_input_layout, int64_t num_key_value_heads,
    double scale_value) {
  for (const Tensor& operand : {query, key, value}) Check("each operand", operand).dtype(kHalves);
  Check("d_out", d_out).like(query).shape(attention_out);
  if (!yields({query, key, value})) return {};
  const Sizes shape = block_shape ? block_shape->vec() : Sizes{128, 128};
  const Tensors d = pull_back({query, key, value}, f32(d_out), [&](const Tensors& in) {
    return Tensors{std::get<0>(attend_blocks(
        in[0], in[1], in[2],
        {block_sparse_mask, shape, or_empty(actual_seq_lengths), or_empty(actual_seq_lengths_kv), q_input_layout,
         kv_input_layout, num_key_value_heads, scale_value, attention_out, softmax_lse}))};
  });
  return {d[0], d[1], d[2]};
}

std::tuple<Tensor, Tensor, Tensor> sparse::npu_fused_floyd_attention(const Tensor& query_ik, const Tensor& key_ij,
                                                                     const Tensor& value_ij, const Tensor& key_jk,
                                                                     const Tensor& value_jk,
                                                                     const OptionalTensor& atten_mask,
                                                                     double scale_value) {
  Check("query_ik", query_ik).dtype(kHalves).rank(5);
  const Shape sizes = query_ik;
  Check("key_ij", key_ij).like(query_ik).shape(sizes.with(3, kAny));
  require_positive("the length of key_ij", key_ij.sym_size(3));
  Check("value_ij", value_ij).same(key_ij);
  Check("key_jk", key_jk).like(query_ik).shape(sizes.with(2, key_ij.sym_size(3)));
  Check("value_jk", value_jk).same(key_jk);
  Check("atten_mask", atten_mask).dtype({at::kBool, at::kByte}).shape({sizes[0], 1, sizes[2], 1, key_ij.sym_size(3)});
  const Result lanes(sizes.with(4, 8), at::kFloat);
  if (!yields({lanes, lanes, query_ik})) return {};
  const Tensor q = f32(query_ik);
  Tensor scores = (q.matmul(f32(key_ij).mT()) + at::einsum("bhnmd,bhkmd->bhnmk", {q, f32(key_jk)})) * scale_value;
  if (atten_mask) scores = scores.masked_fill(atten_mask->ne(0), std::numeric_limits<float>::lowest());
  const Tensor max = scores.detach().amax(4, true), weights = (scores - max).exp(), sum = weights.sum(4, true);
  const Tensor out = weights.matmul(f32(value_ij)) + at::einsum("bhnmk,bhkmd->bhnmd", {weights, f32(value_jk)});
  return {max.expand(lanes.shape.ints()), sum.expand(lanes.shape.ints()), out / sum};
}

}  // namespace ab::kernels
