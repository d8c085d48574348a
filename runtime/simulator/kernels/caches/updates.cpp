// Writing runs of tokens into dense caches, and moving a decode step on.
#include "npu/caches.h"
#include "simulator/kernels/common/quant_core.h"

namespace ab::kernels {
namespace {

// Each entry of `updates` goes into an entry of `self`, from a position on along `axis`.
void scatter_runs(const Tensor& self, const Tensor& indices, const Tensor& updates, int64_t axis) {
  Check("self", self).rank(2, 8);
  const int64_t along = wrap_axis("axis", axis, self.dim());
  require(along > 0, "axis must not be the first");
  Check("updates", updates).like(self).shape(Shape(self).with(0, kAny).with(along, kAny));
  const int64_t count = updates.size(0), length = updates.size(along);
  Check("indices", indices).dtype(kIndices).shapes({{count}, {count, 2}});
  const Tensor entries = indices.dim() == 2 ? indices.select(1, 0) : at::arange(count, at::kLong);
  const Tensor starts = indices.dim() == 2 ? indices.select(1, 1) : indices;
  Check("the entries that indices names", entries).values(0, self.size(0) - 1);
  Check("indices", starts).values(0, self.size(along) - length);
  const Sizes entry = to_sizes(entries), start = to_sizes(starts);
  for (int64_t i = 0; i < count; ++i) self[entry[i]].narrow(along - 1, start[i], length).copy_(updates[i]);
}

}  // namespace

Tensor caches::scatter_update_(const Tensor& self, const Tensor& indices, const Tensor& updates, int64_t axis) {
  if (yields({itself(self)})) scatter_runs(self, indices, updates, axis);
  return self;
}

Tensor caches::npu_quant_scatter_(const Tensor& self, const Tensor& indices, const Tensor& updates,
                                  const Tensor& quant_scales, const OptionalTensor& quant_zero_points, int64_t axis,
                                  int64_t quant_axis, std::string_view reduce, std::optional<int64_t> dst_type,
                                  std::optional<std::string_view> round_mode) {
  require_choice("reduce", reduce, {"update"});
  require_choice("round_mode", round_mode.value_or("rint"), {"rint"});
  target_argument("dst_type", dst_type, at::kChar);
  Check("self", self).dtype(at::kChar).rank(3, 8);
  Check("updates", updates).dtype(kHalves).rank(self.dim());
  require(wrap_axis("quant_axis", quant_axis, self.dim()) == self.dim() - 1, "quant_axis must be the last");
  require(wrap_axis("axis", axis, self.dim()) != self.dim() - 1, "axis must not be the last");
  Check("quant_scales", quant_scales).dtype({at::kFloat, at::kBFloat16}).elements({updates.sym_size(-1)});
  Check("quant_zero_points", quant_zero_points).dtype({at::kInt, at::kBFloat16}).elements({updates.sym_size(-1)});
  if (!yields({itself(self)})) return {};
  const Tensor scaled = plus(f32(updates) / quant_scales.flatten(), reshaped(quant_zero_points, {updates.size(-1)}));
  scatter_runs(self, indices, saturate(scaled, at::kChar), axis);
  return self;
}

void caches::npu_scatter_list_(at::TensorList self, const Tensor& indices, const Tensor& updates,
                               const OptionalTensor& mask, std::string_view reduce, int64_t axis) {
  require_choice("reduce", reduce, {"update"});
  const int64_t count = std::ssize(self);
  Check("updates", updates).rank(2, 8).shape(Shape(updates).with(0, count));
  Check("indices", indices).dtype(kIndices).shapes({{count}, {count, 2}});
  Check("mask", mask).dtype(at::kByte).shape({count});
  const int64_t along = wrap_axis("axis", axis, updates.dim());
  require(along > 0, "axis must not be the first");
  if (!yields({})) return;
  for (int64_t i = 0; i < count; ++i) {
    if (mask && !(*mask)[i].is_nonzero()) continue;
    const Sizes run = to_sizes(indices[i]);
    const int64_t length = run.size() == 2 ? run[1] : updates.size(along);
    require_range("each length in indices", length, 0, updates.size(along));
    scatter_runs(self[i].unsqueeze(0), at::tensor(run[0]), updates.narrow(0, i, 1).narrow(along, 0, length), along);
  }
}

void caches::npu_advance_step_flashattn(const Tensor& input_tokens, const Tensor& sampled_token_ids,
                                        const Tensor& input_positions, const Tensor& seq_lens,
                                        const Tensor& slot_mapping, const Tensor& block_tables, int64_t num_seqs,
                                        int64_t num_queries, int64_t block_size, const OptionalTensor& spec_token,
                                        const OptionalTensor& accepted_num) {
  unsupported(spec_token || accepted_num, "speculative decoding, with spec_token and accepted_num,");
  require_positive("block_size", block_size);
  require_range("num_queries", num_queries, 1, num_seqs);
  Check("input_tokens", input_tokens).dtype(at::kLong).shape({num_seqs});
  Check("sampled_token_ids", sampled_token_ids).dtype(at::kLong).shape({num_queries, 1});
  Check("input_positions", input_positions).same(input_tokens);
  Check("seq_lens", seq_lens).same(input_tokens);
  Check("slot_mapping", slot_mapping).same(input_tokens);
  Check("block_tables", block_tables).dtype(at::kLong).shape({num_seqs, kAny});
  if (!yields({})) return;
  const auto live = [&](const Tensor& all) { return all.slice(0, 0, num_queries); };
  const Tensor positions = live(seq_lens).clone();
  Check("seq_lens", positions).values(0, block_tables.size(1) * block_size - 1);
  const Tensor blocks = live(block_tables).gather(1, positions.div(block_size, "floor").unsqueeze(1)).squeeze(1);
  live(input_tokens).copy_(sampled_token_ids.squeeze(1));
  live(input_positions).copy_(positions);
  live(seq_lens).add_(1);
  live(slot_mapping).copy_(blocks * block_size + positions.remainder(block_size));
  input_tokens.slice(0, num_queries).zero_();
  input_positions.slice(0, num_queries).zero_();
  slot_mapping.slice(0, num_queries).fill_(-1);
}

}  // namespace ab::kernels
