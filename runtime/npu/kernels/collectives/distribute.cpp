// Sending tokens to the ranks of their experts, and fetching the results back.
#include "generated/npu/collectives.h"
#include "npu/kernels/common/exchange.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

struct ExpertGroup {
  Tensor expert_ids;
  OptionalTensor active;
  std::string_view name;
  int64_t ranks, rank, local_experts;
  Size all_tokens;

  // How many rows a rank may receive.
  Size room() const { return all_tokens * expert_ids.sym_size(1).min(local_experts); }
};

ExpertGroup expert_group(const auto& args) {
  unsupported(args.tp_world_size > 1 || args.tp_rank_id != 0 || (args.tp_world_size == 0 && !args.group_tp.empty()),
              "a tensor-parallel group");
  unsupported(args.expert_shard_type != 0 || args.shared_expert_num > 1 || args.shared_expert_rank_num != 0,
              "a rank for shared experts");
  require_range("ep_world_size", args.ep_world_size, 1, 768);
  require_range("ep_rank_id", args.ep_rank_id, 0, args.ep_world_size - 1);
  require_range("moe_expert_num", args.moe_expert_num, 1, 1024);
  require_range("global_bs", args.global_bs, 0, 1 << 20);
  require_divides("ep_world_size", args.ep_world_size, args.moe_expert_num, "experts");
  Check("expert_ids", args.expert_ids).dtype(at::kInt).rank(2);
  require_range("the number of choices per token in expert_ids", args.expert_ids.sym_size(1), 1, 16);
  Check("x_active_mask", args.x_active_mask).dtype(at::kBool).shapes({args.expert_ids, {args.expert_ids.sym_size(0)}});
  return {.expert_ids = args.expert_ids,
          .active = args.x_active_mask,
          .name = args.group_ep,
          .ranks = args.ep_world_size,
          .rank = args.ep_rank_id,
          .local_experts = args.moe_expert_num / args.ep_world_size,
          .all_tokens = args.global_bs ? Size(args.global_bs) : args.expert_ids.sym_size(0) * args.ep_world_size};
}

// Every rank's tensors, and where the copies of their tokens go.
struct Traffic {
  std::vector<Tensors> by_rank;
  Tensor experts;  // The expert of each copy, rank by rank. Inactive copies have one past the last.
  Tensor order;    // Those copies, sorted by expert.
  Sizes starts;    // Where each rank's rows start in that order, and where the last one's end.
  int64_t own;     // The first copy of this rank.
};

Traffic meet(const ExpertGroup& group, Tensors mine) {
  const int64_t total = group.ranks * group.local_experts, choices = group.expert_ids.size(1);
  Tensor ids = group.expert_ids.to(at::kLong);
  const Tensor idle = !group.active ? at::zeros({}, at::kBool)
                                    : ~(group.active->dim() == 1 ? group.active->unsqueeze(1) : *group.active);
  Check("expert_ids", ids.masked_fill(idle, 0)).values(0, total - 1);
  mine.push_back(ids.masked_fill(idle, total));
  Exchanged all = exchange(mine, group.name, group.ranks);
  require(all.rank == group.rank, "ep_rank_id is ", group.rank, ", but this is rank ", all.rank, " of group_ep");
  Tensors lists;
  int64_t own = 0;
  for (const Tensors& theirs : all.by_rank) {
    Check(c10::str("the tokens of rank ", lists.size()), theirs[0]).like(mine[0]).shape({kAny, mine[0].size(1)});
    Check(c10::str("expert_ids of rank ", lists.size()), theirs.back()).shape({kAny, choices}).values(0, total);
    if (std::ssize(lists) < all.rank) own += theirs.back().numel();
    lists.push_back(theirs.back().flatten());
  }
  const Tensor experts = at::cat(lists);
  const auto [sorted, order] = experts.sort(/*stable=*/true, 0, /*descending=*/false);
  const Sizes starts = to_sizes(at::searchsorted(sorted, at::arange(0, total + 1, group.local_experts, at::kLong)));
  return {std::move(all.by_rank), experts, order, starts, own};
}

