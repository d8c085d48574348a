// Mixture-of-experts routing.
#include "generated/npu/experts.h"
#include "npu/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// rows[index], with zeros where the index is not that of a row.
Tensor rows_or_zeros(const Tensor& rows, const Tensor& index) {
  Sizes sizes = rows.sizes().vec();
  sizes[0] = index.numel();
  const Tensor valid = (index.ge(0) & index.lt(rows.size(0))).nonzero().squeeze(1);
  if (valid.numel() == index.numel()) return rows.index_select(0, index);
  return at::zeros(sizes, rows.scalar_type()).index_copy(0, valid, rows.index_select(0, index.take(valid)));
}

Tensor expert_counts(const Tensor& per_expert, int64_t type, int64_t first, int64_t experts) {
  if (type != 2) return type == 0 ? per_expert.cumsum(0) : per_expert;
  const Tensor busy = per_expert.nonzero().squeeze(1), pairs = at::zeros({experts, 2}, at::kLong);
  pairs.slice(0, 0, busy.numel()).copy_(at::stack({busy + first, per_expert.take(busy)}, 1));
  return pairs;
}

}  // namespace

Tuple<2> experts::npu_moe_token_permute(const npu_moe_token_permute_args& args) {
  unsupported(args.padded_mode, "padded_mode=True");
  Check("tokens", args.tokens).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar}).rank(2);
  Check("indices", args.indices).dtype(kIndices).shapes({{args.tokens.sym_size(0)}, {args.tokens.sym_size(0), kAny}});
  const Size entries = args.indices.sym_numel();
  const int64_t wanted = args.num_out_tokens.value_or(0);
  const Size rows = wanted > 0 ? entries.min(wanted) : (entries + wanted).max(0);
  if (!yields({{{rows, args.tokens.sym_size(1)}, args.tokens.scalar_type()}, {{entries}, at::kInt}})) return {};
  const int64_t choices = args.indices.dim() == 2 ? args.indices.size(1) : 1;
  require_range("the number of choices per token in indices", choices, 1, 512);
  const Tensor order = stable_order(args.indices.flatten());
  const Tensor sources =
      order.slice(0, 0, args.num_out_tokens == 0 ? std::nullopt : args.num_out_tokens).div(choices, "floor");
  // A token's gradients are summed in float32.
  const Tensor permuted = (differentiating() ? f32(args.tokens) : args.tokens).index_select(0, sources);
  return {permuted, order.argsort()};
}

Tensor experts::npu_moe_token_unpermute(const npu_moe_token_unpermute_args& args) {
  unsupported(args.padded_mode, "padded_mode=True");
  Check("permuted_tokens", args.permuted_tokens).dtype(kFloats).rank(2);
  // An index past the last row is that of a token which num_out_tokens cut off.
  Check("sorted_indices", args.sorted_indices).dtype(at::kInt).rank(1);
  Check("probs", args.probs).rank(2);
  if (!yields({{{(args.probs ? *args.probs : args.sorted_indices).sym_size(0), args.permuted_tokens.sym_size(1)},
                args.permuted_tokens.scalar_type()}}))
    return {};
  Check("sorted_indices", args.sorted_indices)
      .values(0, std::max(args.sorted_indices.numel(), args.permuted_tokens.size(0)) - 1);
  Check("probs", args.probs).dtype(kFloats).elements({args.sorted_indices.numel()});
  const Sizes sizes{args.probs ? args.probs->size(0) : args.sorted_indices.numel(), args.permuted_tokens.size(1)};
  unsupported(args.restore_shape && !args.restore_shape->empty() && *args.restore_shape != at::IntArrayRef(sizes),
              "a restore_shape other than that of the result");
  const Tensor rows = rows_or_zeros(args.permuted_tokens, args.sorted_indices.to(at::kLong));
  if (!args.probs) return rows;
  const auto mix = [](const Tensors& in) { return (in[0] * in[1]).sum(1); };
  return map_slices({rows.view({sizes[0], args.probs->size(1), sizes[1]}), args.probs->unsqueeze(2)}, 0,
                    rows.scalar_type(), mix);
}

