# The npu operators that have a kernel, by family. Signatures are in declarations.yaml; this adds what they cannot say.
#
#   does         one sentence or two for the reference page
#   overloads    "default" is the one with no name, and the only one unless this says otherwise
#   gradients    the arguments that get a gradient, from the results whose positions are in `through` (default: [0])
#   writes       arguments that are changed although the schema does not say so
#   collective   the result is summed over the ranks of the group that this argument names
#   ignored      arguments with no effect here, because upstream ignores them or they only tune speed or accuracy
#   unsupported  what raises "not supported"
#   guesses      behaviour that upstream's documentation and tests leave open
#
# The device implements the family "Storage and formats" itself.

Activations and norms:
  fast_gelu:
    does: "`x * sigmoid(1.702 x)`."
    gradients: [self]
  npu_fast_gelu:
    does: The same as `fast_gelu`.
    gradients: [self]
  npu_gelu:
    does: PyTorch's `gelu`.
    gradients: [self]
  npu_geglu:
    does: Halves `dim` into A and B, and returns `A * gelu(B)` and `gelu(B)`. `approximate` 0 is erf and 1 is tanh.
    gradients: [self]
    guesses: ["`activate_left` swaps A and B."]
  npu_swiglu:
    does: Halves `dim` into A and B, and returns `silu(A) * B`.
    gradients: [self]
  npu_clipped_swiglu:
    does: SwiGLU with both halves clamped to `limit`, a slope `alpha` in the sigmoid and `bias` added to B.
    guesses: ["Rows beyond the sum of `group_index`, undefined on hardware, are zero."]
  npu_rms_norm:
    does: RMS norm over the axes of `gamma`. Also returns the float32 reciprocal of the RMS.
    gradients: [self, gamma]
  npu_add_rms_norm:
    does: "`npu_rms_norm` of `x1 + x2`, followed by that sum."
  npu_group_norm_silu:
    does: Group norm, then SiLU. Also returns each group's mean and reciprocal deviation.
  npu_scaled_masked_softmax:
    does: Softmax of `x * scale` with masked entries at -10000. The last two sizes are multiples of 32, up to 4096.
    gradients: [x]
    unsupported: ["`fixed_triu_mask=True`."]
  npu_softmax_cross_entropy_with_logits:
    does: Each row's cross entropy against soft labels.
    gradients: [self]
  npu_dropout_with_add_softmax:
    does: Returns a mask with a byte for each element, `softmax(x1 + alpha * self)`, and that after dropout.
    gradients: [self, x1]
    through: [2]
    unsupported: ["A `dim` other than the last."]

Rotary embeddings:
  npu_rotary_mul:
    does: "`x * r1 + rotated(x) * r2`, pairing the two halves or neighbours, or with `x @ rotate`."
    gradients: [self, r1, r2]
    unsupported: ["A gradient with `rotate`."]
  npu_apply_rotary_pos_emb:
    does: Rotates `query` and `key` in place and returns them. The head size is 64 or 128.
    writes: [query, key]
    guesses: ["Mode `quarter` is `half` within each half of a head.", "Layout `BSH` means `BSND`."]
  npu_interleave_rope:
    does: Moves the even elements of each head before the odd ones, then rotates by halves.

Attention:
  npu_fusion_attention:
    does: >-
      Training attention, with scores `scale * (q @ k.T + pse)`. Returns the output, each row's maximum and sum, an
      empty tensor, the dropout's seed and offset, and the number of scores. Without a mask every key is seen.
      A `seed` other than 0 fixes the dropout.
    gradients: [query, key, value, pse, sink]
    ignored: [padding_mask, inner_precise, gen_mask_parallel, sync]
    unsupported:
      - "`pse` compressed to 1024 rows, or with `sparse_mode` 7 or 8."
      - "`sparse_mode` 5 with layout TND."
    guesses:
      - The 8 lanes of the row statistics repeat one value.
      - With layout TND and no `softmax_layout`, the statistics are head-major within each sequence.
      - A row that sees no key gives zeros, maximum -inf and sum 0. So do packed tokens outside every sequence.
      - "`sink`, one more logit per head in the denominator, counts towards the row statistics."
      - The bits of `dropout_mask` run over (batch, head, query, key).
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
  npu_fused_infer_attention_score:
    does: >-
      Prefill and decode in one, with packed tokens, paged and quantised caches, shared prefixes and rotary parts. With
      `block_table`, key lengths are per sequence in every layout. With one query and no rotary part, the band is ignored.
    overloads: [default, out]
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

