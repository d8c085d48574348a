// Writing and reading key-value caches.
#include "generated/npu/caches.h"
#include "npu/kernels/common/paging.h"
#include "npu/kernels/common/quant_core.h"
#include "npu/kernels/common/rotation.h"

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

Tuple<2> load_into(const auto& args, const Tensor& key, const Tensor& value) {
  if (yields({itself(key), itself(value)}))
    caches::npu_gather_pa_kv_cache({.key_cache = args.key_cache,
                                    .value_cache = args.value_cache,
                                    .block_tables = args.block_table,
                                    .seq_lens = args.context_lens,
                                    .key = key,
                                    .value = value,
                                    .seq_offset = args.seq_starts,
                                    .is_seq_lens_cumsum = args.cumsum});
  return {key, value};
}

}  // namespace

void caches::npu_scatter_pa_kv_cache(const npu_scatter_pa_kv_cache_args& args) {
  unsupported(args.compress_lens.has_value(), "compress_lens");
  unsupported(args.compress_seq_offsets.has_value(), "compress_seq_offsets");
  unsupported(args.seq_lens.has_value(), "seq_lens");
  require_choice("cache_mode", args.cache_mode.value_or("Norm"), {"Norm", "PA_NZ"});
  Check("key", args.key).rank(3);
  if (!yields({})) return;
  Check("value", args.value).like(args.key).shape({args.key.size(0), args.key.size(1), kAny});
  const auto by_slot = [&](std::string_view name, const Tensor& cache, const Tensor& tokens) {
    Check(name, cache).like(args.key).rank(4);
    if (args.cache_mode != "PA_NZ") {
      Check(name, cache).shape({kAny, kAny, tokens.size(1), tokens.size(2)});
      return cache;
    }
    const int64_t width = tokens.size(1) * tokens.size(2);
    require(cache.size(1) * cache.size(3) == width, name, " with cache_mode 'PA_NZ' must have shape (blocks, ", width,
            " / c, block_size, c), not ", cache.sizes());
    return cache.transpose(1, 2);
  };
  const Tensor keys = by_slot("key_cache", args.key_cache, args.key),
               values = by_slot("value_cache", args.value_cache, args.value);
  require(values.sizes().slice(0, 2) == keys.sizes().slice(0, 2), "value_cache must have the blocks of key_cache");
  Check("slot_mapping", args.slot_mapping)
      .dtype(kIndices)
      .shape({args.key.size(0)})
      .values(INT64_MIN, keys.size(0) * keys.size(1) - 1);
  put_tokens(keys, args.slot_mapping, args.key);
  put_tokens(values, args.slot_mapping, args.value);
}