// What dispatching leaves for combining: each of this rank's copies' place in the order, and the running total of the
// rows that it received, by local expert and then by rank.
std::pair<Tensor, Tensor> routing(const ExpertGroup& group, const Traffic& traffic) {
  const Tensor received = traffic.order.slice(0, traffic.starts[group.rank], traffic.starts[group.rank + 1]);
  Sizes copies;
  for (const Tensors& theirs : traffic.by_rank) copies.push_back(theirs.back().numel());
  const Tensor senders = at::repeat_interleave(at::tensor(copies)).take(received);
  const Tensor pairs = (traffic.experts.take(received) - group.rank * group.local_experts) * group.ranks + senders;
  return {traffic.order.argsort().narrow(0, traffic.own, group.expert_ids.numel()),
          pairs.bincount({}, group.ranks * group.local_experts).cumsum(0)};
}

Tensor joined(const Traffic& traffic, size_t position) {
  Tensors parts;
  for (const Tensors& theirs : traffic.by_rank) parts.push_back(theirs[position]);
  return at::cat(parts);
}

Tuple<7> dispatch(const auto& args, bool v2) {
  const ExpertGroup group = expert_group(args);
  unsupported(args.quant_mode != 0 && args.quant_mode != 2, "a quant_mode other than 0 or 2");
  require_range("expert_token_nums_type", args.expert_token_nums_type, 0, 1);
  require_range("tp_world_size", args.tp_world_size, 0, 1);
  require(args.quant_mode == 2 || !args.scales, "scales needs quant_mode 2");
  const Tensor& ids = group.expert_ids;
  Check("x", args.x).dtype(kHalves).shape({ids.sym_size(0), kAny});
  Check("scales", args.scales).dtype(at::kFloat).shape({group.ranks * group.local_experts, args.x.sym_size(1)});
  Check("expert_scales", args.expert_scales).dtype(at::kFloat).shape(ids);
  const Size room = group.room(), pairs = group.ranks * group.local_experts;
  const Result per_row({room}, at::kFloat), notes({v2 ? ids.sym_numel().max(room * 128) : ids.sym_numel()}, at::kInt);
  const Result counts({args.expert_scales ? pairs + group.all_tokens * ids.sym_size(1) * (group.ranks / 8 * 2) : pairs},
                      at::kInt);
  if (!yields({{{room, args.x.sym_size(1)}, args.quant_mode ? at::kChar : args.x.scalar_type()},
               per_row,
               notes,
               {{group.local_experts}, at::kLong},
               counts,
               {{args.tp_world_size}, at::kInt},
               per_row}))
    return {};

  const Traffic traffic = meet(group, {args.x, args.expert_scales.value_or(at::zeros(ids.sizes(), at::kFloat))});
  const Tensor copies = traffic.order.slice(0, traffic.starts[group.rank], traffic.starts[group.rank + 1]),
               experts = traffic.experts.take(copies);
  require(copies.numel() <= room, "this rank receives ", copies.numel(), " rows but has room for ", room,
          ": global_bs must cover every rank's tokens, and a token's experts must differ");
  Quantized rows{joined(traffic, 0).index_select(0, copies.div(ids.size(1), "floor")), at::zeros({0}, at::kFloat), {}};
  if (args.quant_mode)
    rows = quantize_tokens(args.scales ? rows.values * args.scales->index_select(0, experts) : f32(rows.values),
                           at::kChar);
  const auto padded = [&](const Tensor& part) {
    const Tensor whole = part.new_zeros(Shape(part).with(0, room).ints());
    whole.narrow(0, 0, part.size(0)).copy_(part);
    return whole;
  };
  const Tensor per_expert = (experts - group.rank * group.local_experts).bincount({}, group.local_experts);
  const auto [places, totals] = routing(group, traffic);
  const auto filled = [](const Tensor& part, const Result& whole) {
    return at::constant_pad_nd(part, {0, whole.shape.ints()[0] - part.numel()});
  };
  return {padded(rows.values),
          padded(rows.scale),
          filled(places, notes),
          args.expert_token_nums_type ? per_expert : per_expert.cumsum(0),
          filled(totals, counts),
          {},
          padded(joined(traffic, 1).take(copies))};
}

