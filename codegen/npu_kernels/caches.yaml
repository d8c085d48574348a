Rotary embeddings and key-value caches:
  npu_rotary_mul:
    does: "`x * r1 + rotated(x) * r2`, pairing the two halves or neighbours, or with `x @ rotate`."
    gradients: [self, r1, r2]
    unsupported: ["A gradient with `rotate`."]
  npu_apply_rotary_pos_emb:
    does: Rotates `query` and `key` in place and returns them. The head size is 64 or 128. Layout `BSH` means `BSND`.
    writes: [query, key]
    opcheck: &undeclared Upstream's schema does not say that it writes. Traced programs keep the writes all the same.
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
    opcheck: *undeclared
    unsupported: ["`k_rope_offset`, `c_kv_offset` and `v`."]
    guesses:
      - An index of -1 is skipped.
      - The last two results, undefined on hardware unless `is_output_kv` is set in a paged mode, are then zero.
    indexed: [k_cache, ckv_cache]