Tuple<4> experts::npu_moe_init_routing_v2(const npu_moe_init_routing_v2_args& args) {
  constexpr int64_t kMostExperts = 10240;
  require_own_dtype("x_dtype", args.x_dtype, args.x);
  unsupported(args.quant_mode > 1, "quant_mode above 1");
  require_range("quant_mode", args.quant_mode, -1, 1);
  require_range("drop_pad_mode", args.drop_pad_mode, 0, 1);
  require_range("expert_tokens_num_type", args.expert_tokens_num_type, 0, 2);
  require_range("row_idx_type", args.row_idx_type, 0, 1);
  require_range("active_num", args.active_num, -1, INT64_MAX);
  Check("x", args.x).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar}).rank(2);
  if (args.quant_mode >= 0) Check("x", args.x).dtype(kFloats);
  Check("expert_idx", args.expert_idx).dtype(at::kInt).shape({args.x.sym_size(0), kAny});
  require_positive("the number of choices per token in expert_idx", args.expert_idx.sym_size(1));
  const bool padded = args.drop_pad_mode == 1;
  const bool counted =
      padded || (args.expert_tokens_num_flag && (args.expert_tokens_num_type == 2 || args.active_expert_range.empty()));
  require_range("expert_num", args.expert_num, counted ? 1 : -1, kMostExperts);
  const int64_t experts = args.expert_num > 0 ? args.expert_num : kMostExperts;
  require(args.active_expert_range.empty() || args.active_expert_range.size() == 2,
          "active_expert_range must be [start, end]");
  const int64_t first = args.active_expert_range.empty() ? 0 : args.active_expert_range[0];
  const int64_t end = args.active_expert_range.empty() ? experts : args.active_expert_range[1];
  require(0 <= first && first < end && end <= experts, "active_expert_range must be a range within 0..", experts,
          ", not ", args.active_expert_range);
  if (padded) {
    require_positive("expert_capacity", args.expert_capacity);
    unsupported(args.row_idx_type == 1, "row_idx_type 1 with drop_pad_mode 1");
    unsupported(end - first != experts, "a partial active_expert_range with drop_pad_mode 1");
  }
  Check("scale", args.scale).dtype(at::kFloat);
  Check("offset", args.offset).dtype(at::kFloat).elements({1});
  require(args.quant_mode != 0 || (args.scale && args.offset), "quant_mode 0 needs scale and offset");
  require(args.quant_mode == 0 || !args.offset, "offset needs quant_mode 0");
  if (args.quant_mode == -1) Check("scale", args.scale).shape({args.x.sym_size(0)});
  if (args.quant_mode == 0) Check("scale", args.scale).elements({1});
  if (args.quant_mode == 1 && args.x.sym_size(0).maybe_as_int() != 0)
    Check("scale", args.scale).shapes({{end - first, args.x.sym_size(1)}, {1, args.x.sym_size(1)}});

  const Size copies = args.expert_idx.sym_numel();
  const Size places = padded                ? Size(experts * args.expert_capacity)
                      : args.active_num > 0 ? copies.min(args.active_num)
                                            : copies;
  const bool pairs = args.expert_tokens_num_flag && args.expert_tokens_num_type == 2 && !padded;
  if (!yields({{padded ? Shape{experts, args.expert_capacity, args.x.sym_size(1)} : Shape{places, args.x.sym_size(1)},
                args.quant_mode < 0 ? args.x.scalar_type() : at::kChar},
               {{copies}, at::kInt},
               {pairs ? Shape{experts, 2} : Shape{end - first}, at::kLong},
               {{places}, at::kFloat}}))
    return {};

  const int64_t choices = args.expert_idx.size(1), entries = args.expert_idx.numel(), rows = places.expect_int();
  const Tensor ids = args.expert_idx.flatten().to(at::kLong);
  const Tensor order = stable_order(at::where(ids.lt(first), INT32_MAX, ids));
  const int64_t active = (ids.ge(first) & ids.lt(end)).sum().item<int64_t>();
  Tensor entry = order.slice(0, 0, active), row = at::arange(active, at::kLong);
  const Tensor expert = ids.take(entry) - first, per_expert = expert.bincount({}, end - first);
  if (padded) {
    const Tensor rank = row - (per_expert.cumsum(0) - per_expert).take(expert), fits = rank.lt(args.expert_capacity);
    row = (expert * args.expert_capacity + rank).masked_select(fits);
    entry = entry.masked_select(fits);
  }
  const Tensor row_of_entry = at::full({entries}, -1, at::kLong).scatter_(0, entry, row);

  const Tensor entry_of_row =
      at::full({std::max(rows, entries)}, -1, at::kLong).scatter_(0, row, entry).slice(0, 0, rows);
  const Tensor token = entry_of_row.div(choices, "floor");

  Tensor expanded = rows_or_zeros(
      args.quant_mode == 0 ? quantize(args.x, {args.scale->flatten(), args.offset->flatten()}, at::kChar) : args.x,
      token);
  Tensor scales =
      args.quant_mode == -1 && args.scale ? rows_or_zeros(*args.scale, token) : at::zeros({rows}, at::kFloat);
  if (args.quant_mode == 1 && entries > 0) {
    OptionalTensor smooth = args.scale;
    if (args.scale && args.scale->size(0) > 1)
      smooth = rows_or_zeros(*args.scale, rows_or_zeros(ids - first, entry_of_row));
    const Quantized result = quantize_rows(times(f32(expanded), smooth), at::kChar, true);
    expanded = result.values;
    scales = result.scale;
  }
  return {expanded, args.row_idx_type == 0 ? row_of_entry : order,
          args.expert_tokens_num_flag
              ? expert_counts(per_expert, padded ? 1 : args.expert_tokens_num_type, first, experts)
              : Tensor(),
          scales};
}

