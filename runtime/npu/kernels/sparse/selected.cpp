// Attention over chosen keys.
#include "generated/npu/sparse.h"
#include "npu/kernels/common/attention_core.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/sparse/sequences.h"

namespace ab::kernels {
namespace {

struct Selection {
  Tensor query, indices;  // (..., N, D) and (..., Nkv, count)
  Sequences queries;
  int64_t value_width, block_size;
  double scale;
  bool causal = false;
  OptionalTensor sinks = {};
  std::optional<Attention> known = {};  // For NSA's backward step, which also hides the keys after each query.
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
      AttentionOptions options{.scale = call.scale};
      if (call.known) {
        options.known = {own(call.known->out), own(call.known->max), own(call.known->sum)};
        options.excluded = at::ones(bias.sizes(), at::kBool).triu(1).unsqueeze(0);
      }
      const Attention part = attend(
          {q, keys.select(1, head).unsqueeze(0), values.select(1, head).unsqueeze(0), bias.unsqueeze(0), call.sinks},
          options);
      own(all.out).copy_(part.out);
      own(all.max).copy_(part.max);
      own(all.sum).copy_(part.sum);
    }
  }
  return all;
}

void check_sparse(const auto& args) {
  check_band(args.sparse_mode, args.pre_tokens, args.next_tokens);
  require(args.attention_mode == 0 || args.attention_mode == 2, "attention_mode must be 0 or 2, not ",
          args.attention_mode);
  require_range("sparse_block_size", args.sparse_block_size, 1, 128);
  Check("query", args.query).dtype(kHalves).rank(check_layouts(args.layout_query, "layout_kv", args.layout_kv));
  require_positive("the number of heads of query", args.query.sym_size(-2));
  Check("key", args.key).rank(args.layout_kv == "TND" ? 3 : 4).shape(Shape(args.key).with(-2, 1));
  Check("sparse_indices", args.sparse_indices).dtype(at::kInt).shape(Shape(args.query).with(-2, 1).with(-1, kAny));
  Check("sinks", args.sinks).dtype(at::kFloat).shape({args.query.sym_size(-2)});
}

Selection sparse_selection(const auto& args, const Tensor& query, int64_t value_width) {
  const Sequences queries(args.query, args.layout_query, "actual_seq_lengths_query", args.actual_seq_lengths_query);
  const auto size = args.sparse_block_size;
  return {query, args.sparse_indices, queries, value_width, size, args.scale_value, args.sparse_mode == 3, args.sinks};
}

// A backward pass knows the results of the forward one.
Tuple<2> attend_blocks(const auto& args, const Tensor& query, const Tensor& key, const Tensor& value,
                       at::IntArrayRef block_shape, const OptionalTensor& known_out = {},
                       const OptionalTensor& known_lse = {}) {
  require_choice("q_input_layout", args.q_input_layout, {"TND", "BNSD"});
  require_choice("kv_input_layout", args.kv_input_layout, args.q_input_layout);
  require_entries("block_shape", block_shape, 2, 1);
  const bool packed = args.q_input_layout == "TND";
  Check("query", query).dtype(kHalves).rank(std::ssize(args.q_input_layout));
  require_divides("num_key_value_heads", args.num_key_value_heads, query.sym_size(1), "heads");
  require_positive("the number of heads of query", query.sym_size(1));
  Check("key", key).like(query).shape(Shape(query).with(1, args.num_key_value_heads).with(packed ? 0 : 2, kAny));
  Check("value", value).like(query).shape(Shape(key).with(-1, kAny));
  const Shape output = Shape(query).with(-1, value.sym_size(-1)), logs = output.with(-1, 1);
  Check("attention_out", known_out).shape(output);
  Check("softmax_lse", known_lse).dtype(at::kFloat).shape(logs);
  if (!yields({{output, query.scalar_type()}, {logs, at::kFloat}})) return {};

  const auto by_token = [&](const Tensor& x) { return packed ? x : x.transpose(1, 2); };
  const auto sequences = [&](const Tensor& x, std::string_view name, at::IntArrayRef lengths) {
    return Sequences(by_token(x), packed ? "TND" : "BSND", name,
                     packed ? to_sizes(at::tensor(lengths).cumsum(0)) : lengths.vec());
  };
  const Sequences queries = sequences(query, "actual_seq_lengths", or_empty(args.actual_seq_lengths)),
                  keys = sequences(key, "actual_seq_lengths_kv", or_empty(args.actual_seq_lengths_kv));
  Check("block_sparse_mask", args.block_sparse_mask)
      .dtype({at::kChar, at::kByte, at::kBool})
      .shape({queries.count(), query.size(1), kAny, kAny});
  const Tensor out = at::zeros(output.ints(), at::kFloat), lse = at::full(logs.ints(), -kInfinity, at::kFloat);
  for (int64_t b = 0; b < queries.count(); ++b) {
    const auto own = [&](const Sequences& all, const Tensor& x) { return all.of(by_token(x), b).transpose(0, 1); };
    const Tensor q = own(queries, query), k = own(keys, key);
    Tensor hidden = args.block_sparse_mask[b].eq(0);
    for (int64_t axis : {1, 2}) {
      const int64_t length = (axis == 1 ? q : k).size(1), step = block_shape[axis - 1];
      require(hidden.size(axis) >= ceil_div(length, step), "block_sparse_mask must cover the blocks of sequence ", b);
      hidden = hidden.index_select(axis, at::arange(length, at::kLong).div(step, "floor"));
    }
    AttentionOptions options{.scale = args.scale_value, .excluded = hidden};
    if (known_lse) {
      const Tensor known = own(queries, *known_lse).squeeze(2);
      options.known = {f32(own(queries, *known_out)), known, at::ones_like(known)};
    }
    const Attention part = attend({q, k, own(keys, value)}, options);
    own(queries, out).copy_(part.out);
    own(queries, lse).copy_((part.max + part.sum.log()).unsqueeze(2));
  }
  return {out, lse};
}

