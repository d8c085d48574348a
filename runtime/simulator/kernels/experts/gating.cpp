// Choosing the experts of each token.
#include "npu/experts.h"
#include "simulator/kernels/common/kernel.h"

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

std::tuple<Tensor, Tensor, Tensor> experts::npu_moe_gating_top_k_softmax(const Tensor& x,
                                                                         const OptionalTensor& finished, int64_t k) {
  Check("x", x).dtype(kFloats).rank(2, 3);
  require_positive("k", k);
  const Shape sizes = Shape(x).with(-1, k);
  if (!yields({{sizes, x.scalar_type()}, {sizes, at::kInt}, {sizes, at::kInt}})) return {};
  const auto [weights, chosen] = top_softmax(x, finished, k, false);
  return {weights, chosen, at::arange(chosen.numel(), at::kInt).view({k, chosen.numel() / k}).t()};
}

std::tuple<Tensor, Tensor, Tensor> experts::npu_moe_gating_top_k_softmax_v2(const Tensor& x, int64_t k,
                                                                            const OptionalTensor& finished,
                                                                            std::optional<int64_t> renorm,
                                                                            std::optional<bool> output_softmax) {
  Check("x", x).dtype(kFloats).rank(2, 3);
  require_positive("k", k);
  require_range("renorm", renorm.value_or(0), 0, 1);
  const bool whole = output_softmax == true && renorm != 1;
  const Shape sizes = Shape(x).with(-1, k);
  if (!yields({{sizes, x.scalar_type()}, {sizes, at::kInt}, whole ? Result(x, at::kFloat) : nothing()})) return {};
  const auto [weights, chosen] = top_softmax(x, finished, k, renorm == 1);
  return {weights, chosen, whole ? f32(x).softmax(-1) : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> experts::npu_moe_gating_top_k(const Tensor& x, int64_t k, const OptionalTensor& bias,
                                                                 const OptionalTensor& input_ids,
                                                                 const OptionalTensor& tid2eid, int64_t k_group,
                                                                 int64_t group_count, int64_t group_select_mode,
                                                                 int64_t renorm, int64_t norm_type, bool out_flag,
                                                                 double routed_scaling_factor, double eps) {
  unsupported(renorm != 0, "renorm other than 0");
  require_range("norm_type", norm_type, 0, 1);
  require_range("group_select_mode", group_select_mode, 0, 1);
  require_positive("k", k);
  require_together("input_ids", input_ids.has_value(), "tid2eid", tid2eid.has_value());
  Check("x", x).dtype(kFloats).rank(2);
  require_range("the number of experts", x.sym_size(1), 1, 2048);
  Check("bias", bias).like(x).shape({x.sym_size(1)});
  Check("input_ids", input_ids).dtype(kIndices).shape({x.sym_size(0)});
  Check("tid2eid", tid2eid).dtype(kIndices).shape({kAny, k});
  const Shape sizes{x.sym_size(0), k};
  if (!yields({{sizes, x.scalar_type()}, {sizes, at::kInt}, {x, at::kFloat}})) return {};
  card_refuses(differentiating() && norm_type == 0, "npu::npu_moe_gating_top_k_backward",
               "argument 'norm_type' is 0, but a card has the gradient of sigmoid scores only");
  check_groups(x, "group_count", group_count, "k_group", k_group, 1 + group_select_mode);
  require_range("k", k, 1, x.size(1) / group_count * k_group);
  const Tensor scores = norm_type ? f32(x).sigmoid() : f32(x).softmax(1), ranked = plus(scores, bias);
  if (tid2eid) Check("input_ids", input_ids).values(0, tid2eid->size(0) - 1);
  const Tensor chosen =
      tid2eid ? tid2eid->index_select(0, *input_ids).to(at::kLong)
              : largest(ranked.masked_fill(outside_best_groups(ranked, group_count, k_group, 1 + group_select_mode),
                                           -kInfinity),
                        k);
  Check("tid2eid", chosen).values(0, x.size(1) - 1);
  const Tensor weights = scores.gather(1, chosen);
  return {(norm_type ? weights / (weights.sum(1, true) + eps) : weights) * routed_scaling_factor, chosen,
          out_flag ? scores : Tensor()};
}

Tensor experts::npu_moe_gating_top_k_backward(const Tensor& x_norm, const Tensor& grad_y, const Tensor& expertIdx,
                                              int64_t renorm, int64_t norm_type, double routed_scaling_factor,
                                              double eps) {
  unsupported(renorm != 0, "renorm other than 0");
  unsupported(norm_type != 1, "norm_type other than 1");
  Check("x_norm", x_norm).dtype(at::kFloat).rank(2);
  require_range("the number of experts", x_norm.sym_size(1), 2, 2048);
  Check("grad_y", grad_y).dtype(kFloats).shape({x_norm.sym_size(0), kAny});
  Check("expertIdx", expertIdx).dtype(at::kInt).shape(grad_y);
  if (!yields({{x_norm, grad_y.scalar_type()}})) return {};
  Check("expertIdx", expertIdx).values(0, x_norm.size(1) - 1);
  const Tensor chosen = expertIdx.to(at::kLong), scores = x_norm.gather(1, chosen), total = scores.sum(1, true) + eps;
  const Tensor by_score = (grad_y - (grad_y * scores).sum(1, true) / total) / total * routed_scaling_factor;
  return at::zeros_like(x_norm).scatter_add_(1, chosen, by_score * scores * (1 - scores));
}

void experts::private_npu_group_topk(const Tensor& self, int64_t k, int64_t group_num, int64_t n) {
  Check("self", self).dtype(kHalves).rank(2);
  if (!yields({})) return;
  check_groups(self, "group_num", group_num, "k", k, n);
  self.masked_fill_(outside_best_groups(self, group_num, k, n), 0);
}

std::tuple<Tensor, Tensor> experts::npu_fused_add_topk_div(const Tensor& x, const Tensor& add_num,
                                                           const OptionalTensor& mapping_num,
                                                           const OptionalTensor& mapping_table,
                                                           std::optional<std::string_view> activation_type,
                                                           int64_t group_num, int64_t group_topk, int64_t n, int64_t k,
                                                           bool is_norm, double scale, bool enable_expert_mapping) {
  require_choice("activation_type", activation_type.value_or("activation_sigmoid"), {"activation_sigmoid"});
  require(!enable_expert_mapping || (mapping_num && mapping_table),
          "enable_expert_mapping needs mapping_num and mapping_table");
  require_positive("k", k);
  Check("x", x).dtype(kFloats).rank(2);
  Check("add_num", add_num).like(x).shape({x.sym_size(1)});
  const Shape sizes{x.sym_size(0), k};
  if (!yields({{sizes, at::kFloat}, {sizes, at::kInt}})) return {};
  check_groups(x, "group_num", group_num, "group_topk", group_topk, n);
  require_range("k", k, 1, x.size(1));
  const Tensor scores = f32(x).sigmoid(), ranked = scores + add_num;
  Tensor chosen = largest(ranked.masked_fill(outside_best_groups(ranked, group_num, group_topk, n), 0), k);
  const Tensor weights = scores.gather(1, chosen);
  if (enable_expert_mapping) {
    Check("mapping_table", mapping_table).dtype(at::kInt).shape({x.size(1), kAny});
    Check("mapping_num", mapping_num).dtype(at::kInt).shape({x.size(1)}).values(0, mapping_table->size(1));
    const Tensor replica =
        at::arange(x.size(0), at::kLong).unsqueeze(1).remainder(mapping_num->take(chosen).clamp_min(1));
    chosen = mapping_table->index({chosen, replica});
  }
  return {is_norm ? weights / weights.sum(1, true) * scale : weights, chosen};
}

}  // namespace ab::kernels
