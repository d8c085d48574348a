// The projections before DeepSeek's latent attention.
#include "generated/npu/latent.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/common/quant_core.h"
#include "npu/kernels/common/rotation.h"

namespace ab::kernels {
namespace {

bool quantises_query(const auto& args) { return args.token_x.scalar_type() == at::kChar && args.quant_scale_ckv; }

struct Projected {
  Tensor query, query_rope, query_scale, normed, normed_scale;
};

// Checks the call, and returns the results for the query, its rotary part and its scales, which have `unused` entries
// if it is not quantised.
std::array<Result, 3> check_prolog(const auto& args, int64_t unused) {
  Check("token_x", args.token_x).dtype({at::kBFloat16, at::kChar}).rank(2, 3);
  const Shape tokens = Shape(args.token_x).without(-1);
  Check("weight_uk", args.weight_uk).dtype(at::kBFloat16).rank(3);
  Check("rope_sin", args.rope_sin).dtype(at::kBFloat16).shape(tokens + Shape{64});
  Check("rope_cos", args.rope_cos).same(args.rope_sin);
  const Size heads = args.weight_uk.sym_size(0), latent = args.weight_uk.sym_size(2);
  require_positive("the number of elements of weight_uk", args.weight_uk.sym_numel());
  Check("weight_dq", args.weight_dq).like(args.token_x).shape({args.token_x.sym_size(-1), kAny});
  Check("weight_uq_qr", args.weight_uq_qr)
      .dtype({args.token_x.scalar_type(), at::kChar})
      .shape({args.weight_dq.sym_size(1), heads * (args.weight_uk.sym_size(1) + 64)});
  Check("weight_dkv_kr", args.weight_dkv_kr).like(args.token_x).shape({args.token_x.sym_size(-1), latent + 64});
  Check("rmsnorm_gamma_cq", args.rmsnorm_gamma_cq).dtype(at::kBFloat16).shape({args.weight_dq.sym_size(1)});
  Check("rmsnorm_gamma_ckv", args.rmsnorm_gamma_ckv).dtype(at::kBFloat16).shape({latent});
  require_together("an int8 token_x", !args.token_x.is_floating_point(), "dequant_scale_x",
                   args.dequant_scale_x.has_value());
  require(!args.smooth_scales_cq || args.dequant_scale_w_uq_qr, "smooth_scales_cq needs dequant_scale_w_uq_qr");
  Check("dequant_scale_x", args.dequant_scale_x).dtype(at::kFloat).elements({tokens.numel()});
  Check("smooth_scales_cq", args.smooth_scales_cq).dtype(at::kFloat).elements({1, args.weight_dq.sym_size(1)});
  Check("cache_index", args.cache_index).dtype(at::kLong).shape(tokens);
  const bool quantised = quantises_query(args);
  return {Result(tokens + Shape{heads, latent}, quantised ? at::kChar : at::kBFloat16),
          Result(tokens + Shape{heads, 64}, at::kBFloat16),
          Result(quantised ? Shape{tokens.numel(), heads, 1} : Shape{unused}, at::kFloat)};
}

Tensor project(const Tensor& x, const OptionalTensor& x_scale, const std::string& name, const Tensor& weight,
               const OptionalTensor& scale) {
  require_together("an int8 weight_" + name, !weight.is_floating_point(), "dequant_scale_w_" + name, scale.has_value());
  if (!scale) return f32(x).mm(f32(weight));
  Check("dequant_scale_w_" + name, scale).dtype(at::kFloat).elements({weight.size(1)});
  return integer_matmul(x, weight, {}, scale->flatten(), reshaped(x_scale, {x.size(0)}));
}

void store_latent(const auto& args, const std::string& name, const Tensor& cache, const Tensor& rows,
                  std::string_view scale_name, const OptionalTensor& scale) {
  const int64_t width = rows.size(1);
  Check(scale_name, scale).dtype(at::kFloat).elements({1, width});
  Check(name, cache).dtype(scale ? at::kChar : at::kBFloat16);
  const Tensor stored = scale ? quantize(rows, {scale->flatten()}, at::kChar) : rows.to(at::kBFloat16);
  if (!args.cache_mode.starts_with("PA")) {
    Check(name, cache).shape(Shape(args.token_x).with(-1, 1) + Shape{width});
    cache.copy_(stored.view(cache.sizes()));
    return;
  }
  const OptionalTensor index = args.cache_index;
  require(index.has_value(), "a paged cache_mode needs cache_index");
  Check(name, cache).shape({kAny, kAny, 1, width});
  Check("cache_index", index).values(-1, cache.size(0) * cache.size(1) - 1);
  const int64_t run = 32 / cache.element_size();
  const bool nz = args.cache_mode == "PA_NZ";
  require(!nz || (cache.is_contiguous() && width % run == 0), name,
          " must be contiguous, in whole tiles, with cache_mode 'PA_NZ'");
  put_tokens(nz ? cache.view({cache.size(0), width / run, cache.size(1), run}).transpose(1, 2) : cache,
             index->flatten(), stored);
}

Projected run_prolog(const auto& args, double cq_factor = 1, double ckv_factor = 1) {
  const Tensor x = as_rows(args.token_x);
  const int64_t plain = args.weight_uk.size(1), latent = args.weight_uk.size(2);
  const auto turned = [&](const Tensor& heads) {
    return rotate(at::cat(partners(heads, "interleave"), -1), as_rows(args.rope_cos).unsqueeze(1),
                  as_rows(args.rope_sin).unsqueeze(1), "half");
  };
  const Tensor cq = project(x, args.dequant_scale_x, "dq", args.weight_dq, args.dequant_scale_w_dq);
  Quantized normed{.values = rms_normed(cq, args.rmsnorm_gamma_cq, args.rmsnorm_epsilon_cq) * cq_factor};
  if (args.dequant_scale_w_uq_qr)
    normed = quantize_tokens(times(normed.values, reshaped(args.smooth_scales_cq, {-1})), at::kChar);
  const Tensor heads = project(normed.values, args.dequant_scale_w_uq_qr ? normed.scale : OptionalTensor(), "uq_qr",
                               args.weight_uq_qr, args.dequant_scale_w_uq_qr)
                           .unflatten(1, {args.weight_uk.size(0), plain + 64});
  Projected result{heads.slice(2, 0, plain).transpose(0, 1).bmm(f32(args.weight_uk)).transpose(0, 1),
                   turned(heads.slice(2, plain)),
                   {},
                   normed.values,
                   normed.scale};

  const Tensor kv = project(x, args.dequant_scale_x, "dkv_kr", args.weight_dkv_kr, args.dequant_scale_w_dkv_kr);
  // With a quantised query the cache has one scale, however often the argument repeats it.
  Check("quant_scale_ckv", args.quant_scale_ckv).elements({1, latent});
  const OptionalTensor ckv_scale = quantises_query(args) ? args.quant_scale_ckv->flatten()[0] : args.quant_scale_ckv;
  store_latent(args, "kv_cache", args.kv_cache,
               rms_normed(kv.slice(1, 0, latent), args.rmsnorm_gamma_ckv, args.rmsnorm_epsilon_ckv) * ckv_factor,
               "quant_scale_ckv", ckv_scale);
  store_latent(args, "kr_cache", args.kr_cache, turned(kv.slice(1, latent).unsqueeze(1)).squeeze(1), "quant_scale_ckr",
               args.quant_scale_ckr);
  if (!quantises_query(args)) return result;
  // Attention will restore the whole score by both scales, so the rotary part is divided by them here.
  const Quantized query = quantize_tokens(result.query, at::kChar);
  return {query.values, result.query_rope * *ckv_scale / query.scale.unsqueeze(2), query.scale, normed.values,
          normed.scale};
}

Tuple<5> paged_prolog(const auto& args) {
  require_choice("cache_mode", args.cache_mode, {"PA_BSND", "PA_NZ"});
  const auto [query, rope, scales] = check_prolog(args, 1);
  if (!yields({query, rope, itself(args.kv_cache), itself(args.kr_cache), scales})) return {};
  const Projected result = run_prolog(args);
  return {result.query, result.query_rope, args.kv_cache, args.kr_cache, result.query_scale};
}

}  // namespace

Tuple<5> latent::npu_mla_prolog_v2(const npu_mla_prolog_v2_args& args) { return paged_prolog(args); }

Tuple<4> latent::npu_mla_prolog(const npu_mla_prolog_args& args) {
  Check("token_x", args.token_x).dtype(at::kBFloat16);
  const auto [query, rope, kv, kr, scales] = paged_prolog(args);
  return {query, rope, kv, kr};
}

Tuple<5> latent::npu_mla_prolog_v3(const npu_mla_prolog_v3_args& args) {
  unsupported(args.cache_mode.starts_with("PA_BLK") || args.actual_seq_len,
              "a PA_BLK cache_mode, with its actual_seq_len,");
  unsupported(args.kv_cache_quant_mode == 3 || args.ckvkr_repo_mode || args.quant_scale_repo_mode ||
                  args.k_nope_clip_alpha || args.tile_size != 128,
              "a cache quantised in tiles (kv_cache_quant_mode 3, the repo modes, k_nope_clip_alpha, tile_size)");
  unsupported(args.weight_quant_mode > 2, "weight_quant_mode above 2");
  require_choice("cache_mode", args.cache_mode, {"PA_BSND", "PA_NZ", "BSND", "TND"});
  require_own_dtype("token_x_dtype", args.token_x_dtype, args.token_x);
  require_own_dtype("weight_dq_dtype", args.weight_dq_dtype, args.weight_dq);
  require_own_dtype("weight_uq_qr_dtype", args.weight_uq_qr_dtype, args.weight_uq_qr);
  require_own_dtype("weight_dkv_kr_dtype", args.weight_dkv_kr_dtype, args.weight_dkv_kr);
  require_own_dtype("kv_cache_dtype", args.kv_cache_dtype, args.kv_cache);
  const auto [query, rope, scales] = check_prolog(args, 0);
  const int64_t weights = !args.token_x.is_floating_point() + !args.weight_uq_qr.is_floating_point(),
                quantised = quantises_query(args);
  const int64_t cache = quantised ? 1 : args.quant_scale_ckv ? 2 : 0;
  require(args.weight_quant_mode == weights && args.kv_cache_quant_mode == cache && args.query_quant_mode == quantised,
          "these dtypes and scales need weight_quant_mode ", weights, ", kv_cache_quant_mode ", cache,
          " and query_quant_mode ", quantised);
  const bool with_scale = args.query_norm_flag && weights;
  if (!yields({query,
               rope,
               scales,
               {args.query_norm_flag ? Shape(args.token_x).with(-1, args.weight_dq.sym_size(1)) : Shape{0},
                args.weight_uq_qr.scalar_type()},
               with_scale ? Result({Shape(args.token_x).without(-1).numel(), 1}, at::kFloat) : nothing()}))
    return {};
  const Projected result = run_prolog(args, args.qc_qr_scale, args.kc_scale);
  return {result.query, result.query_rope, result.query_scale, args.query_norm_flag ? result.normed : Tensor(),
          with_scale ? result.normed_scale : Tensor()};
}

}  // namespace ab::kernels
