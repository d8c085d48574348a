// Attention, a few queries at a time, so that their scores never leave the cache.
#include <ATen/ExpandUtils.h>

#include "core/handles/error.h"
#include "core/programs/kernels/layers.h"

namespace ab::programs::kernels {
namespace {

constexpr float kMasked = -std::numeric_limits<float>::infinity();
constexpr int64_t kBlockQueries = 48;
// With no more queries than this for a head of keys, packing the keys costs more than it saves.
constexpr int64_t kFewQueries = 4;

// A tensor of [batch, heads, length, size] whose rows are dense. A dimension of size 1 is broadcast.
struct Heads {
  at::Tensor tensor;
  const float* data = nullptr;
  std::array<int64_t, 3> strides = {};

  Heads() = default;
  explicit Heads(at::Tensor given) : tensor(with_dense_rows(std::move(given))), data(tensor.const_data_ptr<float>()) {
    for (int64_t back = 2; back <= tensor.dim(); ++back)
      strides[4 - back] = tensor.size(-back) == 1 ? 0 : tensor.stride(-back);
  }
  const float* row(int64_t batch, int64_t head, int64_t place) const {
    return data + batch * strides[0] + head * strides[1] + place * strides[2];
  }
};

// What to add to the scores. Rows that the mask only repeats are converted once.
at::Tensor additive_mask(const Call& call, c10::IntArrayRef scores) {
  const at::Tensor& mask = call.tensor(3);
  if (!at::is_expandable_to(mask.sizes(), scores)) {
    fail(AB_ERROR_VALUE, "a mask of shape ", mask.sizes(), " does not suit scores of shape ", scores);
  }
  if (mask.scalar_type() != at::kBool || !mask.is_cpu()) {
    const at::Tensor given = call.floats(3);
    if (given.dim() > 0 && given.size(-1) == scores[3]) return given;
    return given.expand(at::infer_size_dimvector(given.sizes(), scores.slice(3)));
  }
  std::array<int64_t, 4> sizes{1, 1, 1, scores[3]}, strides{};
  for (int64_t back = 1; back <= mask.dim(); ++back) {
    if (mask.size(-back) != 1) strides[4 - back] = mask.stride(-back);
    if (strides[4 - back] != 0) sizes[4 - back] = mask.size(-back);
  }
  at::Tensor added = call.empty(sizes);
  float* to = added.mutable_data_ptr<float>();
  static constexpr float kAdded[] = {kMasked, 0};
  for (int64_t row = 0; row < sizes[0] * sizes[1] * sizes[2]; ++row) {
    const auto* from = static_cast<const uint8_t*>(mask.const_data_ptr()) + row / sizes[2] / sizes[1] * strides[0] +
                       row / sizes[2] % sizes[1] * strides[1] + row % sizes[2] * strides[2];
    for (int64_t i = 0; i < sizes[3]; ++i) *to++ = kAdded[from[i * strides[3]] != 0];
  }
  return added;
}

struct Problem {
  Heads query, key, value, mask;
  // `group` heads of the query share each of the key.
  int64_t key_heads, group, queries, keys, size, value_size;
  float scale;
  // [batch, length, heads, size].
  float* out;
};

// One thread's work. The queries of a group of heads count as one list, by position and then by head.
class Worker {
 public:
  Worker(const Call& call, const Problem& problem, const AttentionOptions& options)
      : p_(problem),
        options_(options),
        packs_keys_(p_.queries * p_.group > kFewQueries),
        packs_values_(p_.queries * p_.group > kBlockQueries || p_.value_size % simd_.lanes != 0),
        key_width_(round_up(p_.keys, 16)),
        value_width_(round_up(p_.value_size, simd_.lanes)),
        block_(std::min(kBlockQueries, p_.queries * p_.group)),
        scores_(call.scratch(block_ * (key_width_ + value_width_))),
        packed_keys_(call.scratch(packs_keys_ ? key_width_ * p_.size : 0)),
        packed_values_(call.scratch(packs_values_ ? p_.keys * value_width_ : 0)) {}

  void attend(int64_t batch, int64_t key_head, int64_t first, int64_t count) {
    const float *queries[kBlockQueries], *masks[kBlockQueries], *weights[kBlockQueries];
    int64_t ends[kBlockQueries], end = 0;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t position = (first + i) / p_.group, head = key_head * p_.group + (first + i) % p_.group;
      queries[i] = p_.query.row(batch, head, position);
      masks[i] = p_.mask.data ? p_.mask.row(batch, head, position) : nullptr;
      weights[i] = scores_.data() + i * key_width_;
      ends[i] = options_.is_causal ? std::min(position + 1, p_.keys) : p_.keys;
      while (options_.reads_cache && masks[i] && ends[i] > 1 && masks[i][ends[i] - 1] == kMasked) --ends[i];
      end = std::max(end, ends[i]);
    }
    const float *keys = p_.key.row(batch, key_head, 0), *values = p_.value.row(batch, key_head, 0);
    pack(keys, values, end);
    score({queries, size_t(count)}, keys, end);

    float factors[kBlockQueries];
    for (int64_t i = 0; i < count; ++i) {
      float* const row = scores_.data() + i * key_width_;
      const float total = simd_.exponentiate(row, ends[i], p_.scale, masks[i]);
      std::fill(row + ends[i], row + end, 0.f);
      factors[i] = total == 0 && options_.is_safe ? 0 : 1 / total;
    }

