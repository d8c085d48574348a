// The older float16 attention operators.
#include "generated/npu/attention.h"
#include "npu/kernels/common/attention_layout.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// The gradients of the query, the key and the value, all (B, N, S, D), from the probabilities and dropout's factors.
Tensors score_gradients(const Tensor& grad, const Tensor& softmax, const Tensor& factors, const Tensors& qkv,
                        double scale) {
  for (const Tensor& x : qkv)
    Check("each of the query, the key and the value", x).dtype(at::kHalf).shape(Shape(qkv[0]).with(2, kAny));
  Check("the probabilities", softmax).dtype(at::kHalf).shape(Shape(qkv[0]).with(3, qkv[1].size(2)));
  Check("the gradient", grad).shape({qkv[0].size(0) * qkv[0].size(2), qkv[0].size(1) * qkv[0].size(3)});
  const Tensor d_out = f32(grad).reshape(qkv[0].transpose(1, 2).sizes()).transpose(1, 2);
  const Tensor d = softmax_gradient(d_out.matmul(f32(qkv[2]).mT()) * factors, softmax, 3) * scale;
  return {d.matmul(f32(qkv[1])), d.mT().matmul(f32(qkv[0])), (softmax * factors).mT().matmul(d_out)};
}

// With `merged`, each gradient is laid out as (B * S, N * D).
Tuple<3> fused_score_gradients(const auto& args, bool merged) {
  unsupported(args.query_transpose || args.key_transpose || args.value_transpose || args.dx_transpose,
              "a transpose flag");
  const Tensors qkv{args.query_layer, args.key_layer, args.value_layer};
  std::vector<Result> results;
  for (const Tensor& x : qkv) {
    Check("each of the query, the key and the value", x).rank(4);
    results.emplace_back(merged ? Shape{x.sym_size(0) * x.sym_size(2), x.sym_size(1) * x.sym_size(3)} : x, at::kHalf);
  }
  if (!yields(results)) return {};
  const Tensor factors = byte_factors(args.mask, args.softmax_output, args.keep_prob);
  Tensors d = score_gradients(args.grad_output, args.softmax_output, factors, qkv, args.scale.toDouble());
  for (Tensor& grad : d) grad = grad.transpose(1, 1 + merged);
  return as_tuple<3>(d);
}

}  // namespace

Tuple<3> attention::npu_fused_attention_score_fwd(const npu_fused_attention_score_fwd_args& args) {
  unsupported(args.query_transpose, "query_transpose=True");
  unsupported(args.key_transpose, "key_transpose=True");
  unsupported(args.bmm_score_transpose_a, "bmm_score_transpose_a=True");
  unsupported(args.bmm_score_transpose_b, "bmm_score_transpose_b=True");
  unsupported(args.value_transpose, "value_transpose=True");
  unsupported(args.dx_transpose, "dx_transpose=True");
  require_probability("keep_prob", args.keep_prob);
  Check("query_layer", args.query_layer).dtype(at::kHalf).rank(4);
  const Shape sizes = args.query_layer;
  Check("key_layer", args.key_layer).dtype(at::kHalf).shape(sizes.with(2, kAny));
  Check("value_layer", args.value_layer).dtype(at::kHalf).shape(Shape(args.key_layer).with(3, kAny));
  const Shape scores = sizes.with(3, args.key_layer.sym_size(2));
  Check("attention_mask", args.attention_mask).dtype(at::kHalf).broadcasts_to(scores);
  const Shape merged{sizes[0] * sizes[2], sizes[1] * args.value_layer.sym_size(3)};
  if (!yields({{merged, at::kHalf}, {scores, at::kHalf}, {{scores.numel()}, at::kByte}})) return {};
  guessing(true, "npu_fused_attention_score adds attention_mask to the scaled scores");
  const Tensor softmax =
      (f32(args.query_layer).matmul(f32(args.key_layer).mT()) * args.scale + args.attention_mask).softmax(3);
  const Tensor keep =
      args.keep_prob < 1 ? keep_mask(scores.ints(), args.keep_prob, draw_random_state()) : at::ones_like(softmax);
  return {(softmax * dropout_factors(keep, args.keep_prob)).matmul(f32(args.value_layer)).transpose(1, 2), softmax,
          keep};
}

Tuple<3> attention::npu_fused_attention_score_backward(const npu_fused_attention_score_backward_args& args) {
  return fused_score_gradients(args, false);
}

