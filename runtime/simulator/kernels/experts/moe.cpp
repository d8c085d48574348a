// Mixture-of-experts routing.
#include "npu/experts.h"
#include "simulator/kernels/common/quant_core.h"
#include "simulator/kernels/experts/order.h"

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

std::tuple<Tensor, Tensor> experts::npu_moe_token_permute(const Tensor& tokens, const Tensor& indices,
                                                          std::optional<int64_t> num_out_tokens, bool padded_mode) {
  unsupported(padded_mode, "padded_mode=True");
  Check("tokens", tokens).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar}).rank(2);
  Check("indices", indices).dtype(kIndices).shapes({{tokens.sym_size(0)}, {tokens.sym_size(0), kAny}});
  const Size entries = indices.sym_numel();
  const int64_t wanted = num_out_tokens.value_or(0);
  const Size rows = wanted > 0 ? entries.min(wanted) : (entries + wanted).max(0);
  if (!yields({{{rows, tokens.sym_size(1)}, tokens.scalar_type()}, {{entries}, at::kInt}})) return {};
  const int64_t choices = indices.dim() == 2 ? indices.size(1) : 1;
  require_range("the number of choices per token in indices", choices, 1, 512);
  const Tensor order = stable_order(indices.flatten());
  const Tensor sources = order.slice(0, 0, num_out_tokens == 0 ? std::nullopt : num_out_tokens).div(choices, "floor");
  // A token's gradients are summed in float32.
  const Tensor permuted = (differentiating() ? f32(tokens) : tokens).index_select(0, sources);
  return {permuted, inverse_of(order)};
}

Tensor experts::npu_moe_token_unpermute(const Tensor& permuted_tokens, const Tensor& sorted_indices,
                                        const OptionalTensor& probs, bool padded_mode,
                                        at::OptionalIntArrayRef restore_shape) {
  unsupported(padded_mode, "padded_mode=True");
  Check("permuted_tokens", permuted_tokens).dtype(kFloats).rank(2);
  // An index past the last row is that of a token which num_out_tokens cut off.
  Check("sorted_indices", sorted_indices).dtype(at::kInt).rank(1);
  Check("probs", probs).rank(2);
  if (!yields({{{(probs ? *probs : sorted_indices).sym_size(0), permuted_tokens.sym_size(1)},
                permuted_tokens.scalar_type()}}))
    return {};
  Check("sorted_indices", sorted_indices).values(0, std::max(sorted_indices.numel(), permuted_tokens.size(0)) - 1);
  Check("probs", probs).dtype(kFloats).rank(2).elements({sorted_indices.numel()});
  const Sizes sizes{probs ? probs->size(0) : sorted_indices.numel(), permuted_tokens.size(1)};
  unsupported(restore_shape && !restore_shape->empty() && *restore_shape != at::IntArrayRef(sizes),
              "a restore_shape other than that of the result");
  const Tensor rows = rows_or_zeros(permuted_tokens, sorted_indices.to(at::kLong));
  if (!probs) return rows;
  const auto mix = [](const Tensors& in) { return (in[0] * in[1]).sum(1); };
  return map_slices({rows.view({sizes[0], probs->size(1), sizes[1]}), probs->unsqueeze(2)}, 0, rows.scalar_type(), mix);
}

