// Choosing the experts of each token.
#include "generated/npu/experts.h"
#include "npu/kernels/common/kernel.h"

namespace ab::kernels {
namespace {

// True for the experts outside the `kept` best groups. A group counts as the sum of its `summed` best scores.
Tensor outside_best_groups(const Tensor& scores, int64_t groups, int64_t kept, int64_t summed) {
  const int64_t size = scores.size(1) / groups;
  const Tensor totals = std::get<0>(f32(scores).unflatten(1, {groups, size}).topk(summed)).sum(2);
  return at::ones(totals.sizes(), at::kBool).scatter_(1, largest(totals, kept), false).repeat_interleave(size, 1);
}

void check_groups(const Tensor& scores, std::string_view groups_name, int64_t groups, std::string_view kept_name,
                  int64_t kept, int64_t summed) {
  require_divides(groups_name, groups, scores.size(1), "experts");
  require_range(kept_name, kept, 1, groups);
  require_range("the number of scores that count for a group", summed, 1, scores.size(1) / groups);
}

// The weights and the experts. A finished row gets an expert that does not exist.
std::pair<Tensor, Tensor> top_softmax(const Tensor& x, const OptionalTensor& finished, int64_t k, bool renormalise) {
  Check("finished", finished).dtype(at::kBool).shape(x.sizes().slice(0, x.dim() - 1));
  require_range("k", k, 1, std::min<int64_t>(x.size(-1), 1024));
  const Tensor scores = renormalise ? f32(x) : f32(x).softmax(-1), chosen = largest(scores, k),
               weights = scores.gather(-1, chosen);
  return {renormalise ? weights.softmax(-1) : weights,
          finished ? chosen.masked_fill(finished->unsqueeze(-1), x.size(-1)) : chosen};
}

}  // namespace

Tuple<3> experts::npu_moe_gating_top_k_softmax(const npu_moe_gating_top_k_softmax_args& args) {
  Check("x", args.x).dtype(kFloats).rank(2, 3);
  require_positive("k", args.k);
  const Shape sizes = Shape(args.x).with(-1, args.k);
  if (!yields({{sizes, args.x.scalar_type()}, {sizes, at::kInt}, {sizes, at::kInt}})) return {};
  const auto [weights, chosen] = top_softmax(args.x, args.finished, args.k, false);
  return {weights, chosen, at::arange(chosen.numel(), at::kInt).view({args.k, chosen.numel() / args.k}).t()};
}

Tuple<3> experts::npu_moe_gating_top_k_softmax_v2(const npu_moe_gating_top_k_softmax_v2_args& args) {
  Check("x", args.x).dtype(kFloats).rank(2, 3);
  require_positive("k", args.k);
  require_range("renorm", args.renorm.value_or(0), 0, 1);
  const bool whole = args.output_softmax == true && args.renorm != 1;
  const Shape sizes = Shape(args.x).with(-1, args.k);
  if (!yields({{sizes, args.x.scalar_type()}, {sizes, at::kInt}, whole ? Result(args.x, at::kFloat) : nothing()}))
    return {};
  const auto [weights, chosen] = top_softmax(args.x, args.finished, args.k, args.renorm == 1);
  return {weights, chosen, whole ? f32(args.x).softmax(-1) : Tensor()};
}

Tuple<3> experts::npu_moe_gating_top_k(const npu_moe_gating_top_k_args& args) {
  unsupported(args.renorm != 0, "renorm other than 0");
  require_range("norm_type", args.norm_type, 0, 1);
  require_range("group_select_mode", args.group_select_mode, 0, 1);
  require_positive("k", args.k);
  require_together("input_ids", args.input_ids.has_value(), "tid2eid", args.tid2eid.has_value());
  Check("x", args.x).dtype(kFloats).rank(2);
  require_range("the number of experts", args.x.sym_size(1), 1, 2048);
  Check("bias", args.bias).like(args.x).shape({args.x.sym_size(1)});
  Check("input_ids", args.input_ids).dtype(kIndices).shape({args.x.sym_size(0)});
  Check("tid2eid", args.tid2eid).dtype(kIndices).shape({kAny, args.k});
  const Shape sizes{args.x.sym_size(0), args.k};
  if (!yields({{sizes, args.x.scalar_type()}, {sizes, at::kInt}, {args.x, at::kFloat}})) return {};
  card_refuses(differentiating() && args.norm_type == 0, "npu::npu_moe_gating_top_k_backward",
               "argument 'norm_type' is 0, but a card has the gradient of sigmoid scores only");
  check_groups(args.x, "group_count", args.group_count, "k_group", args.k_group, 1 + args.group_select_mode);
  require_range("k", args.k, 1, args.x.size(1) / args.group_count * args.k_group);
  const Tensor scores = args.norm_type ? f32(args.x).sigmoid() : f32(args.x).softmax(1),
               ranked = plus(scores, args.bias);
  if (args.tid2eid) Check("input_ids", args.input_ids).values(0, args.tid2eid->size(0) - 1);
  const Tensor chosen = args.tid2eid
                            ? args.tid2eid->index_select(0, *args.input_ids).to(at::kLong)
                            : largest(ranked.masked_fill(outside_best_groups(ranked, args.group_count, args.k_group,
                                                                             1 + args.group_select_mode),
                                                         -kInfinity),
                                      args.k);
  Check("tid2eid", chosen).values(0, args.x.size(1) - 1);
  const Tensor weights = scores.gather(1, chosen);
  return {(args.norm_type ? weights / (weights.sum(1, true) + args.eps) : weights) * args.routed_scaling_factor, chosen,
          args.out_flag ? scores : Tensor()};
}

Tensor experts::npu_moe_gating_top_k_backward(const npu_moe_gating_top_k_backward_args& args) {
  unsupported(args.renorm != 0, "renorm other than 0");
  unsupported(args.norm_type != 1, "norm_type other than 1");
  Check("x_norm", args.x_norm).dtype(at::kFloat).rank(2);
  require_range("the number of experts", args.x_norm.sym_size(1), 2, 2048);
  Check("grad_y", args.grad_y).dtype(kFloats).shape({args.x_norm.sym_size(0), kAny});
  Check("expertIdx", args.expertIdx).dtype(at::kInt).shape(args.grad_y);
  if (!yields({{args.x_norm, args.grad_y.scalar_type()}})) return {};
  Check("expertIdx", args.expertIdx).values(0, args.x_norm.size(1) - 1);
  const Tensor chosen = args.expertIdx.to(at::kLong), scores = args.x_norm.gather(1, chosen),
               total = scores.sum(1, true) + args.eps;
  const Tensor by_score =
      (args.grad_y - (args.grad_y * scores).sum(1, true) / total) / total * args.routed_scaling_factor;
  return at::zeros_like(args.x_norm).scatter_add_(1, chosen, by_score * scores * (1 - scores));
}

void experts::private_npu_group_topk(const private_npu_group_topk_args& args) {
  Check("self", args.self).dtype(kHalves).rank(2);
  if (!yields({})) return;
  check_groups(args.self, "group_num", args.group_num, "k", args.k, args.n);
  args.self.masked_fill_(outside_best_groups(args.self, args.group_num, args.k, args.n), 0);
}

Tuple<2> experts::npu_fused_add_topk_div(const npu_fused_add_topk_div_args& args) {
  require_choice("activation_type", args.activation_type.value_or("activation_sigmoid"), {"activation_sigmoid"});
  require(!args.enable_expert_mapping || (args.mapping_num && args.mapping_table),
          "enable_expert_mapping needs mapping_num and mapping_table");
  require_positive("k", args.k);
  Check("x", args.x).dtype(kFloats).rank(2);
  Check("add_num", args.add_num).like(args.x).shape({args.x.sym_size(1)});
  const Shape sizes{args.x.sym_size(0), args.k};
  if (!yields({{sizes, at::kFloat}, {sizes, at::kInt}})) return {};
  check_groups(args.x, "group_num", args.group_num, "group_topk", args.group_topk, args.n);
  require_range("k", args.k, 1, args.x.size(1));
  const Tensor scores = f32(args.x).sigmoid(), ranked = scores + args.add_num;
  Tensor chosen =
      largest(ranked.masked_fill(outside_best_groups(ranked, args.group_num, args.group_topk, args.n), 0), args.k);
  const Tensor weights = scores.gather(1, chosen);
  if (args.enable_expert_mapping) {
    Check("mapping_table", args.mapping_table).dtype(at::kInt).shape({args.x.size(1), kAny});
    Check("mapping_num", args.mapping_num)
        .dtype(at::kInt)
        .shape({args.x.size(1)})
        .values(0, args.mapping_table->size(1));
    const Tensor replica =
        at::arange(args.x.size(0), at::kLong).unsqueeze(1).remainder(args.mapping_num->take(chosen).clamp_min(1));
    chosen = args.mapping_table->index({chosen, replica});
  }
  return {args.is_norm ? weights / weights.sum(1, true) * args.scale : weights, chosen};
}

}  // namespace ab::kernels
