Attention for training:
  npu_fusion_attention:
    does: >-
      Training attention, with scores `scale * (q @ k.T + pse)`. Returns the output, each row's maximum and sum
      (each in 8 lanes), an empty tensor, the dropout's seed and offset, and the number of scores. Without a mask every key is seen.
      A `seed` other than 0 fixes the dropout.
    gradients: [query, key, value, pse, sink]
    ignored: [padding_mask, inner_precise, gen_mask_parallel, sync]
    unsupported:
      - "`pse` compressed to 1024 rows, or with `sparse_mode` 7 or 8."
      - "`sparse_mode` 5 with layout TND."
    guesses:
      - With layout TND and no `softmax_layout`, the statistics are head-major within each sequence.
      - A row that sees no key gives zeros, maximum -inf and sum 0. So do packed tokens outside every sequence.
      - "`sink`, one more logit per head in the denominator, counts towards the row statistics."
      - The bits of `dropout_mask` run over (batch, head, query, key).
  npu_fused_attention_score:
    does: Float16 attention with dropout. The result is (B * S, N * D).
    gradients: [query_layer, key_layer, value_layer]
    unsupported: [Any of the six transpose flags.]
    guesses: ["`attention_mask` is added to the scaled scores.", "Any storage format is taken; hardware wants NZ."]
  npu_multi_head_attention:
    does: Float16 projections, attention and output projection, with the intermediate results. Sizes are multiples of 16.
    gradients: [query, key, value, query_weight, key_weight, value_weight, out_proj_weight, query_bias, key_bias,
                value_bias, out_proj_bias]
    ignored: [softmax_use_float]
    unsupported: ["A `dropout_mask` that is not empty."]
    guesses: ["The returned mask is packed bits, least significant first, with 1 for kept."]
