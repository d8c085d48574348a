// Writing and reading key-value caches.
#include "npu/caches.h"
#include "simulator/kernels/common/paging.h"
#include "simulator/kernels/common/quant_core.h"
#include "simulator/kernels/common/rotation.h"

namespace ab::kernels {
namespace {

// The slot of every token of kv, (B, 1, S, D), in a cache seen as (blocks, block_size, ...).
Tensor latent_slots(const Tensor& index, std::string_view mode, int64_t batch, int64_t length, int64_t block_size) {
  if (mode == "Norm") {
    Check("index", index).shape({batch, length}).values(-1, block_size - 1);
    return at::where(index.ge(0), index + at::arange(batch, at::kLong).unsqueeze(1) * block_size, -1).flatten();
  }
  if (!mode.starts_with("PA_BLK")) {
    Check("index", index).shape({batch * length});
    return index;
  }
  const int64_t runs = ceil_div(length, block_size);
  Check("index", index).shape({batch * runs});
  const Tensor starts = index.reshape({batch, runs, 1});
  return at::where(starts.ge(0), starts + at::arange(block_size, at::kLong), -1)
      .flatten(1)
      .slice(1, 0, length)
      .flatten();
}

// Stores (tokens, N, D) in a cache that is (blocks, block_size, N, D), or else NZ: (blocks, N * D / c, block_size, c).
void store_tokens(std::string_view name, const Tensor& cache, const Tensor& tokens, std::string_view slots_name,
                  const Tensor& slots) {
  Check(name, cache).like(tokens).rank(4);
  const bool plain = cache.sizes().slice(2) == tokens.sizes().slice(1);
  require(plain || cache.size(1) * cache.size(3) == tokens.size(1) * tokens.size(2), name, " must have shape (*, *, ",
          tokens.size(1), ", ", tokens.size(2), ") or its NZ form, not ", cache.sizes());
  guessing(!plain, "a paged cache is told to be NZ by its shape, not by its storage format");
  const Tensor by_slot = plain ? cache : cache.transpose(1, 2);
  Check(slots_name, slots)
      .dtype(kIndices)
      .shape({tokens.size(0)})
      .values(INT64_MIN, by_slot.size(0) * by_slot.size(1) - 1);
  put_tokens(by_slot, slots, tokens);
}

}  // namespace

void caches::npu_scatter_pa_kv_cache(const Tensor& key, const Tensor& value, const Tensor& key_cache,
                                     const Tensor& value_cache, const Tensor& slot_mapping,
                                     const OptionalTensor& compress_lens, const OptionalTensor& compress_seq_offsets,
                                     const OptionalTensor& seq_lens, std::optional<std::string_view> cache_mode) {
  unsupported(compress_lens.has_value(), "compress_lens");
  unsupported(compress_seq_offsets.has_value(), "compress_seq_offsets");
  unsupported(seq_lens.has_value(), "seq_lens");
  require_choice("cache_mode", cache_mode.value_or("Norm"), {"Norm", "PA_NZ"});
  Check("key", key).rank(3);
  if (!yields({})) return;
  Check("value", value).like(key).shape({key.size(0), key.size(1), kAny});
  const auto by_slot = [&](std::string_view name, const Tensor& cache, const Tensor& tokens) {
    Check(name, cache).like(key).rank(4);
    if (cache_mode != "PA_NZ") {
      Check(name, cache).shape({kAny, kAny, tokens.size(1), tokens.size(2)});
      return cache;
    }
    const int64_t width = tokens.size(1) * tokens.size(2);
    require(cache.size(1) * cache.size(3) == width, name, " with cache_mode 'PA_NZ' must have shape (blocks, ", width,
            " / c, block_size, c), not ", cache.sizes());
    return cache.transpose(1, 2);
  };
  const Tensor keys = by_slot("key_cache", key_cache, key), values = by_slot("value_cache", value_cache, value);
  require(values.sizes().slice(0, 2) == keys.sizes().slice(0, 2), "value_cache must have the blocks of key_cache");
  Check("slot_mapping", slot_mapping)
      .dtype(kIndices)
      .shape({key.size(0)})
      .values(INT64_MIN, keys.size(0) * keys.size(1) - 1);
  put_tokens(keys, slot_mapping, key);
  put_tokens(values, slot_mapping, value);
}

void caches::npu_gather_pa_kv_cache(const Tensor& key_cache, const Tensor& value_cache, const Tensor& block_tables,
                                    const Tensor& seq_lens, const Tensor& key, const Tensor& value,
                                    const OptionalTensor& seq_offset, bool is_seq_lens_cumsum) {
  if (!yields({})) return;
  // Upstream tells an NZ cache by its storage format. With one, key and value have no head axis.
  const bool nz = key.dim() == 2;
  guessing(nz, "a paged cache is told to be NZ by its shape, not by its storage format");
  const auto by_slot = [&](const std::string& name, const Tensor& cache, const Tensor& tokens) {
    Check(name + "_cache", cache).rank(4);
    const Sizes sizes = nz ? Sizes{kAny, cache.size(1) * cache.size(3)} : Sizes{kAny, cache.size(2), cache.size(3)};
    Check(name, tokens).like(cache).shape(sizes);
    return as_integers(nz ? cache.transpose(1, 2) : cache);
  };
  const Tensor keys = by_slot("key", key_cache, key), values = by_slot("value", value_cache, value);
  require(values.sizes().slice(0, 2) == keys.sizes().slice(0, 2), "value_cache must have the blocks of key_cache");
  const int64_t block_size = keys.size(1), room = std::min(key.size(0), value.size(0));
  require(keys.size(0) > 0 && block_size > 0, "key_cache must not be empty");
  Check("block_tables", block_tables).dtype(kIndices).rank(2);
  const int64_t count = block_tables.size(0);
  Check("seq_lens", seq_lens).dtype(kIndices).shape({count + is_seq_lens_cumsum}).values(0, room);
  Check("seq_offset", seq_offset).dtype(kIndices).shape({count}).values(0, INT32_MAX);
  const Tensor lengths = (is_seq_lens_cumsum ? seq_lens.diff() : seq_lens).to(at::kLong);
  Check("seq_lens", lengths).values(0, room);
  const int64_t total = lengths.sum().item<int64_t>();
  require(total <= room, "key and value must have room for the ", total, " tokens of seq_lens");

  const Tensor sequence = at::repeat_interleave(lengths);
  const Tensor position = at::arange(total, at::kLong) - (lengths.cumsum(0) - lengths).take(sequence);
  Tensor column = position.div(block_size, "floor");
  if (seq_offset) column += seq_offset->div(block_size, "floor").take(sequence);
  require(column.lt(block_tables.size(1)).all().item<bool>(),
          "block_tables has too few columns for seq_lens and seq_offset");
  const Tensor block = block_tables.index({sequence, column}).to(at::kLong), nearest = block.clamp(0, keys.size(0) - 1);
  const auto copy = [&](const Tensor& cache, const Tensor& tokens) {
    const Tensor target = as_integers(tokens).slice(0, 0, total);
    const Tensor place = position.remainder(block_size);
    touch(cache, {nearest, place});
    const Tensor found = cache.index({nearest, place});
    target.copy_(found.masked_fill_(block.ne(nearest).view({total, 1, 1}), 0).reshape(target.sizes()));
  };
  copy(keys, key);
  copy(values, value);
}

std::tuple<Tensor, Tensor, Tensor, Tensor> caches::npu_kv_rmsnorm_rope_cache(
    const Tensor& kv, const Tensor& gamma, const Tensor& cos, const Tensor& sin, const Tensor& index,
    const Tensor& k_cache, const Tensor& ckv_cache, const OptionalTensor& k_rope_scale,
    const OptionalTensor& c_kv_scale, const OptionalTensor& k_rope_offset, const OptionalTensor& c_kv_offset,
    const OptionalTensor& v, double epsilon, std::string_view cache_mode, bool is_output_kv) {
  constexpr int64_t kLatent = 512, kRope = 64;
  unsupported(k_rope_offset.has_value(), "k_rope_offset");
  unsupported(c_kv_offset.has_value(), "c_kv_offset");
  unsupported(v.has_value(), "v");
  require_choice("cache_mode", cache_mode, {"Norm", "PA", "PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ"});
  require_together("k_rope_scale", k_rope_scale.has_value(), "c_kv_scale", c_kv_scale.has_value());
  Check("kv", kv).dtype(kHalves).shape({kAny, 1, kAny, kLatent + kRope});
  if (!yields({itself(k_cache),
               itself(ckv_cache),
               {Shape(kv).with(3, kRope), kv.scalar_type()},
               {Shape(kv).with(3, kLatent), kv.scalar_type()}}))
    return {};
  Check("gamma", gamma).like(kv).shape({kLatent});
  Check("index", index).dtype(at::kLong);
  Check("k_rope_scale", k_rope_scale).dtype(at::kFloat).shape({kRope});
  Check("c_kv_scale", c_kv_scale).dtype(at::kFloat).shape({kLatent});
  const bool paged = cache_mode != "Norm";
  const at::ScalarType stored = k_rope_scale ? at::kChar : kv.scalar_type();
  Check("k_cache", k_cache)
      .dtype(stored)
      .shape(paged ? Sizes{kAny, kAny, 1, kRope} : Sizes{kv.size(0), 1, kAny, kRope});
  Check("ckv_cache", ckv_cache).dtype(stored).shape({k_cache.size(0), k_cache.size(1), k_cache.size(2), kLatent});
  const int64_t blocks = k_cache.size(0), block_size = k_cache.size(paged ? 1 : 2);
  require_positive("the length of k_cache", block_size);
  const Tensor slots = latent_slots(index, cache_mode, kv.size(0), kv.size(2), block_size);
  Check("index", slots).values(-1, blocks * block_size - 1);
  const bool nz = cache_mode.ends_with("NZ");
  require(!nz || (k_cache[0].is_contiguous() && ckv_cache[0].is_contiguous()),
          "k_cache and ckv_cache must be contiguous with an NZ cache_mode");

  const Tensor c = rms_normed(kv.slice(3, 0, kLatent), gamma, epsilon),
               k = interleaved_rope(kv.slice(3, kLatent), cos, sin);
  const auto put = [&](const Tensor& cache, const Tensor& tokens, const OptionalTensor& scale) {
    const int64_t run = 32 / cache.element_size();
    const Tensor by_slot = nz      ? cache.view({blocks, -1, block_size, run}).transpose(1, 2)
                           : paged ? cache
                                   : cache.squeeze(1);
    put_tokens(by_slot, slots, as_rows(scale ? quantize(tokens, {*scale, {}}, stored) : tokens.to(stored)));
    return paged && is_output_kv ? tokens : Tensor();
  };
  return {k_cache, ckv_cache, put(k_cache, k, k_rope_scale), put(ckv_cache, c, c_kv_scale)};
}

void caches::private_npu_reshape_and_cache(const Tensor& key, const Tensor& value, const Tensor& key_cache,
                                           const Tensor& value_cache, const Tensor& slot_indices) {
  Check("key", key).rank(3);
  Check("value", value).shape(Shape(key).with(2, kAny));
  if (!yields({})) return;
  store_tokens("key_cache", key_cache, key, "slot_indices", slot_indices);
  store_tokens("value_cache", value_cache, value, "slot_indices", slot_indices);
}

void caches::private_npu_reshape_and_cache_siso(const Tensor& key, const Tensor& key_cache,
                                                const Tensor& slot_indices) {
  Check("key", key).rank(3);
  if (yields({})) store_tokens("key_cache", key_cache, key, "slot_indices", slot_indices);
}

Tensor caches::npu_scatter_pa_cache_value(const Tensor& key, const Tensor& slot_mapping,
                                          const OptionalTensor& compress_lens,
                                          const OptionalTensor& compress_seq_offsets, const OptionalTensor& seq_lens,
                                          const Tensor& key_cache) {
  unsupported(compress_lens || compress_seq_offsets || seq_lens, "compress_lens, compress_seq_offsets or seq_lens");
  Check("key", key).rank(3);
  if (yields({itself(key_cache)})) store_tokens("key_cache", key_cache, key, "slot_mapping", slot_mapping);
  return key_cache;
}

std::tuple<Tensor, Tensor> caches::npu_paged_cache_load_out(const Tensor& key_cache, const Tensor& value_cache,
                                                            const Tensor& block_table, const Tensor& context_lens,
                                                            const OptionalTensor& seq_starts, bool cumsum,
                                                            const Tensor& key, const Tensor& value) {
  if (yields({itself(key), itself(value)}))
    npu_gather_pa_kv_cache(key_cache, value_cache, block_table, context_lens, key, value, seq_starts, cumsum);
  return {key, value};
}

std::tuple<Tensor, Tensor> caches::npu_paged_cache_load(const Tensor& key_cache, const Tensor& value_cache,
                                                        const Tensor& block_table, const Tensor& context_lens,
                                                        const OptionalTensor& seq_starts, bool cumsum) {
  require_data("context_lens decides the shapes, unless key and value are given");
  Check("key_cache", key_cache).rank(4);
  Check("value_cache", value_cache).rank(4);
  Check("block_table", block_table).rank(2);
  const int64_t room = block_table.numel() * key_cache.size(1);
  Check("context_lens", context_lens).dtype(kIndices).shape({block_table.size(0) + cumsum}).values(0, room);
  const int64_t total = (cumsum ? context_lens[-1] : context_lens.sum()).item<int64_t>();
  const Tensor key = key_cache.new_zeros({total, key_cache.size(2), key_cache.size(3)});
  const Tensor value = value_cache.new_zeros({total, value_cache.size(2), value_cache.size(3)});
  return npu_paged_cache_load_out(key_cache, value_cache, block_table, context_lens, seq_starts, cumsum, key, value);
}

}  // namespace ab::kernels
