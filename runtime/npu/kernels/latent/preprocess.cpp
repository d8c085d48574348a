// ATB's int8 form of the projections before DeepSeek's latent attention.
#include "generated/npu/latent.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/common/quant_core.h"
#include "npu/kernels/common/rotation.h"

namespace ab::kernels {
namespace {

constexpr double kNormEpsilon = 1e-5;

struct Projection {
  Tensor gamma, beta, weight, descale;
  OptionalTensor scale, offset, bias;
};

// Norms x, quantises it, and multiplies it with a weight that is (N, K), or in blocks: (1, K / 32, N, 32).
Tensor normed_product(const Tensor& x, const Projection& by, bool per_token) {
  for (const Tensor& part : {by.gamma, by.beta}) Check("each gamma and beta", part).dtype(kHalves).shape({x.size(1)});
  Check("wdqkv and wuq", by.weight).dtype(at::kChar).shapes({{kAny, x.size(1)}, {1, x.size(1) / 32, kAny, 32}});
  const Tensor weight = by.weight.dim() == 2 ? by.weight.t() : by.weight[0].mT().flatten(0, 1);
  Check("each descale", by.descale).dtype({at::kFloat, at::kLong}).shape({weight.size(1)});
  Check("each bias", by.bias).dtype(at::kInt).shape({weight.size(1)});
  for (const auto& part : {by.scale, by.offset}) Check("each quant_scale and quant_offset", part).shape({1});
  require(per_token != by.scale.has_value() && per_token != by.offset.has_value(),
          "the quant_scales and quant_offsets go with quant_mode 'per_tensor_quant_asymm'");
  const Tensor normed = rms_normed(x, by.gamma, kNormEpsilon) + by.beta, descale = read_scale(by.descale, {}).scale;
  if (!per_token)
    return integer_matmul(saturate(normed / *by.scale + *by.offset, at::kChar), weight, by.bias, descale, {});
  const Quantized rows = quantize_tokens(normed, at::kChar);
  return integer_matmul(rows.values, weight, by.bias, descale, rows.scale);
}

Tuple<4> preprocess(const auto& args, const Tensors& out) {
  const std::string_view mode = args.cache_mode.value_or("krope_ctkv"),
                         quant = args.quant_mode.value_or("per_token_quant_symm");
  require_choice("cache_mode", mode, {"krope_ctkv", "int8_nzcache", "nzcache"});
  require_choice("quant_mode", quant, {"per_token_quant_symm", "per_tensor_quant_asymm"});
  const bool int8 = mode == "int8_nzcache", per_token = quant == "per_token_quant_symm";
  require(int8 == args.ctkv_scale.has_value() && int8 == args.q_nope_scale.has_value(),
          "ctkv_scale and q_nope_scale go with cache_mode 'int8_nzcache'");
  guessing(true,
           "npu_mla_preprocess has the latent, the rotary key and the query in that order, and rotates by halves");
  const int64_t tokens = args.input.size(0), heads = args.wuk.size(0), plain = args.wuk.size(1),
                latent = args.wuk.size(2);
  for (const Tensor& table : {args.cos, args.sin}) Check("cos and sin", table).like(args.input).shape({tokens, 64});
  Check("gamma2", args.gamma2).like(args.input).shape({latent});
  Check("ctkv_scale", args.ctkv_scale).shape({1});
  Check("q_nope_scale", args.q_nope_scale).shape({heads});
  const Tensor down = normed_product(
      args.input,
      {args.gamma0, args.beta0, args.wdqkv, args.descale0, args.quant_scale0, args.quant_offset0, args.bias0},
      per_token);
  const Tensor up = normed_product(
      down.slice(1, latent + 64),
      {args.gamma1, args.beta1, args.wuq, args.descale1, args.quant_scale1, args.quant_offset1, args.bias1}, per_token);
  Check("the product with wuq", up).shape({tokens, heads * (plain + 64)});
  const auto turned = [&](const Tensor& x) { return rotate(x, args.cos.unsqueeze(1), args.sin.unsqueeze(1), "half"); };
  const auto store = [&](const Tensor& cache, const Tensor& like, const Tensor& rows) {
    Check("each cache", cache).same(like).like(rows).rank(4);
    const int64_t run = 32 / cache.element_size(), block_size = cache.size(mode == "krope_ctkv" ? 1 : 2);
    const Tensor slots =
        mode == "krope_ctkv" ? cache : cache.view({-1, rows.size(-1) / run, block_size, run}).transpose(1, 2);
    Check("slotmapping", args.slotmapping).dtype(at::kInt).shape({tokens}).values(-1, slots.size(0) * block_size - 1);
    put_tokens(slots, args.slotmapping, rows);
  };
  const Tensor q = up.view({tokens, heads, plain + 64}),
               c = rms_normed(down.slice(1, 0, latent), args.gamma2, kNormEpsilon);
  const Tensor absorbed = q.slice(2, 0, plain).transpose(0, 1).bmm(f32(args.wuk)).transpose(0, 1);
  store(out[1], args.kv_cache, int8 ? saturate(c / *args.ctkv_scale, at::kChar) : c.to(args.input.scalar_type()));
  store(out[3], args.kv_cache_rope, turned(down.narrow(1, latent, 64).unsqueeze(1)).to(args.input.scalar_type()));
  return {out[0].copy_(int8 ? saturate(absorbed * args.q_nope_scale->unsqueeze(1), at::kChar) : absorbed), out[1],
          out[2].copy_(turned(q.slice(2, plain))), out[3]};
}

std::vector<Result> preprocessed(const auto& args) {
  Check("input", args.input).dtype(kHalves).rank(2);
  Check("wuk", args.wuk).like(args.input).rank(3);
  const Shape query{args.input.sym_size(0), args.wuk.sym_size(0), args.wuk.sym_size(2)};
  return {{query, args.kv_cache.scalar_type()},
          args.kv_cache,
          {query.with(2, 64), args.input.scalar_type()},
          args.kv_cache_rope};
}

}  // namespace

Tuple<4> latent::npu_mla_preprocess(const npu_mla_preprocess_args& args) {
  if (!yields(preprocessed(args))) return {};
  Tensors out;
  for (const Result& result : preprocessed(args)) out.push_back(at::zeros(result.shape.ints(), result.dtype));
  return preprocess(args, out);
}

Tuple<4> latent::npu_mla_preprocess_out(const npu_mla_preprocess_out_args& args) {
  const std::vector<Result> results = preprocessed(args);
  Check("q_out0", args.q_out0).dtype(results[0].dtype).shape(results[0].shape);
  Check("q_out1", args.q_out1).dtype(results[2].dtype).shape(results[2].shape);
  if (!yields({itself(args.q_out0), itself(args.kv_cache_out0), itself(args.q_out1), itself(args.kv_cache_out1)}))
    return {};
  return preprocess(args, {args.q_out0, args.kv_cache_out0, args.q_out1, args.kv_cache_out1});
}

}  // namespace ab::kernels