Key-value caches:
  npu_scatter_pa_kv_cache:
    does: Writes each token into its slot of a paged cache, plain or NZ. Negative slots are skipped.
    unsupported: ["`compress_lens`, `compress_seq_offsets` and `seq_lens`."]
  npu_gather_pa_kv_cache:
    does: Copies each sequence out of a paged cache into `key` and `value`. An invalid block gives zeros.
    guesses: ["The cache is read as NZ when `key` has rank 2; hardware goes by the storage format."]
  npu_kv_rmsnorm_rope_cache:
    does: Norms the first 512 values of `kv`, rotates the last 64, and writes both into their caches.
    writes: [k_cache, ckv_cache]
    unsupported: ["`k_rope_offset`, `c_kv_offset` and `v`."]
    guesses:
      - Quantisation multiplies by the scale.
      - An index of -1 is skipped.
      - The last two results, undefined on hardware unless `is_output_kv` is set in a paged mode, are then zero.

Quantisation:
  npu_quantize:
    does: Rounds `x / scales + zero_points`, or `x * scales + zero_points` without `div_mode`, and saturates.
  npu_anti_quant:
    does: "`(x + offset) * scale`, from int8 or packed int4."
  npu_dynamic_quant:
    does: Symmetric quantisation with a scale for each row, channel or tensor. A2 cards have only `pertoken`.
    unsupported: &dynamic ["`dst_type_max`, and 8-bit float types."]
    guesses: [A row of zeros has scale 0 and stays zero.]
  npu_dynamic_quant_asymmetric:
    does: The same with an offset, so that `x` is about `(y - offset) * scale`.
    unsupported: *dynamic
    guesses: [A constant row has scale 1.]
  npu_group_quant:
    does: Rounds `x * scale + offset` with one row of `scale` for each group of rows.
  npu_convert_weight_to_int4pack:
    does: Packs eight values in -8..7 into each int32.
    ignored: [inner_k_tiles]