void caches::npu_gather_pa_kv_cache(const npu_gather_pa_kv_cache_args& args) {
  if (!yields({})) return;
  // Upstream recognises an NZ cache by its storage format. We use the fact that key then has no head axis.
  const bool nz = args.key.dim() == 2;
  guessing(nz, "a paged cache is told to be NZ by its shape, not by its storage format");
  const auto by_slot = [&](const std::string& name, const Tensor& cache, const Tensor& tokens) {
    Check(name + "_cache", cache).rank(4);
    const Sizes sizes = nz ? Sizes{kAny, cache.size(1) * cache.size(3)} : Sizes{kAny, cache.size(2), cache.size(3)};
    Check(name, tokens).like(cache).shape(sizes);
    return as_integers(nz ? cache.transpose(1, 2) : cache);
  };
  const Tensor keys = by_slot("key", args.key_cache, args.key), values = by_slot("value", args.value_cache, args.value);
  require(values.sizes().slice(0, 2) == keys.sizes().slice(0, 2), "value_cache must have the blocks of key_cache");
  const int64_t block_size = keys.size(1), room = std::min(args.key.size(0), args.value.size(0));
  require(keys.size(0) > 0 && block_size > 0, "key_cache must not be empty");
  Check("block_tables", args.block_tables).dtype(kIndices).rank(2);
  const int64_t count = args.block_tables.size(0);
  Check("seq_lens", args.seq_lens).dtype(kIndices).shape({count + args.is_seq_lens_cumsum}).values(0, room);
  Check("seq_offset", args.seq_offset).dtype(kIndices).shape({count}).values(0, INT32_MAX);
  const Tensor lengths = (args.is_seq_lens_cumsum ? args.seq_lens.diff() : args.seq_lens).to(at::kLong);
  Check("seq_lens", lengths).values(0, room);
  const int64_t total = lengths.sum().item<int64_t>();
  require(total <= room, "key and value must have room for the ", total, " tokens of seq_lens");

  const Tensor sequence = at::repeat_interleave(lengths);
  const Tensor position = at::arange(total, at::kLong) - (lengths.cumsum(0) - lengths).take(sequence);
  Tensor column = position.div(block_size, "floor");
  if (args.seq_offset) column += args.seq_offset->div(block_size, "floor").take(sequence);
  require(column.lt(args.block_tables.size(1)).all().item<bool>(),
          "block_tables has too few columns for seq_lens and seq_offset");
  const Tensor block = args.block_tables.index({sequence, column}).to(at::kLong),
               nearest = block.clamp(0, keys.size(0) - 1);
  const auto copy = [&](const Tensor& cache, const Tensor& tokens) {
    const Tensor target = as_integers(tokens).slice(0, 0, total);
    const Tensor place = position.remainder(block_size);
    touch(cache, {nearest, place});
    const Tensor found = cache.index({nearest, place});
    target.copy_(found.masked_fill_(block.ne(nearest).view({total, 1, 1}), 0).reshape(target.sizes()));
  };
  copy(keys, args.key);
  copy(values, args.value);
}

Tuple<4> caches::npu_kv_rmsnorm_rope_cache(const npu_kv_rmsnorm_rope_cache_args& args) {
  constexpr int64_t kLatent = 512, kRope = 64;
  unsupported(args.k_rope_offset.has_value(), "k_rope_offset");
  unsupported(args.c_kv_offset.has_value(), "c_kv_offset");
  unsupported(args.v.has_value(), "v");
  require_choice("cache_mode", args.cache_mode, {"Norm", "PA", "PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ"});
  require_together("k_rope_scale", args.k_rope_scale.has_value(), "c_kv_scale", args.c_kv_scale.has_value());
  Check("kv", args.kv).dtype(kHalves).shape({kAny, 1, kAny, kLatent + kRope});
  if (!yields({itself(args.k_cache),
               itself(args.ckv_cache),
               {Shape(args.kv).with(3, kRope), args.kv.scalar_type()},
               {Shape(args.kv).with(3, kLatent), args.kv.scalar_type()}}))
    return {};
  Check("gamma", args.gamma).like(args.kv).shape({kLatent});
  Check("index", args.index).dtype(at::kLong);
  Check("k_rope_scale", args.k_rope_scale).dtype(at::kFloat).shape({kRope});
  Check("c_kv_scale", args.c_kv_scale).dtype(at::kFloat).shape({kLatent});
  const bool paged = args.cache_mode != "Norm";
  const at::ScalarType stored = args.k_rope_scale ? at::kChar : args.kv.scalar_type();
  Check("k_cache", args.k_cache)
      .dtype(stored)
      .shape(paged ? Sizes{kAny, kAny, 1, kRope} : Sizes{args.kv.size(0), 1, kAny, kRope});
  Check("ckv_cache", args.ckv_cache)
      .dtype(stored)
      .shape({args.k_cache.size(0), args.k_cache.size(1), args.k_cache.size(2), kLatent});
  const int64_t blocks = args.k_cache.size(0), block_size = args.k_cache.size(paged ? 1 : 2);
  require_positive("the length of k_cache", block_size);
  const Tensor slots = latent_slots(args.index, args.cache_mode, args.kv.size(0), args.kv.size(2), block_size);
  Check("index", slots).values(-1, blocks * block_size - 1);
  const bool nz = args.cache_mode.ends_with("NZ");
  require(!nz || (args.k_cache[0].is_contiguous() && args.ckv_cache[0].is_contiguous()),
          "k_cache and ckv_cache must be contiguous with an NZ cache_mode");

  const Tensor c = rms_normed(args.kv.slice(3, 0, kLatent), args.gamma, args.epsilon),
               k = interleaved_rope(args.kv.slice(3, kLatent), args.cos, args.sin);
  const auto put = [&](const Tensor& cache, const Tensor& tokens, const OptionalTensor& scale) {
    const int64_t run = 32 / cache.element_size();
    const Tensor by_slot = nz      ? cache.view({blocks, -1, block_size, run}).transpose(1, 2)
                           : paged ? cache
                                   : cache.squeeze(1);
    put_tokens(by_slot, slots, as_rows(scale ? quantize(tokens, {*scale, {}}, stored) : tokens.to(stored)));
    return paged && args.is_output_kv ? tokens : Tensor();
  };
  return {args.k_cache, args.ckv_cache, put(args.k_cache, k, args.k_rope_scale),
          put(args.ckv_cache, c, args.c_kv_scale)};
}

