// Operators that split a joined query, key and value, rotate the first two, and store the last two.
#include "generated/npu/caches.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/common/quant_core.h"
#include "npu/kernels/common/rotation.h"

namespace ab::kernels {
namespace {

// Rotates float32 (tokens, N, D) by halves.
Tensor turned(const auto& args, const Tensor& x) {
  Check("cos", args.cos).dtype(kHalves).elements({x.size(0) * x.size(2)});
  Check("sin", args.sin).same(args.cos);
  Check("each head", x).multiple(2, 2);
  const Sizes sizes{x.size(0), 1, x.size(2)};
  return rotate(x, args.cos.reshape(sizes), args.sin.reshape(sizes), "half");
}

// Stores (tokens, N, D) in a cache seen as (blocks, block_size, ...), as x / scale + offset if there is a scale.
void store_scaled(const Tensor& cache, const Tensor& slots, const Tensor& x, const OptionalTensor& scale,
                  const OptionalTensor& offset) {
  const int64_t width = x.size(1) * x.size(2);
  require(scale || !offset, "an offset needs its scale");
  for (const auto& part : {scale, offset}) Check("each scale and offset", part).dtype(at::kFloat).elements({width});
  require(cache.size(2) * cache.size(3) == width, "each cache must hold ", width, " values for each token");
  Check("each cache", cache).dtype(scale ? Dtypes(at::kChar) : Dtypes(kHalves));
  Check("the indices", slots).shape({x.size(0)}).values(-1, cache.size(0) * cache.size(1) - 1);
  put_tokens(cache, slots,
             scale ? saturate(plus(x.flatten(1) / scale->flatten(), reshaped(offset, {width})), at::kChar)
                   : x.to(cache.scalar_type()));
}

Tuple<5> rope_and_store(const auto& args, c10::function_ref<Tensor(const Tensor&)> widen) {
  require_range("quant_mode", args.quant_mode, 0, 0);
  require_choice("input_layout", args.input_layout, {"BSND"});
  require_choice("cache_mode", args.cache_mode, {"contiguous", "page"});
  require_entries("size_splits", args.size_splits, 3, 1);
  const Shape tokens = Shape(args.x).before(-1);
  Check("x", args.x).rank(2, 3).shape(tokens + Shape{args.size_splits[0] + args.size_splits[1] + args.size_splits[2]});
  Check("v_cache", args.v_cache).rank(4).same(args.k_cache);
  const Size width = args.v_cache.sym_size(3);
  for (int64_t size : args.size_splits) require_divides("the head size", width, size, "columns of each part");
  const at::ScalarType dtype = args.cos.scalar_type();
  const Result kv = args.kv_output ? Result(tokens + Shape(args.v_cache).from(2), dtype) : nothing(dtype);
  if (!yields({{tokens + Shape{args.size_splits[0] / width, width}, dtype},
               kv,
               kv,
               itself(args.k_cache),
               itself(args.v_cache)}))
    return {};
  Tensors parts = widen(as_rows(args.x)).split_with_sizes(args.size_splits, 1);
  for (Tensor& part : parts) part = part.unflatten(1, {part.size(1) / args.v_cache.size(3), args.v_cache.size(3)});
  Check("indices", args.indices).dtype(at::kInt).rank(1);
  Tensor slots = args.indices;
  if (args.cache_mode == "contiguous") {
    const int64_t batch = args.x.size(0), length = args.x.dim() == 3 ? args.x.size(1) : 1, room = args.v_cache.size(1);
    Check("indices", slots).shape({batch}).values(0, room - length);
    slots = ((slots + at::arange(batch, at::kLong) * room).unsqueeze(1) + at::arange(length, at::kLong)).flatten();
  }
  const Tensor q = turned(args, parts[0]), k = turned(args, parts[1]);
  store_scaled(args.k_cache, slots, k, args.scale_k, args.offset_k);
  store_scaled(args.v_cache, slots, parts[2], args.scale_v, args.offset_v);
  return {q, args.kv_output ? k : Tensor(), args.kv_output ? parts[2] : Tensor(), args.k_cache, args.v_cache};
}

}  // namespace

Tuple<5> caches::npu_rope_quant_kvcache(const npu_rope_quant_kvcache_args& args) {
  Check("x", args.x).dtype(kHalves).rank(2, 3);
  return rope_and_store(args, [](const Tensor& x) { return f32(x); });
}

Tuple<5> caches::npu_dequant_rope_quant_kvcache(const npu_dequant_rope_quant_kvcache_args& args) {
  Check("x", args.x).dtype(at::kInt).rank(2, 3);
  require(args.weight_scale.has_value(), "an int32 x needs weight_scale");
  return rope_and_store(args, [&](const Tensor& x) {
    for (const auto& part : {args.weight_scale, args.bias}) Check("weight_scale and bias", part).shape({x.size(1)});
    Check("activation_scale", args.activation_scale).dtype(at::kFloat).elements({x.size(0)});
    return f32(scale_sums(x, args.bias, *args.weight_scale, reshaped(args.activation_scale, {x.size(0)})));
  });
}

Tuple<3> caches::npu_qkv_rms_norm_rope_cache(const npu_qkv_rms_norm_rope_cache_args& args) {
  require_choice("cache_mode", args.cache_mode, {"PA_NZ"});
  require_entries("qkv_size", args.qkv_size, 4, 1);
  require_entries("head_nums", args.head_nums, 3, 1);
  const int64_t tokens = args.qkv_size[0] * args.qkv_size[1], width = args.qkv_size[3];
  require(args.head_nums[0] + args.head_nums[1] + args.head_nums[2] == args.qkv_size[2],
          "head_nums must add up to qkv_size[2]");
  Check("qkv", args.qkv).dtype(kHalves).shape({tokens, args.qkv_size[2] * width});
  Check("q_out", args.q_out).like(args.qkv).shape({tokens, args.head_nums[0] * width});
  for (const Tensor& gamma : {args.q_gamma, args.k_gamma})
    Check("q_gamma and k_gamma", gamma).like(args.qkv).shape({width});
  for (const Tensor& cache : {args.k_cache, args.v_cache}) Check("each cache", cache).rank(4);
  std::vector<Result> results;
  for (int64_t heads : args.head_nums)
    results.emplace_back(args.is_output_qkv ? Shape{tokens, heads * width} : Shape{0}, args.qkv.scalar_type());
  if (!yields(results)) return {};
  const Tensors parts = f32(args.qkv).unflatten(1, {args.qkv_size[2], width}).split_with_sizes(args.head_nums, 1);
  const Tensor q = turned(args, rms_normed(parts[0], args.q_gamma, args.epsilon)),
               k = turned(args, rms_normed(parts[1], args.k_gamma, args.epsilon));
  Check("index", args.index).dtype(at::kLong);
  store_scaled(args.k_cache.transpose(1, 2), args.index, k, args.k_scale, args.k_offset);
  store_scaled(args.v_cache.transpose(1, 2), args.index, parts[2], args.v_scale, args.v_offset);
  args.q_out.copy_(q.flatten(1));
  return args.is_output_qkv ? Tuple<3>(q, k, parts[2]) : Tuple<3>();
}

}  // namespace ab::kernels