std::tuple<Tensor, Tensor, Tensor, Tensor> experts::npu_moe_init_routing_v2(
    const Tensor& x, const Tensor& expert_idx, const OptionalTensor& scale, const OptionalTensor& offset,
    int64_t active_num, int64_t expert_capacity, int64_t expert_num, int64_t drop_pad_mode,
    int64_t expert_tokens_num_type, bool expert_tokens_num_flag, int64_t quant_mode,
    at::IntArrayRef active_expert_range, int64_t row_idx_type, std::optional<int64_t> x_dtype) {
  constexpr int64_t kMostExperts = 10240;
  require_own_dtype("x_dtype", x_dtype, x);
  unsupported(quant_mode > 1, "quant_mode above 1");
  require_range("quant_mode", quant_mode, -1, 1);
  require_range("drop_pad_mode", drop_pad_mode, 0, 1);
  require_range("expert_tokens_num_type", expert_tokens_num_type, 0, 2);
  require_range("row_idx_type", row_idx_type, 0, 1);
  require_range("active_num", active_num, -1, INT64_MAX);
  Check("x", x).dtype({at::kHalf, at::kBFloat16, at::kFloat, at::kChar}).rank(2);
  if (quant_mode >= 0) Check("x", x).dtype(kFloats);
  Check("expert_idx", expert_idx).dtype(at::kInt).shape({x.sym_size(0), kAny});
  require_positive("the number of choices per token in expert_idx", expert_idx.sym_size(1));
  const bool padded = drop_pad_mode == 1;
  const bool counted =
      padded || (expert_tokens_num_flag && (expert_tokens_num_type == 2 || active_expert_range.empty()));
  require_range("expert_num", expert_num, counted ? 1 : -1, kMostExperts);
  const int64_t experts = expert_num > 0 ? expert_num : kMostExperts;
  require(active_expert_range.empty() || active_expert_range.size() == 2, "active_expert_range must be [start, end]");
  const int64_t first = active_expert_range.empty() ? 0 : active_expert_range[0];
  const int64_t end = active_expert_range.empty() ? experts : active_expert_range[1];
  require(0 <= first && first < end && end <= experts, "active_expert_range must be a range within 0..", experts,
          ", not ", active_expert_range);
  if (padded) {
    require_positive("expert_capacity", expert_capacity);
    unsupported(row_idx_type == 1, "row_idx_type 1 with drop_pad_mode 1");
    unsupported(end - first != experts, "a partial active_expert_range with drop_pad_mode 1");
  }
  Check("scale", scale).dtype(at::kFloat);
  Check("offset", offset).dtype(at::kFloat).elements({1});
  require(quant_mode != 0 || (scale && offset), "quant_mode 0 needs scale and offset");
  require(quant_mode == 0 || !offset, "offset needs quant_mode 0");
  if (quant_mode == -1) Check("scale", scale).shape({x.sym_size(0)});
  if (quant_mode == 0) Check("scale", scale).elements({1});
  if (quant_mode == 1 && x.sym_size(0).maybe_as_int() != 0)
    Check("scale", scale).shapes({{end - first, x.sym_size(1)}, {1, x.sym_size(1)}});

  const Size copies = expert_idx.sym_numel();
  const Size places = padded ? Size(experts * expert_capacity) : active_num > 0 ? copies.min(active_num) : copies;
  const bool pairs = expert_tokens_num_flag && expert_tokens_num_type == 2 && !padded;
  if (!yields({{padded ? Shape{experts, expert_capacity, x.sym_size(1)} : Shape{places, x.sym_size(1)},
                quant_mode < 0 ? x.scalar_type() : at::kChar},
               {{copies}, at::kInt},
               {pairs ? Shape{experts, 2} : Shape{end - first}, at::kLong},
               {{places}, at::kFloat}}))
    return {};

  const int64_t choices = expert_idx.size(1), entries = expert_idx.numel(), rows = places.expect_int();
  const Tensor ids = expert_idx.flatten().to(at::kLong);
  const Tensor order = stable_order(at::where(ids.lt(first), INT32_MAX, ids));
  const int64_t active = (ids.ge(first) & ids.lt(end)).sum().item<int64_t>();
  Tensor entry = order.slice(0, 0, active), row = at::arange(active, at::kLong);
  const Tensor expert = ids.take(entry) - first, per_expert = expert.bincount({}, end - first);
  if (padded) {
    const Tensor rank = row - (per_expert.cumsum(0) - per_expert).take(expert), fits = rank.lt(expert_capacity);
    row = (expert * expert_capacity + rank).masked_select(fits);
    entry = entry.masked_select(fits);
  }
  const Tensor row_of_entry = at::full({entries}, -1, at::kLong).scatter_(0, entry, row);

  const Tensor entry_of_row =
      at::full({std::max(rows, entries)}, -1, at::kLong).scatter_(0, row, entry).slice(0, 0, rows);
  const Tensor token = entry_of_row.div(choices, "floor");

  Tensor expanded =
      rows_or_zeros(quant_mode == 0 ? quantize(x, {scale->flatten(), offset->flatten()}, at::kChar) : x, token);
  Tensor scales = quant_mode == -1 && scale ? rows_or_zeros(*scale, token) : at::zeros({rows}, at::kFloat);
  if (quant_mode == 1 && entries > 0) {
    OptionalTensor smooth = scale;
    if (scale && scale->size(0) > 1) smooth = rows_or_zeros(*scale, rows_or_zeros(ids - first, entry_of_row));
    const Quantized result = quantize_rows(times(f32(expanded), smooth), at::kChar, true);
    expanded = result.values;
    scales = result.scale;
  }
  return {expanded, row_idx_type == 0 ? row_of_entry : order,
          expert_tokens_num_flag ? expert_counts(per_expert, padded ? 1 : expert_tokens_num_type, first, experts)
                                 : Tensor(),
          scales};
}

