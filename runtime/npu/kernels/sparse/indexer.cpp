// DeepSeek's lightning indexer, which chooses the keys, and the loss that trains it.
#include "generated/npu/sparse.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/sparse/sequences.h"

namespace ab::kernels {
namespace {

// The (queries, keys) sums over heads of weight * relu(query . key), from (queries, N, D), (keys, 1, D) and (queries,
// N).
Tensor index_scores(const Tensor& query, const Tensor& key, const Tensor& weights) {
  const Tensor keys = f32(key).squeeze(1).t();
  Tensor total = at::zeros({query.size(0), key.size(0)}, at::kFloat);
  for (int64_t head = 0; head < query.size(1); ++head)
    total = total.addcmul(f32(query.select(1, head)).mm(keys).relu(), f32(weights.narrow(1, head, 1)));
  return total;
}

void check_indexer(const Tensor& query, const Tensor& key, const Tensor& weights, std::string_view layout_query,
                   std::string_view layout_key) {
  Check("the indexer's query", query).rank(check_layouts(layout_query, "layout_key", layout_key));
  Check("the indexer's key", key)
      .like(query)
      .rank(layout_key == "TND" ? 3 : 4)
      .shape(Shape(key).with(-2, 1).with(-1, query.sym_size(-1)));
  Check("weights", weights).dtype(kFloats).shape(Shape(query).without(-1));
}

Tuple<2> choose(const auto& args, bool with_values, const OptionalTensor& query_scale = {},
                const OptionalTensor& key_scale = {}) {
  check_band(args.sparse_mode, args.pre_tokens, args.next_tokens);
  require_range("sparse_count", args.sparse_count, 1, 8192);
  check_indexer(args.query, args.key, args.weights, args.layout_query, args.layout_key);
  Check("query_dequant_scale", query_scale).dtype(kHalfOrFloat).shape(args.weights);
  Check("key_dequant_scale", key_scale).dtype(kHalfOrFloat).shape(Shape(args.key).without(-1));
  const Shape sizes = Shape(args.query).with(-2, 1).with(-1, args.sparse_count);
  const at::ScalarType dtype = args.query.scalar_type();
  if (!yields({{sizes, at::kInt}, with_values ? Result(sizes, dtype) : nothing(dtype)})) return {};
  const Sequences queries(args.query, args.layout_query, "actual_seq_lengths_query", args.actual_seq_lengths_query);
  const Sequences keys(args.key, args.layout_key, "actual_seq_lengths_key", args.actual_seq_lengths_key,
                       args.block_table);
  const Tensor indices = at::full(sizes.ints(), -1, at::kInt), values = at::full(sizes.ints(), -kInfinity, at::kFloat);
  for (int64_t b = 0; b < queries.count(); ++b) {
    const auto restored = [&](const Sequences& all, const Tensor& x, const OptionalTensor& scale) {
      return scale ? f32(all.of(x, b)) * all.of(*scale, b).unsqueeze(2) : all.of(x, b);
    };
    Tensor scores = index_scores(restored(queries, args.query, query_scale), restored(keys, args.key, key_scale),
                                 queries.of(args.weights, b));
    scores = scores + choice_bias({}, 1, scores.size(0), scores.size(1), args.sparse_mode == 3);
    const Tensor best = largest(scores.detach(), args.sparse_count), top = scores.gather(1, best),
                 hidden = top.isneginf();
    queries.of(indices, b).select(1, 0).narrow(1, 0, best.size(1)).copy_(best.masked_fill(hidden, -1));
    queries.of(values, b).select(1, 0).narrow(1, 0, best.size(1)).copy_(top.masked_fill(hidden, -kInfinity));
  }
  return {indices, with_values ? values : Tensor()};
}

// The shape of statistics with one head of keys: (B, 1, S) or (1, T).
Shape per_token(const Tensor& query) { return Shape(query).before(-3) + Shape{1, query.sym_size(-3)}; }

void require_causal(const auto& args) {
  require_range("sparse_mode", args.sparse_mode.value_or(3), 3, 3);
  check_band(3, args.pre_tokens, args.next_tokens);
}

// The sparse loss is given the chosen keys, and the dense one the statistics of the indexer's softmax.
Tuple<4> divergence(const auto& args, const OptionalTensor& sparse_indices, const OptionalTensor& index_max,
                    const OptionalTensor& index_sum) {
  require_causal(args);
  const std::string_view layout = args.layout.value_or("BSND");
  Check("query_index", args.query_index).dtype(kHalves);
  check_indexer(args.query_index, args.key_index, args.weights, layout, layout);
  Check("query", args.query).like(args.query_index).shape(Shape(args.query_index).with(-2, kAny).with(-1, kAny));
  Check("key", args.key).like(args.query).shape(Shape(args.key_index).with(-2, kAny).with(-1, args.query.sym_size(-1)));
  const Size heads = args.query.sym_size(-2), kv_heads = args.key.sym_size(-2);
  require_divides("the heads of key", kv_heads, heads, "heads of query");
  require_together("query_rope", args.query_rope.has_value(), "key_rope", args.key_rope.has_value());
  Check("query_rope", args.query_rope).like(args.query).shape(Shape(args.query).with(-1, 64));
  Check("key_rope", args.key_rope).like(args.query).shape(Shape(args.key).with(-1, 64));
  Check("softmax_max", args.softmax_max)
      .dtype(at::kFloat)
      .shape(per_token(args.query).with(-2, kv_heads) + Shape{heads / kv_heads});
  Check("softmax_sum", args.softmax_sum).same(args.softmax_max);
  Check("softmax_max_index", index_max).dtype(at::kFloat).shape(per_token(args.query));
  Check("softmax_sum_index", index_sum).dtype(at::kFloat).shape(per_token(args.query));
  Check("sparse_indices", sparse_indices).dtype(at::kInt).shape(Shape(args.query).with(-2, 1).with(-1, kAny));
  if (!yields({args.query_index, args.key_index, args.weights, {{1}, at::kFloat}})) return {};

  const Sequences queries(args.query, layout, "actual_seq_qlen", or_empty(args.actual_seq_qlen).vec()),
      keys(args.key, layout, "actual_seq_klen", or_empty(args.actual_seq_klen).vec());
  const Tensor q = f32(args.query_rope ? at::cat({args.query, *args.query_rope}, -1) : args.query),
               k = f32(args.key_rope ? at::cat({args.key, *args.key_rope}, -1) : args.key);
  const Tensor lse = (args.softmax_max + args.softmax_sum.log()).transpose(-3, -2).flatten(-2);
  const Tensor loss = savable(at::zeros({1}, at::kFloat));
  const Tensors d = pull_back(
      {f32(args.query_index), f32(args.key_index), f32(args.weights)}, at::ones({}, at::kFloat),
      [&](const Tensors& in) {
        Tensor surrogate = at::zeros({}, at::kFloat);
        for (int64_t b = 0; b < queries.count(); ++b) {
          const Tensor scores = index_scores(queries.of(in[0], b), keys.of(in[1], b), queries.of(in[2], b));
          const Tensor bias =
              choice_bias(sparse_indices ? queries.of(*sparse_indices, b).select(1, 0) : OptionalTensor(), 1,
                          scores.size(0), scores.size(1), true);
          Tensor target = at::zeros_like(bias);
          for (int64_t head = 0; head < q.size(-2); ++head) {
            const Tensor products =
                queries.of(q, b).select(1, head).mm(keys.of(k, b).select(1, head * k.size(-2) / q.size(-2)).t());
            target += (products * args.scale_value + bias - queries.of(lse, b).narrow(1, head, 1)).exp();
          }
          target = (target / target.sum(1, true)).nan_to_num();
          const Tensor logits = scores.detach() + bias;
          const Tensor logs =
              logits - (index_max ? queries.of((*index_max + index_sum->log()).mT(), b) : logits.logsumexp(1, true));
          loss.add_((target * (target.log() - logs)).masked_fill(target.eq(0), 0).sum());
          // The surrogate is built to have the same gradient as the loss.
          surrogate = surrogate + (scores * (logs.exp().nan_to_num() - target)).sum();
        }
        return Tensors{surrogate};
      });
  return {d[0], d[1], d[2], loss};
}

}  // namespace

Tuple<2> sparse::npu_lightning_indexer(const npu_lightning_indexer_args& args) {
  Check("query", args.query).dtype(kHalves);
  return choose(args, args.return_value);
}

Tuple<3> sparse::npu_lightning_indexer_grad(const npu_lightning_indexer_grad_args& args) {
  const std::string_view layout = args.layout.value_or("BSND");
  const int64_t mode = args.sparse_mode.value_or(0);
  check_band(mode, args.pre_tokens, args.next_tokens);
  check_indexer(args.query, args.key, args.weights, layout, layout);
  const Shape chosen = Shape(args.query).with(-2, 1).with(-1, kAny);
  Check("sparse_indices", args.sparse_indices).dtype(kIndices).shapes({chosen, chosen.without(-2)});
  return as_tuple<3>(gradients_of({args.query, args.key, args.weights}, args.dy, [&](const Tensors& in) {
    const Sequences queries(in[0], layout, "actual_seq_lengths_query", args.actual_seq_lengths_query),
        keys(in[1], layout, "actual_seq_lengths_key", args.actual_seq_lengths_key);
    const Tensor values = at::zeros(args.sparse_indices.sizes(), at::kFloat);
    for (int64_t b = 0; b < queries.count(); ++b) {
      const Tensor all = index_scores(queries.of(in[0], b), keys.of(in[1], b), queries.of(in[2], b));
      const Tensor picks = queries.of(args.sparse_indices, b).flatten(1).to(at::kLong);
      Check("sparse_indices", picks).values(-1, all.size(1) - 1);
      const Tensor seen = at::constant_pad_nd(mode == 3 ? all.tril(all.size(1) - all.size(0)) : all, {1, 0});
      queries.of(values, b).flatten(1).copy_(seen.gather(1, picks + 1));
    }
    return values;
  }));
}

Tensor sparse::npu_quant_lightning_indexer(const npu_quant_lightning_indexer_args& args) {
  require(args.query_quant_mode == 0 && args.key_quant_mode == 0, "query_quant_mode and key_quant_mode must be 0");
  require_own_dtype("query_dtype", args.query_dtype, args.query);
  require_own_dtype("key_dtype", args.key_dtype, args.key);
  Check("query", args.query).dtype(at::kChar);
  return std::get<0>(choose(args, /*with_values=*/false, args.query_dequant_scale, args.key_dequant_scale));
}

Tuple<2> sparse::npu_dense_lightning_indexer_softmax_lse(const npu_dense_lightning_indexer_softmax_lse_args& args) {
  require_causal(args);
  const std::string_view order = args.layout.value_or("BSND");
  Check("query_index", args.query_index).dtype(kHalves);
  check_indexer(args.query_index, args.key_index, args.weights, order, order);
  const Result statistics(per_token(args.query_index), at::kFloat);
  if (!yields({statistics, statistics})) return {};
  const Sequences queries(args.query_index, order, "actual_seq_qlen", or_empty(args.actual_seq_qlen).vec()),
      keys(args.key_index, order, "actual_seq_klen", or_empty(args.actual_seq_klen).vec());
  const Tensor max = at::full(statistics.shape.ints(), -kInfinity, at::kFloat), sum = at::zeros_like(max);
  for (int64_t b = 0; b < queries.count(); ++b) {
    const Tensor scores =
        index_scores(queries.of(args.query_index, b), keys.of(args.key_index, b), queries.of(args.weights, b));
    if (scores.numel() == 0) continue;
    const Tensor logits = scores + choice_bias({}, 1, scores.size(0), scores.size(1), true), top = logits.amax(1, true);
    queries.of(max.mT(), b).copy_(top);
    queries.of(sum.mT(), b).copy_((logits - top).exp().nansum(1, true));
  }
  return {max, sum};
}

Tuple<4> sparse::npu_dense_lightning_indexer_grad_kl_loss(const npu_dense_lightning_indexer_grad_kl_loss_args& args) {
  return divergence(args, /*sparse_indices=*/{}, args.softmax_max_index, args.softmax_sum_index);
}

Tuple<4> sparse::npu_sparse_lightning_indexer_grad_kl_loss(const npu_sparse_lightning_indexer_grad_kl_loss_args& args) {
  unsupported(args.sinks.has_value(), "sinks");
  return divergence(args, args.sparse_indices, /*index_max=*/{}, /*index_sum=*/{});
}

}  // namespace ab::kernels