Matrix products:
  npu_linear:
    does: "`input @ weight.T + bias`, for matrices."
    gradients: [input, weight, bias]
  npu_bmmV2:
    does: A batched matrix product, reshaped to `output_sizes` if that is not empty.
    gradients: [self, mat2]
  npu_transpose_batchmatmul:
    does: A batched product with the batch as the result's second axis, in int8 with a packed `scale`.
    unsupported:
      - "`bias`, and `scale` with `batch_split_factor`."
      - Any permutation but [0, 1, 2] or [1, 0, 2] for `perm_x1`, [0, 1, 2] for `perm_x2` and [1, 0, 2] for `perm_y`.
    guesses: ["`perm_y=None` means [1, 0, 2]."]
  npu_quant_matmul:
    does: "`(x1 @ x2 + bias) * scale * pertoken_scale + offset` on int8 or packed int4. A floating bias is added last."
    unsupported: ["`group_sizes` and `y_scale`.", &reinterpreting "A `*_dtype` argument that reinterprets a tensor."]
    guesses: [An int32 result is not scaled., A float32 scale keeps all its bits.]
  npu_weight_quant_batchmatmul:
    does: "`x @ ((weight + antiquant_offset) * antiquant_scale) + bias`, in int8 with `quant_scale`."
    ignored: [inner_precise]
    unsupported: [*reinterpreting]
  npu_grouped_matmul:
    does: One product for each group of rows, plain or quantised, with an optional activation.
    overloads: [default, List]
    ignored: [tuning_config]
    unsupported:
      - "`offset` and the three `activation_*` arguments."
      - "`group_type` 1, `act_type` 3, and `group_type` 2 with a bias, quantisation or an activation."
      - An int8 `x` with an int4 `weight`, and a `scale` for each group of the contracted axis.
      - *reinterpreting
    guesses:
      - "`group_type` 2 gives (groups, M, N)."
      - "`group_type=None` is -1 without a `group_list`, and 0 with a list of integers. With a tensor it is an error."
      - Rows past the last group are zero.
      - An int32 result is not scaled.
  npu_mm_all_reduce_base:
    does: >-
      `x1 @ x2 + bias + x3`, plain or quantised, summed over the ranks of `hcom`. Without the torch_npu layer and a
      process group there is one rank, whatever `hcom` is.
    collective: hcom
    ignored: [comm_quant_scale_1, comm_quant_scale_2]
    unsupported:
      - A `reduce_op` other than `sum`; `comm_turn`, `comm_quant_mode`, `comm_mode` and `group_sizes`.
      - *reinterpreting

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
    guesses: ["Rows and scales that hardware leaves undefined are zero. Counts that were not asked for are empty."]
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

Convolution and recurrence:
  npu_conv3d:
    does: PyTorch's `conv3d`.
    overloads: [default, out]
  npu_deformable_conv2d:
    does: Deformable convolution, and its samples. `offset` holds all x shifts, all y shifts, then all multipliers.
    gradients: [input, weight, offset, bias]
  npu_lstm:
    does: One time-major LSTM layer. Returns y, then h, c, the gates i, j, f and o, and tanh(c) for every step.
    gradients: [input, weight, bias, h, c]
    through: [0, 1, 2]
    ignored: [seq_mask, train]
    unsupported: ["`num_layers` other than 1, `dropout`, `bidirectional`, `batch_first` and `flag_seq`."]
    guesses: [The gates are returned after their activation., "`bias` is left out when `has_biases` is false."]