Tensor experts::npu_moe_finalize_routing(const Tensor& expanded_permuted_rows, const OptionalTensor& skip1,
                                         const OptionalTensor& skip2, const OptionalTensor& bias,
                                         const OptionalTensor& scales, const Tensor& expanded_src_to_dst_row,
                                         const OptionalTensor& export_for_source_row,
                                         std::optional<int64_t> drop_pad_mode, std::optional<int64_t> k) {
  const int64_t mode = drop_pad_mode.value_or(0);
  require_range("drop_pad_mode", mode, 0, 3);
  Check("expanded_permuted_rows", expanded_permuted_rows).dtype(kFloats).rank(2 + mode % 2);
  Check("scales", scales).dtype(kFloats).rank(2);
  if (!scales) require_positive("k", k.value_or(1));
  if (!yields({{{scales ? scales->sym_size(0) : expanded_src_to_dst_row.sym_numel() / k.value_or(1),
                 expanded_permuted_rows.sym_size(-1)},
                expanded_permuted_rows.scalar_type()}}))
    return {};
  const Tensor rows = as_rows(expanded_permuted_rows);
  const int64_t choices = scales ? scales->size(1) : k.value_or(1), width = rows.size(1);
  require_positive("the number of columns of scales", choices);
  require(k.value_or(1) == 1 || *k == choices, "k must be the number of columns of scales, ", choices);
  Check("expanded_src_to_dst_row", expanded_src_to_dst_row)
      .dtype(at::kInt)
      .rank(1)
      .multiple(0, choices)
      .values(-(mode % 2), rows.size(0) - 1);
  const int64_t tokens = expanded_src_to_dst_row.numel() / choices;
  Check("scales", scales).shape({tokens, choices});
  Check("skip1", skip1).like(rows).shape({tokens, width});
  Check("skip2", skip2).like(rows).shape({tokens, width});
  require(skip1 || !skip2, "skip2 needs skip1");
  Check("bias", bias).like(rows).shape({kAny, width});
  require(!bias || export_for_source_row, "bias needs export_for_source_row");

  const Tensor index = mode < 2 ? expanded_src_to_dst_row.reshape({choices, tokens}).t() : expanded_src_to_dst_row;
  Tensor terms = f32(rows_or_zeros(rows, index.flatten().to(at::kLong)));
  if (bias) {
    Check("export_for_source_row", export_for_source_row)
        .dtype(at::kInt)
        .shape({tokens, choices})
        .values(0, bias->size(0) - 1);
    terms += bias->index_select(0, export_for_source_row->flatten());
  }
  const Tensor mixed = times(terms.view({tokens, choices, width}), reshaped(scales, {tokens, choices, 1})).sum(1);
  return plus(plus(mixed, skip1), skip2);
}

Tensor experts::npu_moe_compute_expert_tokens(const Tensor& sorted_expert_for_source_row, int64_t num_expert) {
  const Tensor& ids = sorted_expert_for_source_row;
  Check("sorted_expert_for_source_row", ids).dtype(at::kInt).rank(1);
  require_range("num_expert", num_expert, 1, 2048);
  if (!yields({{{num_expert}, at::kInt}})) return {};
  require(ids.numel() < 2 || ids.diff().ge(0).all().item<bool>(), "sorted_expert_for_source_row must be sorted");
  return at::searchsorted(ids.contiguous(), at::arange(num_expert, at::kInt), /*out_int32=*/true, /*right=*/true);
}

