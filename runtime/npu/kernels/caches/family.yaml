Rotary embeddings and key-value caches:
  npu_rotary_mul:
    does: "`x * r1 + rotated(x) * r2`, pairing the two halves or neighbours, or with `x @ rotate`."
    gradients: [self, r1, r2]
    unsupported: ["A gradient with `rotate`."]
  npu_apply_rotary_pos_emb:
    does: Rotates `query` and `key` in place and returns them. The head size is 64 or 128. Layout `BSH` means `BSND`.
    writes: [query, key]
    guesses: ["Mode `quarter` is `half` within each half of a head."]
  npu_interleave_rope:
    does: Moves the even elements of each head before the odd ones, then rotates by halves.
  npu_scatter_pa_kv_cache:
    does: Writes each token into its slot of a paged cache, plain or NZ. Negative slots are skipped.
    unsupported: ["`compress_lens`, `compress_seq_offsets` and `seq_lens`."]
    indexed: [key_cache, value_cache]
  npu_gather_pa_kv_cache:
    does: Copies each sequence out of a paged cache into `key` and `value`. An invalid block gives zeros.
    guesses: ["The cache is read as NZ when `key` has rank 2; hardware goes by the storage format."]
    indexed: [key_cache, value_cache]
  npu_kv_rmsnorm_rope_cache:
    does: Norms the first 512 values of `kv`, rotates the last 64, and writes both into their caches, times the scales.
    writes: [k_cache, ckv_cache]
    unsupported: ["`k_rope_offset`, `c_kv_offset` and `v`."]
    guesses:
      - An index of -1 is skipped.
      - The last two results, undefined on hardware unless `is_output_kv` is set in a paged mode, are then zero.
    indexed: [k_cache, ckv_cache]
  npu_rotary_mul_backward:
    does: The three gradients of `npu_rotary_mul`.
  atb::_npu_rotary_embedding:
    does: Rotates the front of each head of `query` and `key` in place, by the cosines and sines of its position.
  npu_mrope:
    does: The same into new tensors. With rows of `positions`, `mrope_section` says how many frequencies each row serves.
  npu_scatter_pa_kv_cache_functional:
    does: "`npu_scatter_pa_kv_cache` on copies of the caches."
    same_as: npu_scatter_pa_kv_cache
    adapter: copies
  npu_gather_pa_kv_cache_functional:
    does: "`npu_gather_pa_kv_cache` into copies of `key` and `value`."
    same_as: npu_gather_pa_kv_cache
    adapter: copies
  atb::_npu_reshape_and_cache:
    does: Writes each token into its slot of two paged caches. Negative slots are skipped.
    indexed: [key_cache, value_cache]
    guesses: &nz [A cache is NZ if its last two sizes are not those of a token; hardware goes by the storage format.]
  atb::_npu_reshape_and_cache_siso:
    does: The same for one cache.
    indexed: [key_cache]
    guesses: *nz
  npu_scatter_pa_cache:
    does: Likewise.
    overloads: [value]
    indexed: [key_cache]
    unsupported: ["`compress_lens`, `compress_seq_offsets` and `seq_lens`."]
    guesses: *nz
  atb::npu_paged_cache_load:
    does: "`npu_gather_pa_kv_cache` under other names. It makes `key` and `value` unless they are given."
    overloads: [default, out]
    adapter: separate
    indexed: [key_cache, value_cache]
    opcheck: Unless `key` and `value` are given, the shapes depend on the values of `context_lens`.
  scatter_update_:
    does: Writes entry b of `updates` into entry b of `self`, from `indices[b]` on along `axis`. A pair of indices also names the entry.
  scatter_update:
    does: The same on a copy.
    same_as: scatter_update_
    adapter: copies
  npu_quant_scatter_:
    does: "`scatter_update_` of the rounded `updates / quant_scales + quant_zero_points`."
  npu_quant_scatter:
    does: The same on a copy.
    same_as: npu_quant_scatter_
    adapter: copies
  npu_scatter_list_:
    does: "`scatter_update_` with a tensor for each entry, where `mask` is set. A pair of indices is a start and a length."
  npu_scatter_list:
    does: The same on copies.
    same_as: npu_scatter_list_
    adapter: copies
  npu_advance_step_flashattn:
    does: "vLLM's step: takes the sampled tokens as input, and moves the positions, lengths and slots on by one."
    unsupported: ["Speculative decoding, with `spec_token` and `accepted_num`."]
    guesses: ["Sequences past `num_queries` get token 0, position 0 and slot -1, as in vLLM."]
  npu_kv_rmsnorm_rope_cache_v2: {does: "`npu_kv_rmsnorm_rope_cache`, with only its last two results.", indexed: [k_cache, ckv_cache]}
  npu_kv_rmsnorm_rope_cache_v2_functional: {does: The same on copies., same_as: npu_kv_rmsnorm_rope_cache_v2, adapter: copies}
  npu_rope_quant_kvcache:
    does: Splits `x` into a query, a key and a value, rotates the first two, and stores the last two as int8 `x / scale + offset`.
    writes: &both [k_cache, v_cache]
    indexed: *both
  npu_dequant_rope_quant_kvcache: {does: "The same after `npu_dequant_bias`.", writes: *both, indexed: *both}
  npu_qkv_rms_norm_rope_cache:
    does: Norms and rotates the query, into `q_out`, and the key. Stores the key and the value in NZ caches, as int8 if they have scales.
    indexed: *both
  npu_qkv_rms_norm_rope_cache_functional: {does: The same on copies., same_as: npu_qkv_rms_norm_rope_cache, adapter: copies}