Tuple<2> caches::npu_kv_rmsnorm_rope_cache_v2(const npu_kv_rmsnorm_rope_cache_v2_args& args) {
  require_own_dtype("k_cache_dtype", args.k_cache_dtype, args.k_cache);
  require_own_dtype("ckv_cache_dtype", args.ckv_cache_dtype, args.ckv_cache);
  const npu_kv_rmsnorm_rope_cache_args call{args.kv,         args.gamma,         args.cos,         args.sin,
                                            args.index,      args.k_cache,       args.ckv_cache,   args.k_rope_scale,
                                            args.c_kv_scale, args.k_rope_offset, args.c_kv_offset, args.v,
                                            args.epsilon,    args.cache_mode,    args.is_output_kv};
  if (!yields(at::ArrayRef(results_of([&] { npu_kv_rmsnorm_rope_cache(call); })).slice(2))) return {};
  const auto [k_cache, ckv_cache, k, c] = npu_kv_rmsnorm_rope_cache(call);
  return {k, c};
}

void caches::private_npu_reshape_and_cache(const private_npu_reshape_and_cache_args& args) {
  Check("key", args.key).rank(3);
  Check("value", args.value).shape(Shape(args.key).with(2, kAny));
  if (!yields({})) return;
  store_tokens("key_cache", args.key_cache, args.key, "slot_indices", args.slot_indices);
  store_tokens("value_cache", args.value_cache, args.value, "slot_indices", args.slot_indices);
}

void caches::private_npu_reshape_and_cache_siso(const private_npu_reshape_and_cache_siso_args& args) {
  Check("key", args.key).rank(3);
  if (yields({})) store_tokens("key_cache", args.key_cache, args.key, "slot_indices", args.slot_indices);
}

Tensor caches::npu_scatter_pa_cache_value(const npu_scatter_pa_cache_value_args& args) {
  unsupported(args.compress_lens || args.compress_seq_offsets || args.seq_lens,
              "compress_lens, compress_seq_offsets or seq_lens");
  Check("key", args.key).rank(3);
  if (yields({itself(args.key_cache)}))
    store_tokens("key_cache", args.key_cache, args.key, "slot_mapping", args.slot_mapping);
  return args.key_cache;
}

Tuple<2> caches::npu_paged_cache_load_out(const npu_paged_cache_load_out_args& args) {
  return load_into(args, args.key, args.value);
}

Tuple<2> caches::npu_paged_cache_load(const npu_paged_cache_load_args& args) {
  require_data("context_lens decides the shapes, unless key and value are given");
  Check("key_cache", args.key_cache).rank(4);
  Check("value_cache", args.value_cache).rank(4);
  Check("block_table", args.block_table).rank(2);
  const int64_t room = args.block_table.numel() * args.key_cache.size(1);
  Check("context_lens", args.context_lens)
      .dtype(kIndices)
      .shape({args.block_table.size(0) + args.cumsum})
      .values(0, room);
  const int64_t total = (args.cumsum ? args.context_lens[-1] : args.context_lens.sum()).item<int64_t>();
  const Tensor key = args.key_cache.new_zeros({total, args.key_cache.size(2), args.key_cache.size(3)});
  const Tensor value = args.value_cache.new_zeros({total, args.value_cache.size(2), args.value_cache.size(3)});
  return load_into(args, key, value);
}

}  // namespace ab::kernels