std::tuple<Tensor, Tensor, Tensor> experts::npu_moe_init_routing(const Tensor& x, const Tensor& row_idx,
                                                                 const Tensor& expert_idx, int64_t active_num) {
  Check("x", x).dtype(kFloats).rank(2);
  Check("expert_idx", expert_idx).dtype(at::kInt).shape({x.sym_size(0), kAny});
  Check("row_idx", row_idx).same(expert_idx);
  require_range("active_num", active_num, 0, INT64_MAX);
  const Result copies({expert_idx.sym_numel()}, at::kInt);
  const Size rows = x.sym_size(0).min(active_num) * expert_idx.sym_size(1);
  if (!yields({{{rows, x.sym_size(1)}, x.scalar_type()}, copies, copies})) return {};
  const Tensor order = stable_order(expert_idx.flatten()), sources = row_idx.take(order).to(at::kLong);
  require(std::get<0>(sources.sort()).equal(at::arange(sources.numel(), at::kLong)), "row_idx must hold each of 0..",
          sources.numel() - 1, " once");
  return {x.index_select(0, sources.slice(0, 0, rows.expect_int()).remainder(x.size(0))), inverse_of(sources),
          expert_idx.take(order)};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> experts::npu_moe_init_routing_quant(
    const Tensor& x, const Tensor& expert_idx, const OptionalTensor& scale, const OptionalTensor& offset,
    int64_t active_num, int64_t expert_capacity, int64_t expert_num, int64_t drop_pad_mode,
    int64_t expert_tokens_num_mode, bool expert_tokens_before_capacity_flag, int64_t quant_mode) {
  require_range("quant_mode", quant_mode, 0, 1);
  require_range("expert_tokens_num_mode", expert_tokens_num_mode, 0, 2);
  require_range("expert_num", expert_num, 0, 10240);
  Check("x", x).rank(2);
  const bool padded = drop_pad_mode == 1;
  if (padded) require_positive("expert_capacity", expert_capacity);
  const bool counted = !padded && expert_tokens_num_mode > 0, before = padded && expert_tokens_before_capacity_flag;
  const Size copies = expert_idx.sym_numel();
  const Size places = padded ? Size(expert_num * expert_capacity) : active_num > 0 ? copies.min(active_num) : copies;
  if (!yields({{padded ? Shape{expert_num, expert_capacity, x.sym_size(1)} : Shape{places, x.sym_size(1)}, at::kChar},
               {{copies}, at::kInt},
               {{counted ? expert_num : 0}, at::kInt},
               {{before ? expert_num : 0}, at::kInt},
               quant_mode ? Result({places}, at::kFloat) : nothing()}))
    return {};
  const auto [rows, index, counts, scales] = npu_moe_init_routing_v2(
      x, expert_idx, scale, quant_mode ? std::nullopt : offset, active_num, expert_capacity, expert_num, drop_pad_mode,
      expert_tokens_num_mode == 2, counted || before, quant_mode, {}, 0, {});
  return {rows, index, counted ? counts : Tensor(), before ? counts : Tensor(), quant_mode ? scales : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> experts::npu_moe_re_routing(const Tensor& tokens,
                                                                       const Tensor& expert_token_num_per_rank,
                                                                       const OptionalTensor& per_token_scales,
                                                                       int64_t expert_token_num_type, int64_t idx_type,
                                                                       std::optional<int64_t> tokens_dtype) {
  const Tensor& counts = expert_token_num_per_rank;
  require_own_dtype("tokens_dtype", tokens_dtype, tokens);
  require_range("expert_token_num_type", expert_token_num_type, 0, 1);
  require_range("idx_type", idx_type, 0, 1);
  card_refuses(expert_token_num_type != 1 || idx_type != 0, "npu::npu_moe_re_routing",
               "an A2 takes only expert_token_num_type 1 and idx_type 0");
  Check("tokens", tokens).dtype({at::kHalf, at::kBFloat16, at::kChar}).rank(2);
  Check("expert_token_num_per_rank", counts).dtype(kIndices).rank(2);
  const Shape each{tokens.sym_size(0)};
  Check("per_token_scales", per_token_scales).dtype(at::kFloat).shape(each);
  if (!yields({tokens, {each, at::kFloat}, {each, at::kInt}, {{counts.sym_size(1)}, counts.scalar_type()}})) return {};
  Check("expert_token_num_per_rank", counts).values(0, tokens.size(0));
  require(counts.sum().item<int64_t>() == tokens.size(0), "expert_token_num_per_rank must add up to the ",
          tokens.size(0), " tokens");
  const Tensor order = stable_order(at::repeat_interleave(counts.flatten().to(at::kLong)).remainder(counts.size(1)));
  return {tokens.index_select(0, order), per_token_scales ? per_token_scales->take(order) : Tensor(),
          idx_type ? inverse_of(order) : order, expert_token_num_type ? counts.sum(0) : counts.sum(0).cumsum(0)};
}

}  // namespace ab::kernels