// Returns the output, and either statistic.
std::pair<Result, Result> check_nsa(const auto& args) {
  unsupported(args.atten_mask.has_value(), "atten_mask");
  require_range("head_num", args.head_num, 1, 256);
  require_range("select_block_size", args.select_block_size, 1, 128);
  const Result output = check_packed(args.query, args.key, args.value, args.head_num);
  const Shape chosen{args.query.sym_size(0), args.key.sym_size(1), args.select_block_count};
  Check("topk_indices", args.topk_indices).dtype(at::kInt).shape(chosen);
  return {output, {Shape(args.query).with(2, 8), at::kFloat}};
}

Attention attend_nsa(const auto& args, const Tensors& in, const std::optional<Attention>& known) {
  const Sequences queries(in[0], "TND", "actual_seq_qlen", or_empty(args.actual_seq_qlen).vec()),
      keys(in[1], "TND", "actual_seq_kvlen", or_empty(args.actual_seq_kvlen).vec());
  Selection call{in[0], args.topk_indices, queries, in[2].size(2), args.select_block_size, args.scale_value};
  call.known = known;
  return attend_selected(call, [&](int64_t b) { return std::pair(keys.of(in[1], b), keys.of(in[2], b)); });
}

}  // namespace

Tuple<3> sparse::npu_sparse_flash_attention(const npu_sparse_flash_attention_args& args) {
  check_sparse(args);
  require_together("query_rope", args.query_rope.has_value(), "key_rope", args.key_rope.has_value());
  Check("key", args.key).like(args.query).shape(Shape(args.key).with(-1, args.query.sym_size(-1)));
  const Tensor& value = args.value ? *args.value : args.key;
  Check("value", value).same(args.key);
  Check("query_rope", args.query_rope).like(args.query).shape(Shape(args.query).with(-1, 64));
  Check("key_rope", args.key_rope).like(args.query).shape(Shape(args.key).with(-1, 64));
  const Result statistics =
      args.return_softmax_lse
          ? Result(Shape(args.query).before(-3) + Shape{1, args.query.sym_size(-3), args.query.sym_size(-2)},
                   at::kFloat)
          : nothing();
  if (!yields({args.query, statistics, statistics})) return {};
  guessing(!args.value, "npu_sparse_flash_attention without value uses the keys as the values");
  const Sequences keys(args.key, args.layout_kv, "actual_seq_lengths_kv", args.actual_seq_lengths_kv, args.block_table);
  const Tensor query = args.query_rope ? at::cat({args.query, *args.query_rope}, -1) : args.query;
  const Attention result = attend_selected(sparse_selection(args, query, value.size(-1)), [&](int64_t b) {
    const Tensor key = keys.of(args.key, b);
    return std::pair(args.key_rope ? at::cat({key, keys.of(*args.key_rope, b)}, -1) : key, keys.of(value, b));
  });
  return {result.out, args.return_softmax_lse ? result.max : Tensor(), args.return_softmax_lse ? result.sum : Tensor()};
}