Tensor experts::npu_moe_finalize_routing(const npu_moe_finalize_routing_args& args) {
  const int64_t mode = args.drop_pad_mode.value_or(0);
  require_range("drop_pad_mode", mode, 0, 3);
  Check("expanded_permuted_rows", args.expanded_permuted_rows).dtype(kFloats).rank(2 + mode % 2);
  Check("scales", args.scales).dtype(kFloats).rank(2);
  if (!args.scales) require_positive("k", args.k.value_or(1));
  if (!yields({{{args.scales ? args.scales->sym_size(0) : args.expanded_src_to_dst_row.sym_numel() / args.k.value_or(1),
                 args.expanded_permuted_rows.sym_size(-1)},
                args.expanded_permuted_rows.scalar_type()}}))
    return {};
  const Tensor rows = as_rows(args.expanded_permuted_rows);
  const int64_t choices = args.scales ? args.scales->size(1) : args.k.value_or(1), width = rows.size(1);
  require_positive("the number of columns of scales", choices);
  require(args.k.value_or(1) == 1 || *args.k == choices, "k must be the number of columns of scales, ", choices);
  Check("expanded_src_to_dst_row", args.expanded_src_to_dst_row)
      .dtype(at::kInt)
      .rank(1)
      .multiple(0, choices)
      .values(-(mode % 2), rows.size(0) - 1);
  const int64_t tokens = args.expanded_src_to_dst_row.numel() / choices;
  Check("scales", args.scales).shape({tokens, choices});
  Check("skip1", args.skip1).like(rows).shape({tokens, width});
  Check("skip2", args.skip2).like(rows).shape({tokens, width});
  require(args.skip1 || !args.skip2, "skip2 needs skip1");
  Check("bias", args.bias).like(rows).shape({kAny, width});
  require(!args.bias || args.export_for_source_row, "bias needs export_for_source_row");

  const Tensor index =
      mode < 2 ? args.expanded_src_to_dst_row.reshape({choices, tokens}).t() : args.expanded_src_to_dst_row;
  Tensor terms = f32(rows_or_zeros(rows, index.flatten().to(at::kLong)));
  if (args.bias) {
    Check("export_for_source_row", args.export_for_source_row)
        .dtype(at::kInt)
        .shape({tokens, choices})
        .values(0, args.bias->size(0) - 1);
    terms += args.bias->index_select(0, args.export_for_source_row->flatten());
  }
  const Tensor mixed = times(terms.view({tokens, choices, width}), reshaped(args.scales, {tokens, choices, 1})).sum(1);
  return plus(plus(mixed, args.skip1), args.skip2);
}

Tensor experts::npu_moe_compute_expert_tokens(const npu_moe_compute_expert_tokens_args& args) {
  const Tensor& ids = args.sorted_expert_for_source_row;
  Check("sorted_expert_for_source_row", ids).dtype(at::kInt).rank(1);
  require_range("num_expert", args.num_expert, 1, 2048);
  if (!yields({{{args.num_expert}, at::kInt}})) return {};
  require(ids.numel() < 2 || ids.diff().ge(0).all().item<bool>(), "sorted_expert_for_source_row must be sorted");
  return at::searchsorted(ids.contiguous(), at::arange(args.num_expert, at::kInt), /*out_int32=*/true, /*right=*/true);
}

Tuple<3> experts::npu_moe_init_routing(const npu_moe_init_routing_args& args) {
  Check("x", args.x).dtype(kFloats).rank(2);
  Check("expert_idx", args.expert_idx).dtype(at::kInt).shape({args.x.sym_size(0), kAny});
  Check("row_idx", args.row_idx).same(args.expert_idx);
  require_range("active_num", args.active_num, 0, INT64_MAX);
  const Result copies({args.expert_idx.sym_numel()}, at::kInt);
  const Size rows = args.x.sym_size(0).min(args.active_num) * args.expert_idx.sym_size(1);
  if (!yields({{{rows, args.x.sym_size(1)}, args.x.scalar_type()}, copies, copies})) return {};
  const Tensor order = stable_order(args.expert_idx.flatten()), sources = args.row_idx.take(order).to(at::kLong);
  require(std::get<0>(sources.sort()).equal(at::arange(sources.numel(), at::kLong)), "row_idx must hold each of 0..",
          sources.numel() - 1, " once");
  return {args.x.index_select(0, sources.slice(0, 0, rows.expect_int()).remainder(args.x.size(0))), sources.argsort(),
          args.expert_idx.take(order)};
}

