// The compressed branch of native sparse attention, which also chooses the blocks of the selected branch.
#include "generated/npu/sparse.h"
#include "npu/kernels/common/gradient.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/sparse/sequences.h"

namespace ab::kernels {
namespace {

void check_compression(const auto& args, int64_t rank) {
  require_positive("compress_block_size", args.compress_block_size);
  require_range("compress_stride", args.compress_stride, 1, args.compress_block_size);
  Check("input", args.input).dtype(kHalves).rank(rank);
  Check("weight", args.weight).like(args.input).shape({args.compress_block_size, args.input.sym_size(-2)});
}

// The weighted sum of each window of (tokens, N, D).
Tensor compress(const Tensor& x, const Tensor& weight, int64_t stride) {
  if (x.size(0) < weight.size(0)) return f32(x.slice(0, 0, 0));
  return f32(x).unfold(0, weight.size(0), stride).matmul(f32(weight).t().unsqueeze(2)).squeeze(3);
}

void check_selection(const auto& args) {
  require_range("select_block_size", args.select_block_size, 1, 128);
  require_range("compress_block_size", args.compress_block_size, 1, args.select_block_size);
  require_divides("compress_stride", args.compress_stride, args.compress_block_size, "tokens of compress_block_size");
  require_divides("compress_stride", args.compress_stride, args.select_block_size, "tokens of select_block_size");
  require_range("select_block_count", args.select_block_count, 1, 4096);
  require_range("head_num", args.head_num, 1, 256);
}

// Attention of one sequence, all (tokens, heads, D). `forced` is (queries or 1, blocks), and set for the blocks that
// come first. Returns the output, the chosen blocks, and the (N, queries) maxima and sums.
Tensors attend_compressed(const auto& args, const Tensors& qkv, const Tensor& hidden, const Tensor& forced) {
  const int64_t kv_heads = qkv[1].size(1), group = args.head_num / kv_heads, blocks = forced.size(1);
  require_positive("the number of compressed keys", qkv[1].size(0));
  require_range("select_block_count", args.select_block_count, 1, blocks);
  const auto by_head = [&](const Tensor& x) { return f32(x).transpose(0, 1).repeat_interleave(group, 0); };
  Tensor scores = f32(qkv[0]).transpose(0, 1).matmul(by_head(qkv[1]).mT()) * args.scale_value;
  scores = scores.masked_fill(hidden, std::numeric_limits<float>::lowest());
  const Tensor max = scores.detach().amax(2, true), weights = (scores - max).exp(), sum = weights.sum(2, true);
  // A compressed key counts towards a block once for each stride that the two have in common.
  const int64_t wide = args.select_block_size / args.compress_stride,
                narrow = args.compress_block_size / args.compress_stride;
  const Tensor gap = at::arange(1, blocks + 1, at::kFloat) * wide - at::arange(qkv[1].size(0), at::kFloat).unsqueeze(1);
  const Tensor shared = at::minimum(gap + 1, wide + narrow - 1 - gap).clamp(0, narrow);
  const Tensor importance = (weights / sum).detach().unflatten(0, {kv_heads, group}).sum(1).matmul(shared);
  return {(weights.matmul(by_head(qkv[2])) / sum).transpose(0, 1),
          largest(importance.masked_fill(forced, kInfinity), args.select_block_count).transpose(0, 1), max, sum};
}

}  // namespace

Tensor sparse::npu_nsa_compress(const npu_nsa_compress_args& args) {
  check_compression(args, 3);
  int64_t count = 0;
  for (int64_t length : run_lengths("actual_seq_len", or_empty(args.actual_seq_len), INT32_MAX))
    count += length < args.compress_block_size ? 0 : (length - args.compress_block_size) / args.compress_stride + 1;
  if (!yields({{Shape(args.input).with(0, count), args.input.scalar_type()}})) return {};
  const Sequences all(args.input, "TND", "actual_seq_len", or_empty(args.actual_seq_len).vec());
  Tensors parts;
  for (int64_t b = 0; b < all.count(); ++b)
    parts.push_back(compress(all.of(args.input, b), args.weight, args.compress_stride));
  return at::cat(parts);
}

Tuple<2> sparse::npu_nsa_compress_grad(const npu_nsa_compress_grad_args& args) {
  return as_tuple<2>(gradients_of({args.input, args.weight}, args.grad, [&](const Tensors& in) {
    return npu_nsa_compress({in[0], in[1], args.compress_block_size, args.compress_stride, args.actual_seq_len});
  }));
}

Tensor sparse::npu_nsa_compress_infer_cache(const npu_nsa_compress_infer_cache_args& args) {
  check_compression(args, args.block_table ? 4 : 3);
  if (args.block_table) Check("input", args.input).shape(Shape(args.input).with(1, args.page_block_size));
  Check("cache", args.cache).like(args.input).shape(Shape{kAny} + Shape(args.input).from(-2));
  if (!yields({itself(args.cache)})) return {};
  const at::IntArrayRef lengths = or_empty(args.actual_seq_len);
  const Sequences all(args.input, args.block_table ? "PA_BSND" : "TND", "actual_seq_len",
                      args.block_table ? lengths.vec() : to_sizes(at::tensor(lengths).cumsum(0)), args.block_table);
  Check("slot_mapping", args.slot_mapping).dtype(at::kInt).shape({all.count()}).values(-1, args.cache.size(0) - 1);
  for (int64_t b = 0; b < all.count(); ++b) {
    const int64_t start = lengths[b] - args.compress_block_size;
    if (start < 0 || start % args.compress_stride != 0) continue;
    const Tensor token = compress(all.of(args.input, b).slice(0, start), args.weight, 1).to(args.cache.scalar_type());
    put_tokens(args.cache.unsqueeze(1), args.slot_mapping.narrow(0, b, 1), token);
  }
  return args.cache;
}

Tuple<4> sparse::npu_nsa_compress_attention(const npu_nsa_compress_attention_args& args) {
  check_selection(args);
  const Result output = check_packed(args.query, args.key, args.value, args.head_num);
  const Result chosen({args.query.sym_size(0), args.key.sym_size(1), args.select_block_count}, at::kInt);
  const Result lanes(Shape(args.query).with(2, 8), at::kFloat);
  if (!yields({output, chosen, lanes, lanes})) return {};
  const Sequences queries(args.query, "TND", "actual_seq_qlen", or_empty(args.actual_seq_qlen).vec()),
      keys(args.key, "TND", "actual_cmp_seq_kvlen", or_empty(args.actual_cmp_seq_kvlen).vec());
  const Sizes blocks = run_lengths("actual_sel_seq_kvlen", or_empty(args.actual_sel_seq_kvlen), 1 << 24);
  require(std::ssize(blocks) == queries.count(), "actual_sel_seq_kvlen must have an entry for each sequence");
  std::array<Tensors, 4> parts;
  for (int64_t b = 0; b < queries.count(); ++b) {
    const Tensor q = queries.of(args.query, b), k = keys.of(args.key, b);
    const auto corner = [&](std::string_view name, const OptionalTensor& mask, int64_t width) {
      Check(name, mask).dtype({at::kBool, at::kByte}).rank(2);
      require(!mask || (mask->size(0) >= q.size(0) && mask->size(1) >= width), name, " must cover sequence ", b);
      return mask ? mask->slice(0, 0, q.size(0)).slice(1, 0, width).ne(0) : at::zeros({1, width}, at::kBool);
    };
    const Tensors found =
        attend_compressed(args, {q, k, keys.of(args.value, b)}, corner("atten_mask", args.atten_mask, k.size(0)),
                          corner("topk_mask", args.topk_mask, blocks[b]));
    for (int64_t i = 0; i < 4; ++i) parts[i].push_back(i < 2 ? found[i] : found[i].repeat_interleave(8));
  }
  Check("query", args.query).shape({args.actual_seq_qlen->back(), kAny, kAny});
  return {at::cat(parts[0]), at::cat(parts[1]), at::cat(parts[2]), at::cat(parts[3])};
}

Tuple<2> sparse::npu_nsa_compress_attention_infer(const npu_nsa_compress_attention_infer_args& args) {
  check_selection(args);
  require_choice("layout", args.layout, {"TND", "BSND"});
  const auto [q_sizes, k_sizes, v_sizes] = check_decoding(args);
  const Shape rows = Shape(args.query).before(-2);
  if (!yields({{rows + Shape{args.head_num, v_sizes[3]}, args.query.scalar_type()},
               {rows + Shape{args.key_value_head_num, args.select_block_count}, at::kInt}}))
    return {};
  const Tensor query = args.query.reshape(q_sizes.ints()), key = args.key.view(k_sizes.ints()),
               value = args.value.view(v_sizes.ints());
  const Sequences keys(key, "PA_BSND", "actual_cmp_seq_kvlen", or_empty(args.actual_cmp_seq_kvlen).vec(),
                       args.block_table);
  require_positive("the number of queries", query.size(0));
  Tensors outs, chosen;
  for (int64_t b = 0; b < query.size(0); ++b) {
    const Tensor k = keys.of(key, b);
    const int64_t blocks =
        ceil_div((k.size(0) - 1) * args.compress_stride + args.compress_block_size, args.select_block_size);
    const Tensor place = at::arange(blocks, at::kLong).unsqueeze(0);
    const Tensors found = attend_compressed(args, {query[b], k, keys.of(value, b)}, at::zeros({}, at::kBool),
                                            place.eq(0) | place.ge(blocks - 2));
    outs.push_back(found[0]);
    chosen.push_back(found[1]);
  }
  return {at::cat(outs), at::cat(chosen)};
}

}  // namespace ab::kernels