    float* const sums = scores_.data() + block_ * key_width_;
    const simd::Run all_keys{0, end};
    for (int64_t column = 0; column < p_.value_size; column += simd_.panel_width) {
      simd_.multiply({{weights, size_t(count)},
                      {&all_keys, 1},
                      (packs_values_ ? packed_values_.data() : values) + column,
                      packs_values_ ? value_width_ : p_.value.strides[2],
                      int(std::min<int64_t>(simd_.panel_width, p_.value_size - column)),
                      sums + column,
                      value_width_});
    }
    for (int64_t i = 0; i < count; ++i) {
      const int64_t position = batch * p_.queries + (first + i) / p_.group;
      const int64_t place = (position * p_.key_heads + key_head) * p_.group + (first + i) % p_.group;
      simd_.combine(simd::Binary::kMul, {sums + i * value_width_, false}, {&factors[i], true},
                    p_.out + place * p_.value_size, p_.value_size);
    }
  }

 private:
  int64_t panel_width_at(int64_t key) const { return std::min<int64_t>(simd_.panel_width, key_width_ - key); }

  // Packs a head's keys and values as far as `end`, going on from where the last block stopped.
  void pack(const float* keys, const float* values, int64_t end) {
    if (packed_head_ != std::pair(keys, values)) packed_head_ = {keys, values}, packed_count_ = 0;
    for (int64_t& key = packed_count_; key < end; key += simd_.panel_width) {
      const int64_t count = std::min<int64_t>(simd_.panel_width, p_.keys - key), width = panel_width_at(key);
      if (packs_keys_) {
        float* const panel = packed_keys_.data() + key * p_.size;
        if (count < width) std::fill_n(panel, width * p_.size, 0.f);
        simd_.transpose(keys + key * p_.key.strides[2], p_.key.strides[2], count, p_.size, panel, width);
      }
      for (int64_t i = key; packs_values_ && i < key + count; ++i) {
        float* const row = packed_values_.data() + i * value_width_;
        std::fill(std::copy_n(values + i * p_.value.strides[2], p_.value_size, row), row + value_width_, 0.f);
      }
    }
  }

  void score(std::span<const float* const> queries, const float* keys, int64_t end) {
    const simd::Run whole{0, p_.size};
    for (int64_t key = 0; key < end; key += simd_.panel_width) {
      const int count = std::min<int64_t>(simd_.panel_width, end - key);
      float* const out = scores_.data() + key;
      if (packs_keys_) {
        simd_.multiply(
            {queries, {&whole, 1}, packed_keys_.data() + key * p_.size, panel_width_at(key), count, out, key_width_});
        continue;
      }
      for (size_t i = 0; i < queries.size(); ++i) {
        simd_.dot_rows(queries[i], p_.size, keys + key * p_.key.strides[2], p_.key.strides[2], count,
                       out + i * key_width_);
      }
    }
  }

  const simd::Routines& simd_ = simd::routines();
  const Problem& p_;
  const AttentionOptions& options_;
  const bool packs_keys_, packs_values_;
  const int64_t key_width_, value_width_, block_;
  // The weighted sums of the values follow the scores.
  const Scratch scores_, packed_keys_, packed_values_;
  std::pair<const float*, const float*> packed_head_ = {};
  int64_t packed_count_ = 0;
};

class Attention final : public Kernel {
 public:
  explicit Attention(AttentionOptions options) : options_(options) {}

  at::Tensor run(const Call& call) const override {
    at::Tensor q = call.floats(0), k = call.floats(1), v = call.floats(2);
    if (q.dim() != 4 || k.dim() != 4 || v.dim() != 4 || k.sizes().slice(0, 3) != v.sizes().slice(0, 3) ||
        q.size(0) != k.size(0) || q.size(3) != k.size(3) || k.size(1) == 0 || q.size(1) % k.size(1) != 0) {
      fail(AB_ERROR_VALUE, "a query, key and value of shapes ", q.sizes(), ", ", k.sizes(), " and ", v.sizes(),
           " do not suit one another");
    }
    const int64_t batches = q.size(0), heads = q.size(1), queries = q.size(2), keys = k.size(2), size = v.size(3);
    // The heads are about to be joined, which this layout makes free.
    at::Tensor result = call.empty({batches, heads, queries, size}, {queries * heads * size, size, heads * size, 1});
    if (result.numel() == 0 || keys == 0) return result.zero_();

    Problem p{.key_heads = k.size(1),
              .group = heads / k.size(1),
              .queries = queries,
              .keys = keys,
              .size = q.size(3),
              .value_size = size,
              .scale = float(options_.scale.value_or(1 / std::sqrt(double(q.size(3))))),
              .out = result.mutable_data_ptr<float>()};
    p.query = Heads(std::move(q)), p.key = Heads(std::move(k)), p.value = Heads(std::move(v));
    if (call.has(3)) p.mask = Heads(additive_mask(call, {batches, heads, queries, keys}));
    const int64_t rows = queries * p.group, blocks = divide_up(rows, kBlockQueries);
    const int64_t cost = (std::min(rows, kBlockQueries) + 4) * keys * (p.size + size) / 2;
    in_parallel(batches * p.key_heads * blocks, cost, [&](int64_t begin, int64_t end) {
      Worker worker(call, p, options_);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t head = task / blocks, first = task % blocks * kBlockQueries;
        worker.attend(head / p.key_heads, head % p.key_heads, first, std::min(kBlockQueries, rows - first));
      }
    });
    return result;
  }

 private:
  const AttentionOptions options_;
};

}  // namespace

std::shared_ptr<Kernel> attention(AttentionOptions options) { return std::make_shared<Attention>(options); }

}  // namespace ab::programs::kernels
