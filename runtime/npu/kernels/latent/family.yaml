Latent and linear attention:
  npu_mla_prolog:
    does: >-
      DeepSeek's projections: returns the query, absorbed by `weight_uk`, and its rotary part, and writes the normed latent
      and the rotated key into their paged caches. `weight_uq_qr` and the caches may be int8.
    writes: [kv_cache, kr_cache]
    indexed: [kv_cache, kr_cache]
    guesses: &guesses [An index of -1 is skipped., Values between the products stay float32; a card rounds some to bfloat16.]
  npu_mla_prolog_v2:
    does: The same, also with int8 tokens. With those and an int8 `kv_cache`, the query is int8 and its scales follow.
    writes: [kv_cache, kr_cache]
    indexed: [kv_cache, kr_cache]
    guesses: *guesses
  npu_mla_prolog_v3:
    does: The same with dense caches, a factor on each norm, and the normed query as a further result.
    indexed: [kv_cache, kr_cache]
    unsupported: ["The `PA_BLK` cache modes, caches quantised in tiles, and 8-bit float types."]
    guesses: *guesses
  npu_mla_prolog_v3_functional:
    does: The same on copies of the caches, which it also returns.
    same_as: npu_mla_prolog_v3
    adapter: copies
  npu_chunk_gated_delta_rule:
    does: The gated delta rule over packed sequences, from `initial_state`. Returns the outputs and the last states.
  npu_recurrent_gated_delta_rule:
    does: The same for decoding. A sequence starts from the state of its last accepted token, and stores one after each token.
    indexed: [state]
  npu_recurrent_gated_delta_rule_functional:
    does: The same on a copy of `state`, which it also returns.
    same_as: npu_recurrent_gated_delta_rule
    adapter: copies
  atb::npu_mla_preprocess:
    does: Much as `npu_mla_prolog`, with int8 weights. It writes the caches among its out arguments, or new ones; the other two give only shapes.
    overloads: [default, out]
    adapter: separate
    indexed: [kv_cache, kv_cache_rope, kv_cache_out0, kv_cache_out1]
    guesses:
      - The first product holds the latent, the rotary key and the query in that order, and rotation is by halves.
      - Values are divided by the `quant_scale`s and by `ctkv_scale`, and multiplied by `q_nope_scale`.
