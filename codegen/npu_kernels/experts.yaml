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
