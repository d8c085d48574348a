Mixture of experts and sampling:
  npu_moe_token_permute:
    does: Sorts copies of the tokens by expert. The index that it returns is the inverse of that order.
    gradients: [tokens]
    unsupported: ["`padded_mode=True`."]
  npu_moe_token_unpermute:
    does: Undoes `npu_moe_token_permute`, summing each token's copies with the weights `probs`.
    gradients: [permuted_tokens, probs]
    unsupported: ["`padded_mode=True`, and a `restore_shape` other than the result's."]
    guesses: ["A copy that `num_out_tokens` cut off counts as zero."]
  npu_moe_init_routing_v2:
    does: Sorts copies of the tokens by expert, with counts, capacities and int8 quantisation as options.
    unsupported:
      - "`quant_mode` above 1, and an `x_dtype` that reinterprets `x`."
      - "`drop_pad_mode` 1 with `row_idx_type` 1 or with part of the experts."
    guesses: ["Rows, scales and counts that hardware leaves undefined are zero."]
  npu_moe_finalize_routing:
    does: Sums each token's expert outputs, with their weights and biases, onto `skip1` and `skip2`.
    guesses: [A dropped token still gets its expert's bias.]
  npu_moe_compute_expert_tokens:
    does: For each expert, how many of the sorted ids are at most its own.
  npu_moe_gating_top_k_softmax:
    does: The `k` largest softmax weights of each row, their experts, and their positions in column order.
  npu_top_k_top_p:
    does: Sets the logits outside the top `k`, then outside the top-`p` mass, to -inf.
    guesses: ["A `k` above 1024, the documented limit, is taken up to the size of the vocabulary."]
  npu_moe_gating_top_k_softmax_v2:
    does: The same weights and experts. `renorm` 1 takes the softmax after choosing; otherwise the whole softmax may follow.
  npu_moe_gating_top_k:
    does: >-
      Chooses `k` experts from the best `k_group` groups by softmax or sigmoid scores plus `bias`, or looks them up in
      `tid2eid`. Sigmoid weights are divided by their sum.
    gradients: [x]
    unsupported: ["`renorm` 1."]
    guesses: ["Without `out_flag` the third result, undefined on hardware, is zero."]
  npu_moe_gating_top_k_backward:
    does: Its gradient, from the sigmoid scores of all experts. A card has none for softmax scores.
    unsupported: ["`norm_type` 0, and `renorm` 1."]
  atb::_npu_group_topk:
    does: Zeroes the scores outside the `k` best groups, each judged by its `n` best scores.
    writes: [self]
  atb::npu_fused_add_topk_div:
    does: Sigmoid gating over the best groups, with tokens taking turns among an expert's replicas in `mapping_table`.
    overloads: [default, out]
  npu_moe_init_routing:
    does: Sorts copies of the tokens by expert. Returns the first `active_num * k`, the row of each copy, and the sorted experts.
  npu_moe_init_routing_quant:
    does: "`npu_moe_init_routing_v2` with int8 results and int32 counts. Results that were not asked for are empty."
  npu_moe_re_routing:
    does: Reorders tokens that arrived rank by rank so that each expert's lie together.
  npu_moe_token_permute_with_routing_map:
    does: Megatron's `permute`. Without `drop_and_pad`, every token must choose as many experts.
    gradients: [tokens, probs]
    through: [0, 1]
  npu_moe_token_permute_with_routing_map_grad:
    does: Its gradients.
  npu_moe_token_unpermute_with_routing_map:
    does: Megatron's `unpermute`.
    same_as: _npu_moe_token_unpermute_with_routing_map
    gradients: [permuted_tokens, probs]
  _npu_moe_token_unpermute_with_routing_map:
    does: The same, with the indices that its backward operator takes, and the weights that it used.
    gradients: [permuted_tokens, probs]
    guesses: ["Without `drop_and_pad` both indices, undefined on hardware, are `sorted_indices`."]
  npu_moe_token_unpermute_with_routing_map_grad:
    does: Its gradients.
  npu_top_k_top_p_sample:
    does: Filters by top-k, top-p and min-p, then takes the best token, the best by `probability / q`, or a random one.
    ignored: [top_k_guess]
    random: "`post_sample` `multiNomial`."
    unsupported: ["Seeds in `q`."]
    guesses: ["`q` goes by rank in a row that top-k or top-p filters, and otherwise by token.", The token that crosses `top_p` is kept.]
  _npu_moe_token_unpermute: {does: "`npu_moe_token_unpermute`, and with `probs` the tokens again.", gradients: [permuted_tokens, probs]}
