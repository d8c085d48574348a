// Routing by a (tokens, experts) map of flags, as Megatron does.
#include "generated/npu/experts.h"
#include "npu/kernels/common/gradient.h"

namespace ab::kernels {
namespace {

void check_map(const OptionalTensor& routing_map, const Size& tokens, const OptionalTensor& probs) {
  Check("routing_map", routing_map).dtype({at::kBool, at::kChar}).shape({tokens, kAny});
  Check("probs", probs).dtype(kFloats).shape(routing_map ? Shape(*routing_map) : Shape{tokens, kAny});
}

// The token and the expert of each permuted row. With padding the indices are the tokens, in equal runs for each
// expert. Otherwise they are the rows of each token's copies, in equal runs for each token.
std::pair<Tensor, Tensor> origins(const Tensor& sorted_indices, const OptionalTensor& routing_map, int64_t tokens,
                                  int64_t experts, bool padded) {
  const int64_t rows = sorted_indices.numel();
  require_divides(padded ? "the number of experts" : "the number of tokens", padded ? experts : tokens, rows,
                  "sorted_indices");
  Check("sorted_indices", sorted_indices).dtype(kIndices).rank(1).values(0, (padded ? tokens : rows) - 1);
  const Tensor index = sorted_indices.to(at::kLong), position = at::arange(rows, at::kLong);
  if (padded) return {index, position.div(rows / experts, "floor")};
  const auto [sorted, copy] = index.sort();
  require(sorted.equal(position), "sorted_indices must name each row once");
  const Tensor token = copy.div(rows / tokens, "floor");
  if (!routing_map) return {token, {}};
  require(routing_map->ne(0).sum(1).eq(rows / tokens).all().item<bool>(), "routing_map must choose ", rows / tokens,
          " experts for every token");
  return {token, routing_map->nonzero().select(1, 1).take(copy)};
}

}  // namespace

Tuple<3> experts::npu_moe_token_permute_with_routing_map(const npu_moe_token_permute_with_routing_map_args& args) {
  Check("tokens", args.tokens).dtype(kFloats).rank(2);
  check_map(args.routing_map, args.tokens.sym_size(0), args.probs);
  const Size runs = args.routing_map.sym_size(args.drop_and_pad);
  require_positive(args.drop_and_pad ? "the number of experts" : "the number of tokens", runs);
  require_range("num_out_tokens", args.num_out_tokens.value_or(0), 0, INT32_MAX);
  const Size rows = (args.num_out_tokens ? Size(*args.num_out_tokens) : args.tokens.sym_size(0)) / runs * runs;
  if (!yields({{{rows, args.tokens.sym_size(1)}, args.tokens.scalar_type()},
               args.probs ? Result({rows}, args.probs->scalar_type()) : nothing(args.tokens.scalar_type()),
               {{rows}, at::kInt}}))
    return {};
  const int64_t run = (rows / runs).expect_int();
  require_range("num_out_tokens", rows, 0, args.routing_map.numel());
  const Tensor by_expert = args.routing_map.t().ne(0).to(at::kChar);
  const Tensor index =
      args.drop_and_pad ? largest(by_expert, run).flatten() : stable_order(by_expert.nonzero().select(1, 1));
  require(index.numel() == rows, "routing_map must choose ", run, " experts for every token");
  const auto [token, expert] =
      origins(index, args.routing_map, args.tokens.size(0), args.routing_map.size(1), args.drop_and_pad);
  return {(differentiating() ? f32(args.tokens) : args.tokens).index_select(0, token),
          args.probs ? args.probs->index({token, expert}) : Tensor(), index};
}

Tuple<2> experts::npu_moe_token_permute_with_routing_map_grad(
    const npu_moe_token_permute_with_routing_map_grad_args& args) {
  const Tensor& grad = args.permuted_token_out_grad;
  require_positive("experts_num", args.experts_num);
  require_positive("tokens_num", args.tokens_num);
  Check("routing_map", args.routing_map).dtype({at::kBool, at::kChar}).shape({args.tokens_num, args.experts_num});
  Check("permuted_token_out_grad", grad).dtype(kFloats).shape({args.sorted_indices.sym_numel(), kAny});
  Check("probs_grad", args.probs_grad).dtype(kFloats).shape({args.sorted_indices.sym_numel()});
  if (!yields(
          {{{args.tokens_num, grad.sym_size(1)}, grad.scalar_type()},
           args.probs_grad ? Result(args.routing_map, args.probs_grad->scalar_type()) : nothing(grad.scalar_type())}))
    return {};
  const auto [token, expert] = origins(args.sorted_indices, args.routing_map, args.routing_map.size(0),
                                       args.routing_map.size(1), args.drop_and_pad);
  return {at::zeros({args.routing_map.size(0), grad.size(1)}, at::kFloat).index_add_(0, token, f32(grad)),
          args.probs_grad
              ? at::zeros(args.routing_map.sizes(), at::kFloat).index_put_({token, expert}, f32(*args.probs_grad), true)
              : Tensor()};
}

Tuple<4> experts::private_npu_moe_token_unpermute_with_routing_map(
    const private_npu_moe_token_unpermute_with_routing_map_args& args) {
  require_entries("restore_shape", args.restore_shape, 2, 1);
  Check("permuted_tokens", args.permuted_tokens)
      .dtype(kFloats)
      .shape({args.sorted_indices.sym_numel(), args.restore_shape[1]});
  check_map(args.routing_map, args.restore_shape[0], args.probs);
  require(!args.probs || args.routing_map || args.drop_and_pad, "probs needs routing_map");
  if (!yields({{args.restore_shape, args.permuted_tokens.scalar_type()},
               args.sorted_indices,
               args.sorted_indices,
               args.probs ? Result(args.sorted_indices, args.probs->scalar_type())
                          : nothing(args.permuted_tokens.scalar_type())}))
    return {};
  const auto [token, expert] = origins(args.sorted_indices, args.probs ? args.routing_map : std::nullopt,
                                       args.restore_shape[0], args.probs ? args.probs->size(1) : 1, args.drop_and_pad);
  const Tensor weights = args.probs ? args.probs->index({token, expert}) : Tensor();
  const Tensor sum =
      at::zeros(args.restore_shape, at::kFloat)
          .index_add(0, token,
                     args.probs ? f32(args.permuted_tokens) * weights.unsqueeze(1) : f32(args.permuted_tokens));
  if (!args.drop_and_pad)
    return {sum, args.sorted_indices, args.sorted_indices,
            args.probs ? weights.index_select(0, args.sorted_indices) : weights};
  const Tensor order = stable_order(token);
  return {sum, order, token.take(order), weights};
}

Tuple<2> experts::npu_moe_token_unpermute_with_routing_map_grad(
    const npu_moe_token_unpermute_with_routing_map_grad_args& args) {
  const Tensor& grad = args.unpermuted_tokens_grad;
  require_entries("restore_shape", args.restore_shape, 2, 1);
  Check("unpermuted_tokens_grad", grad).dtype(kFloats).shape(args.restore_shape);
  Check("out_index", args.out_index).dtype(kIndices).rank(1);
  Check("permuted_token_id", args.permuted_token_id).same(args.out_index);
  require(!args.probs || args.permuted_tokens, "probs needs permuted_tokens");
  const Shape rows{args.out_index.sym_size(0), grad.sym_size(1)};
  Check("permuted_tokens", args.permuted_tokens).like(grad).shape(rows);
  if (!yields({{rows, grad.scalar_type()},
               args.probs ? Result(*args.probs, grad.scalar_type()) : nothing(grad.scalar_type())}))
    return {};
  Check("out_index", args.out_index).values(0, args.out_index.numel() - 1);
  const Tensor index =
      args.drop_and_pad
          ? at::zeros_like(args.out_index).scatter_(0, args.out_index.to(at::kLong), args.permuted_token_id)
          : args.out_index;
  return as_tuple<2>(pull_back(
      {f32(args.permuted_tokens.value_or(grad.new_zeros(rows.ints()))), f32(args.probs.value_or(grad.new_zeros({0})))},
      f32(grad), [&](const Tensors& in) {
        return Tensors{std::get<0>(private_npu_moe_token_unpermute_with_routing_map(
            {.permuted_tokens = in[0],
             .sorted_indices = savable(index),
             .restore_shape = args.restore_shape,
             .probs = args.probs ? in[1] : OptionalTensor(),
             .routing_map = args.routing_map ? savable(*args.routing_map) : args.routing_map,
             .drop_and_pad = args.drop_and_pad}))};
      }));
}

}  // namespace ab::kernels