Tensor sparse::npu_kv_quant_sparse_flash_attention(const npu_kv_quant_sparse_flash_attention_args& args) {
  constexpr int64_t kLatent = 512, kRope = 64, kTile = 128;
  unsupported(args.key_dequant_scale || args.value_dequant_scale, "key_dequant_scale or value_dequant_scale");
  require(args.key_quant_mode == 2 && args.value_quant_mode == 2, "key_quant_mode and value_quant_mode must be 2");
  require(args.quant_scale_repo_mode == 1 && args.tile_size == kTile && args.rope_head_dim == kRope,
          "quant_scale_repo_mode, tile_size and rope_head_dim must be 1, 128 and 64");
  require_own_dtype("key_dtype", args.key_dtype, args.key);
  require_own_dtype("value_dtype", args.value_dtype, args.key);
  check_sparse(args);
  Check("query", args.query).shape(Shape(args.query).with(-1, kLatent + kRope));
  Check("key", args.key).dtype(at::kChar).shape(Shape(args.key).with(-1, kLatent + 2 * kRope + 4 * kLatent / kTile));
  if (!yields({{Shape(args.query).with(-1, kLatent), args.query.scalar_type()}})) return {};
  const Sequences keys(args.key, args.layout_kv, "actual_seq_lengths_kv", args.actual_seq_lengths_kv, args.block_table);
  const auto restore = [&](int64_t b) {
    const Tensor bytes = keys.of(args.key, b).clone(at::MemoryFormat::Contiguous);
    const Tensor scales = bytes.slice(2, kLatent + 2 * kRope).view(at::kFloat),
                 latent = bytes.slice(2, 0, kLatent) * scales.repeat_interleave(kTile, 2);
    return std::pair(at::cat({latent, f32(bytes.narrow(2, kLatent, 2 * kRope).view(args.query.scalar_type()))}, 2),
                     latent);
  };
  return attend_selected(sparse_selection(args, args.query, kLatent), restore).out;
}

Tuple<3> sparse::npu_nsa_select_attention(const npu_nsa_select_attention_args& args) {
  const auto [output, lanes] = check_nsa(args);
  if (!yields({output, lanes, lanes})) return {};
  const Attention result = attend_nsa(args, {args.query, args.key, args.value}, {});
  return {result.out, result.max.repeat_interleave(8), result.sum.repeat_interleave(8)};
}

Tuple<3> sparse::npu_nsa_select_attention_grad(const npu_nsa_select_attention_grad_args& args) {
  const auto [output, lanes] = check_nsa(args);
  for (const Tensor& x : {args.grad, args.attention_out}) Check("grad and attention_out", x).shape(output.shape);
  for (const Tensor& x : {args.softmax_max, args.softmax_sum}) Check("each statistic", x).shape(lanes.shape);
  if (!yields({args.query, args.key, args.value})) return {};
  const Attention known{f32(args.attention_out), f32(args.softmax_max).select(2, 0),
                        f32(args.softmax_sum).select(2, 0)};
  const auto forward = [&](const Tensors& in) { return Tensors{attend_nsa(args, in, known).out}; };
  return as_tuple<3>(pull_back({args.query, args.key, args.value}, f32(args.grad), forward));
}

Tensor sparse::npu_nsa_select_attention_infer(const npu_nsa_select_attention_infer_args& args) {
  require_choice("layout", args.layout, {"BSH", "BSND", "TND"});
  require_range("select_block_size", args.select_block_size, 1, 128);
  const auto [q_sizes, k_sizes, v_sizes] = check_decoding(args);
  const Shape chosen{q_sizes[0], 1, args.key_value_head_num, args.select_block_count};
  Check("topk_indices", args.topk_indices).dtype(at::kInt).shapes({chosen, chosen.without(1)});
  const Size width = v_sizes[3] * (args.layout == "BSH" ? args.head_num : 1);
  if (!yields({{Shape(args.query).with(-1, width), args.query.scalar_type()}})) return {};
  const Tensor query = args.query.reshape(q_sizes.ints()), key = args.key.view(k_sizes.ints()),
               value = args.value.view(v_sizes.ints());
  const Sequences keys(key, "PA_BSND", "actual_seq_kvlen", or_empty(args.actual_seq_kvlen).vec(), args.block_table);
  const Sequences queries(query, "BSND", "", Sizes());
  const Selection call{
      query,           args.topk_indices.reshape(chosen.ints()), queries, value.size(3), args.select_block_size,
      args.scale_value};
  return attend_selected(call, [&](int64_t b) { return std::pair(keys.of(key, b), keys.of(value, b)); }).out;
}

Tuple<2> sparse::npu_block_sparse_attention(const npu_block_sparse_attention_args& args) {
  require_range("softmax_lse_flag", args.softmax_lse_flag.value_or(0), 0, 1);
  constexpr std::string_view kName = "npu::npu_block_sparse_attention";
  card_refuses(args.query.scalar_type() == at::kBFloat16 && args.inner_precise != 0, kName,
               "with bfloat16 a card takes only inner_precise 0");
  card_refuses(args.actual_seq_lengths.has_value() != args.actual_seq_lengths_kv.has_value(), kName,
               "a card takes actual_seq_lengths and actual_seq_lengths_kv together, or neither");
  const auto [out, lse] = attend_blocks(args, args.query, args.key, args.value, args.block_shape);
  return {out, args.softmax_lse_flag == 1 ? lse : Tensor()};
}