Tensor combine(const auto& args, std::string_view notes_name, const Tensor& notes) {
  const ExpertGroup group = expert_group(args);
  const Tensor &expand_x = args.expand_x, &expert_scales = args.expert_scales, &counts = args.ep_send_counts;
  const OptionalTensor& shared_expert_x = args.shared_expert_x;
  Check(notes_name, notes).dtype(at::kInt).rank(1);
  Check("ep_send_counts", counts).dtype(at::kInt).rank(1);
  Check("tp_send_counts", args.tp_send_counts).dtype(at::kInt).rank(1);
  Check("expand_scales", args.expand_scales).dtype(at::kFloat).shape({group.room()});
  const Tensor& ids = group.expert_ids;
  Check("expand_x", expand_x).dtype(kHalves).shape({group.room(), kAny});
  Check("expert_scales", expert_scales).dtype(at::kFloat).shape(ids);
  const Shape sizes{ids.sym_size(0), expand_x.sym_size(1)};
  Check("shared_expert_x", shared_expert_x).like(expand_x).elements({sizes.numel()});
  if (!yields({{sizes, expand_x.scalar_type()}})) return {};
  const Traffic traffic = meet(group, {expand_x});
  // A card finds its way by these two, so any others would give it wrong values.
  const auto [places, totals] = routing(group, traffic);
  const auto require_dispatched = [](std::string_view name, const Tensor& given, const Tensor& expected) {
    require(given.slice(0, 0, expected.numel()).to(at::kLong).equal(expected), name,
            " must be what the dispatching operator returned for these expert_ids");
  };
  require_dispatched(notes_name, notes, places);
  require_dispatched("ep_send_counts", counts, totals);
  const Tensor copies = at::zeros({traffic.order.numel(), expand_x.size(1)}, expand_x.scalar_type());
  for (int64_t rank = 0; rank < group.ranks; ++rank) {
    const Tensor sent = traffic.order.slice(0, traffic.starts[rank], traffic.starts[rank + 1]),
                 rows = traffic.by_rank[rank][0];
    require(sent.numel() <= rows.size(0), "expand_x of rank ", rank, " must hold the ", sent.numel(),
            " rows that it was sent");
    copies.index_copy_(0, sent, rows.narrow(0, 0, sent.numel()));
  }
  const Tensor own = copies.narrow(0, traffic.own, ids.numel()).unflatten(0, ids.sizes());
  return plus((own * expert_scales.unsqueeze(2)).sum(1), reshaped(shared_expert_x, sizes.ints()));
}

}  // namespace

Tuple<7> collectives::npu_moe_distribute_dispatch(const npu_moe_distribute_dispatch_args& args) {
  return dispatch(args, /*v2=*/false);
}

Tuple<7> collectives::npu_moe_distribute_dispatch_v2(const npu_moe_distribute_dispatch_v2_args& args) {
  unsupported(args.elastic_info || args.performance_info, "elastic_info or performance_info");
  unsupported(args.zero_expert_num || args.copy_expert_num || args.const_expert_num, "a zero, copy or constant expert");
  dtype_argument("y_dtype", args.y_dtype, args.quant_mode ? at::kChar : args.x.scalar_type());
  require_own_dtype("x_dtype", args.x_dtype, args.x);
  require_own_dtype("scales_dtype", args.scales_dtype, args.scales);
  return dispatch(args, /*v2=*/true);
}

Tensor collectives::npu_moe_distribute_combine(const npu_moe_distribute_combine_args& args) {
  unsupported(args.activation_scale || args.weight_scale || args.group_list || args.out_dtype || args.group_list_type,
              "activation_scale, weight_scale, group_list, out_dtype or group_list_type");
  return combine(args, "expand_idx", args.expand_idx);
}

Tensor collectives::npu_moe_distribute_combine_v2(const npu_moe_distribute_combine_v2_args& args) {
  unsupported(args.elastic_info || args.performance_info, "elastic_info or performance_info");
  unsupported(args.zero_expert_num || args.copy_expert_num || args.const_expert_num || args.ori_x ||
                  args.const_expert_alpha_1 || args.const_expert_alpha_2 || args.const_expert_v,
              "a zero, copy or constant expert");
  return combine(args, "assist_info_for_combine", args.assist_info_for_combine);
}

}  // namespace ab::kernels
