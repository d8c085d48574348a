Sparse attention:
  npu_lightning_indexer:
    does: For each query, the `sparse_count` keys with the highest `sum(weights * relu(q . k))`, best first and filled up with -1.
    gradients: [query, key, weights]
    through: [1]
    opcheck: torch's check of gradients cannot add floats to a first result that is an integer.
    indexed: [key]
    unsupported: &band ["`pre_tokens` and `next_tokens`."]
    guesses: [A tie goes to the first key., The value of a filler is -inf.]
  npu_quant_lightning_indexer:
    does: The same on int8, with a scale for each token and head.
    indexed: [key, key_dequant_scale]
    unsupported: *band
  npu_sparse_flash_attention:
    does: Attention over the blocks of keys that `sparse_indices` names for each query; -1 names none. `sparse_mode` 3 is causal.
    gradients: [query, key, value, query_rope, key_rope]
    indexed: [key, value, key_rope]
    unsupported: *band
    guesses: [A key that is named twice counts twice., A row that sees no key gives zeros., "Without `value`, the keys serve as the values."]
  npu_kv_quant_sparse_flash_attention:
    does: The same over keys of 512 int8 values, a rotary part and four float32 scales. The keys also serve as the values.
    ignored: [value]
    indexed: [key]
    unsupported: ["`pre_tokens`, `next_tokens`, scales outside the keys, and 8-bit float types."]
    guesses: &chosen [A key that is named twice counts twice., A row that sees no key gives zeros.]
  npu_nsa_select_attention:
    does: The selected branch of native sparse attention, over packed tokens, with the row statistics.
    gradients: [query, key, value]
    unsupported: &masked ["`atten_mask`."]
    guesses: *chosen
  npu_nsa_select_attention_grad:
    {does: "The card's backward step. Unlike the forward one and its autograd here, it is always causal.", unsupported: *masked}
  npu_block_sparse_attention:
    does: Attention over the blocks of scores that `block_sparse_mask` sets. The lengths are per sequence in both layouts.
    gradients: [query, key, value]
    ignored: [inner_precise]
    guesses: ["Without `softmax_lse_flag` the second result, undefined on hardware, is zero."]
  npu_block_sparse_attention_backward:
    does: Its three gradients.
    guesses: ["`block_shape=None` is 128 by 128."]
  npu_dense_lightning_indexer_softmax_lse:
    does: The maximum and the sum of the causal softmax of the indexer's scores.
    unsupported: *band
  npu_dense_lightning_indexer_grad_kl_loss:
    does: The indexer's three gradients, and the summed divergence of its softmax from attention's, averaged over the heads.
    unsupported: *band
  npu_sparse_lightning_indexer_grad_kl_loss:
    does: The same over the chosen keys.
    unsupported: ["`pre_tokens`, `next_tokens` and `sinks`."]
  npu_fused_floyd_attention:
    does: Attention of each pair (i, k) over every j, by the keys and values of (i, j) and (j, k). The statistics come first.
    gradients: [query_ik, key_ij, value_ij, key_jk, value_jk]
    through: [2]
  npu_lightning_indexer_grad: {does: "The indexer's three gradients, from that of the chosen keys' scores.", unsupported: *band}
  npu_nsa_compress: {does: The weighted sum of each window of each sequence., gradients: [input, weight]}
  npu_nsa_compress_grad: {does: Its two gradients.}
  npu_nsa_compress_infer:
    {does: Compresses the last window of each sequence that has just filled one into its slot., overloads: [cache], indexed: [input, cache]}
  npu_nsa_compress_attention:
    does: Attention over compressed keys, the most important blocks after those that `topk_mask` sets, and the row statistics.
    gradients: [query, key, value]
    guesses: [A row that sees no key weighs all keys alike.]
  npu_nsa_compress_attention_infer:
    does: The same for decoding. The first block and the last two always come first.
    indexed: [key, value]
    ignored: [atten_mask, topk_mask, actual_sel_seq_kvlen]
    unsupported: &single [More than one query for each sequence.]
  npu_nsa_select_attention_infer:
    {does: The selected branch for decoding., indexed: [key, value], ignored: [atten_mask], unsupported: *single}
  npu_fused_floyd_attention_backward: {does: Floyd attention's five gradients., ignored: [attention_out, softmax_max, softmax_sum]}
  npu_sparse_flash_attention_grad: {does: "Its five gradients, empty for an operand that is None.", ignored: [out, softmax_max, softmax_sum]}
