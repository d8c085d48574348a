Attention for inference:
  npu_prompt_flash_attention:
    does: Prefill attention, optionally on int8 or with an int8 result. With a mask, `next_tokens=0` makes it causal.
    ignored: [padding_mask]
    guesses:
      - &pse_shift "`pse_shift` is added after scaling."
      - &empty_rows Rows past a sequence's length, and rows that see no key, are zero.
      - &requantised "`quant_scale1` rounds the normalised probabilities."
  npu_incre_flash_attention:
    does: Decode attention over a dense or paged cache. `actual_seq_lengths` are those of the keys.
    ignored: [padding_mask, inner_precise]
    guesses:
      - *pse_shift
      - &antiquant A quantised cache is restored as `(kv + offset) * scale`; index 0 serves the key and 1 the value.
      - *requantised
    indexed: [key, value]
  npu_fused_infer_attention_score:
    does: >-
      Prefill and decode in one, with packed tokens, paged and quantised caches, shared prefixes and rotary parts. With
      `block_table`, key lengths are per sequence in every layout. With one query and no rotary part, the band is ignored.
    overloads: [default, out]
    adapter: fills
    ignored: [inner_precise, workspace]
    unsupported:
      - "`key_rope_antiquant_scale`, and `key_rope` with a shared prefix or a quantised key."
      - A padding size or a shared prefix with `block_table` or packed tokens, or the two together.
    guesses:
      - *pse_shift
      - *empty_rows
      - *antiquant
      - *requantised
      - The log-sum-exp of such an empty row is -inf.
      - "`query_rope` and `key_rope` add their product to the scores."
      - A shared prefix goes before each sequence's own keys.
      - With left padding, masks and `pse_shift` are indexed by padded position.
    indexed: [key, value, key_rope]
  _npu_fused_infer_attention_score_get_max_workspace:
    does: Scratch memory for that call.
    same_as: npu_fused_infer_attention_score
    adapter: workspace
    guesses: &workspace [The size is 512 bytes. A card needs far more.]
  npu_fused_infer_attention_score_v2:
    does: The same under other names, without prefixes and padding. `learnable_sink` is one more logit for each head.
    overloads: [default, out]
    adapter: fills
    ignored: [inner_precise, workspace]
    unsupported:
      - An int8 query, with `dequant_scale_query`, `query_quant_mode` and `quant_scale_p`; `dequant_scale_key_rope`.
      - A `*_dtype` argument that reinterprets a tensor.
    guesses: [*pse_shift, *empty_rows, "`learnable_sink` counts towards the log-sum-exp."]
    indexed: [key, value, key_rope]
  _npu_fused_infer_attention_score_v2_get_max_workspace:
    does: Scratch memory for that call.
    same_as: npu_fused_infer_attention_score_v2
    adapter: workspace
    guesses: *workspace
  _npu_fused_infer_attention_score_infer_output: {does: Zeros in the shapes of that operator's results., ignored: [query_rope]}
  _npu_fused_infer_attention_score_v2_infer_output: {does: The same for its second version., ignored: [query_rope]}