Tuple<3> sparse::npu_block_sparse_attention_backward(const npu_block_sparse_attention_backward_args& args) {
  for (const Tensor& operand : {args.query, args.key, args.value}) Check("each operand", operand).dtype(kHalves);
  Check("d_out", args.d_out).like(args.query).shape(args.attention_out);
  if (!yields({args.query, args.key, args.value})) return {};
  const Sizes shape = args.block_shape ? args.block_shape->vec() : Sizes{128, 128};
  return as_tuple<3>(pull_back({args.query, args.key, args.value}, f32(args.d_out), [&](const Tensors& in) {
    return Tensors{std::get<0>(attend_blocks(args, in[0], in[1], in[2], shape, args.attention_out, args.softmax_lse))};
  }));
}

Tuple<3> sparse::npu_fused_floyd_attention(const npu_fused_floyd_attention_args& args) {
  Check("query_ik", args.query_ik).dtype(kHalves).rank(5);
  const Shape sizes = args.query_ik;
  Check("key_ij", args.key_ij).like(args.query_ik).shape(sizes.with(3, kAny));
  require_positive("the length of key_ij", args.key_ij.sym_size(3));
  Check("value_ij", args.value_ij).same(args.key_ij);
  Check("key_jk", args.key_jk).like(args.query_ik).shape(sizes.with(2, args.key_ij.sym_size(3)));
  Check("value_jk", args.value_jk).same(args.key_jk);
  Check("atten_mask", args.atten_mask)
      .dtype({at::kBool, at::kByte})
      .shape({sizes[0], 1, sizes[2], 1, args.key_ij.sym_size(3)});
  const Result lanes(sizes.with(4, 8), at::kFloat);
  if (!yields({lanes, lanes, args.query_ik})) return {};
  const Tensor q = f32(args.query_ik);
  Tensor scores =
      (q.matmul(f32(args.key_ij).mT()) + at::einsum("bhnmd,bhkmd->bhnmk", {q, f32(args.key_jk)})) * args.scale_value;
  if (args.atten_mask) scores = scores.masked_fill(args.atten_mask->ne(0), std::numeric_limits<float>::lowest());
  const Tensor max = scores.detach().amax(4, true), weights = (scores - max).exp(), sum = weights.sum(4, true);
  const Tensor out =
      weights.matmul(f32(args.value_ij)) + at::einsum("bhnmk,bhkmd->bhnmd", {weights, f32(args.value_jk)});
  return {max.expand(lanes.shape.ints()), sum.expand(lanes.shape.ints()), out / sum};
}

Tuple<5> sparse::npu_fused_floyd_attention_backward(const npu_fused_floyd_attention_backward_args& args) {
  const Tensors inputs{args.query_ik, args.key_ij, args.value_ij, args.key_jk, args.value_jk};
  return as_tuple<5>(gradients_of(inputs, args.grad_output, [&](const Tensors& in) {
    return std::get<2>(
        npu_fused_floyd_attention({in[0], in[1], in[2], in[3], in[4], args.atten_mask, args.scale_value}));
  }));
}

Tuple<5> sparse::npu_sparse_flash_attention_grad(const npu_sparse_flash_attention_grad_args& args) {
  const Tensor none = args.query.new_empty({0});
  const Tensors inputs{args.query, args.key, args.value.value_or(none), args.query_rope.value_or(none),
                       args.key_rope.value_or(none)};
  return as_tuple<5>(gradients_of(inputs, args.d_out, [&](const Tensors& in) {
    const auto given = [&](const OptionalTensor& argument, size_t i) { return argument ? in[i] : argument; };
    const std::string_view layout = args.layout.value_or("BSND");
    return std::get<0>(npu_sparse_flash_attention(
        {in[0], in[1], given(args.value, 2), args.sparse_indices, args.scale_value,
         /*block_table=*/{}, args.actual_seq_qlen, args.actual_seq_kvlen, given(args.query_rope, 3),
         given(args.key_rope, 4), args.sparse_block_size, layout, layout, args.sparse_mode.value_or(3),
         args.pre_tokens.value_or(INT64_MAX), args.next_tokens.value_or(INT64_MAX), args.attention_mode.value_or(0),
         /*return_softmax_lse=*/false, /*sinks=*/{}}));
  }));
}

}  // namespace ab::kernels