Tuple<3> attention::npu_fused_attention_score_grad(const npu_fused_attention_score_grad_args& args) {
  return fused_score_gradients(args, true);
}

Tensors attention::npu_fused_attention_layernorm_qkv_fwd(const npu_fused_attention_layernorm_qkv_fwd_args& args) {
  Check("x", args.x).dtype(at::kHalf).rank(2);
  const Size rows = args.x.sym_size(0), width = args.x.sym_size(1);
  require_divides("seq_len", args.seq_len, rows, "rows");
  require_divides("num_heads", args.num_heads, width, "columns");
  for (const Tensor& x : {args.gamma, args.beta}) Check("gamma and beta", x).dtype(at::kHalf).shape({width});
  const Result heads({rows / args.seq_len, args.num_heads, args.seq_len, width / args.num_heads}, at::kHalf);
  if (!yields({args.x, heads, heads, heads, {{rows}, at::kHalf}, {{rows}, at::kHalf}})) return {};
  const Tensor x = f32(args.x), norm = at::layer_norm(x, x.size(1), f32(args.gamma), f32(args.beta), args.eps);
  const auto project = [&](const Tensor& kernel, const OptionalTensor& bias) {
    Check("each kernel", kernel).dtype(at::kHalf).shape({width, width});
    Check("each bias", bias).dtype(at::kHalf).shape({width});
    return plus(norm.mm(f32(kernel)), bias)
        .view(heads.shape.with(1, args.seq_len).with(2, args.num_heads).ints())
        .transpose(1, 2);
  };
  return {norm,
          project(args.kernel_query, args.bias_query),
          project(args.kernel_key, args.bias_key),
          project(args.kernel_value, args.bias_value),
          x.mean(1),
          x.var(at::IntArrayRef{1}, /*unbiased=*/false)};
}

Tensors attention::npu_fused_attention_qkv_grad(const npu_fused_attention_qkv_grad_args& args) {
  const Tensor& x = args.hidden_states;
  Check("hidden_states", x).dtype(at::kHalf).rank(2);
  const Result weight({x.sym_size(1), x.sym_size(1)}, at::kHalf), bias({x.sym_size(1)}, at::kHalf);
  const Tensors grads{args.grad_output_query, args.grad_output_key, args.grad_output_value, args.grad_output_ln};
  const Tensors kernels{args.query_kernel, args.key_kernel, args.value_kernel};
  for (const Tensor& grad : grads) Check("each gradient", grad).same(x);
  for (const Tensor& kernel : kernels) Check("each kernel", kernel).dtype(at::kHalf).shape(weight.shape);
  if (!yields({x, weight, weight, weight, bias, bias, bias})) return {};
  const Tensor d = f32(at::stack(grads)), own = d.slice(0, 0, 3), dw = f32(x).t().matmul(own), db = own.sum(1);
  return {own.bmm(f32(at::stack(kernels)).mT()).sum(0) + d[3], dw[0], dw[1], dw[2], db[0], db[1], db[2]};
}

