#include "npu/kernels/sparse/sequences.h"

#include "npu/kernels/common/paging.h"

namespace ab::kernels {

Sequences::Sequences(const Tensor& x, std::string_view layout, std::string_view lengths_name, const Sizes& lengths,
                     const OptionalTensor& block_table)
    : lengths_(lengths), block_table_(block_table) {
  require_together("layout PA_BSND", layout == "PA_BSND", "block_table", block_table.has_value());
  require(layout == "BSND" || !lengths.empty(), lengths_name, " must be specified for layout ", layout);
  if (layout == "TND") {
    lengths_ = run_lengths(lengths_name, lengths, x.size(0));
    for (int64_t b = 0; b < count(); ++b) starts_.push_back(lengths[b] - lengths_[b]);
    return;
  }
  if (lengths.empty()) lengths_.assign(x.size(0), x.size(1));
  Check("block_table", block_table).dtype(at::kInt).shape({count(), kAny});
  if (block_table) require_positive("the block size", x.size(1));
  require(block_table || count() == x.size(0), lengths_name, " must have ", x.size(0), " entries, not ", count());
  for (int64_t length : lengths_)
    require_range(c10::str("each entry of ", lengths_name), length, 0,
                  x.size(1) * (block_table ? block_table->size(1) : 1));
}

Tensor Sequences::of(const Tensor& x, int64_t sequence) const {
  require(sequence < count(), "query and key must hold equally many sequences");
  if (block_table_) return get_tokens(x, (*block_table_)[sequence], lengths_[sequence]);
  return starts_.empty() ? x[sequence].narrow(0, 0, lengths_[sequence])
                         : x.narrow(0, starts_[sequence], lengths_[sequence]);
}

int64_t check_layouts(std::string_view query_layout, std::string_view key_name, std::string_view key_layout) {
  require_choice("the layout of query", query_layout, {"BSND", "TND"});
  require_choice(key_name, key_layout, {query_layout, "PA_BSND"});
  return std::ssize(query_layout);
}

void check_band(int64_t sparse_mode, std::optional<int64_t> pre_tokens, std::optional<int64_t> next_tokens) {
  require(sparse_mode == 0 || sparse_mode == 3, "sparse_mode must be 0 or 3, not ", sparse_mode);
  unsupported(pre_tokens.value_or(INT32_MAX) < INT32_MAX || next_tokens.value_or(INT32_MAX) < INT32_MAX,
              "pre_tokens or next_tokens");
}

Result check_packed(const Tensor& query, const Tensor& key, const Tensor& value, int64_t heads) {
  Check("query", query).dtype(kHalves).shape({kAny, heads, kAny});
  Check("key", key).like(query).shape({kAny, kAny, query.sym_size(2)});
  require_divides("the heads of key", key.sym_size(1), heads, "heads");
  Check("value", value).like(query).shape(Shape(key).with(2, kAny));
  return {Shape(query).with(2, value.sym_size(2)), query.scalar_type()};
}

Tensor choice_bias(const OptionalTensor& indices, int64_t block_size, int64_t queries, int64_t keys, bool causal) {
  Tensor counts = at::ones({queries, keys}, at::kFloat);
  if (indices) {
    const int64_t blocks = ceil_div(keys, block_size);
    Check("the chosen indices", indices).values(-1, blocks - 1);
    counts = at::zeros({queries, blocks + 1}, at::kFloat)
                 .scatter_add_(1, indices->to(at::kLong) + 1, at::ones(indices->sizes(), at::kFloat));
    counts = counts.slice(1, 1).repeat_interleave(block_size, 1).slice(1, 0, keys);
  }
  return (causal ? counts.tril(keys - queries) : counts).log();
}

}  // namespace ab::kernels