Tuple<5> experts::npu_moe_init_routing_quant(const npu_moe_init_routing_quant_args& args) {
  require_range("quant_mode", args.quant_mode, 0, 1);
  require_range("expert_tokens_num_mode", args.expert_tokens_num_mode, 0, 2);
  require_range("expert_num", args.expert_num, 0, 10240);
  Check("x", args.x).rank(2);
  const bool padded = args.drop_pad_mode == 1;
  if (padded) require_positive("expert_capacity", args.expert_capacity);
  const bool counted = !padded && args.expert_tokens_num_mode > 0,
             before = padded && args.expert_tokens_before_capacity_flag;
  const Size copies = args.expert_idx.sym_numel();
  const Size places = padded                ? Size(args.expert_num * args.expert_capacity)
                      : args.active_num > 0 ? copies.min(args.active_num)
                                            : copies;
  if (!yields({{padded ? Shape{args.expert_num, args.expert_capacity, args.x.sym_size(1)}
                       : Shape{places, args.x.sym_size(1)},
                at::kChar},
               {{copies}, at::kInt},
               {{counted ? args.expert_num : 0}, at::kInt},
               {{before ? args.expert_num : 0}, at::kInt},
               args.quant_mode ? Result({places}, at::kFloat) : nothing()}))
    return {};
  const auto [rows, index, counts, scales] =
      npu_moe_init_routing_v2({.x = args.x,
                               .expert_idx = args.expert_idx,
                               .scale = args.scale,
                               .offset = args.quant_mode ? std::nullopt : args.offset,
                               .active_num = args.active_num,
                               .expert_capacity = args.expert_capacity,
                               .expert_num = args.expert_num,
                               .drop_pad_mode = args.drop_pad_mode,
                               .expert_tokens_num_type = args.expert_tokens_num_mode == 2,
                               .expert_tokens_num_flag = counted || before,
                               .quant_mode = args.quant_mode});
  return {rows, index, counted ? counts : Tensor(), before ? counts : Tensor(), args.quant_mode ? scales : Tensor()};
}

Tuple<4> experts::npu_moe_re_routing(const npu_moe_re_routing_args& args) {
  const Tensor& counts = args.expert_token_num_per_rank;
  require_own_dtype("tokens_dtype", args.tokens_dtype, args.tokens);
  require_range("expert_token_num_type", args.expert_token_num_type, 0, 1);
  require_range("idx_type", args.idx_type, 0, 1);
  card_refuses(args.expert_token_num_type != 1 || args.idx_type != 0, "npu::npu_moe_re_routing",
               "an A2 takes only expert_token_num_type 1 and idx_type 0");
  Check("tokens", args.tokens).dtype({at::kHalf, at::kBFloat16, at::kChar}).rank(2);
  Check("expert_token_num_per_rank", counts).dtype(kIndices).rank(2);
  const Shape each{args.tokens.sym_size(0)};
  Check("per_token_scales", args.per_token_scales).dtype(at::kFloat).shape(each);
  if (!yields({args.tokens, {each, at::kFloat}, {each, at::kInt}, {{counts.sym_size(1)}, counts.scalar_type()}}))
    return {};
  Check("expert_token_num_per_rank", counts).values(0, args.tokens.size(0));
  require(counts.sum().item<int64_t>() == args.tokens.size(0), "expert_token_num_per_rank must add up to the ",
          args.tokens.size(0), " tokens");
  const Tensor order = stable_order(at::repeat_interleave(counts.flatten().to(at::kLong)).remainder(counts.size(1)));
  return {args.tokens.index_select(0, order), args.per_token_scales ? args.per_token_scales->take(order) : Tensor(),
          args.idx_type ? order.argsort() : order,
          args.expert_token_num_type ? counts.sum(0) : counts.sum(0).cumsum(0)};
}

Tuple<2> experts::private_npu_moe_token_unpermute(const private_npu_moe_token_unpermute_args& args) {
  const npu_moe_token_unpermute_args call{args.permuted_tokens, args.sorted_indices, args.probs, args.padded_mode,
                                          args.restore_shape};
  const Result kept = args.probs ? args.permuted_tokens : nothing(args.permuted_tokens.scalar_type());
  if (!yields({results_of([&] { npu_moe_token_unpermute(call); })[0], kept})) return {};
  return {npu_moe_token_unpermute(call), args.probs ? args.permuted_tokens : Tensor()};
}

}  // namespace ab::kernels
