// Routing by a (tokens, experts) map of flags, as Megatron does.
#include "npu/experts.h"
#include "simulator/kernels/common/gradient.h"
#include "simulator/kernels/experts/order.h"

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
  require(std::get<0>(index.sort()).equal(position), "sorted_indices must name each row once");
  const Tensor copy = inverse_of(index), token = copy.div(rows / tokens, "floor");
  if (!routing_map) return {token, {}};
  require(routing_map->ne(0).sum(1).eq(rows / tokens).all().item<bool>(), "routing_map must choose ", rows / tokens,
          " experts for every token");
  return {token, routing_map->nonzero().select(1, 1).take(copy)};
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> experts::npu_moe_token_permute_with_routing_map(
    const Tensor& tokens, const Tensor& routing_map, const OptionalTensor& probs, std::optional<int64_t> num_out_tokens,
    bool drop_and_pad) {
  Check("tokens", tokens).dtype(kFloats).rank(2);
  check_map(routing_map, tokens.sym_size(0), probs);
  const Size runs = routing_map.sym_size(drop_and_pad);
  require_positive(drop_and_pad ? "the number of experts" : "the number of tokens", runs);
  require_range("num_out_tokens", num_out_tokens.value_or(0), 0, INT32_MAX);
  const Size rows = (num_out_tokens ? Size(*num_out_tokens) : tokens.sym_size(0)) / runs * runs;
  if (!yields({{{rows, tokens.sym_size(1)}, tokens.scalar_type()},
               probs ? Result({rows}, probs->scalar_type()) : nothing(tokens.scalar_type()),
               {{rows}, at::kInt}}))
    return {};
  const int64_t run = (rows / runs).expect_int();
  require_range("num_out_tokens", rows, 0, routing_map.numel());
  const Tensor by_expert = routing_map.t().ne(0).to(at::kChar);
  const Tensor index =
      drop_and_pad ? largest(by_expert, run).flatten() : stable_order(by_expert.nonzero().select(1, 1));
  require(index.numel() == rows, "routing_map must choose ", run, " experts for every token");
  const auto [token, expert] = origins(index, routing_map, tokens.size(0), routing_map.size(1), drop_and_pad);
  return {(differentiating() ? f32(tokens) : tokens).index_select(0, token),
          probs ? probs->index({token, expert}) : Tensor(), index};
}