Tuple<8> attention::npu_multi_head_attention(const npu_multi_head_attention_args& args) {
  unsupported(args.dropout_mask && args.dropout_mask->numel() > 0, "dropout_mask");
  require_probability("dropout_prob", args.dropout_prob);
  const auto aligned = [](std::string_view name, int64_t size) {
    require_positive(name, size);
    require(size % 16 == 0, name, " must be a multiple of 16, not ", size);
  };
  aligned("attn_head_num", args.attn_head_num);
  aligned("attn_dim_per_head", args.attn_dim_per_head);
  aligned("src_len", args.src_len);
  aligned("tgt_len", args.tgt_len);
  const int64_t width = args.attn_head_num * args.attn_dim_per_head;
  Check("query", args.query).dtype(at::kHalf).shape({kAny, width}).multiple(0, args.tgt_len);
  const Shape per_query{args.query.sym_size(0) / args.tgt_len, args.attn_head_num, args.tgt_len,
                        args.attn_dim_per_head};
  const Result keys(per_query.with(2, args.src_len), at::kHalf), scores(per_query.with(3, args.src_len), at::kHalf);
  if (!yields({args.query,
               {{scores.shape.numel() / 8}, at::kByte},
               {per_query, at::kHalf},
               keys,
               keys,
               scores,
               scores,
               args.query}))
    return {};
  const int64_t batch = args.query.size(0) / args.tgt_len;
  Check("key", args.key).dtype(at::kHalf).shape({batch * args.src_len, width});
  Check("value", args.value).dtype(at::kHalf).shape(args.key.sizes());
  Check("attn_mask", args.attn_mask)
      .dtype(kHalfOrFloat)
      .broadcasts_to({batch, args.attn_head_num, args.tgt_len, args.src_len});

  const auto project = [&](const std::string& name, const Tensor& x, const Tensor& weight, const OptionalTensor& bias) {
    Check(name + "_weight", weight).dtype(at::kHalf).shape({width, width});
    Check(name + "_bias", bias).dtype(at::kHalf).shape({width});
    return at::linear(f32(x), f32(weight), f32(bias));
  };
  const auto split = [&](const Tensor& x, int64_t length) {
    return x.view({batch, length, args.attn_head_num, args.attn_dim_per_head}).transpose(1, 2);
  };
  const Tensor q = split(project("query", args.query, args.query_weight, args.query_bias), args.tgt_len) /
                   std::sqrt(args.attn_dim_per_head);
  const Tensor k = split(project("key", args.key, args.key_weight, args.key_bias), args.src_len);
  const Tensor v = split(project("value", args.value, args.value_weight, args.value_bias), args.src_len);
  const Tensor softmax = (q.matmul(k.mT()) + args.attn_mask).softmax(-1);
  const double keep_prob = 1 - args.dropout_prob;
  const Tensor keep =
      keep_prob < 1 ? keep_mask(softmax.sizes(), keep_prob, draw_random_state()) : at::ones(softmax.sizes(), at::kBool);
  const Tensor dropped = softmax * dropout_factors(keep, keep_prob);
  const Tensor context = from_bnsd(dropped.matmul(v), "BSH", at::kFloat).flatten(0, 1);
  const Tensor y = project("out_proj", context, args.out_proj_weight, args.out_proj_bias);

  return {y, pack_bits(keep), q, k, v, softmax, dropped, context};
}

Tuple<11> attention::npu_multi_head_attention_backward(const npu_multi_head_attention_backward_args& args) {
  require_probability("dropout_prob", args.dropout_prob);
  Check("query_res", args.query_res).rank(4).shape({kAny, args.attn_head_num, args.tgt_len, args.attn_dim_per_head});
  Check("key_res", args.key_res).shape({kAny, kAny, args.src_len, kAny});
  const Size width = args.query_res.sym_size(1) * args.query_res.sym_size(3);
  const Result weight({width, width}, at::kHalf), bias({1, width}, at::kHalf);
  if (!yields({weight, weight, weight, weight, args.query, args.key, args.value, bias, bias, bias, bias})) return {};
  // The gradients of one projection's input, weight and bias.
  const auto unproject = [&](const Tensor& grad, const Tensor& x, const Tensor& w, const OptionalTensor& b) {
    Check("each projection's input", x).dtype(at::kHalf).shape({grad.size(0), width});
    Check("each weight", w).dtype(at::kHalf).shape(weight.shape);
    return Tensors{grad.mm(f32(w)), grad.t().mm(f32(x)), b ? grad.sum(0) : Tensor()};
  };
  Check("y_grad", args.y_grad).same(args.context).rank(2);
  const Tensors out = unproject(f32(args.y_grad), args.context, args.out_proj_weight, args.out_proj_bias);
  Tensor factors = at::ones({}, at::kFloat);
  if (const int64_t scores = args.attn_scores.numel(); args.dropout_prob > 0) {
    Check("dropout_mask", args.dropout_mask).dtype(at::kByte).shape({scores / 8});
    factors = dropout_factors(bits_at(args.dropout_mask, at::arange(scores, at::kLong)), 1 - args.dropout_prob)
                  .view_as(args.attn_scores);
  }
  Tensors d = score_gradients(out[0], args.attn_scores, factors, {args.query_res, args.key_res, args.value_res}, 1);
  for (Tensor& grad : d) grad = from_bnsd(grad, "BSH", at::kFloat).flatten(0, 1);
  const Tensors q = unproject(d[0] / std::sqrt(args.attn_dim_per_head), args.query, args.query_weight, args.query_bias),
                k = unproject(d[1], args.key, args.key_weight, args.key_bias),
                v = unproject(d[2], args.value, args.value_weight, args.value_bias);
  return {q[1], k[1], v[1], out[1], q[0], k[0], v[0], q[2], k[2], v[2], out[2]};
}

}  // namespace ab::kernels
