Attention for training:
  npu_fusion_attention:
    does: >-
      Training attention, with scores `scale * (q @ k.T + pse)`. Returns the output, each row's maximum and sum
      (each in 8 lanes), an empty tensor, the dropout's seed and offset, and the number of scores. Without a mask every key is seen.
      A `seed` other than 0 fixes the dropout.
    gradients: [query, key, value, pse, sink]
    ignored: [padding_mask, inner_precise, gen_mask_parallel, sync]
    random: &dropout The dropout.
    opcheck: &count With symbolic sizes the number of scores is 0, since the schema has no room for a symbol.
    unsupported:
      - "`pse` compressed to 1024 rows, or with `sparse_mode` 7 or 8."
      - "`sparse_mode` 5 with layout TND."
    guesses:
      - With layout TND and no `softmax_layout`, the statistics are head-major within each sequence.
      - A row that sees no key gives zeros, maximum -inf and sum 0. So do packed tokens outside every sequence.
      - "`sink`, one more logit per head in the denominator, counts towards the row statistics."
      - The bits of `dropout_mask` run over (batch, head, query, key).
  npu_fusion_attention_v2:
    does: The same with rotary parts, whose product joins the scores. With `pse_type` 0, `pse` is added after scaling.
    gradients: [query, key, value, pse, query_rope, key_rope, sink]
    ignored: [padding_mask, inner_precise, gen_mask_parallel, sync]
    random: *dropout
    opcheck: *count
    unsupported: &v2 ["`pse_type` 2 and 3, and `q_start_idx` or `kv_start_idx` other than 0."]
  npu_fusion_attention_v3:
    does: "`npu_fusion_attention` for graphs: the lengths, the seed and the offset are tensors."
    overloads: [default, out]
    adapter: fills
    gradients: [query, key, value, pse, sink]
    host: [actual_seq_qlen, actual_seq_kvlen]
    ignored: [padding_mask, inner_precise, gen_mask_parallel, sync, workspace]
    random: *dropout
  _npu_fusion_attention_v3_get_max_workspace:
    does: Scratch memory for that call.
    same_as: npu_fusion_attention_v3
    adapter: workspace
    guesses: &workspace [The size is 512 bytes. A card needs far more.]
  npu_fusion_attention_grad:
    does: >-
      The gradients of query, key, value, `pse` and `sink`; those of None are empty. It takes the softmax from
      `softmax_max`, `softmax_sum` and `attention_in`, so these may cover more keys than it is given, as in ring attention.
    ignored: [padding_mask, softmax_in, inner_precise, numels, gen_mask_parallel, sync]
  npu_fusion_attention_grad_v2:
    does: The same for `npu_fusion_attention_v2`, with the gradients of the rotary parts before that of `sink`.
    ignored: [padding_mask, softmax_in, inner_precise, numels, gen_mask_parallel, sync]
    unsupported: *v2
  npu_fusion_attention_grad_v3:
    does: The same for `npu_fusion_attention_v3`.
    overloads: [default, out]
    adapter: fills
    host: [seed, offset, actual_seq_qlen, actual_seq_kvlen]
    ignored: [padding_mask, softmax_in, inner_precise, gen_mask_parallel, sync, workspace]
  _npu_fusion_attention_grad_v3_get_max_workspace:
    does: Scratch memory for that call.
    same_as: npu_fusion_attention_grad_v3
    adapter: workspace
    guesses: *workspace
  npu_attention_update:
    does: Joins attention over parts of the keys, by each part's log-sum-exp. `update_type` 1 also returns the joint one.
  npu_ring_attention_update:
    does: Joins two results of `npu_fusion_attention` over different keys, with their statistics.
    guesses: ["With layout TND the statistics are head-major within each sequence, unless `input_softmax_layout` is TND."]
  npu_fused_attention_score_fwd:
    does: Float16 attention with dropout. Returns the result as (B * S, N * D), the probabilities, and a byte for each that is 1 if it is kept.
    gradients: &layers [query_layer, key_layer, value_layer]
    random: *dropout
    unsupported: &flags [Any of the transpose flags.]
    guesses: ["`attention_mask` is added to the scaled scores.", "Any storage format is taken; hardware wants NZ."]
  npu_fused_attention_score:
    {does: Its first result., same_as: npu_fused_attention_score_fwd, gradients: *layers, random: *dropout}
  npu_fused_attention_score_backward: {does: "Its three gradients, as (B, N, S, D).", unsupported: *flags}
  npu_fused_attention_score_grad: {does: "The same, as (B * S, N * D).", unsupported: *flags}
  npu_fused_attention_layernorm_qkv_fwd:
    does: A layer norm, its products with the three kernels as (B, N, S, D), and each row's mean and variance.
  npu_fused_attention_qkv_grad: {does: "The gradients of those products' input, kernels and biases. `grad_output_ln` is added to the first."}
  npu_multi_head_attention:
    does: Float16 projections, attention and output projection, with the intermediate results. Sizes are multiples of 16.
    gradients: [query, key, value, query_weight, key_weight, value_weight, out_proj_weight, query_bias, key_bias,
                value_bias, out_proj_bias]
    ignored: [softmax_use_float]
    random: *dropout
    unsupported: ["A `dropout_mask` that is not empty."]
    guesses: ["The returned mask is packed bits, least significant first, with 1 for kept."]
  npu_multi_head_attention_backward:
    does: Its gradients. That of a bias which is None is zero.
    ignored: [attn_res, softmax_use_float]
  _npu_fusion_attention_v3_infer_output: {does: Zeros in the shapes of the first three results of `npu_fusion_attention_v3`.}
  _npu_fusion_attention_grad_v3_infer_output: {does: The same for its gradients.}