std::tuple<Tensor, Tensor> experts::npu_moe_token_permute_with_routing_map_grad(
    const Tensor& permuted_token_out_grad, const OptionalTensor& probs_grad, const Tensor& sorted_indices,
    const Tensor& routing_map, c10::SymInt experts_num, c10::SymInt tokens_num, bool drop_and_pad) {
  const Tensor& grad = permuted_token_out_grad;
  require_positive("experts_num", experts_num);
  require_positive("tokens_num", tokens_num);
  Check("routing_map", routing_map).dtype({at::kBool, at::kChar}).shape({tokens_num, experts_num});
  Check("permuted_token_out_grad", grad).dtype(kFloats).shape({sorted_indices.sym_numel(), kAny});
  Check("probs_grad", probs_grad).dtype(kFloats).shape({sorted_indices.sym_numel()});
  if (!yields({{{tokens_num, grad.sym_size(1)}, grad.scalar_type()},
               probs_grad ? Result(routing_map, probs_grad->scalar_type()) : nothing(grad.scalar_type())}))
    return {};
  const auto [token, expert] =
      origins(sorted_indices, routing_map, routing_map.size(0), routing_map.size(1), drop_and_pad);
  return {at::zeros({routing_map.size(0), grad.size(1)}, at::kFloat).index_add_(0, token, f32(grad)),
          probs_grad ? at::zeros(routing_map.sizes(), at::kFloat).index_put_({token, expert}, f32(*probs_grad), true)
                     : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> experts::private_npu_moe_token_unpermute_with_routing_map(
    const Tensor& permuted_tokens, const Tensor& sorted_indices, at::IntArrayRef restore_shape,
    const OptionalTensor& probs, const OptionalTensor& routing_map, bool drop_and_pad) {
  require_entries("restore_shape", restore_shape, 2, 1);
  Check("permuted_tokens", permuted_tokens).dtype(kFloats).shape({sorted_indices.sym_numel(), restore_shape[1]});
  check_map(routing_map, restore_shape[0], probs);
  require(!probs || routing_map || drop_and_pad, "probs needs routing_map");
  if (!yields({{restore_shape, permuted_tokens.scalar_type()},
               sorted_indices,
               sorted_indices,
               probs ? Result(sorted_indices, probs->scalar_type()) : nothing(permuted_tokens.scalar_type())}))
    return {};
  const auto [token, expert] = origins(sorted_indices, probs ? routing_map : std::nullopt, restore_shape[0],
                                       probs ? probs->size(1) : 1, drop_and_pad);
  const Tensor weights = probs ? probs->index({token, expert}) : Tensor();
  const Tensor sum =
      at::zeros(restore_shape, at::kFloat)
          .index_add(0, token, probs ? f32(permuted_tokens) * weights.unsqueeze(1) : f32(permuted_tokens));
  if (!drop_and_pad)
    return {sum, sorted_indices, sorted_indices, probs ? weights.index_select(0, sorted_indices) : weights};
  const Tensor order = stable_order(token);
  return {sum, order, token.take(order), weights};
}

Tensor experts::npu_moe_token_unpermute_with_routing_map(const Tensor& permuted_tokens, const Tensor& sorted_indices,
                                                         at::IntArrayRef restore_shape, const OptionalTensor& probs,
                                                         const OptionalTensor& routing_map, bool drop_and_pad) {
  return std::get<0>(private_npu_moe_token_unpermute_with_routing_map(permuted_tokens, sorted_indices, restore_shape,
                                                                      probs, routing_map, drop_and_pad));
}

std::tuple<Tensor, Tensor> experts::npu_moe_token_unpermute_with_routing_map_grad(
    const Tensor& unpermuted_tokens_grad, const Tensor& out_index, const Tensor& permuted_token_id,
    const OptionalTensor& routing_map, const OptionalTensor& permuted_tokens, const OptionalTensor& probs,
    bool drop_and_pad, at::IntArrayRef restore_shape) {
  const Tensor& grad = unpermuted_tokens_grad;
  require_entries("restore_shape", restore_shape, 2, 1);
  Check("unpermuted_tokens_grad", grad).dtype(kFloats).shape(restore_shape);
  Check("out_index", out_index).dtype(kIndices).rank(1);
  Check("permuted_token_id", permuted_token_id).same(out_index);
  require(!probs || permuted_tokens, "probs needs permuted_tokens");
  const Shape rows{out_index.sym_size(0), grad.sym_size(1)};
  Check("permuted_tokens", permuted_tokens).like(grad).shape(rows);
  if (!yields({{rows, grad.scalar_type()}, probs ? Result(*probs, grad.scalar_type()) : nothing(grad.scalar_type())}))
    return {};
  Check("out_index", out_index).values(0, out_index.numel() - 1);
  const Tensor index =
      drop_and_pad ? at::zeros_like(out_index).scatter_(0, out_index.to(at::kLong), permuted_token_id) : out_index;
  const Tensors d =
      pull_back({f32(permuted_tokens.value_or(grad.new_zeros(rows.ints()))), f32(probs.value_or(grad.new_zeros({0})))},
                f32(grad), [&](const Tensors& in) {
                  return Tensors{npu_moe_token_unpermute_with_routing_map(
                      in[0], index, restore_shape, probs ? in[1] : OptionalTensor(), routing_map, drop_and_pad)};
                });
  return {d[0], d[1]};
}

}  // namespace ab::kernels