Shapes and indexing:
  npu_transpose:
    does: A contiguous copy with permuted axes.
    overloads: [default, out]
    ignored: [require_contiguous]
  npu_confusion_transpose:
    does: A permutation and a reshape, in either order.
    gradients: [self]
  npu_slice:
    does: A copy of `size` entries from `offsets` on each axis.
    overloads: [default, out]
    guesses: [A size of -1 reaches to the end.]
  npu_indexing:
    does: A copy of a strided slice.
    overloads: [default, out]
    guesses: [The masks act as in TensorFlow's StridedSlice.]
  npu_pad:
    does: Pads with zeros. The first axis comes first in `paddings`, unlike in PyTorch.
  npu_one_hot:
    does: A float32 one-hot axis of size `depth`, at position `num_classes`. A `depth` of -1 fits the largest index.
  npu_max:
    does: The maximum along `dim` and its int32 index.
    overloads: [dim]
    gradients: [self]
    guesses: [A tie goes to the first index.]
  npu_scatter_nd_update:
    does: A copy of `self` with `updates` at `indices`.
    guesses: &duplicates [Which of two updates to one index wins is unspecified.]
  npu_scatter_nd_update_:
    does: The same in place.
    guesses: *duplicates
  npu_stride_add:
    does: Adds two windows of `16 * c1_len` channels.
    guesses: [The offsets count blocks of 16 channels.]
  npu_sign_bits_pack:
    does: One bit for each value, set where it is not negative, least significant first.
  npu_sign_bits_unpack:
    does: +1 for each set bit and -1 for each clear one.

Detection:
  npu_iou:
    does: The (M, N) overlaps of ground-truth boxes with boxes, over the union or over the ground truth's area.
    guesses: ["The result is exact. Hardware works in float16 with an epsilon, and gives 0.9961 for equal 10 by 10 boxes."]
  npu_giou:
    does: Generalised IoU of (4, n) pairs of boxes, as (n, 1).
    gradients: [self, gtboxes]
    unsupported: ["Anything but `trans=True`, `is_cross=False` and `mode=0`."]
  npu_diou:
    does: Distance IoU of (4, n) boxes, in pairs or all against all.
    gradients: [self, gtboxes]
    unsupported: &loss ["A gradient with anything but `trans=True`, `is_cross=False` and `mode=0`."]
  npu_ciou:
    does: Complete IoU, likewise.
    gradients: [self, gtboxes]
    ignored: [atan_sub_flag]
    unsupported: *loss
    guesses: ["The gradient is that of the whole formula, with no factor held constant."]
  npu_rotated_overlaps:
    does: The areas that rotated boxes share. Angles are in degrees.
  npu_rotated_iou:
    does: The IoU of rotated boxes.
    unsupported: ["`mode` 1, `is_cross=False`, `v_threshold` and `e_threshold`."]
  npu_bounding_box_encode:
    does: The normalised deltas from anchors to ground-truth boxes.
  npu_bounding_box_decode:
    does: Applies deltas to boxes, and clamps them to `max_shape`, which has two entries.
  npu_yolo_boxes_encode:
    does: YOLO's encoding of ground-truth boxes against anchors.
    ignored: [performance_mode]
  npu_anchor_response_flags:
    does: Flags the anchors of each cell that holds a box's centre.
  npu_grid_assign_positive:
    does: Assigns flagged boxes to the ground truth that they overlap by more than `pos_iou_thr`.
    guesses: ["Each of the first `num_gts` ground truths then takes its best boxes, as in mmdetection."]
  npu_nms_v4:
    does: Greedy suppression. Returns `max_output_size` indices and how many of them count.
    ignored: [pad_to_max_output_size]
    guesses: [The filler is 0., &strict A box is kept if its score is above one threshold and no overlap is above the other.]
  npu_nms_with_mask:
    does: Greedy suppression, as a mask over the boxes.
    guesses: ["Boxes are taken in the order given, whatever their scores."]
  npu_batch_nms:
    does: Suppression for each image and class. Returns boxes, scores, classes and counts, filled up with zeros.
    unsupported: ["`change_coordinate_frame=True`."]
    guesses:
      - The best `max_total_size` boxes of all classes are kept.
      - With `transpose_box` the boxes are (batch, q, 4, anchors).
      - *strict
  npu_roi_align:
    does: RoIAlign. `roi_end_mode` 0 is torchvision's `aligned=False` and 3 its `aligned=True`.
    unsupported: ["`roi_end_mode` 2."]
    guesses: ["`roi_end_mode` 1 adds 1 to x2 and y2 before scaling."]
  npu_ps_roi_pooling:
    does: Position-sensitive average pooling over regions given as (batch, 5, count).
    gradients: [self]

Storage and formats:
  empty_with_format:
    does: An uninitialised tensor in a storage format.
  unsafe_empty_with_format:
    does: The same, falling back to the base format unless `keep_format` is set or internal formats are allowed.
  empty_with_swapped_memory:
    does: A device tensor that lives in host memory.
  get_npu_format:
    does: The id of a tensor's storage format.
  get_storage_size:
    does: The number of elements in the padded storage.
  npu_format_cast:
    does: Equal values in another format.
    overloads: [default, Tensor]
  npu_format_cast_:
    does: Changes the format in place, or takes the values of `src`.
    overloads: [default, acl_format]
  _npu_format_cast:
    does: The differentiable form behind `npu_format_cast`.
    overloads: [default, aclnn, input_dtype]
  copy_memory_:
    does: Copies raw bytes, whatever the strides and formats.
  npu_change_data_ptr:
    does: Points the storage of `dst` into that of `src`.
