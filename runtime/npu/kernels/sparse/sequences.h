// What the sparse attention operators share: their layouts, and their lists of chosen keys.
#pragma once

#include "npu/kernels/common/kernel.h"

namespace ab::kernels {

// Where the sequences lie in tensors laid out as BSND, TND or PA_BSND.
class Sequences {
 public:
  // `lengths` are running totals for TND. Empty ones mean whole sequences in BSND.
  Sequences(const Tensor& x, std::string_view layout, std::string_view lengths_name, const Sizes& lengths,
            const OptionalTensor& block_table = {});
  Sequences(const Tensor& x, std::string_view layout, std::string_view lengths_name, const OptionalTensor& lengths,
            const OptionalTensor& block_table = {})
      : Sequences(x, layout, lengths_name, lengths_of(lengths_name, lengths), block_table) {}

  int64_t count() const { return std::ssize(lengths_); }
  // The tokens of one sequence in any tensor with this layout. It is a view unless the tensor is paged.
  Tensor of(const Tensor& x, int64_t sequence) const;

 private:
  Sizes starts_, lengths_;
  OptionalTensor block_table_;
};

// Checks both layouts, and returns the rank of a query.
int64_t check_layouts(std::string_view query_layout, std::string_view key_name, std::string_view key_layout);
void check_band(int64_t sparse_mode, std::optional<int64_t> pre_tokens, std::optional<int64_t> next_tokens);

// Checks the operands of attention over packed tokens, and returns its output.
Result check_packed(const Tensor& query, const Tensor& key, const Tensor& value, int64_t heads);

// Checks a step of decoding. Returns the shapes (B, 1, N, D) of its query and (blocks, block_size, Nkv, D) of its
// caches.
std::array<Shape, 3> check_decoding(const auto& args) {
  require_range("head_num", args.head_num, 1, 256);
  require_divides("key_value_head_num", args.key_value_head_num, args.head_num, "heads");
  Check("query", args.query).dtype(kHalves).rank(std::ssize(args.layout));
  const auto by_head = [&](std::string_view name, const Tensor& x, const Shape& sizes, int64_t heads) {
    Check(name, x).like(args.query).rank(3, 4);
    require(sizes.rank() == 3 || !has_data() || sizes[2] == heads, name, " must have ", heads, " heads");
    return sizes.before(2) + Shape{heads, sizes.from(2).numel() / heads};
  };
  const Shape given = args.layout == "TND" ? Shape{args.query.sym_size(0), 1} + Shape(args.query).from(1) : args.query;
  const Shape query = by_head("query", args.query, given, args.head_num);
  const Shape key = by_head("key", args.key, args.key, args.key_value_head_num),
              value = by_head("value", args.value, args.value, args.key_value_head_num);
  if (!has_data()) return {query, key, value};
  require(key[1] == args.page_block_size && key[3] == query[3] && value.before(3).ints() == key.before(3).ints(),
          "key and value must have the same blocks, of page_block_size, and key the head size of query");
  const auto several = [](int64_t length) { return length != 1; };
  unsupported(query[1] != 1 || std::ranges::any_of(or_empty(args.actual_seq_qlen), several),
              "more than one query for each sequence");
  return {query, key, value};
}

// Returns a (queries, keys) bias: the log of how often each key was chosen. `indices` is (queries, count), and holds
// blocks of keys or -1. None chooses every key once. With `causal`, the last query is aligned with the last key.
Tensor choice_bias(const OptionalTensor& indices, int64_t block_size, int64_t queries, int64_t keys, bool causal);

}  // namespace ab::kernels
