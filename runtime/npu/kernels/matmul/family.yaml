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
  npu_quant_matmul:
    does: >-
      `(x1 @ x2 + bias) * scale * pertoken_scale + offset` on int8 or packed int4. A floating bias is added last. With
      `group_sizes`, an int8 `x1` and an int4 `x2` give `((x1 - 8) @ (x2 * scale) + offset) * pertoken_scale`.
    unsupported: ["`y_scale`, and `group_sizes` with other dtypes or a `bias`.", &reinterpreting "A `*_dtype` argument that reinterprets a tensor."]
    guesses: [An int32 result is not scaled., A float32 scale keeps all its bits.]
  npu_weight_quant_batchmatmul:
    does: "`x @ ((weight + antiquant_offset) * antiquant_scale) + bias`, in int8 with `quant_scale`."
    ignored: [inner_precise]
    unsupported: [*reinterpreting]
  npu_grouped_matmul:
    does: One product for each group of rows, plain or quantised, with an optional activation. `group_type` 2 gives (groups, M, N).
    overloads: [default, List]
    ignored: [tuning_config]
    unsupported:
      - "`offset` and the three `activation_*` arguments."
      - "`group_type` 1, `act_type` 3, and `group_type` 2 with a bias, quantisation or an activation."
      - An int8 `x` with an int4 `weight`, and a `scale` for each group of the contracted axis.
      - *reinterpreting
    guesses:
      - "`group_type=None` is -1 without a `group_list`, and 0 with a list of integers. With a tensor it is an error."
      - Rows past the last group are zero.
      - An int32 result is not scaled.
  atb::_npu_matmul_add_fp32:
    does: Adds `x.T @ weight` to the float32 `C`.
  npu_quant_matmul_gelu:
    does: GELU of `npu_quant_matmul`, with a scale for each row and each column.
  npu_quant_matmul_reduce_sum:
    does: The sum over the batch of such products, in bfloat16.
  npu_batch_gather_matmul_: {does: "Adds to a slice of each row the product of `x` with the LoRA weights at its index, or nothing for -1."}
  npu_batch_gather_matmul:
    does: The same. It too changes `self`, as upstream's does.
    same_as: npu_batch_gather_matmul_
    writes: [self]
  _npu_matmul_abft_verify:
    does: A bit for each row and each 256 columns of `c`, set if their weighted sum is that of `a @ b`.
    guesses: ["The sum may be off by `e_max` times the root of its terms' squares.", The rows of a segment are neighbouring bits.]
